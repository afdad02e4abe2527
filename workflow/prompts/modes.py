"""Which mode a session is in. A mode is only ever text for a prompt: it runs nothing, and opens no gate."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from cachetools import LRUCache

from ...base.errors import Refusal
from ...workspace.call import Call
from ...workspace.state.events import Event, Fold, State
from ...workspace.workspace import Workspace
from .answers import PromptFacts, facts_of_prompt
from .intent import intent_of
from .mode_files import mode_named
from .mode_texts import BUILT_IN, INTENSITIES, MANNER, SECTIONS, Mode

_MAX_SESSIONS = 512
# No session has an empty name.
_PROJECT = ""
_SCHEMA = "CREATE TABLE IF NOT EXISTS modes (session TEXT PRIMARY KEY, mode TEXT, intensity TEXT, time REAL NOT NULL);"


class ModeChoice(NamedTuple):
    """A session's mode and intensity, and the overlays that were asked for and that its prompt chose."""

    base: str
    intensity: str
    asked: str | None
    routed: str | None

    @property
    def overlay(self) -> str | None:
        overlay = (self.asked or self.routed) if self.base == "default" else None
        return None if overlay == "default" else overlay

    @property
    def name(self) -> str:
        """The mode in effect."""
        return self.overlay or self.base


def _step(state: State, event: Event) -> None:
    if event.name == "task" or event.data.get("ends"):
        state.clear()
    elif event.name == "route" or event.data["action"] == "prompt":
        state["routed"] = event.data.get("overlay")
    elif event.data["action"] == "overlay":
        state["asked"] = event.data["mode"]


_OVERLAY = Fold("overlay", ("task", "route", "mode"), _step, "session")


class Modes:
    """The stored mode of each session, and the project's default."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.store.ensure(_SCHEMA)
        workspace.events.folds.append(_OVERLAY)
        self._store = workspace.store
        self._events = workspace.events
        self._lock = threading.Lock()
        # Only in memory, as nothing of a prompt is stored.
        self._prompts = LRUCache[str, PromptFacts](_MAX_SESSIONS)

    def of(self, session: str) -> ModeChoice:
        sql = "SELECT mode, intensity FROM modes WHERE session IN (?, ?) ORDER BY session DESC"
        rows: Sequence[tuple[str | None, str | None]] = self._store.query(sql, session, _PROJECT)
        base = next((mode for mode, _ in rows if mode), "default")
        intensity = next((each for _, each in rows if each), "standard")
        state = self._events.state(_OVERLAY, session)
        return ModeChoice(base, intensity, state.get("asked"), state.get("routed"))

    def choose(self, call: Call, name: str | None, intensity: str | None, *, for_project: bool) -> None:
        """For the project, the caller's own choice gives way too, or it would see no effect."""
        if name is not None:
            mode_named(call, name)
        own = call.session.conversation
        with self._store.transaction(durable=True) as database:
            database.execute(
                "INSERT INTO modes VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE"
                " SET mode = coalesce(?2, mode), intensity = coalesce(?3, intensity), time = ?4",
                (_PROJECT if for_project else own, name, intensity, time.time()),
            )
            for column, value in (("mode", name), ("intensity", intensity)):
                if for_project and value:
                    database.execute(f"UPDATE modes SET {column} = NULL WHERE session = ?", (own,))
            database.execute(
                "DELETE FROM modes WHERE session IN"
                " (SELECT session FROM modes WHERE session != ? ORDER BY time DESC LIMIT -1 OFFSET ?)",
                (_PROJECT, _MAX_SESSIONS),
            )
        self._log(call, action="set", mode=name, intensity=intensity, ends=name is not None or None)

    def follow(self, call: Call, prompt: str) -> None:
        """For a client that routes no prompts. One that only says to go on keeps the mode."""
        intent, facts = intent_of(prompt), facts_of_prompt(prompt)
        with self._lock:
            self._prompts[call.session.conversation] = facts
        if intent.kind is not None and intent.mode != self.of(call.session.conversation).routed:
            self._log(call, action="prompt", overlay=intent.mode)

    def last_prompt(self, session: str) -> PromptFacts:
        with self._lock:
            return self._prompts.get(session, PromptFacts())

    def forget(self, call: Call, name: str) -> None:
        """Whoever had chosen a mode that is gone has no choice now."""
        with self._store.transaction(durable=True) as database:
            database.execute("UPDATE modes SET mode = NULL WHERE mode = ?", (name,))
        self._log(call, action="remove", mode=name)

    def overlay(self, call: Call, name: str) -> None:
        """It lasts until the session's next task."""
        mode_named(call, name)
        if (base := self.of(call.session.conversation).base) != "default":
            raise Refusal("blocked", f"The mode is {base}, and only default takes an overlay. Use `set` to change it.")
        self._log(call, action="overlay", mode=name)

    def _log(self, call: Call, **data: object) -> None:
        self._events.add(call.session.conversation, "mode", **data)
        self._events.store()


def usable_mode(call: Call, name: str) -> Mode:
    """A custom mode that has gone must not stop every prompt, so it is only reported."""
    try:
        return mode_named(call, name)
    except Refusal as refusal:
        call.note(f"{refusal.message} Until then the default policy applies.")
        return BUILT_IN["default"]


def policy_of(call: Call, choice: ModeChoice) -> str:
    """The text for the prompt. Only a mode that the person chose asks for its sections."""
    mode = usable_mode(call, choice.name)
    labels = "" if choice.overlay else "; ".join(each.described for each in mode.sections)
    return "\n".join(
        filter(None, [mode.policy, labels and SECTIONS.format(labels), INTENSITIES[choice.intensity], MANNER])
    )
