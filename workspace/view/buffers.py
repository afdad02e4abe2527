"""Every buffer that any connected editor has open in the workspace."""

import concurrent.futures
import itertools
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...base.system.files import signature
from .buffer import Buffer, DiskText
from .editor import Editor
from .positions import TextEdit

_FLUSH_SECONDS = 0.5
# An editor that is only busy answers within this, and a refused edit would cost the agent a turn.
_LATE_SECONDS = 3.0


class _Flush(NamedTuple):
    """A request for an editor's latest keystrokes."""

    answer: concurrent.futures.Future[None]
    asked_at: float


class Draft(NamedTuple):
    """An unsaved buffer at one moment."""

    buffer: Buffer
    version: int
    text: str
    diverged: bool


class Buffers:
    """The open buffers of all connected editors.

    `changed` guards all buffers, and is notified when one changes or closes.
    """

    def __init__(self, root: str, disk_text: Callable[[str], DiskText]) -> None:
        self._root = root
        self._disk_text = disk_text
        self.changed = threading.Condition()
        # Called with a buffer's path when its text or state may have changed. They must not block.
        self.listeners: list[Callable[[str], None]] = []
        # Called with the path, the tag and the editor's name when a buffer is saved. They must not block.
        self.save_listeners: list[Callable[[str, str, str], None]] = []
        self._by_editor: dict[Editor, dict[str, Buffer]] = {}
        self._by_path: dict[str, list[Buffer]] = {}
        self._overdue: dict[Editor, _Flush] = {}
        self._clock = itertools.count(1)

    def __len__(self) -> int:
        with self.changed:
            return sum(map(len, self._by_path.values()))

    def open(self, editor: Editor, uri: str, path: str, version: int, text: str) -> None:
        self.close(editor, uri)
        buffer = Buffer(editor, uri, path, version, text)
        buffer.disk_signature = signature(os.path.join(self._root, path))
        buffer.start_from(self._disk_text(path))
        with self.changed:
            self._by_editor.setdefault(editor, {})[uri] = buffer
            self._by_path.setdefault(path, []).append(buffer)
            buffer.changed_at = next(self._clock)
        self._announce(buffer)

    def change(self, editor: Editor, uri: str, version: int, changes: Sequence[TextEdit | str]) -> None:
        with self.changed:
            if (buffer := self._find(editor, uri)) is None:
                return
            for change in changes:
                buffer.apply(change)
                # One notification may carry our edit and then a keystroke.
                if buffer.observer:
                    buffer.observer(buffer.text, version)
            buffer.version, buffer.changed_at = version, next(self._clock)
            now = signature(os.path.join(self._root, buffer.path))
            if now != buffer.disk_signature or buffer.is_behind():
                buffer.disk_signature = now
                buffer.catch_up(self._disk_text(buffer.path))
            self.changed.notify_all()
        self._announce(buffer)

    def save(self, editor: Editor, uri: str) -> None:
        with self.changed:
            if (buffer := self._find(editor, uri)) is None:
                return
            buffer.disk_signature = signature(os.path.join(self._root, buffer.path))
            buffer.note_saved(self._disk_text(buffer.path))
        if tag := buffer.saved_as:
            for listener in self.save_listeners:
                listener(buffer.path, tag, editor.name)
        self._announce(buffer)

    def report_modified(self, editor: Editor, uri: str, version: int, modified: bool) -> None:
        """A flag for another version than ours describes other text, and is dropped."""
        with self.changed:
            buffer = self._find(editor, uri)
            if buffer is None or buffer.version != version or buffer.modified == modified:
                return
            buffer.report_modified(modified)
        self._announce(buffer)

    def close(self, editor: Editor, uri: str) -> None:
        with self.changed:
            if (buffer := self._by_editor.get(editor, {}).pop(uri, None)) is None:
                return
            self._by_path[buffer.path].remove(buffer)
            if not self._by_path[buffer.path]:
                del self._by_path[buffer.path]
            self.changed.notify_all()
        self._announce(buffer)

    def release(self, editor: Editor) -> None:
        for uri in list(self._by_editor.get(editor, ())):
            self.close(editor, uri)
        with self.changed:
            self._by_editor.pop(editor, None)
            self._overdue.pop(editor, None)

    def flush(self) -> list[str]:
        """Catch up with the editors, and name those that did not answer in time."""
        if not self._by_editor:
            return []
        with self.changed:
            # A suspended editor costs one wait, not one for every request.
            self._overdue = {editor: asked for editor, asked in self._overdue.items() if not asked.answer.done()}
            editors = [editor for editor in self._by_editor if editor not in self._overdue]
        now = time.monotonic()
        asked = {editor: future for editor in editors if (future := editor.flush())}
        concurrent.futures.wait(asked.values(), timeout=_FLUSH_SECONDS)
        with self.changed:
            self._overdue |= {editor: _Flush(future, now) for editor, future in asked.items() if not future.done()}
            return [editor.name for editor in self._overdue]

    def note_written(self, path: str, disk: DiskText) -> None:
        with self.changed:
            for buffer in self._by_path.get(path, ()):
                buffer.recent_disk_texts.append(disk)

    def is_silent(self, editor: Editor) -> bool:
        """Whether it has missed a flush, and does not answer late either. The caller must not hold `changed`."""
        if (flush := self._overdue.get(editor)) is None:
            return False
        left = flush.asked_at + _LATE_SECONDS - time.monotonic()
        return bool(concurrent.futures.wait([flush.answer], max(0, left)).not_done)

    def is_open(self, buffer: Buffer) -> bool:
        return self._find(buffer.editor, buffer.uri) is buffer

    def has(self, path: str) -> bool:
        return path in self._by_path

    def paths(self) -> list[str]:
        """Those that may be unsaved. `drafts` decides."""
        with self.changed:
            return [path for path, buffers in self._by_path.items() if any(each.may_be_unsaved for each in buffers)]

    def drafts(self, path: str, disk: DiskText) -> list[Draft]:
        """The unsaved buffers of a file, the one changed last first."""
        with self.changed:
            buffers = sorted(self._by_path.get(path, ()), key=lambda buffer: -buffer.changed_at)
            return [
                Draft(buffer, buffer.version, buffer.raw_text, buffer.has_diverged(disk))
                for buffer in buffers
                if buffer.is_unsaved(disk)
            ]

    def saver_of(self, path: str, tag: str) -> str | None:
        with self.changed:
            return next((each.editor.name for each in self._by_path.get(path, ()) if each.saved_as == tag), None)

    def _find(self, editor: Editor, uri: str) -> Buffer | None:
        return self._by_editor.get(editor, {}).get(uri)

    def _announce(self, buffer: Buffer) -> None:
        for listener in self.listeners:
            listener(buffer.path)
