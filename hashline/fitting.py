"""Applying one file's unified diff to its bytes. A hunk goes where it says, or to the one other place that fits."""

import codecs
import hashlib
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ..base.errors import Refusal
from ..base.limits import FILE_BYTES
from .unified import DiffHunk, FileDiff

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


def patched(data: bytes, diff: FileDiff) -> bytes:
    """Line ends and a BOM make no difference to whether a hunk fits, and the file keeps its own."""
    if diff.binary:
        if diff.old and not is_blob(data, diff.old_blob):
            raise Refusal("stale", "the binary patch was made for other bytes than the file has")
        return _with_delta(data, diff.binary.data) if diff.binary.is_delta else diff.binary.data
    names_bom = any(line.startswith(codecs.BOM_UTF8) for hunk in diff.hunks[:1] for _, line in hunk.rows[:1])
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) and not names_bom else b""
    lines: list[bytes] = _LINE.findall(data[len(bom) :])
    bare = list(map(_bare, lines))
    result: list[bytes] = []
    position = shift = 0
    for hunk in diff.hunks:
        start = _place_of(hunk, bare, position, shift)
        old = [line for sign, line in hunk.rows if sign != "+"]
        result += [*lines[position:start], *_new_lines(hunk, old, lines[start : start + len(old)] or lines[:1])]
        position, shift = start + len(old), start - hunk.start
    result += lines[position:]
    if not all(line.endswith(b"\n") for line in result[:-1]):
        raise Refusal("stale", "the diff and the file differ on whether the last line has a line end")
    return bom + b"".join(result)


def is_blob(data: bytes, short_id: str) -> bool:
    """Whether git gives these bytes that id."""
    blob = b"blob %d\0%b" % (len(data), data)
    digests = hashlib.sha1(blob, usedforsecurity=False), hashlib.sha256(blob)
    return bool(short_id) and any(each.hexdigest().startswith(short_id) for each in digests)


def _place_of(hunk: DiffHunk, lines: Sequence[bytes], earliest: int, shift: int) -> int:
    old = [_bare(line) for sign, line in hunk.rows if sign != "+"]
    new = [_bare(line) for sign, line in hunk.rows if sign != "-"]
    stated = hunk.start + shift
    # Lines that are added at a file's end would fit a second time.
    if 0 < len(old) < len(new) and hunk.rows[-1][0] == "+" and lines[stated : stated + len(new)] == new:
        raise Refusal("stale", f"the file already has the lines that `{hunk.header}` adds")
    if earliest <= stated <= len(lines) and lines[stated : stated + len(old)] == old:
        return stated
    starts = range(earliest, len(lines)) if old else ()
    places = list(islice((at for at in starts if lines[at] == old[0] and lines[at : at + len(old)] == old), 2))
    if len(places) == 1:
        return places[0]
    if places:
        problem = f"`{hunk.header}` does not fit where it says, and fits at lines {places[0] + 1} and {places[1] + 1}"
        raise Refusal("ambiguous", problem)
    for index, wanted in enumerate(old, stated):
        if list(lines[index : index + 1]) != [wanted]:
            found = f"is {_shown(lines[index])}" if 0 <= index < len(lines) else "is past the end"
            raise Refusal("stale", f"`{hunk.header}` does not fit: line {index + 1} {found}, not {_shown(wanted)}")
    raise Refusal("stale", f"`{hunk.header}` lies outside the file, or within an earlier hunk")


def _new_lines(hunk: DiffHunk, expected: Sequence[bytes], found: Sequence[bytes]) -> Iterator[bytes]:
    theirs, ours = (any(line.endswith(b"\r\n") for line in side) for side in (expected, found))
    kept = iter(found)
    for sign, line in hunk.rows:
        if sign != "+":
            line = next(kept)
        elif theirs != ours and line.endswith(b"\n"):
            line = _bare(line) + (b"\r\n" if ours else b"\n")
        if sign != "-":
            yield line


def _bare(line: bytes) -> bytes:
    return line.removesuffix(b"\n").removesuffix(b"\r")


def _shown(line: bytes) -> str:
    return repr(line.decode(errors="replace")[:80])


def _with_delta(old: bytes, delta: bytes) -> bytes:
    """Git's format: two sizes, then instructions that copy from the old bytes or insert new ones."""
    stream, new = iter(delta), bytearray()
    try:
        _, size = _size(stream), _size(stream)
        for code in stream:
            if code & 0x80:
                fields = bytes([next(stream) if code >> bit & 1 else 0 for bit in range(7)])
                start, length = int.from_bytes(fields[:4], "little"), int.from_bytes(fields[4:], "little") or 0x10000
                new += old[start : start + length]
            else:
                new += bytes(islice(stream, code))
            if len(new) > FILE_BYTES:
                break
    except StopIteration:
        size = -1
    if len(new) != size:
        raise Refusal("malformed", "the binary patch is damaged")
    return bytes(new)


def _size(stream: Iterator[int]) -> int:
    size = 0
    for shift in range(0, 64, 7):
        size |= ((byte := next(stream)) & 0x7F) << shift
        if byte < 0x80:
            break
    return size
