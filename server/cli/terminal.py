"""Output to a terminal, where a file's text or name must not act as a command. What is piped stays exact.

`guard_streams` covers whatever any command prints. Only our own colours and progress bars go past it.
"""

import io
import re
import sys
from typing import TextIO, cast

# C0 but for tab and line ends, DEL, C1, and what reorders text for right-to-left scripts.
_CONTROLS = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]|\r(?!\n)"


class _EscapingStream(io.TextIOWrapper):
    """A terminal's stream, which spells out control characters."""

    def write(self, text: str, /) -> int:
        super().write(visible(text))
        return len(text)


def visible(text: str) -> str:
    """With controls spelled out. `\\xNN` stays below 0x80, as above it names have it for a byte that is not UTF-8."""
    return re.sub(_CONTROLS, lambda found: _spelled(ord(found[0])), text)


def guard_streams() -> None:
    if sys.stdout and sys.stdout.isatty():
        sys.stdout = _guarded(sys.stdout)
    if sys.stderr and sys.stderr.isatty():
        sys.stderr = _guarded(sys.stderr)


def painted(code: str | None, text: str) -> str:
    """A piece for `print_painted`, in the colour with that SGR code."""
    text = visible(text) if sys.stdout.isatty() else text
    return f"\x1b[{code}m{text}\x1b[0m" if code and text else text


def print_painted(text: str) -> None:
    """For text whose every piece comes from `painted`. Always as UTF-8: rows are copied into patches."""
    sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace") + b"\n")
    if sys.stdout.isatty():
        sys.stdout.buffer.flush()


def unguarded_stderr() -> TextIO:
    """For a progress bar, which moves the cursor."""
    return cast(TextIO, sys.__stderr__)


def _guarded(stream: TextIO) -> _EscapingStream:
    return _EscapingStream(stream.buffer, "utf-8", "backslashreplace", line_buffering=True, write_through=True)


def _spelled(code: int) -> str:
    return f"\\x{code:02X}" if code < 0x80 else f"\\u{code:04X}"
