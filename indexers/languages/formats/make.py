"""The mistakes at which make stops reading. What a line means depends on its variables, so only those are certain."""

import re
from collections.abc import Iterator

_DIRECTIVE = re.compile(
    r"\s*(?:(?:override|export|private)\s+)*(ifn?eq|ifn?def|if|else|endif|define|endef)(?![\w.-]|\s*[:+?]*=|\s*:)"
)
_OPENERS = {"endif": "if", "endef": "define"}
_COMMENT = re.compile(r"(?<!\\)#[^()]*$|^\s*#.*")
_REFERENCE = re.compile(r"(\$\$|\$[({]|[(){}])")
# Directives, also those of other makes and of autoconf.
_NEEDS_NO_SEPARATOR = re.compile(r"[.!@]|\s*(?:-?include|sinclude|(?:un)?export|undefine|vpath|-?load)\b")


def faults(text: bytes) -> list[tuple[int, str]]:
    found: list[tuple[int, str]] = []
    unclosed: list[tuple[int, str]] = []
    is_in_rule = False
    for number, line in _logical_lines(text.decode(errors="replace")):
        directive = _DIRECTIVE.match(line)
        word = directive[1] if directive else ""
        is_in_define = bool(unclosed) and unclosed[-1][1] == "define"
        if (is_in_define and word not in ("define", "endef")) or (line.startswith("\t") and (is_in_rule or not word)):
            continue
        if word:
            found += _nesting_faults(number, word, unclosed)
        elif line.strip():
            found += () if b".RECIPEPREFIX" in text else ((number, each) for each in _problems(line, is_in_rule))
            is_in_rule = re.match(r"[^=]*:(?!:*=)", line) is not None
    return sorted([*found, *((number, f"`{word}` is never closed") for number, word in unclosed)])


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        yield number, _COMMENT.sub("", line.replace("\\\n", " "))
        number += line.count("\n") + 1


def _nesting_faults(number: int, word: str, unclosed: list[tuple[int, str]]) -> list[tuple[int, str]]:
    if word not in ("else", *_OPENERS):
        unclosed.append((number, word))
    elif not (unclosed and unclosed[-1][1].startswith(_OPENERS.get(word, "if"))):
        return [(number, f"`{word}` closes nothing")]
    elif word != "else":
        unclosed.pop()
    return []


def _problems(line: str, is_in_rule: bool) -> Iterator[str]:
    unclosed: list[str] = []
    # The line without its references.
    bare = ""
    for piece in _REFERENCE.split(line):
        if piece in ("$(", "${") or (unclosed and piece == unclosed[-1]):
            unclosed.append(piece[-1])
        elif unclosed and unclosed[-1] + piece in ("()", "{}"):
            unclosed.pop()
        elif not unclosed:
            bare += piece
    if unclosed:
        yield f"`${unclosed[0]}` is never closed"
    elif not bare.strip() or re.search("[:=]", bare) or _NEEDS_NO_SEPARATOR.match(line):
        return
    elif is_in_rule:
        yield "a recipe's line must start with a tab"
    elif "$" not in line:  # A variable may well hold the separator.
        yield "missing separator"
