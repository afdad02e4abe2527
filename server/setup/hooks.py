"""Adding the gate to the hooks in Claude Code's settings."""

import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple, cast

from .files import SetupError
from .settings import JSON, as_table, rewrite

# Checks run inside the stop hook, and Claude Code lets the agent go when a hook's time is up.
_TIMEOUT_SECONDS = {"UserPromptSubmit": 120, "Stop": 3600}
_WORDS = "structural-gate --hook"
_OURS = re.compile(r"\bstructural-gate\b.*--hook\b")
# The program alone, as setup writes it.
_PROGRAM = re.compile(rf"(pillion|/\S*/pillion|'/[^']*/pillion')(?= {_WORDS})")


class HookEntries(NamedTuple):
    """Pillion's hooks in a Claude Code settings file."""

    path: Path
    command: str

    @property
    def heading(self) -> str:
        return f"Add this to {self.path}:"

    def printed(self) -> str:
        return self._added_to("").rstrip("\n")

    def install(self) -> bool:
        """Whether anything had to change."""
        return rewrite(self.path, JSON, self._added_to)

    def _added_to(self, text: str) -> str:
        settings = as_table(JSON.parse(text), self.path, "its top level")
        events = as_table(settings.setdefault("hooks", {}), self.path, "`hooks`")
        program = shlex.quote(self.command)
        for event, seconds in _TIMEOUT_SECONDS.items():
            groups = self._as_list(events.setdefault(event, []), f"`hooks.{event}`")
            ours = [hook for hook in self._hooks_in(groups, event) if _OURS.search(_command_line(hook))]
            if not ours:
                groups.append({"hooks": [{"type": "command", "command": f"{program} {_WORDS}", "timeout": seconds}]})
            # What the person added stays: a wrapper, further flags, another time limit.
            for hook in ours:
                if found := _PROGRAM.match(str(hook.get("command"))):
                    hook["command"] = program + hook["command"][found.end() :]
        return text if settings == JSON.parse(text) else JSON.dump(settings, text)

    def _hooks_in(self, groups: list[Any], event: str) -> list[Any]:
        place = f"an entry of `hooks.{event}`"
        lists = (as_table(group, self.path, place).get("hooks", []) for group in groups)
        return [as_table(hook, self.path, place) for hooks in lists for hook in self._as_list(hooks, place)]

    def _as_list(self, value: object, name: str) -> list[Any]:
        if not isinstance(value, list):
            raise SetupError(f"{self.path} was left alone: {name} does not hold a list.")
        return cast(list[Any], value)


def _command_line(hook: Any) -> str:
    return f"{hook.get('command')} {hook.get('args')}"
