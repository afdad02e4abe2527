import sys
import unicodedata

import pytest

from pillion.base.patterns.unicode import Composed, composed, has_clusters
from pillion.hashline.document import Document
from pillion.proxy.words import lines_naming
from pillion.search.query.query import has_match

# No single character stands for this.
X_BAR = "x\u0304"


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture(params=["pending", "indexed"])
def settle(request, agent):
    return lambda: agent.call("status", wait=request.param == "indexed")


def matched(agent, pattern, **params):
    hits = agent.call("grep", pattern=pattern, **params)["matches"]
    return [hit["text"][start:end] for hit in hits for start, end in hit["ranges"]]


def test_a_word_border_is_that_of_any_script(folder, agent, settle):
    folder.write({"a.txt": "мой кот спит\nкоторый\nnaïve\n"})
    settle()
    (hit,) = agent.call("grep", pattern=r"\bкот\b|\bna\b", mode="regex")["matches"]
    assert (hit["line"], hit["ranges"]) == (1, [[4, 7]])


@pytest.mark.parametrize("mode", ["literal", "regex", "fuzzy"])
def test_composed_and_decomposed_text_find_each_other(folder, agent, settle, mode):
    folder.write({"a.txt": "été café\n", "b.txt": decomposed("été café\n")})
    settle()
    for pattern in ("café", decomposed("café")):
        assert matched(agent, pattern, mode=mode) == ["café", decomposed("café")]
        assert agent.call("multiGrep", patterns=[pattern, "tea"], mode=mode, output="count")["total"] == 2


def test_a_typo_in_decomposed_text_counts_once(folder, agent, settle):
    name = "회의록_초안_résumé_" + "abcdefghij" * 5
    folder.write({"a.txt": decomposed(name)})
    settle()
    assert matched(agent, name.replace("의", "이").replace("ré", "re"), mode="fuzzy") == [decomposed(name)]


def test_a_bare_letter_does_not_find_an_accented_one(folder, agent, settle):
    folder.write({"a.txt": decomposed(f"café\nma{X_BAR}\n회의\n")})
    settle()
    for pattern in ("cafe", "max", "호"):
        assert (
            matched(agent, pattern) == matched(agent, pattern, word=True) == matched(agent, pattern, mode="regex") == []
        )
    assert matched(agent, "caf.|ma.", mode="regex") == [decomposed("café"), f"ma{X_BAR}"]
    assert matched(agent, f"ma{X_BAR}") == [f"ma{X_BAR}"]


def test_an_accent_or_a_look_alike_can_be_asked_for(folder, agent, settle):
    folder.write({"a.txt": decomposed("café") + " é;\n", "b.txt": "ok\u037e\n"})
    settle()
    for pattern in (r"\p{Mn}", r"\x{301}", "[\u0300-\u036f]"):
        assert matched(agent, pattern, mode="regex") == ["\u0301"]
    assert matched(agent, r"cafe\x{301}", mode="regex") == [decomposed("café")]
    assert (matched(agent, "\u0301"), matched(agent, "\u037e"), matched(agent, ";")) == (["\u0301"], ["\u037e"], [";"])


@pytest.mark.parametrize(
    ("before", "old", "new", "regex", "after"),
    [
        ("naïve na", r"\bna\b", "count", True, "naïve count"),
        (decomposed("naïve nä na"), r"\bna\b", "count", True, decomposed("naïve nä count")),
        (decomposed("café cafe"), "cafe", "tea", False, decomposed("café tea")),
        (decomposed("café cafe"), "caf[e]", "tea", True, decomposed("café tea")),
        (decomposed("é café é") + " café", "café", "tea", False, decomposed("é tea é tea")),
        ("é café", decomposed("café"), "tea", True, "é tea"),
        (decomposed("é(회의)"), r"(\w)\((\w+)\)(x)?", r"\2.\1\3", True, decomposed("회의.é")),
        (f"{X_BAR} x", "x", "y", False, f"{X_BAR} y"),
        (f"{X_BAR} x", "x", "y", True, f"{X_BAR} y"),
        (f"{X_BAR}z", r"(\w)", r"<\1>", True, f"<{X_BAR}><z>"),
        (f"{X_BAR}z", r"[^\x00-\x7f]", "?", True, "?z"),
        (decomposed(f"é{X_BAR}"), "y*", "-", True, decomposed(f"-é-{X_BAR}-")),
        (decomposed("café"), r"\p{Mn}", "", True, "cafe"),
        ("кот\u00a0\n\u3000٣", r"т\s+\d", "т", True, "кот"),
        ("a\vb", r"\s", " ", True, "a b"),
        ("na\udcefve na", r"\bna\b", "count", True, "na\udcefve count"),
        ("x" * 999 + X_BAR, "x" * 999 + X_BAR, "y", False, "y"),
    ],
    ids=lambda value: ascii(value)[:20],
)
@pytest.mark.parametrize("where", [{"path": "f.txt"}, {"constraints": "*.txt"}], ids=["path", "constraints"])
def test_replace(folder, agent, where, before, old, new, regex, after):
    folder.write({"f.txt": before.encode(errors="surrogateescape")})
    agent.call("replace", **where, old=old, new=new, regex=regex, all=True)
    assert folder.bytes("f.txt").decode(errors="surrogateescape") == after


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_names_are_found_in_either_form(folder, agent, stored, typed):
    path = unicodedata.normalize(stored, "docs/été/회의록.md")
    folder.write({path: "hit\n", "docs/other.md": "hit\n"})
    for query in ("회의록", "의록", "été/회의록.md", "docs/été/회의록.md", "*록.md"):
        assert [each["path"] for each in agent.call("find", query=unicodedata.normalize(typed, query))["files"]] == [
            path
        ]
    (found,) = agent.call("find", query=unicodedata.normalize(typed, "회의록"))["files"]
    assert "".join(path[at] for at in found["positions"]) == unicodedata.normalize(stored, "회의록")
    for constraint in (
        "회의록.md",
        "été/",
        "docs/été/*.md",
        "**/é*/*",
        "회?록.md",
        "[가-힣]의록.md",
        "[!o]의록.*",
        "!other.md",
    ):
        assert (
            agent.call("grep", pattern="hit", constraints=unicodedata.normalize(typed, constraint), output="files")[
                "text"
            ]
            == path
        )


def test_a_glob_matches_a_name_that_is_not_utf_8(folder, agent):
    folder.write({"caf\udce9.txt": "hit\n"})
    assert len(agent.call("grep", pattern="hit", constraints="c*f?.txt", output="files")["files"]) == 1


def test_a_heap_of_marks_is_left_as_it_is():
    heap = "a" + "\u0301\u0323" * 100
    assert composed(decomposed("é ") + heap) == f"é {heap}"


def test_a_check_matches_as_grep_does():
    assert has_match(r"^\w+ \d$", "ok\nготово ٣\n") and has_match("café", decomposed("\0 café"))
    assert not has_match(r"\bna\b", "naïve")


def test_a_name_is_a_word_with_its_accents():
    document = Document((decomposed("café = 1\n") + "café = 2\ncafe = 3\n").encode())
    assert lines_naming(document, "cafe") == [3]
    assert lines_naming(document, "café") == lines_naming(document, decomposed("café")) == [1, 2]


def test_every_character_that_has_another_spelling_is_noticed_and_mapped_back():
    characters = (chr(code) for code in range(sys.maxunicode) if not unicodedata.is_normalized("NFD", chr(code)))
    for character in characters:
        for spelling in (character, decomposed(character)):
            original = f"<{spelling}>"
            text = Composed(original)
            assert text.text == unicodedata.normalize("NFC", original) or len(spelling) == 1
            assert text.text == composed(original)
            assert text.text == original or has_clusters(original.encode())
            assert (text.original(1), text.original(len(text.text) - 1)) == (1, len(original) - 1)
