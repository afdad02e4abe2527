"""The patch grammar: text to sections and back."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple, cast

from attrs import Factory, define, frozen

from ..base.errors import Refusal
from .document import BOM, with_lf

Operation = Literal[
    "SWAP", "CUT", "INS.PRE", "INS.POST", "INS.HEAD", "INS.TAIL", "SWAP.BLOCK", "CUT.BLOCK", "INS.AFTER.BLOCK"
]

HEADER = re.compile(r"\[(.+)#([0-9A-Fa-f]{16})\]")
# `4..6` is left out of the slips: it might or might not include 6.
_HUNK = re.compile(
    r"""(?P<operation> (?:SWAP|CUT)(?:\.BLOCK)? | INS\.(?:PRE|POST|HEAD|TAIL|AFTER\.BLOCK) )
        (?: \s* (?P<first>\d{1,18}) (?: \s* (?:\.\.?=|,|-) \s* (?P<last>\d{1,18}) )? \.? )?
        \s* (?: : \s* (?P<rest>.*) )?""",
    re.VERBOSE | re.ASCII,
)
_COPY = re.compile(rf"<\s*(?:{HEADER.pattern})?\s*([0-9]{{1,18}})(?:\s*(?:\.\.?=|,|-)\s*([0-9]{{1,18}}))?\s*")
_UNTAGGED = re.compile(r"\[(.+)\]")
_CREATE = ("CREATE", "CREATE:")
_MOVE = re.compile(r"MOVE\s+(.+)")
_NO_PLUS = "is neither a hunk header nor a body row, which has `+` as its first character"
_EXAMPLE = """A valid patch, under the header that read or grep printed:
[src/example.py#7A31C9E2D84F106B]
SWAP 4.=5:
+value = 2
INS.POST 9:
+print("done")
CUT 12
[src/new.py]
CREATE:
+print("new")"""
_FOREIGN_FORMATS = (
    (re.compile(r"diff --git |--- \S|@@ "), "this is a unified diff, not a hashline patch (`pillion apply` takes one)"),
    (re.compile(r"<{5,} ?SEARCH"), "this is a SEARCH/REPLACE block (`replace` takes old and new text)"),
    (
        re.compile(r"\*\*\* (Begin Patch|Update File)"),
        "this is an apply_patch envelope, not a hashline patch",
    ),
)


class Copy(NamedTuple):
    """A body row that stands for lines of a file. It comes after the first `at` of the `+` rows."""

    at: int
    path: str
    tag: str
    first: int
    last: int


@frozen
class Hunk:
    """One operation of a patch, with its body.

    `first` and `last` are the lines that it names; both are 0 for INS.HEAD and INS.TAIL.
    """

    operation: Operation
    first: int
    last: int
    body: list[str] = Factory(list[str])
    copies: list[Copy] = Factory(list[Copy])

    @property
    def takes_body(self) -> bool:
        return not self.operation.startswith("CUT")

    @property
    def header(self) -> str:
        if self.operation in ("INS.HEAD", "INS.TAIL"):
            return f"{self.operation}:"
        lines = str(self.first) if self.first == self.last else f"{self.first}.={self.last}"
        return f"{self.operation} {lines}:" if self.takes_body else f"{self.operation} {lines}"


@define
class Section:
    """What a patch says under one `[path#TAG]` header. One that creates its file has no tag, and one INS.HEAD."""

    path: str
    tag: str
    hunks: list[Hunk] = Factory(list[Hunk])
    remove: bool = False
    move_to: str | None = None


def header(path: str, tag: str) -> str:
    return f"[{path}#{tag}]"


def format_patch(sections: Iterable[Section]) -> str:
    rows: list[str] = []
    for section in sections:
        rows.append(header(section.path, section.tag) if section.tag else f"[{section.path}]")
        for hunk in section.hunks:
            body = ["+" + line for line in hunk.body]
            for at, path, tag, first, last in reversed(hunk.copies):
                body.insert(at, f"<{header(path, tag)} {first}.={last}")
            rows += hunk.header if section.tag else "CREATE:", *body
        if section.remove:
            rows.append("REMOVE")
        if section.move_to is not None:
            rows.append(f"MOVE {section.move_to}")
    return "\n".join(rows)


def parse_patch(patch: str) -> list[Section]:
    rows = with_lf(patch.removeprefix(BOM)).split("\n")
    try:
        return _sections(rows)
    except _Mistake as mistake:
        foreign = (problem for pattern, problem in _FOREIGN_FORMATS if any(map(pattern.match, rows)))
        raise malformed(next(foreign, str(mistake))) from None


def malformed(problem: str) -> Refusal:
    return Refusal("malformed", f"Malformed patch: {problem}. Nothing was changed.\n{_EXAMPLE}")


class _Mistake(Exception):
    """What is wrong with a patch's text, before it is worded as a refusal."""


def _sections(rows: list[str]) -> list[Section]:
    sections: list[Section] = []
    hunk: Hunk | None = None
    numbered = [(number, row) for number, row in enumerate(rows, 1) if row.strip()]
    for (number, row), (_, following) in pairwise([*numbered, (0, "")]):
        if hunk and hunk.takes_body and row.startswith("+"):
            hunk.body.append(row[1:])
        elif hunk and hunk.takes_body and (found := _COPY.fullmatch(row)) and (found[1] or sections[-1].tag):
            path, tag = (found[1], found[2].upper()) if found[1] else (sections[-1].path, sections[-1].tag)
            hunk.copies.append(Copy(len(hunk.body), path, tag, int(found[3]), int(found[4] or found[3])))
        elif (
            following.strip() in _CREATE and (found := _UNTAGGED.fullmatch(row.strip())) and not HEADER.match(found[0])
        ):
            sections.append(Section(found[1], ""))
            hunk = None
        else:
            try:
                if hunk and hunk.takes_body and row[0].isspace():
                    raise _Mistake(_NO_PLUS)  # Indented code can look like a header: `  MOVE A TO B`.
                if row.startswith("<["):
                    raise _Mistake("is no copy, which is `<[path#TAG] N.=M` in the body of a SWAP, an INS or a CREATE")
                hunk = _take_header(row.strip(), sections, hunk)
            except _Mistake as mistake:
                shown = row if len(row) <= 80 else row[:80] + "..."
                raise _Mistake(f"line {number}, {shown!r}, {mistake}") from None
    _check_complete(sections)
    return sections


def _check_complete(sections: list[Section]) -> None:
    if not sections:
        raise _Mistake("it is empty")
    for section in sections:
        if not (section.hunks or section.remove or section.move_to):
            raise _Mistake(f"the section for {section.path} has no hunk")
        for hunk in section.hunks:
            if hunk.takes_body and not (hunk.body or hunk.copies) and section.tag:
                raise _Mistake(f"`{hunk.header}` has no `+` rows (CUT deletes; a lone `+` is an empty line)")


def _take_header(row: str, sections: list[Section], previous: Hunk | None) -> Hunk | None:
    """Add what a row outside any body says to `sections`, and return the hunk that it opens."""
    if found := HEADER.fullmatch(row):
        sections.append(Section(found[1], found[2].upper()))
        return None
    if row.startswith("[") and row.endswith("]") and not (previous and "#" not in row):
        raise _Mistake(
            "has no tag: a header is [path#TAG], with the 16 hex digits that read or grep gave. "
            "A new file's is [path], with `CREATE:` below it"
        )
    if not sections:
        raise _Mistake("comes before any [path#TAG] header, so there is no tag")
    section = sections[-1]
    if row in _CREATE or not section.tag:
        return _take_create(row, section)
    if row in ("REMOVE", "REMOVE:"):
        section.remove = True
        return None
    if found := _MOVE.fullmatch(row):
        _take_move(found[1], section)
        return None
    if found := _HUNK.fullmatch(row):
        section.hunks.append(_hunk(found))
        return section.hunks[-1]
    if row.startswith("+") and not (previous and previous.takes_body):
        raise _Mistake("follows a CUT, which takes no body" if previous else "is a body row with no hunk")
    raise _Mistake(_NO_PLUS)


def _take_create(row: str, section: Section) -> Hunk:
    if section.tag:
        raise _Mistake("is for a new file, whose header is [path], with no tag")
    if section.hunks:
        raise _Mistake(
            f"follows `CREATE:`, and so must be a body row, which has `+` as its first character: +{row[:40]}"
        )
    section.hunks.append(Hunk("INS.HEAD", 0, 0))
    return section.hunks[0]


def _take_move(destination: str, section: Section) -> None:
    if section.move_to is not None:
        raise _Mistake("is a second MOVE of the same file")
    if destination[0] in "\"'" or destination.endswith(":"):
        raise _Mistake("must give the bare path, with no quotes or colon")
    section.move_to = destination


def _hunk(found: re.Match[str]) -> Hunk:
    operation = cast(Operation, found["operation"])
    if found["rest"]:
        raise _Mistake("has its body on the header's line: put each body row below it, starting with `+`")
    if operation in ("INS.HEAD", "INS.TAIL"):
        if found["first"]:
            raise _Mistake(f"gives a line number, and {operation} takes none")
        return Hunk(operation, 0, 0)
    if not found["first"]:
        raise _Mistake("needs a line number")
    if found["last"] and operation not in ("SWAP", "CUT"):
        raise _Mistake(f"gives a range, and {operation} takes one line")
    return Hunk(operation, int(found["first"]), int(found["last"] or found["first"]))
