"""Reads some files, and gives what the index keeps of them. Worker processes run this."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...hashline.document import tag_of
from ...hashline.notebook import default_codec
from ..files.stamps import is_unsettled, stamp_of
from .signatures import SignatureBuilder, Signatures
from .text import OPEN_FLAGS, LineRun, Skip, has_undecodable_bytes, read_all, searchable, skip_for, why_not_text

BLOCK_BYTES = 26 * 2**10

# A file's kind is its position here. The first four have blocks, which in the first two line up with the disk's bytes.
KINDS = ("ascii", "plain", "decoded", "undecodable", "binary", "nul_bytes", "too_large", "symlink")
ASCII, PLAIN, DECODED, UNDECODABLE = range(4)
FILE = np.dtype([("stamp", "<i8"), ("tag", "<u8"), ("kind", "u1"), ("blocks", "<u4")])


class Batch(NamedTuple):
    """The index entries of some files.

    `unsettled` says that a file was left out because it is still changing.
    """

    paths: list[str]
    files: NDArray[Any]
    # For each block: where it starts and ends, and the number of its first line.
    spans: NDArray[np.uint32]
    signatures: Signatures
    unsettled: bool


def index_files(root: str, paths: Sequence[str], codecs: dict[str, str]) -> Batch:
    """Files that are gone, cannot be read or are still changing are left out."""
    builder = SignatureBuilder()
    kept: list[str] = []
    files: list[tuple[int, int, int, int]] = []
    blocks: list[LineRun] = []
    unsettled = False
    for path in paths:
        status, data = _read(f"{root}/{path}")
        if status is None or data == "unreadable":
            continue
        if data is None:
            unsettled = True
            continue
        codec = codecs.get(path) or default_codec(path)
        kept.append(path)
        text = None if isinstance(data, str) else searchable(data, codec)
        if isinstance(data, str) or text is None:
            reason = data if isinstance(data, str) else why_not_text(path, data)
            files.append((stamp_of(status), 0, KINDS.index(reason), 0))
            continue
        before, line = len(blocks), 1
        for start, end in _block_bounds(text):
            block = text[start:end]
            blocks.append((start, end, line))
            builder.add(block)
            if end < len(text):
                line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10))
        tag, kind = (int(tag_of(text), 16), ASCII if text.isascii() else PLAIN) if text is data else (0, DECODED)
        if has_undecodable_bytes(data, codec, text):
            kind = UNDECODABLE
        files.append((stamp_of(status), tag, kind, len(blocks) - before))
    return Batch(kept, np.array(files, FILE), np.array(blocks, np.uint32).reshape(-1, 3), builder.finish(), unsettled)


def _read(absolute: str) -> tuple[os.stat_result | None, bytes | Skip | None]:
    """No data if the stamp has not settled. It is taken first, so that any later write changes it."""
    try:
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
    except OSError:
        return None, None


def _block_bounds(text: bytes) -> Iterator[tuple[int, int]]:
    """Blocks of about equal size that end with a line."""
    size = -(-len(text) // max(1, -(-len(text) // BLOCK_BYTES)))
    start = 0
    while start < len(text):
        end = text.find(b"\n", start + size - 1) + 1 or len(text)
        yield start, end
        start = end
