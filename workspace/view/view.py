"""The one view: unsaved buffers over the disk. Every load reads the file itself."""

import os
import threading
from collections.abc import Sequence

from attrs import evolve, frozen

from ...base.errors import Refusal
from ...base.system.files import DiskFile, is_behind_link, read_entry, read_file
from ...hashline.document import Document, tag_of
from ...hashline.notebooks.notebook import NOTEBOOK
from ..settings.files import SettingsFiles
from .buffer import DiskText
from .buffers import Buffers, Draft
from .editor import Editor
from .revisions import Revisions


@frozen
class Snapshot:
    """One file at one moment. `text` is None if it is missing or not text."""

    path: str
    name: str
    codec: str
    disk: DiskFile | None
    text: Document | None
    drafts: Sequence[Draft] = ()
    not_text: str = ""
    # The name of an editor that has unsaved changes to the file, and cannot share them.
    withheld_by: str | None = None

    @property
    def exists(self) -> bool:
        return self.disk is not None or bool(self.drafts)

    @property
    def data(self) -> bytes | None:
        return self.text.data if self.text else self.disk and self.disk.data

    @property
    def document(self) -> Document:
        if self.text:
            return self.text
        if not self.exists:
            raise Refusal("not_found", f"{self.name} does not exist. `find` looks a file up; `write` creates one.")
        raise Refusal("binary", f"{self.name} is not a text file: {self.not_text}.")

    @property
    def raw(self) -> "Snapshot":
        """A notebook as its JSON. Any other file as it is."""
        if self.codec != NOTEBOOK:
            return self
        return evolve(self, codec="utf-8", text=self.text and Document(self.text.data))

    @property
    def editor(self) -> str | None:
        """The editor whose unsaved text this is."""
        return self.drafts[0].buffer.editor.name if self.drafts else None

    @property
    def conflict(self) -> str | None:
        """Why there is no single text to change."""
        if self.withheld_by:
            return f"{self.name} has unsaved changes in {self.withheld_by}, which cannot share them"
        for draft in self.drafts[1:]:
            if draft_document(draft).tag != self.document.stored.tag:
                return f"{self.editor} and {draft.buffer.editor.name} hold different unsaved text for {self.name}"
        if any(draft.diverged for draft in self.drafts):
            return f"{self.name} has unsaved changes in {self.editor} and has also changed on disk"
        for editor in (draft.buffer.editor for draft in self.drafts):
            if not editor.applies_edits:
                return f"{self.name} has unsaved changes in {editor.name}, which takes no edits (LSP's `applyEdit`)"
        return None


def draft_document(draft: Draft, codec: str = "utf-8") -> Document:
    """`codec` is that of the file. An editor has decoded it already, so it only says whether this is a notebook."""
    return Document(draft.text.encode("utf-8", "surrogatepass"), NOTEBOOK if codec == NOTEBOOK else "utf-8")


class View:
    """The workspace's files as every tool sees them: unsaved buffers over the disk."""

    def __init__(self, root: str, settings: SettingsFiles) -> None:
        self._root = root
        self._settings = settings
        self.buffers = Buffers(root, self._disk_text)
        self.revisions = Revisions()
        # It is replaced, never changed, so loads need no lock.
        self._withheld: dict[Editor, frozenset[str]] = {}
        # Held while a file is rewritten in place, so that no load sees half of it.
        self.rewriting = threading.Lock()

    def load(self, path: str, name: str | None = None) -> Snapshot:
        """`name` is what messages call the file."""
        snapshot = self._load_shared(path, path if name is None else name)
        for editor, paths in self._withheld.items():
            if path in paths:
                return evolve(snapshot, withheld_by=editor.name)
        return snapshot

    def withhold(self, editor: Editor, paths: frozenset[str]) -> None:
        """Set the files whose unsaved changes this editor cannot share, such as notebooks. For one thread only."""
        self._withheld = {each: held for each, held in (self._withheld | {editor: paths}).items() if held}

    def _load_shared(self, path: str, name: str) -> Snapshot:
        saved = self._load_saved(path, name)
        if not self.buffers.has(path) or not (drafts := self.buffers.drafts(path, _as_disk_text(saved))):
            return saved
        try:
            return Snapshot(path, saved.name, saved.codec, saved.disk, draft_document(drafts[0], saved.codec), drafts)
        except Refusal as refusal:
            return Snapshot(path, saved.name, saved.codec, saved.disk, None, drafts, refusal.message)

    def unsaved(self) -> list[Snapshot]:
        """Every file whose text comes from an editor, including those not yet on disk."""
        snapshots: list[Snapshot] = []
        for path in self.buffers.paths():
            try:
                snapshots.append(self.load(path))
            except Refusal:
                continue  # It cannot be read by name either, and that refusal says why.
        return [snapshot for snapshot in snapshots if snapshot.drafts]

    def _load_saved(self, path: str, name: str) -> Snapshot:
        codec = self._settings.current.codec_for(path)
        absolute = os.path.join(self._root, path)
        # A path has no symlinks. One from history may have got some since, and they could lead out of the workspace.
        if path != absolute and (os.path.islink(absolute) or is_behind_link(self._root, path)):
            return Snapshot(path, name, codec, read_entry(self._root, path, name), None, not_text="it is a symlink")
        with self.rewriting:
            disk = read_file(absolute, name)
        try:
            return Snapshot(path, name, codec, disk, Document(disk.data, codec) if disk else None)
        except Refusal as refusal:
            return Snapshot(path, name, codec, disk, None, not_text=refusal.message)

    def _disk_text(self, path: str) -> DiskText:
        try:
            return _as_disk_text(self._load_saved(path, path))
        except Refusal:
            return DiskText("unreadable", None)


def _as_disk_text(saved: Snapshot) -> DiskText:
    if saved.text:
        stored = saved.text.stored
        return DiskText(stored.tag, stored)
    return DiskText(saved.disk and tag_of(saved.disk.data), None)
