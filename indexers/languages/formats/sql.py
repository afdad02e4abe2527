"""SQL's statements and what they create. No one grammar reads all dialects, but they quote and end statements alike."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .pairs import Code
from .sections import Section

_TOKENS = (
    r"(?P<comment>--.*|/\*(?:[^*]|\*(?!/))*+\*/|^[ \t]*+\\[a-z].*|^delimiter .*%s)"
    r"|(?P<literal>(?<![\w$])(?P<tag>\$(?:[a-z_]\w*+)?\$)(?s:.*?)(?P=tag)|(?<=from stdin;)\n(?s:.*?)^\\\.$"
    r"""|\be'(?:[^'\\]|\\[\s\S]|'')*+'|\bq'\[(?s:.*?)\]'|%s|"[^"]*+"|`[^`]*+`|\[[^\[\]\n'(),]*+\])"""
    r"""|(?P<opener>/\*|['"`]|(?<![\w$])\$(?:[a-z_]\w*+)?\$)"""
)
# The standard's way, and MySQL's.
_DIALECTS = [
    re.compile(_TOKENS % each, re.IGNORECASE | re.MULTILINE)
    for each in (("", r"'[^']*+'"), ("|#.*", r"""'(?:[^'\\]|\\[\s\S])*+'|"(?:[^"\\]|\\[\s\S])*+\""""))
]
_DELIMITER = re.compile(r"(?im)^delimiter[ \t]+([^\s;]\S*)")
_BATCH_END = r"^[ \t]*+(?:go|/)[ \t]*+$"
_STEP = re.compile(
    rf"(?im)[();]|(?P<batch>{_BATCH_END})|^(?P<create>create)\b|\b(?:end\s++(?:if|loop|while|repeat)\b"
    r"|(?P<end>end)\b(?:[ \t]++case\b)?|(?P<begin>case|begin(?!\s*+(?:;|tran)))\b)"
)
_KINDS = {
    **dict.fromkeys(("function", "procedure", "proc", "aggregate", "macro"), "function"),
    **dict.fromkeys(("type", "domain"), "type"),
    **dict.fromkeys(("schema", "database", "package"), "namespace"),
    **{kind: kind for kind in ("table", "view", "index", "trigger", "sequence", "policy", "rule", "event")},
}
_PART = r"[\w$#@:{}]++"
_CREATE = re.compile(
    rf"(?i)create\s++(?:(?!(?:for|with|extension)\b)[^\s;(]++\s++){{0,9}}?(?P<kind>{'|'.join(_KINDS)})\s++(?:body\s++|concurrently\s++)?+"
    rf"(?:if\s++not\s++exists\s++)?+(?!(?:on|trigger|authorization)\b)(?P<owner>(?:{_PART}\.)*+)(?P<name>{_PART})"
)
_ROUTINES = ("function", "procedure", "proc", "trigger", "event", "package")
_COLUMN = re.compile(
    r"(?i)\s*+(?!(?:constraint|primary|foreign|unique|check|exclude|like|fulltext)\b|(?:key|index)\s*+\w*+\s*+\(\D)(\w++)"
)
_IN_LIST = re.compile(r"[(),]")
_WORD_START = re.compile(r"[^\s;]")


def faults(text: bytes) -> list[tuple[int, str]]:
    return _code(text.decode(errors="replace")).faults()


def sections(lines: Sequence[str]) -> list[Section]:
    code = _code("\n".join(lines))
    spans = list(_statements(code.text))
    bounds = [(code.line_of(start), code.line_of(end - 1)) for start, end in spans]
    shared = {first for (_, last), (first, _) in pairwise(bounds) if first == last}
    found: list[Section] = []
    for (start, end), (first, last) in zip(spans, bounds, strict=True):
        section = Section("", 1, first, first, last, kind=None, is_block=shared.isdisjoint((first, last)))
        created = _CREATE.match(code.text, start, end)
        if not created:
            found.append(section)
            continue
        kind, owner = _KINDS[created["kind"].lower()], code.written[slice(*created.span("owner"))]
        section = _named(section, code, *created.span("name"))._replace(kind=kind, qualifier=_unquoted(owner))
        found.append(section._replace(head=section.line))
        found += _columns(code, created.end(), end) if kind == "table" else ()
    return found


def _code(text: str) -> Code:
    """In the dialect that makes the most sense of it."""
    for delimiter in set(_DELIMITER.findall(text)):
        text = re.sub(rf"(?m){re.escape(delimiter)}(?=[ \t]*$)", ";".ljust(len(delimiter)), text)
    standard = Code(text, _DIALECTS[0])
    if not standard.faults():
        return standard
    return min(standard, Code(text, _DIALECTS[1]), key=lambda code: len(code.faults()))


def _statements(text: str) -> Iterator[tuple[int, int]]:
    has_batches = re.search(_BATCH_END, text, re.IGNORECASE | re.MULTILINE) is not None
    position = 0
    while first := _WORD_START.search(text, position):
        start = first.start()
        end, position = _end_of(text, start, has_batches)
        if length := len(text[start:end].rstrip()):
            yield start, start + length


def _end_of(text: str, start: int, has_batches: bool) -> tuple[int, int]:
    """Where the statement ends, and where to look for the next. A routine holds statements of its own."""
    created = _CREATE.match(text, start)
    is_routine = created is not None and created["kind"].lower() in _ROUTINES
    depth = blocks = 0
    for step in _STEP.finditer(text, start):
        if step["batch"]:
            return step.start(), step.end()
        depth += (step[0] == "(") - (step[0] == ")")
        if is_routine:
            blocks += bool(step["begin"]) - bool(step["end"])
        if blocks > 0 or (is_routine and has_batches):
            continue
        if step[0] == ";" and depth <= 0:
            return step.end(), step.end()
        if step["create"] and step.start() > start:
            return step.start(), step.start()
    return len(text), len(text)


def _columns(code: Code, start: int, end: int) -> Iterator[Section]:
    if not code.text[start:end].lstrip().startswith("("):
        return
    depth, member = 0, start
    for sign in _IN_LIST.finditer(code.text, start, end):
        if depth == 1 and sign[0] != "(" and (column := _COLUMN.match(code.text, member, sign.start())):
            first = code.line_of(column.start(1))
            last = code.line_of(member + len(code.text[member : sign.start()].rstrip()) - 1)
            yield _named(Section("", 2, first, first, last, kind="field", is_block=False), code, *column.span(1))
        depth += (sign[0] == "(") - (sign[0] == ")")
        if depth == 0:
            return
        if depth == 1 and sign[0] != ")":
            member = sign.end()


def _named(section: Section, code: Code, start: int, end: int) -> Section:
    written = code.written[start:end]
    title = _unquoted(written)
    return section._replace(title=title, line=code.line_of(start), column=code.column_of(start) + (title != written))


def _unquoted(name: str) -> str:
    return re.sub(r"""["`'\[\]]""", "", name)
