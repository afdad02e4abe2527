"""What a session has changed so far, by its commits and, where a gate keeps watch, by its shell."""

from collections.abc import Callable

from ...base.errors import Refusal
from ...base.vcs.git import run_git
from ...proxy.diagnostics.baseline import Baseline, document_of
from ...workspace.call import Call
from ...workspace.view.view import Snapshot
from ..checks.activity import activity_of
from .authorship import Authorship
from .gates import Gates

_EVER = 2**62


def baseline_of_task(call: Call, authorship: Authorship, matters: Callable[[str], bool]) -> Baseline:
    snapshots: dict[str, Snapshot | None] = {}
    for path in filter(matters, authorship.own):
        call.check_cancelled()
        snapshots[path] = authorship.before(path)
    texts = {path: before and before.text for path, before in snapshots.items()}
    return Baseline(texts, frozenset(path for path, before in snapshots.items() if before is None))


def baseline_of_session(gates: Gates, call: Call, matters: Callable[[str], bool]) -> Baseline:
    """It reaches back past the task, so that what an earlier one left broken is not forgotten."""
    journal, session = call.workspace.journal, call.session.name
    task = gates.tasks.get(session) if call.settings.has_gates else None
    split = task.baseline.commit + 1 if task else _EVER
    found = Baseline.of_session(journal, session, matters, range(split))
    if task:
        gates.mark(call.check_cancelled)
        found = found.then(baseline_of_task(call, gates.authorship(call, task), matters))
        found = found.then(Baseline.of_session(journal, session, matters, range(split, _EVER)))
    first_commits = activity_of(call.workspace, session).paths
    dropped = {commit for commit in set(first_commits.values()) if journal.entry(commit) is None}
    lost = [path for path, commit in first_commits.items() if commit in dropped and matters(path)]
    lost = [path for path in lost if not (task and path in found.texts)]
    return Baseline(dict.fromkeys(lost), frozenset(lost)).then(found)


def baseline_of_head(call: Call, paths: list[str]) -> Baseline:
    """As git's last commit has the files."""

    def committed(path: str) -> bytes | None:
        call.check_cancelled()
        try:
            return run_git(call.workspace.root, "cat-file", "blob", f"HEAD:./{path}")
        except Refusal:
            return None

    return Baseline({path: document_of(committed(path), call.settings.codec_for(path)) for path in paths})
