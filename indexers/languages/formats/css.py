"""Mistakes in CSS and SCSS. New rules and values come too fast for a grammar, so only the structure is judged."""

import re

from .pairs import Code

_TOKENS = (
    r"""(?P<comment>/\*(?:[^*]|\*(?!/))*+\*/%s)"""
    r"""|(?P<literal>\\.|url\([^\s"'()]*+\)|"(?:[^"\\\n]|\\[\s\S])*+"|'(?:[^'\\\n]|\\[\s\S])*+')"""
    r"""|(?P<opener>/\*|["'])"""
)
_CSS = re.compile(_TOKENS % "")
_SCSS = re.compile(_TOKENS % "|//.*")
# One declaration on a line of its own, with no end, and another below it.
_NO_SEMICOLON = re.compile(r"(?m)^[ \t]*+[$\w-]++:[ \t][^;{}\n]*[\w)%][ \t]*+\n(?=\s*+[$\w-]++:[ \t][^{\n]*;)")


def css_faults(text: bytes) -> list[tuple[int, str]]:
    return _faults(Code(text.decode(errors="replace"), _CSS))


def scss_faults(text: bytes) -> list[tuple[int, str]]:
    return _faults(Code(text.decode(errors="replace"), _SCSS))


def _faults(code: Code) -> list[tuple[int, str]]:
    return code.faults() or [(code.line_of(each.start()), "missing `;`") for each in _NO_SEMICOLON.finditer(code.text)]
