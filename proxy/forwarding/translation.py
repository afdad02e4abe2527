"""Rewriting LSP values between a server's way of counting columns and an editor's."""

from collections.abc import Callable
from typing import Any, cast

from ...hashline.document import Document
from ...workspace.view.positions import PositionEncoding, column_of, index_of
from ..replies.fields import BadField, Json, each, is_uri, peek

# These belong to the server, and come back to it as they left.
_OPAQUE = ("data", "arguments")


class Translation:
    """Converts the columns in a JSON value from one encoding to another.

    `document_at` gives the text behind a URI. A position is in the file of the nearest URI around it.
    """

    def __init__(
        self, source: PositionEncoding, target: PositionEncoding, document_at: Callable[[str], Document | None]
    ) -> None:
        self._source: PositionEncoding = source
        self._target: PositionEncoding = target
        self._document_at = document_at
        self._lines: dict[str, list[str]] = {}

    def of(self, value: Any, uri: str) -> Any:
        """Raises `BadField` for a position that is not two whole numbers."""
        if self._source == self._target:
            return value
        try:
            return self._walk(value, uri)
        except RecursionError:
            raise BadField("is nested too deeply") from None

    def _walk(self, value: object, uri: str) -> object:
        if isinstance(value, list):
            return list(each(lambda item: self._walk(item, uri))(cast(list[object], value)))
        if not isinstance(value, dict):
            return value
        fields = cast(Json, value)
        if fields.keys() == {"line", "character"}:
            line, column = fields["line"], fields["character"]
            if not (isinstance(line, int) and isinstance(column, int)):
                raise BadField("should be a position of two whole numbers")
            return {"line": line, "character": self._column(uri, line, column)}
        named = fields.get("uri") or fields.get("targetUri") or peek(fields, "textDocument", "uri")
        own = named if isinstance(named, str) else uri
        return {
            key: self._field(key, item, uri if key == "originSelectionRange" else own) for key, item in fields.items()
        }

    def _field(self, key: str, value: object, uri: str) -> object:
        try:
            if key == "changes" and isinstance(value, dict):
                return {file: self._field(file, edits, file) for file, edits in cast(Json, value).items()}
            return value if key in _OPAQUE else self._walk(value, uri)
        except BadField as error:
            error.path.insert(0, key)
            raise

    def _column(self, uri: str, line: int, column: int) -> int:
        if uri not in self._lines:
            document = self._document_at(uri) if is_uri(uri) else None
            self._lines[uri] = document.lines if document else []
        if not 0 <= line < len(self._lines[uri]):
            return column
        text = self._lines[uri][line]
        return column_of(text, index_of(text, column, self._source), self._target)
