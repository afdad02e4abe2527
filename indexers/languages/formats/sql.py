"""SQL's statements and what they create. No one grammar reads all dialects, but they quote and end statements alike."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .pairs import Code
from .sections import ScannedSection

_DOLLARS = r"(?<![\w$])(?P<tag>\$(?:[a-z_]\w*+)?\$)(?P<body>(?s:.*?))(?P=tag)"
_PLACEHOLDER = r"\{\{[^{}\n]*+\}\}"
_TOKENS = (
    r"(?P<comment>--.*|\{#(?s:.*?)#\}|^[ \t]*+\\[a-z].*|^delimiter .*|%s)"
    rf"|(?P<literal>{_DOLLARS}|{_PLACEHOLDER}|(?<=\bfrom stdin)[^;\n]*+;\n(?s:.*?)^\\\.(?=$)"
    r"""|\be'(?:[^'\\]|\\[\s\S]|''|(?!))*+'|%s|"[^"]*+"|`[^`]*+`|\[[^\[\]\n'(),]*+\])"""
    r"""|(?P<opener>/\*|['"`]|(?<![\w$])\$(?:[a-z_]\w*+)?\$)"""
)
_COMMENT = r"/\*(?:[^*]|\*(?!/)|(?!))*+\*/"
_NESTED_COMMENT = rf"/\*(?:{_COMMENT}|[^*]|\*(?!/)|(?!))*+\*/"
_STRING = r"'[^']*+'"
# Their comments and literals: the standard's; MySQL's, BigQuery's and Snowflake's; SQL Server's; and Oracle's.
_DIALECTS = [
    re.compile(_TOKENS % each, re.IGNORECASE | re.MULTILINE)
    for each in (
        (f"{_NESTED_COMMENT}|{_COMMENT}", _STRING),
        (rf"{_COMMENT}|#.*|//.*", r"""'{3}(?s:.*?)'{3}|'(?:[^'\\]|\\[\s\S]|(?!))*+'|"(?:[^"\\]|\\[\s\S]|(?!))*+\""""),
        (_NESTED_COMMENT, rf"{_STRING}|\[(?:[^\]\n]|\]\]|(?!))*+\]"),
        (
            rf"{_COMMENT}|^(?:prompt|rem|remark)\b.*",
            rf"\bn?q'(?s:\[.*?\]|\{{.*?\}}|\(.*?\)|<.*?>|(?P<quote>[^\w\s]).*?(?P=quote))'|{_STRING}",
        ),
    )
]
_SLIPS = {
    "unexpected `=`": re.compile(r"(?<![=<>!])=[ \t]++(?P<at>=)[ \t]*+[\w(]"),
    "unexpected `,`": re.compile(r"[(,]\s*+(?P<at>,)"),
    "the condition is incomplete": re.compile(r"(?i)(?<![\w.$@:])(?P<at>where|and|or)\s*+(?:[;)]|(?:and|or)\b)"),
}
_LANGUAGE = re.compile(r"""(?i)\blanguage\s++['"]?(\w++)""")
_BEFORE_BODY = re.compile(r"(?i)\b(?:as|(do))\s*+$")
# In PL/pgSQL: what opens a block, and what ends one.
_BLOCK_WORD = re.compile(
    r"(?i)(?<![\w.$])(?:as\s++(?:begin|case|end|loop)|(?:end\s++(?P<ended>if|loop)|(?P<end>end)(?:\s++case)?)"
    r"|(?P<opener>begin|case|loop|if(?=[^;]*?\bthen\b)(?!\s++(?:not\s++)?exists\s++\w)))\b"
)
_DELIMITER = re.compile(r"(?im)^delimiter[ \t]+([^\s;]\S*)")
# A slash that divides is followed by its divisor.
_BATCH_END = (
    r"^[ \t]*+(?:go|/(?=[ \t]*+(?:\Z|\n[ \t]*+(?:\n|\Z|(?:create|alter|drop|begin|declare|insert|grant|show)\b))))"
    r"[ \t]*+$"
)
# These start a statement even if the one above has no end, unless that is one which holds others.
_STARTER = (
    r"^(?:(?P<create>create)|(?P<starter>insert\s++into|delete\s++from|update\s++\S++\s++set"
    r"|(?:alter|drop|truncate)\s++table))\b"
)
_HOLDER = re.compile(
    r"(?i)(?:with|explain|prepare|merge|if|while|begin|create\s++(?:or\s++replace\s++)?(?:rule|task))\b"
)
# SQL Server's conditions and loops, and the blocks that Oracle and others run at once.
_COMPOUND = re.compile(r"(?i)(?:if|while|begin(?!\s*+(?:;|tran|work|isolation|read|deferred|immediate|exclusive)))\b")
_LAST_END = re.compile(r"(?i)end(?: catch)?(?=[ \t]*+\n(?!\s*+(?:else\b|begin\b(?!\s*+(?:;|tran))|;)))")
_STEP = re.compile(
    rf"(?im)[();]|(?P<batch>{_BATCH_END})|{_STARTER}|\b(?:end\s++(?:if|loop|while|repeat)\b"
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
    rf"(?i)create\s++(?:(?!(?:for|with|extension)\b)[^\s;(]++\s++){{0,9}}?(?P<kind>{'|'.join(_KINDS)})\s++(?:body\s++|concurrently\s++|(?!))?+"
    rf"(?:if\s++not\s++exists\s++|(?!))?+(?!(?:on|trigger|authorization)\b)(?P<owner>(?:{_PART}\.|(?!))*+)(?P<name>{_PART})"
)
_ROUTINES = ("function", "procedure", "proc", "trigger", "event", "package")
_COLUMN = re.compile(
    r"(?i)\s*+(?!(?:constraint|primary|foreign|unique|check|exclude|like|fulltext)\b|(?:key|index)\s*+\w*+\s*+\(\D)(\w++)"
)
_IN_LIST = re.compile(r"[(),]")
_WORD_START = re.compile(r"[^\s;]")


def faults(text: bytes) -> list[tuple[int, str]]:
    code = _code(text.decode(errors="replace"))
    return _faults(code) or [fault for body in _bodies(code) for fault in _faults_within(code, *body)]


def _faults(code: Code) -> list[tuple[int, str]]:
    return code.faults() or code.slips(_SLIPS)


def _bodies(code: Code) -> Iterator[tuple[re.Match[str], str]]:
    """The routines between `$$` quotes that are themselves SQL, each with its language."""
    for literal in code.literals if "$" in code.written else ():
        start, end = literal.span()
        if literal["tag"] and (before := _BEFORE_BODY.search(code.text, max(start - 200, 0), start)):
            head = code.written[code.text.rfind(";", 0, start) + 1 : start]
            tail = code.written[end : stop if (stop := code.text.find(";", end)) >= 0 else None]
            named = _LANGUAGE.findall(f"{head} {tail}") or (["plpgsql"] if before[1] else [""])
            if (language := named[-1].lower()) in ("sql", "plpgsql"):
                yield literal, language


def _faults_within(code: Code, literal: re.Match[str], language: str) -> list[tuple[int, str]]:
    body = _code(literal["body"])
    found = _faults(body) or (_unmatched_blocks(body) if language == "plpgsql" else [])
    return [(line + code.line_of(literal.start("body")) - 1, message) for line, message in found]


def _unmatched_blocks(code: Code) -> list[tuple[int, str]]:
    """The first `IF`, `LOOP`, `CASE` or `BEGIN` that does not pair up."""
    unclosed: list[tuple[int, str]] = []
    for word in _BLOCK_WORD.finditer(code.text):
        line = code.line_of(word.start())
        if word["opener"]:
            unclosed.append((line, word["opener"].upper()))
        elif word["end"] or word["ended"]:
            openers = [word["ended"].upper()] if word["ended"] else ["BEGIN", "CASE"]
            if not any(opener in openers for _, opener in unclosed):
                return [(line, f"`{' '.join(word[0].split())}` closes nothing")]
            if unclosed[-1][1] not in openers:
                break
            unclosed.pop()
    return [(line, f"`{opener}` is never closed") for line, opener in unclosed[-1:]]


def sections(lines: Sequence[str]) -> list[ScannedSection]:
    code = _code("\n".join(lines))
    spans = list(_statements(code.text))
    bounds = [(code.line_of(start), code.line_of(end - 1)) for start, end in spans]
    shared = {first for (_, last), (first, _) in pairwise(bounds) if first == last}
    found: list[ScannedSection] = []
    for (start, end), (first, last) in zip(spans, bounds, strict=True):
        section = ScannedSection("", 1, first, first, last, kind=None, is_block=shared.isdisjoint((first, last)))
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
    tried: list[tuple[int, Code]] = []
    for dialect in _DIALECTS:
        code = Code(text, dialect)
        if not (found := _faults(code)):
            return code
        tried.append((len(found), code))
    return min(tried, key=lambda each: each[0])[1]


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
    is_compound = _COMPOUND.match(text, start) is not None
    holds_others = is_routine or _HOLDER.match(text, start) is not None
    depth = blocks = 0
    for step in _STEP.finditer(text, start):
        if step["batch"]:
            return step.start(), step.end()
        depth += (step[0] == "(") - (step[0] == ")")
        if is_routine or is_compound:
            blocks += bool(step["begin"]) - bool(step["end"])
        if is_compound and step["end"] and not blocks and (last := _LAST_END.match(text, step.start())):
            return last.end(), last.end()
        if blocks > 0 or (is_routine and has_batches):
            continue
        if step[0] == ";" and depth <= 0:
            return step.end(), step.end()
        if (step["create"] or (step["starter"] and depth <= 0 and not holds_others)) and step.start() > start:
            return step.start(), step.start()
    return len(text), len(text)


def _columns(code: Code, start: int, end: int) -> Iterator[ScannedSection]:
    if not code.text[start:end].lstrip().startswith("("):
        return
    depth, member = 0, start
    for sign in _IN_LIST.finditer(code.text, start, end):
        if depth == 1 and sign[0] != "(" and (column := _COLUMN.match(code.text, member, sign.start())):
            first = code.line_of(column.start(1))
            last = code.line_of(member + len(code.text[member : sign.start()].rstrip()) - 1)
            yield _named(ScannedSection("", 2, first, first, last, kind="field", is_block=False), code, *column.span(1))
        depth += (sign[0] == "(") - (sign[0] == ")")
        if depth == 0:
            return
        if depth == 1 and sign[0] != ")":
            member = sign.end()


def _named(section: ScannedSection, code: Code, start: int, end: int) -> ScannedSection:
    written = code.written[start:end]
    title = _unquoted(written)
    return section._replace(title=title, line=code.line_of(start), column=code.column_of(start) + (title != written))


def _unquoted(name: str) -> str:
    return re.sub(r"""["`'\[\]]""", "", name)
