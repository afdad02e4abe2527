"""Running and landing lanes on real git. Each child is a shell script in Pi's place."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support.client import TIMEOUT_SECONDS, wait_until
from support.gated import BAD, GOOD, checks, python, unmet

USAGE = {"input": 1, "output": 1, "cacheRead": 0, "cacheWrite": 0, "cost": {"total": 0}}
ANSWER = {"role": "assistant", "provider": "a", "model": "b", "usage": USAGE, "stopReason": "stop"}
END = json.dumps({"type": "message_end", "message": ANSWER | {"content": [{"type": "text", "text": "All done."}]}})
# It runs the last part of its prompt that follows `RUN`.
CHILD = f"""#!/bin/sh
sh -c "$(sed -n 's/.*RUN //p' | tail -n 1)" && echo '{END}'
"""
LINES = "".join(f"{number}\n" for number in range(1, 10))
THREE = {
    "app.py": "echo '# Mine.' >> app.py",
    "lines.txt": "sed -i 's/^1$/one/' lines.txt",
    "more.py": "grep -q Mine app.py && echo 'x = 1' > more.py",
}


def wrap(project, name, script):
    program = project.home.parent / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(script)
    program.chmod(0o755)


@pytest.fixture
def repo(own_gated):
    wrap(own_gated, "pi", CHILD)
    own_gated.env["PATH"] = f"{own_gated.home.parent / 'bin'}{os.pathsep}{own_gated.env['PATH']}"
    own_gated.write({"lines.txt": LINES, ".gitignore": "*.secret\n"})
    own_gated.commit()
    return own_gated


@pytest.fixture
def lead(repo):
    return repo.client(session="lead")


def act(agent, action, **params):
    return agent.call("agentOrchestrator", action=action, **params)


def start(agent, scripts):
    items = [{"id": path, "files": [path], "description": f"RUN {script}"} for path, script in scripts.items()]
    for item in items:
        item["dependsOn"] = ["app.py"] if item["id"] == "more.py" else []
    act(agent, "start", items=items)


def integrated(agent, scripts=None):
    start(agent, scripts or {"lines.txt": THREE["lines.txt"]})
    result = act(agent, "run")
    assert result["integration"] == "passed", result["text"]
    return result


def statuses(result):
    return [each["status"] for each in result["lanes"]]


def state_of(repo):
    files = {path: data for path, data in repo.tree().items() if not path.startswith(".pi/")}
    return files, repo.git("rev-parse", "HEAD"), repo.git("ls-files", "--stage")


def refused(repo, agent):
    before = state_of(repo)
    refusal = agent.refusal("agentOrchestrator", action="land")
    assert state_of(repo) == before
    return refusal


def leftovers(repo):
    return repo.git("worktree", "list").count(b"\n") - 1, repo.git("branch", "--format=%(refname:short)").split()


def test_one_call_runs_three_lanes_and_one_lands_them(repo, lead):
    before = state_of(repo)
    result = integrated(lead, THREE)
    assert (statuses(result), result["failed"], state_of(repo)) == (["integrated"] * 3, False, before)
    assert (result["text"].count("All done."), json.loads(result["next"].partition(" ")[2])["action"]) == (3, "land")
    tip = repo.git("rev-parse", "integration/run-1")

    result = act(lead, "land")
    assert (result["status"], result["failed"], result["kept"]) == ("landed", False, [])
    assert (repo.git("rev-parse", "main"), repo.git("status", "--porcelain")) == (tip, b"")
    assert (repo.text("more.py"), repo.text("app.py"), leftovers(repo)) == (
        "x = 1\n",
        f"{GOOD}# Mine.\n",
        (0, [b"main"]),
    )
    assert len(list(repo.home.glob("state/" + "?" * 16))) == 1
    assert lead.call("structuralGate")["verdict"] == "passed"
    assert repo.run("agent-orchestrator", "land").returncode == 0
    assert lead.refusal("agentOrchestrator", action="run").reason == "blocked"


@pytest.mark.parametrize("way", ["land", "land beside a file of the person's", "merge"])
def test_the_verdict_says_where_the_work_is_and_landing_does_not_revoke_it(repo, lead, way):
    def standing():
        (session,) = (each for each in lead.call("sessions")["sessions"] if each["name"] == "lead")
        return session["verdict"], session["outdated"], session["revoked"]

    repo.write({"mine.txt": ""} if "beside" in way else {})
    lead.call("route", prompt="Do these three in parallel")
    integrated(lead, THREE)
    verdict = lead.call("structuralGate")
    assert verdict["work"] == [{"group": "run-1", "branch": "integration/run-1", "landed": False}]
    assert "integration/run-1" in verdict["text"]
    if way == "merge":
        repo.git("merge", "--quiet", "--ff-only", "integration/run-1")
    else:
        act(lead, "land")
    assert standing() == ("passed", False, [])
    if way == "merge":
        repo.write({"more.py": "x = 2\n"})
        assert standing()[1]
        return
    verdict = lead.call("structuralGate", reuse=True)
    assert (verdict["verdict"], verdict["work"]) == ("passed", [{"group": "run-1", "branch": "main", "landed": True}])


def test_work_that_has_yet_to_land_is_held_to_the_scope(repo, lead):
    lead.call("specGate", objective="Mend the app", scope=["app.py"])
    start(lead, {"lines.txt": THREE["lines.txt"]})
    editor = repo.editor()
    editor.open("notes.md")
    editor.type("notes.md", "one", "the person's")
    editor.save("notes.md")
    repo.commit()
    act(lead, "run")
    assert unmet(lead.call("structuralGate")).startswith("lines.txt changed outside the scope")
    lead.call("specGate", action="delta", delta="It is needed", deltaHandling="in-scope", scope=["lines.txt"])
    assert lead.call("structuralGate")["verdict"] == "passed"
    lead.call("specGate", objective="A later task", scope=["notes.md"])
    assert lead.call("structuralGate")["verdict"] == "passed"


def test_a_run_goes_on_past_a_failure_and_tries_a_lane_again_when_told(repo, lead):
    start(lead, THREE | {"app.py": "sed -i 's/2 \\*/3 */' app.py"})
    done = repo.run("agent-orchestrator", "run", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, statuses(result)) == (1, ["failed", "verified", "planned"])
    assert "double(2) is not 4" in result["text"]
    assert refused(repo, lead).reason == "blocked"
    assert (statuses(act(lead, "run")), len(lead.call("jobs")["jobs"])) == (statuses(result), 2)
    result = act(lead, "run", lane="app.py", note=f"RUN git checkout app.py; {THREE['app.py']}")
    assert statuses(result) == ["integrated"] * 3


def test_a_run_starts_no_child_whose_work_could_not_be_verified(repo, lead):
    start(lead, THREE)
    repo.configure("")
    assert (lead.refusal("agentOrchestrator", action="run").reason, lead.call("jobs")["jobs"]) == ("blocked", [])


def test_a_run_shows_progress_and_goes_on_after_it_was_cancelled(repo, lead):
    go = repo.home / "go"
    start(lead, THREE | {"app.py": f"echo '# Mine.' >> app.py; until test -e {go}; do sleep 0.05; done"})
    running = lead.start("pillion/agentOrchestrator", {"action": "run", "workDoneToken": 1})
    watcher = repo.client()

    def progress():
        return [each["progress"] for each in act(watcher, "summarize", housekeeping=True)["lanes"]]

    wait_until(lambda: progress() == ["starting", "verified", "waits for app.py"])
    wait_until(lambda: any("more.py: waits for app.py 1/4" in str(each) for each in lead.notifications))
    app = Path(act(watcher, "summarize")["lanes"][0]["worktree"], "app.py")
    wait_until(lambda: "Mine" in app.read_text())
    lead.notify("$/cancelRequest", {"id": running.id})
    assert running.exception(TIMEOUT_SECONDS).reason == "blocked"
    assert act(watcher, "summarize", wait=True)["lanes"][0]["job"]["state"] == "cancelled"
    go.touch()
    assert (act(lead, "run")["integration"], app.read_text().count("Mine")) == ("passed", 2)


def test_what_is_uncommitted_stays_so(repo, lead):
    integrated(lead)
    repo.write({"lines.txt": LINES.replace("9", "nine"), "staged.txt": "staged\n", "new.txt": "new\n"})
    repo.git("add", "staged.txt")
    editor = repo.editor()
    editor.open("notes.md")
    editor.type("notes.md", "one", "typed")
    assert not act(lead, "land")["failed"]
    assert repo.git("status", "--porcelain") == b" M lines.txt\nA  staged.txt\n?? new.txt\n"
    assert repo.text("lines.txt") == LINES.replace("9", "nine").replace("1", "one")
    assert repo.git("show", "HEAD:lines.txt").decode() == LINES.replace("1", "one")
    assert lead.call("status")["unsaved"] == ["notes.md"]


def test_what_stands_in_the_way_is_named_and_nothing_changes(repo, lead):
    integrated(lead, {"lines.txt": THREE["lines.txt"], "a.secret": "echo theirs > a.secret; git add -f a.secret"})
    repo.write({"lines.txt": LINES.replace("1", "mine"), "a.secret": "mine\n"})
    assert refused(repo, lead).data["paths"] == ["a.secret", "lines.txt"]
    (repo.root / "a.secret").unlink()
    repo.git("add", "lines.txt")
    repo.write({"lines.txt": LINES})
    assert refused(repo, lead).data["paths"] == ["lines.txt"]
    repo.git("reset", "--quiet")

    editor = repo.editor()
    editor.open("lines.txt")
    editor.type("lines.txt", "9", "nine")
    assert refused(repo, lead).data["paths"] == ["lines.txt"]
    editor.save("lines.txt")
    for name, reason in ("index.lock", "io"), ("MERGE_HEAD", "blocked"):
        (repo.root / ".git" / name).touch()
        assert refused(repo, lead).reason == reason
        (repo.root / ".git" / name).unlink()
    repo.git("switch", "--quiet", "--create", "other")
    assert refused(repo, lead).reason == "blocked"
    repo.git("switch", "--quiet", "main")
    assert act(lead, "land")["status"] == "landed"


def test_a_branch_that_has_moved_is_merged_and_checked_first(repo, lead):
    integrated(lead)
    for files, outcome in ({"app.py": BAD}, "failed"), ({"app.py": GOOD, "lines.txt": "other\n"}, "conflict"):
        repo.write(files)
        repo.commit()
        before, result = state_of(repo), act(lead, "land")
        assert (result["integration"], result["failed"], state_of(repo)) == (outcome, True, before)
    repo.write({"lines.txt": f"{LINES}10\n"})
    repo.commit()
    mine = repo.git("rev-parse", "HEAD").strip()
    assert act(lead, "land")["status"] == "landed"
    repo.git("merge-base", "--is-ancestor", mine, "main")
    assert (repo.text("lines.txt"), repo.git("status", "--porcelain")) == (f"one{LINES[1:]}10\n", b"")


def test_a_commit_that_the_person_has_dropped_is_not_brought_back(repo, lead):
    start(lead, {"lines.txt": THREE["lines.txt"]})
    repo.write({"dropped.txt": ""})
    repo.commit()
    act(lead, "run")
    for _ in ("made since the start", "the base itself"):
        dropped = repo.git("rev-parse", "--short=10", "HEAD").decode().strip()
        repo.git("reset", "--quiet", "--hard", "HEAD~")
        assert dropped in refused(repo, lead).message


def test_a_commit_made_while_the_checks_run_is_kept(repo, lead):
    integrated(lead)
    once = repo.home / "once"
    commit = f"git -C {repo.root} -c user.name=a -c user.email=a@b commit -q --allow-empty -m Meanwhile"
    repo.configure(checks(test=["sh", "-c", f"test -e {once} || (touch {once}; {commit})"]))
    assert act(lead, "land")["status"] == "landed"
    assert (b"Meanwhile" in repo.git("log", "main"), repo.git("status", "--porcelain")) == (True, b"")


@pytest.mark.parametrize("step", ["read-tree -m", "update-ref -m Pillion landed", "worktree remove", "update-ref -d"])
def test_a_landing_that_is_killed_is_finished_by_the_next(repo, lead, step):
    integrated(lead)
    repo.write({"lines.txt": LINES.replace("9", "nine")})
    wrap(
        repo, "git", f'#!/bin/sh\ncase "$*" in *"{step}"*) kill -9 $PPID; exit;; esac\nexec {shutil.which("git")} "$@"'
    )
    assert repo.run("agent-orchestrator", "land").returncode == 1
    assert leftovers(repo) != (0, [b"main"])
    (repo.home.parent / "bin/git").unlink()
    assert act(repo.client(), "land")["status"] == "landed"
    assert repo.text("lines.txt") == LINES.replace("9", "nine").replace("1", "one")
    assert repo.git("show", "HEAD:lines.txt").decode() == LINES.replace("1", "one")
    assert (repo.git("status", "--porcelain"), leftovers(repo)) == (b" M lines.txt\n", (0, [b"main"]))


def test_every_kind_of_change_lands_as_a_checkout_would_make_it(repo, lead):
    files = {
        ".gitattributes": "*.txt eol=crlf\n",
        "a": "a\n",
        "b/1": "1\n",
        "gone/1": "1\n",
        "run.sh": "",
        "far/1": "1\n",
    }
    repo.write(files)
    repo.commit()
    script = (
        "rm -r a b gone; mkdir a sub; echo 1 > a/1; echo b > b; chmod +x run.sh; ln -s run.sh link; echo 2 > far/1;"
        "head -c 9 /dev/zero > 'é blob'; echo ten >> lines.txt; echo new > new.txt; git -C sub init -q;"
        "git -C sub -c user.name=a -c user.email=a@b commit -q --allow-empty -m a; git add sub"
    )
    integrated(lead, {".": script})
    repo.git("update-index", "--skip-worktree", "far/1")
    shutil.rmtree(repo.root / "far")
    assert act(lead, "land")["status"] == "landed"
    assert (repo.git("status", "--porcelain"), repo.bytes("new.txt")) == (b"", b"new\r\n")
    assert (os.readlink(repo.root / "link"), os.access(repo.root / "run.sh", os.X_OK)) == ("run.sh", True)
    assert ((repo.root / "gone").exists(), (repo.root / "far").exists(), repo.text("a/1")) == (False, False, "1\n")


def test_tidying_keeps_whatever_holds_more_work(repo, lead):
    result = integrated(lead, {"lines.txt": f"{THREE['lines.txt']}; touch a.secret"})
    lane = Path(result["lanes"][0]["worktree"])
    repo.git("merge", "--quiet", "--ff-only", "integration/run-1")
    act(lead, "close")
    together = lane.with_name("integration+run-1")
    repo.git("-C", together, "commit", "--quiet", "--allow-empty", "--message", "Later")
    assert (len(act(lead, "land")["kept"]), (lane / "a.secret").exists()) == (2, True)
    (lane / "lines.txt").write_text("later\n")
    act(lead, "land", force=True)
    assert (lane / "lines.txt").read_text() == "later\n"
    repo.git("-C", lane, "checkout", "--quiet", "lines.txt")
    act(lead, "land", force=True)
    assert leftovers(repo) == (0, [b"integration/run-1", b"main"])


def test_a_lane_done_in_place_lands_on_a_detached_head(repo, lead):
    repo.git("switch", "--quiet", "--detach")
    start(lead, {"notes.md": "", "lines.txt": THREE["lines.txt"]})
    act(lead, "activate_lane", lane="notes.md")
    lead.edit("notes.md", "SWAP 1:", "+two")
    assert act(lead, "run")["integration"] == "passed"
    assert act(lead, "land")["kept"] == []
    assert (repo.git("show", "HEAD:notes.md"), repo.git("status", "--porcelain")) == (b"two\n", b"")
    assert repo.git("rev-parse", "HEAD") == repo.git("rev-parse", "integration/run-1")


def test_checks_that_fail_only_with_what_is_uncommitted_are_told(repo, lead):
    repo.configure(checks(test=python("import glob; assert len(glob.glob('*.port')) < 2, 'one port, twice'")))
    integrated(lead, {"a.port": "touch a.port"})
    repo.write({"b.port": ""})
    assert lead.call("structuralGate")["verdict"] == "passed"
    result = act(lead, "land")
    assert (result["status"], result["failed"], "one port, twice" in result["text"]) == ("landed", True, True)
    assert lead.call("sessions")["sessions"][0]["revoked"] == ["a.port"]


def test_a_lanes_change_to_a_secret_file_lands_on_the_persons_word(repo, lead):
    lead.call("route", prompt="Split this across agents")
    integrated(lead, {"prod.env": "echo K=1 > prod.env"})
    before = state_of(repo)
    assert lead.refusal("agentOrchestrator", action="land").reason == "blocked"
    assert (state_of(repo), lead.call("structuralGate", reuse=True)["verdict"]) == (before, "blocked")
    lead.call("route", prompt="yes")
    act(lead, "land")
    assert (repo.git("show", "HEAD:prod.env"), repo.text("prod.env")) == (b"K=1\n", "K=1\n")
