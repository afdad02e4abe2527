"""Telling a person's own words from what they have pasted or quoted, which asks for nothing."""

import re
from typing import NamedTuple

# The request stands at the start or the end of a long prompt, around what was pasted.
_EDGE_CHARACTERS = 4000
_BLOCK = re.compile(r"(?ms)```.*?(?:```|\Z)|^~~~.*?(?:^~~~|\Z)|^>[^\n]*")
_QUOTATION = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|“[^“”]*”|「[^「」]*」|(?<!\w)['‘][^'‘\n]*'(?![A-Za-z])")
_LISTED = re.compile(r"\s*(?:[-*•]|\d+[.)]) \w")
_OUTPUT = re.compile(
    r"\s*(?:[$+] \S|\[[^\]]+\]|\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:|[-=_*#]{3}|@@ |[{}<✓✗✖×●]"
    r"|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS|PASSED|E)\b[ :\]]|npm (?:ERR|WARN|error|notice)"
    r"|(?i:error|warning|fatal|panic|remote|hint|caused by)(?:\[\w+\])?: |[\w.]+(?:Error|Exception)(?::|$)"
    r"|Traceback \(|File \"|at \S+.*:\d+\)?$|\S+\.\w+(?::\d+:|\(\d+,\d+\))|Step \d+/\d+|goroutine \d|diff --git"
    r"|(?i:exit (?:status|code)) \d|\d+ (?:failed|passed)\b)|(?:\t| {2})\s*\S"
)
_ANNOUNCING = re.compile(
    r"(?i)(?:\b(?:logs?|output|errors?|trace\w*|says?|said|wrote|writes|prints?|shows?|got|get|see|message|e-?mail)\b"
    r"|로그(?!인|아웃)|에러|오류|출력|메시지)[^:]{0,40}:$"
)
# What a person writes just above or below what they paste.
_PERSONAL = re.compile(r"(?i)[?？:]$|[가-힣]|\b(?:please|pls|this|these|it|i|me|my|we|our|you|why|what|fix|help)\b")
_FAILURE = re.compile(r"(?i)error|exception|fail|fatal|panic|traceback|ERR!")


class Prompt(NamedTuple):
    """A prompt, sorted. In `words`, each quotation stands as X."""

    words: str
    has_pasted_failure: bool


def sorted_prompt(prompt: str) -> Prompt:
    text = prompt.replace("’", "'").replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    pasted, text = _BLOCK.findall(text), _BLOCK.sub("X", text)
    if len(text) > 2 * _EDGE_CHARACTERS:
        text = f"{text[:_EDGE_CHARACTERS]}\n{text[-_EDGE_CHARACTERS:]}"
    own: list[str] = []
    is_announced = False
    for paragraph in re.split(r"\n\s*\n", text):
        lines = [line.rstrip() for line in paragraph.split("\n") if line.strip()]
        kept = _own_lines(lines, own[-1] if own else "", is_announced)
        is_announced = bool(kept) and _ANNOUNCING.search(lines[-1]) is not None
        own += kept
        pasted += [line for line in lines if line not in kept]
    return Prompt(_QUOTATION.sub("X", "\n".join(own)).strip(), any(map(_FAILURE.search, pasted)))


def _own_lines(lines: list[str], before: str, is_announced: bool) -> list[str]:
    """Of one paragraph. `before` is the person's last line ahead of it."""
    if not lines or (is_announced and not _LISTED.match(lines[0])):
        return []
    is_list = any(map(_LISTED.match, lines))
    has_output = any(
        _OUTPUT.match(line) and not _LISTED.match(line) and not (is_list and line[0] == " ") for line in lines
    )
    is_asked_about = before.endswith(("?", "？")) and len(lines) > 1 and not is_list
    is_led = len(lines) > 2 and lines[0].endswith("?") and not is_list
    if not (has_output or is_asked_about or is_led or _ANNOUNCING.search(lines[0])):
        return lines
    edges = dict.fromkeys((lines[0], lines[-1]))
    personal = [line for line in edges if _PERSONAL.search(line) and not _OUTPUT.match(line)]
    # A prompt that opens with no sign of output opens with the person's words.
    opens = not before and lines[0] not in personal and not _OUTPUT.match(lines[0]) and len(lines) < 3
    return [lines[0], *personal] if opens else personal
