"""A file's searchable text: valid UTF-8 with LF line ends, as `read` shows it. Worker processes import this."""

import errno
import os
import stat
from typing import Literal, NamedTuple

from ...base.errors import Refusal
from ...base.limits import FILE_BYTES
from ...base.system.folders import NO_LINK, NO_WAITING
from ...base.wording import printable
from ...hashline.document import Document
from ..languages.registry import built_in_grammars

# Why a path was not searched. `nul_bytes` is text but for those. `undecodable` is searched, but with U+FFFD for the
# bytes that its codec does not know. `ignored` and `sparse` are for files that git tracks.
Skip = Literal[
    "binary", "nul_bytes", "undecodable", "too_large", "symlink", "unreadable", "nested_repository", "unparsed",
    "ignored", "sparse",
]  # fmt: skip
# Where a run of whole lines starts and ends, and the number of its first line.
LineRun = tuple[int, int, int]

# Should a FIFO or a link have taken the file's place, opening it must neither wait nor leave the workspace.
OPEN_FLAGS = os.O_RDONLY | NO_WAITING | NO_LINK
_BOM_STARTS = (b"\xef", b"\xff", b"\xfe")
_TEXT_SUFFIXES = (".txt", ".rst", ".csv", ".tsv", ".yaml", ".yml", ".toml", ".html", ".css")
_SAMPLE_BYTES = 4096
_CONTROLS = bytes(set(range(1, 32)) - set(b"\t\n\v\f\r\x1b"))


class Candidate(NamedTuple):
    """A file that may hold a match. While it has this stamp, any match lies in `spans`, if those are given."""

    path: str
    stamp: int = 0
    spans: list[LineRun] | None = None


def skip_for(error: OSError) -> Skip | None:
    """None if the file is gone."""
    if error.errno in (errno.ENOENT, errno.ENOTDIR):
        return None
    return "symlink" if error.errno == errno.ELOOP else "unreadable"


def read_all(descriptor: int, status: os.stat_result) -> bytes | Skip:
    if not stat.S_ISREG(status.st_mode):
        return "unreadable"
    if status.st_size > FILE_BYTES:
        return "too_large"
    data = os.read(descriptor, status.st_size + 1)
    if len(data) != status.st_size:
        with open(descriptor, "rb", closefd=False) as file:
            data += file.read(FILE_BYTES)
    return data


def searchable(data: bytes, codec: str) -> bytes | None:
    """None if it is not text. Most files need no decoding, and then this is `data` itself."""
    if codec == "utf-8" and not data.startswith(_BOM_STARTS):
        if b"\0" in data:
            return None
        if b"\r" not in data and (data.isascii() or is_utf8(data)):
            return data
    try:
        return printable(Document(data, codec).normalised).encode()
    except (Refusal, UnicodeError):
        return None


def has_undecodable_bytes(data: bytes, codec: str, utf8: bytes) -> bool:
    """`utf8` is what `searchable` made of the data."""
    return utf8 is not data and "\ufffd".encode() in utf8 and Document(data, codec).has_undecodable_bytes


def why_not_text(path: str, data: bytes) -> Skip:
    """Tells text with NULs, or UTF-16 with no BOM, from an image, which is full of control bytes."""
    if _is_named_as_text(path) and not _is_video_stream(data):
        return "nul_bytes"
    # A log that was truncated under its writer starts with a run of NULs.
    sample = data.lstrip(b"\0")[:_SAMPLE_BYTES]
    filled = sample.replace(b"\0", b"")
    controls = len(filled) - len(filled.translate(None, _CONTROLS))
    allowed = len(filled) // 20 if is_utf8(filled) else len(filled) // 500
    return "nul_bytes" if controls <= allowed and 3 * len(filled) > len(sample) else "binary"


def _is_named_as_text(path: str) -> bool:
    grammars = built_in_grammars()
    return grammars.for_path(path) is not None or grammars.lacks_grammar(path) or path.endswith(_TEXT_SUFFIXES)


def _is_video_stream(data: bytes) -> bool:
    """MPEG's transport streams end in `.ts`, as TypeScript does. Each packet of 188 bytes starts with a `G`."""
    return data[: 4 * 188 : 188] == b"GGGG"


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
