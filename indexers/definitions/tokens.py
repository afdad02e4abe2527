"""How a file is filed in FTS5.

FTS5's own ranking visits every occurrence of a word, which takes seconds in a large tree. So it keeps no positions
here. A file has a row for each slot instead, and the slot that holds a term says how much the term counts in the file.
A row's number is the file's and then the slot's.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ...base.kernel.lists import SLOTS
from ..symbols.symbol import Symbol
from ..symbols.uses import Import, Uses
from .words import key_of, terms_in

SLOT_BITS = SLOTS.bit_length() - 1
# By how much of the text, and of the defined names, the term makes up.
TEXT_SLOTS, NAME_SLOTS = range(8), range(8, 12)
FILE_NAME_SLOT, FOLDER_SLOT, KEY_SLOT = 12, 13, 14
SIGNS = "=@#"
# The name under which a module is filed that is imported whole.
WHOLE = "default"
# BM25's constants, and the sizes that stand in for its averages so that no file's rows depend on another file.
_SATURATION, _LENGTH_SHARE = 2.0, 0.6
_USUAL_TERMS, _USUAL_NAME_TERMS = 1200, 60
_MODULE_WORD = re.compile(r"[\w-]+")
_NO_MODULE_WORD = re.compile(r"v\d+|[cm]?[jt]sx?|h|hpp|index")


def defined_token(key: str) -> str:
    return f"={key}"


def used_token(key: str, source: str = "") -> str:
    """`source` is the key of the module that the name is taken from, or "@" if it is taken from a value."""
    return f"@{key}@{source}"


def module_token(key: str) -> str:
    """For a file that has this name, or is in a folder that has."""
    return f"#{key}"


def module_word(module: str) -> str:
    """The last word of a module's name that tells anything: `b` of `a.b`, of `../b/index.js` and of `a/b/v2`."""
    words = _MODULE_WORD.findall(module)
    return next((word for word in reversed(words) if not _NO_MODULE_WORD.fullmatch(word)), "".join(words[-1:]))


def bound_name(imported: Import) -> str:
    return imported.alias or imported.name.rpartition("::")[2] or module_word(imported.module)


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[: name.rfind(".")] if "." in name[1:] else name


def slots_of(path: str, text_terms: Counter[str], name_terms: Counter[str], keys: Iterable[str]) -> list[str]:
    folder = path.rpartition("/")[0]
    modules = (key_of(name) for name in (stem_of(path).partition(".")[0], folder.rpartition("/")[2]))
    return [
        *_by_weight(text_terms, _USUAL_TERMS, len(TEXT_SLOTS)),
        *_by_weight(name_terms, _USUAL_NAME_TERMS, len(NAME_SLOTS)),
        " ".join(terms_in(stem_of(path))),
        " ".join(terms_in(folder)),
        " ".join([*keys, *map(module_token, modules)]),
    ]


def used_tokens(uses: Uses, symbols: Sequence[Symbol], sees_other_files: bool) -> set[str]:
    """`sees_other_files` says that a name which is not imported may be another file's all the same."""
    sources = {bound_name(each): each for each in uses.imports}
    tokens = {used_token(key_of(each.name), _source_key(each.module)) for each in uses.imports if each.name}
    tokens |= {used_token(WHOLE, _source_key(each.module)) for each in uses.imports if each.alias and not each.name}
    own = {symbol.name for symbol in symbols}
    for name, receiver in {(each.name, each.receiver) for each in uses.references}:
        if imported := sources.get(receiver or name):
            source = key_of(imported.name) if receiver and imported.name else _source_key(imported.module)
        else:
            source = "" if sees_other_files and not receiver and name not in own else "@"
        tokens.add(used_token(key_of(name), source))
    return tokens


def _source_key(module: str) -> str:
    return key_of(word) if (word := module_word(module)) else ""


def _by_weight(counts: Counter[str], usual: int, slots: int) -> list[str]:
    half = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * counts.total() / usual)
    groups: list[list[str]] = [[] for _ in range(slots)]
    for term, count in counts.items():
        groups[int(slots * count / (count + half))].append(term)
    return [" ".join(group) for group in groups]
