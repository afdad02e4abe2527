"""The step of a commit that changes an editor's unsaved buffer."""

from concurrent.futures import CancelledError

from ....hashline.document import Document
from ....hashline.splice import LineMap
from ...view.buffer_text import edits_between
from ...view.buffers import Buffers, Draft
from ...view.editor import VersionedEdit
from ...view.view import draft_document
from ..change import Change
from .file_steps import Uncertain

_ANSWER_SECONDS = 5.0
_ECHO_SECONDS = 2.0


class Declined(Exception):
    """An edit that the editor did not take. The buffer is certainly as it was."""


class BufferEdit:
    """The step that changes one editor's unsaved buffer, and waits until its text shows the change."""

    def __init__(self, buffers: Buffers, draft: Draft, change: Change, label: str) -> None:
        assert change.document
        self._buffers = buffers
        self._buffer = draft.buffer
        self._version = draft.version
        self._label = label
        self._line_map = change.line_map
        # Two editors with the same text may still differ in their line ends.
        self._old = draft_document(draft)
        self._new = self._old.spliced(change.splices, change.document.has_final_newline)

    def stage(self) -> None:
        pass

    def publish(self) -> None:
        self._turn(self._old, self._new, self._line_map)

    def revert(self) -> None:
        self._turn(self._new, self._old, self._line_map.inverse())

    def _turn(self, old: Document, new: Document, line_map: LineMap) -> None:
        buffer, changed = self._buffer, self._buffers.changed
        editor = buffer.editor
        edits = edits_between(old, new, line_map, editor.encoding)
        arrived: list[int] = []

        def observe(text: str, version: int) -> None:
            if _same(text, new):
                arrived.append(version)

        if self._buffers.is_silent(editor):
            # The edit would wait in its queue, and land whenever the person came back.
            raise Declined(f"it has unsaved changes in {editor.name}, which is not answering")
        with changed:
            if buffer.version != self._version or not _same(buffer.text, old) or not self._buffers.is_open(buffer):
                raise Declined(f"its text in {editor.name} has just changed")
            buffer.observer = observe
        try:
            answer = editor.apply(self._label, VersionedEdit(buffer.uri, self._version, edits))
            try:
                declined = answer.result(_ANSWER_SECONDS)
            except (TimeoutError, ConnectionError, CancelledError):
                answer.cancel()
                if not arrived:
                    raise Uncertain(f"{editor.name} did not answer") from None
                declined = None
            if declined is not None:
                raise Declined(f"{editor.name} declined the edit: {declined}")
            # "Applied" is not proof: some editors say it of edits that they skipped. The text is.
            with changed:
                changed.wait_for(lambda: arrived or not self._buffers.is_open(buffer), _ECHO_SECONDS)
            if not arrived:
                raise Uncertain(f"{editor.name} said that it applied the edit, but its text does not show it")
            self._version = arrived[0]
        finally:
            buffer.observer = None


def _same(text: str, document: Document) -> bool:
    """Some editors do not report the final newline faithfully."""
    return text.removesuffix("\n") == document.normalised.removesuffix("\n")
