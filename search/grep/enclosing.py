"""The definitions that lines lie in, judged from their indentation. A parse would cost more than the whole search."""

import re
from functools import lru_cache

from .definitions import ANNOTATION, PROSE, defined_name

_MAX_DEPTH = 200
_MAX_BYTES_BACK = 2**17
_INDENT = re.compile(rb"[ \t]*")
_STATEMENT = re.compile(r"\s*(?:if|elif|else|for|foreach|while|switch|catch|with|return|match|await|new|throw|try)\b")
# Methods, whose heads have no keyword, and Rust's `impl`.
_MEMBER = re.compile(
    r"\s*+(?:impl\b(?:<.*?>)? (?:.* for )?(\w+)"
    rf"|{ANNOTATION}*+"
    r"(?:[\w<>,\[\]?*&:]++ |(?!))*+[*#]?(\w++)(?:<.*>)?\([^'\"`]*(?:\)[^()=]*\{|[(,])$)"
)


class Enclosers:
    """Names the definitions around the lines of one text, which are asked for from top to bottom."""

    def __init__(self, path: str, utf8: bytes) -> None:
        self._path, self._text = path, b"" if path.endswith(PROSE) else utf8
        # By indentation: the last line that was asked about, and its answer.
        self._last: dict[int, tuple[int, str]] = {}

    def around(self, start: int) -> str:
        """Of the line that starts there, as `Class.method`. Empty at the top level."""
        return self._above(start, min(len(next(_INDENT.finditer(self._text, start))[0]), _MAX_DEPTH))

    def _above(self, start: int, depth: int) -> str:
        if not depth or not start:
            return ""
        since, name = self._last.get(depth, (0, ""))
        if not start - _MAX_BYTES_BACK <= since <= start:
            since, name = max(0, start - _MAX_BYTES_BACK), ""
        if found := _less_indented(depth).match(self._text, max(0, since - 1), start):
            name = self._named_by(found.start(1), len(found[1]), found[2].decode())
        self._last[depth] = start, name
        return name

    def _named_by(self, start: int, depth: int, head: str) -> str:
        # The end of a signature of several lines.
        if head.startswith((")", "]", "where")) and not head.endswith(";"):
            return self._above(start, depth + 1)
        own, head = "", " " * depth + head
        if not _STATEMENT.match(head):
            member = _MEMBER.match(head) if head.endswith("{") else None
            own = defined_name(head) or (member and (member[1] or member[2])) or ""
        return ".".join(filter(None, (self._above(start, depth), own)))


@lru_cache(_MAX_DEPTH)
def _less_indented(depth: int) -> re.Pattern[bytes]:
    """Finds the last such line, passing over comments, directives, labels and lone braces."""
    label = rb"(?!try|else|finally|except)\w+:[ \t]*\n"
    return re.compile(rb"(?:(?s:.*)\n|\A)([ \t]{0,%d})(?![\s#/*{]|--|%b)([^\n]{1,300})[^\n]*\n" % (depth - 1, label))
