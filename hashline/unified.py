"""Reading unified diffs: git's, ours, and those of `diff -u`."""

import base64
import codecs
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from attrs import Factory, define

from ..base.errors import Refusal
from ..base.limits import FILE_BYTES
from .document import BOM
from .patch import HEADER

_START = re.compile(r"^(?:diff --git |--- .*\n\+\+\+ )", re.MULTILINE)
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_QUOTED = r'"(?:\\.|[^"\\])*"'
_FIELD = re.compile(
    r"(rename from|rename to|copy from|copy to|new file mode|deleted file mode|old mode|new mode|index"
    r"|(?:dis)?similarity index) (.*)"
)
_BINARY = re.compile(r"(literal|delta) (\d{1,12})")
# As `git format-patch`, `git log` and its `--oneline` start one.
_COMMIT = re.compile(r"(?:From |commit )?[0-9a-f]{7,64}\b")
_EPOCH = re.compile(r"\t(?:1970-01-01|1969-12-31) ")


class DiffHunk(NamedTuple):
    """One `@@` hunk. `start` counts the old lines before it. Each row is a sign and a line with its end."""

    header: str
    start: int
    rows: list[tuple[str, bytes]]


class BinaryPatch(NamedTuple):
    """A file's new bytes, or git's delta from its old ones."""

    data: bytes
    is_delta: bool


@define
class FileDiff:
    """What a diff says about one file. A side's path is None where there is no file."""

    old: str | None = None
    new: str | None = None
    # Git's paths start at the repository's root.
    is_from_git: bool = False
    is_copy: bool = False
    old_mode: int | None = None
    new_mode: int | None = None
    old_blob: str = ""
    hunks: list[DiffHunk] = Factory(list[DiffHunk])
    binary: BinaryPatch | None = None


def is_unified(text: str) -> bool:
    text = text.removeprefix(BOM)
    first = text.lstrip().partition("\n")[0].strip()
    return not (first.startswith("[") and first.endswith("]")) and _START.search(text) is not None


def parse_unified(text: str) -> list[FileDiff]:
    """Text between the files, such as a commit's message, is passed over."""
    text = text.removeprefix(BOM)
    # Git ends its own rows with LF, whatever a file's lines end with. So this diff was saved with other line ends.
    if re.search(r"^(?:diff --git |@@ -|\+\+\+ )[^\n]*\r\n", text, re.MULTILINE) and not re.search(r"(?<!\r)\n", text):
        text = text.replace("\r\n", "\n")
    return list(_Reader(text.removesuffix("\n").split("\n")).files())


class _Reader:
    """A place in a diff's rows."""

    def __init__(self, rows: list[str]) -> None:
        self._rows, self._at = rows, 0

    def files(self) -> Iterator[FileDiff]:
        """Within one commit a copy is of the file as it was, so copies come first."""
        commit: list[FileDiff] = []
        while self._at < len(self._rows):
            row = self._peek()
            if row.startswith("diff --git "):
                commit.append(self._git_file())
            elif self._is_at_labels():
                commit.append(self._plain_file())
            elif row.startswith(("@@ -", "Binary files ", "diff --cc ", "diff --combined ")) or HEADER.fullmatch(row):
                raise self._malformed("is no part of a file's diff that can be applied")
            elif _COMMIT.match(self._take()):
                yield from _copies_first(commit)
                commit = []
        yield from _copies_first(commit)

    def _git_file(self) -> FileDiff:
        name = _name_in_header(self._take().removeprefix("diff --git "))
        diff = FileDiff(name, name, is_from_git=True)
        while found := _FIELD.fullmatch(self._peek()):
            self._take_field(diff, found[1], found[2])
        if self._is_at_labels():
            self._at += 2
            self._take_hunks(diff)
        elif self._peek() == "GIT binary patch":
            self._at += 1
            diff.binary = self._binary()
        elif self._peek().startswith("Binary files "):
            if diff.new is not None:
                raise self._malformed("lacks the file's bytes. Make the diff with `git diff --binary`")
            self._at += 1
        if "" in (diff.old, diff.new):
            raise self._malformed("follows a `diff --git` row whose two names differ, with no rename")
        return diff

    def _take_field(self, diff: FileDiff, name: str, value: str) -> None:
        if name.endswith("mode"):
            if not re.fullmatch("100[0-7]{3}|120000", value):
                raise self._malformed("has the mode of a submodule, or of no file")
            if name in ("old mode", "deleted file mode"):
                diff.old_mode = int(value, 8)
            else:
                diff.new_mode = int(value, 8)
        elif name == "index":
            diff.old_blob, _, rest = value.partition("..")
            if rest.endswith(" 120000"):
                diff.old_mode = diff.new_mode = 0o120000
        if name.endswith(" from") or name == "new file mode":
            diff.old = None if name == "new file mode" else _unquoted(value)
        elif name.endswith(" to") or name == "deleted file mode":
            diff.new = None if name == "deleted file mode" else _unquoted(value)
        diff.is_copy |= name == "copy to"
        self._at += 1

    def _plain_file(self) -> FileDiff:
        old, new = (_label(self._take()[4:]) for _ in range(2))
        if (old or "a/").startswith("a/") and (new or "b/").startswith("b/"):
            old, new = old and old[2:], new and new[2:]
        if not (old or new):
            raise self._malformed("follows labels that name no file")
        diff = FileDiff(old, new)
        self._take_hunks(diff)
        return diff

    def _take_hunks(self, diff: FileDiff) -> None:
        while found := _HUNK.match(self._peek()):
            self._at += 1
            old, new = (1 if size is None else int(size) for size in (found[2], found[3]))
            diff.hunks.append(DiffHunk(found[0], max(0, int(found[1]) - bool(old)), self._hunk_rows(old, new)))
        row = self._peek()
        if not diff.hunks:
            raise self._malformed("should be a hunk's header, such as `@@ -1,2 +1,3 @@`")
        # `-- ` starts the signature of a mailed patch.
        if row.startswith(("+", "-", " ")) and row.rstrip() not in ("--", "") and not self._is_at_labels():
            raise self._malformed(f"lies past the counts in `{diff.hunks[-1].header}`")

    def _hunk_rows(self, old: int, new: int) -> list[tuple[str, bytes]]:
        rows: list[tuple[str, bytes]] = []
        while old or new or self._peek().startswith("\\"):
            # Editors strip the space from an empty line of context.
            row = self._peek(raw=True)
            sign, line = (" ", row) if row in ("", "\r") else (row[0], row[1:])
            if sign == "\\" and rows:
                rows[-1] = rows[-1][0], rows[-1][1].removesuffix(b"\n")
            else:
                old, new = old - (sign != "+"), new - (sign != "-")
                if sign not in " +-" or min(old, new) < 0 or self._at >= len(self._rows):
                    raise self._malformed("does not fit the counts in its hunk's header")
                rows.append((sign, f"{line}\n".encode(errors="replace")))
            self._at += 1
        return rows

    def _binary(self) -> BinaryPatch:
        if not (found := _BINARY.fullmatch(self._peek())) or int(found[2]) > FILE_BYTES:
            raise self._malformed(f"should be `literal` or `delta`, with a size of at most {FILE_BYTES >> 20} MiB")
        self._at += 1
        packed = bytearray()
        try:
            while row := self._take():
                packed += base64.b85decode(row[1:])[: ord(row[0]) - (64 if row[0].isupper() else 70)]
            data = zlib.decompressobj().decompress(packed, int(found[2]) + 1)
        except (ValueError, zlib.error):
            data = None
        if data is None or len(data) != int(found[2]):
            raise self._malformed("follows a binary patch that is damaged")
        return BinaryPatch(data, found[1] == "delta")

    def _is_at_labels(self) -> bool:
        return self._peek().startswith("--- ") and "".join(self._rows[self._at + 1 : self._at + 2]).startswith("+++ ")

    def _peek(self, *, raw: bool = False) -> str:
        row = self._rows[self._at] if self._at < len(self._rows) else ""
        return row if raw else row.removesuffix("\r")

    def _take(self) -> str:
        row = self._peek()
        self._at += 1
        return row

    def _malformed(self, problem: str) -> Refusal:
        place = f"line {self._at + 1}, {self._peek()[:80]!r}," if self._at < len(self._rows) else "its end"
        return Refusal("malformed", f"Malformed diff: {place} {problem}. Nothing was changed.")


def _copies_first(diffs: list[FileDiff]) -> list[FileDiff]:
    """Unless the copy's source or place comes of an earlier part, which shows that these are several commits."""
    first: list[FileDiff] = []
    rest: list[FileDiff] = []
    renamed: set[str | None] = set()
    for diff in diffs:
        (first if diff.is_copy and renamed.isdisjoint((diff.old, diff.new)) else rest).append(diff)
        if diff.old != diff.new:
            renamed |= {diff.new} if diff.is_copy or diff.old is None else {diff.old, diff.new}
    return first + rest


def _name_in_header(names: str) -> str:
    """Empty if the two differ, since a name may hold spaces. Later rows then give them."""
    middle = len(names) // 2
    old, new = _unquoted(names[:middle]), _unquoted(names[middle + 1 :])
    if old == new:
        return old
    return old.partition("/")[2] if old.partition("/")[2] == new.partition("/")[2] else ""


def _label(text: str) -> str | None:
    name = _unquoted(text.partition("\t")[0].rstrip())
    return None if name == "/dev/null" or _EPOCH.search(text) else name


def _unquoted(name: str) -> str:
    if not re.fullmatch(_QUOTED, name):
        return name
    try:
        return codecs.escape_decode(name[1:-1].encode(errors="replace"))[0].decode(errors="surrogateescape")
    except ValueError:
        return name
