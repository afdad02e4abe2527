"""Regexes for the lines that may define a name. They only decide which files are parsed, and in what order."""

from collections.abc import Sequence

from ...indexers.languages.registry import Grammars
from ..query.regex_syntax import quote

MAX_SPELLED_OUT = 20
# The words that a defined name follows in languages that have no table.
_OTHER_DEFINERS = "sub proc procedure subroutine defun defn defmacro message service contract let val"
# Lines that look as if they define NAME, in one language or another. The tables add their own.
_DEFINITION = "|".join(
    (
        r"\b(?:struct|union|enum)[ \t]+NAME[ \t]*(?:[{:<(;]|$|where|implements|final)",
        r"^(?:[A-Za-z_}][^=(\n]*[ \t*&:.(])?NAME[ \t]*[(=;\[,:)]",
        # A method with its type in front. The first word is not `return`.
        r"^[ \t]+(?:[a-qs-zA-QS-Z_@]|r[^e]|re[^t])[\w:<>,.\[\]?*& ]*[ *&]NAME\([^;\n]*$",
        r"^[ \t]+NAME(?:<.*>)?\(.*\).*\{[ \t}]*$",
        r"NAME[ \t]*[:=][ \t]*(?:async\b|function\b|\(.*=>)",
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


def defining(name: str, grammars: Grammars) -> str:
    lines = dict.fromkeys(each.defining_line for each in grammars.by_name.values() if each.defining_line)
    return "|".join([after_definer("NAME", grammars), _DEFINITION, *lines]).replace("NAME", name)


def after_definer(name: str, grammars: Grammars) -> str:
    words = {word for each in grammars.by_name.values() for word in each.definers.split()}
    return (
        rf"\b(?:{'|'.join(sorted({*words, *_OTHER_DEFINERS.split()}))})[ \t*]+(?:\([^)\n]*\) *)?(?:[\w.]+[.:])?{name}\b"
    )


def declaring_member(name: str) -> str:
    return _MEMBER.replace("NAME", name)
