"""Which files answer a question, and which definition in each.

The index scores whole files. The best of those are then scored by their chunks, and the best of these by their text.
"""

import heapq
import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import mul
from typing import NamedTuple

from ...indexers.definitions.chunks import TEXT_LEVELS, Chunk
from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.entry import LEVEL_BITS, FileWords
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import stem_of
from ...indexers.definitions.words import parts_of_name, term_for
from ...workspace.view.view import Snapshot
from .file_scores import file_scores
from .mentions import Mention, mentions_in
from .question import Question
from .weights import Weights, weights_for

_CANDIDATES, _READ_FILES, _READ_CHUNKS = 25, 12, 3
_MAX_CHUNK_TERMS = 16
_IN_NAME_WEIGHT = 0.6
_LEVELS = [
    (level % TEXT_LEVELS + 0.5) / TEXT_LEVELS + _IN_NAME_WEIGHT * (level >= TEXT_LEVELS)
    for level in range(2**LEVEL_BITS)
]
_LARGE_LINES = 2000


class RankedChunk(NamedTuple):
    """A chunk that answers, with its file's score. `line` is one that the question names."""

    file: IndexedFile
    chunk: Chunk
    score: float
    line: int | None = None


class Ranking(NamedTuple):
    """The answers, the best first, and how much each term counted."""

    found: list[RankedChunk]
    terms: dict[str, float]


class Likeness(NamedTuple):
    """What a model makes of the question: the files nearest to it, and for any file each chunk's nearness."""

    nearest: Sequence[IndexedFile]
    of_chunks: Callable[[IndexedFile], Sequence[float] | None]
    # How many files have no vectors yet.
    lacking: int


class _Candidate(NamedTuple):
    """A file with its evidence, and the scores of its chunks by position."""

    file: IndexedFile
    words: FileWords
    evidence: dict[str, float]
    chunks: dict[int, float]
    line: int | None

    def score(self, weights: Weights) -> float:
        return weights.roles[self.file.role] * sum(
            weights.evidence[name] * each for name, each in self.evidence.items()
        )

    def best_chunks(self, count: int) -> list[int]:
        return sorted(self.chunks, key=self.chunks.__getitem__, reverse=True)[:count]


def rank(
    reader: Reader,
    load: Callable[[IndexedFile], Snapshot],
    question: Question,
    limit: int,
    likeness: Likeness | None = None,
) -> Ranking:
    """One chunk of each file, unless there are too few files to fill the limit."""
    if not reader.files:
        return Ranking([], {})
    weights = weights_for(question)
    candidates, terms = _candidates(reader, question, weights, max(_CANDIDATES, 2 * limit), likeness)
    for name in ("chunk", "further_chunks"):
        best = max((each.evidence[name] * weights.roles[each.file.role] for each in candidates), default=0) or 1
        for each in candidates:
            each.evidence[name] /= best
    if likeness:
        _add_meaning(sorted(candidates, key=lambda each: each.score(weights)), likeness)
    for each in heapq.nlargest(_READ_FILES, candidates, key=lambda each: each.score(weights)):
        if question.phrases and each.chunks:
            _add_phrases(each, load(each.file).document.lines, question.phrases)
    return Ranking(_answers(candidates, weights, limit), terms)


def _candidates(
    reader: Reader, question: Question, weights: Weights, count: int, likeness: Likeness | None
) -> tuple[list[_Candidate], dict[str, float]]:
    priors = array("d", [0]) * (max(reader.files) + 1)
    for number, file in reader.files.items():
        priors[number] = weights.roles[file.role]
    scores = file_scores(reader, question, priors)
    terms, rough = scores.terms, scores.totals(weights.evidence)
    mentions = mentions_in(reader, question)
    for file, each in mentions.items():
        rough[file] += weights.evidence["defined"] * each.defined + weights.evidence["place"] * each.place
    chosen = heapq.nlargest(count, compress(range(len(rough)), rough), key=list(map(mul, rough, priors)).__getitem__)
    files = dict.fromkeys([*map(reader.files.__getitem__, chosen), *(likeness.nearest if likeness else ())])
    main = {
        term: [terms[term] * level for level in _LEVELS]
        for term in heapq.nlargest(_MAX_CHUNK_TERMS, terms, key=terms.__getitem__)
    }
    asked = [term for term in terms if len(term) > 2 and question.terms[term] >= 1 + question.is_report]
    candidates: list[_Candidate] = []
    for file in files:
        words, mention = reader.words(file), mentions.get(file.id) or Mention()
        chunks = words.scores(main)
        best, *further = sorted(chunks.values(), reverse=True)[:3] or [0]
        evidence = scores.of(file.id)
        evidence |= {"chunk": best, "further_chunks": sum(further), "defined": mention.defined, "place": mention.place}
        evidence["whole_file_name"] = _share_spelled(file.path, asked)
        evidence["size"] = math.log(1 + min(file.row.lines, _LARGE_LINES), _LARGE_LINES)
        if mention.line and words.count:
            chunks[words.position_of(mention.line)] = 3 * best + 1
        candidates.append(_Candidate(file, words, evidence, chunks, mention.line))
    return candidates, terms


def _share_spelled(path: str, terms: Sequence[str]) -> float:
    """Of the file's name. `urlmap` has no parts to match, so it goes by letters."""
    folder, _, name = path.rpartition("/")
    stem = stem_of(name)
    parts = parts_of_name(folder.rpartition("/")[2] if stem in ("__init__", "index", "mod", "init") else stem)
    letters = sum(len(part) if term_for(part) in terms else _letters_among(part, terms) for part in parts)
    return (letters / (sum(map(len, parts)) or 1)) ** 2


def _letters_among(part: str, terms: Iterable[str]) -> float:
    start = inner = 0
    for term in terms:
        if len(part) > 3 and term.startswith(part):
            return 0.8 * len(part)
        if part.startswith(term):
            start = max(start, len(term))
        elif len(term) > 3 and term in part:
            inner = max(inner, len(term))
    return min(start + inner, len(part))


def _add_phrases(candidate: _Candidate, lines: Sequence[str], phrases: Sequence[str]) -> None:
    """The message that a report quotes is found in the line that raises it."""
    for position in candidate.best_chunks(_READ_CHUNKS):
        first, last, _ = candidate.words.chunk(position)
        text = "\n".join(lines[first - 1 : last]).lower()
        count = sum(phrase in text for phrase in phrases)
        candidate.chunks[position] *= 1 + (share := count / (count + 2))
        candidate.evidence["phrase"] = max(candidate.evidence.get("phrase", 0), share)


def _add_meaning(candidates: Sequence[_Candidate], likeness: Likeness) -> None:
    """They come worst first. A file with no vectors yet, as one that was just changed, keeps about its place."""
    nearness: dict[int, float] = {}
    for file, words, _, chunks, _ in candidates:
        each = likeness.of_chunks(file)
        if each and len(each) <= words.count:
            best = heapq.nlargest(3, range(len(each)), key=each.__getitem__)
            nearness[file.id] = (each[best[0]] + sum(each[position] for position in best) / len(best)) / 2
            top = max(chunks.values(), default=1)
            for position in {*(position for position in chunks if position < len(each)), *best}:
                chunks[position] = chunks.get(position, 0) + top * max(each[position], 0.001)
    if ordered := sorted(nearness.values()):
        low, high = ordered[0], ordered[-1]
        for position, candidate in enumerate(candidates, 1):
            own = nearness.get(candidate.file.id, ordered[(position * len(ordered) - 1) // len(candidates)])
            candidate.evidence["meaning"] = (own - low) / max(high - low, 0.1)


def _answers(candidates: Sequence[_Candidate], weights: Weights, limit: int) -> list[RankedChunk]:
    found: list[RankedChunk] = []
    further: list[RankedChunk] = []
    for candidate in candidates:
        file, words, _, chunks, line = candidate
        score = candidate.score(weights)
        best, *others = candidate.best_chunks(limit if len(candidates) < limit else 1) or [0]
        found.append(RankedChunk(file, words.chunk(best) if words.count else Chunk(1, 1, -1), score, line))
        further += (RankedChunk(file, words.chunk(each), score * chunks[each] / chunks[best]) for each in others)
    found.sort(key=_order)
    taken = {(each.file.id, each.chunk.symbol) for each in found}
    for each in sorted(further, key=_order):
        if (key := (each.file.id, each.chunk.symbol)) not in taken:
            taken.add(key)
            found.append(each._replace(score=min(each.score, found[-1].score)))
    return found[:limit]


def _order(found: RankedChunk) -> tuple[float, str, int]:
    return -round(found.score, 9), found.file.path, found.chunk.first
