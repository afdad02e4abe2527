"""One immutable file of the content index: some files' stamps, blocks and signatures."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import BinaryIO, cast

from ...base.kernel.blocks import Columns
from ...base.kernel.lists import Mask, mask_where, positions_in
from ...base.kernel.stamps import SIZE_MASK
from ..files.path_table import PathTable
from .array_file import ArrayFile, ArrayWriter
from .blocks import KINDS, UNDECODABLE, FileBlocks
from .text import Skip

# What a file costs to index, beyond its bytes.
FILE_WEIGHT = 4096


class Segment(FileBlocks):
    """The index of a fixed set of files."""

    def __init__(self, file: ArrayFile, paths: list[str] | None = None) -> None:
        self.file = file
        columns = Columns(*map(file.arrays.__getitem__, Columns._fields))
        self.table = PathTable(paths or os.fsdecode(columns.names.tobytes()).split("\0")[:-1])
        super().__init__(self.table.paths, columns, file.arrays["tiles"])
        kinds = columns.kinds.tobytes()
        self._not_text = self.table.all ^ self._text
        self._undecodable = mask_where(kinds.translate(bytes(kind == UNDECODABLE for kind in range(256))))
        self._skipped: tuple[Mask, dict[str, Skip]] = 0, {}

    @cached_property
    def weight(self) -> int:
        return weight_of(self.columns.stamps)

    def weight_among(self, files: Mask) -> int:
        return self.weight - weight_of(map(self.columns.stamps.__getitem__, positions_in(self.table.all ^ files)))

    def skipped(self, files: Mask, *, with_undecodable: bool) -> dict[str, Skip]:
        """It must not be changed: the next search most likely asks the same."""
        skipped, wanted = self._skipped, files & (self._not_text | (self._undecodable if with_undecodable else 0))
        if skipped[0] != wanted:
            paths, kinds = self.table.paths, self.columns.kinds
            skipped = self._skipped = wanted, {paths[at]: cast(Skip, KINDS[kinds[at]]) for at in positions_in(wanted)}
        return skipped[1]


def weight_of(stamps: Iterable[int]) -> int:
    """About what indexing those files costs, in bytes."""
    return sum([(stamp & SIZE_MASK) + FILE_WEIGHT for stamp in stamps])


def write_segment(file: BinaryIO, label: str, blocks: FileBlocks, tiles: Iterable[bytes]) -> None:
    """The blocks' columns are filled in while the tiles are made."""
    writer = ArrayWriter(file)
    writer.add("tiles", "B", tiles)
    for name, column in blocks.columns._asdict().items():
        writer.add(name, column.format, [column])
    writer.finish(label)
