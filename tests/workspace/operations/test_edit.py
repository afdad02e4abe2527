"""Hunks, their refusals and their warnings."""

import pytest

FORTY = "".join(f"line {number}\n" for number in range(1, 41))


def check(folder, agent, before, *rows, after, path="f.txt"):
    folder.write({path: before})
    reply = agent.edit(path, *rows)
    assert folder.text(path) == after
    assert reply["files"][0]["tag"] == agent.call("read", path=path)["tag"]
    return reply


def test_the_reply_has_the_new_tag_and_rows_so_no_read_is_needed(folder, agent):
    folder.write({"f.txt": FORTY})
    reply = agent.edit("f.txt", "SWAP 20:", "+a", "+b")
    header, *rows = reply["text"].split("\n")
    assert rows[:7] == ["18:line 18", "19:line 19", "-line 20", "20:a", "21:b", "22:line 21", "23:line 22"]
    agent.call("edit", input=f"{header}\nCUT 21.=23\nSWAP 1:\n+kept its number")
    assert folder.text("f.txt").split("\n")[:21:10] == ["kept its number", "line 11", "line 23"]


def test_lines_that_moved_are_unseen_under_the_new_tag(folder, agent):
    folder.write({"f.txt": FORTY})
    tag = agent.edit("f.txt", "INS.HEAD:", "+a", "+b")["files"][0]["tag"]
    refusal = agent.refusal("edit", input=f"[f.txt#{tag}]\nSWAP 30:\n+x")
    assert refusal.reason == "unseen"
    assert "moved lines by +2" in refusal.message
    assert "\n30:line 28\n31:line 29\n32:line 30\n" in refusal.message
    assert refusal.data["shown"] == [{"path": "f.txt", "tag": tag, "ranges": [[28, 34]]}]
    agent.call("edit", input=f"[f.txt#{tag}]\nSWAP 32:\n+x")
    assert folder.text("f.txt") == "a\nb\n" + FORTY.replace("line 30", "x")


def test_a_repeated_closing_line_is_applied_with_two_warnings(folder, agent):
    rows = "SWAP 2:", "+  g();", "+}"
    folder.write({"f.js": "if (a) {\n  f();\n}\n"})
    assert agent.refusal("edit", input=agent.patch("f.js", *rows), strict=True).reason == "syntax"
    reply = check(folder, agent, "if (a) {\n  f();\n}\n", *rows, after="if (a) {\n  g();\n}\n}\n", path="f.js")
    assert "repeats line 3" in reply["text"]
    assert "new syntax error" in reply["text"]


def test_a_swap_meant_as_an_insertion_shows_what_it_removed_and_can_be_undone(folder, agent):
    reply = check(folder, agent, "a = 1\nb = 2\n", "SWAP 1:", "+c = 3", after="c = 3\nb = 2\n")
    assert "\n-a = 1\n1:c = 3\n" in reply["text"]
    agent.call("undo")
    assert folder.text("f.txt") == "a = 1\nb = 2\n"


@pytest.mark.parametrize("header", ["SWAP 4,6:", "SWAP 4-6:", "SWAP 4.=6.:", "SWAP 4.=6", "  SWAP 4 .= 6 : "])
def test_header_slips_with_one_meaning_are_accepted(folder, agent, header):
    check(folder, agent, "1\n2\n3\n4\n5\n6\n7\n", header, "+x", after="1\n2\n3\nx\n7\n")


def test_a_colon_after_cut_a_lower_case_tag_and_a_windows_patch_are_accepted(folder, agent):
    folder.write({"f.txt": "1\n2\n3\n4\n5\n6\n7\n"})
    tag = agent.call("read", path="f.txt")["tag"].lower()
    agent.call("edit", input=f"\ufeff[f.txt#{tag}]\r\n\r\nCUT 4.=6:\r\nCUT 2:\r\nINS.TAIL:\r\n+8\r\n")
    assert folder.text("f.txt") == "1\n3\n7\n8\n"


@pytest.mark.parametrize(
    ("path", "before", "rows", "after", "warning"),
    [
        ("f.txt", "x\n" * 7, ["SWAP 7:", "+7:x = 2"], "x\n" * 6 + "7:x = 2\n", "pasted row prefix"),
        ("Makefile", "all:\n\tcc a.c\n", ["SWAP 2:", "+    cc b.c"], "all:\n    cc b.c\n", "had tabs"),
        ("f.txt", "a\nb\n", ["SWAP 1:", "+# ... existing code ..."], "# ... existing code ...\nb\n", "placeholder"),
    ],
)
def test_a_suspicious_body_is_written_as_given_with_a_warning(folder, agent, path, before, rows, after, warning):
    assert warning in check(folder, agent, before, *rows, after=after, path=path)["text"]


def test_ordinary_bodies_raise_no_warning(folder, agent):
    rows = "SWAP 2:", "+  404: missing,", "+  500: broken,", "INS.POST 3:", "+}"
    assert not check(folder, agent, "{\n  a,\n}\n", *rows, after="{\n  404: missing,\n  500: broken,\n}\n}\n")[
        "warnings"
    ]


@pytest.mark.parametrize(
    ("patch", "problem"),
    [
        ("--- a/f.txt\n+++ b/f.txt\n@@ -1 +1 @@\n-a\n+b", "unified diff"),
        ("{header}\n@@ -1 +1 @@\n-a\n+b", "unified diff"),
        ("f.txt\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE", "SEARCH/REPLACE"),
        ("{header}\nSWAP 1: b", "on the header's line"),
        ("[f.txt]\nSWAP 1:\n+b", "no tag"),
        ("[f.txt#ABCD]\nSWAP 1:\n+b", "no tag"),
        ("SWAP 1:\n+b", "no tag"),
        ("{header}\nSWAP 1:\nb", "`+` as its first character"),
        ("{header}\nSWAP 1:\n+    ADD 1 TO X\n    MOVE A TO B", "`+` as its first character"),
        ('{header}\nMOVE "a b.txt"', "bare path"),
        ("{header}\nSWAP 1:", "no `+` rows"),
        ("{header}\nCUT 1\n+b", "takes no body"),
        ("{header}\nSWAP 1..2:\n+b", "neither a hunk header"),
        ("{header}\nINS.POST 1.=2:\n+b", "takes one line"),
        ("{header}\nREMOVE\nCUT 1", "also changes it"),
        ("{header}\nMOVE sub/", "names a folder"),
        ("{header}", "no hunk"),
        (" \n", "empty"),
    ],
)
def test_a_malformed_patch_names_the_problem_and_shows_an_example(folder, agent, patch, problem):
    folder.write({"f.txt": "a\nz\n"})
    refusal = agent.refusal("edit", input=patch.format(header=agent.patch("f.txt")))
    assert refusal.reason == "malformed"
    assert problem in refusal.message
    assert "\nSWAP 4.=5:\n+value = 2\n" in refusal.message
    assert folder.tree() == {"f.txt": b"a\nz\n"}


def test_refusals_come_in_one_order_across_files(folder, agent):
    faults = {
        "no_op": "SWAP 1:\n+line 1",
        "unseen": "CUT 30",
        "overlap": "CUT 1\nINS.PRE 1:\n+x",
        "bad_range": "CUT 41",
        "stale": "CUT 1",
        "malformed": "CUT",
    }
    folder.write(dict.fromkeys(faults, FORTY))
    patch = ""
    for reason, hunks in faults.items():
        tag = agent.call("read", path=reason, limit=2)["tag"]
        patch += f"[{reason}#{'0' * 16 if reason == 'stale' else tag}]\n{hunks}\n"
        assert agent.refusal("edit", input=patch).reason == reason
        agent.call("restore", shown=[{"path": path, "tag": tag, "ranges": [[1, 2]]} for path in faults])
    assert folder.tree() == dict.fromkeys(faults, FORTY.encode())


def test_a_huge_line_is_clipped_unseen_and_reached_by_replace(folder, agent):
    folder.write({"f.txt": "x" * 100_000 + "needle" + "x" * 99_994 + "\nshort\n"})
    read = agent.call("read", path="f.txt")
    assert "clipped" in read["text"]
    assert read["shown"][0]["ranges"] == [[2, 2]]
    refusal = agent.refusal("edit", input=f"[f.txt#{read['tag']}]\nSWAP 1:\n+y")
    assert (refusal.reason, "`replace`" in refusal.message, len(refusal.message) < 300) == ("unseen", True, True)
    assert len(agent.call("replace", path="f.txt", old="needle", new="thread")["text"]) < 1500
    assert "xthreadx" in folder.text("f.txt")


def test_a_block_hunk_on_a_closing_line_names_the_span_and_the_hunk_to_send(folder, agent):
    folder.write({"f.js": "let a;\nfunction f() {\n  g();\n}\n"})
    refusal = agent.refusal("edit", input=agent.patch("f.js", "CUT.BLOCK 4"))
    assert refusal.reason == "bad_range"
    assert "lines 2-4" in refusal.message
    assert "`CUT.BLOCK 2`" in refusal.message


@pytest.mark.parametrize(("row", "reason"), [("+a\0b", "binary"), ("+\ud800", "encoding"), ("+\udce9", "encoding")])
def test_text_that_could_not_be_read_back_is_refused(folder, agent, row, reason):
    folder.write({"f.txt": "a\n"})
    assert agent.refusal("edit", input=agent.patch("f.txt", "SWAP 1:", row)).reason == reason
    assert agent.refusal("write", path="f.txt", content=row).reason == reason


def test_an_empty_file_takes_head_or_tail(folder, agent):
    check(folder, agent, "", "INS.TAIL:", "+a", after="a\n")
    check(folder, agent, "", "INS.HEAD:", "+a", after="a\n")
