"""A notebook's cells as rows of text, and the cells that edited rows stand for.

Each cell starts with a marker row, and its outputs are one last row. A line of source that looks like either is
shown with one more `#`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from attrs import Factory, define

from ...base.errors import Refusal
from ...base.wording import counted, one_line, printable

MARK = "# %%"
OUTPUTS = f"{MARK} out:"
_MARKER = re.compile(r"# %%(?: *\[(\w+)\])? *")
_KINDS = {None: "code", "code": "code", "markdown": "markdown", "md": "markdown", "raw": "raw"}
_LIKE_A_MARK = re.compile(r"#+ %%")
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_MAX_SUMMARY_CHARACTERS = 100


class Line(NamedTuple):
    """A line of a cell's source, exactly."""

    text: str
    ending: str


class CellRow(NamedTuple):
    """A row of a notebook's text. One that was just written belongs to no `cell` yet; a mark has no `line`."""

    text: str
    cell: int | None = None
    line: Line | None = None


@define
class EditedCell:
    """A cell as edited rows spell it. `old` is the index of the cell whose id, metadata and outputs it keeps."""

    kind: str
    marker: CellRow
    rows: list[CellRow] = Factory(list[CellRow])
    outputs: list[CellRow] = Factory(list[CellRow])
    old: int | None = None

    @property
    def source(self) -> str:
        lines = [row.line or Line(_unescaped(row.text), "\n") for row in self.rows]
        return "".join([*(text + (ending or "\n") for text, ending in lines[:-1]), *(each.text for each in lines[-1:])])


def source_of(cell: dict[str, Any]) -> str:
    return "".join(cell["source"])


def lines_of(source: str) -> Iterator[Line]:
    """Source that ends in a line end has an empty last line."""
    for found in _LINE.finditer(source) if source else ():
        yield Line(*found.groups())
        if not found[2]:
            return


def rows_of(cells: Sequence[dict[str, Any]]) -> Iterator[CellRow]:
    for index, cell in enumerate(cells):
        kind = cell["cell_type"]
        yield CellRow(MARK if kind == "code" else f"{MARK} [{kind}]", index)
        for line in lines_of(source_of(cell)):
            text = printable(line.text).replace("\0", "\ufffd")
            yield CellRow(f"#{text}" if _LIKE_A_MARK.match(text) else text, index, line)
        if outputs := cell.get("outputs"):
            yield CellRow(f"{OUTPUTS} {_summary(outputs)}", index)


def cells_of(rows: Iterable[CellRow], old: Sequence[dict[str, Any]], touched: set[int]) -> list[EditedCell]:
    """`touched` are the old cells that lost a row."""
    cells: list[EditedCell] = []
    for row in rows:
        if row.text.startswith(MARK) and not row.text.startswith(OUTPUTS):
            cells.append(EditedCell(_kind_of(row.text), row))
        elif cells:
            (cells[-1].outputs if row.text.startswith(OUTPUTS) else cells[-1].rows).append(row)
        elif row.text.strip():
            problem = f"{row.text[:60]!r} would lie in no cell"
            raise Refusal("malformed", f"{problem}. A cell starts with a row `{MARK}` or `{MARK} [markdown]`")
    _identify(cells, old, touched)
    return cells


def _identify(cells: Sequence[EditedCell], old: Sequence[dict[str, Any]], touched: set[int]) -> None:
    """Markers are all alike, so an edit may leave one above another cell's source. An outputs row strays too."""
    taken: set[int] = set()
    by_source: dict[tuple[str, str], list[int]] = {}
    for index in sorted(touched):
        by_source.setdefault((old[index]["cell_type"], source_of(old[index])), []).append(index)

    def by_whole_source(cell: EditedCell) -> list[int | None]:
        kept = dict.fromkeys(row.cell for row in cell.rows)
        return [index for index in kept if index is not None and source_of(old[index]) == cell.source]

    def by_same_text(cell: EditedCell) -> list[int]:
        return by_source.get((cell.kind, cell.source), []) if cell.rows else []

    signs = by_whole_source, by_same_text, _by_marker_and_more, _by_kept_source, _by_outputs_unless_new, _by_marker
    for candidates_of in (*signs, _by_outputs):
        _claim(cells, taken, candidates_of)


def _by_kept_source(cell: EditedCell) -> list[int | None]:
    return [index for index, _ in Counter(row.cell for row in cell.rows if row.text.strip()).most_common()]


def _by_outputs(cell: EditedCell) -> list[int | None]:
    return [row.cell for row in cell.outputs if cell.kind == "code"]


def _by_outputs_unless_new(cell: EditedCell) -> list[int | None]:
    """A cell that is added after another's last line comes before that one's outputs row."""
    return [] if cell.marker.cell is None else _by_outputs(cell)


def _by_marker(cell: EditedCell) -> list[int | None]:
    return [cell.marker.cell]


def _by_marker_and_more(cell: EditedCell) -> list[int | None]:
    return _by_marker(cell) if cell.marker.cell in (*_by_kept_source(cell), *_by_outputs(cell)) else []


def _claim(
    cells: Sequence[EditedCell], taken: set[int], candidates_of: Callable[[EditedCell], Sequence[int | None]]
) -> None:
    for cell in cells:
        if cell.old is None:
            cell.old = next((each for each in candidates_of(cell) if each is not None and each not in taken), None)
            if cell.old is not None:
                taken.add(cell.old)


def _kind_of(marker: str) -> str:
    found = _MARKER.fullmatch(marker)
    if not found or found[1] not in _KINDS:
        raise Refusal(
            "malformed",
            f"{marker[:60]!r} starts no cell, as `{MARK}`, `{MARK} [markdown]` and `{MARK} [raw]` do. "
            "For a line of source, put one more `#` before it",
        )
    return _KINDS[found[1]]


def _unescaped(text: str) -> str:
    return text[1:] if _LIKE_A_MARK.match(text) else text


def _summary(outputs: Sequence[dict[str, Any]]) -> str:
    lines, others = 0, Counter[str]()
    for output in outputs:
        data: dict[str, Any] = output.get("data") or {}
        if "ename" in output:
            others[str(output["ename"])] += 1
        elif rich := sorted(data.keys() - {"text/plain"}, key=lambda kind: not kind.startswith("image/")):
            others[rich[0]] += 1
        else:
            lines += len("".join(output.get("text") or data.get("text/plain") or "").splitlines())
    parts = [kind if count == 1 else f"{count} {kind}" for kind, count in others.items()]
    return one_line(
        ", ".join([counted(lines, "line"), *parts] if lines or not parts else parts), _MAX_SUMMARY_CHARACTERS
    )
