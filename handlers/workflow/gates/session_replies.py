"""The text of `sessions`, for a person: live work first, and each thing under its title."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ....base.wording import counted, listed, one_line
from ...results.workflow.gates import ManifestFields, SessionFields, SessionsResult

UNTITLED = "Untitled"
_MAX_ENDED = 5
_MAX_UNMET = 3
_WIDTH = 110
_UNITS = ("day", 86400), ("hour", 3600), ("minute", 60)


def session_rows(result: SessionsResult, *, verbose: bool) -> Iterator[str]:
    live = [each for each in result["sessions"] if each["live"]]
    ended = [each for each in result["sessions"] if not each["live"]]
    shown = ended if verbose else [each for each in ended if each["title"] != UNTITLED or _state(each)][:_MAX_ENDED]
    groups = [each for each in result["manifests"] if each["status"] == "open"]
    yield "Live" if live else "No agent is at work."
    yield from (row for each in live for row in _rows(each, verbose=verbose))
    if groups:
        yield "Lanes"
        yield from (row for each in groups for row in _group_rows(each))
    if shown:
        yield "Ended"
        yield from (row for each in shown for row in _rows(each, verbose=verbose))
    if verbose and result["worktrees"]:
        yield "Worktrees"
        yield from (f"  {each['path']} ({each['branch'] or 'detached'})" for each in result["worktrees"])
    elif left_out := len(ended) - len(shown):
        yield f"Not shown: {counted(left_out, 'ended session')}. `pillion sessions --verbose` has all."


def _rows(session: SessionFields, *, verbose: bool) -> Iterator[str]:
    yield f"  {session['title']}"
    parts = [*_state(session), _age(session["lastActive"]), session["name"]]
    if verbose or session["mode"] != "default":
        parts.append(f"mode {session['mode']}")
    if verbose:
        parts.append(f"protocol {session['protocol'] or 'none'}")
        parts += [f"missing {listed(session['missing'])}"] if session["missing"] else []
    yield f"    {' · '.join(parts)}"
    if session["revoked"]:
        yield f"    Changed since it passed: {listed(session['revoked'])}"
    if session["live"] and not session["outdated"]:
        yield from (f"    Unmet: {one_line(each['what'], _WIDTH)}" for each in session["unmet"][:_MAX_UNMET])
        if (more := len(session["unmet"]) - _MAX_UNMET) > 0:
            yield f"    and {more:,} more"
    if problem := session.get("todosProblem"):
        yield f"    {problem}"


def _state(session: SessionFields) -> list[str]:
    todos, lane, verdict = session["todos"], session["lane"], session["verdict"]
    parts: list[object] = [
        verdict and (f"{verdict} (outdated)" if session["outdated"] else verdict),
        todos and f"{sum(each['status'] == 'done' for each in todos)} of {counted(len(todos), 'todo')} done",
        todos is None and "its todos cannot be read",
        lane and f"in {lane['id']} of {lane['group']}",
    ]
    return [str(part) for part in parts if part]


def _group_rows(group: ManifestFields) -> Iterator[str]:
    yield f"  {group['title']}"
    yield f"    {group['progress']}" + ("" if group["title"] == group["group"] else f" · {group['group']}")
    yield from (f"    {lane['title']}: {one_line(lane['progress'], _WIDTH)}" for lane in group["lanes"])


def _age(time: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    return next((f"{counted(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")
