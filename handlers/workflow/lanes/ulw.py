"""ulw_harness."""

from ....base.wording import listed
from ....workflow.ulw.harness import Harness
from ....workspace.call import Call
from ...replies.receipts import receipt_result
from ...results.workflow.checks import ReceiptResult, TmuxTestResult, UlwFilesFields, UlwResult
from ...services import Services
from ...tools.workflow.modes import UlwParams


def ulw_harness(services: Services, call: Call, params: UlwParams) -> UlwResult | TmuxTestResult:
    harness = Harness(call)
    folder, kept = call.paths.name(harness.folder), None
    run: ReceiptResult | None = None
    match params.action:
        case "status":
            text = _status(call, harness)
        case "start":
            kept = harness.start(params.objective or "", params.success_criteria or [], params.plan or [])
            text = f"Started in {folder}. Call record after each step, and status to find your place."
        case "record":
            kept = harness.record(params.text or "", params.evidence)
            text = f"Recorded in {folder}/ledger.md."
        case "tmux-test":
            receipt, kept = harness.test(services.receipts, params.name or "")
            run = receipt_result(call, receipt)
            text = run["text"]
    if kept:
        what = {"start": "earlier context", "record": "evidence", "tmux-test": "pane"}[params.action]
        text += f"\nThe {what} is kept in {call.paths.name(kept)}."
    files: UlwFilesFields = {
        "started": harness.context() is not None,
        "folder": folder,
        "evidence": list(map(call.paths.name, harness.evidence())),
        "path": kept and call.paths.name(kept),
    }
    return {**run, "text": text, **files} if run else {"text": text, **files}


def _status(call: Call, harness: Harness) -> str:
    context = harness.context() or "Not started. Call start with an `objective`."
    evidence = listed(map(call.paths.name, reversed(harness.evidence())))
    return "\n\n".join(filter(None, [context.strip(), harness.latest(), evidence and f"Evidence: {evidence}"]))
