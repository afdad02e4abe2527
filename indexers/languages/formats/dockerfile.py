"""The mistakes at which Docker stops reading. An instruction's arguments are mostly the shell's to judge."""

import json
import re
from collections.abc import Iterator

_INSTRUCTIONS = re.compile(
    r"(?i)add|arg|cmd|copy|entrypoint|env|expose|from|healthcheck|label|maintainer|onbuild|run|shell|stopsignal|user"
    r"|volume|workdir"
)
_ESCAPE = re.compile(r"(?i)(?:#[ \t]*+\w++[ \t]*+=.*\n)*?#[ \t]*+escape[ \t]*+=[ \t]*+`")
_QUOTED = r"""(?:"(?:[^"\\]|\\.|(?!))*+"|'[^']*+')"""
_HEREDOC = re.compile(rf"""{_QUOTED}|(?<!\S)\d*+<<(-?)(["']?)([A-Za-z_][\w.-]*+)\2""")
_WORDS = re.compile(rf"""(?:{_QUOTED}|\\.?|[^"'\\]|(?!))*+""")
_FROM = re.compile(r"(?i)(?:--\S++\s++|(?!))*+\S++(?:\s++as\s++\S++)?")

Lines = Iterator[tuple[int, str]]


def faults(text: bytes) -> list[tuple[int, str]]:
    decoded = text.decode(errors="replace")
    escape = "`" if _ESCAPE.match(decoded) else "\\"
    lines = enumerate(decoded.split("\n"), 1)
    found: list[tuple[int, str]] = []
    for number, line in _instructions(lines, escape):
        word, *rest = line.split(maxsplit=1)
        # Only a backslash can keep a quote from counting below.
        arguments = "".join(rest) if escape == "\\" else re.sub(r"\\|`.", "_", "".join(rest))
        if problem := _problem(word, arguments) or _skip_heredocs(word, arguments, lines):
            found.append((number, problem))
    return found


def _instructions(lines: Lines, escape: str) -> Lines:
    """Each with its first line. Comments and blank lines may stand within one."""
    first, joined = 0, ""
    for number, line in lines:
        if line.strip()[:1] in ("", "#"):
            continue
        first, joined = first or number, joined + line.rstrip().removesuffix(escape)
        if not line.rstrip().endswith(escape):
            yield first, joined.strip()
            first, joined = 0, ""
    if joined.strip():
        yield first, joined.strip()


def _problem(word: str, arguments: str) -> str | None:
    instruction = word.upper()
    if not _INSTRUCTIONS.fullmatch(word):
        return f"`{word[:40]}` is no instruction"
    if not arguments:
        return None if instruction in ("CMD", "ENTRYPOINT") else f"`{word}` needs an argument"
    if instruction == "FROM" and not _FROM.fullmatch(arguments):
        return f"`{word}` takes an image, and perhaps `AS` and a name"
    if instruction in ("ENV", "LABEL", "ARG") and not _WORDS.fullmatch(arguments):
        return "a quote is never closed"
    if instruction in ("CMD", "ENTRYPOINT", "SHELL", "RUN") and arguments.startswith('["'):
        try:
            json.loads(arguments, strict=False)
        except (ValueError, RecursionError):
            return "the list is not JSON"
    return None


def _skip_heredocs(word: str, arguments: str, lines: Lines) -> str | None:
    """Uses up their lines, and says if one has no end."""
    heredocs = _HEREDOC.findall(arguments) if word.upper() in ("RUN", "COPY", "ADD", "ONBUILD") else []
    for dash, _, name in heredocs:
        if name and not any((line.lstrip("\t") if dash else line) == name for _, line in lines):
            return f"`<<{name}` is never closed"
    return None
