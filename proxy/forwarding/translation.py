"""Rewriting LSP values between a server's way of counting columns and an editor's."""

from collections.abc import Callable
from typing import Any, cast

from ...hashline.document import Document
from ...workspace.view.positions import PositionEncoding, column_of, index_of
from ..detection.table import Json

# These belong to the server, and come back to it as they left.
_OPAQUE = ("data", "arguments")


class Translation:
    """`document_at` gives the text behind a URI. A position is in the file of the nearest URI around it."""

    def __init__(
        self, source: PositionEncoding, target: PositionEncoding, document_at: Callable[[str], Document | None]
    ) -> None:
        self._source: PositionEncoding = source
        self._target: PositionEncoding = target
        self._document_at = document_at
        self._lines: dict[str, list[str]] = {}

    def of(self, value: Any, uri: str) -> Any:
        return value if self._source == self._target else self._walk(value, uri)

    def _walk(self, value: Any, uri: str) -> Any:
        if isinstance(value, list):
            return [self._walk(item, uri) for item in cast(list[Any], value)]
        if not isinstance(value, dict):
            return value
        fields = cast(Json, value)
        if fields.keys() == {"line", "character"}:
            return {"line": fields["line"], "character": self._column(uri, fields["line"], fields["character"])}
        own = fields.get("uri") or fields.get("targetUri") or fields.get("textDocument", {}).get("uri") or uri
        return {
            key: self._field(key, item, uri if key == "originSelectionRange" else own) for key, item in fields.items()
        }

    def _field(self, key: str, value: Any, uri: str) -> Any:
        if key == "changes" and isinstance(value, dict):
            return {each: self._walk(edits, each) for each, edits in cast(Json, value).items()}
        return value if key in _OPAQUE else self._walk(value, uri)

    def _column(self, uri: str, line: int, column: int) -> int:
        if uri not in self._lines:
            self._lines[uri] = document.lines if (document := self._document_at(uri)) else []
        if not 0 <= line < len(self._lines[uri]):
            return column
        text = self._lines[uri][line]
        return column_of(text, index_of(text, column, self._source), self._target)
