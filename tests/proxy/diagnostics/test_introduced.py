"""The diagnostics in a change's reply: only the new ones, and never a false all-clear."""

import json
import venv

import pytest

from support.client import wait_until
from support.servers import SCRIPTED, settled

LIBRARY = "def area(width: int) -> int:\n    return width\n\n\nprint(older)\n"


def found(diagnostics):
    return [(item["path"], item["line"]) for item in diagnostics["items"]]


@pytest.fixture
def python(toys, agent):
    toys.write({"pyproject.toml": "", "lib.py": LIBRARY, "main.py": "from lib import area\n\narea(1)\n"})
    assert found(toys.warm(agent, "lib.py")) == [("lib.py", 5)]
    return toys


def test_new_error_is_reported_and_the_old_one_that_moved_is_not(python, agent):
    reply = agent.edit("lib.py", "INS.HEAD:", "+print(newer)")
    assert (reply["diagnostics"]["state"], found(reply["diagnostics"])) == ("fresh", [("lib.py", 1)])
    assert "lib.py:1: error:" in reply["text"] and "older" not in str(reply["diagnostics"])
    mended = agent.edit("lib.py", "CUT 1")
    assert mended["diagnostics"] == {"state": "fresh", "items": []} and "and 1 error fewer" in mended["text"]


def test_old_error_on_a_rewritten_line_is_old_but_a_second_one_like_it_is_new(python, agent):
    assert found(agent.edit("lib.py", "SWAP 5:", "+print(older, 1)")["diagnostics"]) == []
    assert found(agent.edit("lib.py", "INS.HEAD:", "+print(older, 1)")["diagnostics"]) == [("lib.py", 1)]
    assert found(agent.edit("lib.py", "CUT 1", "SWAP 3:", "+    return older")["diagnostics"]) == [("lib.py", 2)]


def test_broken_caller_in_an_unopened_file_is_reported_as_an_editable_row(python, agent):
    reply = agent.edit("lib.py", "SWAP 1:", "+def area(width: int, height: int) -> int:")
    assert found(reply["diagnostics"]) == [("main.py", 3)]
    tag = next(each["tag"] for each in reply["shown"] if each["path"] == "main.py")
    assert agent.call("edit", input=f"[main.py#{tag}]\nSWAP 3:\n+area(1, 2)")["diagnostics"]["items"] == []


def test_write_move_remove_and_undo_are_judged_too(python, agent):
    assert found(agent.call("write", path="new.py", content="print(absent)\n")["diagnostics"]) == [("new.py", 1)]
    assert found(agent.edit("new.py", "MOVE moved.py")["diagnostics"]) == []
    assert found(agent.edit("lib.py", "REMOVE")["diagnostics"]) == [("main.py", 1)]
    agent.call("undo")
    assert found(agent.call("lsp")["diagnostics"]) == [("moved.py", 1), ("lib.py", 5)]


def test_error_that_a_change_on_disk_caused_is_seen_but_not_held_against_the_next_edit(python, agent):
    assert found(python.warm(agent, "main.py")) == []
    python.write({"lib.py": "def other(): ...\n"})
    assert found(agent.edit("main.py", "INS.TAIL:", "+print(2)")["diagnostics"]) == []
    assert found(python.warm(agent, "main.py")) == [("main.py", 1)]


def test_unsaved_buffer_is_what_the_server_sees_until_its_editor_vanishes(python, agent):
    editor = python.editor()
    editor.open("lib.py")
    editor.type("lib.py", "width: int", "width: str")
    assert found(python.warm(agent, "main.py")) == [("main.py", 3)]
    assert found(agent.edit("lib.py", "INS.TAIL:", "+print(newer)")["diagnostics"]) == [("lib.py", 6)]
    editor.close()
    wait_until(lambda: found(python.warm(agent, "main.py")) == [])


def test_each_service_has_its_own_root_and_virtual_environment(toys, agent):
    packages = {}
    for name in "ab":
        venv.create(toys.root / f"svc/{name}/.venv", symlinks=True)
        packages[name] = next((toys.root / f"svc/{name}/.venv").glob("lib/*/site-packages"))
        (packages[name] / f"only_{name}.py").touch()
        toys.write({f"svc/{name}/pyproject.toml": "", f"svc/{name}/app.py": "import only_a\nimport only_b\n"})
    toys.write({".gitignore": ".venv\n"})
    for name, line in (("a", 2), ("b", 1)):
        reply = agent.call("lsp", path=f"svc/{name}/app.py")
        assert found(reply["diagnostics"]) == [(f"svc/{name}/app.py", line)]
        root = f"{toys.root.name}/svc/{name}"
        assert f"(root {root}, interpreter {root}/.venv/bin/python)" in reply["text"]
    (packages["a"] / "only_b.py").touch()
    assert found(toys.warm(agent, "svc/a/app.py")) == []


def test_edit_does_not_wait_for_a_start_and_the_next_reply_brings_the_news_once(toys, agent):
    toys.write({"a.toy": "BAD_old\nfine\n"})
    toys.script.set(faults={"initialize": "hold"})
    reply = agent.edit("a.toy", "SWAP 2:", "+BAD_new")
    assert reply["diagnostics"]["state"] == "pending" and "toy is starting" in reply["text"]
    assert "diagnostics" not in agent.call("read", path="a.toy")
    toys.script.release()
    other = toys.client()
    late = wait_until(lambda: "diagnostics" in (read := agent.call("read", path="a.toy")) and read)
    assert found(late["diagnostics"]) == [("a.toy", 2)] and "[Note: a.toy:2: error: BAD_new is bad]" in late["text"]
    assert "diagnostics" not in agent.call("read", path="a.toy")
    assert "diagnostics" not in other.call("read", path="a.toy")


def test_late_news_also_joins_a_refusal(toys, agent):
    agent.edit("a.toy", "SWAP 2:", "+BAD")
    late = wait_until(lambda: agent.refusal("read", path="missing").data.get("diagnostics"))
    assert found(late) == [("a.toy", 2)]


@pytest.mark.parametrize("by_shell", [False, True])
def test_error_that_is_mended_before_it_was_told_is_not_told(toys, agent, by_shell):
    toys.script.set(faults={"initialize": "hold"})
    reply = agent.edit("a.toy", "SWAP 2:", "+BAD_1", "+BAD_2")
    if by_shell:
        toys.script.release()
        wait_until(lambda: len(toys.script.heard("textDocument/diagnostic")) == 2)
        toys.write({"a.toy": "def apple\nBAD_2\n"})
    else:
        agent.edit("a.toy", "CUT 2")
        toys.script.release()
    assert [item["message"] for item in settled(agent, reply)["items"]] == ["BAD_2 is bad"]


def test_push_for_an_older_version_is_not_reported(toys, agent):
    toys.settings(server="diagnostics = 'versioned'")
    toys.script.set(diagnostics="lagging")
    toys.warm(agent)
    assert found(agent.edit("a.toy", "SWAP 2:", "+BAD")["diagnostics"]) == [("a.toy", 2)]
    assert agent.edit("a.toy", "SWAP 2:", "+good")["diagnostics"] == {"state": "fresh", "items": []}
    toys.write({"a.toy": "BAD\n"})
    assert found(toys.warm(agent)) == [("a.toy", 1)]
    toys.write({"a.toy": "mended by the shell\n"})
    assert toys.warm(agent) == {"state": "fresh", "items": []}


def test_server_that_never_publishes_is_not_clean(toys, agent):
    toys.script.set(diagnostics="never")
    reply = agent.call("lsp", path="a.toy")
    assert reply["diagnostics"]["state"] == "unconfirmed" and "published nothing" in reply["text"]
    assert agent.edit("a.toy", "SWAP 2:", "+BAD")["diagnostics"]["state"] == "unconfirmed"


def test_empty_list_followed_by_an_error_is_not_clean_and_the_error_arrives(toys, agent):
    toys.script.set(diagnostics="empty_first")
    toys.warm(agent)
    reply = agent.edit("a.toy", "SWAP 2:", "+BAD")
    assert (reply["diagnostics"]["state"], found(reply["diagnostics"])) == ("unconfirmed", [])
    toys.script.release()
    assert found(wait_until(lambda: agent.call("read", path="a.toy").get("diagnostics"))) == [("a.toy", 2)]


def test_change_with_a_file_that_nothing_checks_is_not_called_fresh(toys, agent):
    toys.write({"m.zig": "const a = 1;\n", "notes.txt": "a\n"})
    toys.warm(agent)
    for other, state in (("notes.txt", "fresh"), ("m.zig", "unconfirmed")):
        patch = "\n".join(agent.patch(path, "INS.TAIL:", "+// more") for path in ("a.toy", other))
        assert agent.call("edit", input=patch)["diagnostics"]["state"] == state
    assert agent.edit("a.toy", "CUT 1", dryRun=True)["diagnostics"]["state"] == "unconfirmed"


def test_session_with_no_changes_is_not_told_that_all_is_clean(agent):
    assert agent.call("lsp")["diagnostics"]["state"] == "unconfirmed"


def test_file_that_a_vanished_client_had_open_is_opened_once(toys, agent):
    toys.warm(agent)
    for word in ("BAD_first", "BAD_second"):
        editor = toys.editor()
        editor.open("a.toy")
        editor.type("a.toy", "use", word)
        assert toys.warm(agent)["items"][0]["message"] == f"{word} is bad"
        editor.process.kill()
        wait_until(lambda: not toys.warm(agent)["items"])
    assert len(toys.script.heard("textDocument/didOpen")) == 1


def test_open_files_are_bounded_and_outside_changes_are_told(toys, agent):
    toys.write({f"f{n}.toy": "use apple\n" for n in range(100)})
    assert len(agent.call("lsp", action="references", path="a.toy", line=1, symbol="apple")["locations"]) == 102
    (toys.root / "f7.toy").unlink()
    toys.warm(agent)
    assert len(toys.script.heard("textDocument/didOpen")) - len(toys.script.heard("textDocument/didClose")) == 64
    told = toys.script.heard("workspace/didChangeWatchedFiles")[-1]["params"]["changes"]
    assert {"uri": (toys.root / "f7.toy").as_uri(), "type": 3} in told


POINT = "from dataclasses import dataclass\nfrom os.path import join\n@dataclass\nclass P:\n    x: int\n"
POINT += "class A:\n    def __init__(self):\n        self.size = 1\n"


@pytest.mark.parametrize(
    ("hunk", "user"),
    [
        (["MOVE not-a-module.py"], "import lib\n"),
        (["INS.POST 5:", "+    y: int"], "from lib import P\nP(1)\n"),
        (["CUT 2"], "from lib import join\n"),
        (["SWAP 8:", "+        self.length = 1"], "from lib import A\nA().size\n"),
    ],
)
def test_other_ways_to_break_a_user(python, agent, hunk, user):
    python.write({"lib.py": POINT, "main.py": user})
    assert {path for path, _ in found(agent.edit("lib.py", *hunk)["diagnostics"])} == {"main.py"}


def test_users_that_were_not_checked_are_owned_up_to(python, agent):
    python.write({f"u{n}.py": "from lib import area\n" for n in range(20)})
    python.write({"z.py": "from lib import area\narea(width=1)\n"})
    reply = agent.edit("lib.py", "SWAP 1.=2:", "+def area(w: int) -> int:", "+    return w")["diagnostics"]
    assert (reply["state"], set(found(reply))) == ("fresh", {("z.py", 2)})
    python.write({f"v{n}.py": "from lib import area\n" for n in range(40)})
    reply = agent.edit("lib.py", "SWAP 1:", "+def area(w: int, h=1) -> int:")["diagnostics"]
    assert reply["state"] == "unconfirmed" and "more files" in reply["reason"]


def test_user_in_the_project_above(python, agent):
    python.write({"svc/pyproject.toml": "", "svc/h.py": "def helper(): ...\n"})
    python.write({"top.py": "from svc.h import helper\nhelper()\n"})
    editor = python.editor()
    editor.open("svc/h.py")
    editor.type("svc/h.py", "()", "(x)")
    assert found(python.warm(agent, "top.py")) == [("top.py", 2)]
    python.warm(agent, "svc/h.py")
    assert "top.py" in agent.edit("svc/h.py", "SWAP 1:", "+def helper(x, y): ...")["diagnostics"]["reason"]


def test_file_that_the_server_is_set_up_to_skip_is_not_clean(toys, agent):
    toys.write({"pyproject.toml": "[tool.ty.src]\nexclude = ['old']\n", "s.py": "def gee(): ...\n"})
    toys.write({"old/o.py": "from s import gee\ngee()\n"})
    assert agent.edit("old/o.py", "INS.TAIL:", "+gee(absent)")["diagnostics"]["state"] == "pending"
    assert "skip" in toys.warm(agent, "old/o.py")["reason"]
    assert toys.warm(agent, "s.py") == {"state": "fresh", "items": []}
    references = agent.call("lsp", action="references", symbol="gee")
    assert "old/o.py" in references["text"]
    assert references["complete"] == ("old/o.py" in str(references["locations"]))


def test_ignored_sources_are_followed_and_searched_for_leftovers(python, agent):
    python.write(
        {".gitignore": "gen/\n", "gen/api.py": "def api(): ...\n", "cli.py": "from gen.api import api\napi()\n"}
    )
    assert found(python.warm(agent, "cli.py")) == []
    python.write({"gen/api.py": "def api(x): ...\n", "gen/use.py": "from lib import area\n"})
    assert found(python.warm(agent, "cli.py")) == [("cli.py", 2)]
    assert "gen/use.py" in agent.call("lsp", action="rename", symbol="area", newName="size")["text"]


@pytest.mark.parametrize("generated", ["gen/api.py", "gen/more.py", "gen/deep/er.py", "late_pb2.py"])
def test_edit_is_judged_against_ignored_sources_as_they_are_now(python, agent, generated):
    python.write({".gitignore": "gen/\n*_pb2.py\n", "gen/api.py": "def api(): ...\n", "cli.py": "import gen.api\n"})
    assert found(python.warm(agent, "cli.py")) == []
    module = generated.removesuffix(".py").replace("/", ".")
    assert found(agent.edit("cli.py", "INS.TAIL:", f"+from {module} import fresh")["diagnostics"]) == [("cli.py", 2)]
    python.write({generated: "def fresh(x): ...\n"})
    assert found(agent.edit("cli.py", "INS.TAIL:", "+fresh()")["diagnostics"]) == [("cli.py", 3)]


@pytest.mark.parametrize(
    ("link", "target", "module"),
    [("alias.py", "deep/real.py", "alias"), ("alias", "deep", "alias.real")],
    ids=["file", "folder"],
)
@pytest.mark.parametrize("is_late", [False, True], ids=["there", "made later"])
def test_file_that_the_server_knows_through_a_link_is_followed(python, agent, link, target, module, is_late):
    def defined_at():
        found = agent.call("lsp", action="definition", path="user.py", line=2, symbol="quince")["locations"]
        return [(each["path"], each["line"]) for each in found]

    python.write({"deep/real.py": "def quince(): ...\n", "user.py": f"from {module} import quince\nquince()\n"})
    if is_late:
        assert python.warm(agent, "user.py")["items"]
    (python.root / link).symlink_to(target)
    assert python.warm(agent, "user.py") == {"state": "fresh", "items": []}
    python.write({"deep/real.py": "\ndef quince(): ...\n"})
    assert defined_at() == [("deep/real.py", 2)]
    broken = agent.call("replace", path="deep/real.py", old="()", new="(size)")["diagnostics"]
    assert [(item["path"], item["line"]) for item in broken["items"]] == [("user.py", 2)]
    editor = python.editor()
    editor.open("deep/real.py")
    editor.type("deep/real.py", "def", "\ndef")
    assert defined_at() == [("deep/real.py", 3)]
    agent.call("lsp", action="rename", path="user.py", line=2, symbol="quince", newName="medlar")
    assert editor.texts["deep/real.py"] == "\n\ndef medlar(size): ...\n" and "medlar()" in python.text("user.py")


def test_a_compilers_silence_does_not_clear_text_that_was_written_while_it_ran(toys, agent):
    toys.settings(f"[lsp.servers.rust-analyzer]\ncommand = {json.dumps(SCRIPTED)}\nneeds_trust = false\n")
    toys.write({"Cargo.toml": "", "a.rs": "def apple\n"})
    toys.script.set(compiler=True).release()
    assert toys.warm(agent, "a.rs")["state"] == "fresh"
    toys.script.hold()
    checks = len(toys.script.heard("rust-analyzer/runFlycheck"))
    asked = agent.start("pillion/lsp", {"path": "a.rs"})
    wait_until(lambda: len(toys.script.heard("rust-analyzer/runFlycheck")) > checks)
    toys.write({"a.rs": "def apple\nuse apple\n"})
    toys.script.release()
    diagnostics = asked.result(60)["diagnostics"]
    assert diagnostics["state"] == "unconfirmed" and "a.rs changed" in diagnostics["reason"]
    assert toys.warm(agent, "a.rs")["state"] == "fresh"
