"""A Jupyter notebook as the text of its cells. An edit of that text changes the JSON only where it must."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Any, cast

from ..splice import Splice, splices_between
from .cells import CellRow, EditedCell, cells_of, lines_of, rows_of, source_of
from .json_layout import JsonLayout, Value

# Stands where a codec's name would, for a file that is read as cells.
NOTEBOOK = "ipynb"
EMPTY_NOTEBOOK = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'
_FIRST_MINOR_WITH_IDS = 5
_CELL_DEPTH = 2
_MAGIC = re.compile(r"(\s*)(?:%[A-Za-z]|![^=]|\?\w|[\w.]+\?\??$)")
# Under any other cell magic the cell is in another language.
_FOREIGN_CELL = re.compile(r"\s*%%(?!time|capture|prun|debug)")


def default_codec(path: str) -> str:
    return NOTEBOOK if path.endswith(".ipynb") else "utf-8"


class DamagedNotebook(Exception):
    """Why a text is no notebook."""


class OtherFormat(Exception):
    """A notebook from before format 4, which stays plain JSON."""


class Notebook:
    """One revision of a notebook: its JSON, and the rows that stand for it."""

    def __init__(self, json_text: str) -> None:
        self._json = json_text
        self._content = _parsed(json_text)
        self._cells: list[dict[str, Any]] = self._content["cells"]
        try:
            self._rows = list(rows_of(self._cells))
        except (AttributeError, TypeError, KeyError):
            raise DamagedNotebook("the outputs of a cell are not in the notebook format") from None
        # From here on only the JSON holds the outputs, which as objects take several times its room.
        for cell in self._cells:
            if "outputs" in cell:
                cell["outputs"] = []
        self.text = "".join(f"{row.text}\n" for row in self._rows)

    @property
    def extension(self) -> str:
        """That of a source file in its language."""
        try:
            metadata = self._content["metadata"]
            named = metadata.get("language_info", {}).get("file_extension")
            return str(named or f".{metadata['kernelspec']['language']}".lower().replace("python", "py"))
        except (AttributeError, KeyError, TypeError):
            return ".py"

    @cached_property
    def code(self) -> str:
        """The text for a parser: all but the code is blanked out, and every character keeps its place."""
        is_code = [each["cell_type"] == "code" and not _FOREIGN_CELL.match(source_of(each)) for each in self._cells]
        rows: list[str] = []
        for text, cell, line in self._rows:
            if line is None or not is_code[cell or 0] or text.startswith("%%"):
                text = " " * len(text)
            elif magic := _MAGIC.match(text):
                text = f"{magic[1]}0".ljust(len(text))
            rows.append(f"{text}\n")
        return "".join(rows)

    @property
    def faults(self) -> Iterator[str]:
        """What Jupyter would reject, though the cells can be read."""
        needs = {"metadata": dict, "nbformat_minor": int}
        yield from (f"it has no `{key}`" for key, kind in needs.items() if not isinstance(self._content.get(key), kind))
        for cell in self._cells:
            is_code = cell["cell_type"] == "code"
            if not isinstance(cell.get("metadata"), dict):
                yield "a cell has no `metadata`"
            for key in ("outputs", "execution_count"):
                if (key in cell) != is_code:
                    yield f"a {cell['cell_type']} cell {'has no' if is_code else 'must not have'} `{key}`"
        ids = Counter(str(cell["id"]) for cell in self._cells if "id" in cell)
        yield from (f"two cells have the id {each!r}" for each, times in ids.items() if times > 1)

    def stored_line(self, number: int) -> int:
        """The line of the JSON that holds what this row shows."""
        row = self._rows[number - 1]
        index = row.cell or 0
        place = self._cell_values[index]
        if row.line is not None:
            place = self._layout.members(place.start)["source"]
            above = self._rows[self._rows.index(CellRow(self._marker_of(index), index)) + 1 : number - 1]
            offset = sum(len(each.line.text + each.line.ending) for each in above if each.line)
            for item in self._layout.items(place.start) if isinstance(self._cells[index]["source"], list) else ():
                place, offset = item, offset - len(self._layout.content_of(item))
                if offset < 0:
                    break
        return self._json.count("\n", 0, place.start) + 1

    def spliced(self, splices: Sequence[Splice]) -> str:
        """The JSON after these changes to the rows."""
        rows: list[CellRow] = []
        touched: set[int] = set()
        position = 0
        for start, removed, lines in _narrowed([row.text for row in self._rows], splices):
            rows += [*self._rows[position:start], *map(CellRow, lines)]
            position = start + removed
            touched.update(row.cell or 0 for row in self._rows[start:position])
        cells = cells_of([*rows, *self._rows[position:]], self._cells, touched)
        ids = self._new_ids()
        items = [(cell.old, self._json_of(cell, ids)) for cell in cells]
        old = self._layout.members()["cells"]
        return self._json[: old.start] + self._layout.array(old, items, _CELL_DEPTH - 1) + self._json[old.end :]

    def _marker_of(self, index: int) -> str:
        return next(rows_of([self._cells[index]])).text

    @cached_property
    def _layout(self) -> JsonLayout:
        return JsonLayout(self._json, _CELL_DEPTH + 1)

    @cached_property
    def _cell_values(self) -> list[Value]:
        return self._layout.items(self._layout.members()["cells"].start)

    def _json_of(self, cell: EditedCell, ids: Iterator[dict[str, str]]) -> str:
        layout, source = self._layout, cell.source
        lines = [text + ending for text, ending in lines_of(source) if text or ending]
        if cell.old is None or self._cells[cell.old]["cell_type"] != cell.kind:
            old = next(ids) if cell.old is None else self._cells[cell.old]
            content: dict[str, Any] = {"metadata": {}, **old, "cell_type": cell.kind, "source": lines}
            for key in ("attachments",) if cell.kind == "code" else ("outputs", "execution_count"):
                content.pop(key, None)
            if cell.kind == "code":
                content |= {"execution_count": None, "outputs": []}
            return layout.dumps(dict(sorted(content.items())), _CELL_DEPTH)
        whole = self._cell_values[cell.old]
        if source == source_of(self._cells[cell.old]):
            return layout.source_of(whole)
        stored = layout.members(whole.start)["source"]
        if isinstance(self._cells[cell.old]["source"], str):
            new = layout.dumps(source)
        else:
            spelled = {layout.content_of(item): layout.source_of(item) for item in layout.items(stored.start)}
            new = layout.array(
                stored, [(None, spelled.get(each) or layout.dumps(each)) for each in lines], _CELL_DEPTH + 1
            )
        return self._json[whole.start : stored.start] + new + self._json[stored.end : whole.end]

    def _new_ids(self) -> Iterator[dict[str, str]]:
        """They follow from the text, so that a dry run shows what the change will write."""
        minor = self._content.get("nbformat_minor")
        taken = {str(cell.get("id")) for cell in self._cells}
        digest = hashlib.sha256(self.text.encode())
        for number in count():
            digest.update(b"%d" % number)
            if not (isinstance(minor, int) and minor >= _FIRST_MINOR_WITH_IDS):
                yield {}
            elif (name := digest.hexdigest()[:8]) not in taken:
                taken.add(name)
                yield {"id": name}


def _narrowed(rows: Sequence[str], splices: Sequence[Splice]) -> Iterator[Splice]:
    """A row that is written again as it was stays the same row."""
    for start, removed, lines in splices:
        for inner in splices_between(rows[start : start + removed], lines):
            yield inner._replace(start=start + inner.start)


def _parsed(text: str) -> dict[str, Any]:
    try:
        parsed: object = json.loads(text)
    except json.JSONDecodeError as error:
        raise DamagedNotebook(
            f"its JSON is broken at line {error.lineno} ({error.msg})" if text else "it is empty"
        ) from None
    except (RecursionError, ValueError):
        raise DamagedNotebook("its JSON is nested too deeply, or holds too long a number") from None
    content = cast(dict[str, Any], parsed) if isinstance(parsed, dict) else {}
    if "worksheets" in content:
        raise OtherFormat
    if content.get("nbformat") != 4 or not isinstance(content.get("cells"), list):
        raise DamagedNotebook("it is no object with `cells` and `nbformat` 4")
    for number, cell in enumerate(content["cells"], 1):
        if not _is_cell(cell):
            raise DamagedNotebook(f"cell {number} has no valid `cell_type` and `source`")
    return content


def _is_cell(cell: Any) -> bool:
    try:
        source_of(cell)
        is_text = type(cell["source"]) in (str, list)
        return is_text and cell["cell_type"] in ("code", "markdown", "raw")
    except (KeyError, TypeError):
        return False
