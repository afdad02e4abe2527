"""Which globs can name the same path, whether or not it exists yet.

A glob covers all that lies below its matches, so strictly `*.py` and `*.md` share `a.py/b.md`. Hence a last name with
an extension is taken for a file, unless the disk, a final slash or another glob has that name as a folder.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ....base.errors import InvalidParams
from ....base.kernel.lists import Mask, MaskLinks, mask_at
from ....base.patterns.globs import glob_source
from ....search.scope.constraints import spellings_of
from .automaton import Automaton
from .items import check_count

_WILD = re.compile(rb"[*?\[{]")
_EXTENSION = re.compile(rb".\.[^.*]+\Z", re.DOTALL)
_SOURCE_PIECE = re.compile(rb"\[\^/\]\*?|\[[^\]]*\]|\\x..")
_ANY_BYTE = bytes(range(256))
_BYTES = [bytes([byte]) for byte in _ANY_BYTE]

# Each atom holds the bytes that may stand there, and None is `*`.
_Name = tuple[bytes | None, ...]


class _Shape(NamedTuple):
    """One spelling of a glob, as a sequence of names. None among the names is `**`."""

    glob: int
    names: tuple[_Name | None, ...]
    looks_like_file: bool


class Overlaps:
    """Finds which of many globs can name the same path.

    The globs are as `Globs` takes them. One that ends in a slash is a folder.
    """

    def __init__(self, globs: Sequence[str], root: str) -> None:
        shapes: list[_Shape] = []
        for number, glob in enumerate(globs):
            shapes += (_Shape(number, *shape) for each in spellings_of(glob, "files") for shape in _shapes(each, root))
            check_count(len(shapes))
        patterns = list(_patterns(shapes))
        self._patterns: list[list[Sequence[_Name | None]]] = [[] for _ in globs]
        for shape, pattern in zip(shapes, patterns, strict=True):
            self._patterns[shape.glob].append(pattern)
        self._paths = Automaton[_Name](patterns)
        self._to_globs = MaskLinks(self._paths.ends, [shape.glob for shape in shapes])
        self._all_names = _Names(self._paths, list(self._paths.places))
        self._wild_names = _Names(self._paths, [name for name in self._paths.places if not _is_plain(name)])
        self._places_meeting = lru_cache(1024)(self._find_places)

    def of(self, globs: Iterable[int]) -> Mask:
        """Those that overlap any of these, which are among them."""
        ends = 0
        for pattern in (pattern for glob in globs for pattern in self._patterns[glob]):
            ends |= self._paths.meeting(pattern, self._places_meeting)
        return self._to_globs.followed(ends)

    def _find_places(self, name: _Name) -> int:
        if _is_plain(name):
            return mask_at(self._paths.places[name]) | self._wild_names.places_meeting(name)
        return self._all_names.places_meeting(name)


class _Alphabet:
    """A set of name patterns, which tells those that a given one meets."""

    def __init__(self, names: Iterable[_Name]) -> None:
        self.automaton = Automaton[bytes](names)
        self._masks = [(frozenset(atom), mask_at(at)) for atom, at in self.automaton.places.items()]
        self._places_meeting = cache(self._find_places)

    def meeting(self, name: _Name) -> int:
        return self.automaton.meeting(name, self._places_meeting)

    def _find_places(self, atom: bytes) -> int:
        return sum(mask for members, mask in self._masks if not members.isdisjoint(atom))


class _Names(_Alphabet):
    """A set of name patterns, with the places that they have in paths."""

    def __init__(self, paths: Automaton[_Name], names: list[_Name]) -> None:
        super().__init__(names)
        places = [paths.places[name] for name in names]
        ends = (end for end, some in zip(self.automaton.ends, places, strict=True) for _ in some)
        self._to_places = MaskLinks(ends, (place for some in places for place in some))

    def places_meeting(self, name: _Name) -> int:
        ends = self.meeting(name)
        return ends and self._to_places.followed(ends)


def _patterns(shapes: Sequence[_Shape]) -> Iterator[Sequence[_Name | None]]:
    folders = {name for shape in shapes for name in shape.names[: -1 if shape.looks_like_file else None] if name}
    dotted = _Alphabet(name for name in folders if b"." in name[1:])
    meets_a_folder = cache(dotted.meeting)
    for _, names, looks_like_file in shapes:
        last = names[-1]
        is_whole = last is None or (looks_like_file and last not in folders and not meets_a_folder(last))
        yield names if is_whole else (*names, None)


def _shapes(glob: str, root: str) -> Iterator[tuple[tuple[_Name | None, ...], bool]]:
    path = os.fsencode(posixpath.normpath(glob).lstrip("/"))
    if path == b".":
        yield (None,), False
        return
    parts = path.split(b"/")
    has_extension = not glob.endswith("/") and _EXTENSION.search(parts[-1]) is not None
    is_wild = _WILD.search(path) is not None
    if not is_wild or b"[" in path or b"\\" in path:
        absolute = f"{root}/{os.fsdecode(path)}"
        is_file = not os.path.isdir(absolute) if has_extension else os.path.isfile(absolute)
        yield tuple(map(_plain_name, parts)), is_file
    if not is_wild:
        return
    names: list[_Name | None] = [] if "/" in glob.rstrip("/") else [None]
    for part in parts:
        if len(part) > 1 and not part.strip(b"*"):
            if names[-1:] != [None]:
                names.append(None)
        elif name := _wild_name(part):
            names.append(name)
        elif glob_source(path):
            raise InvalidParams(f"`files` has {glob!r}, with a slash in brackets or after a backslash")
        else:
            return
    yield tuple(names), has_extension


@lru_cache(4096)
def _plain_name(part: bytes) -> _Name:
    return tuple(map(_BYTES.__getitem__, part))


@lru_cache(4096)
def _wild_name(part: bytes) -> _Name:
    """From the expression that guards will match with, so that the two cannot read a glob differently."""
    special = {b"[^/]*": None, b"[^/]": _ANY_BYTE}
    return tuple(
        special[piece] if piece in special else bytes.fromhex(piece.translate(None, b"[]\\x").decode())
        for piece in _SOURCE_PIECE.findall(glob_source(part) or b"")
    )


def _is_plain(name: _Name) -> bool:
    return all(atom is not None and len(atom) == 1 for atom in name)
