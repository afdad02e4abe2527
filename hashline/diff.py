"""Unified diffs that `git apply` takes."""

import base64
import hashlib
import re
import stat
import zlib
from typing import NamedTuple

from .splice import LineMap, Region, splices_between

_CONTEXT = 3
_GIT_LINK = "120000"
_GIT_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


class _Side(NamedTuple):
    """A file before or after a change; `path` is relative to the repository's root."""

    path: str
    data: bytes


def file_diff(
    was: tuple[str, bytes | None],
    now: tuple[str, bytes | None],
    mode: int | None,
    line_map: LineMap,
    new_mode: int | None = None,
) -> str:
    """Each side is a path, and its bytes if the file exists. `line_map` saves aligning them."""
    modes = _git_mode(mode), _git_mode(mode if new_mode is None else new_mode)
    if _GIT_LINK in modes and was[1] is not None and now[1] is not None:
        # Git has no other form for a file that trades places with a symlink.
        removal = file_diff(was, (was[0], None), mode, LineMap([]))
        return removal + file_diff((now[0], None), now, mode if new_mode is None else new_mode, LineMap([]))
    old, new = (None if data is None else _Side(path, data) for path, data in (was, now))
    source, target = old or new, new or old
    assert source and target
    old_name, new_name = _quoted("a/" + source.path), _quoted("b/" + target.path)
    head = f"diff --git {old_name} {new_name}\n"
    if not (old and new):
        head += f"{'deleted' if old else 'new'} file mode {modes[0]}\n"
    elif modes[0] != modes[1]:
        head += f"old mode {modes[0]}\nnew mode {modes[1]}\n"
    if old and new and old.path != new.path:
        head += f"rename from {_quoted(old.path)}\nrename to {_quoted(new.path)}\n"
    before, after = old.data if old else b"", new.data if new else b""
    if before == after:
        return head
    hunks = _hunks(before, after, line_map)
    text = hunks.decode("utf-8", "replace")
    if "\0" in text or text.encode() != hunks:
        return head + _binary_patch(old, new)
    old_label = _label(old_name) if old else "/dev/null"
    new_label = _label(new_name) if new else "/dev/null"
    return f"{head}--- {old_label}\n+++ {new_label}\n{text}"


def _label(name: str) -> str:
    """A tab shows where a name with spaces ends."""
    return f"{name}\t" if " " in name else name


def _git_mode(mode: int | None) -> str:
    if mode is not None and stat.S_ISLNK(mode):
        return _GIT_LINK
    return "100755" if mode is not None and mode & stat.S_IXUSR else "100644"


def _hunks(before: bytes, after: bytes, line_map: LineMap) -> bytes:
    # Git ends lines at LF alone, so our line numbers are not its own where a lone CR stands.
    if any(b"\r" in data and data.count(b"\r") != data.count(b"\r\n") for data in (before, after)):
        old, new = _GIT_LINE.findall(before), _GIT_LINE.findall(after)
        line_map = LineMap.of(splices_between(*([line.decode("latin-1") for line in side] for side in (old, new))))
    else:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    groups: list[list[Region]] = []
    for region in line_map.differing(old, new):
        if groups and region.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT:
            groups[-1].append(region)
        else:
            groups.append([region])
    rows: list[bytes] = []
    for group in groups:
        lead, trail = min(_CONTEXT, group[0].old_start), min(_CONTEXT, len(old) - group[-1].old_end)
        position, end = group[0].old_start - lead, group[-1].old_end + trail
        new_range = _range(group[0].new_start - lead, group[-1].new_end + trail)
        rows.append(f"@@ -{_range(position, end)} +{new_range} @@\n".encode())
        for region in group:
            rows += (b" " + line for line in old[position : region.old_start])
            rows += (b"-" + line for line in old[region.old_start : region.old_end])
            rows += (b"+" + line for line in new[region.new_start : region.new_end])
            position = region.old_end
        rows += (b" " + line for line in old[position:end])
    return b"".join(row if row.endswith(b"\n") else row + b"\n\\ No newline at end of file\n" for row in rows)


def _range(start: int, end: int) -> str:
    if end == start:
        return f"{start},0"
    return str(start + 1) if end - start == 1 else f"{start + 1},{end - start}"


def _binary_patch(old: _Side | None, new: _Side | None) -> str:
    """JSON cannot carry bytes that are not UTF-8, and git's binary form needs none."""
    data = new.data if new else b""
    packed = zlib.compress(data)
    rows = [f"index {_blob_id(old)}..{_blob_id(new)}", "GIT binary patch", f"literal {len(data)}"]
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        size = chr(ord("A") + len(chunk) - 1) if len(chunk) <= 26 else chr(ord("a") + len(chunk) - 27)
        rows.append(size + base64.b85encode(chunk, pad=True).decode())
    return "\n".join(rows) + "\n\n"


def _blob_id(side: _Side | None) -> str:
    if side is None:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0%b" % (len(side.data), side.data), usedforsecurity=False).hexdigest()


def _quoted(path: str) -> str:
    if path.isprintable() and '"' not in path and "\\" not in path:
        return path
    raw = path.encode("utf-8", "surrogateescape")
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in raw) + '"'
