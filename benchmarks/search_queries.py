"""The listed queries, and seeded ones drawn from the corpus."""

import json
import random
import re
import string
from functools import partial
from pathlib import Path
from typing import NamedTuple

LISTED = json.loads(Path(__file__).with_suffix(".json").read_text())
RARE = LISTED["literal"][:3]
# No three characters in a row are known, so no index can help.
WITHOUT_LITERALS = [r"\b[0-9a-f]{40}\b", r"[A-Z]{9}\d{7}[a-z]", r"\w{60}\(", r"\b\d{1,3}(\.\d{1,3}){3}\b"]

_IDENTIFIER = re.compile(r"[A-Za-z_]\w{2,}", re.ASCII)
_PHRASE = re.compile(r"\w+ \w+(?: \w+)?", re.ASCII)
_THREE_PARTS = re.compile(r"\b[a-z]\w+_\w+_\w+\b", re.ASCII)
_WIDE = re.compile(r"[A-Za-z]*[^\W\0-\x7f]\w{1,5}")


class Grep(NamedTuple):
    """One query that every contender is given."""

    kind: str
    query: str | list[str]

    @property
    def label(self) -> str:
        return self.query if isinstance(self.query, str) else ", ".join(self.query)


def listed_greps() -> list[Grep]:
    return [Grep(kind, query) for kind in ("literal", "regex", "multi") for query in LISTED[kind]]


def drawn(tree: Path, paths: list[str], chance: random.Random, pattern: re.Pattern[str]) -> str:
    """A match at a random place in a random file."""
    while True:
        file = tree / chance.choice(paths)
        if file.is_file() and (found := pattern.findall(file.read_text("utf-8", "replace"))):
            return chance.choice(found)


def drawn_without_literals(tree: Path, paths: list[str], seed: int, count: int) -> list[str]:
    """The shapes of long words and of expressions, with a class for each run of letters or digits."""
    chance = random.Random(seed)

    def shape(run: re.Match[str]) -> str:
        kinds = {"lower": "[a-z]", "upper": "[A-Z]", "digits": r"\d", "blank": r"\s", "other": r"\W"}
        return f"{kinds[run.lastgroup]}{{{len(run[0])}}}"

    runs = re.compile(r"(?P<lower>[a-z]+)|(?P<upper>[A-Z]+)|(?P<digits>\d+)|(?P<blank>\s+)|(?P<other>[^\w\s]+)")
    sources = [re.compile(r"\w{20,}", re.ASCII), re.compile(r"\b\w[ -~]{24}", re.ASCII)] * count
    return [runs.sub(shape, drawn(tree, paths, chance, source)) for source in sources[:count]]


def drawn_greps(tree: Path, paths: list[str], seed: int) -> list[Grep]:
    chance = random.Random(seed)
    draw = partial(drawn, tree, paths, chance)

    def absent(name: str) -> str:
        """Most likely it is: a name with a word of another's."""
        return f"{name.rpartition('_')[0]}_{draw(_THREE_PARTS).partition('_')[0]}"

    def with_gap(name: str) -> str:
        first, *_, last = name.split("_")
        return rf"{first}_\w+_{last}"

    return [
        *(Grep("literal", draw(_IDENTIFIER)) for _ in range(18)),
        *(Grep("literal", draw(_PHRASE)) for _ in range(6)),
        *(Grep("literal", "".join(chance.choices(string.ascii_lowercase, k=2))) for _ in range(4)),
        *(Grep("literal", chance.choice("jqxz") + chance.choice("jkqwxyz")) for _ in range(2)),
        *(Grep("literal", absent(draw(_THREE_PARTS))) for _ in range(4)),
        *(Grep("literal", draw(_WIDE)) for _ in range(4)),
        *(Grep("regex", with_gap(draw(_THREE_PARTS))) for _ in range(3)),
        *(Grep("multi", [draw(_THREE_PARTS) for _ in range(3)]) for _ in range(3)),
    ]


def drawn_finds(paths: list[str], seed: int, count: int = 200) -> list[tuple[str, str, str]]:
    """The kind of query, the query, and the file that it was made from."""
    chance = random.Random(seed)

    def typo(text: str) -> str:
        cut, letter = chance.randrange(1, len(text) - 1), chance.choice(string.ascii_lowercase)
        left, right = text[:cut], text[cut:]
        return chance.choice(
            [left + right[1:], left + letter + right, left + letter + right[1:], left + right[1::-1] + right[2:]]
        )

    kinds = {
        "name with a typo": lambda path: typo(path.name),
        "stem with a typo": lambda path: typo(path.stem),
        "name with two typos": lambda path: typo(typo(path.name)),
        "folder/stem": lambda path: f"{path.parent.name}/{path.stem}",
        "folder/name with a typo": lambda path: typo(f"{path.parent.name}/{path.name}"),
        "some folder, a space, the stem": lambda path: f"{chance.choice(path.parent.parts)} {path.stem}",
        "folder/start of the name": lambda path: f"{path.parent.name}/{path.name[: len(path.name) * 2 // 3]}",
        "name without vowels": lambda path: path.name[0] + re.sub("[aeiou_-]", "", path.name[1:]),
    }
    targets = chance.sample([path for path in map(Path, paths) if len(path.stem) >= 5 and path.parent.name], count)
    makers = list(kinds.items()) * count
    return [(kind, make(path), str(path)) for (kind, make), path in zip(makers, targets, strict=False)]
