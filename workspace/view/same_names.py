"""Finding the name under which a folder really holds a file, so that one file has one path.

Names that Unicode calls equivalent look alike, and are one name on every volume. Names that differ in
case are one only where the volume opens the same file for both.
"""

import os
from functools import lru_cache
from unicodedata import normalize

from ...base.system.files import signature


def stored_name(folder: str, name: str) -> str:
    """`name` itself if the folder has no entry that it stands for, or several."""
    if _exists(folder, name):
        others = {name.swapcase()} if name.isascii() else {name.swapcase(), *_normal_forms(name)}
        may_be_misspelled = any(_exists(folder, other) for other in others - {name})
        if not may_be_misspelled or name in _remembered_names(folder, signature(folder)):
            return name
    elif name.isascii():
        return name
    matches = equivalents(folder, name)
    return matches[0] if len(matches) == 1 else name


def equivalents(folder: str, name: str) -> list[str]:
    """The folder's entries that `name` can stand for. An exact one is the only one."""
    names = _names(folder)
    if name in names:
        return [name]
    folded, composed = _folded(name), normalize("NFC", name)
    alike = sorted(each for each in names if _folded(each) == folded)
    if twins := [each for each in alike if normalize("NFC", each) == composed]:
        return twins
    return [each for each in alike if each.swapcase() not in names and _exists(folder, each.swapcase())]


def _exists(folder: str, name: str) -> bool:
    return os.access(f"{folder}/{name}", os.F_OK, follow_symlinks=False)


def _normal_forms(name: str) -> tuple[str, str]:
    return normalize("NFC", name), normalize("NFD", name)


def _folded(name: str) -> str:
    return normalize("NFD", normalize("NFD", name).casefold())


def _names(folder: str) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder or "/"))
    except OSError:
        return frozenset()


@lru_cache(256)
def _remembered_names(folder: str, _signature: object) -> frozenset[str]:
    """Where case is ignored, every request would otherwise list every folder on its path."""
    return _names(folder)
