"""What the proxy knows of the workspace without asking a server: text search and syntax."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

from ..base.errors import Refusal
from ..base.kernel.stamps import SIZE_MASK
from ..base.patterns.unicode import composed
from ..hashline.document import Document
from ..indexers.languages.registry import Grammars
from ..indexers.symbols.symbol import Symbol
from ..indexers.syntax.parsed import Unparsed
from ..indexers.syntax.trees import SyntaxTrees
from ..search.query.planner import required_literals_of
from ..search.query.regex_syntax import Characters, quote
from ..search.scope.constraints import Constraints
from ..search.scope.skipped import Skipped
from ..search.search import Search
from ..search.symbols.hits import FoundSymbols
from ..search.symbols.symbols import definitions
from ..workspace.call import Call
from .recent_documents import RecentDocuments
from .words import lines_naming

T = TypeVar("T")

_FEW_FILES, _FEW_BYTES = 16, 2**20
_MAX_WORDS_AT_ONCE = 200


class Read(NamedTuple):
    """A file that a search for a word has read."""

    document: Document
    # Those that hold the word.
    lines: list[int]


class FoundFiles(NamedTuple):
    """The files in which text search finds a word."""

    paths: list[str]
    skipped: Skipped
    # By path: those that the search has read already.
    read: Mapping[str, Read]


class WorkspaceIndex:
    """The proxy's access to text search, syntax and the files' texts."""

    def __init__(self, search: Search, syntax: SyntaxTrees) -> None:
        self._search = search
        self._syntax = syntax
        self._recent = RecentDocuments()

    def grammars(self) -> Grammars:
        return self._syntax.grammars()

    def document(self, call: Call, path: str) -> Document:
        return self._recent.load(call, path).document

    def document_if_any(self, call: Call, path: str) -> Document | None:
        """None for a file that is gone, cannot be read or is not text."""
        with suppress(Refusal):
            return self.document(call, path)
        return None

    def catch_up(self, by_stat: bool) -> None:
        """Returns once the proxy has been told of every change on disk so far."""
        self._search.files.catch_up(by_stat=by_stat)

    def files_naming(self, call: Call, word: str, by_stat: bool) -> FoundFiles:
        """The request has caught up already."""
        if not by_stat and (few := self._few_naming(call, word)):
            return few
        paths, _, skipped = self._search.matching_files(call, word, word=True, by_stat=by_stat, whole_workspace=True)
        return FoundFiles(paths, skipped, {})

    def _few_naming(self, call: Call, word: str) -> FoundFiles | None:
        """When the index nominates only a few files, one look at each serves both the search and the reply."""
        scope = self._search.scope_as_listed(call, Constraints(named=("",)), with_hidden=True)
        nominees = list(
            islice(
                scope.candidates(required_literals_of(Characters(composed(word), False), within_lines=True)),
                _FEW_FILES + 1,
            )
        )
        # One with no stamp is not indexed yet, and may be of any size or kind.
        sizes = [each.stamp & SIZE_MASK if each.stamp else _FEW_BYTES for each in nominees]
        if len(nominees) > _FEW_FILES or sum(sizes) >= _FEW_BYTES:
            return None
        read: dict[str, Read] = {}
        for each in nominees:
            try:
                document, stamp = self._recent.load(call, each.path)
            except Refusal:
                return None
            if lines := lines_naming(document, word, each.spans if stamp == each.stamp else None):
                read[each.path] = Read(document, lines)
        return FoundFiles(list(read), scope.skipped(beyond_ascii=not word.isascii()), read)

    def files_naming_any(self, call: Call, words: Collection[str]) -> FoundFiles:
        found, ordered = FoundFiles([], Skipped(), {}), sorted(words)
        for start in range(0, len(ordered), _MAX_WORDS_AT_ONCE):
            pattern = "|".join(map(quote, ordered[start : start + _MAX_WORDS_AT_ONCE]))
            paths, skipped, _ = self.files_matching(call, pattern, word=True)
            found.paths[:] = sorted({*found.paths, *paths})
            found.skipped.update(skipped)
        return found

    def is_named_often(self, call: Call, word: str) -> bool:
        """Whether more than a few files hold it. That is known long before all of them are."""
        found = self._search.matching_files(call, word, word=True, whole_workspace=True, max_files=_FEW_FILES)
        return len(found.paths) == _FEW_FILES

    def files_matching(
        self, call: Call, pattern: str, *, word: bool = False, without: Iterable[str] = ()
    ) -> FoundFiles:
        """`without` are the endings of files to leave out."""
        paths, _, skipped = self._search.matching_files(
            call, pattern, regex=True, word=word, constraints=[f"!*{each}" for each in without], whole_workspace=True
        )
        return FoundFiles(paths, skipped, {})

    def listed_under(self, call: Call, folder: str) -> list[str]:
        """Every file that is not ignored, and the tracked ones that a search for a word covers. The root is ""."""
        scope = self._search.scope(call, Constraints(named=("",)), names_only=True, with_hidden=True)
        files, prefix = self._search.files, os.path.join(folder, "")
        with files.lock:
            tracked = files.tree.unlisted().table
            hidden = [path for path in scope.beyond_list if tracked.position(path) is not None]
            return sorted(path for path in (*files.tree.stamps(), *hidden) if path.startswith(prefix))

    def is_listed(self, path: str) -> bool:
        files = self._search.files
        with files.lock:
            return files.tree.stamp(path) is not None

    def definitions_in(self, path: str, document: Document) -> Sequence[Symbol]:
        return self.definitions_if_parsed(path, document) or ()

    def definitions_if_parsed(self, path: str, document: Document) -> Sequence[Symbol] | None:
        with suppress(Unparsed):
            return self._syntax.symbols(path, document)
        return None

    def is_in_function_body(self, path: str, document: Document, first: int, last: int) -> bool:
        """False if that is not known. It is far cheaper than the file's definitions."""
        return self._syntax.is_in_function_body(path, document, first, last)

    def are_in_comments(self, path: str, document: Document, places: Sequence[tuple[int, int]]) -> list[bool] | None:
        """Each place is a line, and a byte within it. None if that is not known."""
        return self._syntax.are_in_comments(path, document, places)

    def in_parser(self, function: Callable[..., T], document: Document, *arguments: object) -> T | None:
        """Calls a function that parses the document, in a worker. None if that is beyond the limits."""
        with suppress(Unparsed):
            return self._syntax.parsers.run(function, document.tag, *arguments)
        return None

    def definitions_of(self, call: Call, name: str) -> FoundSymbols:
        return definitions(self._search, self._syntax, call, name)
