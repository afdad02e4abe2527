"""What has changed since a mark, and whose doing it is. What nobody else accounts for is the session's shell."""

import os
from contextlib import suppress
from functools import cached_property

from ....base.errors import Refusal
from ....base.spelling import conversation_of
from ....base.system.files import read_entry
from ....base.vcs.git import is_sparse
from ....base.vcs.head_log import LogPlace
from ....hashline.document import Document
from ....hashline.splice import LineMap, splices_between
from ....workspace.call import Call
from ....workspace.state.events import Event, Fold, State
from ....workspace.view.view import Snapshot
from ...checks.activity import Activity
from ...checks.globs import Globs, is_own_file
from ...checks.listing import blob_id, digest_of
from ...checks.receipts import Receipt, Receipts
from ..task import Mark, Task
from .arrivals import Arrivals, FileBefore
from .old_texts import OldTexts

_LANDING = "agent_orchestrator"
_MAX_SAVED_FILES = 2000
_MAX_SAVES_OF_A_FILE = 4


def _note_save(state: State, event: Event) -> None:
    (path,) = event.data["paths"]
    state[path] = [*state.pop(path, []), (event.data["tag"], event.data["editor"], event.time)][-_MAX_SAVES_OF_A_FILE:]
    if len(state) > _MAX_SAVED_FILES:
        del state[next(iter(state))]


SAVES = Fold("saves", ("save",), _note_save)


class Authorship:
    """The files changed since a mark, split into the session's `own` and those of `others`.

    It is as of the last look at the content.
    """

    def __init__(
        self, call: Call, receipts: Receipts, task: Task, activity: Activity, since: Mark, old_texts: OldTexts
    ) -> None:
        self._call, self._receipts, self._task, self._since, self._old_texts = call, receipts, task, since, old_texts
        self._journal = call.workspace.journal
        changed = receipts.contents.changed_since(since.version)
        # If not, the mark is too long ago, and only the session's commits are known.
        self.is_complete = changed is not None
        self.own: dict[str, FileBefore] = {}
        self.others: dict[str, str] = {}
        # Files that the session had committed before its baseline was taken.
        self._early: dict[str, FileBefore] = {}
        outputs = Globs(receipts.outputs())
        changed = {path: touch for path, touch in (changed or {}).items() if path not in outputs}
        committed = activity.paths if since == task.baseline else self._committed_since(activity)
        for path, (then, now) in changed.items():
            call.check_cancelled()
            if now is None and path not in committed and os.path.isfile(os.path.join(call.workspace.root, path)):
                continue  # Git has come to ignore it.
            if path not in committed and (author := self._author(path, now)):
                self.others[path] = author
            else:
                excused = task.excused.get(path) if since == task.baseline else None
                self.own[path] = FileBefore(digest=bytes.fromhex(excused[0]) or None if excused else then)
        for path, commit in committed.items():
            if not is_own_file(path):
                self._take_commit(path, commit)
        if self.is_complete:
            self._take_arrivals(committed, outputs)

    @property
    def began(self) -> float:
        return self._since.time

    def before(self, path: str) -> Snapshot | None:
        """None if the earlier text cannot be had."""
        data, digest, is_known = self.own[path]
        if not is_known or (digest and (data := self._old_texts.get(digest)) is None):
            return None
        codec = self._call.settings.codec_for(path)
        return Snapshot(path, self._call.paths.name(path), codec, None, _document(data, codec))

    def load(self, path: str) -> Snapshot | None:
        try:
            return self._call.load(path)
        except Refusal:
            return None

    def by_hand(self) -> list[str]:
        """Its own files, less those that only a landing has changed. That work had a plan, and its own checks."""

        def is_landed(path: str) -> bool:
            commits = [entry for entry, _ in self._journal.touching(path) if entry.id > self._since.commit]
            return bool(commits) and all(entry.tool == _LANDING for entry in commits)

        return [path for path in self.own if not is_landed(path)]

    def changed_lines(self, paths: list[str]) -> int:
        """A file whose earlier text cannot be had counts whole."""
        count = 0
        for path in paths:
            old, new = (each.text.lines if each and each.text else [] for each in (self.before(path), self.load(path)))
            regions = LineMap.of(splices_between(old, new)).regions
            count += sum(max(each.old_end - each.old_start, each.new_end - each.new_start) for each in regions)
        return count

    def ran_on_baseline(self, receipt: Receipt) -> bool:
        contents = self._receipts.contents
        at_run, at_mark = contents.changed_since(receipt.version), contents.changed_since(self._since.version)
        if at_run is None or at_mark is None:
            return False
        outputs = Globs(receipt.outputs)

        def is_same(path: str) -> bool:
            now = contents.digest(path)
            digests = [each[path].then if path in each else now for each in (at_run, at_mark)]
            if (start := self._early.get(path)) and any(digests):
                digests[1] = None if start.data is None else digest_of(start.data, 0)
            return len({digest and blob_id(digest) for digest in digests}) == 1

        return all(path in outputs or is_same(path) for path in {*at_run, *at_mark, *self._early})

    def _committed_since(self, activity: Activity) -> dict[str, int]:
        session, found = self._call.session.conversation, dict[str, int]()
        for path in activity.paths:
            for entry, _ in self._journal.touching(path):
                if entry.id <= self._since.commit:
                    break
                if conversation_of(entry.session) == session:
                    found[path] = entry.id
        return found

    def _take_commit(self, path: str, commit: int) -> None:
        """The journal knows best where the content's record does not reach: too early, ignored, or unsaved."""
        start = self._before_commit(path, commit)
        now = self.load(path)
        if commit <= self._since.commit:
            self._early[path] = start
        is_recorded = path in self.own or self._receipts.contents.digest(path) is not None
        if commit > self._since.commit and is_recorded and self.is_complete and not (now and now.drafts):
            recorded = self.own.get(path)
            if not (recorded and start.data is not None):
                return
            is_same = recorded.digest and blob_id(recorded.digest) == blob_id(digest_of(start.data, 0))
            if not (is_same or self._writer_of(path, start.data, before=commit)):
                return
        if start.is_known and now and now.data == start.data and path not in self.own:
            return
        self.own[path] = start

    def _take_arrivals(self, committed: dict[str, int], outputs: Globs) -> None:
        root = self._call.workspace.root
        arrivals = Arrivals(root, LogPlace(self._since.time, self._since.head_entry), self._old_texts.get)
        for path, command in arrivals.paths.items():
            self._call.check_cancelled()
            now = FileBefore(digest=self._receipts.contents.digest(path))
            if path in self.others or path in outputs or is_own_file(path):
                continue
            if not (path in self.own or now.digest) and (is_sparse(root) or os.path.lexists(f"{root}/{path}")):
                continue
            before = arrivals.onto(path, self.own.get(path, now))
            if before.is_known and not arrivals.are_same(self._with_bytes(path, now, unless=before), before):
                # Even if it is as it was at the mark: then the session has taken back what came.
                self.own[path] = before
            elif path in self.own and path in committed:
                self.own[path] = before
            elif self.own.pop(path, None):
                self.others[path] = command

    def _with_bytes(self, path: str, now: FileBefore, unless: FileBefore) -> FileBefore:
        """The present bytes may be neither in git nor among the old texts."""
        if now.digest and blob_id(now.digest) != blob_id(unless.digest or b""):
            with suppress(Refusal):
                if file := read_entry(self._call.workspace.root, path, path):
                    return FileBefore(file.data)
        return now

    def _before_commit(self, path: str, commit: int) -> FileBefore:
        for entry, file in self._journal.touching(path):
            if entry.id == commit:
                return FileBefore(self._journal.contents(entry, file)[0] if file.path == path else None)
        return FileBefore(is_known=False)

    def _author(self, path: str, digest: bytes | None) -> str | None:
        excused = self._task.excused.get(path)
        if excused and excused[1] and excused[0] == hex_digest(digest):
            return excused[1]
        if path not in self._saves and next(self._journal.touching(path), None) is None:
            return None
        now = self.load(path)
        return now and self._writer_of(path, now.disk and now.disk.data)

    def _writer_of(self, path: str, data: bytes | None, before: int = 2**62) -> str | None:
        """The editor or the other session that has given the file these bytes since the mark."""
        document = _document(data, self._call.settings.codec_for(path))
        for tag, editor, time in self._saves.get(path, ()):
            if document and tag == document.tag and time >= self._since.time:
                return editor
        entry, file = next((each for each in self._journal.touching(path) if each[0].id < before), (None, None))
        if (
            entry
            and file
            and entry.id > self._since.commit
            and conversation_of(entry.session) != self._call.session.conversation
        ):
            left = self._journal.contents(entry, file)[1] if file.final_path == path else None
            return f"session {entry.session}" if left == data else None
        return None

    @cached_property
    def _saves(self) -> State:
        return self._call.workspace.events.state(SAVES)


def _document(data: bytes | None, codec: str) -> Document | None:
    try:
        return None if data is None else Document(data, codec)
    except Refusal:
        return None


def hex_digest(digest: bytes | None) -> str:
    """As `Task.excused` stores it."""
    return (digest or b"").hex()
