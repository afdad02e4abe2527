"""What a session has changed so far, by its commits and by its shell."""

import os
import time
from collections.abc import Callable
from itertools import chain, filterfalse

from attrs import evolve

from ....base.system.files import folders_above
from ....base.vcs.committed import committed_bytes
from ....base.vcs.git import is_repository
from ....base.vcs.head_log import head_log_length
from ....base.vcs.head_moves import head_moves
from ....base.wording import listed
from ....hashline.document import Document, document_of
from ....proxy.detection.listing import changed_at
from ....proxy.detection.packages import is_installed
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
_UNITS = (86400, "days"), (3600, "h"), (60, "min"), (1, "s")


def baseline_of_task(call: Call, authorship: Authorship, matters: Callable[[str], bool]) -> Baseline:
    snapshots: dict[str, Snapshot | None] = {}
    committed = activity_of(call.workspace, call.session.conversation).paths
    for path in (each for each in authorship.own if matters(each) and (each in committed or not is_installed(each))):
        call.check_cancelled()
        snapshots[path] = authorship.before(path)
    texts = {path: before and before.text for path, before in snapshots.items()}
    return Baseline(texts, frozenset(path for path, before in snapshots.items() if before is None), authorship.began)


def baseline_of_session(gates: Gates, call: Call, matters: Callable[[str], bool]) -> Baseline:
    """It reaches back past the task, so that what an earlier one left broken is not forgotten."""
    journal, session = call.workspace.journal, call.session.conversation
    task = gates.tasks.get(session) if call.settings.has_gates else None
    root, start = call.workspace.root, gates.starts.of(session)
    dirty = [path for path in dirty_paths(root) if not is_installed(path)] if is_repository(root) else []
    split = task.baseline.commit + 1 if task else _EVER
    found = Baseline.of_session(journal, session, matters, range(split))
    if task:
        gates.mark(call.check_cancelled)
        authorship = gates.authorship(call, task)
        found = found.then(baseline_of_task(call, authorship, matters))
        found = found.then(Baseline.of_session(journal, session, matters, range(split, _EVER)))
        others = [*authorship.others, *chain(*head_moves(root, start).own)]
    else:
        arrivals = Arrivals(root, start, gates.old_texts.get)
        found = _with_shell_and_git(gates, call, found, arrivals, dirty, matters)
        others = list(arrivals.paths)
    # The session may have made these after all: before its first request, or in another clone.
    uncounted = (path for path in dict.fromkeys([*others, *dirty]) if matters(path) and path not in found.texts)
    if names := listed(call.paths.name(path) for path in uncounted if not call.paths.access.hidden_by(path)):
        call.note(f"Not counted: the earlier, pulled or others' changes in {names}. Give a folder for all errors.")
    call.note(_span(call, start.time, task and task.baseline.time))
    first_commits = activity_of(call.workspace, session).paths
    dropped = {commit for commit in set(first_commits.values()) if journal.record(commit) is None}
    lost = [path for path, commit in first_commits.items() if commit in dropped and matters(path)]
    lost = [path for path in lost if not (task and path in found.texts)]
    return evolve(Baseline.unknown_for(lost).then(found), began=min(start.time, found.began))


def _span(call: Call, start: float, task_start: float | None) -> str:
    """From when the answer counts."""
    if task_start:
        return f"Counts this session's edits, and the shell's since this task began {_ago(task_start)}."
    unseen = "" if is_repository(call.workspace.root) else " Outside git, files that the shell removed are not noticed."
    return f"Counts changes since this session began {_ago(start)}.{unseen}"


def _ago(moment: float) -> str:
    seconds = max(time.time() - moment, 0)
    size, unit = next(each for each in _UNITS if seconds >= 2 * each[0] or each[0] == 1)
    return f"{int(seconds // size)} {unit} ago"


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
    """With no gate's baseline, the shell's changes are held against the files that the session started from."""
    start, head = gates.starts.of(call.session.conversation), arrivals.head
    uncommitted = gates.starts.uncommitted(call.session.conversation)

    def at_start(paths: list[str]) -> Baseline:
        texts = dict(baseline_of_commit(call, [path for path in paths if path not in uncommitted], head.start).texts)
        digests = {path: uncommitted[path] for path in paths if path in uncommitted}
        for path, digest in digests.items():
            texts[path] = document_of(digest and gates.old_texts.get(digest), call.settings.codec_for(path))
        return Baseline(texts, frozenset(path for path, digest in digests.items() if digest and not texts[path]))

    in_git = [*dirty, *uncommitted, *head.resolved, *chain(*head.own)]
    candidates = [path for path in dict.fromkeys(in_git) if matters(path) and path not in found.texts]
    by_shell = _changed_by_shell(call, candidates, start.time)
    found = found.then(at_start(by_shell[:MAX_FILES]))
    unversioned = [path for path in _outside_git(gates, call) if matters(path) and path not in found.texts]
    beyond = [*by_shell[MAX_FILES:], *_changed_by_shell(call, unversioned, start.time)]
    shell_first = found.texts.keys() & gates.starts.shell_first(call.session.conversation)
    by_both = list(shell_first - _saved_since(call, start.time))[:MAX_FILES]
    earlier = at_start(by_both).texts
    texts = {**found.texts, **{path: text for path, text in earlier.items() if text}}
    for path in texts.keys() & arrivals.paths.keys() - found.unknown:
        text = texts[path]
        data, digest, _ = arrivals.onto(path, FileBefore(text and text.data))
        texts[path] = document_of(gates.old_texts.get(digest) if digest else data, call.settings.codec_for(path))
    return Baseline(texts | dict.fromkeys(beyond), found.unknown.union(beyond), start.time)


def _outside_git(gates: Gates, call: Call) -> list[str]:
    """The files whose changes the workspace's repository may hide: those of submodules, or all if it keeps no log."""
    root = call.workspace.root
    has_log = is_repository(root) and head_log_length(root)
    if has_log and not os.path.exists(f"{root}/.gitmodules"):
        return []
    paths = gates.proxy.index.listed_under(call, "")
    folders = {folder for path in paths for folder in folders_above(path)}
    nested = tuple(f"{folder}/" for folder in folders if is_repository(f"{root}/{folder}"))
    return [path for path in paths if path.startswith(nested)] if has_log else paths


def _changed_by_shell(call: Call, paths: list[str], since: float) -> list[str]:
    """Those that have changed since then. What another session or an editor has written is theirs."""
    workspace, saved = call.workspace, _saved_since(call, since)

    def is_somebody_elses(path: str) -> bool:
        return path in saved or any(entry.time >= since for entry, _ in workspace.journal.touching(path))

    return [
        path
        for path in filterfalse(is_installed, paths)
        if changed_at(os.path.join(workspace.root, path)) >= since and not is_somebody_elses(path)
    ]


def _saved_since(call: Call, since: float) -> set[str]:
    return {path for path, saves in call.workspace.events.state(SAVES).items() if saves[-1][2] >= since}
