"""What `pillion doctor` finds beside language servers. It starts no daemon, and changes nothing."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Literal, NamedTuple

from ....base.errors import Refusal
from ....base.wording import counted, listed, one_line
from ....workflow.checks.configured import advice_for_no_checks, configured
from ....workflow.quests.progress import PROGRESS
from ....workflow.quests.quests import pause_notice
from ....workspace.settings.files import SettingsFiles
from ....workspace.state.events import EventLog
from ....workspace.state.folders import folder_for
from ....workspace.state.store import Store
from ....workspace.state.trust import Trust
from ...client.address import Address
from ...client.link import Unavailable, dial
from ...setup.agents import AGENTS
from ...setup.editors import EDITORS, pi_package
from ...setup.files import SetupError
from ...setup.request import Installed, SetupClient, SetupRequest
from ...version import VERSION

_SECONDS = 30
_VERSION = re.compile(r"\d+(?:\.\d+)+")
TESTED_PI = "1.10"
_PACKAGE_REMEDY = "Take it out with `pi remove`, and run `pillion setup pi`"


class Observation(NamedTuple):
    """One thing that was examined. A `note` is about something that may be as the person wants it."""

    subject: str
    state: Literal["ok", "note", "failed"]
    text: str
    remedy: str | None = None


class _Program(NamedTuple):
    """A program that some feature runs."""

    name: str
    flag: str
    needed_for: str
    install: str
    # The folder in the workspace with which its lack is a failure.
    needed_with: str | None = None
    # The oldest version that works, and the newest that was tested, each with as many parts as matter.
    oldest: str | None = None
    newest: str | None = None


_PROGRAMS = (
    _Program("git", "--version", "lanes and writing children", "Install git 2.38 or later", ".git", "2.38"),
    _Program("jj", "--version", "children in a jj repository", "Install jj, as by `cargo install jj-cli`", ".jj"),
    _Program("tmux", "-V", "the harness's `tmux-test`", "Install tmux with your package manager"),
    _Program(
        "pi",
        "--version",
        "child agents",
        f"Run `npm install -g @earendil-works/pi-coding-agent@~{TESTED_PI}.0`",
        oldest=TESTED_PI,
        newest=TESTED_PI,
    ),
)


def examine(root: str, settings: SettingsFiles, trust: Trust) -> list[Observation]:
    environment = trust.safe_environment(os.environ)
    return [
        Observation("Pillion", "ok", f"{VERSION}, at {os.path.abspath(sys.argv[0])}"),
        _daemon(root),
        *_clients(environment),
        *(_program(each, root, trust, environment) for each in _PROGRAMS),
        *_checks(root, settings, trust),
        *_quests(root),
    ]


def _daemon(root: str) -> Observation:
    address = Address(root)
    try:
        if (link := dial(address)) is None:
            return Observation("daemon", "ok", "not running, and the first call starts it")
        with closing(link.socket):
            status = link.request("pillion/status", {"housekeeping": True}, seconds=_SECONDS)["result"]
    except (Unavailable, OSError, KeyError) as error:
        problem = str(error).partition(". ")[0] if isinstance(error, Unavailable) else "it does not answer"
        return Observation("daemon", "failed", problem, f"Run `pillion stop`. Its log is {address.log}")
    text = f"{status['version']}, pid {status['pid']}, with {counted(status['clients'] - 1, 'client')}"
    if status["version"] != VERSION:
        return Observation("daemon", "failed", text, f"Run `pillion stop`, and {VERSION} takes over")
    return Observation("daemon", "ok", text)


def _clients(environment: Mapping[str, str]) -> Iterator[Observation]:
    found = [each for name, client in (AGENTS | EDITORS).items() if (each := _client(name, client, environment))]
    yield from found or [Observation("clients", "note", "no agent or editor is connected", "Run `pillion setup`")]


def _client(name: str, client: SetupClient, environment: Mapping[str, str]) -> Observation | None:
    again = f"Run `pillion setup {name}`"
    try:
        parts = [(part, found) for part in client.parts(SetupRequest("pillion")) if (found := part.examine())]
    except (SetupError, OSError) as error:
        return Observation(
            client.title, "note", one_line(str(error)).removesuffix("."), f"Mend that. {again} to connect it"
        )
    for part, found in parts:
        if problem := _problem_with(found, environment):
            return Observation(client.title, "failed", f"{part.what}, in {part.path}, {problem}", again)
    if parts:
        return Observation(client.title, "ok", f"{parts[0][1].version or VERSION}, in {parts[0][0].path}")
    if name == "pi" and (package := pi_package()):
        folder, version = package
        if version != VERSION:
            return Observation(
                client.title, "failed", f"the package in {folder} is of Pillion {version}", _PACKAGE_REMEDY
            )
        return Observation(client.title, "ok", f"{version}, as the package in {folder}")
    is_installed = any(shutil.which(each, path=environment.get("PATH")) for each in client.programs)
    return Observation(client.title, "note", "installed, but not connected", again) if is_installed else None


def _problem_with(found: Installed, environment: Mapping[str, str]) -> str | None:
    if found.version not in (None, VERSION):
        return f"is of Pillion {found.version}"
    if not found.is_current:
        return "is not as this Pillion would set it up"
    if not found.command:
        return None
    program = shutil.which(found.command)
    if program and os.path.samefile(program, sys.argv[0]):
        return None
    if not (program := shutil.which(found.command, path=environment.get("PATH"))):
        return f"starts `{found.command}`, which is not there"
    version = _version_of(program, "--version", environment)
    return None if version == VERSION else f"starts {program}, which {f'is Pillion {version}' if version else 'fails'}"


def _program(program: _Program, root: str, trust: Trust, environment: Mapping[str, str]) -> Observation:
    name, path = program.name, shutil.which(program.name, path=environment.get("PATH"))
    if path is None:
        is_needed = program.needed_with and os.path.lexists(os.path.join(root, program.needed_with))
        text = f"not on PATH, and needed for {program.needed_for}"
        return Observation(name, "failed" if is_needed else "note", text, program.install)
    if (supplied := trust.program(path)) and not trust.covers(supplied):
        return Observation(name, "note", f"{path} is the workspace's own, and is not trusted", "Run `pillion trust`")
    if (version := _version_of(path, program.flag, environment)) is None:
        return Observation(name, "failed", f"`{path} {program.flag}` gives no version", program.install)
    if program.oldest and _parts(version) < _parts(program.oldest):
        return Observation(name, "failed", f"{version} is older than {program.oldest}", program.install)
    if program.newest and _parts(version)[: program.newest.count(".") + 1] > _parts(program.newest):
        text = f"{version} is newer than {program.newest}, with which Pillion was tested"
        return Observation(name, "note", text, f"If something fails, upgrade Pillion, or go back: {program.install}")
    return Observation(name, "ok", version)


def _checks(root: str, settings: SettingsFiles, trust: Trust) -> Iterator[Observation]:
    checks = configured(settings, trust)
    if not checks:
        problem, _, advice = advice_for_no_checks(root).partition(". ")
        yield Observation("checks", "note", problem.lower(), advice)
    if untrusted := [name for name, each in checks.items() if not each.is_trusted]:
        yield Observation("checks", "failed", f"not trusted: {listed(untrusted)}", "Run `pillion trust`")
    usable: list[str] = []
    for name, each in checks.items():
        program = each.check.command[0]
        if not shutil.which(os.path.join(root, each.check.folder, program) if os.sep in program else program):
            text = f"`{name}` runs {program}, which is not there"
            yield Observation("checks", "failed", text, "Install it, activate its environment, or mend [checks]")
        elif each.is_trusted:
            usable.append(name)
    if usable:
        yield Observation("checks", "ok", listed(usable) + ("" if settings.current.has_gates else ", with gates off"))


def _quests(root: str) -> Iterator[Observation]:
    try:
        with closing(Store(folder_for("state", root))) as store:
            state = EventLog(store).state(PROGRESS)
    except Refusal as refusal:
        yield Observation(
            "state", "failed", refusal.message.removesuffix("."), "Run `pillion stop`, and mend that cause"
        )
        return
    if state.get("mode") == "paused":
        problem, _, remedy = pause_notice(state.get("cause") or "").rpartition("\n")
        yield Observation("quests", "failed", one_line(problem), remedy)
    elif state.get("mode") == "on":
        yield Observation("quests", "ok", f"on, with the pack {state['pack']}")


def _version_of(program: str, flag: str, environment: Mapping[str, str]) -> str | None:
    try:
        done = subprocess.run(
            [program, flag], cwd="/", env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = _VERSION.search((done.stdout + done.stderr).decode(errors="replace"))
    return found[0] if found and not done.returncode else None


def _parts(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
