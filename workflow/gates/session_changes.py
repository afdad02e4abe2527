"""What a session has changed so far, by its commits and by its shell."""

import os
from collections.abc import Callable

from ...base.errors import Refusal
from ...base.spelling import conversation_of
from ...base.vcs.git import is_repository, run_git
from ...hashline.document import document_of
from ...proxy.diagnostics.baseline import Baseline
from ...proxy.diagnostics.report import MAX_FILES
from ...workspace.call import Call
from ...workspace.commit.journal import MAX_COMMITS
from ...workspace.view.view import Snapshot
from ..checks.activity import activity_of
from ..checks.file_checks import dirty_paths
from ..own_edits import time_of_first_own_edit
from .authorship import SAVES, Authorship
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
    journal, session = call.workspace.journal, call.session.conversation
    task = gates.tasks.get(session) if call.settings.has_gates else None
    split = task.baseline.commit + 1 if task else _EVER
    found = Baseline.of_session(journal, session, matters, range(split))
    if task:
        gates.mark(call.check_cancelled)
        found = found.then(baseline_of_task(call, gates.authorship(call, task), matters))
        found = found.then(Baseline.of_session(journal, session, matters, range(split, _EVER)))
    elif found.texts or time_of_first_own_edit(call):
        by_shell = _changed_by_shell(call, lambda path: matters(path) and path not in found.texts)
        beyond = by_shell[MAX_FILES:]
        found = found.then(baseline_of_head(call, by_shell[:MAX_FILES]))
        found = found.then(Baseline(dict.fromkeys(beyond), frozenset(beyond)))
    first_commits = activity_of(call.workspace, session).paths
    dropped = {commit for commit in set(first_commits.values()) if journal.record(commit) is None}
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


def _changed_by_shell(call: Call, matters: Callable[[str], bool]) -> list[str]:
    """With no gate's baseline: what differs from HEAD, and has changed since the session's first commit or edit.

    What another session or an editor has written since then is theirs.
    """
    workspace = call.workspace
    if not is_repository(workspace.root):
        return []
    times = [
        entry.time
        for entry in workspace.journal.latest(MAX_COMMITS)
        if conversation_of(entry.session) == call.session.conversation
    ]
    since, saves = min([*times, time_of_first_own_edit(call) or call.began]), workspace.events.state(SAVES)

    def is_somebody_elses(path: str) -> bool:
        is_saved = any(time >= since for _, _, time in saves.get(path, ()))
        return is_saved or any(entry.time >= since for entry, _ in workspace.journal.touching(path))

    return [
        path
        for path in filter(matters, dirty_paths(workspace.root))
        if _changed_at(os.path.join(workspace.root, path)) >= since and not is_somebody_elses(path)
    ]


def _changed_at(absolute: str) -> float:
    """A file that is gone left its mark on the nearest folder that is still there."""
    while True:
        try:
            return os.lstat(absolute).st_ctime
        except OSError:
            absolute = os.path.dirname(absolute)
