"""Where a page ended. It names a place and not a count, so other files that change between pages shift nothing."""

import os
import re
import zlib
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from ..base.errors import InvalidParams

_CURSOR = re.compile(r"([0-9a-f]{6}):([0-3]):([0-9]{1,9}):([0-9A-F]*):([!-~]*)")


class Cursor(NamedTuple):
    """Where the next page starts: in fuzzy tier `tier`, at `path`, after that many of its lines."""

    tier: int = 0
    path: str = ""
    after: int = 0
    # The revision in which those lines were counted. For find, the name of the earlier pages.
    tag: str = ""

    def encoded(self, search: object) -> str:
        return f"{_fingerprint(search)}:{self.tier}:{self.after}:{self.tag}:{quote(os.fsencode(self.path))}"


def decoded(text: str | None, search: object) -> Cursor:
    """`search` is whatever must not change between pages."""
    if not text:
        return Cursor()
    found = _CURSOR.fullmatch(text)
    if not found or found[1] != _fingerprint(search):
        raise InvalidParams("`cursor` is not from this search. Repeat the same params with it, or leave it out")
    return Cursor(int(found[2]), os.fsdecode(unquote_to_bytes(found[5])), int(found[3]), found[4])


def _fingerprint(search: object) -> str:
    return f"{zlib.crc32(ascii(search).encode()) & 0xFFFFFF:06x}"
