"""check."""

from ....workflow.checks.configured import Configured, advice_for_no_checks
from ....workflow.checks.receipts import Receipt, Receipts
from ....workspace.call import Call
from ...replies.receipts import receipt_fields, receipt_result
from ...results.workflow.checks import ChecksResult, ReceiptResult
from ...services import Services
from ...tools.workflow.checks import CheckParams


def check(services: Services, call: Call, params: CheckParams) -> ReceiptResult | ChecksResult:
    receipts = services.receipts
    if params.name is None:
        return _listing(receipts, call)
    return receipt_result(call, receipts.run(call, receipts.check_named(params.name)))


def _listing(receipts: Receipts, call: Call) -> ChecksResult:
    checks = list(receipts.checks().values())
    if not checks:
        return {"text": advice_for_no_checks(call.workspace.root), "checks": []}
    receipts.contents.look(call.check_cancelled)
    current = [receipts.current(call, each) for each in checks]
    return {
        "text": "\n".join(
            f"{each.name} ({each.definition}): {_standing(receipts, call, each, receipt)}."
            for each, receipt in zip(checks, current, strict=True)
        ),
        "checks": [
            {
                "name": each.name,
                "command": each.check.command,
                "trusted": each.is_trusted,
                "receipt": receipt_fields(receipt) if receipt else None,
            }
            for each, receipt in zip(checks, current, strict=True)
        ],
    }


def _standing(receipts: Receipts, call: Call, check: Configured, current: Receipt | None) -> str:
    if not check.is_trusted:
        return "needs `pillion trust`"
    if current:
        return current.summary
    earlier = receipts.recent(check.name)
    return (
        f"receipt {earlier[0].id} has lapsed, as {receipts.lapse(call, earlier[0], check)}" if earlier else "never run"
    )
