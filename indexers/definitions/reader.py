"""The index as one request sees it: the entries of the files that it covers."""

from collections.abc import Iterable, Iterator, Sequence

from .database import Database
from .definition_index import IndexedFile
from .entry import FileOutline, FileUses, FileWords
from .tokens import SLOT_BITS, defined_token, module_token, used_token
from .words import key_of, terms_of


class Reader:
    """Lookups among `files`. It may be used only while the index is held for reading."""

    def __init__(self, database: Database | None, files: Iterable[IndexedFile], pending: Sequence[str]) -> None:
        self.files = {file.id: file for file in files}
        # The paths that it should cover too, whose entries are not ready.
        self.pending = pending
        self._database = database
        self._outlines: dict[int, FileOutline] = {}
        self._uses: dict[int, FileUses] = {}

    @property
    def database(self) -> Database:
        assert self._database
        return self._database

    def defining(self, name: str, *, as_prefix: bool = False) -> list[IndexedFile]:
        """The files that may. Case and signs are ignored."""
        return self._files_with(defined_token(key_of(name)), as_prefix)

    def defining_part(self, part: str) -> list[IndexedFile]:
        """The files that define a name in which this stands. It reads all names."""
        return list(filter(None, map(self.files.get, self.database.files_with_key_part(key_of(part)))))

    def all_keys(self) -> Iterator[tuple[IndexedFile, list[str]]]:
        """Of each file's definitions."""
        return ((self.files[file], keys.split("\n")) for file, keys in self.database.all_keys() if file in self.files)

    def using(self, name: str, source: str | None = None) -> list[IndexedFile]:
        """The files that may. With `source`, those that take it from a module of that name."""
        return self._files_with(used_token(key_of(name), key_of(source) if source else ""), as_prefix=source is None)

    def with_word(self, name: str) -> list[IndexedFile]:
        """The files whose text may hold the name."""
        return list(dict.fromkeys(file for term in terms_of(name)[-1:] for file in self._files_with(term, False)))

    def named(self, word: str) -> list[IndexedFile]:
        """The files whose name, or whose folder's name, may be this."""
        return self._files_with(module_token(key_of(word)), as_prefix=False)

    def outline(self, file: IndexedFile) -> FileOutline:
        if file.id not in self._outlines:
            self._outlines[file.id] = FileOutline(self.database.part(file.id, "outline"))
        return self._outlines[file.id]

    def uses(self, file: IndexedFile) -> FileUses:
        if file.id not in self._uses:
            self._uses[file.id] = FileUses(self.database.part(file.id, "uses"))
        return self._uses[file.id]

    def words(self, file: IndexedFile) -> FileWords:
        return FileWords(self.database.part(file.id, "words"))

    def _files_with(self, token: str, as_prefix: bool) -> list[IndexedFile]:
        rows = self.database.rows_with(token, as_prefix=as_prefix) if self.files else ""
        found = (self.files.get(int(row) >> SLOT_BITS) for row in rows.split(",") if row)
        return [file for file in found if file]
