"""Seeded regexes, judged by ripgrep. The text is composed, as ripgrep does not match one form with another."""

import json
import random
import subprocess
import unicodedata

import pytest

import install_pi

WORDS = [
    "na", "naïve", "кот", "Котёнок", "x_1", "42", "٣٤", "５", "中文", "हिन्दी", "ไม่", "x²", "Ⅷ", "Ⓐ", "a‿b", "a\u200db",
    "🐍", "\U0001d400", "ß", "-", "^", "]", "\x01", "_",
]  # fmt: skip
GAPS = [" ", " ", "", "", "\t", "\v", "\u00a0", "\u2003", "\u0085", "\u200b", "—", ".", "«"]
CLASSES = [
    r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", ".", r"[\w.]", r"[^\w\s]", r"[^\W\d]", r"[\d\s]", r"[^\S\t]", r"[\W_]",
    r"[^\D4]", r"[\s^]", r"[а-я\d]", r"[^\sк]", r"\pL", "[[:alpha:]]", r"[\w-]",
]  # fmt: skip


@pytest.fixture(scope="module")
def ripgrep():
    return install_pi.install().programs[-1] / "rg"


def random_line(chance):
    return "".join(chance.choice(WORDS) + chance.choice(GAPS) for _ in range(chance.randint(1, 5)))


def random_regex(chance):
    def atom():
        if chance.random() < 0.3:
            return chance.choice(["na", "кот", "x", "4", "文", "a", " ", "_"])
        return chance.choice(CLASSES) + chance.choice(["", "", "+", "{2}", "+?"])

    def branch():
        borders = ["", "", "", r"\b", r"\b", r"\B"]
        atoms = "".join(atom() + chance.choice(borders) for _ in range(chance.randint(1, 3)))
        return chance.choice([*borders, "^"]) + atoms + chance.choice(["", "", "", "$"])

    return "|".join(branch() for _ in range(chance.choice([1, 1, 2])))


def hits_of_ripgrep(ripgrep, folder, *arguments):
    output = subprocess.run(
        [ripgrep, "--no-config", "--json", "--sort=path", *arguments, "."], cwd=folder.root, capture_output=True
    )
    assert output.returncode < 2, output.stderr
    hits = []
    for data in (event["data"] for event in map(json.loads, output.stdout.splitlines()) if event["type"] == "match"):
        line = data["lines"]["text"].encode()
        ranges = [[len(line[: each[edge]].decode()) for edge in ("start", "end")] for each in data["submatches"]]
        hits.append((data["path"]["text"].removeprefix("./"), data["line_number"], ranges[:20]))
    return hits


@pytest.mark.parametrize("seed", range(2))
def test_grep_finds_what_ripgrep_finds(folder, agent, ripgrep, seed):
    chance = random.Random(seed)
    files = {f"{number:02}.txt": "".join(f"{random_line(chance)}\n" for _ in range(4)) for number in range(40)}
    assert all(unicodedata.is_normalized("NFC", text) for text in files.values())
    folder.write(files)
    agent.call("status", wait=True)
    matched = 0
    for _ in range(200):
        pattern, ignore_case, word = random_regex(chance), chance.random() < 0.2, chance.random() < 0.15
        expected = hits_of_ripgrep(ripgrep, folder, "-i" if ignore_case else "-s", *["-w"] * word, "-e", pattern)
        case = "insensitive" if ignore_case else "sensitive"
        hits = agent.call("grep", pattern=pattern, mode="regex", case=case, word=word, limit=1000)["matches"]
        assert [(hit["path"], hit["line"], hit["ranges"]) for hit in hits] == expected, (pattern, case, word)
        matched += bool(expected)
    assert matched > 100


def test_replace_writes_what_ripgrep_writes(folder, agent, ripgrep):
    chance, changed = random.Random(0), 0
    for _ in range(150):
        # With no line end, as replace may match one and ripgrep may not.
        line, pattern = random_line(chance) + random_line(chance), f"({random_regex(chance)})"
        folder.write({"a.txt": line})
        command = [ripgrep, "--no-config", "--replace", "<${1}>", "-e", pattern, "a.txt"]
        if expected := subprocess.run(command, cwd=folder.root, capture_output=True).stdout:
            agent.call("replace", path="a.txt", old=pattern, new="<${1}>", regex=True, all=True)
            assert folder.bytes("a.txt") + b"\n" == expected, (pattern, line)
            changed += 1
        else:
            assert agent.refusal("replace", path="a.txt", old=pattern, new="", regex=True).reason == "not_found"
    assert changed > 30
