"""The one request to rewrite a final answer, in a mode that the person chose."""

from ...workspace.call import Call
from ..checks.receipts import Receipts
from ..checks.turn import Turn, turn_of
from ..prompts.answers import AnswerFacts, PromptFacts, lacks_of, urls_in
from ..prompts.mode_texts import Mode
from .gates import Gates
from .research import page_at
from .task import Task

# Where the answer itself is the work, one this long delivers some, whatever was asked.
_LONG_BYTES = 600
# The sections of a longer one are looked for at its two ends.
_EDGE_CHARACTERS = 50_000


def guard_answer(
    gates: Gates, receipts: Receipts, call: Call, mode: Mode, prompt: PromptFacts, answer: str
) -> list[str]:
    """What the answer lacks. It is told once in a turn, so that no client can loop."""
    turn, task = turn_of(call), gates.tasks.get(call.session.conversation)
    if not mode.sections or turn.was_guarded or not answer.strip():
        return []
    if task and task.standing and task.standing.verdict in ("blocked", "deferred"):
        return []
    if len(answer) > 2 * _EDGE_CHARACTERS:
        answer = f"{answer[:_EDGE_CHARACTERS]}\n{answer[-_EDGE_CHARACTERS:]}"
    has_changed = turn.has_committed or _has_changed_by_shell(gates, call, task)
    is_asked_for = prompt.mode == mode.name or len(answer.encode(errors="replace")) >= _LONG_BYTES
    if not (has_changed or (mode.is_prose and is_asked_for and not answer.rstrip().endswith(("?", "？")))):
        return []
    known = {page_at(url) for url in (*prompt.urls, *_recorded_urls(task))}
    unrecorded = [url for url in urls_in(answer) if page_at(url) not in known]
    facts = AnswerFacts(prompt.is_bug, _unproved(receipts, call, turn), unrecorded)
    if lacks := lacks_of(answer, mode, facts):
        call.workspace.events.add(call.session.conversation, "answer", mode=mode.name, lacks=len(lacks))
    return lacks


def _has_changed_by_shell(gates: Gates, call: Call, task: Task | None) -> bool:
    if not (task and task.prompted and call.settings.has_gates):
        return False
    gates.mark(call.check_cancelled)
    return bool(gates.authorship(call, task, task.prompted).own)


def _recorded_urls(task: Task | None) -> list[str]:
    records = [each for each in task.records if each["kind"] == "research"] if task else []
    cited = [source["url"] for each in records for source in each.get("sources", ())]
    return cited + urls_in(" ".join(text for each in records for text in each.get("userMaterials", ())))


def _unproved(receipts: Receipts, call: Call, turn: Turn) -> str | None:
    checks = [each for each in receipts.checks().values() if each.is_trusted]
    if not checks:
        return None if turn.has_run else "no command or check has run since the prompt"
    receipts.contents.look(call.check_cancelled)
    for check in checks:
        receipt = receipts.current(call, check)
        if not (receipt and receipt.passed):
            return receipt.summary if receipt else f"`{check.name}` has no current receipt"
    return None
