import json
import shlex
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.client import wait_until
from support.servers import SCRIPTED, switch_on


def test_rename_names_the_source_files_that_it_could_not_search(project):
    switch_on(project, Path(sys.executable).parent)
    project.write(
        {"pyproject.toml": "", "a.py": "def apple(): ...\n", "b.py": "apple('\0')\n", "c.txt": "apple\0 pie\n"}
    )
    project.write({"inner/d.py": "apple()\n"})
    project.git("init", "inner")
    reply = project.client().call("lsp", action="rename", path="a.py", line=1, symbol="apple", newName="pear")
    assert "Skipped: 1 with NUL bytes (b.py); 1 nested repository (inner/)." in reply["text"]


def test_only_an_unsearched_file_of_the_same_language_makes_a_name_ambiguous(project):
    switch_on(project, Path(sys.executable).parent)
    project.write({"pyproject.toml": "", "a.py": "def apple(): ...\n", "page.html": "<p>apple\0</p>\n"})
    agent = project.client()
    assert agent.call("lsp", action="rename", symbol="apple", newName="pear")["commit"]
    project.write({"b.py": "def pear(): '\0'\n"})
    assert agent.refusal("lsp", action="rename", symbol="pear", newName="plum").reason == "ambiguous"


def test_a_server_that_compiles_what_it_is_shown_renames_before_it_has_indexed(toys):
    toys.settings(f"[lsp.servers.clangd]\ncommand = {json.dumps(SCRIPTED)}\n", timeout_seconds=3)
    toys.write({"compile_commands.json": "[]", "a.c": "def apple\n", "b.c": "use apple\n"})
    toys.script.set(busy=True)
    reply = toys.client().call("lsp", action="rename", path="a.c", line=1, symbol="apple", newName="pear")
    assert [toys.text(each["path"]) for each in reply["files"]] == ["def pear\n", "use pear\n"]


@pytest.mark.parametrize(("diagnostics", "changes"), [("never", 0), ("versioned", 1)])
def test_clangd_is_sent_no_change_to_a_file_that_it_has_not_got_to(toys, diagnostics, changes):
    toys.settings(f"[lsp.servers.clangd]\ncommand = {json.dumps(SCRIPTED)}\n")
    toys.write({"compile_commands.json": "[]", "a.c": "def apple\n"})
    toys.script.set(diagnostics=diagnostics)
    agent = toys.client()
    for text in ("def apple\n", "\ndef apple\n"):
        toys.write({"a.c": text})
        found = agent.call("lsp", action="definition", path="a.c", line=text.count("\n"), symbol="apple")
        assert found["locations"] == [{"path": "a.c", "line": text.count("\n")}]
    assert len(toys.script.heard("textDocument/didChange")) == changes


def test_clangd_gets_time_for_each_file_that_it_must_compile(toys):
    toys.settings(f"[lsp.servers.clangd]\ncommand = {json.dumps(SCRIPTED)}\n", timeout_seconds=3)
    toys.write({"compile_commands.json": "[]", "a.c": "def apple\n"} | {f"{n}.c": "use apple\n" for n in range(9)})
    toys.script.set(busy=True, faults={"textDocument/documentSymbol": "hold"})
    agent = toys.client()
    with ThreadPoolExecutor() as pool:
        renamed = pool.submit(agent.call, "lsp", action="rename", path="a.c", line=1, symbol="apple", newName="pear")
        wait_until(lambda: toys.script.heard("textDocument/documentSymbol"))
        time.sleep(4)  # Longer than one request may take.
        toys.script.release()
        assert len(renamed.result()["files"]) == 10


def rename_in_one_place(toys, files):
    toys.write({"a.toy": "def apple\n", **files})
    edit = {"range": {"start": {"line": 0, "character": 4}, "end": {"line": 0, "character": 9}}, "newText": "pear"}
    toys.script.set(answers={"textDocument/rename": {"changes": {"ROOT/a.toy": [edit]}}})
    return toys.client().call("lsp", action="rename", path="a.toy", line=1, symbol="apple", newName="pear")


def test_a_rename_sorts_what_it_leaves_and_its_call_renames_one_owner(toys):
    uses = "// disk.apple\n" + "(1) disk.apple\n" * 3 + "(2) node.apple\n"
    more = {f"c{number}.c": "(3) disk.apple\n" for number in range(5)}
    reply = rename_in_one_place(toys, {"b.c": uses, **more})
    assert [each["line"] for each in reply["inDoubt"] if each["path"] == "b.c"] == [2, 3, 4, 5]
    (row,) = (row for row in reply["text"].split("\n") if row.startswith("replace "))
    _, old, new, *_, constraints = shlex.split(row.replace("OWNERS", r"disk\."))
    toys.write({"unseen/b.c": "disk.apple$\n"})
    toys.client().call("replace", old=old, new=new, regex=True, all=True, constraints=constraints)
    assert toys.text("b.c") == uses.replace("disk.apple", "disk.pear")
    assert [toys.text(each) for each in ("c4.c", "unseen/b.c")] == ["(3) disk.pear\n", "disk.apple$\n"]


def test_a_rename_takes_no_code_for_a_comment_and_offers_no_call_that_would_change_more(toys):
    code = "x = (a // one.apple\n    * two.apple)\n'é' # é apple\n" + "self.apple\n" * 3
    reply = rename_in_one_place(toys, {"b.py": code, "c.c": "(1) disk.apple\n" * 3 + "(2) disk.apple$\n"})
    assert [each["line"] for each in reply["inDoubt"] if each["path"] == "b.py"] == [1, 2, 4, 5, 6]
    assert "OWNERS" not in reply["text"]
