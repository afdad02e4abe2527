"""Replies that a client would cut, calls that take long, and a list that changes."""

import asyncio
import re
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from pillion.base.limits import SHORT_REPLY_BYTES, SHORT_REPLY_LINES
from support.client import PILLION, TIMEOUT_SECONDS
from support.gated import checks
from support.mcp_agent import mcp_agent


def is_short(text):
    return len(text.encode()) <= SHORT_REPLY_BYTES and text.count("\n") < SHORT_REPLY_LINES


@pytest.mark.parametrize("line", ["x", "x" + "é𝄞" * 150])
async def test_pages_of_grep_fit_and_together_hold_every_hit(folder, line):
    folder.write({f"{'long name ' * 9}{number}.txt": f"{line}\n" * 40 for number in range(60)})
    async with mcp_agent(folder) as mcp:
        hits, cursor = 0, None
        while True:
            text = await mcp.call("grep", pattern="x", limit=5000, cursor=cursor)
            assert is_short(text) and "Left out" not in text
            hits += len(re.findall(r"(?m)^\d+:", text))
            if not (cursor := next(iter(re.findall(r"cursor=(\S+)", text)), None)):
                break
    assert hits == 2400


async def test_rows_that_are_cut_from_a_reply_are_not_seen(folder):
    folder.write({"a.txt": "".join(f"{'needle' if number == 900 else ''} {'y' * 80}\n" for number in range(1, 1801))})
    async with mcp_agent(folder) as mcp:
        text = await mcp.call("grep", pattern="needle", context=1000)
        last = int(re.findall(r"(?m)^(\d+):", text)[-1])
        assert is_short(text) and "Left out" in text and last < 900
        header = text.partition("\n")[0]
        assert (await mcp.refusal("edit", input=f"{header}\nCUT {last + 1}")).startswith("unseen: ")
        await mcp.call("edit", input=f"{header}\nCUT {last}", dryRun=True)

        assert is_short(await mcp.call("replace", path="a.txt", old="y", new="z", all=True, dryRun=True))
        assert is_short(await mcp.refusal("read", path="a.txt", **{"k" * 100_000: 1}))


async def test_an_outline_and_a_diff_end_where_they_say_and_lose_no_middle(folder):
    source = "".join(f"def {'long_' * 20}{number}(): ...\n" for number in range(1000))
    async with mcp_agent(folder, "--group", "history") as mcp:
        commit = re.search(r"Commit (\d+)", await mcp.call("write", path="a.py", content=source))[1]
        outlines = [await mcp.call("outline", path="a.py", limit=1000, query=query) for query in (None, "long")]
        for text in (*outlines, await mcp.call("history", id=commit)):
            assert is_short(text) and "Left out" not in text and len(text) > 10_000


async def test_a_renumbered_patch_comes_whole_or_not_at_all(folder):
    folder.write({"a.txt": "one\n"})
    async with mcp_agent(folder) as mcp:
        patch = f"{await mcp.header('a.txt')}\nSWAP 1:\n" + "+a line of some length\n" * 3000
        folder.write({"a.txt": "zero\none\n"})
        refusal = await mcp.refusal("edit", input=patch)
        assert is_short(refusal) and "+a line" not in refusal
        await mcp.call("edit", input=patch, rebase=True)


async def test_an_image_comes_as_an_image(folder):
    folder.write({"a.png": b"\x89PNG\r\n\x1a\n\0\0"})
    async with mcp_agent(folder) as mcp:
        _, image = (await mcp.client.call_tool("read", {"path": "a.png"})).content
    assert (image.mime_type, image.data) == ("image/png", "iVBORw0KGgoAAA==")


async def test_a_change_of_the_list_is_announced_and_a_long_call_reports_progress(project):
    is_changed, steps = asyncio.Event(), []

    async def take(message):
        if isinstance(message, types.ToolListChangedNotification):
            is_changed.set()

    async def step(progress, _total, _message):
        steps.append(progress)
        if len(steps) == 2:
            (project.home / "go").touch()

    waiting = f"import os, time\nwhile not os.path.exists({str(project.home / 'go')!r}): time.sleep(0.01)"
    server = StdioServerParameters(command=PILLION, args=["mcp"], cwd=project.root, env=project.env)
    async with Client(server, mode="legacy", message_handler=take) as client:
        await client.list_tools()
        project.configure(checks(test=[sys.executable, "-c", waiting]))
        await asyncio.wait_for(is_changed.wait(), TIMEOUT_SECONDS)
        result = await client.call_tool("check", {"name": "test"}, progress_callback=step)
    assert (result.is_error, steps[:2]) == (False, [1, 2])
