"""The structure of a regex that RE2 has already accepted. What a class holds is left for RE2 to say."""

import re
import sys
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from ...base.patterns.re2 import RegexError
from ...base.patterns.unicode import composed, is_tail

_NUMBER = r"(?:0|[1-9][0-9]{0,8})"
_CLASS_ESCAPE = r"\\[pP](?:\{[^}]*\}|.) | \\[dswDSW]"
TOKEN = re.compile(
    rf"""\\Q (?P<quoted>.*?) (?:\\E|\Z)
       | (?P<anchor> \\[bBAz] | [$^] )
       | (?P<set> \. | {_CLASS_ESCAPE} | \\x(?:\{{[^}}]*\}}|..) | \\[0-7]{{1,3}} | \\[A-Za-z]
           | \[ \^?+ (?: \](?:-(?:\\.|[^\]]))? |(?!))?+
             (?: \[:\^?[a-z]+:\] | {_CLASS_ESCAPE} | (?:\\.|[^\]]) (?:-(?:\\.|[^\]]))? |(?!))*+ \] )
       | \(\? (?P<on>[imsU]*) (?:-(?P<off>[imsU]*))? (?P<scope>[:)])
       | (?P<open> \( (?:\?P?<[^>]*>)? )
       | (?P<close> \) )
       | (?P<bar> \| )
       | (?P<repeat> [*+?] | \{{ (?P<min>{_NUMBER}) (?P<comma>,(?P<max>{_NUMBER})?)? \}} ) \??
       | \\? (?P<character>.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = {ord(each): f"\\{each}" for each in r"\.+*?()|[]{}^$"}
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_LINE_ANCHORS = {"^": "(?m:^)", r"\A": "(?m:^)", "$": "(?m:$)", r"\z": "(?m:$)"}
_LINE_END = re.compile(r"\\(?:[nr]|x0[aAdD])(?![?*])")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_MARK_CLASS = re.compile(r"\\p(?:M|\{(?:M[cen]?|Inherited)\})")
_CODE_POINT = re.compile(r"\\x\{([0-9A-Fa-f]+)\}")
_MAX_GROUP_DEPTH = 100


class Characters(NamedTuple):
    """Literal text. Most anchors count as empty text."""

    text: str
    ignore_case: bool


class OneOf(NamedTuple):
    """A class or an escape that matches one character, as it was written."""

    source: str
    ignore_case: bool


class LineEnd(NamedTuple):
    """A `$`, in a regex whose matches lie within a line."""


class Repeat(NamedTuple):
    """A node that is repeated. With no `max_count` there is no limit."""

    node: "RegexNode"
    min_count: int
    max_count: int | None


class Alternation(NamedTuple):
    """A group, or a whole regex. Each branch is a sequence of nodes."""

    branches: list[list["RegexNode"]]


RegexNode = Characters | OneOf | LineEnd | Repeat | Alternation


class ParsedRegex(NamedTuple):
    """A regex's structure, and what else parsing it shows."""

    tree: Alternation
    # The same regex, safe to join with others, and with every anchor at a line's border if that was asked for.
    source: str
    has_upper_case: bool


def quote(text: str) -> str:
    return text.translate(_QUOTED)


def with_joined_literals(nodes: list[RegexNode]) -> Iterator[RegexNode]:
    """A sequence in which neighbouring characters have become one text."""
    for ignore_case, run in groupby(nodes, lambda node: node.ignore_case if isinstance(node, Characters) else None):
        if ignore_case is None:
            yield from run
        else:
            yield Characters("".join(node.text for node in run if isinstance(node, Characters)), ignore_case)


def shorthands_in(one_of: str) -> set[str]:
    r"""The letters of each `\d`, `\s` and `\w` in a class, and of their negations."""
    return set(_ESCAPE.findall(one_of)).intersection("dswDSW")


def with_shorthands(one_of: str, members: Mapping[str, str]) -> str:
    """The class with other members in place of some shorthands, which are given by their letters."""
    rewritten = _ESCAPE.sub(lambda escape: members.get(escape[1], escape[0]), one_of)
    return rewritten if rewritten == one_of or one_of.startswith("[") else f"[{rewritten}]"


def has_few_members(one_of: str) -> bool:
    """Whether its shorthands add only digits and spaces to what it holds in ASCII."""
    shorthands = shorthands_in(one_of)
    return not shorthands or (shorthands <= {"d", "s"} and not one_of.startswith("[^"))


def ascii_source(source: str) -> str:
    r"""The regex for ASCII text. RE2's `\s` lacks the vertical tab."""
    if r"\s" not in source and r"\S" not in source:
        return source
    spaces = {"s": "[:space:]", "S": "[:^space:]"}
    return TOKEN.sub(lambda token: with_shorthands(token[0], spaces) if token["set"] else token[0], source)


def asks_for_marks(pattern: str, *, regex: bool) -> bool:
    """Whether it looks for an accent apart from its letter, which only text as it is stored can show."""
    if not regex or (pattern.isascii() and "\\p" not in pattern and "\\x{" not in pattern):
        return is_tail(pattern[:1])
    follows_letter = False
    for token in TOKEN.finditer(composed(pattern)):
        text = token["character"] or token["quoted"] or ""
        if is_tail(text[:1]) and not follows_letter:
            return True
        follows_letter = bool(text)
        if one_of := token["set"]:
            codes = (int(digits, 16) for digits in _CODE_POINT.findall(one_of))
            escaped = [chr(code) for code in codes if code <= sys.maxunicode]
            if _MARK_CLASS.search(one_of) or any(
                is_tail(each) or composed(each) != each for each in [*one_of, *escaped]
            ):
                return True
    return False


def parse(pattern: str, *, ignore_case: bool, within_lines: bool) -> ParsedRegex:
    open_groups: list[tuple[Alternation, bool]] = []
    group = Alternation([[]])
    pieces: list[str] = []
    has_upper_case = False
    for token in TOKEN.finditer(pattern):
        piece, sequence = token[0], group.branches[-1]
        text = token["character"] or token["quoted"]
        if text is not None:
            sequence += [Characters(character, ignore_case) for character in text]
            has_upper_case |= text != text.lower()
            piece = piece if token["character"] else "".join(f"\\x{{{ord(each):x}}}" for each in text) or "(?)"
        elif token["anchor"]:
            sequence.append(LineEnd() if within_lines and piece in ("$", r"\z") else Characters("", False))
            piece = _LINE_ANCHORS.get(piece, piece) if within_lines else piece
        elif token["set"]:
            _check_set(token, within_lines)
            sequence.append(OneOf(piece, ignore_case))
            spelled = re.sub(_CLASS_ESCAPE + r"| \\x(?:\{[^}]*\}|..) | \\.", "", piece, flags=re.VERBOSE)
            has_upper_case |= spelled != spelled.lower()
        elif token["repeat"]:
            sequence[-1] = _repeated(sequence[-1], token)
        elif token["bar"]:
            group.branches.append([])
        elif token["close"]:
            group, ignore_case = open_groups.pop()
        else:
            if token["scope"] != ")":
                open_groups.append((group, ignore_case))
                group = _new_group(len(open_groups))
                sequence.append(group)
            ignore_case = "i" not in (token["off"] or "") and (ignore_case or "i" in (token["on"] or ""))
            piece = "(?:" if token["open"] else piece
        pieces.append(piece)
    return ParsedRegex(group, "".join(pieces), has_upper_case)


def _check_set(token: re.Match[str], within_lines: bool) -> None:
    if token[0] == r"\C":
        raise RegexError(r"\C is not supported")
    if within_lines and _LINE_END.match(token.string, token.start()):
        raise RegexError(
            f"{token[0]} is a line end, and a match lies within one line unless you pass `multiline: true`"
        )


def _new_group(depth: int) -> Alternation:
    if depth > _MAX_GROUP_DEPTH:
        raise RegexError(f"groups are nested more than {_MAX_GROUP_DEPTH} deep")
    return Alternation([[]])


def _repeated(node: RegexNode, token: re.Match[str]) -> Repeat:
    repeat = Repeat(node, *_bounds(token))
    if _depth(repeat) > 3:
        raise RegexError("too many repetition operators in a row")
    return repeat


def _bounds(token: re.Match[str]) -> tuple[int, int | None]:
    if not token["min"]:
        return _REPEATS[token["repeat"]]
    max_count = token["max"] if token["comma"] else token["min"]
    return int(token["min"]), int(max_count) if max_count else None


def _depth(node: RegexNode) -> int:
    return 1 + _depth(node.node) if isinstance(node, Repeat) else 0
