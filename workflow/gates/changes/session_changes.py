"""What a session has changed so far, by its commits and by its shell."""

import os
from collections.abc import Callable
from itertools import chain

from ....base.vcs.committed import committed_bytes
from ....base.vcs.git import is_repository
from ....base.wording import listed
from ....hashline.document import Document, document_of
from ....proxy.diagnostics.baseline import Baseline
from ....proxy.diagnostics.report import MAX_FILES
from ....workspace.call import Call
from ....workspace.view.view import Snapshot
from ...checks.activity import activity_of
from ...checks.file_checks import dirty_paths
from ..gates import Gates
from .arrivals import Arrivals, FileBefore
from .authorship import SAVES, Authorship

_EVER = 2**62


def baseline_of_task(call: Call, authorship: Authorship, matters: Callable[[str], bool]) -> Baseline:
    snapshots: dict[str, Snapshot | None] = {}
    for path in filter(matters, authorship.own):
        call.check_cancelled()
        snapshots[path] = authorship.before(path)
    texts = {path: before and before.text for path, before in snapshots.items()}
    return Baseline(texts, frozenset(path for path, before in snapshots.items() if before is None), authorship.began)


def baseline_of_session(gates: Gates, call: Call, matters: Callable[[str], bool]) -> Baseline:
    """It reaches back past the task, so that what an earlier one left broken is not forgotten."""
    journal, session = call.workspace.journal, call.session.conversation
    task = gates.tasks.get(session) if call.settings.has_gates else None
    root = call.workspace.root
    dirty = dirty_paths(root) if is_repository(root) else []
    split = task.baseline.commit + 1 if task else _EVER
    found = Baseline.of_session(journal, session, matters, range(split))
    if task:
        gates.mark(call.check_cancelled)
        authorship = gates.authorship(call, task)
        found = found.then(baseline_of_task(call, authorship, matters))
        found = found.then(Baseline.of_session(journal, session, matters, range(split, _EVER)))
        others = list(authorship.others)
    else:
        arrivals = Arrivals(root, gates.starts.of(session), gates.old_texts.get)
        found = _with_shell_and_git(gates, call, found, arrivals, dirty, matters)
        others = list(arrivals.paths)
    # The session may have made these after all: before its first request, or in another clone.
    uncounted = (path for path in dict.fromkeys([*others, *dirty]) if matters(path) and path not in found.texts)
    if names := listed(call.paths.name(path) for path in uncounted if not call.paths.access.hidden_by(path)):
        call.note(f"Not counted: the earlier, pulled or others' changes in {names}. Give a folder for all errors.")
    first_commits = activity_of(call.workspace, session).paths
    dropped = {commit for commit in set(first_commits.values()) if journal.record(commit) is None}
    lost = [path for path, commit in first_commits.items() if commit in dropped and matters(path)]
    lost = [path for path in lost if not (task and path in found.texts)]
    return Baseline(dict.fromkeys(lost), frozenset(lost)).then(found)


def baseline_of_commit(call: Call, paths: list[str], commit: str = "HEAD") -> Baseline:
    """As one of git's commits has the files."""
    texts: dict[str, Document | None] = {}
    for path in paths:
        call.check_cancelled()
        texts[path] = document_of(committed_bytes(call.workspace.root, path, commit), call.settings.codec_for(path))
    return Baseline(texts)


def _with_shell_and_git(
    gates: Gates, call: Call, found: Baseline, arrivals: Arrivals, dirty: list[str], matters: Callable[[str], bool]
) -> Baseline:
    """With no gate's baseline, the shell's changes are held against the commit that the session started from."""
    start, head = gates.starts.of(call.session.conversation), arrivals.head
    in_git = [*dirty, *head.resolved, *chain(*head.own)]
    candidates = [path for path in dict.fromkeys(in_git) if matters(path) and path not in found.texts]
    by_shell = _changed_by_shell(call, candidates, start.time)
    beyond = by_shell[MAX_FILES:]
    found = found.then(baseline_of_commit(call, by_shell[:MAX_FILES], head.start))
    shell_first = found.texts.keys() & gates.starts.shell_first(call.session.conversation)
    by_both = list(shell_first - _saved_since(call, start.time))[:MAX_FILES]
    earlier = baseline_of_commit(call, by_both, head.start).texts
    texts = {**found.texts, **{path: text for path, text in earlier.items() if text}}
    for path in texts.keys() & arrivals.paths.keys() - found.unknown:
        text = texts[path]
        data, digest, _ = arrivals.onto(path, FileBefore(text and text.data))
        texts[path] = document_of(gates.old_texts.get(digest) if digest else data, call.settings.codec_for(path))
    return Baseline(texts | dict.fromkeys(beyond), found.unknown.union(beyond), start.time)


def _changed_by_shell(call: Call, paths: list[str], since: float) -> list[str]:
    """Those that have changed since then. What another session or an editor has written is theirs."""
    workspace, saved = call.workspace, _saved_since(call, since)

    def is_somebody_elses(path: str) -> bool:
        return path in saved or any(entry.time >= since for entry, _ in workspace.journal.touching(path))

    return [
        path
        for path in paths
        if _changed_at(os.path.join(workspace.root, path)) >= since and not is_somebody_elses(path)
    ]


def _saved_since(call: Call, since: float) -> set[str]:
    return {path for path, saves in call.workspace.events.state(SAVES).items() if saves[-1][2] >= since}


def _changed_at(absolute: str) -> float:
    """A file that is gone left its mark on the nearest folder that is still there."""
    while True:
        try:
            return os.lstat(absolute).st_ctime
        except OSError:
            absolute = os.path.dirname(absolute)
