"""Which files to index first, where a question comes long before the index is whole."""

import heapq
from collections.abc import Collection, Iterator

from ...workspace.call import Call
from ..search import Search
from .question import Question

_MAX_NAMES, _MAX_FILES_OF_A_NAME = 3, 100
_MAX_TERMS, _MAX_BY_PATH = 12, 200


def likely_files(
    search: Search, call: Call, question: Question, name: str | None, due: Collection[str]
) -> Iterator[str]:
    """Those that the question names, that hold its names, and whose paths have its words."""
    endings = tuple("/" + "/".join(place.parts[-2:]) for place in question.places)
    yield from (path for path in due if endings and f"/{path}".endswith(endings))
    words = [parts[-1] for parts in question.names] or ([name] if name else [])
    for word in words[:_MAX_NAMES]:
        yield from search.matching_files(call, word, word=True, max_files=_MAX_FILES_OF_A_NAME).paths
    terms = [term for term in question.terms if len(term) > 2][:_MAX_TERMS]
    lowered = [(path, path.lower()) for path in due] if terms else []
    scores: dict[str, float] = {}
    for term in terms:
        holding = [path for path, text in lowered if term in text]
        scores |= {path: scores.get(path, 0) + 1 / (len(holding) + 10) ** 0.25 for path in holding}
    yield from heapq.nlargest(_MAX_BY_PATH, scores, key=lambda path: (scores[path], -len(path)))
