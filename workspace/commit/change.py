"""What a commit is made of."""

from collections.abc import Sequence
from functools import cached_property

from attrs import evolve, frozen

from ...base.wording import printable
from ...hashline.diff import file_diff
from ...hashline.document import Document
from ...hashline.splice import LineMap, Splice, splices_between_texts
from ..view.view import Snapshot


@frozen
class Change:
    """One file's part in a commit. `after` is None to remove it, or bytes for what is not text.

    `splices` lead from the old lines to the new. They are `exact` when they are what was asked for
    rather than an alignment, and only exact ones may renumber other sessions' patches.

    `mode` is the file's permissions afterwards, or `LINK_MODE` if `after` is a symlink's target.
    Without it a file keeps its own, and a new one follows the umask.
    """

    before: Snapshot
    after: Document | bytes | None
    splices: Sequence[Splice] = ()
    exact: bool = True
    moved_to: str | None = None
    mode: int | None = None

    @classmethod
    def rewriting(cls, before: Snapshot, after: Document) -> "Change":
        splices = splices_between_texts(before.text.normalised if before.text else "", after.normalised)
        return cls(before, after, splices, exact=False)

    @classmethod
    def splicing(cls, before: Snapshot, after: Document, splices: Sequence[Splice]) -> "Change":
        """The splices are kept if the lines came out as they say.

        An empty last line with no ending is no line, and a notebook puts its own marks back in place.
        """
        old = before.document
        if old.notebook:
            is_exact = Document(old.utf8).spliced(splices).lines == after.lines
        else:
            is_exact = len(after.lines) == len(old.lines) + sum(len(lines) - removed for _, removed, lines in splices)
        return cls(before, after, splices) if is_exact else cls.rewriting(before, after)

    @property
    def stored(self) -> "Change":
        """As editors and git see it, for whom a notebook is its JSON."""
        if not (self.document and self.document.notebook):
            return self
        return evolve(Change.rewriting(self.before.raw, self.document.stored), moved_to=self.moved_to, mode=self.mode)

    @property
    def path(self) -> str:
        """Where the file ends up."""
        return self.before.path if self.moved_to is None else self.moved_to

    @property
    def document(self) -> Document | None:
        return self.after if isinstance(self.after, Document) else None

    @property
    def data(self) -> bytes | None:
        return self.after.data if isinstance(self.after, Document) else self.after

    @property
    def differs(self) -> bool:
        return self.data != self.before.data or self.moved_to is not None or self.new_mode is not None

    @property
    def arrives(self) -> bool:
        """Whether it puts a file on disk where there was none."""
        is_new = self.before.disk is None or self.moved_to is not None
        return is_new and self.after is not None and not self.in_buffer

    @property
    def rewrites(self) -> bool:
        """Whether it gives a file on disk other bytes or another mode."""
        if self.before.disk is None or self.after is None or self.in_buffer:
            return False
        return self.data != self.before.disk.data or self.new_mode is not None

    @property
    def in_buffer(self) -> bool:
        return bool(self.before.drafts)

    @cached_property
    def line_map(self) -> LineMap:
        return LineMap.of(self.splices)

    @property
    def file_mode(self) -> int | None:
        """The mode that the file had, or is created with."""
        return self.before.disk.mode if self.before.disk else self.mode

    @property
    def new_mode(self) -> int | None:
        """The mode that an existing file gets, if that is another."""
        return None if self.after is None or self.mode == self.file_mode else self.mode

    def diff(self, *, readable: bool = False) -> str:
        """Of the bytes, for git; or of the text as rows show it."""
        old, new, line_map = self.before.data, self.data, (self if readable else self.stored).line_map
        if readable and self.before.text and self.document:
            old, new = (printable(each.normalised).encode() for each in (self.before.text, self.document))
        return file_diff((self.before.path, old), (self.path, new), self.file_mode, line_map, self.new_mode)


@frozen
class Commit:
    """A set of changes that has been made, as listeners are told of it."""

    id: int
    session: str
    tool: str
    changes: Sequence[Change]
