"""The scripts and styles within HTML, Vue and Svelte."""

import re
from typing import NamedTuple

from ..masks import blanked

# What has begun always matches, so that no text is scanned twice.
_ELEMENT = re.compile(
    rb"""(?is)<!--.*?(?:-->|\Z)|<(script|style)(?=[\s>])((?:[^>"']|"[^"]*+"?|'[^']*+'?|(?!))*+)"""
    rb"(?:(?<=/)>|>(.*?)(?:</\1\s*+>|\Z)|\Z)"
)
_LANGUAGE = re.compile(rb"""(?i)(?<![\w:-])(lang|type)\s*=\s*["']?(?:text/|application/)?([\w+/-]+)""")
_GRAMMARS = {
    **dict.fromkeys((b"script", b"js", b"jsx", b"javascript", b"module", b"babel"), "javascript"),
    **dict.fromkeys((b"ts", b"typescript"), "typescript"),
    **dict.fromkeys((b"style", b"css"), "css"),
    **dict.fromkeys((b"scss", b"postcss", b"less"), "scss"),
    b"tsx": "tsx",
}


class MarkupPart(NamedTuple):
    """The bytes of one script or style, and the lines from its opening tag's end to its closing tag."""

    # None for a language that has no grammar.
    grammar: str | None
    start: int
    end: int
    first: int
    last: int


def parts_in(text: bytes) -> list[MarkupPart]:
    """A script of another `type` is data or a template, and is left out."""
    parts: list[MarkupPart] = []
    line, counted = 1, 0
    for found in _ELEMENT.finditer(text):
        if not (found[3] and found[3].strip()):
            continue
        attributes = {name.lower(): value.lower() for name, value in _LANGUAGE.findall(found[2])}
        grammar = _GRAMMARS.get(attributes.get(b"lang") or attributes.get(b"type") or found[1].lower())
        if grammar or b"lang" in attributes:
            line, counted = line + text.count(b"\n", counted, found.start(3)), found.start(3)
            parts.append(MarkupPart(grammar, *found.span(3), line, line + found[3].count(b"\n")))
    return parts


def only(text: bytes, grammar: str) -> bytes:
    """Blanks all but the parts in that grammar."""
    result = bytearray(blanked(text))
    for name, start, end, _, _ in parts_in(text):
        if name == grammar:
            result[start:end] = text[start:end]
            if end < len(text) and not grammar.endswith("css"):
                # One script must not run on into the next. A lone `;` would join the statement above it.
                stop = b"if(0);" if text[start:end].rstrip(b" \t").endswith(b"\n") else b";"
                result[end : end + len(stop)] = stop
    return bytes(result)
