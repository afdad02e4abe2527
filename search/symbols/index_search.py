"""Finding a symbol in the definition index."""

from collections.abc import Iterable, Iterator
from functools import partial

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.roles import ROLES
from ...indexers.definitions.tokens import stem_of
from ...indexers.definitions.words import key_of
from ...indexers.languages.registry import Grammars
from ...indexers.symbols.symbol import LESSER_KINDS, Symbol
from ...workspace.call import Call
from ..explore.explorer import Covered, Exploration
from ..scope.constraints import Constraints
from ..search import Search
from .hits import (
    EXACT,
    FUZZY,
    MIN_SCORE_PER_LETTER,
    PART,
    PREFIX,
    FoundSymbols,
    Hit,
    Indexed,
    Rank,
    Wanted,
    matcher_for,
    may_be_hidden,
)

# Files that are not indexed by then are parsed instead.
_WAIT_SECONDS = 0.5
# The best hit may not be in the likeliest file, so this many are looked at even once there are enough.
_MIN_FILES = 100
# A key has lost the capitals and the signs that mark its words, which add to a name's score.
_KEY_SCORE_SHARE = 0.7


def search_index(search: Search, grammars: Grammars, call: Call, constraints: Constraints, wanted: Wanted) -> Indexed:
    exploration = Exploration(search.exploring.index, call, lambda: [search.scope(call, constraints)])
    exploration.shorten_wait(_WAIT_SECONDS)

    def look_up(covered: Covered) -> Indexed:
        return _IndexSearch(call, covered, wanted).result(grammars)

    return exploration.answer(look_up)


class _IndexSearch:
    """One search. Its steps take ever looser matches, until there are enough."""

    def __init__(self, call: Call, covered: Covered, wanted: Wanted) -> None:
        self._call, self._covered, self._reader, self._wanted = call, covered, covered.reader, wanted
        self._key = key_of(wanted.parts[-1])
        self._found = FoundSymbols()
        self._hits: list[tuple[Rank, IndexedFile, Symbol]] = []
        self._done: set[int] = set()

    def result(self, grammars: Grammars) -> Indexed:
        reader, found, (parts, _, limit, suspects) = self._reader, self._found, self._wanted
        if reader.files:
            self._search()
        self._hits.sort(key=lambda each: each[0])
        found.unlisted, found.parsed = len(self._hits[limit:]) if limit else 0, len(reader.files)
        hits = [(rank, Hit(self._covered.load(file), symbol)) for rank, file, symbol in self._hits[:limit]]
        covered: set[str] = set()
        for file in reader.files.values():
            is_suspect = file.path in suspects
            if is_suspect and file.row.has_errors:
                own, snapshot = [symbol for _, each, symbol in self._hits if each == file], self._covered.load(file)
                if may_be_hidden(parts[-1], snapshot.document.lines, reader.outline(file).whole, own):
                    found.doubtful.add(snapshot.name)
            # Whether a script has a grammar is not recorded, so one that has the name gets another look.
            is_open = is_suspect and file.id not in self._done and not grammars.for_path(file.path)
            if not (file.row.problem or is_open):
                covered.add(file.path)
        return Indexed(hits, found, covered, bool(reader.pending))

    def _search(self) -> None:
        reader, key, limit = self._reader, self._key, self._wanted.limit
        self._examine(self._in_order(reader.defining(key)), EXACT)
        if limit is None:
            return
        steps = (PREFIX, partial(reader.defining, key, as_prefix=True)), (PART, partial(reader.defining_part, key))
        for tier, files in steps:
            if self._count(tier - 1) >= limit:
                self._found.stopped_early = True
                return
            self._examine(self._in_order(files()), tier)
        if not self._count(PART):
            self._examine(self._alike(), FUZZY)

    def _count(self, tier: int) -> int:
        return sum(rank[0] <= tier and symbol.kind not in LESSER_KINDS for rank, _, symbol in self._hits)

    def _in_order(self, files: Iterable[IndexedFile]) -> list[IndexedFile]:
        """A member is likeliest to stand where its owner is defined, and a definition in a file named like it."""
        parts = self._wanted.parts
        owners = {file.id for file in self._reader.defining(parts[-2])} if len(parts) > 1 else set[int]()
        whole = key_of("".join(parts))

        def order(file: IndexedFile) -> tuple[bool, int, bool, int, str]:
            is_named = len(stem := key_of(stem_of(file.path))) > 2 and stem in whole
            return file.id not in owners, ROLES.index(file.role), not is_named, file.path.count("/"), file.path

        return sorted(files, key=order)

    def _alike(self) -> list[IndexedFile]:
        """The files with a name that has the letters, or all but one, the best first."""
        matcher, least = matcher_for(self._key), _KEY_SCORE_SHARE * MIN_SCORE_PER_LETTER * len(self._key)

        def scores() -> Iterator[tuple[int, IndexedFile]]:
            for file, keys in self._reader.all_keys():
                self._call.check_cancelled()
                if (best := max((each.score for each in matcher.match_list(keys)), default=0)) >= least:
                    yield best, file

        return [file for _, file in sorted(scores(), key=lambda each: (-each[0], each[1].path))]

    def _examine(self, files: list[IndexedFile], tier: int) -> None:
        limit, files = self._wanted.limit, [file for file in files if file.id not in self._done]
        for position, file in enumerate(files):
            self._call.check_cancelled()
            if limit and position and not position % _MIN_FILES and self._count(max(tier, PREFIX - 1)) >= limit:
                self._found.unreached += len(files) - position
                self._done.update(each.id for each in files)
                return
            self._done.add(file.id)
            self._hits += (
                (rank, file, each) for rank, each in self._wanted.select(self._reader.outline(file).whole.symbols)
            )
