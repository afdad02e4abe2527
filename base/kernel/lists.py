"""Loops over one entry for each file: masks, lookups among names, and scores."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate

from .library import COUNT, FITS, KernelBuffer, function

# A set of positions: a bit for each.
Mask = int
SLOTS = 16

_set_bits = function("set_bits", "*u*", COUNT, is_short=True)
_follow_links = function("follow_links", "***u*", is_short=True)
_letters_of = function("letters_of", "*u*", is_short=True)
_with_letters = function("with_letters", "*uUu*", COUNT, is_short=True)
_with_word = function("with_word", "*****u", COUNT, is_short=True)
_chain_keys = function("chain_keys", "*u*u*")
_find_keys = function("find_keys", "**u**u*", FITS, is_short=True)
_add_scores = function("add_scores", "**u*u*", COUNT)
_DIGITS = bytes.maketrans(b"\0\1", b"01")


def zeros(kind: str, count: int) -> "array[int]":
    return array(kind, [0]) * count


def mask_where(flags: Iterable[int]) -> Mask:
    return int(bytes(flags).translate(_DIGITS)[::-1] or b"0", 2)


def mask_at(positions: Sequence[int]) -> Mask:
    bits = bytearray(max(positions, default=0) // 8 + 1)
    for position in positions:
        bits[position // 8] |= 1 << position % 8
    return int.from_bytes(bits, "little")


def positions_in(mask: Mask) -> "array[int]":
    """In order."""
    bits, positions = mask.to_bytes((mask.bit_length() // 64 + 1) * 8, "little"), zeros("I", mask.bit_count())
    _set_bits(bits, len(bits), positions)
    return positions


class MaskLinks:
    """Pairs of positions, which lead from one mask to another."""

    def __init__(self, sources: Iterable[int], targets: Iterable[int]) -> None:
        self._sources, self._targets = array("I", sources), array("I", targets)
        assert len(self._sources) == len(self._targets)
        self._sizes = max(self._sources, default=0) // 8 + 1, max(self._targets, default=0) // 8 + 1

    def followed(self, mask: Mask) -> Mask:
        bits, found = (
            mask.to_bytes(max(self._sizes[0], mask.bit_length() // 8 + 1), "little"),
            zeros("B", self._sizes[1]),
        )
        _follow_links(bits, self._sources, self._targets, len(self._sources), found)
        return int.from_bytes(found, "little")


class Letters:
    """Which characters each of many texts holds, in either case. No text holds a NUL."""

    def __init__(self) -> None:
        self._letters, self._texts, self._starts = array("Q"), array("B"), array("I", [0])

    def extend(self, texts: Sequence[str]) -> None:
        encoded = [f"{text}\0".encode().lower() for text in texts]
        self._letters += _letters_in(encoded)
        self._texts.frombytes(b"".join(encoded))
        self._starts.extend(accumulate(map(len, encoded), initial=self._starts.pop()))

    def holding(self, words: Sequence[tuple[str, int]]) -> "array[int]":
        """The texts that may hold each word's characters in order, but for as many as it may have typos."""
        known = [(word.encode("ascii", "ignore").replace(b"\0", b"").lower(), typos) for word, typos in words]
        (wanted,) = _letters_in([b"".join(word for word, _ in known) + b"\0"])
        found = zeros("I", len(self._letters))
        count = _with_letters(self._letters, len(found), wanted, sum(typos for _, typos in words), found)
        for word, typos in known:
            if not typos:
                count = _with_word(self._texts, self._starts, self._letters, word, found, count)
        return found[:count]


def _letters_in(texts: Sequence[bytes]) -> "array[int]":
    letters = zeros("Q", len(texts))
    _letters_of(b"".join(texts), len(texts), letters)
    return letters


class Hashes:
    """Finds where some of many hashes stand. A dict of them would take ten times the memory."""

    def __init__(self, hashes: "array[int]") -> None:
        heads, links = zeros("I", 1 << (len(hashes) // 2).bit_length()), zeros("I", len(hashes))
        _chain_keys(hashes, len(hashes), heads, len(heads), links)
        self._table = hashes, heads, len(heads), links

    def positions_of(self, hashes: Iterable[int]) -> "array[int]":
        wanted, positions = array("q", hashes), KernelBuffer()
        _find_keys(*self._table, wanted, len(wanted), positions)
        return positions.take_numbers()


def add_scores(rows: bytes, priors: "array[float]", impacts: Sequence[float], scores: "array[float]") -> int:
    """`rows` has rising numbers between commas, each of an owner and one of its slots. Those with no prior are ignored.

    `scores` has tables as long as `priors`, and `impacts` says for each table what each slot adds. Gives how many
    owners there were.
    """
    tables = len(scores) // len(priors)
    assert len(impacts) == tables * SLOTS
    return _add_scores(rows, priors, len(priors), array("d", impacts), tables, scores)
