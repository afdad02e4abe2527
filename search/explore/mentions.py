"""The files that a question points at outright: by a path, a line of a traceback, or a name that they define."""

import math
from collections import defaultdict
from collections.abc import Sequence

from attrs import define

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import stem_of
from ...indexers.definitions.words import key_of
from ...indexers.symbols.symbol import LESSER_KINDS, Symbol
from .question import Place, Question, looks_like_code

# A name that more files define, or a path that more files end in, points at none.
_MAX_FILES = 8
_MAX_OUTLINES = 25


@define
class Mention:
    """How strongly a file is pointed at, from 0 to 1, and the line that is pointed at most."""

    defined: float = 0
    place: float = 0
    line: int | None = None
    _strongest: float = 0

    def point(self, line: int | None, strength: float) -> None:
        if line and strength > self._strongest:
            self.line, self._strongest = line, strength


def mentions_in(reader: Reader, question: Question) -> dict[int, Mention]:
    mentions = defaultdict[int, Mention](Mention)
    for place in question.places:
        files, share = _ending_in(reader, place.parts)
        for file in files:
            strength = place.weight * share
            mentions[file.id].place += strength
            mentions[file.id].point(_line_of(reader, file, place), 2 * strength)
    outlines = 0
    for name, weight in question.names.items():
        files = _definers(reader, name) if outlines < _MAX_OUTLINES else []
        outlines += len(files)
        found = [(file, symbol) for file in files if (symbol := _definition(reader, file, name))]
        for file, symbol in found:
            strength = weight * _worth(name, symbol) / len(found)
            mentions[file.id].defined += strength
            mentions[file.id].point(None if question.is_report or len(question.terms) > 6 else symbol.line, strength)
        modules, share = _ending_in(reader, name, is_module=True) if len(name) > 1 and not found else ([], 0)
        for file in modules:
            mentions[file.id].place += share / 2
    for each in mentions.values():
        each.defined, each.place = 1 - math.exp(-each.defined), min(each.place, 1)
    return mentions


def _ending_in(reader: Reader, parts: Sequence[str], *, is_module: bool = False) -> tuple[list[IndexedFile], float]:
    """The files whose paths have the longest ending in common with this one, and how far each can be believed."""
    shared: dict[int, list[IndexedFile]] = {}
    for file in reader.named(parts[-1].lstrip(".").partition(".")[0]):
        own = file.path.split("/")
        if is_module:
            own[-1:] = [] if stem_of(file.path) == "__init__" else [stem_of(file.path)]
        pairs = list(zip(reversed(own), reversed(parts), strict=False))
        count = next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))
        if count > is_module:
            # A library's `utils.py` is not the project's, if their folders differ.
            shared.setdefault(2 * count + (count == len(pairs)), []).append(file)
    longest = max(shared, default=0)
    files = shared.get(longest, [])
    return (files, (1 if longest > 2 else 0.3) / len(files)) if 0 < len(files) <= _MAX_FILES else ([], 0)


def _line_of(reader: Reader, file: IndexedFile, place: Place) -> int | None:
    """A report may be of another version, so a function's name counts for more than its line."""
    name = place.function and place.function.replace("#", ".").rpartition(".")[2]
    functions = reader.outline(file).named(name) if name else []
    if functions and not any(each.first_line <= (place.line or 0) <= each.end_line for each in functions):
        return min(functions, key=lambda each: abs(each.line - (place.line or 0))).line
    return place.line if place.line and place.line <= file.row.lines else None


def _definers(reader: Reader, name: Sequence[str]) -> list[IndexedFile]:
    files = [file for file in reader.defining(name[-1]) if file.role in ("code", "settings")]
    if len(files) > 1 and len(name) > 1:
        owners = {file.id for file in (*reader.defining(name[-2]), *reader.named(name[-2]))}
        files = [file for file in files if file.id in owners] or files
    return files if len(files) <= _MAX_FILES else []


def _definition(reader: Reader, file: IndexedFile, name: Sequence[str]) -> Symbol | None:
    return max(reader.outline(file).named(name[-1]), key=lambda each: _worth(name, each), default=None)


def _worth(name: Sequence[str], symbol: Symbol) -> float:
    is_qualified = len(name) > 1 and key_of(name[-2]) in key_of(symbol.qualified.removesuffix(symbol.name))
    is_telling = is_qualified or looks_like_code(name[-1]) or (name[-1][0].isupper() and not symbol.depth)
    return (1.0 if is_telling else 0.3) * (0.4 if symbol.kind in LESSER_KINDS else 1.0)
