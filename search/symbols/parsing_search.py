"""Finding a symbol by parsing. The content index nominates files, likeliest first, and only those are parsed."""

import os
import re
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from attrs import evolve

from ...base.errors import Refusal
from ...indexers.content.text import OPEN_FLAGS
from ...indexers.symbols.symbol import LESSER_KINDS, Naming, Outline, Symbol
from ...indexers.syntax.parsed import Unparsed
from ...indexers.syntax.trees import SyntaxTrees
from ...workspace.call import Call
from ...workspace.view.view import Snapshot
from ..find.name_index import squeezed
from ..query.query import Case
from ..query.regex_syntax import quote
from ..search import Search
from .hits import EXACT, OTHER_CASE, PART, PREFIX, TEXT, FoundSymbols, Hit, Indexed, Rank, Select, may_be_hidden
from .patterns import after_definer, declaring_member, defining

# Processor time for parsing, so that the answer does not depend on the machine's load.
_PARSING_SECONDS = 1.0
# What one file can be charged, so that a slow one leaves time for the others.
_MAX_SECONDS_EACH = 0.4
# No looser pattern is tried after this long.
_SECONDS_TO_LOOSEN = 5.0
_MAX_FILES_TO_READ = 10_000
# Files that only mention a name are parsed all the same when they are this few.
_FEW_FILES = 25
_MAX_TEXT_LINES = 3
_SECONDARY_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|testing|__tests__|examples?|samples?|scripts|tools|vendor|third_party)/"
)
# Files that are no code, whatever their lines look like.
_PROSE = re.compile(r"(?i)\.(?:txt|log|csv|tsv|lock|map|snap|pot?|tex|adoc|org|diff|patch|jsonl|ipynb)$|(?:^|/)[^./]*$")


class ParsingSearch:
    """One search for a name. Its steps try ever looser patterns, and share a budget of time for parsing."""

    def __init__(
        self,
        search: Search,
        syntax: SyntaxTrees,
        call: Call,
        constraints: str | Sequence[str],
        name: str,
        select: Select,
    ) -> None:
        self._search = search
        self._syntax = syntax
        self._grammars = syntax.grammars()
        self._name = name
        self._call = call
        self._constraints = constraints
        self._word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        self._is_ascii = name.isascii()
        self._select = select
        self._found = FoundSymbols()
        self._hits: list[tuple[Rank, Hit]] = []
        self._done: set[str] = set()
        self._unreached: set[str] = set()
        self._unlikely: set[str] = set()
        # The files with no grammar that may be code and have matched.
        self._unread: set[str] = set()
        self._defining_files: set[str] | None = None
        self._seconds_left = _PARSING_SECONDS
        self._last_start = time.monotonic() + _SECONDS_TO_LOOSEN
        self._searched = 0

    def count(self, tier: int, *, lesser: bool = True) -> int:
        """The hits that are at least this good."""
        return sum(rank[0] <= tier and (lesser or hit.symbol.kind not in LESSER_KINDS) for rank, hit in self._hits)

    def take_from_index(self, spellings: str, case: Case, look_up: Callable[[Collection[str]], Indexed]) -> bool:
        """Returns whether the index lacks any files. `look_up` is given those in which an error may hide the name."""
        suspects = self._matching(spellings, case)
        if len(suspects) > _FEW_FILES:
            suspects &= self._matching(defining(spellings, self._grammars), case)
        indexed = look_up(suspects)
        self._hits, self._done = indexed.hits, self._done | indexed.covered
        self._found = evolve(indexed.found, skipped=self._found.skipped)
        if not indexed.has_pending:
            self._parse(sorted(suspects - self._done))
        return indexed.has_pending

    def find_exact(self, name: str, parts: Sequence[str], case: Case, enough: int | None) -> None:
        def is_enough() -> bool:
            return enough is not None and self.count(EXACT, lesser=False) >= enough

        if len(parts) > 1:
            # A member is likeliest to stand where its owner is defined.
            self._parse(self._nominate(defining(quote(parts[-2]), self._grammars), parts[::-1], case), is_enough)
        self._parse(self._nominate(defining(name, self._grammars), parts, case), is_enough)

    def find_in_mentions(self, parts: Sequence[str], case: Case) -> None:
        """Definitions can look like anything, so the other files with the name get their turn too."""
        if self._unreached:
            return
        name = quote(parts[-1])
        paths = self._nominate(rf"(?:^|\W){name}(?:\W|$)", parts, case)
        if len(paths) <= _FEW_FILES:
            self._parse(paths)
            return
        if not self.count(EXACT, lesser=len(parts) > 1):
            self._parse(self._nominate(declaring_member(name), parts, case))
        self._unlikely.update(paths)

    def parse_unlikely(self) -> None:
        self._parse(sorted(self._unlikely - self._done))

    def find_loose(
        self, name: str, parts: Sequence[str], enough: int, *, mention: str = "", reads_all: bool = False
    ) -> None:
        """`reads_all` says that the index cannot narrow this pattern down."""
        is_late = self._seconds_left <= 0 or time.monotonic() > self._last_start
        if is_late or self.count(PREFIX) >= enough or (reads_all and self._searched > _MAX_FILES_TO_READ):
            self._found.stopped_early = True
            return
        paths, before = self._nominate(defining(name, self._grammars), parts, "insensitive"), self._found.parsed
        self._parse(paths, lambda: self._found.parsed - before >= _FEW_FILES and self.count(PART) >= enough)
        if mention and not self._unreached and not self._unlikely and self.count(PART) < enough:
            others = self._nominate(mention, parts, "insensitive")
            self._unlikely.update(others)
            if len(others) <= _FEW_FILES:
                self._parse(others)

    def find_by_text(self) -> None:
        """In files with no grammar: the lines that look like the name's definition, or else any that have it."""
        defines = re.compile(after_definer(re.escape(self._name), self._grammars))
        for path in sorted(self._unread)[:_FEW_FILES]:
            self._call.check_cancelled()
            with suppress(Refusal):
                snapshot = self._call.load(path)
                lines = snapshot.document.lines
                naming = [(number, at) for number, line in enumerate(lines, 1) if (at := self._word.search(line))]
                likely = [
                    (number, at)
                    for number, at in naming
                    if defines.search(at.string, max(at.start() - 200, 0), at.end() + 1)
                ]
                for number, at in (likely or naming)[:_MAX_TEXT_LINES]:
                    symbol = Symbol(self._name, self._name, "text", number, number, number, at.start(), 0, Naming())
                    self._hits.append(((OTHER_CASE if likely else TEXT, True), Hit(snapshot, symbol)))

    def result(self) -> FoundSymbols:
        self._hits.sort(key=lambda each: each[0])
        self._found.hits = [hit for _, hit in self._hits]
        self._found.unreached += len(self._unreached - self._done)
        self._found.unlikely = len(self._unlikely - self._unreached - self._done)
        return self._found

    def _nominate(self, pattern: str, parts: Sequence[str], case: Case) -> list[str]:
        """The main code comes first; within it, files named like the symbol, then those nearest the root."""
        paths = self._matching(pattern, case) - self._done
        if len(paths) > _FEW_FILES and len(parts) > 1:
            paths &= self._matching(quote(parts[-2]), case)
        wanted = squeezed("".join(parts))

        def order(path: str) -> tuple[bool, bool, int, str]:
            stem = squeezed(os.path.basename(path).partition(".")[0])
            return (
                _SECONDARY_FOLDER.search(path) is not None,
                len(stem) < 3 or stem not in wanted,
                path.count("/"),
                path,
            )

        return sorted(paths, key=order)

    def _matching(self, pattern: str, case: Case) -> set[str]:
        call = self._call
        matching = self._search.matching_files(
            call, pattern, regex=True, case=case, constraints=self._constraints, any_size=True
        )
        self._searched = matching.searched
        grammars = self._grammars
        skipped = matching.skipped.among(lambda path: grammars.for_path(path) or grammars.lacks_grammar(path))
        # Bytes that were not decoded can hide only a name that is not ASCII.
        self._found.skipped |= skipped.among(lambda path: skipped.get(path) != "undecodable" or not self._is_ascii)
        readable = {path for path in matching.paths if grammars.for_path(path) or self._may_be_script(path)}
        for path in set(matching.paths) - readable - self._done:
            self._done.add(path)
            if grammars.lacks_grammar(path) or self._may_define(path):
                self._note_unread(path)
        return readable

    def _may_define(self, path: str) -> bool:
        """For a file of no known kind: whether it has a line like a definition of the name."""
        if _PROSE.search(path):
            return False
        if self._defining_files is None:
            pattern = after_definer(quote(self._name), self._grammars)
            found = self._search.matching_files(
                self._call, pattern, regex=True, case="sensitive", constraints=self._constraints
            )
            self._defining_files = set(found.paths)
        return path in self._defining_files

    def _note_unread(self, path: str) -> None:
        self._found.skipped[path] = "unparsed"
        self._unread.add(path)

    def _may_be_script(self, path: str) -> bool:
        if "." not in os.path.basename(path):
            return True
        try:
            with open(os.open(os.path.join(self._call.workspace.root, path), OPEN_FLAGS), "rb", buffering=0) as file:
                return file.read(2) == b"#!"
        except OSError:
            return True  # It may be in an editor only.

    def _parse(self, paths: Sequence[str], is_enough: Callable[[], bool] = lambda: False) -> None:
        for position, path in enumerate(paths):
            self._call.check_cancelled()
            if self._seconds_left <= 0 or is_enough():
                self._unreached.update(paths[position:])
                return
            self._done.add(path)
            started = self._syntax.parsers.thread_time()
            self._examine(path)
            self._seconds_left -= min(self._syntax.parsers.thread_time() - started, _MAX_SECONDS_EACH)

    def _examine(self, path: str) -> None:
        try:
            snapshot = self._call.load(path)
            outline = snapshot.text and self._syntax.outline(path, snapshot.text, keep_tree=False)
        except Refusal:
            self._found.skipped[path] = "unreadable"
        except Unparsed:
            self._found.skipped[path] = "unparsed"
        else:
            if outline:
                self._collect(snapshot, outline)
            elif snapshot.text and snapshot.text.text.startswith("#!"):
                self._note_unread(path)

    def _collect(self, snapshot: Snapshot, outline: Outline) -> None:
        hits = [(rank, Hit(snapshot, symbol)) for rank, symbol in self._select(outline.symbols)]
        self._found.parsed += 1
        self._hits += hits
        if may_be_hidden(self._name, snapshot.document.lines, outline, [hit.symbol for _, hit in hits]):
            self._found.doubtful.add(snapshot.name)
