"""What edits need to know about syntax. The server supplies it."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from ..hashline.document import Document
from ..hashline.plan import Block
from ..hashline.splice import Splice

# Called now and then while the answer is slow in coming.
OnSlow = Callable[[], None]


def carry_on() -> None:
    """The `OnSlow` of a caller that keeps nobody waiting."""


class SyntaxFault(NamedTuple):
    """A syntax error that a change brought in.

    Line 0 means that the file could not be checked, which `strict` must not take for clean. Where no text of the kind
    can be checked, that is only noted: always for code, and for any other file if `strict` asked for a check.
    """

    line: int
    message: str
    weight: Literal["warning", "note", "note_if_strict"] = "warning"

    def __str__(self) -> str:
        what = f"new syntax error at line {self.line}" if self.line else "its syntax was not checked"
        return f"{what}: {self.message}"


class Syntax(Protocol):
    """The questions that edits ask of a parser."""

    def block_at(self, path: str, document: Document, line: int, on_slow: OnSlow = carry_on) -> Block | None:
        """The block that opens on the line, else the innermost one around it. Refuses without a grammar."""
        ...

    def new_faults(
        self, path: str, before: Document | None, after: Document, splices: Sequence[Splice], on_slow: OnSlow = carry_on
    ) -> Sequence[SyntaxFault]:
        """Syntax errors that the change brought in, old ones aside."""
        ...

    def expect_edit(self, path: str, document: Document) -> None:
        """A hint, sent on a read. It must return at once."""
        ...
