"""Every file's score for a question's terms, from the index alone. It is BM25, with a score for each field."""

import math
from array import array
from collections.abc import Mapping, Sequence
from operator import mul
from typing import NamedTuple

from ...base.kernel.lists import SLOTS, add_scores
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import FILE_NAME_SLOT, FOLDER_SLOT, NAME_SLOTS, TEXT_SLOTS
from .question import Question

_MAX_TERMS = 40
_IN_TEXT = [(slot + 0.7) / len(TEXT_SLOTS) if slot in TEXT_SLOTS else 0 for slot in range(SLOTS)]
_IN_NAMES = [(slot - NAME_SLOTS[0] + 1) / len(NAME_SLOTS) if slot in NAME_SLOTS else 0 for slot in range(SLOTS)]
_IN_FILE_NAME, _IN_FOLDER = ([float(slot == own) for slot in range(SLOTS)] for own in (FILE_NAME_SLOT, FOLDER_SLOT))
_ANYWHERE = [_IN_TEXT[slot] + (_IN_NAMES[slot] + _IN_FILE_NAME[slot]) / 2 for slot in range(SLOTS)]
_FIELDS = {"text": _IN_TEXT, "names": _IN_NAMES, "file_name": _IN_FILE_NAME, "folder": _IN_FOLDER, "title": _ANYWHERE}


class FileScores(NamedTuple):
    """By field, the sums of all files by id, and what counts as 1. A term weighs more the fewer files have it."""

    sums: dict[str, Sequence[float]]
    units: dict[str, float]
    terms: dict[str, float]

    def of(self, file: int) -> dict[str, float]:
        return {name: self.sums[name][file] / unit for name, unit in self.units.items()}

    def totals(self, weights: Mapping[str, float]) -> list[float]:
        """For each file, its scores times the weights."""
        a, b, c, d, e = (weights[name] / self.units[name] if name in self.units else 0 for name in _FIELDS)
        rows = zip(*self.sums.values(), strict=True)
        return [a * text + b * names + c * name + d * folder + e * title for text, names, name, folder, title in rows]


def file_scores(reader: Reader, question: Question, priors: "array[float]") -> FileScores:
    """`priors` is 0 for a file that does not count. The best file by its text has 1 for that, once weighed by them."""
    terms: dict[str, float] = {}
    size = len(priors)
    scores = array("d", bytes(8 * size * len(_FIELDS)))
    # How rare a term is cannot be known before it is looked up, but a long one tends to be.
    for term in sorted(question.terms, key=lambda each: -question.terms[each] * min(len(each), 8))[:_MAX_TERMS]:
        rows = reader.database.rows_with(term).encode()
        if count := add_scores(rows, priors, (), array("d")):
            terms[term] = question.terms[term] * math.log(1.2 + (len(reader.files) - count + 0.5) / (count + 0.5))
            weights = (terms[term] if name != "title" or term in question.title else 0 for name in _FIELDS)
            impacts = zip(weights, _FIELDS.values(), strict=True)
            add_scores(rows, priors, [weight * impact for weight, slots in impacts for impact in slots], scores)
    sums: dict[str, Sequence[float]] = {name: scores[at * size : (at + 1) * size] for at, name in enumerate(_FIELDS)}

    def best(field: str) -> float:
        return max(map(mul, sums[field], priors))

    best_text, best_term = best("text") or 1.0, max(terms.values(), default=1.0)
    # A path has few words, so it is not held against all that a long report says.
    unit = math.sqrt(max(best_text, best_term) * best_term)
    units = {"text": best_text, "names": max(best("names"), best_text / 2), "file_name": unit, "folder": unit}
    if question.is_report:
        units["title"] = best("title") or 1
    return FileScores(sums, units, terms)
