"""Every file's score for a question's terms, from the index alone. It is BM25, with a score for each field."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import FILE_NAME_SLOT, FOLDER_SLOT, NAME_SLOTS, SLOT_BITS, TEXT_SLOTS
from .question import Question

Scores = NDArray[np.float64]

_MAX_TERMS = 40
_SLOTS = np.arange(2**SLOT_BITS)
_IN_TEXT = np.where(np.isin(_SLOTS, TEXT_SLOTS), (_SLOTS + 0.7) / len(TEXT_SLOTS), 0)
_IN_NAMES = np.where(np.isin(_SLOTS, NAME_SLOTS), (_SLOTS - NAME_SLOTS[0] + 1) / len(NAME_SLOTS), 0)
_IN_FILE_NAME, _IN_FOLDER = (np.where(slot == _SLOTS, 1.0, 0) for slot in (FILE_NAME_SLOT, FOLDER_SLOT))
_ANYWHERE = _IN_TEXT + (_IN_NAMES + _IN_FILE_NAME) / 2


class FileScores(NamedTuple):
    """By field, the scores of all files by id. A term's weight is greater the fewer files have it."""

    fields: dict[str, Scores]
    terms: dict[str, float]


def file_scores(reader: Reader, question: Question, priors: Scores) -> FileScores:
    """`priors` is 0 for a file that does not count. The best file by its text has 1 for that, once weighed by them."""
    terms: dict[str, float] = {}
    rows: list[NDArray[np.int64]] = []
    # How rare a term is cannot be known before it is looked up, but a long one tends to be.
    for term in sorted(question.terms, key=lambda each: -question.terms[each] * min(len(each), 8))[:_MAX_TERMS]:
        own = reader.rows_with(term)
        own = own[: np.searchsorted(own, len(priors) << SLOT_BITS)]
        if len(own := own[priors[own >> SLOT_BITS] > 0]):
            count = 1 + np.count_nonzero(own[1:] >> SLOT_BITS != own[:-1] >> SLOT_BITS)
            terms[term] = question.terms[term] * math.log(1.2 + (len(reader.files) - count + 0.5) / (count + 0.5))
            rows.append(own)
    everything, sizes = np.concatenate([np.zeros(0, np.int64), *rows]), list(map(len, rows))
    files, slots = everything >> SLOT_BITS, everything & len(_SLOTS) - 1
    weights = np.repeat(list(terms.values()), sizes)

    def field(impacts: Scores, weights: Scores = weights) -> Scores:
        return np.bincount(files, weights * impacts[slots], len(priors)).astype(np.float64)

    text, names = field(_IN_TEXT), field(_IN_NAMES)
    best_text, best_term = (text * priors).max() or 1.0, max(terms.values(), default=1.0)
    # A path has few words, so it is not held against all that a long report says.
    unit = math.sqrt(max(best_text, best_term) * best_term)
    fields = {
        "text": text / best_text,
        "names": names / max((names * priors).max(), best_text / 2),
        "file_name": field(_IN_FILE_NAME) / unit,
        "folder": field(_IN_FOLDER) / unit,
    }
    if question.is_report:
        title = field(
            _ANYWHERE, np.repeat([weight * (term in question.title) for term, weight in terms.items()], sizes)
        )
        fields["title"] = title / ((title * priors).max() or 1)
    return FileScores(fields, terms)
