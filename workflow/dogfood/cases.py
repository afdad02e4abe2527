"""The facts of each prompt's case, as a pure fold of the log."""

from collections.abc import Callable

from ...workspace.state.events import Event, Fold, State

KEPT_WEEKS = 12
KEPT_SECONDS = KEPT_WEEKS * 7 * 86400
MAX_CASES = 5000
PROMPTED, STEERED = "dogfood_prompt", "dogfood_steering"
_MAX_NAMES = 40


def _count(case: State, table: str, name: str) -> None:
    counts: dict[str, int] = case.setdefault(table, {})
    if name in counts or len(counts) < _MAX_NAMES:
        counts[name] = counts.get(name, 0) + 1


def _take_tool(case: State, data: State) -> None:
    # A call that never ran may have any name, which the model could have taken from the prompt.
    is_unknown = data.get("reported") and not data.get("success") and "durationMs" not in data
    tool = "other" if is_unknown else data.get("tool", "other")
    _count(case, "tools", tool)
    if not data.get("success"):
        _count(case, "errors", f"{tool} ({data['reason']})" if "reason" in data else tool)


def _take_receipt(case: State, data: State) -> None:
    if not data["success"]:
        _count(case, "failedChecks", data["name"])
    # One that ran in a lane's worktree says nothing of the files here.
    if "root" not in data:
        case.setdefault("checks", {})[data["name"]] = data["success"]
        case["isChanged"] = False


def _take_verdict(case: State, data: State) -> None:
    case |= {"verdict": data["verdict"], "isChanged": False}
    if data["verdict"] == "failed":
        _count(case, "repairs", "gate")


_STEPS: dict[str, Callable[[State, State], None]] = {
    "tool_result": _take_tool,
    "receipt": _take_receipt,
    "verdict": _take_verdict,
    "route": lambda case, data: case.update(protocol=data.get("kind"), mode=data.get("mode", case["mode"])),
    "commit": lambda case, _: case.update(isChanged=True),
    "answer": lambda case, _: _count(case, "repairs", "answer"),
    STEERED: lambda case, _: _count(case, "repairs", "steering"),
}


def _step(state: State, event: Event) -> None:
    cases: dict[str, State] = state.setdefault("cases", {})
    # By session, the case whose prompt is being worked on.
    running: dict[str, str] = state.setdefault("running", {})
    while cases and (len(cases) > MAX_CASES or next(iter(cases.values()))["time"] < event.time - KEPT_SECONDS):
        del cases[next(iter(cases))]
    case = cases.get(running.get(event.session, ""))
    if event.name == PROMPTED:
        state["count"] = state.get("count", 0) + 1
        running[event.session] = str(state["count"])
        cases[running[event.session]] = {"id": state["count"], "time": event.time, **event.data}
        state["running"] = {session: key for session, key in running.items() if key in cases}
    elif case is None or event.name == "agent_end" or (event.name == "session_end" and event.data.get("reported")):
        running.pop(event.session, None)
    elif event.name in ("session_end", "turn_start"):
        # Its connection also ends for a reload, after which the model goes on with the same prompt.
        case["isCutOff"] = event.name == "session_end"
    elif not case.get("isCutOff"):
        _STEPS[event.name](case, event.data)


CASES = Fold("dogfood", (PROMPTED, "turn_start", "agent_end", "session_end", "expired", *_STEPS), _step)
