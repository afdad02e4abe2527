"""The `event` check, as a fold, so that its count outlives the events."""

from functools import lru_cache
from typing import Any

from attrs import asdict, fields_dict

from ...base.spelling import camel_case
from ...workspace.state.events import Event, EventLog, Fold, State
from .check import EventCheck, EventMatch, Finding
from .globs import Globs

_MAX_SESSIONS = 256


def _step(state: State, event: Event) -> None:
    if state["session"] not in (None, event.session) or state.get("best", 0) >= state["count"]:
        return
    if state["session"] is None and _is_childs(state, event):
        return
    # A count is there from the moment when events begin to count.
    counts: dict[str, int] = state.setdefault("counts", {})
    key = event.session if state["sameSession"] else ""
    if (key in counts or state["after"] is None) and _matches(state["match"], event):
        counts[key] = counts.pop(key, 0) + 1
        state["best"] = max(state.get("best", 0), counts[key])
    elif state["after"] is not None and _matches(state["after"], event):
        counts.setdefault(key, 0)
    if len(counts) > _MAX_SESSIONS:
        del counts[next(iter(counts))]


def _is_childs(state: State, event: Event) -> bool:
    """A child agent says what it is as its session starts, so that its commits and receipts are known too."""
    if event.name == "session_start" and event.data.get("child"):
        state["children"] = [*state.get("children", ()), event.session][-_MAX_SESSIONS:]
    return bool(event.data.get("child")) or event.session in state.get("children", ())


MATCHING_EVENTS = Fold("matching_events", None, _step, "question")


def judge_events(log: EventLog, check: EventCheck, since: int, session: str | None) -> Finding:
    """With `session`, only its events count. Without, those of every agent that a person has started."""
    match, after = _wanted(check), check.after and _wanted(check.after)
    question = {"match": match, "after": after, "count": check.count, "sameSession": check.same_session}
    found = log.ask(MATCHING_EVENTS, question | {"session": session}, since).get("best", 0)
    following = f" after one with {_described(after)}" if after else ""
    return Finding.of(found >= check.count, f"{found} of {check.count} events with {_described(match)}{following}")


def _wanted(match: EventMatch) -> dict[str, Any]:
    given = asdict(match, recurse=False)
    return {camel_case(name): given[name] for name in fields_dict(EventMatch) if given[name] is not None}


def _described(wanted: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in wanted.items())


def _matches(wanted: dict[str, Any], event: Event) -> bool:
    if event.name != wanted["name"] or event.data.get("dryRun"):
        return False
    if any(event.data.get(key) != value for key, value in wanted.items() if key not in ("name", "path")):
        return False
    return "path" not in wanted or any(path in _globs(wanted["path"]) for path in event.data.get("paths", ()))


@lru_cache(maxsize=256)
def _globs(glob: str) -> Globs:
    return Globs([glob])
