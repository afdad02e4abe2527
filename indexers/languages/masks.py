"""Hiding from a grammar what is valid but beyond it. Every byte keeps its place."""

import re
from collections.abc import Sequence

from .grammars import Grammar, Mask, function_called

_ALL_BUT_LINE_ENDS = {fill: bytes(10 if byte == 10 else ord(fill) for byte in range(256)) for fill in " _"}
# Each of these starts with a literal, which keeps its search short.
# `int __init f()` and `char __user *p`, but not `static __u32 n`.
_ANNOTATION = re.compile(rb"__[a-z]\w*+(?=\s+[A-Za-z_*])")
_AFTER_TYPE = re.compile(rb"(?:\b(?:void|char|short|int|long|bool|[us]\d+|\w+_t|(?:struct|union|enum) \w+)[ \t]|\* ?)$")
_BEFORE_TYPE = re.compile(rb" (?:void|char|short|int|long|unsigned|bool|struct|union|enum)\b")
# `class API Name {`
_EXPORTED_CLASS = re.compile(rb"class ((?:[A-Z][A-Z0-9_]++ ){1,3})(?=(?!final\b)\w+\s*(?:final\b|[:{]))")
# `API int f()`, but not `DWORD f()`; and `list_for_each(item, list) {`.
_LINE_START = re.compile(
    rb"\n[ \t]*+(?:(?:static |extern |virtual |explicit )?"
    rb"((?:[A-Z][A-Z0-9]*+_[A-Z0-9_]++ ){1,3})(?=(?!const\b|operator\b)[\w:]++(?:<.{0,80}>)?[ *&]++[\w~])"
    rb"|(?<=[ \t])(?=\w{0,60}?(?:for_each|foreach|FOREACH|FOR_EACH))(\w++)(?= ?\([^)]))"
)


def masked(grammar: Grammar, source: bytes) -> bytes:
    source = with_masks(grammar.masks, own_part(grammar, source))
    return _without_macros(source, grammar.has_operators) if grammar.has_macros else source


def own_part(grammar: Grammar, source: bytes) -> bytes:
    """For a script or a style within markup: the text with all else blanked."""
    return function_called("formats.parts:only")(source, grammar.name) if grammar.is_part else source


def with_masks(masks: Sequence[Mask], source: bytes) -> bytes:
    for mask in masks:
        source = _with_mask(mask, source)
    return source


def blanked(text: bytes, fill: str = " ") -> bytes:
    return text.translate(_ALL_BUT_LINE_ENDS[fill])


def _with_mask(mask: Mask, source: bytes) -> bytes:
    def hide(found: re.Match[bytes]) -> bytes:
        text, offset = bytearray(found[0]), found.start()
        for start, end in found.regs[1:] or found.regs:
            if end - start >= max(len(mask.put), 1):
                hidden = blanked(found.string[start:end], mask.fill)
                text[start - offset : end - offset] = hidden.replace(
                    mask.fill.encode() * len(mask.put), mask.put.encode(), 1
                )
        return bytes(text)

    pattern, replacement = re.compile(mask.pattern.encode()), mask.template.encode() or hide
    if mask.within:
        return re.sub(mask.within.encode(), lambda found: pattern.sub(replacement, found[0]), source)
    return pattern.sub(replacement, source)


def _without_macros(source: bytes, has_classes: bool) -> bytes:
    result = bytearray(source)

    def put(start: int, end: int, text: bytes = b"") -> None:
        result[start:end] = text.ljust(end - start)

    for found in _ANNOTATION.finditer(source):
        start = found.start()
        if source[start - 1 : start] in b" \t\n*" and (
            _BEFORE_TYPE.match(source, found.end()) or _AFTER_TYPE.search(source, max(start - 60, 0), start)
        ):
            put(*found.span())
    if has_classes:
        for found in _EXPORTED_CLASS.finditer(source):
            put(*found.span(1))
    for found in _LINE_START.finditer(source):
        if found[1]:
            put(*found.span(1))
        elif source[found.start() - 1] not in b"=,(&|?":
            put(*found.span(2), b"while")
    return bytes(result)
