"""Finding files by name. A tier decides first; within it the match's score, raised by frecency and git state."""

import itertools
import math
import secrets
import threading
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

from cachetools import FIFOCache

from ...indexers.content.content_index import Part, without
from ...indexers.files.file_list import FileEvent, FileList
from ..cursor import Cursor
from ..scope.constraints import Constraints
from ..scope.scope import Scope
from .name_index import NameIndex, NameQuery, tie_order

# Files that came or went are kept beside the large table until there are this many.
_MAX_CHANGES = 1000
_MAX_PAGES = 32
_MAX_SMALL_INDEXES, _MAX_LARGE_INDEXES = 8, 3
# In the matcher's points, of which one matching character earns 12.
_VISIT_POINTS, _MAX_VISIT_POINTS, _CHANGED_POINTS = 8, 40, 6


class Favourites(NamedTuple):
    """The files that rank higher: those used lately, and those that git finds changed."""

    frecency: Mapping[str, float]
    changed: Collection[str]

    def points(self, path: str) -> float:
        visits = self.frecency.get(path)
        earned = min(_MAX_VISIT_POINTS, _VISIT_POINTS * math.log2(1 + visits)) if visits else 0
        return earned + _CHANGED_POINTS if path in self.changed else earned


class Finder:
    """Ranks file names for a query, a page at a time. It keeps the name indexes of recent scopes."""

    def __init__(self, files: FileList) -> None:
        self._files = files
        # These are guarded by the file list's lock.
        self._base: Part | None = None
        self._added: set[str] = set()
        self._added_part: Part | None = None
        self._changes = 0
        self._lock = threading.Lock()
        self._indexes: dict[Hashable, NameIndex] = {}
        self._pages = FIFOCache[str, frozenset[str]](_MAX_PAGES)
        self._page_numbers = itertools.count(secrets.randbits(20))
        files.listeners.append(self._on_file_events)

    def parts(self) -> list[Part]:
        with self._files.lock:
            if self._base is None:
                self._base, self._added, self._changes = Part.of(self._files.paths()), set(), 0
            if self._added and self._added_part is None:
                self._added_part = Part.of(sorted(self._added))
            return [self._base, self._added_part] if self._added and self._added_part else [self._base]

    def prepare(self) -> None:
        """Do now what the first query would have to."""
        self._index_of(self.parts()[0], Constraints(), "")

    def page(
        self, scope: Scope, prefix: str, wanted: NameQuery, favourites: Favourites, start: Cursor, limit: int
    ) -> tuple[list[str], Cursor | None]:
        """Reading a file moves it in the ranking, so the earlier pages are remembered and left out by name."""
        ranked = self._ranked(scope, prefix, wanted, favourites, start.after + limit + 1)
        with self._lock:
            earlier = self._pages.get(start.tag, frozenset(ranked[: start.after]))
        rest = [path for path in ranked if path not in earlier]
        if len(rest) <= limit:
            return rest, None
        cursor = Cursor(after=start.after + limit, tag=f"{next(self._page_numbers):X}")
        with self._lock:
            self._pages[cursor.tag] = earlier.union(rest[:limit])
        return rest[:limit], cursor

    def _ranked(self, scope: Scope, prefix: str, wanted: NameQuery, favourites: Favourites, count: int) -> list[str]:
        """The first `count`, in an order that does not depend on `count`."""
        favoured = sorted(path for path in {*favourites.frecency, *favourites.changed} if scope.holds(path))
        if not wanted.name:
            rest = (path for part in scope.parts for path in part.table.chosen(part.live, count))
            return list(dict.fromkeys([*sorted(favoured, key=favourites.points, reverse=True), *sorted(rest)]))[:count]
        indexes = [self._index_of(part, scope.constraints, prefix) for part in scope.parts]
        searches = [index.tiers(wanted, count + len(gone)) for index, gone in indexes]
        if favoured:
            # Their points may lift them from anywhere in a tier.
            indexes.append((self._cached_index((prefix, *favoured), lambda: favoured, prefix), frozenset[str]()))
            searches.append(indexes[-1][0].tiers(wanted, len(favoured)))
        ranking: dict[str, None] = {}
        for tier in range(len(searches[0])):
            # The last tier is guesswork, and would only bury what the others found.
            if len(ranking) >= count or (ranking and tier == len(searches[0]) - 1):
                break
            found: list[tuple[float, tuple[int, int, str]]] = []
            for (index, gone), search in zip(indexes, searches, strict=True):
                scored = ((index.paths[position], score) for position, score in search[tier]())
                found += [
                    (-score - favourites.points(path), tie_order(path)) for path, score in scored if path not in gone
                ]
            ranking |= dict.fromkeys(path for _, (_, _, path) in sorted(found))
        return list(ranking)[:count]

    def _index_of(self, part: Part, constraints: Constraints, prefix: str) -> tuple[NameIndex, frozenset[str]]:
        """A name index for the part, and the paths in it that do not count."""
        table = part.table
        if constraints.asks_git:
            return NameIndex(table.chosen(part.live), prefix), frozenset()
        mask = constraints.mask(table, prefix, {})
        index = self._cached_index((table, prefix, constraints.terms), lambda: table.chosen(mask), prefix)
        return index, frozenset(table.chosen(mask & ~part.live))

    def _cached_index(self, key: Hashable, paths: Callable[[], list[str]], prefix: str) -> NameIndex:
        with self._lock:
            indexes = self._indexes
            index = indexes[key] = indexes.pop(key, None) or NameIndex(paths(), prefix)
            # Small indexes come and go with every visit, and must not push out the large ones.
            small = [each for each, kept in indexes.items() if len(kept.paths) <= _MAX_CHANGES]
            large = [each for each in indexes if each not in small]
            for each in small[:-_MAX_SMALL_INDEXES] + large[:-_MAX_LARGE_INDEXES]:
                del indexes[each]
            return index

    def _on_file_events(self, events: Sequence[FileEvent]) -> None:
        created = [path for path, kind in events if kind == "created"]
        removed = [path for path, kind in events if kind == "removed"]
        self._changes += len(created) + len(removed)
        if self._base is None or self._changes > _MAX_CHANGES:
            self._base, self._added_part = None, None
        elif created or removed:
            self._base = without(self._base, removed)
            self._added, self._added_part = self._added.union(created).difference(removed), None
