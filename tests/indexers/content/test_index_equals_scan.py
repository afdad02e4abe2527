"""Indexed answers against a line-by-line scan with Python's own `re`."""

import itertools
import os
import random
import re
import threading
import unicodedata
from contextlib import closing

import pytest

from pillion.hashline.document import Document
from pillion.indexers.content import blocks
from pillion.indexers.content.required_literals import fold
from pillion.indexers.languages.registry import built_in_grammars
from pillion.indexers.syntax.trees import SyntaxTrees
from pillion.search.query.fuzzy import fuzzy_tiers
from pillion.search.query.needles import sieve_for
from pillion.search.query.query import compile_query
from pillion.search.search import Search
from pillion.workspace.call import Call
from pillion.workspace.state.sessions import private_session
from pillion.workspace.view.paths import Paths
from pillion.workspace.workspace import Workspace

LETTERS = "aabbcdeKkSs01__  \t.(éÉßσςΣж\u212a\u017f中"
ENCODINGS = ["utf-8", "utf-8", "utf-8", "utf-8-sig", "utf-16"]
ODD_SYNTAX = [
    r"\Qa.\E", r"\x61", r"\x{e9}", r"\141", "[]a]", "[[:digit:]]", r"\d", r"\b", "(?i)", "(?-i)", "a{2}",
    "a{,2}", "a{01}", r"\pL", "[+-[:x:]]", "(?P<n>b)", "ab", "|", r"\s+",
]  # fmt: skip


def random_line(chance):
    return "".join(chance.choices(LETTERS, k=chance.choice([0, 3, 10, 10, 40])))


def random_file(chance, lines):
    endings = chance.choice([["\n"], ["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]])
    pieces = [random_line(chance) + chance.choice(endings) for _ in range(lines)]
    if chance.random() < 0.2:
        pieces.insert(chance.randrange(lines), "".join(chance.choices(LETTERS, k=blocks.BLOCK_BYTES)))
    return "".join([*pieces, random_line(chance)]).encode(chance.choice(ENCODINGS))


def random_regex(chance, sample):
    """One that is likely to match the sample, and that means the same to RE2 and to Python."""

    def atom(character):
        own, other = re.escape(character).replace("\\\t", r"\t"), re.escape(chance.choice("abKé0"))
        variants = [
            ".",
            f"[{own}{other}]",
            f"(?:{other}b|{own})",
            f"{own}+",
            f"{own}?",
            f"{other}*{own}",
            f"(?i:{own})",
        ]
        variants += [f"{own}{{1,2}}", f"({own}|)", f"[^{other}]", rf"\s?{own}", f"({own}){{1}}"]
        return own if chance.random() < 0.65 else chance.choice(variants)

    atoms = list(map(atom, sample))
    start, end = sorted(chance.choices(range(len(atoms) + 1), k=2))
    grouped = f"({''.join(atoms[start:end]) or 'a?'}){chance.choice(['', '', '?', '{1,2}', '{2}'])}"
    whole = "".join([*atoms[:start], grouped, *atoms[end:]])
    return chance.choice(["{}", "{}", "{}", "^{}", "{}$", "{}|abcde", "(?i){}"]).replace("{}", whole)


def random_sample(chance, lines):
    line = chance.choice([line for line in chance.choices(lines, k=30) if line])
    start = chance.choice([0, chance.randrange(len(line))])
    return line[start : start + chance.choice([1, 2, 3, 4, 5, 6, 9, 14])]


def meets(required, folded):
    if required is None or isinstance(required, bytes):
        return required is None or required in folded
    return (all if required.requires_all else any)(meets(part, folded) for part in required.parts)


def sifted_lines(query, data):
    _, spans = sieve_for(query.trees, within_lines=True).lines_in(data)
    return [line for span in zip(spans[::3], spans[1::3], strict=True) for line in query.matcher.lines(data, *span)]


@pytest.mark.parametrize("seed", range(2))
def test_grep_equals_a_scan(folder, agent, seed):
    chance = random.Random(seed)
    for _ in range(2):
        folder.write({f"{chance.randrange(12)}.txt": random_file(chance, size) for size in [1, 5, 50, 50, 3000, 3000]})
        agent.call("status", wait=True)
        documents = {path: Document(data) for path, data in sorted(folder.tree().items())}
        rows = [(path, n, line) for path, document in documents.items() for n, line in enumerate(document.lines, 1)]
        for _ in range(25):
            sample = random_sample(chance, [row[2] for row in rows])
            mode, case = chance.choice(["literal", "regex"]), chance.choice(["sensitive", "insensitive"])
            pattern = random_regex(chance, sample) if mode == "regex" else chance.choice([sample, sample.swapcase()])
            oracle = re.compile(pattern if mode == "regex" else re.escape(pattern), re.I * (case == "insensitive"))
            expected = [row[:2] for row in rows if oracle.search(row[2])]
            result = agent.call("grep", pattern=pattern, mode=mode, case=case, limit=300)
            assert [(each["path"], each["line"]) for each in result["matches"]] == expected[:300], (pattern, case)
            assert all(entry["tag"] == documents[entry["path"]].tag for entry in result.get("shown", ()))
            assert agent.call("grep", pattern=pattern, mode=mode, case=case, output="count")["total"] == len(expected)


@pytest.mark.parametrize("indexed", [False, True])
def test_grep_equals_a_scan_of_composed_text(folder, agent, indexed):
    """Python's `\\w` leaves out marks, and composing leaves none of these."""
    chance = random.Random(0)
    words = [
        "café",
        "cafe",
        "naïve",
        "na",
        "кот",
        "который",
        "йод",
        "회의록",
        "회의",
        "việt",
        "が",
        "か",
        "x_1",
        "٣٤",
        "42",
    ]
    gaps = [" ", " ", "", "\u00a0", "\u3000", "\v", "—", "."]

    def line():
        pieces = [chance.choice(words) + chance.choice(gaps) for _ in range(chance.randint(1, 4))]
        return "".join(unicodedata.normalize(chance.choice(["NFC", "NFD"]), piece) for piece in pieces)

    # A short file is a block of its own, so a signature that lacks a spelling loses it.
    files = {f"{number:03}.txt": [line() for _ in range(2)] for number in range(100)}
    folder.write({path: "\n".join(lines) for path, lines in files.items()})
    agent.call("status", wait=indexed)
    forms = [r"\b{}\b", r"{}\B", r"{}\s\w", r"{}\s+na", r"\d\d\s{}", r"{}[\d\s]caf", r"{}[^\W\d]", r"\W{}\S", "^.{}"]
    matched = 0
    for _ in range(100):
        word, regex = chance.choice(words), chance.random() < 0.7
        pattern = chance.choice(forms).format(word) if regex else word + chance.choice(["", *gaps])
        case, whole = chance.choice(["sensitive", "insensitive"]), chance.random() < 0.2
        source = pattern if regex else re.escape(pattern)
        oracle = re.compile(rf"(?<!\w)(?:{source})(?!\w)" if whole else source)
        expected = [
            (path, number, found[0])
            for path, lines in files.items()
            for number, text in enumerate(lines, 1)
            if (found := oracle.search(unicodedata.normalize("NFC", text)))
        ]
        typed = unicodedata.normalize(chance.choice(["NFC", "NFD"]), pattern)
        params = {"mode": "regex" if regex else "literal", "case": case, "word": whole, "limit": 500}
        hits = agent.call("grep", pattern=typed, **params)["matches"]
        firsts = [unicodedata.normalize("NFC", hit["text"][slice(*hit["ranges"][0])]) for hit in hits]
        assert [(hit["path"], hit["line"], first) for hit, first in zip(hits, firsts, strict=True)] == expected, pattern
        matched += bool(expected)
    assert matched > 50


@pytest.mark.parametrize("indexed", [False, True])
def test_grep_equals_a_scan_of_enough_files_for_full_tiles_and_threads(project, indexed):
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyzé_0", k=chance.randint(2, 7))) for _ in range(3000)]
    sizes = [chance.choice([0, 1, 2, 2, 2]) if number % 500 else 9000 for number in range(3000)]
    files = {
        f"{number // 100}/{number}.txt": [" ".join(chance.choices(words, k=3)) for _ in range(size)]
        for number, size in enumerate(sizes)
    }
    project.write({path: chance.choice(["\n"] * 20 + ["\r\n"]).join(lines) for path, lines in files.items()})
    if not indexed:
        project.write({".gitignore": "*"})
    agent = project.client()
    assert agent.call("status", wait=True)["index"]["files"] == 3000 * indexed
    rows = [(path, number, line) for path in sorted(files) for number, line in enumerate(files[path], 1)]
    patterns = [*chance.sample(words, 6), "qz", "é0", r"^\w{7} \w{7} \d", r"(ab|cd)\w* \w*(_|0)$", r"^.{7,8}$"]
    for pattern in patterns:
        expected = [(path, number) for path, number, line in rows if re.search(pattern, line)]
        params = {"pattern": pattern, "mode": "regex", "includeIgnored": not indexed}
        found, cursor = [], None
        while not found or cursor:
            page = agent.call("grep", **params, limit=len(expected) // 3 + 1, cursor=cursor)
            found, cursor = found + [(each["path"], each["line"]) for each in page["matches"]], page["cursor"]
            assert found
        assert found == expected, pattern
        assert agent.call("grep", **params, output="count")["total"] == len(expected)


def test_a_file_that_changes_while_it_is_searched_gives_the_lines_of_one_version(project, tmp_path):
    versions = ["filler text\n" * count + "needle\n" + "more filler\n" * 4000 for count in (10, 3000, 7000)]
    project.write({"a.txt": versions[0]})
    allowed = {(Document(text.encode()).tag, text.count("filler text") + 1) for text in versions}
    agent, done = project.client(), threading.Event()

    def rewrite():
        for number in itertools.count():
            (tmp_path / "next").write_text(versions[number % 3])
            os.replace(tmp_path / "next", project.root / "a.txt")
            if done.wait(0.06 * (number % 2)):
                return

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        for number in range(200):
            if number % 20 == 0:
                agent.call("status", wait=True)
            result = agent.call("grep", pattern="needle")
            assert [(result["shown"][0]["tag"], each["line"]) in allowed for each in result["matches"]] == [True]
    finally:
        done.set()
        writer.join()


def test_every_line_is_found_on_both_sides_of_each_block_border(folder, agent):
    lines = [f"<{n:05}>".ljust(500, "-") + f"[{n:05}]" for n in range(200)]
    folder.write({"a.txt": "\n".join(lines)})
    assert agent.call("status", wait=True)["index"]["pending"] == 0 and 3 * blocks.BLOCK_BYTES < 200 * 500
    for n in range(200):
        for pattern in (f"<{n:05}>", f"[{n:05}]"):
            assert [match["line"] for match in agent.call("grep", pattern=pattern)["matches"]] == [n + 1]


def test_whatever_matches_meets_the_plan():
    chance = random.Random(0)
    planned = 0
    for _ in range(2000):
        line = random_line(chance) + "ab"
        pattern = random_regex(chance, random_sample(chance, [line]))
        if chance.random() < 0.3:
            pattern = "".join(chance.sample(ODD_SYNTAX, 4))
            line = "".join(
                chance.choices(["a", "a", "b", "ab", "A", ".", "é", "1", " ", "a{,2}", "a{01}", "Ax:]"], k=300)
            )
        query = compile_query([pattern], "", regex=True, case=chance.choice(["sensitive", "insensitive"]), word=False)
        data = line.encode()
        if any(query.matcher.lines(data, 0, len(data))):
            planned += query.required is not None
            assert meets(query.required, fold(line.encode())), (pattern, line)
    assert planned > 300


def test_the_sieve_loses_no_line():
    chance = random.Random(0)
    lines = [random_line(chance) for _ in range(300)]
    lines += ["".join(chance.choices("aabbc01._ ", k=chance.choice([5, 30, 100]))) for _ in range(300)] + ["a" * 90]
    data, sifted = "\n".join(chance.sample(lines, len(lines))).encode(), 0
    repeats = ["a{70}", "[ab]{3,20}", r"\w{5}", r"(\.\d{1,3}){2}", ".{9}", "(ab?){2,}", r"\W*", "^", "$"]
    repeats += [r"\s+$", "(a$|b)", "(c|$)", "($){2}", "b*$", r"1\z"]
    for _ in range(400):
        patterns = [random_sample(chance, lines) for _ in range(chance.choice([1, 1, 3]))]
        if regex := chance.random() < 0.6:
            odd = "".join(chance.sample(ODD_SYNTAX + repeats, 3))
            patterns = [chance.choice([odd, random_regex(chance, each)]) for each in patterns]
        case, word = chance.choice(["sensitive", "insensitive"]), chance.random() < 0.1
        query = compile_query(patterns, "", regex=regex, case=case, word=word)
        expected = list(query.matcher.lines(data, 0, len(data)))
        assert sifted_lines(query, data) == expected, (patterns, case)
        sifted += bool(expected and sieve_for(query.trees, within_lines=True).count)
    assert sifted > 200


@pytest.mark.parametrize(
    ("pattern", "hit"),
    [(r"[,;]\s*\)", ",)"), (r"= *\d", "=1"), ("abc|xyz", "xyz"), ("Task", "tA\u017fK"), (r"\w{70}", "aé" * 35)],
)
def test_a_lone_match_is_found_wherever_it_stands(pattern, hit):
    query = compile_query([pattern], "", regex=True, case="insensitive", word=False)
    for before in range(100):
        for after in (0, 1, 40, 500):
            data = f"{'-' * before}{hit}{'-' * after}".encode()
            assert sifted_lines(query, data) == [(0, len(data))], (before, after)


@pytest.mark.parametrize("pattern", [r"\s$", " *$", "(b|$)", "a $$", r"a \z\s*"])
def test_a_line_end_is_found_with_or_without_its_newline(pattern):
    query = compile_query([pattern], "", regex=True, case="smart", word=False)
    for before in range(70):
        line = b"-" * before + b"a "
        assert sifted_lines(query, line) == sifted_lines(query, line + b"\n") == [(0, len(line))], before


@pytest.mark.parametrize(
    ("pattern", "passed_over"),
    [
        (r"\b[0-9a-f]{40}\b", "a" * 39 + "g"),
        (r"\d{1,3}(\.\d{1,3}){3}", "1. 2 .3"),
        (r"(get|set)_\w+Name", "get_ set_ name"),
        (r"\s+$", " a b"),
        ("привет", "only ASCII"),
        ("回車", "車回"),
    ],
)
def test_the_sieve_uses_the_structure(pattern, passed_over):
    query = compile_query([pattern], "", regex=True, case="smart", word=False)
    assert not sieve_for(query.trees, within_lines=True).lines_in(passed_over.encode())[0]


@pytest.mark.parametrize(
    ("pattern", "nominated", "passed_over"),
    [
        (r"sched_(set|get)affinity\(", "sched_getaffinity(", "sched_ affinity( set get"),
        (r"fn\s+\w+_init\(", "fn\tx_init(", "fnx_init("),
        (r"gr[ae]y|colou?r", "color", "groy colo"),
        ("привет", "ПРИВЕТ", "пр ив ет"),
    ],
)
def test_the_plan_uses_the_structure(pattern, nominated, passed_over):
    required = compile_query([pattern], "", regex=True, case="smart", word=False).required
    assert meets(required, fold(nominated.encode())) and not meets(required, fold(passed_over.encode()))


def test_fuzzy_matches_and_nominates_whatever_is_within_its_typos():
    chance = random.Random(0)
    for _ in range(150):
        text = pattern = "".join(chance.choices("abcdefgh_é", k=chance.randint(4, 24)))
        tiers = list(fuzzy_tiers([pattern], case="smart", word=False))
        # The typos are apart, and made from the right, so that none falls on another.
        for cut in sorted(chance.sample(range(0, len(pattern) - 1, 2), len(tiers) - 1), reverse=True):
            left, right = text[:cut], text[cut:]
            text = left + chance.choice([right[1:], "x" + right, "x" + right[1:], right[1::-1] + right[2:]])
        line = f"<{text}>".encode()
        (tier,) = [tier for tier in tiers if any(tier.matcher.lines(line, 0, len(line)))]
        assert meets(tier.required, fold(line)) and sifted_lines(tier, line), (pattern, text)


def test_matching_files_takes_matches_across_lines_and_blocks(tmp_path, monkeypatch):
    monkeypatch.setenv("PILLION_HOME", str(tmp_path / "home"))
    root = tmp_path.resolve() / "work"
    (root / "sub").mkdir(parents=True)
    (root / "a.txt").write_bytes(b"first line\r\n" + b"-" * 100_000 + b"\r\nlast line\r\n")
    (root / "sub/b.txt").write_text("first lines\nlast line\n")
    (root / "c.bin").write_bytes(b"first line\0")
    with (
        closing(SyntaxTrees(str(root))) as syntax,
        closing(Workspace(str(root), syntax)) as workspace,
        closing(Search(workspace, built_in_grammars, "", print)) as search,
    ):

        def call(folder=root):
            paths = Paths(str(root), str(folder), lambda _: False)
            return Call(workspace, "replace", private_session(), paths, {}, threading.Event(), print)

        search.wait_until_ready(call())
        assert search.matching_files(call(), "first line", word=True) == (["a.txt"], 2, {"c.bin": "nul_bytes"})
        assert search.matching_files(call(), "lines\r\nlast", by_stat=True).paths == ["sub/b.txt"]
        assert search.matching_files(call(), r"^first line\s-+\nlast line$", regex=True).paths == ["a.txt"]
        assert search.matching_files(call(root / "sub"), "last").paths == ["sub/b.txt"]
        assert len(search.matching_files(call(root / "sub"), "last", whole_workspace=True).paths) == 2
