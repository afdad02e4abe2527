"""Standard LSP for an editor that opts in."""

import pytest

from support.client import Failure, wait_until

MAIN = 'from lib import area\n\nprint("😀é", area(1), absent)\n'


@pytest.fixture
def python(toys):
    toys.settings(forward=True)
    toys.write({"pyproject.toml": "", "lib.py": "é = 1; area = abs\n", "main.py": MAIN})
    return toys


def at(editor, path, line, character):
    return {"textDocument": {"uri": editor.uri(path)}, "position": {"line": line, "character": character}}


def published(editor, path):
    pushes = (each["params"] for each in list(editor.notifications) if each["method"].endswith("publishDiagnostics"))
    current = [
        each for each in pushes if (each["uri"], each.get("version")) == (editor.uri(path), editor.versions[path])
    ]
    return current[-1] if current else None


def test_off_by_default_and_on_by_option(toys):
    editor = toys.editor()
    editor.open("a.toy")
    assert "definitionProvider" not in editor.capabilities
    assert editor.start("textDocument/definition", at(editor, "a.toy", 1, 5)).exception(60).code == -32601
    assert not toys.script.heard("initialize")
    assert toys.client(options={"forward": True}).capabilities["definitionProvider"]


@pytest.mark.parametrize(("encoding", "call", "definition"), [("utf-16", 13, 7), ("utf-8", 16, 8), ("utf-32", 12, 7)])
def test_positions_are_in_the_editors_own_units(python, encoding, call, definition):
    editor = python.editor(encoding=encoding)
    editor.open("main.py")
    target = editor.request("textDocument/definition", at(editor, "main.py", 2, call))[0]
    assert (target["uri"], target["range"]["start"]["character"]) == (editor.uri("lib.py"), definition)
    references = editor.request(
        "textDocument/references", at(editor, "main.py", 2, call) | {"context": {"includeDeclaration": True}}
    )
    assert {"line": 2, "character": call} in [each["range"]["start"] for each in references]
    (error,) = wait_until(lambda: published(editor, "main.py"))["diagnostics"]
    assert error["range"]["start"] == {"line": 2, "character": call + 9}


def test_person_and_agent_share_one_server(python, agent):
    editor = python.editor()
    editor.open("main.py")
    editor.type("main.py", ", absent", "")
    assert wait_until(lambda: published(editor, "main.py"))["diagnostics"] == []
    assert "abs" in str(editor.request("textDocument/hover", at(editor, "main.py", 2, 14)))
    completions = editor.request("textDocument/completion", at(editor, "main.py", 2, 16))
    assert "area" in [item["label"] for item in completions["items"]]
    assert "area" in str(editor.request("workspace/symbol", {"query": "area"}))
    assert "area" in str(editor.request("textDocument/documentSymbol", {"textDocument": {"uri": editor.uri("lib.py")}}))
    agent.edit("lib.py", "SWAP 1:", "+other = 1")
    wait_until(lambda: published(editor, "main.py")["diagnostics"])
    assert len(python.pids(agent)) == 1
    editor.close_buffer("main.py")
    wait_until(lambda: editor.notifications[-1]["params"] == {"uri": editor.uri("main.py"), "diagnostics": []})


def test_rename_is_checked_and_carries_the_editors_versions(python):
    editor = python.editor()
    editor.open("main.py")
    editor.open("lib.py")
    editor.type("main.py", "\n\n", "\n")
    edit = editor.request("textDocument/rename", at(editor, "main.py", 1, 14) | {"newName": "size"})
    steps = edit.get("documentChanges") or [
        {"textDocument": {"uri": uri, "version": editor.versions[uri.rpartition("/")[2]]}, "edits": edits}
        for uri, edits in edit["changes"].items()
    ]
    assert editor.apply_edit({"edit": {"documentChanges": steps}})["applied"]
    assert editor.texts == {
        "main.py": MAIN.replace("\n\n", "\n").replace("area", "size"),
        "lib.py": "é = 1; size = abs\n",
    }
    with pytest.raises(Failure, match="keyword"):
        editor.request("textDocument/rename", at(editor, "main.py", 1, 14) | {"newName": "def"})


def test_code_actions_resolve_and_their_commands_commit(python):
    span = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 3}}
    change = {"textDocument": {"uri": "ROOT/a.toy", "version": 1}, "edits": [{"range": span, "newText": "let"}]}
    answers = {
        "textDocument/codeAction": [{"title": "Run", "command": "toy.fix"}, {"title": "Lazy", "data": 7}],
        "codeAction/resolve": {"title": "Lazy", "edit": {"documentChanges": [change]}},
    }
    python.script.set(answers=answers, edits=[{"changes": {"ROOT/a.toy": change["edits"]}}])
    editor = python.editor()
    editor.open("a.toy")
    editor.type("a.toy", "use", "eat")
    asked = {"textDocument": {"uri": editor.uri("a.toy")}, "range": span, "context": {"diagnostics": []}}
    run, lazy = editor.request("textDocument/codeAction", asked)
    assert editor.request("codeAction/resolve", lazy)["edit"]["documentChanges"][0]["textDocument"]["version"] == 2
    assert python.script.heard("codeAction/resolve")[0]["params"] == {"title": "Lazy", "data": 7}
    editor.request("workspace/executeCommand", run["command"])
    assert editor.texts["a.toy"] == "let apple\neat apple\n"
    assert editor.call("history", limit=1)["commits"][0]["tool"] == "lsp"


def test_bad_requests_and_failing_servers(python):
    python.write({"notes.txt": "apple\n"})
    editor = python.editor()
    assert editor.request("textDocument/hover", at(editor, "notes.txt", 0, 0)) is None
    for params in (None, [], {}, {"textDocument": {"uri": 4}}):
        assert editor.start("textDocument/hover", params).exception(60).code == -32602
    python.script.set(faults={"textDocument/diagnostic": "crash", "textDocument/hover": "crash"})
    assert editor.start("textDocument/hover", at(editor, "a.toy", 0, 0)).exception(60).reason == "server_failed"
    editor.open("a.toy")
    wait_until(lambda: any("out of marbles" in str(each) for each in editor.notifications))
    assert published(editor, "a.toy") is None


def test_capabilities_that_lsprotocol_does_not_know_do_not_fail_the_handshake(toys):
    capabilities = {
        "general": {"positionEncodings": ["utf-7", "utf-8"]},
        "workspace": {"symbol": {"symbolKind": {"valueSet": [27]}}},
        "textDocument": {"hover": {"contentFormat": ["html"]}},
    }
    params = {"rootUri": toys.root.as_uri(), "capabilities": capabilities, "trace": "compact"}
    assert toys.client(initialize=False).request("initialize", params)["capabilities"]["positionEncoding"] == "utf-8"
