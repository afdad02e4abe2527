"""The checks that the settings name, which of them may run, and what to suggest where there are none."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.system.files import read_file
from ...workspace.settings.checks import CheckSettings, as_check
from ...workspace.settings.files import WORKSPACE_SETTINGS, SettingsFiles
from ...workspace.state.trust import Supplied, Trust

# A file, some text in it, and the check that the two suggest.
_SUGGESTIONS = (
    ("Makefile", "\ntest:", 'test = ["make", "test"]'),
    ("pyproject.toml", "pytest", 'test = ["pytest", "-q"]'),
    ("pytest.ini", "", 'test = ["pytest", "-q"]'),
    ("package.json", '"test"', 'test = ["npm", "test"]'),
    ("Cargo.toml", "", 'test = ["cargo", "test"]'),
    ("go.mod", "", 'test = ["go", "test", "./..."]'),
    ("build.zig", "", 'test = ["zig", "build", "test"]'),
    ("pom.xml", "", 'test = ["mvn", "--batch-mode", "test"]'),
    ("pyproject.toml", "", 'test = ["python", "-m", "pytest", "-q"]'),
    ("setup.py", "", 'test = ["python", "-m", "pytest", "-q"]'),
    ("Makefile", "\nlint:", 'lint = ["make", "lint"]'),
    ("pyproject.toml", "ruff", 'lint = ["ruff", "check"]'),
    ("package.json", '"lint"', 'lint = ["npm", "run", "lint"]'),
    ("go.mod", "", 'lint = ["go", "vet", "./..."]'),
    ("tsconfig.json", "", 'types = ["npx", "tsc", "--noEmit"]'),
)


class Configured(NamedTuple):
    """A check that the settings name, and whether it may run."""

    name: str
    check: CheckSettings
    is_trusted: bool

    @property
    def definition(self) -> str:
        return _definition(self.check)

    def require_trust(self) -> None:
        if not self.is_trusted:
            raise Refusal(
                "untrusted",
                f"The check `{self.name}` ({self.definition}) is new or changed in this repository, "
                "so it was not run. Ask the person to run `pillion trust`.",
            )


def configured(settings: SettingsFiles, trust: Trust) -> dict[str, Configured]:
    checks = {name: as_check(given) for name, given in settings.current.checks.items()}
    needed = _needing_trust(settings)
    return {
        name: Configured(name, check, name not in needed or trust.covers(needed[name]))
        for name, check in checks.items()
    }


def supplied_command(command: Sequence[str]) -> Supplied:
    """What trust must cover for a `command` check that is none of the configured ones."""
    return Supplied(f"command: {shlex.join(command)}")


def supplied_for_checks(
    _root: str, settings: SettingsFiles, _trust: Trust, _environment: Mapping[str, str]
) -> Iterator[Supplied]:
    return iter(_needing_trust(settings).values())


def advice_for_no_checks(root: str) -> str:
    found: dict[str, str] = {}
    for name, clue, line in _SUGGESTIONS:
        with suppress(Refusal):
            if (file := read_file(os.path.join(root, name), name)) and clue.encode() in b"\n" + file.data:
                found.setdefault(line.partition(" ")[0], line)
    lines = "\n".join(found.values()) or 'test = ["PROGRAM", "ARGUMENT"]'
    advice = f"No checks are configured. A person can add this to {WORKSPACE_SETTINGS} and run `pillion trust`:"
    return f"{advice}\n[checks]\n{lines}"


def _needing_trust(settings: SettingsFiles) -> dict[str, Supplied]:
    """The user's own too: whoever names `make test`, it is the repository's code that runs."""
    checks = ((name, as_check(given)) for name, given in settings.current.checks.items())
    return {
        name: Supplied(f"check {name}: {_definition(check)}")
        for name, check in checks
        if check.needs_trust or name in settings.from_workspace.checks
    }


def _definition(check: CheckSettings) -> str:
    """All that decides what a pass means."""
    parts = [shlex.join(check.command)]
    if check.folder:
        parts.append(f"in {shlex.quote(check.folder)}")
    if check.outputs:
        parts.append(f"writing {shlex.join(check.outputs)}")
    return "; ".join(parts)
