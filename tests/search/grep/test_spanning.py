"""Matches across lines, the definition around a hit, and what lies beyond a page."""

import random
import re

import pytest

WITHIN = {
    "a.py": (
        "class A:\n    def f(\n        self,\n    ) -> int:\n        def inner(): ...\n        try:\n# note\n"
        "            for x in range(3):\n\n                HIT\n    HIT\nwith open(f) as g:\n    HIT\nHIT\n",
        ["A.f", "A", None, None],
    ),
    "a.ts": (
        "export class A {\n  async f(a: number): Promise<void> {\n    if (a) {\n    } else {\n      HIT\n"
        "    }\n  }\n}\n"
        "const g = () => {\n  it('x', () => {\n    HIT\n  })\n}\n",
        ["A.f", "g"],
    ),
    "a.c": ("static int f(void)\n{\n#ifdef X\nout:\n\tHIT;\n}\nstruct s {\n\tint HIT;\n};\n", ["f", "s"]),
    "a.rs": ("impl<T> Show for Tree<T> {\n    pub fn f(&self) {\n        HIT\n    }\n}\n", ["Tree.f"]),
    "A.java": ("class A {\n    void f(int a) throws E {\n        HIT;\n    }\n}\n", ["A.f"]),
    "B.java": (
        "@Deprecated class B {\n  @Override public String f() {\n    HIT;\n  }\n"
        '  @Test @SuppressWarnings("all") <T> List<? extends T> g() {\n    HIT;\n  }\n}\n',
        ["B.f", "B.g"],
    ),
    "a.go": ("func (s *S) F() {\n\tswitch x {\n\tcase 1:\n\t\tHIT\n\t}\n}\n", ["F"]),
    "a.md": ("class A:\n    HIT\n", [None]),
}


@pytest.mark.parametrize("name", WITHIN)
def test_a_hit_names_the_definition_that_it_lies_in(folder, agent, name):
    text, expected = WITHIN[name]
    folder.write({name: text})
    for multiline in (False, True):
        reply = agent.call("grep", pattern="HIT", multiline=multiline)
        assert [each.get("within") for each in reply["matches"]] == expected
        assert expected[0] is None or f"[In {expected[0]}" in reply["text"]


def test_pages_of_multiline_matches_equal_pythons(folder, agent):
    chance = random.Random(5)
    texts = {
        f"{n}.txt": "".join(chance.choices(["a", "b", " ", "\n", "\n", "é" if n % 2 else "c"], k=80)) for n in range(6)
    }
    folder.write({name: text.replace("\n", "\r\n") if name < "2" else text for name, text in texts.items()})
    for pattern, mode in [("a\nb", "literal"), (r"a\s+b", "regex"), (r"(?s)^b.*?a$", "regex"), (r"a\n", "regex")]:
        expected = {}
        for name, text in texts.items():
            for found in re.finditer(pattern, text, re.MULTILINE):
                expected[name, text.count("\n", 0, found.start()) + 1] = text.count("\n", 0, found.end() - 1) + 1
        params, hits, cursor = {"pattern": pattern, "mode": mode, "multiline": True}, {}, None
        while cursor is not None or not hits:
            page = agent.call("grep", **params, limit=3, cursor=cursor)
            hits |= {(each["path"], each["line"]): each["endLine"] for each in page["matches"]}
            assert (page["remaining"] or 0) == len(expected) - len(hits)
            cursor = page["cursor"]
        assert hits == expected
        assert agent.call("grep", **params, output="count")["total"] == len(expected)


def test_all_rows_of_a_match_can_be_edited_unsaved_ones_too(folder, agent):
    folder.write({"a.txt": "one\nthree\n"})
    editor = folder.editor()
    editor.open("a.txt")
    editor.type("a.txt", "three", "two\nthree")
    header = agent.call("grep", pattern="one\ntwo", multiline=True)["text"].partition("\n")[0]
    agent.call("edit", input=f"{header}\nCUT 1.=2")
    assert editor.texts["a.txt"] == "three\n"


def test_multiline_is_suggested_where_a_pattern_needs_it(folder, agent):
    folder.write({"a.txt": "try:\n    pass\n"})
    assert "multiline" in agent.refusal("grep", pattern="try:\n").message
    assert "multiline" in agent.refusal("grep", pattern=r"try:\n *pass", mode="regex").message
    for pattern, mode in [(r"try:\s+pass", "regex"), (r"try:\n *pass", "literal")]:
        assert "multiline" in agent.call("grep", pattern=pattern, mode=mode)["text"]
    assert "multiline" not in agent.call("grep", pattern=r"try:\s+fail", mode="regex")["text"]


@pytest.mark.parametrize(
    ("pattern", "mode"), [("pear|plum", "literal"), (r"pear\|plum", "literal"), (r"pear\|plum", "regex")]
)
def test_a_pattern_that_matches_as_a_regex_brings_those_hits(folder, agent, pattern, mode):
    folder.write({"a.txt": "pear\nfig\nplum\n"})
    reply = agent.call("grep", pattern=pattern, mode=mode)
    assert (reply["matches"], [each["line"] for each in reply["asRegex"]]) == ([], [1, 3])
    assert reply["shown"][0]["ranges"] == [[1, 1], [3, 3]]


def test_a_full_page_says_how_many_more_there_are(folder, agent):
    folder.write({f"few/{n}.txt": "walrus\nx\n" * n for n in range(1, 11)})
    folder.write({f"many/{n:03}.txt": "walrus\n" * (n % 7) for n in range(700)})
    for _ in ("before the files are indexed", "and after"):
        page = agent.call("grep", pattern="walrus", constraints="few/", limit=5)
        assert (page["remaining"], "with 50 more hits" in page["text"]) == (50, True)
        assert agent.call("grep", pattern="walrus", constraints="few/", limit=4, output="files")["remaining"] == 6
        page = agent.call("grep", pattern="walrus", constraints="many/")
        assert 1400 < page["remaining"] < 2700 and "about" in page["text"]
        assert agent.call("grep", pattern="walrus", constraints="few/", limit=55)["remaining"] is None
        agent.call("status", wait=True)


def test_a_large_workspace_gets_an_estimate_and_names_the_first_hits_definitions(project):
    project.write({f"{n // 100}/{n}.py": "def f():\n" + "    walrus\n" * (n % 3) for n in range(5100)})
    agent = project.client()
    for _ in ("before the files are indexed", "and after"):
        page = agent.call("grep", pattern="walrus")
        assert 3500 < page["remaining"] < 7000
        assert [each.get("within") for each in page["matches"][9:11]] == ["f", None]
        agent.call("status", wait=True)


def test_the_estimate_is_not_misled_by_a_page_of_other_files(project):
    project.write({f"about/{n}.md": "walrus\n" for n in range(60)})
    project.write({f"code/{n // 100}/{n}.py": "walrus\nx\n" * (30 if n % 10 == 0 else 0) for n in range(5100)})
    agent = project.client()
    agent.call("status", wait=True)
    assert 12_000 < agent.call("grep", pattern="walrus")["remaining"] < 18_000
    assert agent.call("grep", pattern="walrus", output="files")["remaining"] == 520


def test_pages_that_end_at_the_time_limit_lose_no_match(project):
    project.configure("[search]\ntime_limit_seconds = 0.000001\n")
    project.write({f"{n}.py": "f(1,\n2)\n" * (n % 2) for n in range(6)})
    agent = project.client()
    for params in ({"pattern": "1,\n2", "multiline": True}, {"pattern": "f($$$)", "mode": "ast"}):
        pages = [agent.call("grep", **params)]
        while pages[-1]["cursor"]:
            pages.append(agent.call("grep", **params, cursor=pages[-1]["cursor"]))
        assert pages[0]["partial"]
        assert [each["path"] for page in pages for each in page["matches"]] == ["1.py", "3.py", "5.py"]
