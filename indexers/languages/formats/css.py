"""Mistakes in CSS and SCSS. New rules and values come too fast for a grammar, so only the structure is judged."""

import re

from .pairs import Code

_TOKENS = (
    r"""(?P<comment>/\*(?:[^*]|\*(?!/)|(?!))*+\*/%s)"""
    r"""|(?P<literal>\\.|(?i:url)\((?:%s\\.|[^\s"'()]|(?!))*+\)|"(?:%s[^"\\\n]|\\[\s\S]|(?!))*+"|'(?:%s[^'\\\n]|\\[\s\S]|(?!))*+')"""
    r"""|(?P<opener>/\*|["'])"""
)
_INTERPOLATION = r"#\{[^{}\n]*+\}|"
_CSS = re.compile(_TOKENS % ("", "", "", ""))
_SCSS = re.compile(_TOKENS % ("|//.*", _INTERPOLATION, _INTERPOLATION, _INTERPOLATION))
_SLIPS = {
    # One declaration on a line of its own, with no end, and another below it.
    "missing `;`": re.compile(
        r"(?m)^[ \t]*+(?P<at>[$\w-]++):[ \t][^;{}\n]*[\w)%][ \t]*+\n(?=\s*+[$\w-]++:[ \t][^{\n]*;)"
    ),
    "missing `:`": re.compile(r"[;{]\s*+(?P<at>[$a-z-]++)[ \t]++[^:;{}\n]++(?=;)"),
    "missing value": re.compile(r"[;{]\s*+(?P<at>(?!--)[$a-z-]++):\s*+(?=;)"),
}


def css_faults(text: bytes) -> list[tuple[int, str]]:
    return _faults(Code(text.decode(errors="replace"), _CSS))


def scss_faults(text: bytes) -> list[tuple[int, str]]:
    return _faults(Code(text.decode(errors="replace"), _SCSS))


def _faults(code: Code) -> list[tuple[int, str]]:
    return code.faults() or code.slips(_SLIPS)
