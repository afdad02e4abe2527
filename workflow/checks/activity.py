"""What a session has done in its current task, as the log has it."""

from typing import NamedTuple

from ...workspace.call import Call
from ...workspace.state.events import Event, Fold, State
from ...workspace.workspace import Workspace

_MAX_PATHS = 50_000


class Activity(NamedTuple):
    """What a session has done since its current task began."""

    # The id of the last event before the task.
    since: int
    # Each path that its commits changed, with the first of them.
    paths: dict[str, int]
    # The tools that have had their effect.
    effects: list[str]
    # The groups of lanes that it has integrated.
    groups: list[str]


def _step(state: State, event: Event) -> None:
    if event.name == "task":
        state.clear()
    state.setdefault("since", event.id - 1)
    if event.name == "commit":
        paths: dict[str, int] = state.setdefault("paths", {})
        for path in event.data["paths"][: _MAX_PATHS - len(paths)]:
            paths.setdefault(path, event.data["id"])
    elif event.name == "effect":
        state.setdefault("effects", {})[event.data["tool"]] = event.data["success"]
    elif event.name == "lane" and event.data.get("action") == "integrated":
        state.setdefault("groups", {})[event.data["group"]] = True


ACTIVITY = Fold("activity", None, _step, "session")


def activity_of(workspace: Workspace, session: str) -> Activity:
    state = workspace.events.state(ACTIVITY, session)
    effects = [tool for tool, holds in state.get("effects", {}).items() if holds]
    return Activity(state.get("since", 0), state.get("paths", {}), effects, list(state.get("groups", ())))


def note_effect(call: Call, tool: str, *, holds: bool = True) -> None:
    """A protocol's required tool has really done its job, or that has come undone. Never for a dry run or a listing."""
    call.workspace.events.add(call.session.conversation, "effect", tool=tool, success=holds)
