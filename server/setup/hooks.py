"""Pillion's entries among the hooks in an agent's settings."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from ..agents.callers import AgentName
from .files import SetupError
from .request import Installed
from .settings import JSON, as_table, rewrite, settings_in

_WORDS = r"(?:hook (?:claude-code|codex|gemini)\b|structural-gate\b.*--hook\b)"
_OURS = re.compile(rf"pillion['\"]? {_WORDS}|\bstructural-gate\b.*--hook\b")
# The program alone, as setup writes it.
_PROGRAM = re.compile(rf"(pillion|/\S*/pillion|'/[^']*/pillion')(?= {_WORDS})")


class Hook(NamedTuple):
    """An event that Pillion must hear of."""

    event: str
    # A regex over the names of tools, or the kind of a compaction.
    matcher: str | None = None
    seconds: int = 120


def hook_group(hook: Hook, command: str, agent: AgentName) -> dict[str, Any]:
    """In the shape that Claude Code, Codex and Gemini CLI share, though Gemini counts in milliseconds."""
    timeout = hook.seconds * 1000 if agent == "gemini" else hook.seconds
    handler = {"type": "command", "command": f"{shlex.quote(command)} hook {agent}", "timeout": timeout}
    return ({"matcher": hook.matcher} if hook.matcher else {}) | {"hooks": [handler]}


class HookEntries(NamedTuple):
    """Pillion's hooks in a settings file that it shares with the person's."""

    what: str
    path: Path
    command: str
    agent: AgentName
    hooks: Sequence[Hook]

    @property
    def heading(self) -> str:
        return f"Add this to {self.path}:"

    def printed(self) -> str:
        return self._added_to("").rstrip("\n")

    def install(self) -> bool:
        """Whether anything had to change."""
        return rewrite(self.path, JSON, self._added_to)

    def remove(self) -> bool:
        """Whether there was anything to remove."""
        return rewrite(self.path, JSON, self._removed_from)

    def examine(self) -> Installed | None:
        events = as_table(settings_in(self.path, JSON).get("hooks", {}), self.path, "`hooks`")
        ours = {
            event: str(handler.get("command"))
            for event, groups in events.items()
            for group in self._as_list(groups, f"`hooks.{event}`")
            for handler in self._handlers_in(group, event)
            if _is_ours(handler)
        }
        if not ours:
            return None
        command = next((shlex.split(found[0])[0] for found in map(_PROGRAM.match, ours.values()) if found), None)
        return Installed(command, is_current=all(hook.event in ours for hook in self.hooks))

    def _added_to(self, text: str) -> str:
        settings = as_table(JSON.parse(text), self.path, "its top level")
        events = as_table(settings.setdefault("hooks", {}), self.path, "`hooks`")
        for hook in self.hooks:
            groups = self._as_list(events.setdefault(hook.event, []), f"`hooks.{hook.event}`")
            ours = [each for group in groups for each in self._handlers_in(group, hook.event) if _is_ours(each)]
            if not ours:
                groups.append(hook_group(hook, self.command, self.agent))
            # What the person added stays: a wrapper, further flags, another time limit.
            for handler in ours:
                if found := _PROGRAM.match(str(handler.get("command"))):
                    handler["command"] = shlex.quote(self.command) + handler["command"][found.end() :]
        return text if settings == JSON.parse(text) else JSON.dump(settings, text)

    def _removed_from(self, text: str) -> str:
        settings = as_table(JSON.parse(text), self.path, "its top level")
        events = as_table(settings.get("hooks", {}), self.path, "`hooks`")
        for event, groups in list(events.items()):
            for group in list(self._as_list(groups, f"`hooks.{event}`")):
                handlers = self._handlers_in(group, event)
                if any(map(_is_ours, handlers)):
                    group["hooks"] = [each for each in handlers if not _is_ours(each)]
                    if not group["hooks"]:
                        groups.remove(group)
                    if not groups:
                        del events[event]
        if settings == JSON.parse(text):
            return text
        if not events:
            del settings["hooks"]
        return JSON.dump(settings, text) if settings else ""

    def _handlers_in(self, group: object, event: str) -> list[Any]:
        place = f"an entry of `hooks.{event}`"
        handlers = self._as_list(as_table(group, self.path, place).get("hooks", []), place)
        return [as_table(each, self.path, place) for each in handlers]

    def _as_list(self, value: object, name: str) -> list[Any]:
        if not isinstance(value, list):
            raise SetupError(f"{self.path} was left alone: {name} does not hold a list.")
        return cast(list[Any], value)


def _is_ours(handler: Any) -> bool:
    return bool(_OURS.search(" ".join(map(str, [handler.get("command"), *(handler.get("args") or ())]))))
