"""Ruling texts out by their characters changes no answer of the matcher's."""

import random

import frizbee
import pytest

from pillion.search.find.fuzzy_list import FuzzyList

CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCXYZ019._-/ +"
RARE = "éÉßİı\u212a\u017f日😀\ufffd"


def drawn(rng, length):
    return "".join(rng.choice(RARE if rng.random() < 0.003 else CHARACTERS) for _ in range(length))


def pattern_near(rng, text):
    start = rng.randrange(len(text))
    word = list(text[start : start + rng.randint(1, 12) : rng.choice([1, 1, 2])].lower())
    for _ in range(rng.randrange(3)):
        word[rng.randrange(len(word))] = rng.choice(CHARACTERS.lower() + RARE)
    if rng.random() < 0.3:
        return frizbee.Pattern("".join(word), matching="substring")
    return frizbee.Pattern("".join(word), max_typos=rng.randrange(3))


@pytest.mark.parametrize("seed", range(4))
def test_a_fuzzy_list_answers_as_the_matcher_does_alone(seed):
    rng = random.Random(seed)
    texts = [drawn(rng, rng.randint(1, 24)) for _ in range(1500)] + [""]
    copied = []
    fuzzy_list = FuzzyList(lambda position: copied.append(position) or texts[position])
    fuzzy_list.extend(texts[:700])
    fuzzy_list.extend(texts[700:])
    narrowed = 0
    for _ in range(400):
        near = rng.choice(texts[:-1])
        patterns = [pattern_near(rng, near) for _ in range(rng.randint(1, 2))]
        expected = frizbee.Matcher.from_patterns(patterns, max_items=20, casing="ignore").match_list(texts)
        copied.clear()
        assert fuzzy_list.match(patterns, 20) == [(match.index, match.score) for match in expected], patterns
        narrowed += bool(copied and expected)
    assert narrowed > 30
