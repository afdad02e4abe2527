"""A map of a folder: its parts, their sizes, and the definitions that other files use most."""

import heapq
import math
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...indexers.definitions.definition_index import DefinitionIndex, IndexedFile
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import defined_token, stem_of, used_token
from ...indexers.definitions.words import key_of
from ...indexers.symbols.symbol import LESSER_KINDS, Symbol

_MAX_PARTS = 24
# A folder with more than this share of the code is shown by its own parts.
_LARGE_SHARE = 0.3
_KEPT_OF_A_FILE = 6
# The counts only put things in order, so they are kept until this share of the files has changed.
_STALE_SHARE = 0.05
_LARGE_TREE_FILES = 20_000
_TOUCHED_WEIGHT, _TOUCHED_USERS = 4, 3
_ROLE_WEIGHTS = {"code": 1.0, "test": 0.1, "aside": 0.05}
# For each file, about how many others use each of its most used definitions, and the key of that.
_Best = Mapping[IndexedFile, list[tuple[float, str]]]


class Signature(NamedTuple):
    """A definition, and about how many other files use it."""

    file: IndexedFile
    symbol: Symbol
    users: int


class Part(NamedTuple):
    """A folder with all below it, or with `is_rest` only with what no other part has."""

    folder: str
    is_rest: bool
    files: int
    lines: int
    is_touched: bool


class Overview(NamedTuple):
    """The parts, the most important first, and the signatures with the position of the part that each is in."""

    parts: list[Part]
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
        self._users: dict[str, int] = {}
        self._namesakes: dict[str, int] = {}
        self._best: dict[IndexedFile, list[tuple[float, str]]] = {}

    def of(self, reader: Reader, files: Sequence[IndexedFile]) -> _Best:
        index = self._index
        if index.changes - self._counted_at > _STALE_SHARE * len(index.files):
            self._counted_at, self._best = index.changes, {}
            at_least = 1 + 2 * (len(index.files) > _LARGE_TREE_FILES)
            self._users = {
                token: count for token, count in reader.database.token_counts("@", at_least) if token[-2:] != "@@"
            }
            self._namesakes = {}
        new = {file.id: file for file in files if file not in self._best}
        for file, keys in reader.database.main_keys(new) if new else ():
            self._best[new[file]] = heapq.nlargest(_KEPT_OF_A_FILE, self._counted(reader, new[file], keys.split()))
        return self._best

    def _counted(self, reader: Reader, file: IndexedFile, keys: Iterable[str]) -> Iterable[tuple[float, str]]:
        """An import counts if it names the file or a folder above it. Namesakes share the uses that name no module."""
        *folders, name = file.path.split("/")
        modules = {key_of(each) for each in (*(folders[-3:] or [os.path.basename(self._index.root)]), stem_of(name))}
        users = self._users
        for key in keys:
            plain = used_token(key)
            count: float = sum(users.get(plain + module, 0) for module in modules)
            if plain in users:
                if key not in self._namesakes:
                    self._namesakes[key] = reader.database.rows_with(defined_token(key)).count(",") + 1
                count += users[plain] / self._namesakes[key] ** 2
            yield count, key


def overview_of(reader: Reader, popularity: Popularity, touched: Collection[str], count: int) -> Overview:
    """`count` is how many signatures are wanted."""
    files = list(reader.files.values())
    groups = _grouped(files)
    best = popularity.of(reader, [file for file in files if file.role in _ROLE_WEIGHTS])
    ranked: list[tuple[float, int, _Choice]] = []
    for position, group in enumerate(groups.values()):
        top = heapq.nlargest(count, _choices(group, best, touched, count), key=lambda each: each.score)
        # Each further one of a part counts for less, so that small parts are shown too.
        ranked += ((each.score / math.sqrt(1 + rank), position, each) for rank, each in enumerate(top))
    signatures: list[tuple[int, Signature]] = []
    for _, position, (_, file, key, users) in heapq.nlargest(count, ranked, key=lambda each: each[0]):
        found = (each for each in reader.outline(file).symbols if each.depth < 3 and key_of(each.name) == key)
        if symbol := min(found, key=_plainness, default=None):
            signatures.append((position, Signature(file, symbol, round(users))))
    parts = [
        Part(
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
    defining = (file for file in files if best.get(file))
    for file in heapq.nlargest(count, defining, key=lambda each: _score(each, best[each][0][0], touched)):
        for rank, (users, key) in enumerate(best[file]):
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
