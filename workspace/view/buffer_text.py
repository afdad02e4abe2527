"""The text of an editor's buffer, and the LSP edits that change it."""

import re

from ...hashline.document import BOM, Document
from ...hashline.splice import LineMap
from .positions import Position, PositionEncoding, TextEdit, column_of, index_of

_LINE_WITH_END = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class BufferText:
    """A buffer's lines, with their ends, to which LSP edits are applied."""

    def __init__(self, text: str, encoding: PositionEncoding) -> None:
        self._lines = _LINE_WITH_END.findall(text)
        self._encoding: PositionEncoding = encoding

    def __str__(self) -> str:
        return "".join(self._lines)

    def apply(self, edit: TextEdit) -> None:
        (first, start), (last, end) = sorted(map(self._locate, (edit.start, edit.end)))
        head = self._lines[first][:start] if self._lines else ""
        tail = self._lines[last][end:] if self._lines else ""
        # The lines on either side are split again too: a CR and an LF may have just met.
        before, after = self._lines[max(first - 1, 0) : first], self._lines[last + 1 : last + 2]
        changed = "".join([*before, head, edit.text, tail, *after])
        self._lines[first - len(before) : last + 2] = _LINE_WITH_END.findall(changed)

    def _locate(self, position: Position) -> tuple[int, int]:
        if position.line >= len(self._lines):
            return (len(self._lines) - 1, len(self._lines[-1])) if self._lines else (0, 0)
        line = self._lines[position.line].rstrip("\r\n")
        return position.line, index_of(line, position.character, self._encoding)


def edits_between(old: Document, new: Document, line_map: LineMap, encoding: PositionEncoding) -> list[TextEdit]:
    """Whole-line edits, which every editor applies alike."""
    before, after = (_LINE_WITH_END.findall(BOM + each.text if each.has_bom else each.text) for each in (old, new))

    def position(index: int) -> Position:
        if before and index == len(before) and before[-1][-1] not in "\r\n":
            return Position(index - 1, column_of(before[-1], len(before[-1]), encoding))
        return Position(index, 0)

    return [
        TextEdit(position(old_start), position(old_end), "".join(after[new_start:new_end]))
        for old_start, old_end, new_start, new_end in line_map.differing(before, after)
    ]
