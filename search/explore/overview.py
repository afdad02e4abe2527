"""A map of a folder: its parts, their sizes, and the definitions that other files use most."""

import heapq
import math
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ...indexers.definitions.definition_index import DefinitionIndex, IndexedFile
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import stem_of
from ...indexers.definitions.words import key_of
from ...indexers.symbols.symbol import LESSER_KINDS, Symbol

_MAX_PARTS, _FEW_PARTS = 24, 10
# A folder with more than this share of the code is shown by its own parts.
_LARGE_SHARE = 0.3
_KEPT_OF_A_FILE = 6
# The counts only put things in order, so they are kept until this share of the files has changed.
_STALE_SHARE = 0.05
_LARGE_TREE_FILES = 20_000
_TOUCHED_WEIGHT, _TOUCHED_USERS = 4, 3
_ROLE_WEIGHTS = {"code": 1.0, "test": 0.1, "aside": 0.05}
# For each file, about how many others use each of its most used definitions, and the key of that.
_Best = Mapping[int, list[tuple[float, str]]]


class Signature(NamedTuple):
    """A definition, and about how many other files use it."""

    file: IndexedFile
    symbol: Symbol
    users: int


class MapPart(NamedTuple):
    """A folder with all below it, or with `is_rest` only with what no other part has."""

    folder: str
    is_rest: bool
    files: int
    lines: int
    is_touched: bool


class Overview(NamedTuple):
    """The parts, the most important first, and the signatures with the position of the part that each is in."""

    parts: list[MapPart]
    signatures: list[tuple[int, Signature]]


class _Choice(NamedTuple):
    """A definition that the map may show."""

    score: float
    file: IndexedFile
    key: str
    users: float


class Popularity:
    """For each file, the keys of its most used definitions. It is used while the index is held for reading."""

    def __init__(self, index: DefinitionIndex) -> None:
        self._index = index
        self._counted_at = -math.inf
        # By key: how many files take it from each module. Under "" are those that name no module.
        self._users: dict[str, dict[str, int]] = {}
        self._namesakes = Counter[str]()
        self._best: dict[int, list[tuple[float, str]]] = {}
        self._counted_for: dict[int, IndexedFile] = {}

    def of(self, reader: Reader, files: Sequence[IndexedFile]) -> _Best:
        index, database = self._index, reader.database
        if index.changes - self._counted_at > _STALE_SHARE * len(index.files):
            self._counted_at, self._users, self._best, self._counted_for = index.changes, {}, {}, {}
            for token, count in database.token_counts("@", 3 if len(index.files) > _LARGE_TREE_FILES else 1):
                if not token.endswith("@@"):
                    _, key, module = token.split("@")
                    self._users.setdefault(key, {})[module] = count
            everything = database.main_keys(file.id for file in index.files.values())
            self._namesakes = Counter(
                filter(self._users.__contains__, chain.from_iterable(keys.split() for _, keys in everything))
            )
        new = {file.id: file for file in files if self._counted_for.get(file.id) is not file}
        for file, keys in database.main_keys(new) if new else ():
            self._best[file] = self._counted(new[file], keys.split())
        self._counted_for |= new
        # Any other id may have passed to another file.
        return {file.id: self._best[file.id] for file in files}

    def _counted(self, file: IndexedFile, keys: Sequence[str]) -> list[tuple[float, str]]:
        """An import counts if it names the file or a folder above it. Namesakes share the uses that name no module."""
        *folders, name = file.path.split("/")
        places = *(folders[-3:] or [os.path.basename(self._index.root)]), stem_of(name)
        counts: list[tuple[float, str]] = []
        for key in filter(self._users.__contains__, keys):
            users = self._users[key]
            count = users.get("", 0) / (self._namesakes[key] or 1) ** 2
            if len(users) > ("" in users):
                count += sum(users.get(module, 0) for module in set(map(key_of, places)))
            counts.append((count, key))
        return sorted(counts, reverse=True)[:_KEPT_OF_A_FILE] or [(0, key) for key in keys[:1]]


def overview_of(reader: Reader, popularity: Popularity, touched: Collection[str], count: int) -> Overview:
    """`count` is how many signatures are wanted."""
    files = sorted(reader.files.values(), key=lambda file: file.path)
    groups = _grouped(files)
    best = popularity.of(reader, [file for file in files if file.role in _ROLE_WEIGHTS])
    ranked: list[tuple[float, int, _Choice]] = []
    of_each = count if len(groups) <= _FEW_PARTS else count // 3 + 1
    for position, group in enumerate(groups.values()):
        top = heapq.nlargest(of_each, _choices(group, best, touched, of_each), key=lambda each: each.score)
        # Each further one of a part counts for less, so that small parts are shown too.
        ranked += ((each.score / math.sqrt(1 + rank), position, each) for rank, each in enumerate(top))
    signatures: list[tuple[int, Signature]] = []
    for _, position, (_, file, key, users) in heapq.nlargest(count, ranked, key=lambda each: each[0]):
        outline = reader.outline(file)
        found = (
            outline.at(at) for at, name in enumerate(outline.names) if len(name) >= len(key) and key_of(name) == key
        )
        if symbol := min(found, key=_plainness, default=None):
            signatures.append((position, Signature(file, symbol, round(users))))
    parts = [
        MapPart(
            folder,
            any(other != folder and other.startswith(folder) for other in groups),
            len(group),
            sum(file.row.lines for file in group),
            bool(touched) and any(file.path in touched for file in group),
        )
        for folder, group in groups.items()
    ]
    return Overview(parts, signatures)


def _choices(files: Sequence[IndexedFile], best: _Best, touched: Collection[str], count: int) -> Iterable[_Choice]:
    defining = (file for file in files if best.get(file.id))
    for file in heapq.nlargest(count, defining, key=lambda each: _score(each, best[each.id][0][0], touched)):
        for rank, (users, key) in enumerate(best[file.id]):
            yield _Choice(_score(file, users, touched) / (1 + rank), file, key, users)


def _score(file: IndexedFile, users: float, touched: Collection[str]) -> float:
    if file.path in touched:
        return _TOUCHED_WEIGHT * (users + _TOUCHED_USERS)
    return _ROLE_WEIGHTS[file.role] * (users + 0.1)


def _plainness(symbol: Symbol) -> tuple[bool, int, bool]:
    return symbol.kind in LESSER_KINDS or symbol.kind in ("method", "impl"), symbol.depth, symbol.name[:1].islower()


def _grouped(files: Sequence[IndexedFile]) -> dict[str, list[IndexedFile]]:
    """By folder, with most code first. A folder that holds much of the code is opened, while the parts stay few."""
    by_folder: dict[str, list[IndexedFile]] = {}
    for file in files:
        by_folder.setdefault(file.path[: file.path.rfind("/") + 1], []).append(file)
    code = {folder: sum(file.row.lines for file in own if file.role == "code") for folder, own in by_folder.items()}
    top = os.path.join(os.path.commonpath([f"/{min(by_folder)}", f"/{max(by_folder)}"]), "")[1:]
    part_of, opened = dict.fromkeys(by_folder, top), set[str]()
    while True:
        sizes = Counter[str]()
        for folder, part in part_of.items():
            sizes[part] += code[folder]
        large = (part for part, size in sizes.most_common() if size >= _LARGE_SHARE * sizes.total())
        part = next((each for each in large if each not in opened), None)
        if part is None or (opened and len(sizes) >= _MAX_PARTS):
            break
        opened.add(part)
        inner = [folder for folder in by_folder if part_of[folder] == part and folder != part]
        part_of |= {folder: folder[: folder.index("/", len(part)) + 1] for folder in inner}
    groups: dict[str, list[IndexedFile]] = {}
    for folder, part in part_of.items():
        groups.setdefault(part, []).extend(by_folder[folder])
    return dict(sorted(groups.items(), key=lambda each: (-sizes[each[0]], -len(each[1]), each[0])))
