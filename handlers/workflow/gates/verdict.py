"""structural_gate."""

from collections.abc import Iterator
from typing import cast

from ....base.errors import InvalidParams
from ....base.wording import listed
from ....workflow.gates.evaluation import STOP_HONESTLY
from ....workflow.lanes.lanes import call_text
from ....workspace.call import Call
from ...results.workflow.gates import VerdictResult, WorkFields
from ...services import Services
from ...tools.workflow.gates import GateParams


def structural_gate(services: Services, call: Call, params: GateParams) -> VerdictResult:
    reason = (params.reason or "").strip()
    if params.outcome != "complete" and not reason:
        raise InvalidParams(f"`reason` is required for the outcome {params.outcome}")
    review = {
        "acceptanceFit": params.acceptance_fit or "",
        "runtimeFit": params.runtime_fit or "",
        "failureModes": params.failure_modes or "",
        "verificationEvidence": params.verification_evidence or "",
    }
    # The gate stores its verdicts in the form of the wire, less the text.
    result = cast(VerdictResult, services.judge.verdict(call, params.outcome, reason, review, reuse=params.reuse))
    result["work"], result["unexamined"] = result.get("work", []), result.get("unexamined", [])
    result["reused"] = result.get("reused", [])
    return {**result, "text": "\n".join(_lines(result))}


def _lines(result: VerdictResult) -> Iterator[str]:
    verdict, may_stop = result["verdict"], result["mayStop"]
    if verdict == "failed" and may_stop:
        yield "Verdict: failed, again. You may stop, but tell the person that the work is not done, and why."
    elif verdict == "failed":
        yield f"Verdict: failed. Do not stop yet. If it cannot be mended, call {STOP_HONESTLY}."
    elif verdict == "unverified":
        yield "Verdict: unverified. You may stop, but tell the person what is not proved."
    elif verdict == "passed" and result["unexamined"]:
        yield "Verdict: passed, by the checks alone: some code was not examined for errors. A later change revokes it."
    elif verdict == "passed":
        yield "Verdict: passed. A later change revokes it."
    else:
        yield f"Verdict: {verdict} ({result.get('reason')}). You may stop. Tell the person what is left."
    yield from map(_whereabouts, result.get("work", ()))
    yield from (f"Unmet: {each['what']}. Next: {each['next'].removesuffix('.')}." for each in result["unmet"])
    sections = {
        "Not proved": result["doubts"],
        "Not examined": result["unexamined"],
        "Proved": result["proved"],
        "Only asserted": result["asserted"],
        "Dropped": result["dropped"],
        "Warning": result["warnings"],
    }
    yield from (f"{title}: {line.removesuffix('.')}." for title, lines in sections.items() for line in lines)
    if result["reused"] and verdict != "failed":
        names = listed([f"`{name}`" for name in result["reused"]])
        yield (
            f"Not run again: {names}. If you have since changed something that Pillion does not follow, "
            "such as a service, a variable or a file elsewhere, call check."
        )
    if others := [f"{each['path']} ({each['by']})" for each in result["changedByOthers"]]:
        yield f"Changed by others: {listed(others)}."
    if "output" in result:
        yield f"The failing check's output ends:\n{result['output']}"


def _whereabouts(work: WorkFields) -> str:
    where = f"The work of {work['group']} is on {listed([work['branch']])}"
    landing = call_text("agent_orchestrator", action="land", group=work["group"])
    return f"{where}." if work["landed"] else f"{where}, and not yet on the person's branch. {landing} lands it."
