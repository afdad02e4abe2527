"""A check's receipt in a reply."""

from ...base.wording import listed
from ...workflow.checks.activity import activity_of
from ...workflow.checks.receipts import Receipt
from ...workspace.call import Call
from ..results.workflow.checks import ReceiptFields, ReceiptResult


def receipt_fields(receipt: Receipt) -> ReceiptFields:
    return {"id": receipt.id, "name": receipt.name, "passed": receipt.passed, "exitCode": receipt.exit_code}


def receipt_result(call: Call, receipt: Receipt) -> ReceiptResult:
    edited = activity_of(call.workspace, call.session.conversation).paths
    if unsaved := [each.path for each in call.workspace.view.unsaved() if each.path in edited]:
        call.note(f"The check read the disk, so it does not count while {listed(unsaved)} has unsaved text.")
    text = f"{receipt.summary}, in {receipt.seconds:.1f} s.\n{receipt.tail}"
    return {"text": text.rstrip(), "receipt": receipt_fields(receipt), "output": receipt.tail}
