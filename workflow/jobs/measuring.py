"""What a writer left: its changes, and what the receipts in its worktree say of them. No check is run for this."""

from collections.abc import Iterator, Mapping
from contextlib import closing

from ...base.system.whole_files import replace_whole
from ...workspace.commit.journal import MAX_COMMITS, Journal
from ...workspace.settings.files import SettingsFiles
from ...workspace.state.folders import folder_for
from ...workspace.state.store import Store
from ...workspace.state.trust import Trust
from ..checks.globs import Globs
from ..checks.receipts import Receipts
from .changes import JobChanges
from .job import CheckState, Job


def measured(job: Job, environment: Mapping[str, str]) -> Job:
    outputs: list[str] = []
    with closing(Store(folder_for("state", job.root))) as store:
        if job.has_checks:
            with closing(Trust(job.origin)) as trust:
                receipts = Receipts(job.root, store, SettingsFiles(job.origin, trust), trust)
                job, outputs = job._replace(checks=tuple(_check_states(receipts, environment))), receipts.outputs()
        if not (job.owns_worktree and job.base):
            return job
        journal = Journal(store)
        edited = {file.final_path for entry in journal.latest(MAX_COMMITS) for file in journal.files(entry)}
    job = job._replace(edited=tuple(sorted(edited)))
    changes = JobChanges(job)
    content = changes.record()
    if content != job.base:
        replace_whole(job.diff, changes.diff(content), None)
    return job._replace(files=tuple(changes.files(content)), ignored=tuple(changes.ignored(Globs(outputs))))


def _check_states(receipts: Receipts, environment: Mapping[str, str]) -> Iterator[CheckState]:
    receipts.contents.look(lambda: None)
    for name, check in receipts.checks().items():
        if receipt := receipts.current(environment, check):
            yield CheckState(name, receipt.passed, receipt.summary)
        elif earlier := receipts.recent(name):
            yield CheckState(name, None, f"`{name}` was run, but {receipts.lapse(environment, earlier[0], check)}")
        else:
            yield CheckState(name, None, f"`{name}` was not run")
