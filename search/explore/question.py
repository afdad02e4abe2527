"""What a question or a pasted report asks for: its terms, and the names, paths and messages in it. No I/O."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple, TypeVar

from ...base.patterns.unicode import composed
from ...indexers.definitions.words import parts_of_name, term_for, terms_in, terms_of

T = TypeVar("T")

_STOP_WORDS = frozenset(
    re.findall(
        r"\S+",
        "a about after all also am an and any are as at be because been before being but by can could did do does "
        "doing done each even for from get gets got had happen happened happens has have having here how i if in "
        "into is it its itself just like may me might more most my no not now of on once one only or other our out "
        "over please same should so some such than thanks that the their them then there these they this those "
        "through to too under up us use used uses using very via was way we were what when where whether which "
        "while who whose why will with within without work works would you your",
    )
)
_WORD = re.compile(r"\w+")
_ADDRESS = re.compile(r"https?://(?!\S{1,300}?/blob/)\S+|<!--(?:(?!<!--).)*?-->", re.DOTALL)
_NAME = re.compile(r"(?<![\w/\\-])[^\W\d][\w$]*(?:(?:\.|::|#|->)[^\W\d][\w$]*)*(\(|`)?")
_LOOKS_LIKE_CODE = re.compile(r"[^\W_]_|_[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\w(?:\.|::|#|->)\w")
_NAME_STEP = re.compile(r"\.|::|#|->")
# With the line, as Python, Java, Node, Go, Rust, Ruby, PHP and .NET print it, or as a link to a repository has it.
_PATH = re.compile(
    r"""(?<![\w@.+/\\-])((?:[\w@.+-]*+[/\\]|(?!))*+[\w@+-][\w@.+-]*\.[A-Za-z]\w{0,6})(?![\w/\\])"""
    r"""(?:(?:", line |:line |:|\(|\#L| on line )(\d{1,7}))?(?:(?:, in |:in [`'])([\w.#]+))?"""
)
_SYMBOL = re.compile(r"`?((?:[^\W\d]|[$#~])[\w$]*[?!]?(?:(?:\.|::|#|->|:)(?:[^\W\d]|[$#~])[\w$]*[?!]?)*)(?:\(\))?`?")
# What a form for reports puts around the story: headings, boxes to tick, and lists of versions.
_FORM = re.compile(
    r"\s*(?:#{2,} |\*\*[^*]+\*\*:?\s*$|[-*] \[[ xX]\]"
    r"|(?:\S+\s+){0,5}\S*?(?<![\w.])v?\d+\.\d+\.\d+(?:\S*\s*|(?!)){0,6}+$)"
)
_MESSAGE = re.compile(r"""(?i)error|exception|warning|panic|fatal|fail|"\w+ \w+ \w+""")
_MAX_TERMS, _MAX_NAMES, _MAX_PLACES, _MAX_PHRASES = 200, 40, 40, 80
_MAX_MESSAGE_CHARACTERS, _MAX_LINE_CHARACTERS = 300, 20_000
# A report's first line is its title.
_TITLE_WEIGHT, _FORM_WEIGHT = 3.0, 0.1
_CODE_WEIGHT, _JOINED_WEIGHT = 1.5, 0.5
_SHORT_WORDS = 25


class Place(NamedTuple):
    """A path as it was written, perhaps on another machine."""

    parts: tuple[str, ...]
    line: int | None
    function: str | None
    weight: float


class Question(NamedTuple):
    """What a query asks for. Each of its terms and names has a weight."""

    terms: dict[str, float]
    # As parts: `A.f` is ("A", "f").
    names: dict[tuple[str, ...], float]
    places: list[Place]
    # In lower case: runs of words that the source may hold as they are, and all its words.
    phrases: list[str]
    words: frozenset[str]
    # The terms of its first line.
    title: frozenset[str]
    is_report: bool


def symbol_in(query: str) -> str | None:
    """The name, if the query is nothing else."""
    found = _SYMBOL.fullmatch(composed(query.strip()))
    return found and found[1]


def is_plain_word(name: str) -> bool:
    return name.isalpha() and name.islower()


def looks_like_code(name: str) -> bool:
    return _LOOKS_LIKE_CODE.search(name) is not None


def question_of(query: str) -> Question:
    text = _ADDRESS.sub(" ", composed(query)).strip() or query
    lines = [line[:_MAX_LINE_CHARACTERS] for line in text.splitlines() if line.strip()]
    is_report = len(_WORD.findall(text)) > _SHORT_WORDS
    terms, names = defaultdict[str, float](float), defaultdict[tuple[str, ...], float](float)
    for number, line in enumerate(dict.fromkeys(lines)):
        weight = _weight_of(line, number) if len(lines) > 1 else 1.0
        for term, share in _terms_on(line).items():
            terms[term] += weight * share
        for name in _names_on(line) if weight >= 1 else ():
            names[name] += weight
    terms = terms or dict.fromkeys(terms_in(text), 1.0)
    return Question(
        _heaviest(terms, _MAX_TERMS),
        _heaviest(names, _MAX_NAMES),
        _places(text),
        _phrases([line for line in lines if not is_report or _MESSAGE.search(line)]),
        frozenset(_WORD.findall(text.lower())),
        frozenset(_terms_on(lines[0])) if lines else frozenset(),
        is_report,
    )


def _weight_of(line: str, number: int) -> float:
    return _TITLE_WEIGHT if not number else _FORM_WEIGHT if _FORM.match(line[:_MAX_MESSAGE_CHARACTERS]) else 1.0


def _heaviest(weights: Mapping[T, float], count: int) -> dict[T, float]:
    """What is said again counts for less each time."""
    chosen = sorted(weights, key=lambda each: -weights[each])[:count]
    return {each: weights[each] if weights[each] <= 1 else 1 + math.log(weights[each]) for each in chosen}


def _phrases(lines: list[str]) -> list[str]:
    """Runs of three words. A message in the source has gaps where its values go, so it cannot be sought whole."""
    phrases: dict[str, None] = {}
    for line in lines:
        words = [word.strip("\"'`.,:;?!()") for word in line[:_MAX_MESSAGE_CHARACTERS].lower().split()]
        runs = zip(words, words[1:], words[2:], strict=False)
        phrases |= {" ".join(run): None for run in runs if all(run) and not _STOP_WORDS.issuperset(run)}
    return list(phrases)[:_MAX_PHRASES]


def _terms_on(line: str) -> dict[str, float]:
    words = _WORD.findall(line)
    terms: dict[str, float] = {}
    # Code writes `key word` as `keyword` or as `keyWord`.
    for first, second in pairwise(map(str.lower, words)):
        if first.isalpha() and second.isalpha() and second not in _STOP_WORDS and first not in _STOP_WORDS:
            terms[term_for(first + second)] = _JOINED_WEIGHT
    for word in words:
        if word.lower() not in _STOP_WORDS and not (word.isdigit() and len(word) < 3):
            own = terms_of(word)
            terms |= dict.fromkeys(own, 2 / max(len(own), 2))
            if len(parts_of_name(word)) > 1 and own:
                terms[own[-1]] = _CODE_WEIGHT
    return terms


def _names_on(line: str) -> set[tuple[str, ...]]:
    names: set[tuple[str, ...]] = set()
    for found in _NAME.finditer(line):
        name = found[0].rstrip("(`")
        # A capital in the middle of a sentence marks a type's name.
        is_type = name[0].isupper() and name[1:].islower() and line[: found.start()].rstrip()[-1:].isalnum()
        if len(name) > 2 and (found[1] or is_type or looks_like_code(name)):
            names.add(tuple(_NAME_STEP.split(name)))
    return names


def _places(text: str) -> list[Place]:
    """The frame where it went wrong counts most. Python prints that last, and the others first."""
    found = list(_PATH.finditer(text))
    frames = [each for each in found if each[2]]
    if "most recent call last" in text:
        frames.reverse()
    places: dict[tuple[str, str | None], Place] = {}
    for rank, each in [*enumerate(frames), *((0, each) for each in found if not each[2])]:
        parts = tuple(part for part in re.split(r"[/\\]", each[1]) if part)
        places.setdefault((each[1], each[2]), Place(parts, (each[2] and int(each[2])) or None, each[3], 1 / (1 + rank)))
    return list(places.values())[:_MAX_PLACES]
