"""The signatures of blocks, and the bits that a literal sets in them.

A signature has a bit set for the hash of each run of 3 and of 4 bytes in the folded block. It is halved,
by laying one half over the other, for as long as it stays sparse enough, so its width follows its content.

Each bit lets a third of the other blocks through, and a short literal has few runs. So runs of 3 set two bits, and
a group of neighbouring blocks, which share most of their words, also has a summary: all its runs of 3, not halved.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .required_literals import indexed_text

_MAX_WIDTH, _MIN_WIDTH = 2**16, 2**9
SUMMARY_BYTES = _MAX_WIDTH // 8
_GROUP_BLOCKS = 64
# Distinct grams per bit, at most.
_LOAD = 0.72
# A hash is a polynomial in this, in 16 bits, which numpy computes several times faster than a wider one.
_BASE = 8843
# Control characters count as blanks, and the bit that tells ASCII's cases apart is set in every byte.
_BLANK = 32
_COARSE = bytes(max(byte, _BLANK) | _BLANK for byte in range(256))
_MAX_GRAMS = 32
_SHORT = 12
# Large enough to spread numpy's cost per call, and small enough to stay in the processor's cache.
_PIECE_BYTES = 2**17
_PADDING = bytes(3)

Words = NDArray[np.uint64]


class Signatures(NamedTuple):
    """The signatures of some blocks.

    A matrix has a row for each bit of its width, and a bit in that row for each of its blocks.
    """

    matrices: dict[int, NDArray[np.uint8]]
    # A row for each byte of a summary, and a column for each group.
    summaries: NDArray[np.uint8]
    # For each block.
    widths: NDArray[np.intp]
    columns: NDArray[np.intp]
    groups: NDArray[np.intp]


def signature_bits(folded: bytes, widths: NDArray[np.intp]) -> NDArray[np.intp]:
    """What is set wherever the literal occurs, with a row for each width."""
    text, step = folded.translate(_COARSE), len(folded) // _MAX_GRAMS + 1
    threes = _threes(text, step)
    fours = [three * _BASE + fourth for three, fourth in zip(threes, text[3::step], strict=False)]
    hashes = np.array(threes + fours, np.intp)
    rows = hashes & (widths - 1)
    if len(folded) > _SHORT:
        return rows
    short = hashes[: len(threes)]
    return np.concatenate([rows, short // (_MAX_WIDTH // widths) & ~63 | short & 63], axis=1)


def summary_bits(folded: bytes) -> list[int]:
    return _threes(folded.translate(_COARSE), len(folded) // _SHORT + 1)


def _threes(text: bytes, step: int) -> list[int]:
    runs = zip(text[::step], text[1::step], text[2::step], strict=False)
    return [((first * _BASE + second) * _BASE + third) % _MAX_WIDTH for first, second, third in runs]


class SignatureBuilder:
    """Takes blocks one by one, and gives their `Signatures`."""

    def __init__(self) -> None:
        self._waiting: list[bytes] = []
        self._waiting_bytes = 0
        self._blanks = np.full(_PIECE_BYTES + len(_PADDING), _BLANK, np.uint8)
        self._hashes = np.empty((2, _PIECE_BYTES), np.intp)
        self._tables = np.zeros((2, _MAX_WIDTH), np.bool_)
        # The packed tables of each block of the open group.
        self._group: list[NDArray[np.uint8]] = []
        self._summaries: list[Words] = []
        self._widths: list[int] = []
        self._by_width: dict[int, list[Words]] = {}

    def add(self, block: bytes) -> None:
        block = indexed_text(block)
        if self._waiting_bytes + len(block) > _PIECE_BYTES:
            self._sign_waiting()
        self._waiting.append(block)
        self._waiting_bytes += len(block)

    def finish(self) -> Signatures:
        self._sign_waiting()
        self._close_group()
        widths = np.array(self._widths, np.intp)
        columns = np.empty_like(widths)
        for width in self._by_width:
            columns[widths == width] = np.arange(np.count_nonzero(widths == width))
        matrices = {width: _transposed(signatures) for width, signatures in self._by_width.items()}
        summaries = np.array(self._summaries, np.uint64).view(np.uint8).reshape(-1, SUMMARY_BYTES).T.copy()
        return Signatures(matrices, summaries, widths, columns, np.arange(len(widths)) // _GROUP_BLOCKS)

    def _sign_waiting(self) -> None:
        """Small blocks are hashed together, and a large one in pieces."""
        text = np.frombuffer(b"".join([*self._waiting, _PADDING]), np.uint8)
        (threes, fours), (three_hashes, four_hashes) = self._tables, self._hashes
        position = hashed = 0
        for block in self._waiting:
            end = position + len(block)
            while position < end:
                if position == hashed:
                    hashed += _PIECE_BYTES
                    self._hash(text[position : hashed + len(_PADDING)])
                first, count = position % _PIECE_BYTES, min(end, hashed) - position
                threes[three_hashes[first : first + count]] = True
                fours[four_hashes[first : first + count]] = True
                position += count
            self._group.append(np.packbits(self._tables, bitorder="little"))
            self._tables.fill(False)
            if len(self._group) == _GROUP_BLOCKS:
                self._close_group()
        self._waiting, self._waiting_bytes = [], 0

    def _hash(self, piece: NDArray[np.uint8]) -> None:
        blanks = self._blanks[: len(piece)]
        coarse = np.maximum(piece, blanks)
        coarse |= blanks
        text = coarse.astype(np.uint16)
        hashes = text[:-3] * _BASE
        hashes += text[1:-2]
        for row, last in enumerate((text[2:-1], text[3:])):
            hashes *= _BASE
            hashes += last
            self._hashes[row, : len(hashes)] = hashes

    def _close_group(self) -> None:
        if not self._group:
            return
        tables: Words = np.array(self._group).view(np.uint64).reshape(len(self._group), 2, -1)
        threes, fours = tables[:, 0], tables[:, 1]
        self._summaries.append(np.bitwise_or.reduce(threes, 0))
        counts: list[list[int]] = np.bitwise_count(tables).sum(2, np.uint32).tolist()
        widths = [1 << int((2 * three + four) / _LOAD).bit_length() for three, four in counts]
        widths = [min(_MAX_WIDTH, max(_MIN_WIDTH, width)) for width in widths]
        fours |= threes
        for width in set(widths):
            chosen = [position for position, each in enumerate(widths) if each == width]
            signatures: Words = np.bitwise_or.reduce(fours[chosen].reshape(len(chosen), -1, width // 64), 1)
            # The second bit comes from the hash's upper bits, which takes no further pass over the text.
            second = threes[chosen].reshape(-1)
            while second.size > signatures.size:
                second = second[::2] | second[1::2]
            self._by_width.setdefault(width, []).append(signatures | second.reshape(signatures.shape))
        self._widths += widths
        self._group = []


def _transposed(signatures: list[Words]) -> NDArray[np.uint8]:
    """Each square of 8 by 8 bits is mirrored by swapping ever smaller corners, and then whole bytes are moved."""
    words = signatures[0].shape[1]
    octets: Any = np.concatenate([*signatures, np.zeros((-sum(map(len, signatures)) % 8, words), np.uint64)])
    for distance, mask in (4, 0x0F0F0F0F0F0F0F0F), (2, 0x3333333333333333), (1, 0x5555555555555555):
        pairs = octets.reshape(-1, 2, distance * words)
        upper, lower = pairs[:, 0], pairs[:, 1]
        difference = (upper >> distance ^ lower) & mask
        lower ^= difference
        upper ^= difference << distance
    return octets.view(np.uint8).reshape(-1, 8, 8 * words).transpose(2, 1, 0).reshape(64 * words, -1).copy()
