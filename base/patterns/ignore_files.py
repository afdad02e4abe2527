"""One ignore file's rules. A walk judges each level of a path in turn, and the last rule that matches wins."""

import codecs
import os
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from ..errors import Refusal
from ..system.files import read_file
from .globs import ANY_FOLDERS, glob_source
from .re2 import RegexError, whole_matcher

_WITHOUT_TRAILING_SPACES = re.compile(rb"(?: *+(?:\\.?|[^ ])|(?!))*+", re.DOTALL)
_RULES_PER_AUTOMATON = 400


class IgnoreFile:
    """The compiled rules of one ignore file.

    Paths are relative to its folder, and a folder's has a final slash.
    """

    def __init__(self, data: bytes, ignore_case: bool) -> None:
        lines = data.removeprefix(codecs.BOM_UTF8).split(b"\n")
        rules = [rule for line in lines if (rule := _rule(line, ignore_case))]
        self._groups = [
            group
            for start in range(0, len(rules), _RULES_PER_AUTOMATON)
            for group in _compiled(rules[start : start + _RULES_PER_AUTOMATON])
        ][::-1]

    @property
    def is_empty(self) -> bool:
        return not self._groups

    def ignores(self, path: bytes) -> bool | None:
        """None if no rule matches."""
        for matching, ignores in self._groups:
            if found := matching(path):
                return ignores[max(found)]
        return None

    def mentions(self, paths: list[bytes]) -> bool:
        return any(any(map(matching, paths)) for matching, _ in self._groups)


_parsed = lru_cache(maxsize=1024)(IgnoreFile)


def read_rules(absolute: str, ignore_case: bool) -> IgnoreFile | None:
    try:
        file = read_file(absolute, os.path.basename(absolute))
    except Refusal:
        return None  # Git also goes on without a file that it cannot read.
    return _parsed(file.data, ignore_case) if file and file.data else None


def _compiled(rules: Sequence[tuple[bytes, bool]]) -> list[tuple[Callable[[bytes], list[int]], list[bool]]]:
    try:
        return [(whole_matcher([source for source, _ in rules]), [ignores for _, ignores in rules])]
    except RegexError:
        # A single rule that is too large to compile is far longer than any path.
        half = len(rules) // 2
        return _compiled(rules[:half]) + _compiled(rules[half:]) if half else []


def _rule(line: bytes, ignore_case: bool) -> tuple[bytes, bool] | None:
    trimmed = _WITHOUT_TRAILING_SPACES.match(line.removesuffix(b"\r"))
    if not trimmed or line.startswith(b"#"):
        return None
    pattern = trimmed[0].removeprefix(b"!")
    glob = pattern.removesuffix(b"/")
    if not (source := glob_source(glob.removeprefix(b"/"))):
        return None
    # What ends in a star must not take a folder's final slash for the start of an empty name.
    if source.endswith(b"*") and not glob.rpartition(b"/")[2].strip(b"*"):
        source += b"[^/]"
    start = (b"(?i)" if ignore_case else b"") + (b"" if b"/" in glob else ANY_FOLDERS)
    return start + source + (b"/" if pattern.endswith(b"/") else b"/?"), not line.startswith(b"!")
