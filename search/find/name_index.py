"""A fixed set of paths, arranged to be found by name, and the tiers in which they answer a query."""

import string
from array import array
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import add
from typing import NamedTuple

import frizbee

from ...base.kernel.lists import Hashes
from ...base.patterns.unicode import Composed, composed
from ...base.wording import printable
from .fuzzy_list import FuzzyList, Scored

_TYPED = string.ascii_lowercase + string.digits + "."
_MIN_TYPO_LENGTH = 4
_MAX_TYPO_LENGTH = 64
_MAX_COMPARED = 100
_PATHS_AT_ONCE = 4096


class NameQuery(NamedTuple):
    """A query, composed and in lower case. Its last word is for the file's name, and those before are `folders`."""

    typed: str
    words: list[str]
    folders: list[str]
    name: str

    @classmethod
    def of(cls, typed_words: list[str]) -> "NameQuery":
        words = [composed(printable(word)).lower() for word in typed_words]
        *folders, name = [piece for word in words for piece in word.split("/") if piece] or [""]
        return cls(composed("/".join(typed_words)), words, folders, name)


def tie_order(path: str) -> tuple[int, int, str]:
    """Among equals, the shorter name comes first and then the shallower file."""
    name = path[path.rfind("/") + 1 :]
    return len(_stem(name)), path.count("/"), path


class NameIndex:
    """Paths that can be looked up by name, exactly or loosely.

    It takes them sorted and keeps them by `tie_order`, so that a matcher's best few have our order of ties.
    """

    def __init__(self, paths: list[str], prefix: str) -> None:
        self.paths = sorted(paths, key=lambda path: len(_stem(path.rpartition("/")[2])) << 16 | path.count("/"))
        # No method, whose cycle would keep a replaced index's memory until a full collection.
        self._relative = relative_at = partial(_relative, self.paths, prefix)
        self._whole = FuzzyList(relative_at)
        self._names = FuzzyList(lambda position: relative_at(position).rpartition("/")[2])
        # The hashes of each squeezed name and stem, alone and after its folder.
        hashes = array("q")
        for start in range(0, len(paths), _PATHS_AT_ONCE):
            some = self.paths[start : start + _PATHS_AT_ONCE]
            text = composed(printable("\0".join([path.removeprefix(prefix) for path in some] if prefix else some)))
            relative = text.split("\0")
            self._whole.extend(relative)
            self._names.extend([path.rpartition("/")[2] for path in relative])
            split = [path.rpartition("/") for path in squeezed(text).split("\0")]
            folders = [folder.rpartition("/")[2] for folder, _, _ in split]
            names = [name for _, _, name in split]
            stems = list(map(_stem, names))
            keys = zip(names, stems, map(add, folders, names), map(add, folders, stems), strict=True)
            hashes.extend(map(hash, chain.from_iterable(keys)))
        self._hashes = Hashes(hashes)

    def tiers(self, wanted: NameQuery, limit: int) -> list[Callable[[], Scored]]:
        """Best first. Each gives at least its `limit` best."""
        return [
            lambda: self._exact(wanted, limit),
            lambda: self._respelled(wanted, limit),
            lambda: self._containing(wanted, limit),
            lambda: self._one_typo(wanted, limit),
            lambda: self._scattered(wanted, limit, lambda _: 0),
            lambda: self._scattered(wanted, limit, lambda word: min(2, len(word) // 4)),
        ]

    def _exact(self, wanted: NameQuery, limit: int) -> Scored:
        """The name or the stem is the query's last word. Better if the path ends as typed, and best if it is that."""
        ending = "/".join(["", *wanted.folders, wanted.name])
        found: Scored = []
        for position in self._within(wanted.folders, self._with_keys([squeezed(wanted.name)]), len(self.paths)):
            typed_path = "/" + self._relative(position)
            path = typed_path.lower()
            folder, _, name = path.rpartition("/")
            stem = _stem(name)
            if wanted.name in (name, stem):
                as_typed = typed_path.endswith("/" + wanted.typed) or f"/{wanted.typed}." in typed_path
                score = 2000 if wanted.folders and path == ending else 0
                if path.endswith(ending) or f"{folder}/{stem}".endswith(ending):
                    score += 1000
                # Among thousands of Makefiles such small differences are not worth a look at each.
                if len(found) < _MAX_COMPARED:
                    score += (2 if name == wanted.name else 0) + (1 if as_typed else 0)
                found.append((position, score))
                if not wanted.folders and len(found) >= max(limit, _MAX_COMPARED):
                    break
        return found

    def _respelled(self, wanted: NameQuery, limit: int) -> Scored:
        """The same but for separators, with or without the file's folder in front: `UserService`, `ext4inode`."""
        pieces = [*wanted.folders, wanted.name]
        found: Scored = []
        for count in range(1, min(4, len(pieces)) + 1):
            positions = self._with_keys([squeezed("".join(pieces[-count:]))])
            found += [(position, 1000 * count) for position in self._within(pieces[:-count], positions, limit)]
        return found

    def _containing(self, wanted: NameQuery, limit: int) -> Scored:
        if not wanted.folders:
            return self._names.match([frizbee.Pattern(wanted.name, matching="substring")], limit)
        return self._whole.match([frizbee.Pattern(word, matching="substring") for word in wanted.words], limit)

    def _one_typo(self, wanted: NameQuery, limit: int) -> Scored:
        pieces = [*wanted.folders, wanted.name]
        found: Scored = []
        for count in range(1, min(2, len(pieces)) + 1):
            text = squeezed("".join(pieces[-count:]))
            if _MIN_TYPO_LENGTH <= len(text) <= _MAX_TYPO_LENGTH:
                for score, variants in enumerate(_typos_of(text)):
                    positions = self._within(pieces[:-count], self._with_keys(variants), limit)
                    found += [(position, 1000 * count + score) for position in positions]
        return found

    def _scattered(self, wanted: NameQuery, limit: int, typos: Callable[[str], int]) -> Scored:
        return self._whole.match([frizbee.Pattern(word, max_typos=typos(word)) for word in wanted.words], limit)

    def _within(self, folders: list[str], positions: list[int], limit: int) -> list[int]:
        if not folders:
            return positions[:limit]
        paths, last = self.paths, folders[-1]
        positions = [each for each in positions if last in paths[each].lower() or not last.isascii()]
        return [each for each in positions if _in_order(folders, self._relative(each).lower().rpartition("/")[0])]

    def _with_keys(self, keys: list[str]) -> list[int]:
        return sorted({position // 4 for position in self._hashes.positions_of(map(hash, keys))})


def _relative(paths: list[str], prefix: str, position: int) -> str:
    return composed(printable(paths[position].removeprefix(prefix)))


def positions_in(names: list[str], wanted: NameQuery) -> list[list[int]]:
    """The characters to highlight in each path as it is printed."""
    positions = [set[int]() for _ in names]
    wide = {index: Composed(name) for index, name in enumerate(names) if not name.isascii()}
    spellings = [wide[index].text if index in wide else name for index, name in enumerate(names)]
    for word in wanted.words:
        matcher = frizbee.Matcher(word, max_typos=2, casing="ignore")
        for name, marked in zip(spellings, positions, strict=True):
            if name.isascii() and (start := name.lower().rfind(word)) >= 0:
                marked.update(range(start, start + len(word)))
            elif found := matcher.match_one_indices(name, 0):
                # frizbee counts bytes.
                characters = (len(name.encode()[:index].decode(errors="ignore")) for index in found.indices)
                marked.update(found.indices if name.isascii() else characters)
    for index, name in wide.items():
        positions[index] = {
            at for each in positions[index] for at in range(name.original(each), name.original(each + 1))
        }
    return list(map(sorted, positions))


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def squeezed(text: str) -> str:
    """`getUser`, `get_user` and `get user` are alike."""
    return text.lower().replace("_", "").replace("-", "").replace(" ", "")


def _in_order(pieces: list[str], folder: str) -> bool:
    position = 0
    for piece in pieces:
        position = folder.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


def _typos_of(text: str) -> list[list[str]]:
    """What was meant if a character is wrong, extra, missing or swapped. The later kinds are the less ambiguous."""
    cuts = [(text[:cut], text[cut:]) for cut in range(len(text) + 1)]
    return [
        [left + other + right[1:] for left, right in cuts[:-1] for other in _TYPED],
        [left + right[1:] for left, right in cuts[:-1]],
        [left + other + right for left, right in cuts for other in _TYPED],
        [left + right[1] + right[0] + right[2:] for left, right in cuts[:-2]],
    ]
