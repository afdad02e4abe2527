import pytest


@pytest.mark.parametrize(
    ("before", "params", "after"),
    [
        (b"a = 1\nb = 2\n", {"old": "= 2", "new": r"= \1 $1"}, b"a = 1\nb = \\1 $1\n"),
        (b"\xef\xbb\xbfa\r\nb\nc", {"old": "a\nb", "new": "x\r\ny\nz"}, b"\xef\xbb\xbfx\r\ny\nz\nc"),
        (b"caf\xe9 old\n", {"old": "old", "new": "new"}, b"caf\xe9 new\n"),
        (b"a\nb\n", {"old": "a\n", "new": ""}, b"b\n"),
        (b"a\nb\n", {"old": "b\n", "new": "b"}, b"a\nb"),
        (b"aaa a\n", {"old": "aa", "new": "b", "all": True}, b"ba a\n"),
        (
            "é🐍 f(é) f(2)\n".encode(),
            {"old": r"f\((.)\)", "new": r"\1$1${1}", "regex": True, "all": True},
            "é🐍 ééé 222\n".encode(),
        ),
        (
            b"k=v\n",
            {"old": r"(?P<key>\w)=(x)?", "new": r"\g<key>${key}\2\n\$1 ${HOME} $7\\", "regex": True},
            b"kk\n$1 ${HOME} $7\\v\n",
        ),
        (b"a\r\n\r\nb\r\n", {"old": "^", "new": "# ", "regex": True, "all": True}, b"# a\r\n# \r\n# b\r\n"),
        (b"a  \nb\n", {"old": " *$", "new": ";", "regex": True, "all": True}, b"a;\nb;\n"),
        ("é\n".encode(), {"old": "x*", "new": "-", "regex": True, "all": True}, "-é-\n".encode()),
        (b"a\r\nb\r\n", {"old": "a\r\n.", "new": "c", "regex": True}, b"c\r\n"),
        (b"f(a,\n  b)\n", {"old": r",\s+", "new": ", ", "regex": True}, b"f(a, b)\n"),
    ],
)
@pytest.mark.parametrize("where", [{"path": "f.txt"}, {"constraints": "*.txt"}], ids=["path", "constraints"])
def test_replace_needs_no_read_and_keeps_other_bytes(folder, agent, where, before, params, after):
    folder.write({"f.txt": before})
    agent.call("replace", **where, **params)
    assert folder.bytes("f.txt") == after
    agent.call("undo")
    assert folder.bytes("f.txt") == before


def test_several_matches_are_listed_as_rows_that_can_be_edited(folder, agent):
    folder.write({"a.py": "x = 1\ny = 1\n", "b.py": "z = 1\n", "overlap": "aaa\n"})
    refusal = agent.refusal("replace", constraints="*.py", old="= 1", new="= 2")
    assert (refusal.reason, "3 times in 2 files" in refusal.message) == ("ambiguous", True)
    assert [(place["path"], place["line"]) for place in refusal.data["places"]] == [
        ("a.py", 1),
        ("a.py", 2),
        ("b.py", 1),
    ]
    agent.call("edit", input=refusal.message.split("\n")[1] + "\nCUT 2")
    assert agent.refusal("replace", path="overlap", old="aa", new="b").reason == "ambiguous"


def test_all_files_change_in_one_commit_unsaved_ones_in_their_editor(folder, agent):
    files = {"a.py": b"old\n", "sub/b.py": b"old old\n", "open.py": b"none\n", "c.txt": b"old\n", "d.py": b"old\0"}
    folder.write(files)
    editor = folder.editor()
    editor.open("open.py", "old, typed\n")
    request = {"constraints": "*.py", "old": "old", "new": "new", "all": True}
    assert "+new new" in agent.call("replace", **request, dryRun=True)["diff"]
    assert folder.tree() == files
    assert agent.call("replace", **request)["replacements"] == 4
    assert folder.tree() == files | {"a.py": b"new\n", "sub/b.py": b"new new\n"}
    assert editor.texts["open.py"] == "new, typed\n"
    agent.call("undo")
    assert (folder.tree(), editor.texts["open.py"]) == (files, "old, typed\n")


@pytest.mark.parametrize("regex", [False, True])
def test_a_miss_by_an_accent_gets_no_false_hint(folder, agent, regex):
    folder.write({"w.txt": "cafe\u0301\ncafq\u0301\n"})
    for old in ("cafe", "cafq"):
        refusal = agent.refusal("replace", path="w.txt", old=old, new="tea", regex=regex)
        assert refusal.reason == "not_found"
        assert "white space" not in refusal.message and "plain text" not in refusal.message


def test_a_miss_by_white_space_is_shown_in_either_form_of_an_accent(folder, agent):
    folder.write({"w.txt": "cafe\u0301  noir\n"})
    refusal = agent.refusal("replace", path="w.txt", old="caf\u00e9 noir", new="tea")
    assert refusal.message.endswith("1:cafe\u0301  noir")


def test_a_miss_shows_text_that_differs_only_in_white_space(folder, agent):
    folder.write({"f.py": "def f():\n\treturn  1\n"})
    refusal = agent.refusal("replace", path="f.py", old="f():\n    return 1", new="x")
    assert (refusal.reason, refusal.message.endswith("1:def f():\n2:\treturn  1")) == ("not_found", True)
    assert "0 files" in agent.refusal("replace", constraints="*.rs", old="def", new="x").message


def test_bad_requests_change_nothing(folder, agent):
    folder.write({"f.txt": "a\n"})
    for params, named in [
        ({"old": "a", "new": "b"}, "`path` or `constraints`"),
        ({"path": "f.txt", "constraints": "*", "old": "a", "new": "b"}, "`path` or `constraints`"),
        ({"constraints": " ", "old": "a", "new": "b"}, "`path` or `constraints`"),
        ({"path": "f.txt", "old": "a(", "new": "b", "regex": True}, "leave out `regex`"),
        ({"path": "f.txt", "old": "", "new": "b"}, "`old`"),
        ({"path": "f.txt", "old": "(a", "new": "b", "regex": True}, "`old` is not a valid regex"),
        ({"path": "f.txt", "old": "a", "new": r"\1", "regex": True}, "no such group"),
    ]:
        failure = agent.refusal("replace", **params)
        assert (failure.code, named in failure.message) == (-32602, True), failure.message
    assert agent.refusal("replace", path="f.txt", old="a", new="a").reason == "no_op"
    assert agent.refusal("replace", path="nope", old="a", new="b").reason == "not_found"
    assert folder.tree() == {"f.txt": b"a\n"}


def test_slips_with_a_regex_are_explained(folder, agent):
    folder.write({"f.txt": b"f(a)\r\n"})
    request = {"path": "f.txt", "regex": True}
    assert "leave out `regex`" in agent.refusal("replace", **request, old="f(a)", new="b").message
    assert r"leave out `\r`" in agent.refusal("replace", **request, old=r"\r\n", new="b").message
    text = agent.call("replace", **request, old="(a)", new="$1 $2 $&")["text"]
    assert [f"`{each}` in `new`" in text for each in ("$1", "$2", "$&")] == [False, True, True]


def test_constraints_may_be_a_list_as_in_grep_but_not_an_empty_one(folder, agent):
    folder.write({"a b.txt": "one\n", "c.txt": "one\n"})
    assert agent.refusal("replace", old="one", new="two", constraints=[""]).code == -32602
    agent.call("replace", old="one", new="two", constraints=["a b.txt"])
    assert folder.tree() == {"a b.txt": b"two\n", "c.txt": b"one\n"}


def test_lines_that_a_long_match_puts_back_are_no_part_of_the_change(folder, agent):
    middle = "".join(f"line {number}\n" for number in range(300))
    folder.write({"a.txt": f"first\n{middle}last\n"})
    reply = agent.call("replace", path="a.txt", old=r"(?s)first(.*)last", new=r"1st\nmore\1end", regex=True)
    assert folder.text("a.txt") == f"1st\nmore\n{middle}end\n"
    assert [row for row in reply["diff"].split("\n")[3:] if row[:1] in "+-" and row] == [
        *("-first", "+1st", "+more", "-last", "+end")
    ]


def test_a_sweep_shows_only_its_own_lines(folder, agent):
    folder.write({"a.txt": "old\nnear\n" * 6})
    reply = agent.call("replace", path="a.txt", old="old", new="new", all=True)
    assert (reply["text"].count(":new"), "near" in reply["text"]) == (6, False)
