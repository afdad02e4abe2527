"""The way in to the definition index: it waits for the entries that a request needs, and says which it lacks."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from ...base.errors import Refusal
from ...base.kernel.stamps import stamp_of
from ...base.waiting import SLICE_SECONDS
from ...indexers.content.text import Skip
from ...indexers.definitions.database import Database
from ...indexers.definitions.definition_index import GUEST, DefinitionIndex, Guest, IndexedFile, Rebuilding
from ...indexers.definitions.reader import Reader
from ...workspace.call import Call
from ...workspace.view.view import Snapshot
from ..scope.scope import Scope
from ..scope.skipped import Skipped

T = TypeVar("T")

TITLE = "Reading definitions"
# So much is waited for whole, up to the first time. Of more, the likeliest files get the second.
_SOON_BYTES = 32 * 2**20
_WAIT_SECONDS, _GLANCE_SECONDS = 12.0, 2.0
_MAX_LIKELY = 400
_MAX_TRIES = 4


class _Outdated(Exception):
    """A file is no longer as its entry has it."""


class _Withheld(Exception):
    """A file that the answer would draw on is secret."""


class Covered:
    """The entries of one scope's files, while the index is held."""

    def __init__(self, call: Call, scope: Scope, reader: Reader) -> None:
        self.scope, self.reader = scope, reader
        self._call = call
        self._loaded: dict[int, Snapshot] = {}

    @property
    def skipped(self) -> Skipped:
        problems: dict[str, Skip] = {
            file.path: file.row.problem for file in self.reader.files.values() if file.row.problem
        }
        return self.scope.skipped(problems)

    def load(self, file: IndexedFile) -> Snapshot:
        """Its text, which the entry's lines fit. If there is none, the whole answer is begun again."""
        if file.id not in self._loaded:
            try:
                snapshot = self._loaded[file.id] = self._call.load(file.path)
            except Refusal:
                raise _Outdated(file) from None
            if (snapshot.text.tag if snapshot.text and file.row.tag else "") != file.row.tag:
                raise _Outdated(file)
            if self._call.paths.access.withholds(file.path, snapshot.data):
                raise _Withheld
        return self._loaded[file.id]


class Exploration:
    """One request's use of the index.

    `scopes` gives the files that it covers, as they are at that moment. Where there is too much to wait for, `likely`
    picks those to read first.
    """

    def __init__(
        self,
        index: DefinitionIndex,
        call: Call,
        scopes: Callable[[], Sequence[Scope]],
        likely: Callable[[Collection[str]], Iterable[str]] = lambda _: (),
    ) -> None:
        self._index, self._call, self._scopes, self._likely = index, call, scopes, likely
        self._deadline = time.monotonic() + _WAIT_SECONDS
        # The files that changed again each time that they were read.
        self._restless: set[str] = set()

    def shorten_wait(self, seconds: float) -> None:
        self._deadline = min(self._deadline, time.monotonic() + seconds)

    def answer(self, question: Callable[..., T]) -> T:
        """Calls `question` with a `Covered` for each scope. It may be called again, so it must print no row."""
        while True:
            try:
                return self._answer(question)
            except _Withheld:
                # All that are known by name go at once, or a folder of keys would cost a new start for each.
                for name in self._names_in(self._scopes()[-1]):
                    self._call.paths.access.withholds(name.removeprefix(GUEST), b"")

    def _answer(self, question: Callable[..., T]) -> T:
        index = self._index
        for attempt in range(4 * _MAX_TRIES):
            scopes = self._scopes()
            index.want()
            names = [self._names_in(scope) for scope in scopes]
            moment = index.backlog.now
            if due := index.backlog.due(moment):
                self._wait([name for each in names for name in each if name in due], moment)
            try:
                with index.reading() as database:
                    # Asked again even if nothing was due: the index may have been begun again meanwhile.
                    due = index.backlog.due(moment) | self._restless
                    readers = (self._reader(database, each, due) for each in names)
                    return question(*(Covered(self._call, *each) for each in zip(scopes, readers, strict=True)))
            except Rebuilding:
                continue
            except _Outdated as outdated:
                path: str = outdated.args[0].path
                index.backlog.add([path, GUEST + path])
                if attempt >= _MAX_TRIES:
                    self._restless |= {path, GUEST + path}
        raise Refusal("conflict", "The files keep changing, or the definition index keeps failing. Ask again.")

    def _names_in(self, scope: Scope) -> list[str]:
        """Under which the index has the scope's files. Those that are not listed are invited as guests."""
        names = [path for part in scope.parts if part is not scope.own_part for path in part.table.chosen(part.live)]
        guests: dict[str, Guest] = {}
        for path in scope.own_part.table.chosen(scope.own_part.live) if scope.own_part else ():
            if (snapshot := scope.unsaved.get(path)) and (text := snapshot.text):
                guests[path] = Guest(text.tag, len(text.data), text.data, text.codec)
            elif not snapshot:
                with suppress(OSError):
                    status = os.lstat(os.path.join(self._call.workspace.root, path))
                    guests[path] = Guest(stamp_of(status), status.st_size)
        self._index.invite(guests)
        names += (GUEST + path for path in guests)
        withheld = self._call.paths.access.withheld
        return [name for name in names if name.removeprefix(GUEST) not in withheld] if withheld else names

    def _wait(self, names: list[str], moment: int) -> None:
        index, call = self._index, self._call
        if sum(map(index.size_of, set(names))) > _SOON_BYTES:
            due = set(names)
            changed = [name for name in index.backlog.changed_lately() if name in due]
            names = list(dict.fromkeys([*changed, *filter(due.__contains__, self._likely(due))]))[:_MAX_LIKELY]
            self.shorten_wait(_GLANCE_SECONDS)
        # Without any, the first answer in a large tree would be empty.
        awaited = set(names) or set(index.backlog.first(_MAX_LIKELY) if not index.files else ())
        total = len(awaited)
        index.backlog.hurry(awaited)
        while not index.backlog.wait_for(awaited, moment, SLICE_SECONDS) and time.monotonic() < self._deadline:
            call.check_cancelled()
            call.progress(TITLE, total - len(awaited), total)

    def _reader(self, database: Database | None, names: list[str], due: set[str]) -> Reader:
        files = self._index.files
        ready = [name for name in names if name not in due] if due else names
        pending = (
            [name.removeprefix(GUEST) for name in names if name in due or name not in files] if due or not files else []
        )
        return Reader(database, filter(None, map(files.get, ready)), pending)
