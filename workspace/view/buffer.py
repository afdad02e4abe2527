"""One open buffer, and whether it holds unsaved changes.

LSP has no modified flag. Unless the editor reports one, a buffer is unsaved when its text matches
neither the disk nor the disk text that it last matched.
"""

import re
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ...hashline.document import BOM, Document, with_lf
from .buffer_text import BufferText
from .editor import Editor
from .positions import TextEdit

_NON_ASCII = re.compile("[^\x00-\x7f]+")


class DiskText(NamedTuple):
    """What is on disk: `identity` is the tag, or a hash if it is not text, or None if there is no file."""

    identity: str | None
    document: Document | None


class Buffer:
    """One file as one editor has it open."""

    def __init__(self, editor: Editor, uri: str, path: str, version: int, text: str) -> None:
        self.editor = editor
        self.uri = uri
        self.path = path
        self.version = version
        self._content = BufferText(text, editor.encoding)
        self._text: str | None = None
        self.modified: bool | None = None
        self.changed_at = 0
        self.saved_as: str | None = None
        self.disk_signature: object = None
        # Called with the buffer's text and version after each change, while a commit waits for its edit to show.
        self.observer: Callable[[str, int], None] | None = None
        # Commits that the editor may still be catching up with.
        self.recent_disk_texts: deque[DiskText] = deque(maxlen=4)
        self._clean_text: str | None = None
        self._base: str | None = None

    @property
    def text(self) -> str:
        """Normalised."""
        if self._text is None:
            self._text = with_lf(self.raw_text.removeprefix(BOM))
        return self._text

    @property
    def raw_text(self) -> str:
        return str(self._content)

    @property
    def may_be_unsaved(self) -> bool:
        return self.text != self._clean_text if self.modified is None else self.modified

    def apply(self, change: TextEdit | str) -> None:
        """A string is the whole new text."""
        if isinstance(change, str):
            self._content = BufferText(change, self.editor.encoding)
        else:
            self._content.apply(change)
        self._text = self.modified = None

    def start_from(self, disk: DiskText) -> None:
        self._base = disk.identity
        if _as_editors_load(self.text, disk):
            self._clean_text = self.text

    def note_saved(self, disk: DiskText) -> None:
        self._clean_text, self._base, self.modified = self.text, disk.identity, None
        self.saved_as = disk.identity if _as_editors_load(self.text, disk) else None
        self.recent_disk_texts.clear()

    def report_modified(self, modified: bool) -> None:
        self.modified = modified
        if not modified:
            self._clean_text = self.text

    def is_behind(self) -> bool:
        return any(disk.identity != self._base for disk in self.recent_disk_texts)

    def catch_up(self, disk: DiskText) -> None:
        """Notice that the editor has loaded this disk text, or one of those before it."""
        if not self.recent_disk_texts or self.recent_disk_texts[-1].identity != disk.identity:
            self.recent_disk_texts.append(disk)
        text = self.text
        for index, candidate in reversed(list(enumerate(self.recent_disk_texts))):
            # The text that it already stands on cannot be a reload, and the loose match would hide typing.
            if candidate.identity != self._base and _as_editors_load(text, candidate):
                self._clean_text, self._base = text, candidate.identity
                for _ in range(index + 1):
                    self.recent_disk_texts.popleft()
                return

    def is_unsaved(self, disk: DiskText) -> bool:
        if self.modified is None and self._equals(disk):
            self._clean_text, self._base = self.text, disk.identity
        return self.may_be_unsaved

    def has_diverged(self, disk: DiskText) -> bool:
        """For an unsaved buffer: whether the disk has changed too, to something else."""
        return disk.identity != self._base and not self._equals(disk)

    def _equals(self, disk: DiskText) -> bool:
        return disk.document is not None and self.text == disk.document.normalised


def _as_editors_load(text: str, disk: DiskText) -> bool:
    """Editors differ on the final newline, and each decodes bytes that are not UTF-8 in its own way."""
    if disk.document is None:
        return disk.identity is not None or text in ("", "\n")
    on_disk = disk.document.normalised
    if not disk.document.has_undecodable_bytes:
        return text in (on_disk, on_disk + "\n") if not on_disk.endswith("\n") else text == on_disk
    return _NON_ASCII.sub("?", text).removesuffix("\n") == _NON_ASCII.sub("?", on_disk).removesuffix("\n")
