import os
import random
import re

import pytest

from support.client import wait_until


def hits(result):
    return [(match["path"], match["line"]) for match in result["matches"]]


def texts(agent, pattern, **params):
    return [match["text"] for match in agent.call("grep", pattern=pattern, **params)["matches"]]


def all_pages(agent, tool="grep", **params):
    pages = [agent.call(tool, **params)]
    while pages[-1]["cursor"]:
        pages.append(agent.call(tool, **params, cursor=pages[-1]["cursor"]))
    return pages


@pytest.fixture(params=["pending", "indexed"])
def settle(request, agent):
    """Runs a test once on files that the index has not met, and once on files that it has."""
    return lambda: agent.call("status", wait=request.param == "indexed")


def no_matches(folder, files):
    return f"No matches in {files}. Nothing outside {folder.root.name}/ was searched."


def test_a_hit_can_be_edited_at_once_and_its_neighbour_cannot(folder, agent, settle):
    folder.write({"a.py": "x = 1\r\nneedle = 2\r\n", "b.py": "needle = 3\n"})
    settle()
    result = agent.call("grep", pattern="needle")
    first, _, second, _ = result["text"].split("\n")
    assert result["text"] == f"{first}\n2:needle = 2\n{second}\n1:needle = 3"
    assert agent.refusal("edit", input=f"{first}\nCUT 1").reason == "unseen"
    agent.call("edit", input=f"{first}\nSWAP 2:\n+found = 2\n{second}\nSWAP 1:\n+found = 3")
    assert folder.tree() == {"a.py": b"x = 1\r\nfound = 2\r\n", "b.py": b"found = 3\n"}
    assert hits(agent.call("grep", pattern="found")) == [("a.py", 2), ("b.py", 1)]


def test_a_hit_is_rebased_after_an_outside_change(folder, agent, settle):
    folder.write({"a.txt": "one\nneedle\nthree\n"})
    settle()
    header = agent.call("grep", pattern="needle")["text"].split("\n")[0]
    folder.write({"a.txt": "zero\none\nneedle\nthree\n"})
    agent.call("edit", input=f"{header}\nSWAP 2:\n+two", rebase=True)
    assert folder.text("a.txt") == "zero\none\ntwo\nthree\n"


@pytest.mark.parametrize(
    ("pattern", "params", "expected"),
    [
        ("word", {}, ["word", "Word", "swords", "a.word(x)", "éword"]),
        ("Word", {}, ["Word"]),
        ("word", {"case": "sensitive"}, ["word", "swords", "a.word(x)", "éword"]),
        ("WORD", {"case": "insensitive", "word": True}, ["word", "Word", "a.word(x)"]),
        ("a.word(", {}, ["a.word(x)"]),
        (r"^\Wrd|^w\Srd$", {"mode": "regex"}, ["word", "Word"]),
        (r"\Aword\z", {"mode": "regex", "case": "sensitive"}, ["word"]),
        (r"word\s+word", {"mode": "regex"}, []),
        (r"^$", {"mode": "regex"}, [""]),
        ("s|swords", {"mode": "regex", "word": True}, ["swords"]),
        ("ÉWORD", {"case": "insensitive"}, ["éword"]),
    ],
)
def test_modes_and_case(folder, agent, pattern, params, expected):
    folder.write({"a.txt": "word\nWord\n\nswords\na.word(x)\néword"})
    assert texts(agent, pattern, **params) == expected


def test_multi_grep_gives_each_line_once_with_every_range(folder, agent):
    folder.write({"a.txt": "é userId user_id\nnothing\nUSER_ID\n"})
    result = agent.call("multiGrep", patterns=["user_id", "userId", "user"])
    assert [(match["line"], match["ranges"]) for match in result["matches"]] == [(1, [[2, 8], [9, 16]])]
    assert hits(agent.call("multiGrep", patterns=[r"\Qnoth", "^U"], mode="regex")) == [("a.txt", 2), ("a.txt", 3)]
    assert len(agent.call("multiGrep", patterns=[f"name{n}" for n in range(999)] + ["nothing"])["matches"]) == 1


def test_context_is_merged_and_seen(folder, agent):
    folder.write({"a.txt": "\nhit\n3\nhit\n5\n6\n7\n8\nhit"})
    result = agent.call("grep", pattern="hit", context=1)
    assert result["text"].split("\n")[1:] == ["1:", "2:hit", "3:3", "4:hit", "5:5", "8:8", "9:hit"]
    assert result["shown"][0]["ranges"] == [[1, 5], [8, 9]]
    assert len(result["matches"]) == 3


@pytest.mark.parametrize("limit", [1, 4, 21])
def test_pages_neither_repeat_nor_drop(folder, agent, settle, limit):
    folder.write({f"d{n % 2}/f {n}.txt": "hit\nmiss\n" * n for n in range(7)})
    settle()
    pages = all_pages(agent, pattern="hit", limit=limit)
    assert [hit for page in pages for hit in hits(page)] == hits(agent.call("grep", pattern="hit"))
    assert len(pages) == -(-21 // limit)
    assert all(page["cursor"] in page["text"] for page in pages[:-1])


def test_a_file_created_between_pages_shifts_nothing(folder, agent):
    folder.write({"b.txt": "hit\nhit\nhit\n"})
    first = agent.call("grep", pattern="hit", limit=2)
    folder.write({"a.txt": "hit\n", "c.txt": "hit\n"})
    assert hits(agent.call("grep", pattern="hit", cursor=first["cursor"])) == [("b.txt", 3), ("c.txt", 1)]
    failure = agent.refusal("grep", pattern="other", cursor=first["cursor"])
    assert (failure.code, "`cursor`" in failure.message) == (-32602, True)


@pytest.mark.parametrize(
    ("hunks", "rest", "restarts"),
    [("CUT 1.=2", "cd", False), ("INS.POST 1:\n+x", "cd", False), ("SWAP 1:\n+x\nSWAP 4:\n+y", "bc", True)],
)
def test_editing_a_pages_hits_drops_none_of_the_next(folder, agent, hunks, rest, restarts):
    folder.write({"a.txt": "hit a\nhit b\nhit c\nhit d\n"})
    first = agent.call("grep", pattern="hit", limit=2)
    agent.edit("a.txt", hunks)
    second = agent.call("grep", pattern="hit", cursor=first["cursor"])
    assert ("".join(match["text"][-1] for match in second["matches"]), "again" in second["text"]) == (rest, restarts)


def test_files_and_counts(folder, agent, settle):
    folder.write({"a.txt": "hit hit\nhit\n", "b.txt": "miss\n", "c.txt": "hit\n"})
    settle()
    assert agent.call("grep", pattern="hit", output="files")["text"] == "a.txt\nc.txt"
    first, second = all_pages(agent, pattern="hit", output="count", limit=1)
    assert first["text"].startswith("a.txt: 2\n[3 matching lines in 2 files.]")
    assert (first["total"], second["files"], "shown" in first) == (3, [{"path": "c.txt", "count": 1}], False)


def test_a_huge_line_is_clipped_around_its_match_and_stays_unseen(folder, agent, settle):
    folder.write({"min.js": "x" * 150_000 + "needle" + "y" * 50_000 + "\n"})
    settle()
    result = agent.call("grep", pattern="needle")
    (match,) = result["matches"]
    start, end = (position - match["offset"] for position in match["ranges"][0])
    assert (match["text"][start:end], result["shown"][0]["ranges"]) == ("needle", [])
    assert "xneedley" in result["text"] and len(result["text"]) < 1000


def test_an_empty_answer_says_what_was_searched_and_skipped(folder, agent, settle):
    folder.write({"a.txt": "text\n", "b.bin": b"\x7fELF\2\1needle\0"})
    (folder.root / "link").symlink_to("/etc/passwd")
    os.mkfifo(folder.root / "pipe")
    with open(folder.root / "huge.log", "wb") as huge:
        huge.truncate(65 * 2**20)
    settle()
    result = agent.call("multiGrep", patterns=["needle", "root"])
    assert result["skipped"] == {"binary": 1, "symlink": 1, "too_large": 1}
    assert result["text"] == f"{no_matches(folder, '1 file')} Skipped: 1 over 64 MiB (huge.log); 1 binary; 1 symlinked."
    assert agent.call("grep", pattern="text")["text"].endswith("[Note: Skipped: 1 over 64 MiB (huge.log).]")


def test_a_literal_that_would_match_as_a_regex_says_so(folder, agent):
    folder.write({"a.txt": "beta\n"})
    assert "regex" in agent.call("grep", pattern="alpha|beta")["text"]
    assert agent.call("grep", pattern="alpha|gamma(")["text"] == no_matches(folder, "1 file")


@pytest.mark.parametrize("asked", ["parse_confg_file", "prase_config_fiel", "parseConfigFile", "PARSE_CONFIG_FILE"])
def test_near_matches_are_offered(folder, agent, settle, asked):
    folder.write({"a.py": "\nx = parse_config_file(path)\nparse_other()\n"})
    settle()
    result = agent.call("grep", pattern=asked)
    assert (result["matches"], result["near"]) == ([], [{"name": "parse_config_file", "path": "a.py", "line": 2}])


def test_fuzzy_grep_gives_the_closest_lines_first(folder, agent, settle):
    folder.write({"a.txt": "calclate_totl\ncalcualte_total\nunrelated\n", "b.txt": "calculateTotal\n"})
    settle()
    expected = [("b.txt", 1), ("a.txt", 2), ("a.txt", 1)]
    assert hits(agent.call("grep", pattern="calculate_total", mode="fuzzy")) == expected
    assert [hits(page)[0] for page in all_pages(agent, pattern="calculate_total", mode="fuzzy", limit=1)] == expected
    assert agent.call("grep", pattern="calculate_total", mode="fuzzy", output="count")["total"] == 3


@pytest.mark.parametrize(
    ("case", "lines"), [("smart", [4, 1, 2, 3]), ("insensitive", [1, 2, 4, 3]), ("sensitive", [4, 3])]
)
def test_fuzzy_grep_heeds_case(folder, agent, case, lines):
    folder.write({"a.txt": "USERNAME\nuser_name\nuserNme\nuserName\n"})
    query = {"pattern": "userName", "mode": "fuzzy", "case": case}
    assert [hits(page)[0][1] for page in all_pages(agent, **query, limit=1)] == lines
    assert agent.call("grep", **query, output="count")["total"] == len(lines)


def test_definitions_are_marked(folder, agent):
    definitions = [
        "    async def target(self):",
        "pub(crate) fn target<T>() {",
        "func (s *Server) target() error {",
        "export default class target extends Base {",
        "export const target = () => 1",
        "static struct page *target(struct file *file,",
        "#define target(x) 1",
        "    public static int target(int a) {",
        "struct target {",
        "  @Override public String target() {",
        '  @Test @Named("a") void target() throws E { run(); }',
    ]
    uses = ["    return target(1,", "def other(target):", "int target(void);", "struct target *p = q;", "the target (x"]
    uses += ["  @Inject Thing thing = target(1);", "  @param x is target(y)", "  @Rule(target(1))"]
    folder.write({"a.c": "\n".join(definitions + uses)})
    result = agent.call("grep", pattern="target")
    assert [match["text"] for match in result["matches"] if match["definition"]] == definitions
    assert result["text"].split("\n")[-1].startswith("[Definitions: a.c:1, a.c:2, ")


def test_unsaved_buffers_replace_the_disk(folder, agent, settle):
    folder.write({"a.py": "v=1\n", ".gitignore": "*.log\n"})
    settle()
    editor = folder.editor()
    editor.open("a.py")
    editor.type("a.py", "1", "2")
    for path in ("new/b.py", "c.log"):
        editor.open(path, "")
        editor.type(path, "", "v=2\n")
    editor.sync()
    assert f"{no_matches(folder, '3 files')}\n[Note: Unsaved text" in agent.call("grep", pattern="v=1")["text"]
    result = agent.call("grep", pattern="v=2")
    assert hits(result) == [("a.py", 1), ("new/b.py", 1)]
    assert "a.py is shown with its unsaved changes" in result["text"]
    assert agent.call("find", query="b.py")["files"][0]["path"] == "new/b.py"
    agent.call("edit", input=f"{result['text'].split()[0]}\nSWAP 1:\n+v=3")
    assert (editor.texts["a.py"], folder.text("a.py")) == ("v=3\n", "v=1\n")


def test_names_and_bytes_that_are_not_utf8(folder, agent, settle):
    folder.write({os.fsdecode(b"caf\xe9.txt"): b"caf\xe9 needle\nneedle\n"})
    settle()
    first, second = all_pages(agent, pattern="needle", word=True, limit=1)
    assert first["matches"][0] | {"path": r"caf\xE9.txt", "text": "caf\ufffd needle"} == first["matches"][0]
    assert (first["matches"][0]["ranges"], "`encoding`" in first["text"]) == ([[5, 11]], True)
    assert hits(second) == [(r"caf\xE9.txt", 2)]
    assert texts(agent, "caf.*dle", mode="regex") == texts(agent, "caf\ufffd") == ["caf\ufffd needle"]
    assert first["shown"][0]["tag"] == agent.call("read", path=r"caf\xE9.txt")["tag"]
    assert [file["path"] for file in agent.call("find", query="caf")["files"]] == [r"caf\xE9.txt"]
    assert len(texts(agent, "needle", constraints=r"caf\xE9.txt")) == 2


@pytest.mark.parametrize(
    ("tool", "params", "error", "words"),
    [
        ("grep", {"pattern": "a(", "mode": "regex"}, -32602, "missing )"),
        ("grep", {"pattern": r"(a)\1(?=b)", "mode": "regex"}, -32602, "RE2"),
        ("grep", {"pattern": "(" * 500 + ")" * 500, "mode": "regex"}, -32602, "nested"),
        ("grep", {"pattern": r"a\nb", "mode": "regex"}, -32602, "line end"),
        ("grep", {"pattern": ""}, -32602, "`pattern`"),
        ("grep", {"pattern": "a\nb"}, -32602, "line end"),
        ("grep", {"pattern": "\ud800"}, -32602, "surrogate"),
        ("grep", {"pattern": "a", "cursor": "junk"}, -32602, "`cursor`"),
        ("grep", {"pattern": "a", "limit": 0}, -32602, "`limit`"),
        ("grep", {"pattern": "a", "context": 10**9}, -32602, "`context`"),
        ("grep", {"pattern": "a", "constraints": "git:dirty"}, -32602, "git:modified"),
        ("grep", {"pattern": "a", "constraints": "*.[ch"}, -32602, "broken glob"),
        ("grep", {"pattern": "a", "constraints": "a\0b"}, -32602, "NUL"),
        ("grep", {"pattern": "a", "constraints": "{a,b}" * 20}, "too_large", "braces"),
        ("grep", {"pattern": "a", "constraints": "../../"}, "outside_workspace", "outside"),
        ("grep", {"pattern": "a", "constraints": "../.git/config"}, "outside_workspace", "version control"),
        ("grep", {"pattern": "a" * 8193}, "too_large", "8 KiB"),
        ("grep", {"pattern": "a" * 65, "mode": "fuzzy"}, "too_large", "64"),
        ("multiGrep", {"patterns": []}, -32602, "`patterns`"),
        ("multiGrep", {"patterns": ["a"] * 1001}, "too_large", "1,000"),
        ("find", {"query": "a" * 2000}, "too_large", "1,024"),
        ("find", {"query": "\ud800"}, -32602, "surrogate"),
    ],
)
def test_bad_input(agent, tool, params, error, words):
    failure = agent.refusal(tool, **params)
    assert (failure.reason or failure.code, words in failure.message) == (error, True), failure.message


def test_a_regex_that_would_backtrack_for_ever_answers(folder, agent):
    folder.write({"a.txt": "a" * 100_000 + "!\n", "a" * 200: ""})
    assert texts(agent, "^(a+)+$", mode="regex") == []
    assert texts(agent, "!", constraints="*a" * 40 + "*[b]") == []


def test_the_encoding_setting_applies_to_indexed_files(project):
    project.write({"a.txt": "naïveté\n".encode("latin-1")})
    agent = project.client()
    agent.call("status", wait=True)
    assert texts(agent, "naïveté") == []
    project.configure('[encoding]\n"*.txt" = "latin-1"')
    for _ in range(2):
        assert texts(agent, "naïveté") == ["naïveté"]
        assert agent.call("status", wait=True)["index"]["pending"] == 0


def test_slow_searches(project):
    """Threads, the time limit, cancellation and progress, on one tree that is large enough to need them."""
    filler = "".join(f"line {n} of filler text\n" for n in range(4000))
    project.write({f"f{n:03}.txt": f"{filler}a1b2c3\n" for n in range(300)})
    expected = [(f"f{n:03}.txt", 4001) for n in range(300)]
    # Every line passes the sieve.
    query = {"pattern": r"(\pL\d+){3}|e\s*$", "mode": "regex", "limit": 1000}
    agent = project.client()
    assert hits(agent.call("grep", **query)) == expected
    assert agent.call("status", wait=True)["index"]["pending"] == 0
    assert agent.call("grep", **query, output="count")["total"] == 300
    assert [hit for page in all_pages(agent, **query | {"limit": 110}) for hit in hits(page)] == expected

    project.configure("[search]\ntime_limit_seconds = 0.012")
    pages = all_pages(agent, **query)
    assert [hit for page in pages for hit in hits(page)] == expected
    assert pages[0]["partial"] and "Partial" in pages[0]["text"] and not pages[-1]["partial"]

    project.configure("[search]\ntime_limit_seconds = 600")
    # No sieve keeps these lines from RE2, and every character leads it to a new state, which takes minutes.
    noise = "".join(random.Random(0).choices("ab", k=100_000))
    project.write({f"z{n}.txt": f"é{noise}" for n in range(300)})
    slow = agent.start("pillion/grep", {"pattern": "[ac].{900}[!?]", "mode": "regex", "workDoneToken": 1})
    wait_until(lambda: slow.done() or any("Searching" in str(each) for each in agent.notifications))
    assert project.client().call("read", path="f000.txt", limit=1)["lineCount"] == 4001
    agent.notify("$/cancelRequest", {"id": slow.id})
    assert slow.exception(60).code == -32800
    assert agent.call("grep", **query, output="count")["total"] == 300


def test_the_hits_beyond_a_page_are_not_counted_past_the_time_limit(project):
    project.write({"a.txt": "walrus\n" * 2, "b.txt": "walrus\n" * 900, ".gitignore": "*.txt"})
    agent, query = project.client(), {"pattern": "walrus", "limit": 1, "includeIgnored": True}
    assert agent.call("grep", **query)["remaining"] == 901
    project.configure("[search]\ntime_limit_seconds = 0.000001")
    page = agent.call("grep", **query, constraints="*.txt")
    assert hits(page) == [("a.txt", 1)] and page["remaining"] < 901 and "about" in page["text"]


def test_a_huge_ignored_file_is_not_read_to_count_the_hits_beyond_a_page(folder, agent):
    folder.write({"a.txt": "walrus\n" * 2, "b.txt": "walrus\n" * 900 + "filler\n" * 2**21, ".gitignore": "*.txt"})
    page = agent.call("grep", pattern="walrus", limit=1, includeIgnored=True, constraints="*.txt")
    assert page["remaining"] < 901 and "about" in page["text"]


def test_a_scan_of_one_huge_line_can_be_cancelled(project):
    noise = "".join(random.Random(0).choices("ab", k=100_000))
    project.write({"a.txt": f"short needle\né{noise * 300} needle\nlast needle\n"})
    agent = project.client()
    agent.call("status", wait=True)
    wait_until(lambda: not agent.call("status")["usage"]["searchWorkers"]["used"])
    slow = agent.start("pillion/grep", {"pattern": "[ac].{900}[!?]", "mode": "regex"})
    wait_until(lambda: agent.call("status")["usage"]["searchWorkers"]["used"])
    agent.notify("$/cancelRequest", {"id": slow.id})
    assert slow.exception(30).code == -32800
    found = agent.call("grep", pattern=r" ne+dle", mode="regex")["matches"]
    assert [(each["line"], each["ranges"][0][0]) for each in found] == [(1, 5), (2, 30_000_001), (3, 4)]


def test_the_command_line(folder):
    folder.write({"a.txt": "é needle\n", "needle.txt": ""})
    assert folder.run("grep", "needle", "--vimgrep").stdout == "a.txt:1:4:é needle\n"
    assert folder.run("grep", "needle", "needle.txt", "a.txt", "--output=files").stdout == "a.txt\n"
    assert folder.run("find", "nee", "txt").stdout == "needle.txt\n"
    plain, coloured = (folder.run("grep", "needle", "*.txt", *flags).stdout for flags in ([], ["--color=always"]))
    assert "é \x1b[1;31mneedle\x1b[0m" in coloured and re.sub("\x1b.*?m", "", coloured) == plain
    assert folder.run("find", "need", "--color=always").stdout.count("\x1b[1;31m") == 4
    missing = folder.run("multi-grep", "absent", "gone", "--vimgrep")
    assert (missing.returncode, missing.stdout.strip(), missing.stderr) == (1, "", no_matches(folder, "2 files") + "\n")
    assert folder.run("grep", "(", "--mode", "regex").returncode == 2
