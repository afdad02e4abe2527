"""What the workspace needs from a connected editor. The server supplies it."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple, Protocol

from .positions import PositionEncoding, TextEdit


class VersionedEdit(NamedTuple):
    """Edits that apply to one version of a buffer only."""

    uri: str
    version: int
    edits: Sequence[TextEdit]


class Editor(Protocol):
    """A connected editor, as the workspace sees it."""

    @property
    def name(self) -> str: ...

    @property
    def encoding(self) -> PositionEncoding: ...

    @property
    def applies_edits(self) -> bool:
        """Whether it has declared that it takes edits to its buffers."""
        ...

    def flush(self) -> Future[None] | None:
        """Ask for pending changes and modified flags. None if this editor cannot be asked."""
        ...

    def apply(self, label: str, edit: VersionedEdit) -> Future[str | None]:
        """Gives None once applied, or why the editor declined. Fails if it goes without answering."""
        ...
