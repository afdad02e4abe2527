"""Branches, worktrees and lanes on real git, with the test in the place of child agents."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.gated import BAD, GOOD, RUN_TEST, checks, python, unmet

ITEMS = [
    {"id": "app", "files": ["app.py"]},
    {"id": "docs", "files": ["*.md"]},
    {"id": "more", "files": ["more.py"], "dependsOn": ["app", "docs"]},
]


def lanes(agent, action="summarize", **params):
    return {each["items"][0]: each for each in agent.call("agentOrchestrator", action=action, **params)["lanes"]}


def worktree(agent, lane):
    return Path(agent.call("worktreeManage", action="create", lane=lane)["worktrees"][0]["path"])


def finish(agent, lane, files):
    folder = worktree(agent, lane)
    for path, text in files.items():
        (folder / path).write_text(text)
    lanes(agent, "update", lane=lane, status="verified")
    return folder


@pytest.fixture
def lead(own_gated):
    lead = own_gated.client(session="lead")
    yield lead
    own_gated.close_clients()
    for folder in own_gated.home.glob("state/*/worktrees/*"):
        own_gated.run("stop", folder=folder)


def test_a_switch_counts_only_when_it_is_real_and_its_files_are_not_blamed(own_gated, lead):
    own_gated.git("switch", "--quiet", "--create", "other")
    own_gated.write({"theirs.txt": "x\n"})
    own_gated.commit()
    own_gated.git("switch", "--quiet", "main")
    lead.call("route", kind="single-branch")
    lead.call("todo", action="add", text="No dirt", status="done", scope="project")
    assert lead.refusal("branchSwitchGuard", targetBranch="new").reason == "not_found"
    assert not lead.call("branchSwitchGuard", targetBranch="other", dryRun=True)["switched"]
    assert "requires branch_switch_guard" in unmet(lead.call("structuralGate"))
    assert lead.call("branchSwitchGuard", targetBranch="other")["switched"]
    verdict = lead.call("structuralGate")
    assert (verdict["verdict"], verdict["changed"]) == ("passed", [])
    assert lead.call("branchSwitchGuard", targetBranch="a;$(id)", createIfMissing=True, baseRef="main")["created"]
    assert (own_gated.git("branch", "--show-current"), "theirs.txt" in own_gated.tree()) == (b"a;$(id)\n", False)
    assert own_gated.run("branch-switch-guard", "main", "--dry-run").stdout.startswith("Dry run")


def test_a_switch_away_and_back_does_not_disown_committed_work(own_gated, lead):
    lead.call("specGate", objective="Mend", scope=["app.py"])
    lead.call("branchSwitchGuard", targetBranch="work", createIfMissing=True)
    own_gated.write({"notes.md": "two\n", "stray.txt": "x\n"})
    own_gated.commit()
    for branch, changed in [("main", []), ("work", ["notes.md", "stray.txt"])] * 2:
        lead.call("branchSwitchGuard", targetBranch=branch)
        verdict = lead.call("structuralGate")
        assert (verdict["changed"], verdict["changedByOthers"]) == (changed, [])
        assert ("outside the scope" in unmet(verdict)) == bool(changed)


def test_a_switch_never_forces(own_gated, lead, tmp_path):
    def obstacle(target, **params):
        refusal = lead.refusal("branchSwitchGuard", targetBranch=target, createIfMissing=True, **params)
        assert own_gated.git("branch", "--show-current") == b"main\n"
        return f"{refusal.reason}: {refusal.message}"

    for name in ("--force", "-", "a..b", "a b", "@{-1}", "HEAD", "", "a\0"):
        assert "blocked: " in obstacle(name)
    assert "not_found: " in obstacle("new", baseRef="--orphan")
    own_gated.git("worktree", "add", "--quiet", "-b", "held", str(tmp_path / "held"))
    assert "holds it" in obstacle("held")
    editor = own_gated.editor()
    editor.open("notes.md")
    editor.type("notes.md", "one", "two")
    assert "unsaved changes" in obstacle("new")
    editor.save("notes.md")
    assert "dirty (notes.md)" in obstacle("new")


def test_lanes_are_verified_built_upon_and_integrated(own_gated, lead):
    head = own_gated.git("rev-parse", "main")
    lead.call("route", kind="parallel-work")
    lead.call("specGate", objective="Three things")
    assert lead.call("parallelWorkPlan", items=ITEMS)["waves"] == [["lane-1", "lane-2"], ["lane-3"]]
    lanes(lead, "start", group="three")
    lead.call("worktreeManage", action="plan")
    assert lead.call("route")["missing"] == ["worktree_manage", "integration_verifier"]
    assert "verify that first" in lead.refusal("worktreeManage", action="create", lane="more").message

    (worktree(lead, "app") / "app.py").write_text(BAD)
    assert (
        "double(2) is not 4"
        in lead.refusal("agentOrchestrator", action="update", lane="app", status="verified").message
    )
    assert lanes(lead)["app"]["status"] == "failed"
    assert not lead.call("worktreeManage", action="merge_ready", lane="app")["ready"]
    folder = finish(lead, "app", {"app.py": "def double(n):\n    return n + n\n"})
    assert not folder.is_relative_to(own_gated.root)
    assert lead.call("worktreeManage", action="merge_ready", lane="app")["ready"]
    assert lead.call("integrationVerifier")["status"] == "partial"
    finish(lead, "docs", {"notes.md": "two\n"})
    assert "not integrated" in unmet(lead.call("structuralGate"))

    last = worktree(lead, "more")
    assert ((last / "notes.md").read_text(), "n + n" in (last / "app.py").read_text()) == ("two\n", True)
    assert "You may change: more.py" in lead.call("worktreeManage", action="handoff", lane="more")["text"]
    finish(lead, "more", {"more.py": "x = 1\n"})
    assert lead.call("integrationVerifier")["passed"]
    assert own_gated.git("diff", "--name-only", "main", "integration/three").split() == [
        b"app.py",
        b"more.py",
        b"notes.md",
    ]
    assert (own_gated.git("rev-parse", "main"), own_gated.git("status", "--porcelain")) == (head, b"")
    assert lead.call("structuralGate")["verdict"] == "passed"

    (folder / "app.py").write_text(BAD)
    assert lanes(lead)["app"]["status"] == "running"
    assert lead.call("structuralGate")["verdict"] == "failed"
    assert lead.call("agentOrchestrator", action="close")["status"] == "abandoned"
    assert json.loads(own_gated.text(".pi/agent-runs/three/manifest.json"))["status"] == "abandoned"


def test_a_lanes_worktree_is_a_workspace_that_guards_its_scope(own_gated, lead):
    own_gated.write({"sub/keep.txt": ""})
    own_gated.commit()
    lanes(lead, "start", items=ITEMS)
    folder = worktree(lead, "app")
    worker = own_gated.client(folder=folder / "sub")
    assert worker.call("status")["root"] == str(folder)
    assert worker.call("agentOrchestrator")["group"] == "run-1"
    for tool, params in (
        ("write", {"path": "../notes.md", "content": "x"}),
        ("replace", {"path": "../notes.md", "old": "one", "new": "x"}),
        ("edit", {"input": worker.patch("../app.py", "MOVE moved.py")}),
    ):
        assert worker.refusal(tool, **params).reason == "out_of_scope"
    worker.edit("../app.py", "INS.HEAD:", "+# Mine.")

    (folder / "notes.md").write_text("by shell\n")
    assert lanes(lead)["app"]["status"] == "blocked"
    assert "notes.md, outside its files" in unmet(worker.call("structuralGate"))
    assert lead.refusal("agentOrchestrator", action="update", lane="app", status="verified").reason == "out_of_scope"
    assert lead.refusal("agentOrchestrator", action="update", lane="app", files=["notes.md"]).reason == "conflict"
    worker.call("write", path="../notes.md", content="one\n", force=True)

    editor = own_gated.editor(folder=folder)
    editor.open("app.py")
    editor.type("app.py", "Mine", "Ours")
    assert "unsaved" in lead.refusal("agentOrchestrator", action="update", lane="app", status="verified").message
    editor.save("app.py")
    assert lanes(lead, "update", lane="app", status="verified")["app"]["changed"] == ["app.py"]


def test_a_lane_can_be_done_in_place(own_gated, lead):
    lanes(lead, "start", items=ITEMS[:2])
    lanes(lead, "activate_lane", lane="docs")
    assert lead.refusal("write", path="app.py", content=BAD).reason == "out_of_scope"
    own_gated.client().call("write", path="free.txt", content="Another session is not held.\n")
    lead.edit("notes.md", "SWAP 1:", "+two")
    assert lanes(lead, "update", status="verified")["docs"]["status"] == "verified"
    assert own_gated.git("diff", "--name-only", "main", "lane/run-1/lane-2") == b"notes.md\n"
    assert lead.call("sessions")["sessions"][0]["lane"] == {"group": "run-1", "id": "lane-2"}
    lead.call("agentOrchestrator", action="deactivate_lane")
    lead.call("write", path="app.py", content=BAD)


def test_a_lane_done_in_place_leaves_nothing_out_silently(own_gated, lead):
    own_gated.write({"earlier.txt": "Not the lane's.\n"})
    lanes(lead, "start", items=ITEMS[1:2])
    lanes(lead, "activate_lane")
    own_gated.write({"notes.md": "two\n"})
    assert "also saw earlier.txt" in lead.call("agentOrchestrator", action="update", status="verified")["text"]
    own_gated.write({"later.md": "more\n"})
    assert lanes(lead)["docs"]["status"] == "running"
    lanes(lead, "update", status="verified")
    assert own_gated.git("diff", "--name-only", "main", "lane/run-1/lane-1").split() == [b"later.md", b"notes.md"]
    assert lead.call("integrationVerifier")["passed"]
    own_gated.git("stash", "--quiet", "--include-untracked")
    assert lanes(lead)["docs"]["status"] == "integrated"
    lanes(lead, "close")

    lanes(lead, "start", items=ITEMS[1:2], baseRef="integration/run-1")
    assert "HEAD does not have" in lead.refusal("agentOrchestrator", action="activate_lane").message


def test_what_a_lanes_commit_cannot_hold_is_named(own_gated, lead):
    own_gated.write({".gitignore": "*.log\n", "a": "a file\n", "b/1": "in a folder\n"})
    own_gated.commit()
    lanes(lead, "start", items=[{"id": "all", "files": ["."]}])
    folder = worktree(lead, "all")
    script = "rm -r a b; mkdir a; git init -q new; touch a/1 b new/1 run.log"
    subprocess.run(script, shell=True, cwd=folder, check=True)
    verifying = {"action": "update", "lane": "all", "status": "verified"}
    assert lead.refusal("agentOrchestrator", **verifying).data["paths"] == ["new/"]
    shutil.rmtree(folder / "new/.git")
    assert "Git ignores run.log" in lead.call("agentOrchestrator", **verifying)["text"]
    assert lanes(lead)["all"]["changed"] == ["a", "a/1", "b", "b/1", "new/1"]
    assert lanes(lead)["all"]["status"] == "verified"

    own_gated.git("-C", str(folder), "switch", "--quiet", "--detach")
    own_gated.git("-C", str(folder), "rm", "--quiet", "b")
    own_gated.git("-C", str(folder), "commit", "--quiet", "--message", "On no branch")
    assert lanes(lead)["all"]["status"] == "running"


def test_lanes_that_pass_alone_and_fail_together_are_caught(own_gated, lead):
    own_gated.configure(checks(test=python("import glob; assert len(glob.glob('*.port')) < 2, 'one port, twice'")))
    lanes(lead, "start", items=[{"id": name, "files": [f"{name}.port"]} for name in "ab"])
    for name in "ab":
        finish(lead, name, {f"{name}.port": "80"})
    result = lead.call("integrationVerifier")
    assert (result["status"], "one port, twice" in result["text"]) == ("failed", True)
    assert {each["status"] for each in lanes(lead).values()} == {"verified"}


def test_a_merge_conflict_is_named(own_gated, lead):
    lanes(lead, "start", items=[{"id": name, "domains": [name]} for name in "ab"])
    for name in "ab":
        finish(lead, name, {"notes.md": f"{name}\n"})
    done = own_gated.run("integration-verifier")
    assert (done.returncode, "lane-2 conflicts with lane-1 in notes.md" in done.stdout) == (1, True)
    own_gated.write({"notes.md": "main\n"})
    own_gated.commit()
    assert lead.call("worktreeManage", action="merge_ready", lane="a")["conflicts"] == ["notes.md"]


def test_removing_a_worktree_deletes_no_work(own_gated, lead):
    own_gated.write({".gitignore": "*.secret\n"})
    own_gated.commit()

    def manage(action, **params):
        return lead.call("worktreeManage", action=action, branch="try/it", **params)

    def obstacle(**params):
        return lead.refusal("worktreeManage", action="remove", branch="try/it", **params).message

    folder = Path(manage("create")["worktrees"][0]["path"])
    (folder / "new.txt").write_text("work\n")
    assert "uncommitted changes (new.txt)" in obstacle(force=True)
    own_gated.git("-C", str(folder), "add", "--all")
    own_gated.git("-C", str(folder), "commit", "--quiet", "--message", "New")
    assert manage("status")["changed"] == ["new.txt"]
    (folder / "a.secret").write_text("key\n")
    assert "a.secret" in obstacle()
    manage("remove", force=True)
    assert (folder.exists(), own_gated.git("show", "try/it:new.txt")) == (False, b"work\n")
    assert "not made by Pillion" in lead.refusal("worktreeManage", action="remove", branch="main").message


def test_setup_runs_once_trusted_and_its_products_are_no_work(own_gated, lead):
    own_gated.write({"pillion.toml": "[lanes]\nsetup = ['touch', 'installed']\n"})
    own_gated.commit()
    own_gated.configure(checks(test=RUN_TEST, installed=["test", "-f", "installed"]))
    lanes(lead, "start", items=ITEMS[1:2])
    assert lead.refusal("worktreeManage", action="create").reason == "untrusted"
    assert "worktree setup: touch installed" in own_gated.run("trust", "--yes").stdout
    finish(lead, "docs", {"notes.md": "two\n"})
    assert lead.call("integrationVerifier")["passed"]
    assert own_gated.git("diff", "--name-only", "main", "integration/run-1") == b"notes.md\n"


def test_bad_groups_and_a_damaged_manifest(own_gated, lead):
    assert lead.refusal("agentOrchestrator").reason == "not_found"
    assert "`items`" in lead.refusal("agentOrchestrator", action="start").message
    for group in ("--all", "../up", "a b"):
        assert "`group`" in lead.refusal("agentOrchestrator", action="start", items=ITEMS, group=group).message
    lanes(lead, "start", items=[{"id": "--$(touch ran)", "description": "-m `id`", "files": ["notes.md"]}], group="g")
    finish(lead, "--$(touch ran)", {"notes.md": "two\n"})
    assert own_gated.git("log", "-1", "--format=%s", "lane/g/lane-1") == b"-m `id`\n"
    assert lead.refusal("agentOrchestrator", action="start", items=ITEMS, group="g").reason == "conflict"
    own_gated.write({(path := ".pi/agent-runs/g/manifest.json"): "{"})
    assert lead.refusal("agentOrchestrator", action="close").reason == "malformed"
    assert (own_gated.text(path), "cannot be used" in lead.call("sessions")["text"]) == ("{", True)


def test_a_lane_that_cannot_be_examined_fails_the_gate_and_traps_nobody(own_gated, lead):
    lanes(lead, "start", items=ITEMS[:1])
    folder = worktree(lead, "app")
    (Path((folder / ".git").read_text().removeprefix("gitdir: ").strip()) / "index").write_text("damaged")
    assert "the lanes of run-1 cannot be examined" in unmet(lead.call("structuralGate"))
    assert lead.call("structuralGate", outcome="blocked", reason="Git is broken")["mayStop"]
    assert "Git failed" in lead.call("agentOrchestrator", action="close")["text"]
    assert json.loads(own_gated.text(".pi/agent-runs/run-1/manifest.json"))["status"] == "abandoned"
    assert lead.call("structuralGate")["verdict"] == "passed"


def test_outside_git_it_says_what_is_missing(own_gated):
    subprocess.run(["rm", "-rf", own_gated.root / ".git"], check=True)
    agent = own_gated.client()
    assert "git init" in agent.refusal("agentOrchestrator", action="start", items=ITEMS).message
    assert agent.call("structuralGate")["verdict"] == "passed"
    assert agent.call("sessions")["worktrees"] == []


def test_a_manifest_is_not_written_through_a_link(own_gated, lead):
    own_gated.write({"src/lib.py": "", ".pi/settings.json": "{}"})
    (own_gated.root / ".pi/agent-runs").symlink_to("../src")
    assert lead.refusal("agentOrchestrator", action="start", items=ITEMS).reason == "outside_workspace"
    assert [path.name for path in (own_gated.root / "src").iterdir()] == ["lib.py"]


def test_a_lane_whose_worktree_was_removed_is_activated_in_a_new_one(own_gated, lead):
    own_gated.run("agent-orchestrator", "start", "Write it down", "--items", json.dumps(ITEMS[1:2]))
    worktree(lead, "docs")
    lead.call("worktreeManage", action="remove", lane="docs")
    reply = lead.call("agentOrchestrator", action="activate_lane", lane="docs")
    folder = reply["lanes"][0]["worktree"]
    assert f"you may change only its files, in {folder}." in reply["text"]
    (Path(folder) / "notes.md").write_text("two\n")
    assert "verified; changed notes.md" in own_gated.run("agent-orchestrator", "update", "docs", "verified").stdout
    assert lead.refusal("agentOrchestrator", lane="").reason == "not_found"
    assert "run-1 (abandoned)" in own_gated.run("agent-orchestrator", "close", "run-1").stdout


def test_a_lane_that_failed_in_place_is_advised_a_call_that_works(own_gated, lead):
    lanes(lead, "start", items=ITEMS[:1])
    lanes(lead, "activate_lane")
    own_gated.write({"app.py": BAD})
    lead.refusal("agentOrchestrator", action="update", status="verified")
    advised = json.loads(lead.call("agentOrchestrator")["next"].removeprefix("agent_orchestrator "))
    own_gated.write({"app.py": f"{GOOD}# Mended.\n"})
    assert lanes(lead, **advised)["app"]["status"] == "verified"


def test_receipt_does_not_verify_a_lane_whose_generated_code_has_changed_since(own_gated, lead):
    own_gated.configure(checks(test=["sh", "-c", "! test -s generated/lib.py"]))
    lead.call("parallelWorkPlan", items=ITEMS)
    lanes(lead, "start", group="three")
    (own_gated.root / ".git/info").mkdir(exist_ok=True)
    (own_gated.root / ".git/info/exclude").write_text("generated\n")
    folder = finish(lead, "app", {"app.py": "def double(n):\n    return n + n\n"})
    # So that there is work to verify, for whose content a receipt exists.
    (folder / "app.py").write_text(GOOD)
    lanes(lead, "update", lane="app", status="verified")
    (folder / "app.py").write_text("def double(n):\n    return n + n\n")
    (folder / "generated").mkdir()
    (folder / "generated/lib.py").write_text("broken")
    refusal = lead.refusal("agentOrchestrator", action="update", lane="app", status="verified")
    assert refusal.data["receipt"]["passed"] is False
