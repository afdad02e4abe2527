"""The forms in which people, compilers and models write a path: `@a.py`, `a.py:1-20`, `file:///a.py`, `"a.py"`.

A form is taken off only while the name, as it stands, is no file.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ...base.uris import path_from_uri
from ...hashline.patch import HEADER

_QUOTED = re.compile(r"""(["'`])(.+)\1""")
# `:12`, `:12:5` and `:12-20` as compilers print them, and `#L12-L20` as forges do.
_LINES = re.compile(r"(.*?[^/])(?::|#L)([0-9]{1,9})(?::[0-9]+)?(?:-L?([0-9]{1,9})(?::[0-9]+)?)?:?")
# Without one, `backup-12:30` is a name.
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]*\Z")
# What starts any other way to name a part of a file: `a.py:1,2`, `a.py::test`, `a.py#intro`, `a.py (lines 1-2)`.
_PART = re.compile(r"[:#]| ?\((?:lines?\b|L[0-9]|[0-9]+[,-][0-9])")
_MAX_NAME_LENGTH = 255
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_WINDOWS_PATH = re.compile(r"(?:[\w.@ -]+[\\/])*[\w.@ -]+\\(?!x[0-9A-Fa-f]{2})\w[\w.@ -]*")


class Lines(NamedTuple):
    """The line numbers that a name carries, as in `a.py:1-20`."""

    first: int
    last: int | None


class PlainName(NamedTuple):
    """A name without its form. `doubt` says why no file may be created under it."""

    name: str
    lines: Lines | None = None
    doubt: str | None = None
    # Whether an `@` was taken off a folder's name. It could also have begun a new folder's, as in `@types/`.
    may_be_scope: bool = False


def plain_name(given: str, place_of: Callable[[str], str]) -> PlainName:
    """`place_of` gives the absolute path of a name that is taken as it stands."""
    plain = PlainName(given)
    for step in (_unwrapped, _without_lines, _without_mention, _doubting_parts, _from_uri, _with_slashes):
        if (simpler := step(plain, place_of)) != plain:
            if os.path.lexists(place_of(plain.name)):
                break
            plain = simpler
    return plain


def _unwrapped(plain: PlainName, _: Callable[[str], str]) -> PlainName:
    name = plain.name.strip() or plain.name
    if quoted := _QUOTED.fullmatch(name):
        name = quoted[2]
    if header := HEADER.fullmatch(name) or HEADER.fullmatch(f"[{name}]"):
        name = header[1]
    return PlainName(name)


def _without_lines(plain: PlainName, place_of: Callable[[str], str]) -> PlainName:
    found = _LINES.fullmatch(plain.name)
    if not found:
        return plain
    name, first, last = found.groups()
    if not _EXTENSION.search(name):
        bare = _from_uri(_without_mention(PlainName(name), place_of), place_of)
        if not os.path.isfile(place_of(bare.name)):
            return plain
    return PlainName(name, Lines(int(first), None if last is None else int(last)))


def _without_mention(plain: PlainName, place_of: Callable[[str], str]) -> PlainName:
    name, rest = plain.name, plain.name[1:]
    if not name.startswith("@") or not rest or os.path.lexists(place_of(name.partition("/")[0])):
        return plain
    top = os.path.dirname(rest) if rest.startswith("/") else rest.partition("/")[0]
    if top != "/" and os.path.lexists(place_of(top)):
        return plain._replace(name=rest, may_be_scope="/" in rest and not rest.startswith("/"))
    return plain._replace(doubt=f"its `@` may be a mention or part of the name. Write {rest.lstrip('/')} or ./{name}")


def _doubting_parts(plain: PlainName, place_of: Callable[[str], str]) -> PlainName:
    if plain.lines:
        return plain
    start = plain.name.rfind("/") + 1
    for part in _PART.finditer(plain.name, start, start + _MAX_NAME_LENGTH):
        file = _from_uri(PlainName(plain.name[: part.start()].rstrip()), place_of).name
        if os.path.isfile(place_of(file)):
            return plain._replace(doubt=f"it may mean a part of {file}. Give that path alone, or use edit for the part")
    return plain


def _from_uri(plain: PlainName, _: Callable[[str], str]) -> PlainName:
    with suppress(ValueError):
        if plain.name.startswith("file:/") and (path := path_from_uri(plain.name)):
            return plain._replace(name=path)
    if _URL.match(plain.name):
        return plain._replace(doubt="it is a URL, and not that of a local file. Give a path")
    return plain


def _with_slashes(plain: PlainName, place_of: Callable[[str], str]) -> PlainName:
    if "\\" not in plain.name or not _WINDOWS_PATH.fullmatch(plain.name):
        return plain
    name = plain.name.replace("\\", "/")
    if os.path.isdir(place_of(os.path.dirname(name))):
        return plain._replace(name=name)
    return plain._replace(doubt=f"its `\\` may separate folders. Write {name}")
