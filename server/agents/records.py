"""Small JSON files in which an agent's hooks leave word for each other and for its `pillion mcp`."""

import json
import os
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import Any, Literal, cast

from ...base.system.folders import home, this_host
from ...base.system.locks import locked
from ...workspace.state.state_folder import digest
from .callers import Caller

Kind = Literal["calls", "conversations", "processes"]

# A call may wait overnight for the person's approval, and a conversation be resumed after a holiday.
_KEPT_DAYS: dict[Kind, int] = {"calls": 3, "conversations": 30, "processes": 30}


@contextmanager
def record(kind: Kind, key: str) -> Generator[dict[str, Any]]:
    """It is locked meanwhile, and stored afterwards."""
    path = _path(kind, key)
    if not os.path.isdir(os.path.dirname(path)):
        from ...base.system.whole_files import make_ignored_folder

        make_ignored_folder(os.path.dirname(path), 0o700)
    with locked(path), open(path, "a+", encoding="utf-8") as file:
        file.seek(0)
        fields = _parsed(before := file.read())
        yield fields
        if (after := json.dumps(fields)) != before:
            file.truncate(0)
            file.write(after)


def leave_caller(call_id: str, caller: Caller) -> None:
    with record("calls", call_id) as fields:
        fields.clear()
        fields.update(caller)


def take_caller(call_id: str) -> Caller | None:
    """None if no hook has seen that call."""
    path = _path("calls", call_id)
    with suppress(OSError), open(path, encoding="utf-8") as file:
        os.unlink(path)
        return cast(Caller, _parsed(file.read())) or None
    return None


def remove_old_records() -> None:
    for kind, days in _KEPT_DAYS.items():
        with suppress(OSError), os.scandir(_folder(kind)) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and entry.stat().st_mtime < time.time() - days * 86_400:
                    os.unlink(entry.path)


def _folder(kind: Kind) -> str:
    return os.path.join(home("state"), "agents", kind)


def _path(kind: Kind, key: str) -> str:
    return os.path.join(_folder(kind), digest(ascii((this_host(), key))))


def _parsed(text: str) -> dict[str, Any]:
    """Empty for a file that is new, or whose writer was killed."""
    with suppress(ValueError):
        return dict(json.loads(text))
    return {}
