"""Regexes for the lines that may define a name. They only decide which files are parsed, and in what order."""

from collections.abc import Sequence

from .query.regex_syntax import quote

MAX_SPELLED_OUT = 20
# Lines that look as if they define NAME, in any of the languages.
_DEFINITION = "|".join(
    (
        r"\b(?:def|class|fn|func|function|interface|trait|type|mod|module|namespace|const|let|var|local|define"
        r"|record|concept|using|macro_rules!)[ \t*]+(?:\([^)\n]*\) *)?(?:[\w.]+[.:])?NAME\b",
        r"\b(?:struct|union|enum)[ \t]+NAME[ \t]*(?:[{:<(;]|$|where|implements|final)",
        r"^(?:[A-Za-z_}][^=(\n]*[ \t*&:.(])?NAME[ \t]*[(=;\[,:)]",
        # A method with its type in front. The first word is not `return`.
        r"^[ \t]+(?:[a-qs-zA-QS-Z_@]|r[^e]|re[^t])[\w:<>,.\[\]?*& ]*[ *&]NAME\([^;\n]*$",
        r"^[ \t]+NAME(?:<.*>)?\(.*\).*\{[ \t}]*$",
        r"NAME[ \t]*[:=][ \t]*(?:async\b|function\b|\(.*=>)",
        r"^#{1,6} .*NAME",
    )
)
_MEMBER = r"^[ \t]+(?:[\w:<>,.\[\]*& \t]*[ \t*&(])?NAME\??[ \t]*(?:[,;:=(\[)]|$)|^[ \t]*\"NAME\"[ \t]*:"


def in_any_style(name: str, words: Sequence[str]) -> str:
    """A pattern for the name in any style: `getUser` and `getuser` also stand for `get_user`."""
    others: list[str] = []
    if len(words) > 1:
        others = [joint.join(words) for joint in ("", "_", " " if " " in name else "")]
    elif len(name) <= MAX_SPELLED_OUT:
        others = [quote(f"{name[:at]}_{name[at:]}") for at in range(2, len(name) - 1)]
    return f"(?:{'|'.join(dict.fromkeys([quote(name), *others]))})"


def with_a_typo(name: str) -> str:
    """One letter wrong, missing or added, or two swapped."""
    if len(name) > MAX_SPELLED_OUT:
        half = len(name) // 2
        return f"(?:{quote(name[:half])}|{quote(name[half + 1 :])})"
    variants = (rf"{quote(name[:at])}\w{{0,3}}{quote(name[at + 2 :])}" for at in range(len(name) - 1))
    return f"(?:{'|'.join(variants)})"


def defining(name: str) -> str:
    return _DEFINITION.replace("NAME", name)


def declaring_member(name: str) -> str:
    return _MEMBER.replace("NAME", name)
