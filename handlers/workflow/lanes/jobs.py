"""rlm_query, subagent and jobs."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ....base.errors import Cancelled, Refusal
from ....base.wording import counted, listed, one_line, printable
from ....workflow.jobs.absorbing import absorb
from ....workflow.jobs.cleaning import clean, is_absorbed, left_by_children, prune
from ....workflow.jobs.job import ChangedFile, Job, Order, Parent
from ....workflow.jobs.jobs import Jobs
from ....workspace.call import Call
from ...replies.changes import outcome_result
from ...results.workflow.jobs import (
    AbsorbResult,
    CleanResult,
    CostResult,
    JobFields,
    JobListResult,
    JobMatchesResult,
    JobMatchFields,
    JobResult,
    JobsResult,
    JobText,
)
from ...services import Services
from ...tools.workflow.jobs import JobsParams, ParentParams, QueryParams, SubagentParams

_MAX_FILES = 20
_PROMPT_WIDTH = 60
_AROUND_A_MATCH = 80


def rlm_query(services: Services, call: Call, params: QueryParams) -> JobResult:
    context = Path(call.paths.absolute(params.context_file)) if params.context_file else params.context
    if params.context_file:
        call.paths.access.check_reading(str(context), params.context_file)
        call.paths.access.check_showing(str(context))
    return _run(services.jobs, call, Order(params.prompt, "rlm_query", context=context), params)


def subagent(services: Services, call: Call, params: SubagentParams) -> JobResult:
    if params.tier == "advisor" and not params.model:
        raise Refusal("not_found", "There is no advisor here: Pi's `subagent.advisor` setting names one. Ask a `peer`.")
    return _run(services.jobs, call, Order(params.task, "subagent", write=params.write, model=params.model), params)


def jobs(services: Services, call: Call, params: JobsParams) -> JobsResult:
    table, given = services.jobs, params.id or ""
    match params.action:
        case "list":
            return _listing(table.all(), params.limit)
        case "cost":
            return _cost(table, call, params.id)
        case "show":
            return _result(table, table.get(given))
        case "wait":
            return _result(table, table.wait(call, given, float("inf") if params.seconds is None else params.seconds))
        case "grep":
            return _grep(table.all(), params.text or "", params.limit)
        case "cancel":
            result = _result(table, table.cancel(call, given))
            result["failed"] = False
            return result
        case "absorb":
            return _absorb(services, call, table.get(given), dry_run=params.dry_run)
        case "clean":
            return _clean(table, call, params)


def parent_of(given: ParentParams | None) -> Parent | None:
    return given and Parent(given.provider, given.model, given.thinking, given.history)


def job_fields(job: Job) -> JobFields:
    return {
        "id": job.id,
        "kind": job.kind,
        "state": job.state,
        "cause": job.cause,
        "exitCode": job.exit_code,
        "tree": job.tree,
        "parent": job.parent,
        "depth": job.depth,
        "model": job.model,
        "access": job.access,
        "pid": job.pid,
        "seconds": round(job.seconds, 3),
        "cost": round(job.dollars, 8),
        "inputTokens": job.input_tokens,
        "outputTokens": job.output_tokens,
        "toolCalls": job.tool_calls,
        "activity": job.activity if job.is_running else None,
        "worktree": job.root if job.has_worktree else None,
        "output": job.output,
        "sentinel": job.sentinel,
        "transcript": job.transcript,
    }


def _run(jobs: Jobs, call: Call, order: Order, params: QueryParams | SubagentParams) -> JobResult:
    prune(jobs.table, call.safe_environment)
    job = jobs.start(call, order._replace(fork=params.fork, parent=parent_of(params.parent), waiter=params.waiter))
    try:
        return _result(jobs, job if params.async_ else jobs.wait(call, job.id))
    except Cancelled:
        jobs.ask_to_stop(job.id, "the call that waited for it was cancelled")
        raise


def _result(jobs: Jobs, job: Job) -> JobResult:
    if job.is_running:
        return {
            "text": f'{job.summary} jobs {{"action": "wait", "id": "{job.id}"}} gives its report.',
            "job": job_fields(job),
        }
    measured = [f"[{row}]" for row in (*_measured(job), *left_by_children(jobs.table, [job.id]))]
    return {
        "text": printable("\n".join([*filter(None, [job.report]), *measured])),
        "job": job_fields(job),
        "report": job.report,
        "measured": measured,
        "files": [
            {"path": each.path, "kind": each.kind, "added": each.added, "removed": each.removed} for each in job.files
        ],
        "diff": job.diff if job.files else None,
        "checks": [{"name": each.name, "passed": each.passed, "text": each.text} for each in job.checks],
        "failed": job.state != "done",
    }


def _measured(job: Job) -> Iterator[str]:
    """What Pillion saw for itself, beside the child's word."""
    yield job.summary + (f" Transcript: {job.transcript}" if job.transcript else "")
    if job.files:
        more = len(job.files) - _MAX_FILES
        rest = f" and {more:,} more" if more > 0 else ""
        yield f"It changed {', '.join(map(_described, job.files[:_MAX_FILES]))}{rest}."
        taken = f'That is not absorbed yet: jobs {{"action": "absorb", "id": "{job.id}"}} commits it'
        yield f"{'That was absorbed' if is_absorbed(job) else taken}. Diff: {job.diff}"
    elif job.owns_worktree and not job.has_worktree:
        yield "It changed no file."
    if job.branch:
        yield f"It made commits and then left them. They are kept on the branch {job.branch}."
    if job.ignored:
        yield f"It left files that git ignores, and that `absorb` does not take: {listed(job.ignored)}, in {job.root}."
    if job.checks and (job.files or not job.owns_worktree):
        yield f"Checks: {'; '.join(each.text for each in job.checks)}."


def _described(file: ChangedFile) -> str:
    lines = "" if file.added is None else f", +{file.added} -{file.removed}"
    return f"{listed([file.path])} ({file.kind}{lines})"


def _listing(found: list[Job], limit: int) -> JobListResult:
    shown = found[: -limit - 1 : -1]
    rows = list(map(_row, shown))
    if more := len(found) - len(shown):
        rows.append(f"[{counted(more, 'older job')} more. Raise `limit`.]")
    return {"text": "\n".join(rows) or "There are no jobs.", "jobs": [job_fields(job) for job in shown]}


def _row(job: Job) -> str:
    waiting = ", not absorbed" if job.files and not is_absorbed(job) else ""
    prompt = one_line(job.prompt, _PROMPT_WIDTH)
    return f"{job.id} {job.state} {job.kind} depth {job.depth} ${job.dollars:.4f}{waiting}: {prompt}"


def _cost(jobs: Jobs, call: Call, job_id: str | None) -> CostResult:
    """Of one job's tree, of the caller's own, or else of all."""
    job = jobs.get(job_id) if job_id else jobs.caller(call)
    name, kept = job.tree if job else call.environment.get("RLM_TRACE_ID"), jobs.all()
    trees = [tree for tree in jobs.table.trees() if name in (None, "", tree.name)]
    dollars, calls = sum(tree.dollars for tree in trees), sum(tree.calls for tree in trees)
    tokens = sum(each.tokens for each in kept if name in (None, "", each.tree))
    of = f"tree {name}" if name else counted(len(trees), "tree")
    return {
        "text": f"${dollars:.4f} for {counted(calls, 'call')} in {of}; {tokens:,} tokens in the jobs that are kept.",
        "cost": round(dollars, 8),
        "tokens": tokens,
        "calls": calls,
        "trees": [{"name": tree.name, "cost": round(tree.dollars, 8), "calls": tree.calls} for tree in trees],
    }


def _grep(found: list[Job], text: str, limit: int) -> JobMatchesResult:
    matches = list(islice((match for job in reversed(found) for match in _matches(job, text.lower())), limit + 1))
    rows = [f"{each['job']} {each['file']}:{each['line']}: {each['text']}" for each in matches[:limit]]
    if len(matches) > limit:
        rows.append("[There are more. Raise `limit`.]")
    nothing = f"No report or transcript of {counted(len(found), 'job')} has that text."
    return {"text": "\n".join(rows) or nothing, "matches": matches[:limit], "failed": not matches}


def _matches(job: Job, text: str) -> Iterator[JobMatchFields]:
    paths: dict[JobText, str] = {"report": job.output, "transcript": job.transcript or ""}
    for name, path in paths.items():
        with suppress(FileNotFoundError), open(path, encoding="utf-8", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if (at := line.lower().find(text)) >= 0:
                    around = line[max(0, at - _AROUND_A_MATCH) : at + len(text) + _AROUND_A_MATCH]
                    yield {"job": job.id, "file": name, "line": number, "text": one_line(around)}


def _absorb(services: Services, call: Call, job: Job, *, dry_run: bool) -> AbsorbResult:
    outcome = absorb(services.jobs.table, call, job, dry_run=dry_run)
    rows = None if outcome.changes else [f"This workspace has the changes of job {job.id} already."]
    if left := job.ignored_files_left():
        call.note(f"Git ignores {listed(left)}, so that is no part of the changes, and stays in {job.root}.")
    return {**outcome_result(services, call, outcome, rows), "left": left}


def _clean(jobs: Jobs, call: Call, params: JobsParams) -> CleanResult:
    if params.force and jobs.caller(call):
        raise Refusal("blocked", "A child agent may not delete work by force. Leave that to the person.")
    removed: list[str] = []
    kept: dict[str, str] = {}
    # A blank id, as from an unset shell variable, must not come to mean every job.
    for job in [jobs.get(params.id)] if params.id is not None else jobs.all():
        call.check_cancelled()
        if why := clean(jobs.table, job, call.safe_environment, force=params.force, dry_run=params.dry_run):
            kept[job.id] = why
        else:
            removed.append(job.id)
    rows = [f"{'Dry run: it would remove' if params.dry_run else 'Removed'} {counted(len(removed), 'job')}."]
    rows += (f"Kept {job_id}, as {why}." for job_id, why in kept.items())
    return {"text": "\n".join(rows), "removed": removed, "kept": list(kept), "failed": bool(params.id and kept)}
