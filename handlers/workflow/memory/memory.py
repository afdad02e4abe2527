"""ledger and memory."""

from ....base.wording import counted, timestamp
from ....workflow.checks.receipts import Receipts
from ....workflow.memory.facts import Fact
from ....workflow.memory.ledger import LedgerEntry, LedgerPage, Verification
from ....workspace.call import Call
from ...results.common import Result
from ...results.workflow.memory import (
    FactFields,
    FactResult,
    FactsResult,
    LedgerEntryFields,
    LedgerEntryResult,
    LedgerResult,
)
from ...services import Services
from ...tools.workflow.memory import LedgerParams, MemoryParams

_MAX_NAMED = 50
_ECHO_WIDTH = 100


def ledger(services: Services, call: Call, params: LedgerParams) -> LedgerResult | LedgerEntryResult | Result:
    book = services.memory.ledger
    match params.action:
        case "list":
            return _page_result(services.receipts, call, book.page(call.session.conversation))
        case "clear":
            book.clear(call)
            return {"text": "The ledger is empty now."}
        case "add":
            entry = book.add(call, params.kind or "", params.text or "")
            return {"text": f"Added {entry.row(_ECHO_WIDTH)}", "entry": _entry_fields(entry)}
        case "remove":
            entry = book.remove(call, params.id or 0)
            return {"text": f"Removed {entry.row()}", "entry": _entry_fields(entry)}


def memory(services: Services, _call: Call, params: MemoryParams) -> FactsResult | FactResult:
    facts = services.memory.facts
    match params.action:
        case "save":
            fact = facts.save(params.text or "")
            return {"text": f"Saved {fact.row(_ECHO_WIDTH)}", "memory": _fact_fields(fact)}
        case "forget":
            fact = facts.forget(params.id or 0)
            return {"text": f"Forgot {fact.row()}", "memory": _fact_fields(fact)}
        case "list":
            found = facts.matching(params.text or "")
            rows = [fact.row() for fact in found[: params.limit]]
            if more := len(found) - len(rows):
                rows.append(f"[{counted(more, 'older fact')} more. Raise `limit`, or give words in `text`.]")
            return {
                "text": "\n".join(rows) or ("No fact has all those words." if params.text else "No facts are saved."),
                "memories": list(map(_fact_fields, found[: params.limit])),
                "total": len(found),
            }


def _page_result(receipts: Receipts, call: Call, page: LedgerPage) -> LedgerResult:
    if page.verifications:
        receipts.contents.look(call.check_cancelled)
    lapses = {run: _lapse(receipts, call, run) for run in page.verifications}
    names = list(map(call.paths.name, page.changed))
    rows = [entry.row() for entry in page.entries]
    if names:
        more = len(names[_MAX_NAMED:])
        rest = f" and {'' if page.is_whole else 'over '}{more:,} more" if more else ""
        rows.append(f"changed through Pillion: {', '.join(names[:_MAX_NAMED])}{rest}")
    rows += [f"verification: {run}{f', lapsed as {lapse}' if lapse else ''}" for run, lapse in lapses.items()]
    return {
        "text": "\n".join(rows) or "The ledger is empty.",
        "objective": page.objective,
        "entries": list(map(_entry_fields, page.entries)),
        "changedFiles": names,
        "verifications": [
            {"id": run.id, "name": run.name, "passed": run.passed, "exitCode": run.exit_code, "current": not lapse}
            for run, lapse in lapses.items()
        ],
    }


def _lapse(receipts: Receipts, call: Call, run: Verification) -> str | None:
    check = receipts.checks().get(run.name)
    if not check:
        return "the check is no longer configured"
    receipt = next((each for each in receipts.recent(run.name) if each.id == run.id), None)
    return receipts.lapse(call, receipt, check) if receipt else "many later runs have taken its place"


def _entry_fields(entry: LedgerEntry) -> LedgerEntryFields:
    return {"id": entry.id, "kind": entry.kind, "text": entry.text}


def _fact_fields(fact: Fact) -> FactFields:
    return {"id": fact.id, "text": fact.text, "savedAt": timestamp(fact.time)}
