"""structural_gate."""

from collections.abc import Iterator
from typing import Any

from ...base.errors import InvalidParams
from ...base.wording import listed
from ...workflow.gates.evaluation import STOP_HONESTLY
from ...workflow.gates.verdict import judge
from ...workspace.call import Call
from ..services import Result, Services
from ..tools.gates import GateParams

_SECTIONS = {
    "doubts": "Not proved",
    "proved": "Proved",
    "asserted": "Only asserted",
    "dropped": "Dropped",
    "warnings": "Warning",
}


def structural_gate(services: Services, call: Call, params: GateParams) -> Result:
    reason = (params.reason or "").strip()
    if params.outcome != "complete" and not reason:
        raise InvalidParams(f"`reason` is required for the outcome {params.outcome}")
    review = {
        "acceptanceFit": params.acceptance_fit or "",
        "runtimeFit": params.runtime_fit or "",
        "failureModes": params.failure_modes or "",
        "verificationEvidence": params.verification_evidence or "",
    }
    result = judge(services.gates, call, params.outcome, reason, review, reuse=params.reuse)
    return {**result, "text": "\n".join(_lines(result))}


def _lines(result: dict[str, Any]) -> Iterator[str]:
    verdict, may_stop = result["verdict"], result["mayStop"]
    if verdict == "failed" and may_stop:
        yield "Verdict: failed, again. You may stop, but tell the person that the work is not done, and why."
    elif verdict == "failed":
        yield f"Verdict: failed. Do not stop yet. If it cannot be mended, call {STOP_HONESTLY}."
    elif verdict == "unverified":
        yield "Verdict: unverified. You may stop, but tell the person what is not proved."
    elif verdict == "passed":
        yield "Verdict: passed. A later change revokes it."
    else:
        yield f"Verdict: {verdict} ({result['reason']}). You may stop. Tell the person what is left."
    yield from (f"Unmet: {each['what']}. Next: {each['next'].removesuffix('.')}." for each in result["unmet"])
    yield from (f"{title}: {line.removesuffix('.')}." for field, title in _SECTIONS.items() for line in result[field])
    if others := [f"{each['path']} ({each['by']})" for each in result["changedByOthers"]]:
        yield f"Changed by others: {listed(others)}."
    if "output" in result:
        yield f"The failing check's output ends:\n{result['output']}"
