from support.mcp_agent import mcp_agent
from support.notebooks import code, notebook


async def test_an_agent_moves_rewrites_retries_and_reviews(folder):
    folder.write({"kit/a.py": "x = 1\nprint(x)\n", "c.txt": "", "b.ipynb": notebook(code("print(2)"))})
    async with mcp_agent(folder, "--group", "history") as mcp:
        await mcp.call("move", sources=["kit/a.py", "c.txt"], target="box/")
        header = await mcp.header("box/a.py", limit=1)
        assert (await mcp.refusal("edit", input=f"{header}\nINS.POST 2:\n+print(3)")).startswith("unseen")
        await mcp.call("edit", retry=True)
        await mcp.call("replace", old="print($A)", new="log($A)", ast=True, all=True, constraints="*")
        assert "2:log(2)" in await mcp.call("read", paths=["box", "b.ipynb"])
        diff = await mcp.call("diff")
    assert all(row in diff for row in ("rename to", "+log(x)", "+log(3)", "+log(2)"))


async def test_a_denied_file_is_neither_listed_nor_suggested_nor_moved_nor_rewritten(project):
    project.configure('[access]\ndeny = ["kit/secret.py"]\n')
    project.write({"kit/secret.py": "print(1)  # docs/a.md\n", "kit/open.py": "print(2)\n", "docs/a.md": ""})
    async with mcp_agent(project) as mcp:
        replies = [
            await mcp.call("read", path="kit"),
            await mcp.refusal("read", path="kit/secrt.py"),
            await mcp.call("grep", pattern="print($A)", mode="ast"),
            await mcp.call("replace", old="print($A)", new="log($A)", ast=True, all=True, constraints="*"),
            await mcp.call("move", source="docs/a.md", target="b.md"),
        ]
        await mcp.refusal("move", source="kit", target="box")
    # The note that counts hidden files names the rule.
    rows = [row for reply in replies for row in reply.split("\n") if "may not read" not in row]
    assert [row for row in rows if "secret" in row or "print(1)" in row] == []
    assert project.text("kit/secret.py").startswith("print(1)")
