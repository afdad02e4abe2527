"""Many texts for the fuzzy matcher, most of which the kernel rules out first."""

from collections.abc import Callable

import frizbee

from ...base.kernel.lists import Letters

_PARALLEL_FROM = 20_000
# To copy a text for the matcher costs about as much as its look at this many that it has already.
_COST_OF_A_COPY = 12

# A text's position, and how well it matches.
Scored = list[tuple[int, int]]


class FuzzyList:
    """Texts to match fuzzy patterns against.

    None has a NUL. `text_at` gives one again, as the matcher does not.
    """

    def __init__(self, text_at: Callable[[int], str]) -> None:
        self._text_at = text_at
        self._texts = frizbee.Haystacks()
        self._letters = Letters()

    def extend(self, texts: list[str]) -> None:
        self._letters.extend(texts)
        self._texts.extend(texts)

    def match(self, patterns: list[frizbee.Pattern], limit: int) -> Scored:
        matcher = frizbee.Matcher.from_patterns(patterns, max_items=limit, casing="ignore")
        possible = self._letters.holding([(pattern.needle, pattern.max_typos or 0) for pattern in patterns])
        if len(possible) * _COST_OF_A_COPY < len(self._texts):
            matches = matcher.match_list(list(map(self._text_at, possible)))
            return [(possible[match.index], match.score) for match in matches]
        matches = matcher.match_list_parallel(self._texts, 2 if len(self._texts) >= _PARALLEL_FROM else 1)
        return [(match.index, match.score) for match in matches]
