"""The reference and the pin take a result's fields from its type. Here real replies are held to those types."""

import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from pillion.handlers.dispatch import result_type_of
from pillion.handlers.results.shapes import fields_of, objects_in, options_of
from pillion.handlers.tools.table import TOOLS
from support.gated import BAD, GOOD, Gated
from support.notebooks import code, notebook
from support.result_types import fields_met
from support.servers import switch_on

HISTORY = Path(__file__).parents[1] / "data" / "format-1" / "evolver" / "events.jsonl"
# By tool or nested type: what only a fault, a conflict, a recurring error or another language server brings.
NOT_MET = {
    "pillion/explore": "withoutVectors",
    "CandidateFields": "count errsig id",
    "CodeActionFields": "kind title",
    "DiagnosticsFields": "omitted",
    "MergeConflictFields": "against branch paths source",
    "RecurringErrorFields": "count errsig",
    "SessionFields": "todosProblem",
    "TodoFields": "checkFolder",
    "pillion/briefing": "todosProblem",
    "pillion/evolver": "path",
}
# It comes only if the language server misses the reply to a change.
MET_IF_SLOW = {("DiagnosticsFields", "reason")}


def files_and_search(project, call):
    call("find", query="app:2", limit=1)
    for tool, wanted in (("grep", {"pattern": "double"}), ("multiGrep", {"patterns": ["double"]})):
        call(tool, **wanted)
        call(tool, **wanted, output="count")
    project.write({"odd/long.txt": "x" * 2000 + " needle\n"})
    subprocess.run(["git", "init", "--quiet", project.root / "odd" / "nested"], check=True)
    project.write({"odd/nested/a.txt": "needle\n"})
    call("grep", pattern="needle")
    shutil.rmtree(project.root / "odd")
    call("outline", query="double")
    project.write(
        {"tests/test_far.py": "from far import far\nfar()\n", "far.py": "def near(): ...\ndef far(): near()\n"}
    )
    for query in ("", "doubling a value", "double", "near"):
        call("explore", query=query)
    call("status")
    broken = call("write", path="broken.py", content="x: int = y\n")
    call("lsp", action="diagnostics")
    call("undo", id=broken["commit"])
    call("grep", pattern="doubel")
    call("multiGrep", patterns=["doubel"])
    call("outline", path="app.py")
    call("lsp", action="diagnostics", path="app.py")
    about_a_name = ("definition", "typeDefinition", "implementation", "references", "incomingCalls", "outgoingCalls")
    for action in (*about_a_name, "hover", "codeAction"):
        call("lsp", action=action, path="app.py", line=1, symbol="double")
    call("undo", id=call("lsp", action="rename", symbol="double", newName="twice")["commit"])
    tag = call("write", path="a.txt", content="one\ntwo\nthree\n")["files"][0]["tag"]
    for tool in ("edit", "apply"):
        tag = call(tool, input=f"[a.txt#{tag}]\nCUT 1")["files"][0]["tag"]
    commit = call("replace", path="a.txt", old="three", new="four")["commit"]
    call("history", id=commit)
    call("history", id=commit, path="a.txt")
    call("restore", shown=call("read", path="a.txt")["shown"])
    call("ownTool", action="read", paths=["a.txt"])
    for tool in ("rescan", "status", "tools"):
        call(tool)


def moves_and_notebooks(project, call):
    files = {"odd/book.ipynb": notebook(code("def f():\n    needle()")), "odd/dot.png": b"\x89PNG\r\n\x1a\n\0"}
    project.write(files | {"odd/kit/a.txt": "a\n", "odd/notes.md": "See kit/a.txt.\n"})
    for tool, wanted in (("grep", {"pattern": "needle()"}), ("multiGrep", {"patterns": ["needle()"]})):
        call(tool, **wanted, mode="ast")
    call("grep", pattern="needle|pin")
    call("multiGrep", patterns=["needle|pin"])
    call("read", path="odd")
    call("read", path="odd/dot.png")
    call("read", paths=["odd/book.ipynb", "odd/missing"])
    tag = call("move", source="odd/kit", target="odd/box")["files"][0]["tag"]
    call("edit", input=f"[odd/box/a.txt#{tag}]\nMOVE odd/b.txt")
    call("apply", input=f"[odd/b.txt#{tag}]\nMOVE odd/c.txt")
    call("batch", requests=[{"method": "move", "params": {"source": "odd/c.txt", "target": "odd/d.txt"}}])
    call("diff", path="odd/d.txt")
    call("undo", path="odd/d.txt")
    shutil.rmtree(project.root / "odd")


def gates(project, call):
    call("route", prompt="Fix the doubling")
    call("structuralGate", reuse=True)
    for command in ("npm publish", "ls"):
        call("boundary", command=command)
    call("boundary", tool="read", arguments={"path": ".env"})
    call("approval", boundary="secrets", answer="yes", files=[".env"])
    call("protocol", kind="coding")
    call("answer", text="Done")
    call("event", name="turn_start")
    call("specGate", action="start", objective="Double", acceptanceCriteria=["It reads well", "It is short"])
    call("specGate", action="delta", delta="Less", deltaHandling="in-scope", drop=["2"])
    for action in ("snapshot", "list", "clear"):
        call("specGate", action=action)
    call("loopTransition", currentStep="code", nextStep="test")
    call("reportResearchGate", objective="Survey")
    call("check", name="test")
    call("check")
    project.client(session="other").call("write", path="b.txt", content="")
    project.write({"app.py": BAD})
    call("structuralGate")
    call("structuralGate", outcome="blocked", reason="It is wrong")
    call("route", prompt="Continue")
    call("structuralGate", reuse=True)
    project.write({"app.py": GOOD})
    call("sessions")
    call("modeScaffold", name="review", description="Reviewing", policy="Change nothing.")
    for action, params in {"status": {}, "list": {}, "overlay": {"name": "review"}, "set": {"name": "coding"}}.items():
        call("mode", action=action, **params)
    call("mode", action="remove", name="review")
    call("ulwHarness", action="start", objective="Port")
    call("ulwHarness", action="record", text="Begun", evidence="Output")
    call("ulwHarness", action="tmux-test", name="test")
    call("ulwHarness", action="status")


def memory(project, call):
    call("todo", action="add", text="Test", check="test")
    call("todo", action="update", id=1, text="Test it")
    call("todo", action="set_status", id=1, status="done")
    call("briefing")
    call("ledger", action="add", kind="risk", text="Overflow")
    call("memory", action="save", text="Two is even")
    call("sourceRegistry", action="add", url=str(project.root))
    for action in ("check", "watch", "adopt", "reject"):
        call("sourceRegistry", action=action, id=1)
    for action in ("due", "changed"):
        call("sourceRegistry", action=action)
    for tool in ("todo", "ledger", "memory", "sourceRegistry"):
        call(tool, action="list")
        call(tool, action="forget" if tool == "memory" else "remove", id=1)
    for tool in ("todo", "ledger"):
        call(tool, action="clear")


def lanes_and_jobs(project, call):
    project.commit()
    call("branchSwitchGuard", targetBranch="work", createIfMissing=True)
    owners = {"app": "app.py", "docs": "*.md", "notes": "notes.md"}
    call("parallelWorkPlan", items=[{"id": name, "files": [files]} for name, files in owners.items()])
    call("agentOrchestrator", action="start")
    call("worktreeManage", action="list")
    for action in ("plan", "create", "status", "handoff", "merge_ready", "remove"):
        call("worktreeManage", action=action, lane="app")
    call("agentOrchestrator", action="dispatch", lane="docs", wait=True)
    call("agentOrchestrator", action="activate_lane", lane="app")
    call("sessions")
    call("agentOrchestrator", action="update", status="verified")
    call("agentOrchestrator", action="deactivate_lane")
    call("integrationVerifier")
    for action in ("summarize", "close"):
        call("agentOrchestrator", action=action)
    call("agentOrchestrator", action="start", items=[{"id": "own", "files": ["own.txt"]}], group="own")
    call("agentOrchestrator", action="activate_lane", group="own")
    call("write", path="own.txt", content="")
    call("agentOrchestrator", action="run", group="own")
    call("structuralGate")
    call("agentOrchestrator", action="land", group="own")
    for action in ("log", "show", "diff", "blame"):
        call("git", action=action, path="app.py")
    call("subagent", task="Count", write=True)
    job = call("rlmQuery", prompt="Count")["job"]["id"]
    call("jobs", action="list")
    call("jobs", action="grep", text="pi")
    for action in ("cost", "show", "wait", "cancel", "absorb", "clean"):
        call("jobs", action=action, id=job)


def learning(project, call):
    for action in ("validate", "start", "status", "hint", "stop"):
        call("quests", action=action)
    call("dogfood", action="record", prompt="Count")
    call("event", name="session_end")
    for action in ("status", "weekly", "report", "queue"):
        call("dogfood", action=action)
    call("dogfood", action="explain", id=1)
    call("evolver", action="import", argument=str(HISTORY))
    for action in ("status", "show-digest", "run", "tail", "personality", "strategy", "disable", "enable"):
        call("evolver", action=action)


def declared_fields():
    """As `fields_met` names them."""
    found = set()
    for tool in TOOLS:
        kind = result_type_of(tool)
        for each in objects_in(kind):
            owner = tool.method if each in options_of(kind) else each.__name__
            found |= {(owner, field.name) for field in fields_of(each)}
    return found


def test_every_action_answers_with_its_declared_type(tmp_path):
    project, met, tried = Gated(tmp_path), set(), set()
    # In the place of a child agent: it leaves one file, and fails for want of a report.
    (tmp_path / "pi").write_text("#!/bin/sh\necho made > made.md\n")
    (tmp_path / "pi").chmod(0o755)
    switch_on(project, tmp_path, Path(sys.executable).parent)
    project.env |= {"HOME": str(tmp_path), "CHOCO_PI_IMPROVEMENT_MODE": "auto"}
    agent = project.client(session="tour")

    def call(tool, /, **params):
        result = agent.call(tool, **params)
        met.update(fields_met(f"pillion/{tool}", result))
        tried.add((f"pillion/{tool}", params.get("action")))
        return result

    try:
        for part in (files_and_search, moves_and_notebooks, gates, memory, lanes_and_jobs, learning):
            part(project, call)
    finally:
        project.close()
    untried = {(tool.method, action) for tool in TOOLS for action in tool.takes} - tried
    # ty does not format.
    assert untried == {("pillion/evolver", "promote"), ("pillion/lsp", "format")}
    assert {("choice", each) for each in ("publish", "partial", "failed", "on", "off")} <= met
    missing = defaultdict(list)
    for owner, name in sorted(declared_fields() - met - MET_IF_SLOW):
        missing[owner].append(name)
    assert {owner: " ".join(names) for owner, names in missing.items()} == NOT_MET
