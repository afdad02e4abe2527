"""The tools that a model gets in Pi."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from real.pi.driver import PiHome
from support.client import PILLION, TIMEOUT_SECONDS, wait_until
from support.daemon_faults import HeldEditor, kill_daemon

EXTENSION = Path(__file__).parents[3] / "editors/pi"


def test_the_extension_type_checks(home, installed_pi, tmp_path):
    copy = shutil.copytree(EXTENSION, tmp_path / "extension", ignore=shutil.ignore_patterns("node_modules"))
    (copy / "node_modules").symlink_to(installed_pi.node_modules)
    checked = subprocess.run(["tsc", "--listFiles"], cwd=copy, env=home.env, capture_output=True, text=True)
    assert checked.returncode == 0, [line for line in checked.stdout.splitlines() if not line.startswith("/")]
    assert {str(path) for path in [*copy.glob("*.ts"), *copy.glob("*/*.ts")]} <= set(checked.stdout.splitlines())


def test_the_model_gets_the_servers_tools_and_guidance(home, folder, agent):
    folder.write({"a.txt": "one\ntwo\n"})
    declared = {tool["name"]: tool for tool in agent.call("tools")["tools"] if tool["forModels"]}
    wanted = {"read", "grep", "find", "multi_grep", "explore", "outline", "lsp"}
    wanted |= {"edit", "write", "replace", "move", "undo"}
    pi = home.start()
    assert set(pi.request.tools) == wanted | {
        "bash",
        "rlm_query",
        "subagent",
        "jobs",
        "reload_runtime",
        "memory",
        "todo",
    }
    for name in wanted - {"read"}:
        assert pi.request.tools[name]["description"] == declared[name]["description"]
        assert pi.request.tools[name]["parameters"] == declared[name]["schema"]
    assert "oldText" not in pi.request.system_prompt
    wait_until(lambda: "pillion" in pi.status)

    # The example in the guidance is a patch that works.
    example = pi.request.system_prompt.partition("[src/app.py#7A31C9E2D84F106B]\n")[2].partition("\n\n")[0]
    header = pi.call("write", path="src/app.py", content="x = 1\n" * 12).partition("\n")[0]
    assert "+    return total" in pi.call("edit", input=f"{header}\n{example}", dryRun=True)

    header = pi.header("@a.txt", limit=1)
    pi.call("bash", command=shlex.join([PILLION, "edit", f"{header}\nSWAP 1:\n+1"]))
    pi.call("undo")
    assert folder.text("a.txt") == "one\ntwo\n"

    folder.write({"a.txt": "zero\none\ntwo\n"})
    refusal = pi.refusal("edit", input=f"{header}\nSWAP 1:\n+1")
    pi.call("edit", input=refusal.rpartition("data.retry:\n")[2])
    assert folder.text("a.txt") == "zero\n1\ntwo\n"

    assert "file" in pi.refusal("read", file="a.txt")
    assert pi.refusal("read", path="nowhere.txt").startswith("not_found: ")
    big = "é𝄞 line\n" * 200_000
    pi.call("write", path="big.txt", content=big)
    assert folder.text("big.txt") == big
    assert pi.notices == []


def test_null_counts_as_left_out_and_is_never_written(home, folder):
    folder.write({"a.txt": "one\n"})
    pi = home.start("--tools", "+codemode")
    assert pi.call("read", path="a.txt", offset=None, image=None).endswith("1:one")
    assert "content: missing" in pi.refusal("write", path="a.txt", content=None)
    assert "new: missing" in pi.refusal("replace", path="a.txt", old="one", new=None)
    assert "content: missing" in pi.use("codemode", code='await tools.write({path: "a.txt", content: null})')
    assert folder.text("a.txt") == "one\n"


def test_an_agent_edits_unsaved_text_and_loses_no_keystroke(home, folder):
    folder.write({"app.py": "limit = 1\nname = 'a'\n"})
    editor = folder.editor(plugin=True)
    editor.open("app.py")
    editor.type("app.py", "limit", "unsaved_limit")
    pi = home.start()

    found = pi.call("grep", pattern="unsaved_limit")
    header = next(row for row in found.split("\n") if row.startswith("[app.py#"))
    pi.call("edit", input=f"{header}\nSWAP 1:\n+unsaved_limit = 2")
    assert editor.texts["app.py"] == "unsaved_limit = 2\nname = 'a'\n"
    assert folder.text("app.py") == "limit = 1\nname = 'a'\n"

    pi.call("undo")
    assert editor.texts["app.py"] == "unsaved_limit = 1\nname = 'a'\n"

    editor.type("app.py", "= 1", "= 15")
    assert pi.refusal("edit", input=f"{header}\nSWAP 1:\n+unsaved_limit = 3").startswith("stale: ")
    assert editor.texts["app.py"] == "unsaved_limit = 15\nname = 'a'\n"


def test_paths_outside_the_workspace_go_to_pis_own_tools(home, folder):
    notes = home.folder / "notes"
    pi = home.start()
    pi.call("write", path="~/notes/a.md", content="one\nTwo (2)\n")
    pi.call("write", path=str(notes / "b.txt"), content="two (2)\n")
    pi.call("replace", path=str(notes / "a.md"), old="one", new="1")
    assert pi.call("read", path="~/notes/a.md") == (notes / "a.md").read_text() == "1\nTwo (2)\n"

    assert sorted(pi.call("grep", pattern="two (", constraints="~/notes/").split("\n")) == [
        "a.md:2: Two (2)",
        "b.txt:1: two (2)",
    ]
    assert pi.call("grep", pattern="Two", constraints=[str(notes), "*.md"]) == "a.md:2: Two (2)"
    assert pi.call("multi_grep", patterns=["two", "none"], constraints=f"{notes}/*.txt") == "b.txt:1: two (2)"
    assert pi.call("find", query=f"{notes}/ *.md") == "a.md"

    assert "`replace`" in pi.refusal("edit", input=f"[{notes}/a.md#{'0' * 16}]\nCUT 1")
    assert "`dryRun`" in pi.refusal("replace", path=str(notes / "a.md"), old="1", new="one", dryRun=True)
    assert "exact matches" in pi.refusal("grep", pattern="two", mode="fuzzy", constraints=str(notes))
    assert "one path" in pi.refusal("grep", pattern="two", constraints=f"src/ {notes}")
    assert "ENOENT" in pi.refusal("read", path="~/nothing")
    assert pi.refusal("write", path="../.git/description", content="x").startswith("outside_workspace: ")
    assert f"There is no {notes}/a." in pi.refusal("find", query="~/notes/a")
    assert "not empty" in pi.refusal("multi_grep", patterns=[], constraints=str(notes))
    assert (notes / "a.md").read_text() == "1\nTwo (2)\n"


def test_a_write_outside_the_workspace_erases_only_what_was_seen(home, folder):
    (diary := home.folder / "diary.md").write_text("one\ntwo\n")
    pi = home.start()
    pi.call("read", path="~/diary.md", limit=1)
    assert "not seen" in pi.refusal("write", path="~/diary.md", content="lost\n")
    pi.call("read", path="~/diary.md")
    assert diary.read_text() == "one\ntwo\n"
    pi.call("replace", path="~/diary.md", old="one", new="1")
    pi.call("write", path="~/diary.md", content="three\n")
    diary.write_text("the person's\n")
    assert "not seen" in pi.refusal("write", path="~/diary.md", content="lost\n")
    pi.call("write", path="~/diary.md", content="four\n", force=True)
    assert diary.read_text() == "four\n"


def test_a_child_agent_has_no_lsp_and_changes_nothing_outside(home, folder):
    outside = home.folder / "context.txt"
    outside.write_text("given\n")
    (folder.root / "link").symlink_to(outside)
    pi = home.start(RLM_DEPTH="1", PILLION_SESSION="the-parent", CONTEXT=str(outside))
    assert "lsp" not in pi.request.tools
    assert pi.call("bash", command="echo $PILLION_SESSION").startswith("pi-")
    assert pi.call("read", path=str(outside)) == "given\n"
    for path in str(outside), "link":
        assert pi.refusal("write", path=path, content="x").startswith("outside_workspace: ")
        assert pi.refusal("replace", path=path, old="given", new="x").startswith("outside_workspace: ")
    pi.call("write", path="inside.txt", content="x")
    assert outside.read_text() == "given\n"


def test_the_persons_choice_of_tools_holds(home):
    assert set(home.start("--tools", "read,grep,history").request.tools) == {"read", "grep", "history"}
    home.configure(defaultTools=["read"])
    request = home.start().request
    assert {"read", "grep", "find"} <= set(request.tools)
    assert not {"edit", "write", "replace", "undo", "lsp"} & set(request.tools)
    assert "SWAP" not in request.system_prompt


def test_another_extensions_edit_is_named_and_does_not_stop_pi(home):
    (home.agent_folder / "extensions/another.ts").write_text(
        'export default (pi) => pi.registerTool({ name: "edit", description: "theirs", parameters: {type: "object"} })'
    )
    pi = home.start()
    assert pi.request.tools["edit"]["description"] == "theirs"
    assert "SWAP" not in pi.request.system_prompt
    assert pi.notices == ["Another extension provides edit, so Pillion does not."]


def test_without_pillion_pi_says_so_and_keeps_its_own_tools(home, folder, model):
    record = home.agent_folder / "extensions/pillion/installed.json"
    working = json.loads(record.read_text())
    record.write_text(json.dumps(working | {"command": str(home.folder / "gone")}))

    pi = home.start()
    pi.call("write", path="a.txt", content="one\n")
    assert pi.call("read", path="a.txt") == "one\n"
    (notice,) = pi.notices
    assert "Pillion is not installed" in notice
    assert "pillion is off" in pi.status
    pi.finish()

    # In print mode the message goes to standard error.
    command = ["pi", "--model", "mock/main", "--print", "write"]
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder.root, env=home.env | {"RLM_DEPTH": "1"}, **streams) as child:
        (call,) = model.next_request().call(("write", {"path": "b.txt", "content": "x"}))
        request = model.next_request()
        request.say("done")
        assert b"Pillion is not installed" in child.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert "only through Pillion" in request.result_of(call)
    assert list(folder.tree()) == ["a.txt"]

    record.write_text(json.dumps(working | {"version": "0.0.0"}))
    pi.slash("test-reload")
    assert pi.call("read", path="a.txt").endswith("]\n1:one")
    assert "/update" in pi.notices[-1]


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (f'PILLION_HOME="$0" exec {shlex.quote(PILLION)} "$@"', "Cannot reach or start the Pillion daemon"),
        ("echo 'No module named pillion' >&2; exit 1", "No module named pillion"),
        ("printf 'hello\\r\\n\\r\\n'; exec cat", "does not speak Pillion's protocol"),
    ],
)
def test_a_broken_installation_is_explained(home, program, cause):
    broken = home.folder / "broken"
    broken.write_text(f"#!/bin/sh\n{program}\n")
    broken.chmod(0o755)
    (home.agent_folder / "extensions/pillion/installed.json").write_text(json.dumps({"command": str(broken)}))
    pi = home.start()
    assert "edits" in pi.request.tools["edit"]["parameters"]["properties"]
    (notice,) = pi.notices
    assert cause in notice


def test_a_run_in_json_mode_ends_by_itself(home, folder, model):
    command = ["pi", "--model", "mock/main", "--mode", "json", "write"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder.root, env=home.env, **streams) as pi:
        (call,) = model.next_request().call(("write", {"path": "a.txt", "content": "x"}))
        request = model.next_request()
        request.say("done")
        output, errors = pi.communicate(timeout=TIMEOUT_SECONDS)
    assert request.result_of(call).startswith("[a.txt#")
    assert (pi.returncode, errors) == (0, b"")
    assert "agent_end" in [json.loads(line)["type"] for line in output.splitlines()]


def test_the_server_is_started_again_and_a_lost_change_is_not_sent_again(project, model, installed_pi, tmp_path):
    project.write({"a.txt": "one\ntwo\n", "held.txt": "1\n"})
    home = PiHome(tmp_path, project, model, installed_pi)
    try:
        pi = home.start()
        header = pi.header("a.txt", limit=1)
        kill_daemon(project)
        wait_until(lambda: "stopped" in pi.status)
        pi.call("edit", input=f"{header}\nSWAP 1:\n+1")
        wait_until(lambda: "stopped" not in pi.status)

        held = HeldEditor(project, "held.txt")
        edit = "edit", {"input": f"{pi.header('held.txt')}\nSWAP 1:\n+3"}
        ids = pi.begin(edit, ("write", {"path": "lost.txt", "content": "x"}), ("read", {"path": "a.txt"}))
        held.wait_until_asked()
        kill_daemon(project)
        held.release()
        *changes, read = pi.results(ids)
        assert ["not sent again" in text for text in changes] == [True, True]
        assert "1:1" in read
        assert sorted(project.tree()) == ["a.txt", "held.txt"]
    finally:
        home.close()


def test_an_abort_cancels_what_has_not_begun(home, folder):
    folder.write({"held.txt": "1\n"})
    held = HeldEditor(folder, "held.txt")
    pi = home.start()
    edit = "edit", {"input": f"{pi.header('held.txt')}\nSWAP 1:\n+3"}
    pi.begin(edit, ("write", {"path": "cancelled.txt", "content": "x"}))
    held.wait_until_asked()
    pi.command("abort")
    held.release()
    # Requests run in order, so this one comes after the write's turn.
    assert "1:3" in pi.call("read", path="held.txt")
    assert "may or may not have been made" in pi.request.text("tool")
    assert list(folder.tree()) == ["held.txt"]


def test_the_model_moves_rewrites_and_reads_several_files(home, folder):
    folder.write({"kit/a.py": "print(1)\n", "c.py": ""})
    pi = home.start()
    pi.call("move", sources=["kit/a.py", "c.py"], target="box/")
    pi.call("replace", old="print($A)", new="log($A)", ast=True, constraints="*.py")
    pi.call("edit", input="[box/b.py]\nCREATE:\n+x = 1")
    read = pi.call("read", paths=["box/a.py", "box/b.py", "box"])
    assert all(part in read for part in ("1:log(1)", "1:x = 1", "3 files"))
