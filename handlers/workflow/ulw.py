"""ulw_harness."""

from ...base.wording import listed
from ...workflow.ulw.harness import Harness
from ...workspace.call import Call
from ..services import Result, Services
from ..tools.modes import UlwParams
from .check import receipt_result


def ulw_harness(services: Services, call: Call, params: UlwParams) -> Result:
    harness = Harness(call)
    folder, kept = call.paths.name(harness.folder), None
    result: Result
    match params.action:
        case "status":
            result = {"text": _status(call, harness)}
        case "start":
            kept = harness.start(params.objective or "", params.success_criteria or [], params.plan or [])
            result = {"text": f"Started in {folder}. Call record after each step, and status to find your place."}
        case "record":
            kept = harness.record(params.text or "", params.evidence)
            result = {"text": f"Recorded in {folder}/ledger.md."}
        case "tmux-test":
            receipt, kept = harness.test(services.evidence.receipts, params.name or "")
            result = receipt_result(call, receipt)
    if kept:
        what = {"start": "earlier context", "record": "evidence", "tmux-test": "pane"}[params.action]
        result |= {"text": f"{result['text']}\nThe {what} is kept in {call.paths.name(kept)}."}
    return result | {
        "started": harness.context() is not None,
        "folder": folder,
        "evidence": list(map(call.paths.name, harness.evidence())),
        "path": kept and call.paths.name(kept),
    }


def _status(call: Call, harness: Harness) -> str:
    context = harness.context() or "Not started. Call start with an `objective`."
    evidence = listed(map(call.paths.name, reversed(harness.evidence())))
    return "\n\n".join(filter(None, [context.strip(), harness.latest(), evidence and f"Evidence: {evidence}"]))
