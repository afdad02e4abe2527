"""Whether a final answer has the sections that its mode lists, and whether they agree with the facts. No I/O."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .intent import intent_of
from .mode_texts import AnswerSection, Mode

_URL = re.compile(r"https?://[^\s<>\"'`\]|]+")
_DATE = re.compile(
    r"\b(?:19|20)\d\d(?:[-./]\d|년)|(?i:\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*\.? [\d, ]*20\d\d)"
)
_PASSING = re.compile(r"(?i)\b(?:pass(?:e[sd]|ing)?|green|succeed(?:s|ed)?|verified)\b|통과|성공")
_ADMITTING = re.compile(
    r"(?i)\b(?:not|never|cannot|unable|untested|(?<!\b0 )(?<!no )fail(?:s|ed|ing)?)\b|n't\b|실패|못|않|미실행"
)
_HIGH = re.compile(r"(?i)\W*(?:very )?(?:high\b|높)")
_FENCED = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)")
_MAX_NAMED = 5


class PromptFacts(NamedTuple):
    """What the guard needs to know of the prompt."""

    is_bug: bool = False
    mode: str | None = None
    urls: Sequence[str] = ()


class AnswerFacts(NamedTuple):
    """What is known apart from the answer."""

    is_bug: bool
    # Why no claim of a passed verification can stand, if none can.
    unproved: str | None
    # The answer's URLs that were neither recorded with `report_research_gate` nor supplied by the person.
    unrecorded: list[str]


def facts_of_prompt(prompt: str) -> PromptFacts:
    intent = intent_of(prompt)
    return PromptFacts(intent.is_bug, intent.mode, urls_in(prompt))


def lacks_of(answer: str, mode: Mode, facts: AnswerFacts) -> list[str]:
    wanted = [each for each in mode.sections if facts.is_bug or not each.for_bugs]
    bodies = _bodies(_FENCED.sub("(code)", answer), mode.sections)
    lacks = [f"it has no section {each.described}" for each in wanted if not bodies.get(each.label)]
    for section in wanted:
        if body := bodies.get(section.label):
            lacks += _against_facts(section, body, answer, facts)
    return lacks


def urls_in(text: str) -> list[str]:
    found = (each.rstrip(".,;:!?*_") for each in _URL.findall(text))
    return list(
        dict.fromkeys(each if "(" in each and each.count("(") == each.count(")") else _cut(each) for each in found)
    )


def _cut(url: str) -> str:
    """Less the bracket that closes a Markdown link, and what follows it."""
    return url[: url.rindex(")")] if ")" in url else url


def _bodies(answer: str, sections: Sequence[AnswerSection]) -> dict[str, str]:
    """By label. A section begins at a heading or at "Label:", and runs to the next one."""
    starts: list[tuple[int, int, str]] = []
    for section in sections:
        names = "|".join(map(re.escape, (section.label, *section.aliases)))
        heading = rf"#+[^\n:]{{0,40}}?(?<![a-z])(?:{names})[^\n:]{{0,40}}(?::|$)"
        label = rf"[^\w\n]{{0,8}}(?:\d+[.)] )?[*_]*(?:{names})(?:s?[*_ ]*(?:$|[-–—|] )|[^\n:.]{{0,30}}[:：])"
        starts += [(*found.span(), section.label) for found in re.finditer(rf"(?im)^(?:{heading}|{label})", answer)]
    bodies: dict[str, str] = {}
    beginnings = sorted([*(start for start, _, _ in starts), len(answer)])
    for _, end, name in starts:
        body = answer[end : beginnings[bisect_left(beginnings, end)]].strip(" *_")
        bodies[name] = f"{bodies.get(name, '')} {body}".strip()
    return bodies


def _against_facts(section: AnswerSection, body: str, answer: str, facts: AnswerFacts) -> Iterator[str]:
    if section.choices and not re.search("|".join(section.choices), body, re.IGNORECASE):
        yield f"its {section.described} names none of these"
    match section.fact:
        case "receipts" if facts.unproved and _PASSING.search(body) and not _ADMITTING.search(body):
            yield f"it says that verification passed, but {facts.unproved}. Run it, or say what was not verified"
        case "recorded" if facts.unrecorded:
            named = ", ".join(facts.unrecorded[:_MAX_NAMED])
            yield f"no call of report_research_gate has recorded {named}. Record what you read, and cite nothing else"
        case "dated" if not (urls_in(answer) or _DATE.search(body)):
            yield f"its {section.label} has no URL or date"
        case "two_sources" if _HIGH.match(body) and len({each.partition("#")[0] for each in urls_in(answer)}) < 2:
            yield "high confidence needs the URLs of two sources"
        case _:
            pass
