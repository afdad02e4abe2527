"""Whether cases are recorded, logging a prompt as its salted hash, and reading the cases back."""

import hmac
import os
import secrets
import time

from ...base.errors import Refusal
from ...base.system.files import read_file
from ...base.system.whole_files import replace_whole
from ...workspace.call import Call
from .cases import CASES, KEPT_SECONDS, PROMPTED, STEERED
from .outcomes import Case, case_of

VARIABLE = "CHOCO_PI_IMPROVEMENT_MODE"
_SALT_BYTES = 32


def is_on(call: Call) -> bool:
    return {"auto": True, "off": False}.get(call.environment.get(VARIABLE, ""), call.settings.dogfood.enabled)


def record(call: Call, prompt: str, mode: str, protocol: str | None) -> None:
    digest = hmac.new(_salt(call), prompt.strip().encode(errors="replace"), "sha256").hexdigest()[:16]
    call.workspace.events.add(call.session.conversation, PROMPTED, hash=digest, mode=mode, protocol=protocol)


def record_steering(call: Call) -> None:
    call.workspace.events.add(call.session.conversation, STEERED)


def expire(call: Call) -> None:
    """The log keeps its events by number, which in a quiet workspace is for ever."""
    call.workspace.events.expire(CASES, PROMPTED, time.time() - KEPT_SECONDS)


def ended_cases(call: Call) -> list[Case]:
    """The oldest first."""
    state, oldest = call.workspace.events.state(CASES), time.time() - KEPT_SECONDS
    running = set(state.get("running", {}).values())
    ended = (each for key, each in state.get("cases", {}).items() if key not in running or each.get("isCutOff"))
    return [case_of(each) for each in ended if each["time"] > oldest]


def _salt(call: Call) -> bytes:
    """The workspace's own, so that a hash which leaves it cannot be tried against guessed prompts."""
    path = os.path.join(call.workspace.state_folder, "dogfood-salt")
    if (file := read_file(path, path)) and len(file.data) == _SALT_BYTES:
        return file.data
    salt = secrets.token_bytes(_SALT_BYTES)
    try:
        replace_whole(path, salt, 0o600)
    except OSError as error:
        raise Refusal("io", f"Cannot write {path}: {error.strerror}.") from None
    return salt
