import json

import nbformat
import pytest

from support.notebooks import code, markdown, notebook, picture, printed

BOOK = notebook(
    markdown("# Title\nSome image"),
    code("%matplotlib inline\nimport math\nprint(math.pi)", printed("3.14\n")),
    code("def plot(x):\n    return draw(x, 1)", picture()),
)
ROWS = """1:# %% [markdown]
2:# Title
3:Some image
4:# %%
5:%matplotlib inline
6:import math
7:print(math.pi)
8:# %% out: 1 line
9:# %%
10:def plot(x):
11:    return draw(x, 1)
12:# %% out: image/png"""


@pytest.fixture(autouse=True)
def book(folder):
    folder.write({"a.ipynb": BOOK})


def cells(folder, name="a.ipynb"):
    nbformat.validate(content := json.loads(folder.text(name)))
    return [(cell["id"], "".join(cell["source"]), len(cell.get("outputs", ()))) for cell in content["cells"]]


def test_it_reads_and_greps_as_its_cells_and_raw_gives_the_json(folder, agent):
    assert agent.call("read", path="a.ipynb")["text"].partition("\n")[2] == ROWS
    assert agent.call("read", path="a.ipynb", raw=True)["lineCount"] == BOOK.count("\n")
    assert agent.call("read", path="a.ipynb", symbol="plot")["shown"][0]["ranges"] == [[10, 11]]
    assert "10:def plot(x):" in agent.call("outline", path="a.ipynb")["text"]
    for _ in ("before it is indexed", "and after"):
        found = folder.client().call("grep", pattern="draw(x")
        ((line, stored, within),) = [(each["line"], each["storedLine"], each["within"]) for each in found["matches"]]
        assert (line, BOOK.split("\n")[stored - 1].strip(), within) == (11, '"    return draw(x, 1)"', "plot")
        nothing = agent.call("grep", pattern="iVBO")
        assert not nothing["matches"] and "`raw`" in nothing["text"]
        agent.call("status", wait=True)


def test_a_hit_is_edited_and_only_that_line_of_the_json_changes(folder, agent):
    header = agent.call("grep", pattern="math.pi")["text"].partition("\n")[0]
    reply = agent.call("edit", input=f'{header}\nSWAP 7:\n+print("π")')
    assert folder.text("a.ipynb") == BOOK.replace("print(math.pi)", 'print(\\"π\\")')
    assert (reply["warnings"], '7:print("π")' in reply["text"]) == ([], True)
    assert reply["diff"] == agent.call("history", id=reply["commit"])["diff"]
    assert [row[0] for row in reply["diff"].split("@@\n")[1].splitlines()] == [*"   -+   "]
    agent.call("undo")
    assert folder.text("a.ipynb") == BOOK


@pytest.mark.parametrize("hunk", [("INS.PRE 9:", "+# %%", "+y = 2"), ("INS.POST 9:", "+y = 2", "+# %%")])
def test_a_new_cell_takes_no_neighbours_id_or_outputs(folder, agent, hunk):
    before = cells(folder)
    agent.edit("a.ipynb", *hunk)
    after = cells(folder)
    assert (after.pop(2)[1:], after) == (("y = 2", 0), before)


def test_cells_are_removed_moved_and_given_another_kind(folder, agent):
    first, second, third = cells(folder)
    agent.edit("a.ipynb", "CUT 4.=8", "INS.TAIL:", "+# %%", "+%matplotlib inline", "+import math", "+print(math.pi)")
    assert cells(folder) == [first, third, second]
    agent.edit("a.ipynb", "CUT 1.=3", "SWAP 4:", "+# %% [markdown]")
    assert cells(folder) == [(*third[:2], 0), second]
    agent.call("undo")
    agent.call("undo")
    assert folder.text("a.ipynb") == BOOK


def test_replace_changes_source_and_never_a_marker_or_an_output(folder, agent):
    assert agent.call("replace", old="image", new="figure", constraints="*", all=True)["replacements"] == 1
    assert agent.refusal("replace", old="markdown", new="md", path="a.ipynb").reason == "not_found"
    agent.call("replace", old="draw($A, $B)", new="paint($B, $A)", ast=True, constraints="*")
    assert folder.text("a.ipynb") == BOOK.replace("Some image", "Some figure").replace("draw(x, 1)", "paint(1, x)")


def test_a_regex_never_runs_from_one_cell_into_the_next(folder, agent):
    assert agent.refusal("replace", old="(?s)Some.*import", new="", regex=True, path="a.ipynb").reason == "not_found"
    agent.call("replace", old=r"(image|pi\))\s*", new="x", regex=True, all=True, path="a.ipynb")
    assert folder.text("a.ipynb") == BOOK.replace("Some image", "Some x").replace("math.pi)", "math.x")


def test_the_code_is_checked_and_has_blocks(folder, agent):
    assert "line 6" in agent.refusal("edit", input=agent.patch("a.ipynb", "SWAP 6:", "+import ("), strict=True).message
    agent.edit("a.ipynb", "SWAP.BLOCK 10:", "+plot = 1", "SWAP 3:", "+Not ( code", strict=True)
    assert cells(folder)[2] == ("c2", "plot = 1", 1)


def test_what_would_damage_it_is_refused(folder, agent):
    raw = f"[a.ipynb#{agent.call('read', path='a.ipynb', raw=True)['tag']}]"
    metadata = BOOK.split("\n").index('   "metadata": {},') + 1
    attempts = [
        ("malformed", "no cell", "edit", {"input": agent.patch("a.ipynb", "INS.HEAD:", "+x = 1")}),
        ("malformed", "starts no cell", "edit", {"input": agent.patch("a.ipynb", "SWAP 4:", "+# %% [sql]")}),
        ("no_op", "outputs", "edit", {"input": agent.patch("a.ipynb", "CUT 8")}),
        ("malformed", "JSON is broken", "edit", {"input": f"{raw}\nCUT 2"}),
        ("malformed", "`metadata`", "edit", {"input": f"{raw}\nCUT {metadata}"}),
        ("malformed", "JSON is broken", "write", {"path": "b.ipynb", "content": "print(1)\n"}),
        ("malformed", "`nbformat`", "edit", {"input": "[b.ipynb]\nCREATE:\n+{}"}),
    ]
    for reason, cause, tool, params in attempts:
        refusal = agent.refusal(tool, **params)
        assert (refusal.reason, cause in refusal.message) == (reason, True), refusal.message
    assert folder.tree() == {"a.ipynb": BOOK.encode()}


def test_a_damaged_one_names_its_fault_and_is_mended_through_its_json(folder, agent):
    folder.write({"a.ipynb": BOOK.replace(' "cells": [\n', ' "cells": [\n<<<<<<< HEAD\n')})
    for tool, params in (("read", {}), ("replace", {"old": "math", "new": "m", "all": True})):
        refusal = agent.refusal(tool, path="a.ipynb", **params)
        assert (refusal.reason, "line 3" in refusal.message) == ("malformed", True)
    assert agent.refusal("replace", old="Title", new="T", constraints="*").reason == "malformed"
    header = agent.call("grep", pattern="<<<<<<<")["text"].partition("\n")[0]
    agent.call("edit", input=f"{header}\nCUT 3")
    assert folder.text("a.ipynb") == BOOK
    agent.call("undo")
    assert "<<<<<<<" in folder.text("a.ipynb")


def test_write_and_create_take_cells_or_json(folder, agent):
    agent.call("write", path="b.ipynb", content="# %% [markdown]\nHello\n# %%\nx = 1\n")
    agent.call("edit", input="[c.ipynb]\nCREATE:\n+# %%\n+x = 1")
    agent.call("write", path="d.ipynb", content=BOOK)
    assert [[each[1] for each in cells(folder, name)] for name in ("b.ipynb", "c.ipynb")] == [
        ["Hello", "x = 1"],
        ["x = 1"],
    ]
    assert folder.text("d.ipynb") == BOOK

    agent.call("read", path="a.ipynb")
    assert agent.refusal("write", path="a.ipynb", content=notebook(code("x"))).reason == "unseen"
    rows = [row.partition(":")[2] for row in ROWS.split("\n") if "out:" not in row]
    agent.call("write", path="a.ipynb", content="\n".join(rows).replace("Title", "Name"))
    assert folder.text("a.ipynb") == BOOK.replace("Title", "Name")


def test_a_run_between_the_read_and_the_edit_keeps_its_outputs(folder, agent):
    patch = agent.patch("a.ipynb", "SWAP 2:", "+# Name")
    folder.write({"a.ipynb": (run := BOOK.replace("3.14", "3.15"))})
    agent.call("edit", input=patch)
    assert folder.text("a.ipynb") == run.replace("Title", "Name")
    folder.write({"a.ipynb": folder.text("a.ipynb").replace("3.15", "3.16")})
    agent.call("undo")
    assert folder.text("a.ipynb") == BOOK.replace("3.14", "3.16")


def test_unsaved_json_in_an_editor_is_edited_as_cells_there(folder, agent):
    editor = folder.editor()
    editor.open("a.ipynb")
    assert not agent.call("read", path="a.ipynb")["unsaved"]
    editor.type("a.ipynb", "Title", "Draft")
    agent.edit("a.ipynb", "CUT 9.=12")
    assert (len(json.loads(editor.texts["a.ipynb"])["cells"]), folder.text("a.ipynb")) == (2, BOOK)
    agent.call("undo")
    assert editor.texts["a.ipynb"] == BOOK.replace("Title", "Draft")


@pytest.mark.parametrize(
    ("hunks", "expected"),
    [
        (["SWAP 2:", "+a = 5", "CUT 5.=6"], [("c0", "a = 5\nb = 2", 1)]),
        (["SWAP 2.=3:", "+z = 1", "CUT 5.=6"], [("c0", "z = 1", 1)]),
        (["SWAP 3:", "+b = 5", "+# %%", "+new()"], [("c0", "a = 1\nb = 5", 1), ("new()", 0), ("c1", "c = 3", 2)]),
        (["SWAP 6:", "+c = 5", "+# %%", "+new()"], [("c0", "a = 1\nb = 2", 1), ("c1", "c = 5", 2), ("new()", 0)]),
        (["CUT 2.=5", "SWAP 6:", "+c = 5"], [("c1", "c = 5", 2)]),
        (["SWAP 2.=3:", "+c = 3", "SWAP 6:", "+a = 1", "+b = 2"], [("c1", "c = 3", 2), ("c0", "a = 1\nb = 2", 1)]),
    ],
)
def test_a_changed_cell_keeps_its_own_id_and_outputs_while_its_neighbours_come_and_go(folder, agent, hunks, expected):
    folder.write({"a.ipynb": notebook(code("a = 1\nb = 2", printed("a")), code("c = 3", printed("b"), printed("c")))})
    agent.edit("a.ipynb", *hunks)
    assert [each if each[0] in ("c0", "c1") else each[1:] for each in cells(folder)] == expected
