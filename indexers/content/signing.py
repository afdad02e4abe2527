"""Signing the blocks of files, on every core. The kernel reads most files, and Python those that need decoding."""

import os
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import pairwise
from queue import SimpleQueue

from ...base.kernel.blocks import Signer
from ...base.kernel.stamps import is_unsettled, stamp_of
from ...base.patterns.unicode import has_clusters
from .blocks import ASCII, DECODED, KINDS, PLAIN, UNDECODABLE, UNREAD, FileBlocks
from .required_literals import indexed_text, with_ascii_twins
from .text import OPEN_FLAGS, Skip, has_undecodable_bytes, is_utf8, read_all, searchable, skip_for, why_not_text
from .threads import THREADS, in_order

_BATCH_BLOCKS = 1024


class Signing:
    """Fills in the kinds and spans of unread blocks.

    A file that is gone, cannot be read or is not as its stamp says gets the stamp 0, and so is left out.
    """

    def __init__(self, root: str, blocks: FileBlocks, codec_for: Callable[[str], str]) -> None:
        self._root, self._blocks, self._codec_for = root, blocks, codec_for
        # Whether a file was left out because it is still changing.
        self.met_unsettled = False

    def tiles(self, advance: Callable[[int], None]) -> Generator[bytes]:
        """`advance` is told how many files are done, and may raise to stop."""
        first_blocks = self._blocks.columns.first_blocks
        starts = {bisect_left(first_blocks, block) for block in range(0, first_blocks[-1], _BATCH_BLOCKS)}
        batches = list(pairwise(sorted({*starts, len(self._blocks.paths)})))
        signers, idle = [Signer() for _ in range(min(THREADS, len(batches)))], SimpleQueue[Signer]()
        for signer in signers:
            idle.put(signer)

        def sign(batch: tuple[int, int]) -> bytes:
            signer = idle.get()
            try:
                self._sign_batch(signer, *batch)
                return signer.tiles.take()
            finally:
                idle.put(signer)

        try:
            with ThreadPoolExecutor(THREADS, "sign") as threads, closing(in_order(threads, sign, batches)) as results:
                for (_, end), result in results:
                    yield result.result()
                    advance(end)
            for signer in signers:
                signer.finish()
                yield signer.tiles.take()
        finally:
            for signer in signers:
                signer.close()

    def _sign_batch(self, signer: Signer, first: int, end: int) -> None:
        wide = signer.sign_files(self._blocks.for_kernel, self._root, first, end)
        kinds = self._blocks.columns.kinds[first:end].tobytes()
        others = [file for file, kind in enumerate(kinds, first) if kind != ASCII]
        # The kernel has signed them as they are stored, which for most is all that the index keeps.
        are_all_usual, texts = _is_usual(b"".join(wide)), iter(wide)
        for file in others:
            if kinds[file - first] != PLAIN or not (are_all_usual or _is_usual(next(texts))):
                self._sign_file(signer, file)

    def _sign_file(self, signer: Signer, file: int) -> None:
        columns, path = self._blocks.columns, self._blocks.paths[file]
        status, data = _read(f"{self._root}/{path}")
        self.met_unsettled |= status is not None and data is None
        if not status or data is None or data == "unreadable" or stamp_of(status) != columns.stamps[file]:
            columns.stamps[file], columns.kinds[file] = 0, UNREAD
            return
        codec = self._codec_for(path)
        text = None if isinstance(data, str) else searchable(data, codec)
        if isinstance(data, str) or text is None:
            columns.kinds[file] = KINDS.index(data if isinstance(data, str) else why_not_text(path, data))
            return
        blocks, line = range(columns.first_blocks[file], columns.first_blocks[file + 1]), 1
        for block, (start, end) in zip(blocks, _bounds(text, len(blocks)), strict=True):
            for place, number in enumerate((start, end, line), 3 * block):
                columns.spans[place] = number
            if start < end:
                signer.sign_text(block, indexed_text(text[start:end]))
            line += text.count(b"\n", start, end)
        kind = DECODED if text is not data else ASCII if text.isascii() else PLAIN
        columns.kinds[file] = UNDECODABLE if has_undecodable_bytes(data, codec, text) else kind


def _is_usual(text: bytes) -> bool:
    return is_utf8(text) and not has_clusters(text) and with_ascii_twins(text) == text


def _read(absolute: str) -> tuple[os.stat_result | None, bytes | Skip | None]:
    """No data if the stamp has not settled. It is taken first, so that any later write changes it."""
    with suppress(OSError):
        try:
            descriptor = os.open(absolute, OPEN_FLAGS)
        except OSError as error:
            status = os.lstat(absolute)
            return status, None if is_unsettled(status) else skip_for(error)
        try:
            status = os.fstat(descriptor)
            return status, None if is_unsettled(status) else read_all(descriptor, status)
        finally:
            os.close(descriptor)
    return None, None


def _bounds(text: bytes, count: int) -> Iterator[tuple[int, int]]:
    """So many blocks, of about equal size, that end with a line. A long line leaves some empty."""
    start = 0
    for number in range(1, count + 1):
        goal = len(text) * number // count
        end = start if goal <= start else text.find(b"\n", goal - 1) + 1 or len(text)
        yield start, end
        start = end
