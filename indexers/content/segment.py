"""One immutable file of the content index: some files' stamps, tags, blocks and signatures.

Signatures are stored transposed, so a query reads one row of each matrix for each of its grams.
"""

import os
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import compress, repeat
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ...base.system.files import read_at
from ..files.path_table import Mask, PathTable
from ..files.stamps import SIZE_MASK
from .array_file import ArrayFile, ArrayWriter
from .batches import ASCII, DECODED, FILE, KINDS, UNDECODABLE, Batch
from .required_literals import LiteralGroup, RequiredLiterals
from .signatures import SUMMARY_BYTES, signature_bits, summary_bits
from .text import Candidate, LineRun, Skip

_ROWS_AT_ONCE = 2048
_FEW_BLOCKS = 4096
_WORTH_SUMMARIES = 20
_MAX_PARTS = 12
_MAX_REMEMBERED = 256
# What a file costs to index, beyond its bytes.
FILE_WEIGHT = 4096

_Bits = TypeVar("_Bits", NDArray[np.uint8], Mask)


class Nominees(NamedTuple):
    """Files or blocks that may hold a match: how many a page has passed, and the later ones, to draw a sample from."""

    passed: int
    total: int
    at: Callable[[int], Candidate]


class Segment:
    """The index of a fixed set of files, which nominates those that may hold some literals."""

    def __init__(self, path: str, label: str) -> None:
        self.file = ArrayFile(path, label)
        arrays = self.file.arrays
        self.table = PathTable(os.fsdecode(arrays["paths"].tobytes()).split("\0")[:-1])
        self.stamps: NDArray[np.int64] = arrays["stamp"]
        self._tags, self._kinds = arrays["tag"], arrays["kind"]
        self._not_text = np.flatnonzero(self._kinds > DECODED)
        self._skips: list[tuple[str, Skip]] = [
            (self.table.paths[each], cast(Skip, KINDS[self._kinds[each]])) for each in self._not_text.tolist()
        ]
        self._owners, self._columns = arrays["owner"], arrays["column"]
        self._blocks_by_column = arrays["block"]
        self._summaries, self._groups = arrays["summary"].reshape(SUMMARY_BYTES, -1), arrays["group"]
        self._spans = arrays["span"].reshape(-1, 3)
        self._matrices = [array.reshape(int(name), -1) for name, array in arrays.items() if name.isdigit()]
        self._widths = np.array([[len(matrix)] for matrix in self._matrices], np.intp)
        # What the last search required, and the columns that have it. A full page asks again, for its estimate.
        self._latest: tuple[RequiredLiterals, Mask] | None = None

    def weight(self, files: Mask | None = None) -> int:
        """About what indexing those files costs, in bytes."""
        return weight_of(self.stamps if files is None else self.stamps[files])

    def skipped(self, files: Mask) -> Iterator[tuple[str, Skip]]:
        return compress(self._skips, files[self._not_text].tolist())

    def candidates(
        self, required: RequiredLiterals, files: Mask, start: str, *, within_lines: bool
    ) -> Iterator[Candidate]:
        """In path order, from `start`. Unless a match lies within a line, it may take in several blocks."""
        first = bisect_left(self.table.paths, start)
        if required is None or not self._matrices:
            return self._whole_files(files & (self._kinds <= UNDECODABLE), first)
        if not within_lines:
            return self._whole_files(files & _evaluate(required, self._files_holding, {}), first)
        return self._files_with_spans(self._blocks(required, first), files)

    def nominated_files(self, required: RequiredLiterals, files: Mask, page: tuple[int, int]) -> Nominees:
        """Those that may hold a match within a line. `page` is where it starts and ends among the files."""
        if required is None or not self._matrices:
            positions = np.flatnonzero(files & (self._kinds <= UNDECODABLE))
        else:
            positions = np.flatnonzero(files & self._files_holding(required))
        first, later = places_of(page, positions)

        def at(index: int) -> Candidate:
            return self._candidate(positions.item(later + index))

        return Nominees(later - first, len(positions) - later, at)

    def nominated_blocks(self, required: RequiredLiterals, files: Mask, page: tuple[int, int]) -> Nominees:
        """The same in blocks. Where they are many, one in so many stands for its neighbours."""
        step, (blocks, columns, groups, owners) = self._spread
        if required is None or not self._matrices:
            are_kept = files.take(owners)
        else:
            latest = self._latest
            bits = latest[1] if latest and latest[0] is required else self._columns_with(required)
            if np.count_nonzero(bits) <= _FEW_BLOCKS:
                step, blocks = 1, np.sort(self._blocks_by_column.take(bits.nonzero()[0]))
                columns, groups, owners = self._columns[blocks], self._groups[blocks], self._owners[blocks]
            are_kept = files.take(owners) & bits.take(columns)
            are_kept &= _evaluate(required, self._groups_holding, {}).take(groups)
        kept = np.flatnonzero(are_kept)
        first, later = places_of(places_of(page, owners), kept)

        def at(index: int) -> Candidate:
            place = kept.item(later + index // step)
            start, end, line = self._spans[blocks.item(place)].tolist()
            return self._candidate(owners.item(place), [(start, end, line)])

        return Nominees((later - first) * step, (len(kept) - later) * step, at)

    @cached_property
    def _spread(self) -> tuple[int, list[NDArray[np.intp]]]:
        """A step, and the blocks at that step with their columns, groups and files. Gathering them takes long."""
        step = len(self._columns) // _FEW_BLOCKS + 1
        rows = np.arange(len(self._columns)), self._columns, self._groups, self._owners
        return step, [row[::step].copy() for row in rows]

    def _candidate(self, owner: int, spans: list[LineRun] | None = None) -> Candidate:
        stamp, tag, kind = self.stamps.item(owner), self._tags.item(owner), self._kinds.item(owner)
        return Candidate(self.table.paths[owner], stamp, tag, spans if tag else None, kind == ASCII)

    def _columns_holding(self, literal: bytes) -> NDArray[np.uint8]:
        rows = signature_bits(literal, self._widths)
        pieces = [matrix.take(each, axis=0) for matrix, each in zip(self._matrices, rows, strict=True)]
        return np.concatenate([np.bitwise_and.reduce(piece) for piece in pieces])

    def _groups_holding(self, literal: bytes) -> Mask:
        bits = np.array(summary_bits(literal))
        return np.logical_and.reduce(self._summaries[bits >> 3] & (1 << (bits & 7)).astype(np.uint8)[:, None])

    def _files_holding(self, required: bytes | LiteralGroup) -> Mask:
        files = np.zeros(len(self.table), np.bool_)
        for blocks in self._blocks(required, 0):
            files[self._owners[blocks]] = True
        return files

    def _blocks(self, required: bytes | LiteralGroup, first_file: int) -> Iterator[NDArray[np.intp]]:
        groups: Mask | None = None
        for blocks in self._blocks_in(self._columns_with(required), first_file):
            if groups is None and len(blocks) > _WORTH_SUMMARIES:
                groups = _evaluate(required, self._groups_holding, {})
            yield blocks if groups is None else blocks[groups[self._groups[blocks]]]

    def _columns_with(self, required: bytes | LiteralGroup) -> Mask:
        bits = np.unpackbits(_evaluate(required, self._columns_holding, {}), bitorder="little").view(np.bool_)
        self._latest = required, bits
        return bits

    def _blocks_in(self, bits: Mask, first_file: int) -> Iterator[NDArray[np.intp]]:
        """In order. Few are sorted; of many, a search seldom needs more than the first."""
        start = int(self._owners.searchsorted(first_file)) if first_file else 0
        if np.count_nonzero(bits) <= _FEW_BLOCKS:
            blocks = np.sort(self._blocks_by_column[bits.nonzero()[0]]).astype(np.intp)
            yield blocks[blocks.searchsorted(start) :]
            return
        for first in range(start, len(self._columns), _FEW_BLOCKS):
            yield bits.take(self._columns[first : first + _FEW_BLOCKS]).nonzero()[0] + first

    def _whole_files(self, files: Mask, first: int) -> Iterator[Candidate]:
        for chunk in _growing_chunks(np.flatnonzero(files[first:]) + first):
            paths = map(self.table.paths.__getitem__, chunk.tolist())
            stamps, tags, are_ascii = self.stamps[chunk], self._tags[chunk], self._kinds[chunk] == ASCII
            yield from map(Candidate, paths, stamps.tolist(), tags.tolist(), repeat(None), are_ascii.tolist())

    def _files_with_spans(self, runs: Iterable[NDArray[np.intp]], files: Mask) -> Iterator[Candidate]:
        paths, candidate, current = self.table.paths, None, -1
        spans: list[LineRun] = []
        for chunk in (chunk for run in runs for chunk in _growing_chunks(run[files[self._owners[run]]])):
            owners = self._owners[chunk]
            columns = owners, self.stamps[owners], self._tags[owners], self._kinds[owners], self._spans[chunk]
            rows = zip(*(column.tolist() for column in columns), strict=True)
            for owner, stamp, tag, kind, (start, end, line) in rows:
                if owner != current:
                    if candidate:
                        yield candidate
                    spans, current = [], owner
                    candidate = Candidate(paths[owner], stamp, tag, spans if tag else None, kind == ASCII)
                spans.append((start, end, line))
        if candidate:
            yield candidate


def places_of(values: tuple[int, int], ordered: NDArray[np.intp]) -> tuple[int, int]:
    return int(ordered.searchsorted(values[0])), int(ordered.searchsorted(values[1]))


def weight_of(stamps: NDArray[np.int64]) -> int:
    return int((stamps & SIZE_MASK).sum()) + FILE_WEIGHT * len(stamps)


def _growing_chunks(array: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Most searches stop after the first few."""
    start, size = 0, 64
    while start < len(array):
        yield array[start : start + size]
        start, size = start + size, min(2 * size, 4096)


def _evaluate(required: bytes | LiteralGroup, holding: Callable[[bytes], _Bits], known: dict[bytes, _Bits]) -> _Bits:
    if isinstance(required, bytes):
        if len(known) > _MAX_REMEMBERED:
            known.clear()
        return known[required] if required in known else known.setdefault(required, holding(required))
    first, *others = (
        sorted(required.parts, key=_length, reverse=True)[:_MAX_PARTS] if required.requires_all else required.parts
    )
    result = _evaluate(first, holding, known)
    for part in others:
        if required.requires_all and not np.count_nonzero(result):
            break
        bits = _evaluate(part, holding, known)
        result = cast(_Bits, result & bits if required.requires_all else result | bits)
    return result


def _length(required: bytes | LiteralGroup) -> int:
    return len(required) if isinstance(required, bytes) else 0


def write_segment(file: BinaryIO, label: str, batches: Iterable[Batch], scratch_folder: str) -> None:
    """The batches come in path order. Their matrices wait on disk, because together they may be large."""
    writer = ArrayWriter(file)
    paths: list[str] = []
    files, spans = [np.empty(0, FILE)], [np.empty((0, 3), np.uint32)]
    # For each block: its signature's width, its column among those of that width, and its group.
    places = [np.empty((3, 0), np.intp)]
    # By width: where each batch's matrix starts in the spool, and its bytes per row.
    pieces: dict[int, list[tuple[int, int]]] = {}
    summaries: list[tuple[int, int]] = []
    with tempfile.TemporaryFile(dir=scratch_folder) as spool:
        for batch in batches:
            signatures = batch.signatures
            for width, matrix in signatures.matrices.items():
                earlier = pieces.setdefault(width, [])
                signatures.columns[signatures.widths == width] += 8 * sum(size for _, size in earlier)
                earlier.append((spool.tell(), matrix.shape[1]))
                spool.write(matrix.data)
            paths.extend(batch.paths)
            files.append(batch.files)
            spans.append(batch.spans)
            earlier_groups = sum(size for _, size in summaries)
            places.append(np.stack([signatures.widths, signatures.columns, signatures.groups + earlier_groups]))
            summaries.append((spool.tell(), signatures.summaries.shape[1]))
            spool.write(signatures.summaries.tobytes())
        spool.flush()
        writer.add("summary", _joined_rows(spool.fileno(), SUMMARY_BYTES, summaries or [(0, 0)]))
        (widths, columns, groups), offset = np.concatenate(places, axis=1), 0
        for width, listed in pieces.items():
            writer.add(str(width), _joined_rows(spool.fileno(), width, listed))
            columns[widths == width] += offset
            offset += 8 * sum(size for _, size in listed)
    all_files = np.concatenate(files)
    blocks_by_column = np.zeros(offset, np.int32)
    blocks_by_column[columns] = np.arange(len(columns))
    arrays: dict[str, NDArray[Any]] = {
        "paths": np.frombuffer(os.fsencode("\0".join([*paths, ""])), np.uint8),
        "owner": np.repeat(np.arange(len(paths)), all_files["blocks"]),
        "column": columns,
        "block": blocks_by_column,
        "group": groups,
        "span": np.concatenate(spans),
    } | {name: all_files[name] for name in ("stamp", "tag", "kind")}
    for name, array in arrays.items():
        writer.add(name, [array])
    writer.finish(label)


def _joined_rows(spool: int, width: int, pieces: list[tuple[int, int]]) -> Iterator[NDArray[np.uint8]]:
    count = min(width, _ROWS_AT_ONCE)
    for row in range(0, width, count):
        data = (read_at(spool, count * size, start + row * size) for start, size in pieces)
        yield np.concatenate([np.frombuffer(each, np.uint8).reshape(count, -1) for each in data], axis=1)
