"""Many texts for the fuzzy matcher, with a mask of each one's characters that rules most of them out first."""

import string
from collections.abc import Callable, Sequence

import frizbee
import numpy as np
from numpy.typing import NDArray

_PARALLEL_FROM = 20_000
# To copy a text for the matcher costs about as much as its look at this many that it has already.
_COST_OF_A_COPY = 12
_COUNTED = string.ascii_lowercase + string.digits + "._-"
_BITS = np.zeros(256, np.uint64)
for _position, _character in enumerate(_COUNTED):
    _BITS[[ord(_character), ord(_character.upper())]] = 1 << _position
# The matcher may take a character beyond ASCII for another.
_BITS[128:] = 2 ** len(_COUNTED) - 1

# A text's position, and how well it matches.
Scored = list[tuple[int, int]]


class FuzzyList:
    """Texts to match fuzzy patterns against.

    It must be extended to `count` texts, none with a NUL. `text_at` gives one again, as the matcher does not.
    """

    def __init__(self, count: int, text_at: Callable[[int], str]) -> None:
        self._text_at = text_at
        self._texts = frizbee.Haystacks()
        self._masks = np.empty(count, np.uint64)

    def extend(self, texts: list[str]) -> None:
        self._masks[len(self._texts) :][: len(texts)] = _masks_of(texts)
        self._texts.extend(texts)

    def match(self, patterns: list[frizbee.Pattern], limit: int) -> Scored:
        matcher = frizbee.Matcher.from_patterns(patterns, max_items=limit, casing="ignore")
        possible = self._possible(patterns)
        if len(possible) * _COST_OF_A_COPY < len(self._masks):
            positions: list[int] = possible.tolist()
            matches = matcher.match_list(list(map(self._text_at, positions)))
            return [(positions[match.index], match.score) for match in matches]
        matches = matcher.match_list_parallel(self._texts, 2 if len(self._masks) >= _PARALLEL_FROM else 1)
        return [(match.index, match.score) for match in matches]

    def _possible(self, patterns: list[frizbee.Pattern]) -> NDArray[np.intp]:
        """The texts that lack no more of the patterns' characters than their typos allow."""
        typos = sum(pattern.max_typos or 0 for pattern in patterns)
        typed = "".join(pattern.needle for pattern in patterns)
        wanted = _masks_of(["".join(filter(_COUNTED.__contains__, typed))])[0]
        held = self._masks & wanted
        return np.flatnonzero(np.bitwise_count(held ^ wanted) <= typos if typos else held == wanted)


def _masks_of(texts: Sequence[str]) -> NDArray[np.uint64]:
    data = np.frombuffer("\0".join(["", *texts]).encode(), np.uint8)
    return np.bitwise_or.reduceat(_BITS[data], np.flatnonzero(data == 0))
