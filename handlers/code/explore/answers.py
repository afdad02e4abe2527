"""The reply to a question: for each answer, the row that names it and the lines that matter."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ....base.wording import counted
from ....indexers.definitions.words import spellings_of
from ....indexers.symbols.symbol import Naming, Symbol
from ....search.explore.explorer import Covered
from ....search.explore.ranking import RankedChunk, Ranking
from ....workspace.call import Call
from ...results.explore import AnswerFields
from .page import ExplorePage, PageSection, answer_fields, mark_of

_MAX_TERMS = 12
_LEADING_LINES = 2
_NEAR_LINES = 2


class _Excerpt(NamedTuple):
    """An answer's section, and its lines in the order of their worth."""

    section: PageSection
    lines: Sequence[int]
    score: float


def lay_out_answers(call: Call, page: ExplorePage, covered: Covered, ranking: Ranking) -> list[AnswerFields]:
    """Every answer is named before any gets more lines, and the better get more."""
    main = sorted(ranking.terms, key=lambda term: -ranking.terms[term])[:_MAX_TERMS]
    spellings = {spelling: ranking.terms[term] for term in main for spelling in spellings_of(term)}
    results: list[AnswerFields] = []
    excerpts: list[_Excerpt] = []
    sections: dict[int, PageSection] = {}
    unshown = 0
    for found in ranking.found:
        # A file with no text may not even load, such as a link that leads nowhere.
        text = covered.load(found.file).document.lines if found.file.row.tag else []
        lines = _by_worth(text, found, spellings)
        symbol = _symbol_of(covered, found, lines[0] if lines else 1)
        results.append(answer_fields(call, found.file.path, symbol, found.score))
        if not lines:
            unshown += not page.say(f"[{call.paths.name(found.file.path)}: only its name matches.]")
            continue
        snapshot = covered.load(found.file)
        section = sections.get(found.file.id) or sections.setdefault(found.file.id, page.section(snapshot))
        first = (symbol.line, mark_of(symbol)) if symbol.kind else (lines[0], "")
        if not unshown and page.add(section, *first, keep_free=60):
            excerpts.append(_Excerpt(section, [line for line in lines if line != first[0]], found.score))
        else:
            unshown += 1
    if unshown:
        page.say(f"[{counted(unshown, 'more result')} did not fit. Raise `budget`.]")
    for section, lines, _ in excerpts:
        page.fill(section, lines[:_LEADING_LINES], page.room / 2)
    shares = [each.score**2 / (1 + rank) for rank, each in enumerate(excerpts)]
    for rank, (section, lines, _) in enumerate(excerpts):
        page.fill(section, lines, page.room * shares[rank] / (sum(shares[rank:]) or 1))
    return results


def _by_worth(text: Sequence[str], found: RankedChunk, spellings: Mapping[str, float]) -> list[int]:
    """The chunk's lines. One is worth the terms that it has, and a share of what its neighbours are worth."""
    first, last, position = found.chunk
    lowered = [line[:400].lower() for line in text[first - 1 : last]]
    whole = "\n".join(lowered)
    present = [(spelling, weight) for spelling, weight in spellings.items() if spelling in whole]
    own = [sum([weight for spelling, weight in present if spelling in line]) for line in lowered]
    if found.line and first <= found.line < first + len(own):
        own[found.line - first] = 2 * max(own) + 1
    worth = list(own)
    for at in range(1, len(own)):
        worth[at] = max(worth[at], 0.6 * worth[at - 1])
    for at in range(len(own) - 2, -1, -1):
        worth[at] = max(worth[at], 0.5 * worth[at + 1])
    filled = [at for at, line in enumerate(lowered) if line.strip()]
    inner: Sequence[int] = range(filled[0], filled[-1] + 1) if filled else ()
    # Outside a definition, as among imports, a line that is far from every term adds nothing.
    if position < 0 and found.file.role == "code" and any(own):
        inner = [at for at in inner if any(own[max(at - _NEAR_LINES, 0) : at + _NEAR_LINES + 1])]
    return [first + at for at in sorted(inner, key=lambda at: (not lowered[at].strip() and worth[at] > 0, -worth[at]))]


def _symbol_of(covered: Covered, found: RankedChunk, best_line: int) -> Symbol:
    """A run of lines outside any definition gets a symbol with no kind."""
    first, last, position = found.chunk
    outline = covered.reader.outline(found.file)
    owner = outline.at(position) if position >= 0 else None
    if owner and (first <= owner.line <= last or owner.kind in ("function", "method")):
        return owner
    holding = reversed(outline.around(best_line))
    name = os.path.basename(found.file.path)
    return next(holding, owner) or Symbol(name, name, "", first, last, first, 0, 0, Naming())
