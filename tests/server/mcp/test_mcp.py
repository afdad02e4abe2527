"""`pillion mcp`, through the SDK's own client."""

import asyncio
import json
import os
import re
import signal

import psutil
import pytest
from mcp import MCPError

from pillion.server.mcp import listing as mcp_listing
from support.client import PILLION, wait_until
from support.daemon_faults import HeldEditor, kill_daemon
from support.mcp_agent import mcp_agent
from support.servers import switch_on

both_modes = pytest.mark.parametrize("mode", ["auto", "legacy"])


@both_modes
async def test_the_default_list_is_the_core_group_and_small(folder, agent, mode):
    core = [tool for tool in agent.call("tools")["tools"] if tool["forModels"] and tool["group"] == "core"]
    async with mcp_agent(folder, mode=mode) as mcp:
        listing = await mcp.client.list_tools()
        assert "SWAP" in mcp.client.instructions

    assert [(tool.name, tool.description) for tool in listing.tools] == [
        (tool["name"], tool["description"]) for tool in core
    ]
    for tool, declared in zip(listing.tools, core, strict=True):
        assert tool.input_schema.get("required", []) == declared["schema"]["required"]
        for name, wanted in declared["schema"]["properties"].items():
            listed = tool.input_schema["properties"][name]
            assert listed["description"] == wanted["description"]
            assert ("type" in listed, listed.get("enum")) == (True, wanted.get("enum"))
    hints = {tool.name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in listing.tools}
    assert hints["read"] == hints["grep"] == (True, None)
    assert hints["edit"] == hints["write"] == hints["undo"] == (False, True)
    assert len(listing.model_dump_json(by_alias=True, exclude_unset=True)) <= 11_000


@both_modes
async def test_an_agent_edits_unsaved_text_and_loses_no_keystroke(folder, mode):
    folder.write({"app.py": "limit = 1\nname = 'a'\n"})
    editor = folder.editor(plugin=True)
    editor.open("app.py")
    editor.type("app.py", "limit", "unsaved_limit")
    async with mcp_agent(folder, mode=mode) as mcp:
        found = await mcp.call("grep", pattern="unsaved_limit")
        header = next(row for row in found.split("\n") if row.startswith("[app.py#"))
        await mcp.call("edit", input=f"{header}\nSWAP 1:\n+unsaved_limit = 'é𝄞'")
        assert editor.texts["app.py"] == "unsaved_limit = 'é𝄞'\nname = 'a'\n"
        assert folder.text("app.py") == "limit = 1\nname = 'a'\n"

        await mcp.call("undo")
        assert editor.texts["app.py"] == "unsaved_limit = 1\nname = 'a'\n"

        editor.type("app.py", "= 1", "= 15")
        refusal = await mcp.refusal("edit", input=f"{header}\nSWAP 1:\n+unsaved_limit = 3")
        assert refusal.startswith("stale: ")
        assert "1:unsaved_limit = 15" in refusal
        assert editor.texts["app.py"] == "unsaved_limit = 15\nname = 'a'\n"


@both_modes
async def test_every_bad_call_gets_an_error_that_says_what_to_send(folder, mode):
    folder.write({"a.txt": "one\ntwo\n"})
    usage = "read takes: path, paths, offset, limit"
    cases = [
        ("reed", {"path": "a.txt"}, ["no tool 'reed'", "The tools are: ", "read, edit"]),
        ("restore", {"shown": []}, ["no tool 'restore'"]),
        ("history", {}, ["--group history"]),
        ("read", None, ["`path`", usage]),
        ("read", {"path": None}, ["`path`", usage]),
        ("read", {"file": "a.txt"}, ["'file'", usage]),
        ("read", {"path": "a.txt", "session": "cli"}, ["'session'"]),
        ("read", {"path": "a.txt", "offset": "two"}, ["`offset`", usage]),
        ("read", {"path": "a.txt", "limit": -1}, ["at least 1"]),
        ("read", {"path": "missing.txt"}, ["not_found: ", "missing.txt"]),
        ("write", {"path": str(folder.home / "x"), "content": ""}, ["outside_workspace: "]),
        ("edit", {"input": "--- a/a.txt\n+++ b/a.txt"}, ["malformed: ", "SWAP"]),
    ]
    async with mcp_agent(folder, mode=mode) as mcp:
        for name, arguments, phrases in cases:
            result = await mcp.client.call_tool(name, arguments)
            assert result.is_error, name
            assert [phrase for phrase in phrases if phrase not in result.content[0].text] == [], result.content

        header = await mcp.header("a.txt", offset=None)
        folder.write({"a.txt": "zero\none\ntwo\n"})
        refusal = await mcp.refusal("edit", input=f"{header}\nSWAP 2:\n+2", dryRun=None)
        await mcp.call("edit", input=refusal.rpartition("data.retry:\n")[2])
    assert folder.text("a.txt") == "zero\none\n2\n"


async def test_rows_from_lsp_can_be_edited_and_the_reply_has_diagnostics(project):
    library = "def area(width: int) -> int:\n    return width\n"
    project.write({"lib.py": library, "main.py": "from lib import area\n\narea(1)\n"})
    project.configure("[lsp]\nedit_wait_seconds = 60\n")
    switch_on(project, os.path.dirname(PILLION))

    def header(text, path):
        return next(row for row in text.split("\n") if row.startswith(f"[{path}#"))

    async with mcp_agent(project) as mcp:
        found = await mcp.call("lsp", action="definition", path="main.py", line=3, symbol="area")
        patch = f"{header(found, 'lib.py')}\nSWAP 1:\n+def area(width: int, height: int) -> int:"
        broken = await mcp.call("edit", input=patch)
        assert "main.py:3: error:" in broken
        mended = await mcp.call("edit", input=f"{header(broken, 'main.py')}\nSWAP 3:\n+area(1, 2)")
        assert "No new diagnostics" in mended

        assert "`newName`" in await mcp.refusal("lsp", action="rename", symbol="area")
        await mcp.call("lsp", action="rename", symbol="area", newName="size")
    assert project.text("main.py") == "from lib import size\n\nsize(1, 2)\n"


async def test_flags_choose_the_groups_the_folder_and_the_session(folder, tmp_path):
    folder.write({"a.txt": "one\n"})
    flags = "--group", "history", "--folder", str(folder.root)
    async with mcp_agent(folder, *flags, cwd=tmp_path, PILLION_SESSION="with-a-shell") as mcp:
        assert {"read", "history"} <= {tool.name for tool in (await mcp.client.list_tools()).tools}
        patch = f"{await mcp.header('a.txt')}\nCUT 1"
        assert "unseen" in folder.run("edit", patch).stderr
        assert folder.run("edit", "--session", "with-a-shell", patch).returncode == 0
        assert "with-a-shell" in await mcp.call("history", limit=1)

    unknown_group = folder.run("mcp", "--group", "histroy")
    assert unknown_group.returncode == 2
    assert "history" in unknown_group.stderr
    no_folder = folder.run("mcp", "--folder", "nowhere")
    assert no_folder.returncode == 1
    assert "nowhere is not a folder" in no_folder.stderr


@both_modes
async def test_a_waiting_call_holds_up_no_message_and_can_be_cancelled(folder, mode):
    folder.write({"held.txt": "1\n"})
    held = HeldEditor(folder, "held.txt")
    async with mcp_agent(folder, mode=mode) as mcp:
        first = asyncio.create_task(mcp.call("edit", input=f"{await mcp.header('held.txt')}\nSWAP 1:\n+3"))
        await asyncio.to_thread(held.wait_until_asked)
        writes = [asyncio.create_task(mcp.call("write", path=name, content="x\n")) for name in ("no.txt", "yes.txt")]
        # Each of these answers shows that the server has taken in what was sent before it.
        await asyncio.sleep(0)
        await mcp.refusal("nothing")
        writes[0].cancel()
        await asyncio.wait(writes[:1])
        await mcp.refusal("nothing")
        await asyncio.to_thread(held.editor.sync)
        assert not first.done()
        held.release()
        await asyncio.gather(first, writes[1])
    assert held.editor.texts["held.txt"] == "3\n"
    assert sorted(folder.tree()) == ["held.txt", "yes.txt"]


async def test_the_session_survives_its_daemon_and_a_lost_change_is_not_sent_again(project):
    project.write({"a.txt": "one\ntwo\nthree\n", "b.txt": "b\n", "held.txt": "1\n"})
    async with mcp_agent(project, "--session", "survivor") as mcp:
        await mcp.call("write", path="made.txt", content="x\n")
        await mcp.header("b.txt")
        header = await mcp.header("a.txt", limit=1)
        # As if the daemon died before it stored those lines, however slow this machine is.
        project.client(session="survivor").call("restore", shown=[])
        project.stop()
        project.write({"b.txt": "the person's work\n"})

        assert (await mcp.refusal("write", path="b.txt", content="")).startswith("stale: ")
        await mcp.call("undo")
        await mcp.call("edit", input=f"{header}\nSWAP 1:\n+1", dryRun=True)
        assert (await mcp.refusal("edit", input=f"{header}\nCUT 3")).startswith("unseen: ")

        held = HeldEditor(project, "held.txt")
        edit = asyncio.create_task(mcp.refusal("edit", input=f"{await mcp.header('held.txt')}\nSWAP 1:\n+3"))
        await asyncio.to_thread(held.wait_until_asked)
        write = asyncio.create_task(mcp.refusal("write", path="lost.txt", content="x\n"))
        read = asyncio.create_task(mcp.call("read", path="a.txt"))
        hover = asyncio.create_task(mcp.refusal("lsp", action="hover", path="a.txt", line=1, symbol="one"))
        await asyncio.sleep(0)
        await mcp.refusal("nothing")
        kill_daemon(project)
        held.release()

        for lost in await asyncio.gather(edit, write):
            assert re.match(r"server_failed: .*not sent again.*history", lost)
        assert "3:three" in await read
        assert (await hover).startswith("no_server: ")
    assert sorted(project.tree()) == ["a.txt", "b.txt", "held.txt"]


async def test_a_daemon_that_cannot_start_is_explained_and_tried_again(project):
    project.write({"a.txt": "one\n"})
    project.home.write_text("in the way")
    async with mcp_agent(project) as mcp:
        with pytest.raises(MCPError, match="Cannot reach or start"):
            await mcp.client.list_tools()
        assert "Cannot reach or start" in await mcp.refusal("read", path="a.txt")
        project.home.unlink()
        assert "1:one" in await mcp.call("read", path="a.txt")
    wait_until(lambda: json.loads(project.run("status", "--json").stdout)["clients"] == 1)


async def test_the_tools_of_gates_are_offered_once_gates_are_on(project):
    async with mcp_agent(project) as mcp:
        assert "--group gates" in await mcp.refusal("check")
        project.configure('[checks]\ntest = ["true"]\n')
        assert "test" in await mcp.call("check")
        project.configure("")
        assert "check" in {tool.name for tool in (await mcp.client.list_tools()).tools}


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM])
async def test_a_session_logs_its_start_and_its_end(folder, ending):
    listener = folder.client(options={"events": ["session_start", "session_end"]})
    async with mcp_agent(folder, "--session", name := folder.root.name) as mcp:
        await mcp.client.list_tools()
        if ending:
            (server,) = (each for each in psutil.Process().children() if name in each.cmdline())
            server.send_signal(ending)
            await asyncio.to_thread(wait_until, lambda: not server.is_running())
    wait_until(lambda: len(listener.notifications) == 2)
    logged = [(each["params"]["name"], each["params"]["session"]) for each in listener.notifications]
    assert logged == [("session_start", name), ("session_end", name)]


def test_a_param_that_takes_a_name_or_an_object_is_listed_with_both(agent):
    (todo,) = mcp_listing.listing(tool for tool in agent.call("tools")["tools"] if tool["name"] == "todo")
    assert todo.input_schema["properties"]["check"]["anyOf"] == [{"type": "string"}, {"type": "object"}]
