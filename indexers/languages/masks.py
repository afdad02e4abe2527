"""Hiding from a grammar what is valid but beyond it. Every byte keeps its place."""

import re
from collections.abc import Callable

from .grammars import CPP, JSONC, Grammar

_TRAILING_COMMA = re.compile(
    rb'("(?:[^"\\\n]|\\.)*+"?|//.*|/\*(?s:.*?)(?:\*/|\Z))|,(?=(?:\s|//.*|/\*(?s:.*?)\*/)*+[\]}])'
)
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


def _blank(found: re.Match[bytes]) -> bytes:
    return b" " * len(found[0])


def _one_name(found: re.Match[bytes]) -> bytes:
    return b"_" * len(found[0])


_Mask = tuple[bytes, bytes | Callable[[re.Match[bytes]], bytes]]
# JSX text and attributes may hold a bare `&`, and `|` parses wherever else that can stand.
_AMPERSAND: _Mask = (rb"&", b"|")
_EXPONENT_SIGN: _Mask = (rb"\+(?<=\d[eE]\+)", b"0")
_TYPESCRIPT: list[_Mask] = [
    (rb"export type \*", b"export      *"),
    (rb"""import\((["'])[\w@#$~:./-]+\1\)""", _one_name),
    (rb"(?:in out|in|out) (?:(?<=<in )|(?<=<out )|(?<=, in )|(?<=, out )|(?<=in out ))(?=[A-Z])", _blank),
]
# `Q_OBJECT`, `__BEGIN_DECLS` or `FMT_END_NAMESPACE`, alone on its line.
_LONE_MACRO: _Mask = (
    rb"\n[ \t]*+(?=[A-Z_]++[ \t]*\n)"
    rb"(?:Q_OBJECT|Q_GADGET|\w*(?:(?:BEGIN|END)_(?:NAMESPACE|DECLS)|NAMESPACE_(?:BEGIN|END))\w*)",
    lambda found: b"\n".ljust(len(found[0])),
)
# `echo {é,ü}` is valid, but tree-sitter-bash 0.25 hands what follows `{` or `{1..` to C's `isdigit`, and may crash.
_WIDE_IN_BRACES: _Mask = (rb"(\{(?:\d*+\.\.)?\d*+)([\x80-\xff]+)", lambda found: found[1] + b"_" * len(found[2]))
_MASKS: dict[str, list[_Mask]] = {
    "c": [_LONE_MACRO],
    "cpp": [_LONE_MACRO, (rb"(public|private|protected) slots:", rb"\1:      "), (rb"\nsignals:", b"\npublic: ")],
    "javascript": [_AMPERSAND],
    "typescript": _TYPESCRIPT,
    "tsx": [*_TYPESCRIPT, _AMPERSAND],
    "rust": [(rb"safe(?<!\wsafe)(?= fn | static )", _blank)],
    # A record pattern with a qualified name, and `import module`.
    "java": [
        (rb"(?:case|instanceof) \w+\.[\w.]+\(", lambda found: found[0].replace(b".", b"_")),
        (rb"import module ", b"import        "),
    ],
    # The clobbers of `asm`, which used to be strings.
    "zig": [(rb": \.\{[\s\w.=,]*+\}(?=\s*\))", lambda found: b': ""' + re.sub(rb".", b" ", found[0][4:]))],
    "bash": [(rb"10#(?=\$)", _blank), (rb"<>", b"> "), _WIDE_IN_BRACES],
    "json": [_EXPONENT_SIGN],
    "jsonc": [_EXPONENT_SIGN],
}


def masked(grammar: Grammar, source: bytes) -> bytes:
    for pattern, replacement in _MASKS.get(grammar.name, ()):
        source = re.sub(pattern, replacement, source)
    if grammar is JSONC:
        return _TRAILING_COMMA.sub(lambda found: found[1] or b" ", source)
    return _without_macros(source, grammar is CPP) if grammar.has_macros else source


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
