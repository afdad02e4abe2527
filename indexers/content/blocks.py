"""Files in path order, cut into the blocks that are nominated and read."""

import os
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, count, groupby, repeat

from ...base.kernel.blocks import Columns, Table, plan_of
from ...base.kernel.lists import Mask, mask_where, positions_in, zeros
from ...base.kernel.stamps import SIZE_MASK
from ...base.limits import FILE_BYTES
from ..files.path_table import PathTable
from .required_literals import LiteralGroup, RequiredLiterals
from .text import Candidate

BLOCK_BYTES = 26 * 2**10
# A file's kind is its position here. The first five may have text, and the kernel knows them by these numbers.
KINDS = ("ascii", "plain", "unread", "decoded", "undecodable", "binary", "nul_bytes", "too_large", "symlink")
ASCII, PLAIN, UNREAD, DECODED, UNDECODABLE = range(5)
_IS_TEXT = bytes(kind <= UNDECODABLE for kind in range(256))
_MAX_PARTS = 12


class FileBlocks:
    """The blocks of some files. Without `tiles`, which hold their signatures, every block is nominated."""

    def __init__(self, paths: list[str], columns: Columns, tiles: memoryview | None = None) -> None:
        # Not their table, which may remember these blocks: the cycle would keep both until a full collection.
        self.paths = paths
        self.columns = columns
        self.for_kernel = Table(columns, b"" if tiles is None else tiles)
        self._is_signed = tiles is not None
        self._text = mask_where(columns.kinds.tobytes().translate(_IS_TEXT))
        # Those of files that searches have shown, by path. A stamp would not do: a write through a map may keep it.
        self.tags: dict[str, str] = {}

    @staticmethod
    def unread(table: PathTable, decoded: Mask, stamps: Sequence[int] | None = None) -> "FileBlocks":
        """With no stamps each file is one block. The kernel leaves those that must be `decoded` to Python."""
        names = os.fsencode("\0".join([*table.paths, ""]))
        sizes = [stamp & SIZE_MASK for stamp in stamps] if stamps else [0] * len(table)
        counts = [-(-size // BLOCK_BYTES) if 0 < size <= FILE_BYTES else 1 for size in sizes]
        kinds = bytearray([UNREAD]) * len(table)
        for position in (*positions_in(decoded), *(at for at, size in enumerate(sizes) if size > FILE_BYTES)):
            kinds[position] = DECODED
        columns = (
            names,
            array("I", accumulate((len(name) + 1 for name in names.split(b"\0")[:-1]), initial=0)),
            array("I", accumulate(counts, initial=0)),
            array("I", chain.from_iterable(map(repeat, count(), counts))),
            array("q", stamps) if stamps else zeros("q", len(table)),
            kinds,
            zeros("I", 3 * sum(counts)),
        )
        return FileBlocks(table.paths, Columns(*map(memoryview, columns)))

    def nominate(self, required: RequiredLiterals, files: Mask, *, within_lines: bool) -> memoryview:
        """In order. Unless a match lies within a line it may take in several blocks, so all of a file's count."""
        if not self._is_signed:
            required = None
        if required and not within_lines:
            required, files = None, self._files_holding(required, files)
        return self.for_kernel.nominate(_plan(required) if required else b"", files & self._text)

    def place_of(self, path: str, blocks: memoryview) -> int:
        """How many of the blocks come before the path."""
        return bisect_left(blocks, self.columns.first_blocks[bisect_left(self.paths, path)])

    def path_of(self, block: int) -> str:
        return self.paths[self.columns.owners[block]]

    def around(self, blocks: memoryview, place: int) -> range:
        """The places of those blocks that are of the same file as the one at this place."""
        file, first_blocks = self.columns.owners[blocks[place]], self.columns.first_blocks
        return range(bisect_left(blocks, first_blocks[file]), bisect_left(blocks, first_blocks[file + 1]))

    def candidates(self, blocks: memoryview) -> Iterator[Candidate]:
        _, _, _, owners, stamps, kinds, spans = self.columns
        for file, own in groupby(blocks, owners.__getitem__):
            runs = [(spans[3 * block], spans[3 * block + 1], spans[3 * block + 2]) for block in own]
            yield Candidate(self.paths[file], stamps[file], runs if kinds[file] <= PLAIN else None)

    def _files_holding(self, required: bytes | LiteralGroup, files: Mask) -> Mask:
        if isinstance(required, bytes):
            return self.for_kernel.owners_of(self.for_kernel.nominate(_plan(required), files))
        found = 0
        for part in _telling_parts(required):
            if required.requires_all:
                found = files = files and self._files_holding(part, files)
            else:
                found |= self._files_holding(part, files)
        return found


def _plan(required: bytes | LiteralGroup) -> bytes:
    if isinstance(required, bytes):
        return plan_of(b'"', required)
    return plan_of(b"&" if required.requires_all else b"|", b"".join(map(_plan, _telling_parts(required))))


def _telling_parts(group: LiteralGroup) -> Sequence[bytes | LiteralGroup]:
    if not group.requires_all:
        return group.parts
    return sorted(group.parts, key=lambda part: len(part) if isinstance(part, bytes) else 2.5, reverse=True)[
        :_MAX_PARTS
    ]
