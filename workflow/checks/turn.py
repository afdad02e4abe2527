"""What a session has done since its last prompt, as the log has it."""

from typing import NamedTuple

from ...workspace.call import Call
from ...workspace.state.events import Event, Fold, State


class Turn(NamedTuple):
    """A session's deeds from a prompt to the agent's stop."""

    has_committed: bool = False
    # A shell command or a check.
    has_run: bool = False
    # A spec, a lane, a branch switch or the like.
    has_effects: bool = False
    # Whether its answer has been sent back to be rewritten.
    was_guarded: bool = False


_DEEDS = {
    "commit": "has_committed",
    "command": "has_run",
    "receipt": "has_run",
    "verdict": "has_run",
    "effect": "has_effects",
    "lane": "has_effects",
    "answer": "was_guarded",
}
# The agent's own tools, as its client reports them.
_TOOLS = {"bash": "has_run", "own_edit": "has_committed"}


def _step(state: State, event: Event) -> None:
    if event.name in _DEEDS:
        state[_DEEDS[event.name]] = True
    elif event.name == "tool_result":
        if deed := _TOOLS.get(event.data.get("tool", "")):
            state[deed] = True
    elif not event.data.get("steering"):
        state.clear()


TURN = Fold("turn", (*_DEEDS, "tool_result", "route", "agent_end"), _step, "session")


def turn_of(call: Call) -> Turn:
    return Turn(**call.workspace.events.state(TURN, call.session.conversation))
