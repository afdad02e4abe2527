"""Targets, answers and edits of the `lsp` tool."""

import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillion.handlers.tools.lsp import TOOLS
from pillion.handlers.tools.schema import schema_of
from pillion.hashline.document import Document
from pillion.hashline.spans import replace_spans
from pillion.proxy.refactor.edit_plan import spans_of
from pillion.proxy.replies.edits import parse_text_edits
from pillion.proxy.words import lines_naming, word_pattern
from support.client import wait_until

SHAPES = '''class Shape:
    def outline_area(self) -> int:
        """How large it is."""
        return 0


class Square(Shape):
    def outline_area(self) -> int:
        return 1


def make_square() -> Square:
    return Square()
'''
MAIN = """import json
from shapes import make_square


def show(size):
    box = make_square()
    print("😀", box.outline_area(), json.dumps(dict(size=size)))
    return [size for size in size]
"""
RENAME = {"action": "rename", "path": "a.toy", "line": 1, "symbol": "apple", "newName": "pear"}
FIX = {"action": "codeAction", "path": "a.toy", "line": 1, "title": "Fix it"}


def places(result, field="locations"):
    return [(each["path"], each["line"]) for each in result[field]]


def edit(line, start, end, text):
    return {
        "range": {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}},
        "newText": text,
    }


def text_edit(name, *edits):
    return {"textDocument": {"uri": f"ROOT/{name}", "version": None}, "edits": edits}


def offer(toys, *steps):
    toys.script.set(answers={"textDocument/codeAction": [{"title": "Fix it", "edit": {"documentChanges": steps}}]})


@pytest.fixture
def python(toys):
    toys.write({"pyproject.toml": "", "shapes.py": SHAPES, "main.py": MAIN})
    return toys


def test_declaration_is_short_enough_for_a_model():
    (tool,) = TOOLS
    assert len(tool.description) + len(json.dumps(schema_of(tool.params), separators=(",", ":"))) <= 1100


def test_every_question(python, agent):
    def ask(action, **target):
        return agent.call("lsp", action=action, **target)

    assert places(ask("definition", path="main.py", line=7, symbol="box.outline_area")) == [("shapes.py", 8)]
    assert places(ask("typeDefinition", path="main.py", symbol="box")) == [("shapes.py", 7)]
    assert ("shapes.py", 8) in places(ask("implementation", symbol="Shape.outline_area"))
    assert "How large it is" in ask("hover", symbol="Shape.outline_area")["hover"]
    callers = ask("incomingCalls", symbol="make_square")
    assert places(callers) == [("main.py", 6)] and "show" in callers["text"]
    assert ("shapes.py", 12) in places(ask("outgoingCalls", symbol="show"))
    references = ask("references", symbol="make_square", limit=2)
    assert places(references) == [("main.py", 2), ("main.py", 6), ("shapes.py", 12)]
    assert "1 more line" in references["text"]
    header = references["text"].splitlines()[1]
    agent.call("edit", input=f"{header}\nSWAP 6:\n+    box = make_square()  # shown, so editable")


def test_file_outside_becomes_readable_only_once_a_server_points_at_it(python, agent):
    outside = python.home.parent / f"{python.root.name}.toy"
    outside.write_text("def apple\n")
    assert agent.refusal("read", path=str(outside)).reason == "outside_workspace"
    location = {"uri": outside.as_uri(), "range": edit(0, 4, 9, "")["range"]}
    python.script.set(answers={"textDocument/definition": [location, location | {"uri": "jar://lib/A.class"}]})
    reply = agent.call("lsp", action="definition", path="a.toy", line=2, symbol="apple")
    assert "1:def apple" in reply["text"] and "jar://lib/A.class:1 cannot be shown" in reply["text"]
    assert agent.call("lsp", action="references", path=str(outside), line=1, symbol="apple")["locations"]
    assert agent.refusal("edit", input=agent.patch(str(outside), "CUT 1")).reason == "outside_workspace"


def test_unclear_targets_are_refused_with_the_way_out(python, agent):
    def refusal(**target):
        return agent.refusal("lsp", action="references", **target)

    twice = refusal(symbol="outline_area")
    assert twice.reason == "ambiguous" and "shapes.py:8 method Square.outline_area" in twice.message
    shadowed = refusal(path="main.py", line=8, symbol="size")
    assert shadowed.reason == "ambiguous" and "`size#3`" in shadowed.message
    assert ("main.py", 5) in places(agent.call("lsp", action="references", path="main.py", line=8, symbol="size#3"))
    moved = refusal(path="main.py", line=3, symbol="box")
    assert moved.reason == "not_found" and "6:    box = make_square()" in moved.message
    assert refusal(path="main.py", line=99, symbol="box").reason == "bad_range"
    assert refusal(symbol="no_such_name").reason == refusal(path="none.py", symbol="a").reason == "not_found"
    assert refusal(path="main.py", symbol="bo").reason == refusal(path="main.py", symbol="(.*").reason == "not_found"


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"action": "definition", "path": "a.toy", "line": 1}, "symbol"),
        ({"action": "definition", "line": 1, "symbol": "apple"}, "path"),
        ({"action": "rename", "path": "a.toy", "symbol": "apple"}, "newName"),
        ({"action": "references", "symbol": "apple", "newName": "pear"}, "newName"),
        ({"action": "hover", "symbol": "apple", "dryRun": True}, "dryRun"),
        ({"action": "format"}, "path"),
        ({"action": "teleport"}, "action"),
    ],
)
def test_wrong_params_name_the_field(agent, params, field):
    refusal = agent.refusal("lsp", **params)
    assert refusal.code == -32602 and f"`{field}`" in refusal.message


def test_name_that_is_defined_above_the_clients_folder_is_not_called_absent(python):
    python.write({"inner/other.py": ""})
    refusal = python.client(folder="inner").refusal("lsp", action="definition", symbol="make_square")
    assert "the rest of the workspace was not searched" in refusal.message


def test_rename_keeps_every_other_byte_and_has_dry_run_and_undo(python, agent):
    files = {
        "bom.py": "\ufefffrom shapes import make_square\r\nprint('😀', make_square())".encode(),
        "latin.py": b"from shapes import make_square\nprint('caf\xe9', make_square())\n",
        "wide.py": "from shapes import make_square\n".encode("utf-16"),
        "odd name #1?.py": b"from shapes import make_square\rmake_square()\r",
    }
    python.write(files)
    before = python.tree()
    rename = {"action": "rename", "symbol": "make_square", "newName": "new_square"}
    assert "+def new_square" in agent.call("lsp", **rename, dryRun=True)["diff"] and python.tree() == before
    reply = agent.call("lsp", **rename)
    expected = {path: data.replace(b"make_square", b"new_square") for path, data in before.items()}
    assert python.tree() == expected | {"wide.py": "from shapes import new_square\n".encode("utf-16")}
    assert reply["diagnostics"] == {"state": "fresh", "items": []}
    agent.call("undo")
    assert python.tree() == before


def test_rename_reaches_an_unsaved_buffer_and_leaves_it_unsaved(python, agent):
    editor = python.editor()
    editor.open("main.py")
    editor.type("main.py", "import json\n", "import json\n\n\n")
    agent.call("lsp", action="rename", symbol="make_square", newName="new_square")
    assert editor.texts["main.py"].count("new_square") == 2 and python.text("main.py") == MAIN


def test_invalid_new_names_are_refused(python, agent):
    for name in ("", "two words", "9lives", "class", "a.b", "x\ny", "a\n", "x²"):
        assert agent.refusal("lsp", action="rename", symbol="show", newName=name).reason == "malformed"
    assert agent.refusal("lsp", action="rename", symbol="show", newName="show").reason == "no_op"
    assert "already in use" in agent.call("lsp", action="rename", symbol="show", newName="json", dryRun=True)["text"]


def test_server_that_renames_only_in_files_it_knows(toys, agent):
    toys.write({f"deep/f{n}.toy": "😀 apple\n" for n in range(80)} | {"b.toy": "# apple\n", "README.md": "An apple.\n"})
    toys.write({"other/toy.project": "", "other/c.toy": "def apple\n"})
    references = agent.call("lsp", action="references", path="a.toy", line=1, symbol="apple")
    assert not references["complete"] and "other/c.toy" in references["text"]
    reply = toys.client(folder="deep").call("lsp", **RENAME | {"path": "../a.toy"})
    assert len(reply["files"]) == 81 and toys.text("deep/f79.toy") == "😀 pear\n"
    assert places(reply, "leftovers") == [("../b.toy", 1), ("../other/c.toy", 1), ("../README.md", 1)]


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([], "no_op"),
        ([text_edit("a.toy", edit(0, 4, 9, "pear"), edit(1, 0, 3, "pear"))], "server_failed"),
        ([text_edit("a.toy", edit(0, 3, 8, "pear"))], "server_failed"),
        ([text_edit("a.toy", edit(0, 5, 9, "pear"))], "server_failed"),
        ([text_edit("a.toy", edit(0, 4, 9, ""))], "server_failed"),
        ([text_edit("a.toy", edit(0, 4, 9, "pear"), edit(0, 6, 9, "pear"))], "server_failed"),
        ([text_edit("a.toy", edit(40, 4, 9, "pear"))], "server_failed"),
        (
            [text_edit("a.toy", edit(0, 4, 9, "pear")) | {"textDocument": {"uri": "ROOT/a.toy", "version": 99}}],
            "server_failed",
        ),
        (
            [text_edit("a.toy", edit(0, 4, 9, "pear")), text_edit("../../out.toy", edit(0, 0, 0, "x"))],
            "outside_workspace",
        ),
        ([text_edit("node_modules/x.toy", edit(0, 0, 5, "pear"))], "out_of_scope"),
    ],
)
def test_wrong_rename_from_the_server_changes_nothing(toys, agent, steps, reason):
    toys.write({"node_modules/x.toy": "apple\n"})
    before = toys.tree()
    toys.script.set(answers={"textDocument/rename": {"documentChanges": steps}})
    assert agent.refusal("lsp", **RENAME).reason == reason
    assert toys.tree() == before


def test_file_that_changes_while_the_server_works_makes_the_rename_stale(toys, agent):
    toys.write({"b.toy": "apple\n"})
    toys.script.set(faults={"textDocument/rename": "hold"})
    waiting = agent.start("pillion/lsp", RENAME)
    wait_until(lambda: toys.script.heard("textDocument/rename"))
    toys.write({"b.toy": "apple pie\n"})
    toys.script.release()
    assert waiting.exception(60).reason == "stale"
    assert (toys.text("a.toy"), toys.text("b.toy")) == ("def apple\nuse apple\n", "apple pie\n")


def test_file_operations_are_one_commit(toys, agent):
    toys.write({"old/x.toy": "x\n", "old/data.bin": b"\0\1", "gone.toy": "g\n"})
    before = toys.tree()
    offer(
        toys,
        {"kind": "create", "uri": "ROOT/made/new.toy"},
        text_edit("made/new.toy", edit(0, 0, 0, "fresh\n")),
        text_edit("old/x.toy", edit(0, 0, 1, "y")),
        {"kind": "rename", "oldUri": "ROOT/old", "newUri": "ROOT/new"},
        text_edit("new/x.toy", edit(0, 1, 1, "z")),
        {"kind": "delete", "uri": "ROOT/gone.toy"},
    )
    assert agent.call("lsp", **FIX, dryRun=True)["commit"] is None and toys.tree() == before
    agent.call("lsp", **FIX)
    kept = {path: before[path] for path in ("a.toy", "toy.project")}
    assert toys.tree() == kept | {"made/new.toy": b"fresh\n", "new/x.toy": b"yz\n", "new/data.bin": b"\0\1"}
    agent.call("undo")
    assert toys.tree() == before
    for step in (
        {"kind": "create", "uri": "ROOT/a.toy"},
        {"kind": "rename", "oldUri": "ROOT/gone.toy", "newUri": "ROOT/a.toy"},
    ):
        offer(toys, step)
        assert agent.refusal("lsp", **FIX).reason == "conflict"


def test_servers_own_apply_edit_takes_the_commit_road(toys, agent):
    command = {"title": "Fix it", "command": "toy.fix"}
    edits = [{"changes": {"ROOT/a.toy": [edit(line, 0, 3, "BAD")]}} for line in (0, 1)]
    toys.script.set(
        answers={"textDocument/codeAction": [command, {"title": "Fix more", "kind": "quickfix"}]}, edits=edits
    )
    listed = agent.call("lsp", action="codeAction", path="a.toy", line=1)
    assert [action["title"] for action in listed["actions"]] == ["Fix it", "Fix more"]
    assert agent.refusal("lsp", **FIX | {"title": "fix"}).reason == "ambiguous"
    assert agent.refusal("lsp", **FIX | {"title": "Fix more"}).reason == "no_op"
    assert agent.refusal("lsp", **FIX, dryRun=True).reason == "blocked"
    assert toys.script.heard("workspace/executeCommand") == []
    assert toys.text("a.toy") == "def apple\nuse apple\n"
    assert len(agent.call("lsp", **FIX)["diagnostics"]["items"]) == 2
    assert [each["result"]["applied"] for each in toys.script.heard(None)] == [True, True]
    agent.call("undo")
    assert toys.text("a.toy") == "def apple\nuse apple\n"


def test_dry_run_shows_an_actions_edit_and_only_names_its_command(toys, agent):
    action = {"title": "Fix it", "edit": {"changes": {"ROOT/a.toy": [edit(0, 0, 3, "BAD")]}}}
    toys.script.set(answers={"textDocument/codeAction": [action | {"command": {"title": "", "command": "toy.fix"}}]})
    reply = agent.call("lsp", **FIX, dryRun=True)
    assert ("+BAD" in reply["diff"], "toy.fix" in reply["text"]) == (True, True)
    assert toys.script.heard("workspace/executeCommand") == []


def test_quick_fix_from_ty(python, agent):
    python.write({"late.py": "print(make_square())\n"})
    titles = [each["title"] for each in agent.call("lsp", action="codeAction", path="late.py", line=1)["actions"]]
    agent.call(
        "lsp", action="codeAction", path="late.py", line=1, title=next(each for each in titles if "shapes" in each)
    )
    assert python.warm(agent, "late.py") == {"state": "fresh", "items": []}


def test_formatter_that_replaces_the_whole_file_leaves_the_same_lines_untouched(toys, agent):
    toys.write({"a.toy": b"one\r\nt  wo\n\tthree\r\n"})
    whole = {"range": {"start": {"line": 0, "character": 0}, "end": {"line": 9, "character": 0}}}
    toys.script.set(answers={"textDocument/formatting": [whole | {"newText": "zero\none\ntwo\n\tthree\n"}]})
    agent.call("lsp", action="format", path="a.toy")
    assert toys.bytes("a.toy") == b"zero\r\none\r\ntwo\n\tthree\r\n"
    assert toys.script.heard("textDocument/formatting")[0]["params"]["options"]["insertSpaces"] is False
    assert agent.refusal("lsp", action="format", path="a.toy").reason == "no_op"


def test_command_line(python):
    assert [python.run("lsp", "diagnostics", path).returncode for path in ("a.toy", "toy.project")] == [0, 1]
    assert python.run("lsp", "references", "make_square").stdout.startswith("3 references")
    assert python.run("lsp", "hover", "a.toy", "--symbol", "use").returncode == 1
    assert python.run("lsp", "rename", "show", "tell", "--dry-run").stdout.startswith("diff")


@given(st.text("ab😀é\n", max_size=12), st.sampled_from(["utf-8", "utf-16", "utf-32"]), st.data())
def test_edits_in_any_encoding_equal_plain_slicing(text, encoding, data):
    def position(offset):
        line = text[:offset].rpartition("\n")[2]
        width = {"utf-8": len(line.encode()), "utf-16": len(line.encode("utf-16-le")) // 2, "utf-32": len(line)}
        return {"line": text.count("\n", 0, offset), "character": width[encoding]}

    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=6, unique=True)))
    spans = [(a, b, data.draw(st.text("x\n", max_size=3))) for a, b in zip(cuts[::2], cuts[1::2], strict=False)]
    edits = [{"range": {"start": position(a), "end": position(b)}, "newText": new} for a, b, new in reversed(spans)]
    expected = text
    for start, end, new in reversed(spans):
        expected = expected[:start] + new + expected[end:]
    document = Document(text.encode())
    assert replace_spans(document, spans_of(document, parse_text_edits(edits), encoding))[0].text == expected


def test_project_that_appears_inside_another_makes_references_doubtful(own_toys):
    own_toys.write({"pyproject.toml": "", "shapes.py": SHAPES, "main.py": MAIN})
    agent = own_toys.client()
    assert agent.call("lsp", action="references", symbol="make_square")["complete"]
    own_toys.write({"inner/pyproject.toml": "", "inner/use.py": "make_square()\n"})
    for _ in range(2):
        assert "inner/use.py" in agent.call("lsp", action="references", symbol="make_square")["text"]


def test_name_of_a_library_is_not_renamed(python, agent):
    python.write({"lib.py": "from os.path import join\n", "user.py": "from lib import join\njoin('a')\n"})
    assert (
        agent.refusal("lsp", action="rename", path="user.py", line=2, symbol="join", newName="j").reason
        == "out_of_scope"
    )


def test_symbolic_link_and_latin_1_file_among_the_users(python, agent):
    python.write({"latin.py": b"# caf\xe9\nimport shapes\nshapes.make_square()\n"})
    (python.root / "link.py").symlink_to("main.py")
    assert ("latin.py", 3) in places(agent.call("lsp", action="references", symbol="make_square"))
    agent.call("lsp", action="rename", symbol="make_square", newName="build")
    assert python.text("main.py") == MAIN.replace("make_square", "build")


def test_answers_follow_an_ignored_source_that_was_generated_again(toys, agent):
    toys.write({"pyproject.toml": "", ".gitignore": "gen/\n", "gen/api.py": "def fetch(): ...\n"})
    toys.write({"cli.py": "from gen.api import fetch\ndef hook(): ...\n"})
    definition = {"action": "definition", "path": "cli.py", "line": 1, "symbol": "fetch"}
    assert places(agent.call("lsp", **definition)) == [("gen/api.py", 1)]
    toys.write({"gen/api.py": "import os\ndef fetch(): ...\n", "gen/notes.py": "# hook\n"})
    assert places(agent.call("lsp", **definition)) == [("gen/api.py", 2)]
    assert "lists nothing: gen/notes.py." in agent.call("lsp", action="references", symbol="hook")["text"]


def test_references_own_up_to_what_only_text_search_finds(toys, agent):
    untyped = "\n\ndef measure(thing, outline_areas):\n    # obscure\n    return thing.outline_area()\n"
    toys.write({"pyproject.toml": "", "shapes.py": SHAPES + untyped, "try.ipynb": '["box.outline_area()"]'})
    asked = {"action": "references", "path": "shapes.py", "line": 2, "symbol": "outline_area"}
    reply = agent.call("lsp", **asked)
    note = reply["text"].partition("lists nothing: ")[2]
    assert reply["complete"] and note.startswith("try.ipynb, ") and note.endswith("shapes.py:18.]")
    assert "shapes.py:2" not in note and "shapes.py:16" not in note
    assert not agent.call("lsp", action="references", path="shapes.py", symbol="obscure")["complete"]
    toys.write({"wide.py": "box.outline_area()\n".encode("utf-16-le")})
    reply = agent.call("lsp", **asked)
    assert not reply["complete"] and [each["path"] for each in reply["skippedPaths"]] == ["wide.py"]


def test_references_follow_more_changes_on_disk_than_are_opened_for_the_server(toys, agent):
    toys.write({"pyproject.toml": "", "lib.py": "def spoke(): ...\n", "a.py": "from lib import spoke\n"})
    assert places(agent.call("lsp", action="references", symbol="spoke")) == [("a.py", 1), ("lib.py", 1)]
    users = {f"u{n}.py": "from lib import spoke\n" for n in range(30)} | {"a.py": "from lib import spoke  # New\n"}
    toys.write(users)
    reply = agent.call("lsp", action="references", symbol="spoke")
    assert set(places(reply)) == {(path, 1) for path in (*users, "lib.py")}
    assert "1:from lib import spoke  # New" in reply["text"]


def test_file_that_was_deleted_is_left_out_while_the_server_still_lists_it(toys, agent):
    toys.write({"b.toy": "use apple\n"})
    stale = [{"uri": f"ROOT/{name}", "range": edit(0, 4, 9, "")["range"]} for name in ("a.toy", "b.toy")]
    toys.script.set(answers={"textDocument/references": stale})
    question = {"action": "references", "path": "a.toy", "line": 1, "symbol": "apple"}
    assert places(agent.call("lsp", **question)) == [("a.toy", 1), ("b.toy", 1)]
    (toys.root / "b.toy").unlink()
    assert places(agent.call("lsp", **question)) == [("a.toy", 1)]
    toys.write({"b.toy": "use apple\n"})
    assert places(agent.call("lsp", **question)) == [("a.toy", 1), ("b.toy", 1)]


def test_project_that_has_just_joined_another_is_renamed_with_it(toys, agent):
    toys.write({"inner/toy.project": "", "inner/b.toy": "use apple\n"})
    assert not agent.call("lsp", action="references", path="a.toy", line=1, symbol="apple")["complete"]
    (toys.root / "inner/toy.project").unlink()
    assert agent.call("lsp", **RENAME)["leftovers"] == []
    assert toys.text("inner/b.toy") == "use pear\n"


def test_text_larger_than_the_servers_pipe_arrives_whole(toys, agent):
    toys.write({"a.toy": (text := "def apple\n" + "é filler\n" * 60_000 + "use apple\n")})
    assert places(agent.call("lsp", action="definition", path="a.toy", line=60_002, symbol="apple")) == [("a.toy", 1)]
    assert toys.script.heard("textDocument/didOpen")[0]["params"]["textDocument"]["text"] == text


def test_text_search_numbers_the_lines_of_a_large_file_as_it_is_now(python, agent):
    def unlisted():
        agent.call("status", wait=True)
        texts = {agent.call("lsp", action="references", path="big.py", line=1, symbol="quince")["text"] for _ in "12"}
        return [re.findall(r"big.py:(\d+)", text.partition("lists nothing")[2]) for text in texts]

    lines = ["quince = 1", *["# é, and a quincey filler that only takes up some room"] * 3000, "print(quince)"]
    for number in (1500, 2900):
        python.write({"big.py": "\n".join([*lines[: number - 1], "# quince", *lines[number - 1 :]])})
        os.utime(python.root / "big.py", (1, 1))
        assert unlisted() == [[str(number)]]


@given(st.text(alphabet="ab$_é .\n\r", max_size=60), st.sampled_from(["a", "ab", "é", "$a", "a.b"]))
def test_the_lines_that_name_a_word_equal_a_regex_on_each(text, word):
    document = Document(text.encode())
    expected = [number for number, line in enumerate(document.lines, 1) if word_pattern(word).search(line)]
    assert lines_naming(document, word) == expected


def test_references_to_something_else_are_doubted(toys, agent):
    toys.write({"a.toy": "namespace\nuse apple\n"})
    toys.script.set(answers={"textDocument/references": [{"uri": "ROOT/a.toy", "range": edit(0, 0, 9, "")["range"]}]})
    assert not agent.call("lsp", action="references", path="a.toy", line=2, symbol="apple")["complete"]


def test_rename_that_fails_names_the_error_in_its_way(toys, agent):
    toys.write({"a.toy": "def apple\nBAD\n"})
    toys.script.set(diagnostics="versioned", faults={"textDocument/rename": "error"})
    toys.warm(agent)
    refusal = agent.refusal("lsp", action="rename", path="a.toy", line=1, symbol="apple", newName="pear")
    assert (refusal.reason, "a.toy:2" in refusal.message) == ("server_failed", True)


def test_leftovers_in_code_come_before_those_in_prose(toys, agent):
    prose = {f"a{number}.md": "See make_square.\n" for number in range(60)}
    toys.write({"pyproject.toml": "", "shapes.py": SHAPES, "z.py": "def f(any):\n    any.make_square()\n"} | prose)
    reply = agent.call("lsp", action="rename", symbol="make_square", newName="build")
    assert (len(reply["leftovers"]) > 60, "2:    any.make_square()" in reply["text"]) == (True, True)


def test_build_that_could_not_be_imported_makes_references_doubtful(toys, agent):
    asked = {"action": "references", "path": "a.toy", "line": 1, "symbol": "apple"}
    for message, is_complete in [("WARNING", False), ("OK", True)]:
        toys.script.set(notifications=[["language/status", {"type": "ProjectStatus", "message": message}]])
        assert agent.call("lsp", **asked)["complete"] is is_complete
