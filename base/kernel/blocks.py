"""Signing, nominating and sifting the blocks of files."""

import ctypes
import os
import struct
from array import array
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_uint32, c_void_p
from functools import lru_cache
from typing import NamedTuple

from .library import FITS, NEW, KernelBuffer, address, function

MAX_NEEDLES, MAX_NEEDLE_LENGTH = 32, 64
ALL_LINES = 2**32 - 1

_new_signer, _free_signer = function("new_signer", "", NEW), function("free_signer", "v")
_sign_files = function("sign_files", "v*vuuBB", FITS)
_sign_text = function("sign_text", "vuvzB", FITS)
_finish_signing = function("finish_signing", "vB", FITS)
_nominate = function("nominate", "*vzvzvB", FITS)
_mark_owners = function("mark_owners", "**u*")
_sift_text = function("sift_text", "*vzBB", FITS)
_sift_blocks = function("sift_blocks", "**vv*uuBBBB", FITS)


class Columns(NamedTuple):
    """Files in path order, and their blocks. A span is three numbers: start, end and first line."""

    names: memoryview
    name_starts: memoryview
    first_blocks: memoryview
    owners: memoryview
    stamps: memoryview
    kinds: memoryview
    spans: memoryview


class Table(ctypes.Structure):
    """The kernel's view of some columns, and of the tiles that hold their blocks' signatures."""

    _fields_ = (
        *((name, c_void_p) for name in Columns._fields),
        *((name, c_uint32) for name in ("names_size", "files", "blocks")),
    )

    def __init__(self, columns: Columns, tiles: memoryview | bytes = b"") -> None:
        super().__init__(*map(address, columns), len(columns.names), len(columns.kinds), len(columns.owners))
        self._kept, self._tiles = (columns, tiles), (address(tiles), len(tiles))

    def nominate(self, plan: bytes, files: int) -> memoryview:
        """The blocks of those files that may meet the plan, in order."""
        blocks = KernelBuffer()
        _nominate(self, *self._tiles, plan, len(plan), files.to_bytes(self.files // 8 + 1, "little"), blocks)
        return memoryview(blocks.take()).cast("I")

    def owners_of(self, blocks: memoryview) -> int:
        """The files that have any of those nominated blocks."""
        bits = array("B", bytes(self.files // 8 + 1))
        _mark_owners(self, blocks, len(blocks), bits)
        return int.from_bytes(bits, "little")


def plan_of(sign: bytes, content: bytes) -> bytes:
    """`"` and a literal, or else `&` or `|` and the plans of which all or any must be met."""
    return struct.pack("=cI", sign, len(content)) + content


class Sifted(NamedTuple):
    """The lines that passed a sieve, as one text, and as spans in their files."""

    # How many of the blocks were read.
    blocks: int
    # The positions of the files that have any, and of those that were left unread, which have no text.
    files: "array[int]"
    are_ascii: "array[int]"
    # Where each file's part of the three below starts, and then where the last ends. A span is three numbers.
    span_starts: "array[int]"
    text_starts: "array[int]"
    whole_starts: "array[int]"
    spans: "array[int]"
    text: bytes
    wholes: bytes


class Sieve(ctypes.Structure):
    """Lets through the lines that hold one of some needles, or every line if there are none.

    A needle gives the bytes that may stand at each of its offsets, the rarest first. A line end may stand
    only at the last of several.
    """

    _fields_ = (
        ("needles", c_char_p),
        ("count", c_uint32),
        ("ascii_count", c_uint32),
        ("keeps_files", c_bool),
        ("is_dropped", c_bool),
    )

    def __init__(self, needles: Sequence[Sequence[tuple[int, bytes]]] = ()) -> None:
        assert len(needles) <= MAX_NEEDLES and all(0 < len(each) <= MAX_NEEDLE_LENGTH for each in needles)
        # Those that ASCII text cannot hold come last.
        encoded = sorted(
            (
                any(min(members) > 127 for _, members in needle),
                bytes([len(needle)]) + b"".join([_probe(*each) for each in needle]),
            )
            for needle in needles
        )
        self._encoded = b"".join(each for _, each in encoded)
        super().__init__(self._encoded, len(encoded), sum(not wide for wide, _ in encoded))

    def twin(self) -> "Sieve":
        """One that can be dropped by itself."""
        twin = Sieve()
        twin.needles, twin.count, twin.ascii_count = self._encoded, self.count, self.ascii_count
        twin.keeps_files = self.keeps_files
        return twin

    def lines_in(self, text: bytes) -> "tuple[bytes, array[int]]":
        """Those that pass, as one text and as spans."""
        spans, lines = KernelBuffer(), KernelBuffer()
        _sift_text(self, text, len(text), spans, lines)
        return lines.take(), spans.take_numbers()

    def sift(self, table: Table, root: str, blocks: memoryview, max_lines: int = ALL_LINES, threads: int = 1) -> Sifted:
        """Reads blocks that the table has nominated, a file at a time, until `max_lines` have passed."""
        files, spans, text, wholes = buffers = KernelBuffer(), KernelBuffer(), KernelBuffer(), KernelBuffer()
        count = array("I", [len(blocks)])
        _sift_blocks(self, table, os.fsencode(root), blocks.tobytes(), count, max_lines, threads, *buffers)
        ends = 0, spans.size // 12, text.size, wholes.size
        numbers = files.take_numbers() + array("I", ends)
        starts = numbers[1::5], numbers[2::5], numbers[3::5]
        return Sifted(
            count[0], numbers[:-4:5], numbers[4::5], *starts, spans.take_numbers(), text.take(), wholes.take()
        )


@lru_cache(maxsize=4096)
def _probe(offset: int, members: bytes) -> bytes:
    assert offset < MAX_NEEDLE_LENGTH
    bits = bytearray(32)
    for byte in members:
        bits[byte % 16 + byte // 128 * 16] |= 1 << byte // 16 % 8
    return bytes([*bits, offset])


class Signer:
    """Signs blocks, for one thread. Finished tiles gather in `tiles`."""

    def __init__(self) -> None:
        self.tiles = KernelBuffer()
        self._signer = _new_signer()

    def sign_files(self, table: Table, root: str, first: int, end: int) -> list[bytes]:
        """Signs those that need no decoding. Gives, for each of them that is not ASCII, the text that is not."""
        wide = KernelBuffer()
        _sign_files(self._signer, table, os.fsencode(root), first, end, wide, self.tiles)
        return wide.take().split(b"\0")[:-1]

    def sign_text(self, block: int, text: bytes) -> None:
        _sign_text(self._signer, block, text, len(text), self.tiles)

    def finish(self) -> None:
        _finish_signing(self._signer, self.tiles)

    def close(self) -> None:
        _free_signer(self._signer)
