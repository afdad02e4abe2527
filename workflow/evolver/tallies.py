"""The evolver's folds: what each session has done until it ends, and what each week has seen."""

from datetime import date, timedelta
from functools import lru_cache

from ...workspace.state.events import Event, Fold, State

_MAX_SESSIONS = 256
_MAX_SIGNATURES = 16
_MAX_WEEKS = 8
_LONG_BASH_MS = 60_000
# A session in which none of these has happened is no agent's, and leaves no line.
_BEGINNINGS = ("session_start", "turn_start", "tool_result")


def _step_sessions(state: State, event: Event) -> None:
    """`open` has a tally for each session. `ended` has those that wait for their line."""
    tallies: dict[str, State] = state.setdefault("open", {})
    ended: list[State] = state.setdefault("ended", [])
    if event.name == "sessions_recorded":
        ended[:] = [tally for tally in ended if tally["id"] > event.data["upto"]]
        return
    tally = tallies.pop(event.session, {})
    if event.name == "session_start" and not (tally.get("started") or tally.get("server")):
        # What went before under this name, as in the shared `cli` session, was not this session's doing.
        tally = {}
    _count(tally, event)
    if event.name != "session_end":
        tallies[event.session] = tally
        if len(tallies) > _MAX_SESSIONS:
            # Sessions that nothing will ever end go first.
            del tallies[min(tallies, key=lambda name: "server" in tallies[name] or "started" in tallies[name])]
    elif "first" in tally and not tally.get("off"):
        ended.append(tally | {"id": event.id, "session": event.session, "vanished": event.data.get("vanished", False)})
        del ended[:-_MAX_SESSIONS]


def _count(tally: State, event: Event) -> None:
    data = event.data
    # A child agent's session is no person's. A sub-agent's call within its parent's session is a part of that.
    if data.get("evolverOff") or (data.get("child") and event.name in ("session_held", "session_start")):
        tally["off"] = True
    if event.name in _BEGINNINGS:
        tally.setdefault("first", event.time)
    if not data.get("late"):
        tally["last"] = event.time
    if event.name == "tool_result":
        _count_result(tally, data)
    elif event.name == "commit":
        _add(tally, "edits")
    elif event.name == "verdict":
        tally["verdict"] = data["verdict"]
    elif event.name == "session_held":
        tally["server"] = data["pid"], event.time
    elif event.name == "session_start":
        tally["started"], tally["file"] = True, data.get("paths", [tally.get("file")])[0]


def _count_result(tally: State, data: State) -> None:
    _add(tally, "calls")
    if not data.get("success", True):
        _add(tally, "errors")
    elif data.get("reported") and data.get("tool") in ("edit", "write"):
        _add(tally, "edits")
    if data.get("tool") == "bash" and data.get("durationMs", 0) >= _LONG_BASH_MS:
        _add(tally, "longBash")
    if "errsig" in data and len(signatures := tally.setdefault("errsigs", {})) < _MAX_SIGNATURES:
        signatures[data["errsig"]] = None


def _step_weeks(state: State, event: Event) -> None:
    """By the date of each week's Monday."""
    week = state.setdefault(_monday_of(date.fromtimestamp(event.time)), {"calls": 0, "verdicts": {}, "refusals": {}})
    if event.name == "verdict":
        _add(week["verdicts"], event.data["verdict"])
    else:
        _add(week, "calls")
        if "reason" in event.data:
            _add(week["refusals"], event.data["reason"])
    if len(state) > _MAX_WEEKS:
        del state[min(state)]


@lru_cache(maxsize=1)
def _monday_of(day: date) -> str:
    return (day - timedelta(day.weekday())).isoformat()


def _add(counts: State, name: str) -> None:
    counts[name] = counts.get(name, 0) + 1


SESSIONS = Fold(
    "evolver_sessions",
    (*_BEGINNINGS, "agent_end", "commit", "verdict", "session_held", "session_end", "sessions_recorded"),
    _step_sessions,
)
WEEKS = Fold("evolver_weeks", ("tool_result", "verdict"), _step_weeks)
