"""Where the values of a valid JSON text stand, so that one can be replaced while all else keeps its bytes."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_INDENT = re.compile(r"(\r\n|\n|\r)([ \t]*)")


class Value(NamedTuple):
    """The place of a value in the text."""

    start: int
    end: int


class JsonLayout:
    """A JSON text whose outermost value is an object, with its habits of indentation and escaping.

    The places in its outer `levels` are found in one pass, so that a large value below them is read only once.
    """

    def __init__(self, text: str, levels: int = 1) -> None:
        self.text = text
        self._top = text.index("{")
        found = _INDENT.match(text, self._top + 1)
        self._line_end, self._indent = found.groups() if found else ("", None)
        self._escapes = text.isascii() and re.search(r"(?<!\\)\\u(?!00[0-7])", text) is not None
        # By where each array or object starts.
        self._items: dict[int, list[Value]] = {}
        self._end_of(self._top, levels)

    def members(self, start: int | None = None) -> dict[str, Value]:
        """Of the object that starts there, or of the outermost."""
        values = self.items(self._top if start is None else start)
        return {self.content_of(key): value for key, value in zip(values[::2], values[1::2], strict=True)}

    def items(self, start: int) -> list[Value]:
        """Of the array that starts there."""
        if start not in self._items:
            self._end_of(start, 1)
        return self._items[start]

    def content_of(self, value: Value) -> Any:
        return _DECODER.raw_decode(self.text, value.start)[0]

    def source_of(self, value: Value) -> str:
        return self.text[value.start : value.end]

    def dumps(self, content: object, depth: int = 0) -> str:
        """As this text would spell a value that lies within `depth` others."""
        text = json.dumps(content, indent=self._indent, ensure_ascii=self._escapes)
        return text.replace("\n", self._new_line(depth))

    def array(self, old: Value, items: Sequence[tuple[int | None, str]], depth: int) -> str:
        """The array with other items, each as its index in the old one, if it has one, and its text."""
        values = self.items(old.start)
        if not items:
            return "[]" if values else self.source_of(old)
        if not values:
            lead, trail = self._new_line(depth + 1), self._new_line(depth)
        else:
            lead, trail = self.text[old.start + 1 : values[0].start], self.text[values[-1].end : old.end - 1]
        usual = self.text[values[0].end : values[1].start] if len(values) > 1 else f",{lead}"
        pieces = ["[", lead, items[0][1]]
        for index, text in items[1:]:
            pieces += self.text[values[index - 1].end : values[index].start] if index else usual, text
        return "".join([*pieces, trail, "]"])

    def _end_of(self, start: int, levels: int) -> int:
        """Of the value that starts there. The places of that many levels within it are kept."""
        if not levels or self.text[start] not in "[{":
            return _DECODER.raw_decode(self.text, start)[1]
        values = self._items[start] = []
        position = self._skip(start + 1)
        while self.text[position] not in "]}":
            values.append(Value(position, self._end_of(position, levels - 1)))
            position = self._skip(values[-1].end)
        return position + 1

    def _new_line(self, depth: int) -> str:
        return self._line_end + (self._indent or "") * depth

    def _skip(self, position: int) -> int:
        return next(_BETWEEN.finditer(self.text, position)).end()
