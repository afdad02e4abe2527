"""What real agents send, and what it is taken to mean."""

import pytest

from pillion.handlers.tools.table import declarations
from pillion.server.mcp.arguments import Misunderstood, understood
from support.mcp_agent import mcp_agent

SCHEMAS = {tool["name"]: tool["schema"] for tool in declarations()}


@pytest.mark.parametrize(
    ("tool", "sent", "meant"),
    [
        ("read", {"path": "2", "offset": "2", "limit": 2.0}, {"path": "2", "offset": 2, "limit": 2}),
        ("read", {"file_path": "a", "symbol": "", "offset": 0, "limit": "0"}, {"path": "a"}),
        (
            "read",
            {"filePath": "a", "path": "a", "offset": "-2", "raw": "False"},
            {"path": "a", "offset": -2, "raw": False},
        ),
        (
            "read",
            {"paths": "a.py", "offset": 2.5, "limit": "true"},
            {"paths": ["a.py"], "offset": 2.5, "limit": "true"},
        ),
        ("lsp", {"line": 0, "new_name": "b", "wait_for_previous": True}, {"newName": "b"}),
        ("outline", {"path": "a", "query": ""}, {"path": "a"}),
        ("multi_grep", {"patterns": '["a","b"]', "word": "true"}, {"patterns": ["a", "b"], "word": True}),
        ("grep", {"pattern": '["a"]', "context": "0"}, {"pattern": '["a"]', "context": 0}),
        ("grep", {"pattern": "a", "constraints": "[id].tsx"}, {"pattern": "a", "constraints": "[id].tsx"}),
        ("grep", {"pattern": "a", "path": ".", "glob": ""}, {"pattern": "a"}),
        (
            "replace",
            {"old_string": "true", "new_string": "", "replace_all": "true", "file_path": "a"},
            {"old": "true", "new": "", "all": True, "path": "a"},
        ),
    ],
)
def test_what_has_one_meaning_is_taken_and_text_stays_text(tool, sent, meant):
    assert understood(SCHEMAS[tool], sent) == meant


@pytest.mark.parametrize(
    "sent", [{"path": "a", "file_path": "b"}, {"session": "cli"}, {"access": []}, {"path_": "a"}, {"glob": "*.py"}]
)
def test_anything_else_is_refused(sent):
    with pytest.raises(Misunderstood):
        understood(SCHEMAS["read"], sent)


async def test_greps_path_and_glob_narrow_together_and_the_wire_stays_strict(folder, agent):
    names = "my src/a.py", "my src/deep/b.py", "my src/c.md", "other/my src/d.py", "e.py"
    folder.write(dict.fromkeys(names, "needle\n"))
    async with mcp_agent(folder) as mcp:

        async def files(**arguments):
            return (await mcp.call("grep", pattern="needle", output="files", **arguments)).split("\n")

        for glob in "*.py", "**/*.py", "*.{py,ts}":
            assert await files(path="my src", glob=glob) == ["my src/a.py", "my src/deep/b.py"]
        assert await files(path="my src", glob="deep/*.py") == ["my src/deep/b.py"]
        assert await files(path=str(folder.root / "e.py"), glob="*.py") == ["e.py"]
        assert await files(path="e.py") == ["e.py"]
    assert agent.start("pillion/read", {"path": "e.py", "offset": "1"}).exception(60)
