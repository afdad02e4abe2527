"""The relay's copy of what an editor has open, for the daemon of a workspace folder that is added later."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...base.jsonrpc import Message
from ...workspace.view.buffer_text import BufferText
from ...workspace.view.positions import Position, PositionEncoding, TextEdit

DID_OPEN, DID_CHANGE, DID_CLOSE = "textDocument/didOpen", "textDocument/didChange", "textDocument/didClose"
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class OpenDocuments:
    """The text and version of each document that the editor has open."""

    def __init__(self, encoding: PositionEncoding) -> None:
        self._encoding: PositionEncoding = encoding
        # As in `didOpen`, by URI. The text becomes a BufferText at its first change.
        self._documents: dict[str, Message] = {}

    def follow(self, method: str, params: Any) -> None:
        """A document whose notification is malformed is dropped, as the daemon drops it."""
        if method not in (DID_OPEN, DID_CHANGE, DID_CLOSE):
            return
        with suppress(*_MALFORMED):
            named = params["textDocument"]
            document = self._documents.pop(named["uri"], None)
            if method == DID_OPEN and isinstance(named["text"], str):
                self._documents[named["uri"]] = dict(named)
            elif method == DID_CHANGE and document:
                for change in params["contentChanges"]:
                    document["text"] = self._changed(document["text"], change)
                self._documents[named["uri"]] = document | {"version": named["version"]}

    def reopenings(self) -> Iterator[Message]:
        for document in self._documents.values():
            params = {"textDocument": document | {"text": str(document["text"])}}
            yield {"jsonrpc": "2.0", "method": DID_OPEN, "params": params}

    def _changed(self, text: str | BufferText, change: Message) -> BufferText:
        if change.get("range") is None:
            return BufferText(change["text"], self._encoding)
        buffer = BufferText(text, self._encoding) if isinstance(text, str) else text
        start, end = change["range"]["start"], change["range"]["end"]
        span = Position(start["line"], start["character"]), Position(end["line"], end["character"])
        buffer.apply(TextEdit(*span, change["text"]))
        return buffer
