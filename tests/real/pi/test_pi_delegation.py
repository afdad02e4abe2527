"""Child agents and lanes: real Pi, git and jj."""

import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import install_jj
from real.pi.children import Children, processes_of, says
from real.pi.driver import PiHome
from real.pi.scripted_model import DOLLARS_PER_ANSWER, ScriptedModel
from support.client import PILLION, TIMEOUT_SECONDS, wait_until
from support.daemon_faults import kill_daemon
from support.gated import GOOD, Gated, checks, python, unmet

BIN = Path(PILLION).parent


@pytest.fixture
def model():
    model = ScriptedModel(text_only=("main", "child", "wise"))
    yield model
    model.close()


@pytest.fixture
def children(model):
    children = Children(model)
    children.scripts["hello"] = says("Hello.")

    @children.script
    def sleeper(_):
        yield "bash", {"command": 'touch "$PILLION_HOME/asleep"; sleep 600'}

    return children


@pytest.fixture
def repo(tmp_path, model, installed_pi):
    """Its clients have Pi on their PATH."""
    repo = Gated(tmp_path)
    repo.pi = PiHome(tmp_path, repo, model, installed_pi)
    repo.pi.env |= {"RLM_CHILD_MODEL": "mock/child", "JJ_USER": "Test", "JJ_EMAIL": "test@example.invalid"}
    repo.env = repo.pi.env
    yield repo
    repo.pi.close()
    repo.close()


def rlm(repo, *words, command="rlm_query", input=None, **variables):
    given = {"stdin": subprocess.DEVNULL} if input is None else {"input": input}
    env = repo.env | variables
    return subprocess.run(
        [BIN / command, *words],
        cwd=repo.root,
        env=env,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        **given,
    )


def start(repo, prompt, **variables):
    return json.loads(rlm(repo, "--async", prompt, **variables).stdout)


def ended(job):
    wait_until(Path(job["sentinel"]).exists)
    assert processes_of(job["job_id"]) == []
    return int(Path(job["sentinel"]).read_text()), Path(job["output"]).read_text()


def lanes(agent, action="summarize", **params):
    return {each["items"][0]: each for each in agent.call("agentOrchestrator", action=action, **params)["lanes"]}


def test_three_lanes_are_run_in_sight_and_landed(repo, children, open_terminal):
    both_at_work, go = threading.Barrier(2, timeout=TIMEOUT_SECONDS), repo.home / "go"

    @children.script
    def code(_):
        both_at_work.wait()
        assert "out_of_scope" in (yield "write", {"path": "notes.md", "content": "mine\n"})
        yield "write", {"path": "app.py", "content": f"{GOOD}\n\ndef triple(n):\n    return 3 * n\n"}
        yield "bash", {"command": 'until test -e "$PILLION_HOME/go"; do sleep 0.1; done'}
        return "Added triple."

    @children.script
    def docs(_):
        both_at_work.wait()
        yield "replace", {"path": "notes.md", "old": "one", "new": "triple is there"}

    @children.script
    def use(_):
        assert "def triple" in (yield "read", {"path": "app.py"})
        assert "triple is there" in (yield "read", {"path": "notes.md"})
        assert "whoever leads" in (yield "bash", {"command": "pillion agent-orchestrator land"})
        yield "write", {"path": "use.py", "content": "from app import triple\n"}

    pi = open_terminal(repo.pi)
    pi.prompt("Implement the three parts in parallel")
    pi.use("spec_gate", objective="Add triple")
    items = [
        {"id": "code", "description": "play:code", "files": ["app.py"]},
        {"id": "docs", "description": "play:docs", "files": ["*.md"]},
        {"id": "use", "description": "play:use", "files": ["use.py"], "dependsOn": ["code", "docs"]},
    ]
    assert "3 lanes in 2 waves" in pi.use("parallel_work_plan", items=items)
    pi.use("agent_orchestrator", action="start")
    running = pi.begin(("agent_orchestrator", {"action": "run"}))
    pi.screen("s · bash until test")
    pi.screen("docs verified use waits for code")
    go.touch()
    assert "Its report: Added triple." in pi.results(running)[0]
    assert (repo.git("status", "--porcelain"), repo.text("notes.md")) == (b"", "one\n")
    assert "Landed run-1 on main" in pi.use("agent_orchestrator", action="land")
    pi.request.say("All three are on main.")
    screen = pi.screen("verdict: passed")
    assert ("Warning" in screen, "sent the agent back" in screen) == (False, False), screen
    assert f"${len(repo.pi.model.requests) * DOLLARS_PER_ANSWER:.3f}" in screen
    assert repo.git("ls-files").split() == [b"app.py", b"check_app.py", b"notes.md", b"use.py"]
    assert (repo.git("status", "--porcelain"), repo.git("branch")) == (b"", b"* main\n")


def test_escape_stops_a_run_and_the_person_lands_the_next(repo, children):
    @children.script
    def slow(_):
        yield (
            "bash",
            {"command": 'echo two > notes.md; cd "$PILLION_HOME"; test -e asleep || (touch asleep; sleep 600)'},
        )

    pi = repo.pi.start()
    assert pi.reply_to("lanes land") == "No lanes have been started."
    pi.prompt("Do this in parallel lanes")
    pi.call("agent_orchestrator", action="start", items=[{"id": "a", "description": "play:slow", "files": ["*.md"]}])
    pi.begin(("agent_orchestrator", {"action": "run"}))
    wait_until((repo.home / "asleep").exists)
    pi.command("abort")
    job = lanes(repo.client(), wait=True)["a"]["job"]
    assert (job["state"], processes_of(job["id"])) == ("cancelled", [])
    pi.prompt("Go on")
    assert "Integration passed" in pi.call("agent_orchestrator", action="run")
    pi.finish()
    wait_until(lambda: "integration/run-1" in pi.notices[-1])
    assert pi.reply_to("lanes lnad").startswith("Usage")
    assert "/lanes land" in pi.reply_to("lanes")
    assert "Landed run-1 on main" in pi.reply_to("lanes land")
    (session,) = (each for each in repo.client().call("sessions")["sessions"] if each["verdict"])
    assert (repo.text("notes.md"), session["verdict"], session["outdated"]) == ("two\n", "passed", False)


def test_the_person_is_asked_before_their_command_lands_a_secret_file(repo, children, open_terminal):
    @children.script
    def keeper(_):
        yield "bash", {"command": "python3 -c \"open('prod' + '.env', 'w').write('K=1')\""}

    terminal = open_terminal(repo.pi)
    terminal.prompt("Do this in parallel lanes")
    items = [{"id": "a", "description": "play:keeper", "files": ["prod.env"]}]
    terminal.use("agent_orchestrator", action="start", items=items)
    assert "Integration passed" in terminal.use("agent_orchestrator", action="run")
    terminal.request.say("Done.")
    terminal.screen("/lanes land run-1")
    for keys, outcome in (["Enter"], "Nothing was landed."), (["Down", "Enter"], "Landed run-1 on main"):
        assert not (repo.root / "prod.env").exists()
        terminal.enter("/lanes land")
        terminal.screen("It changes secret files. prod.env")
        terminal.press(*keys)
        terminal.screen(outcome)
    assert repo.git("show", "HEAD:prod.env") == b"K=1"


@pytest.mark.parametrize(("files", "status", "said"), [("ab", "failed", "two ports"), ("cc", "conflict", "c.port")])
def test_children_whose_work_does_not_go_together(repo, children, files, status, said):
    repo.configure(checks(test=python("import glob; assert len(glob.glob('*.port')) < 2, 'two ports'")))

    @children.script
    def port(request):
        number = int(request.text("user").partition("play:port-")[2][0])
        yield "write", {"path": f"{files[number]}.port", "content": f"{number}\n"}

    lead = repo.client()
    lanes(lead, "start", items=[{"id": f"p{n}", "description": f"play:port-{n}", "domains": [str(n)]} for n in (0, 1)])
    for lane in lanes(lead, "dispatch", wait=True):
        assert lanes(lead, "update", lane=lane, status="verified")[lane]["status"] == "verified"
    result = lead.call("integrationVerifier")
    assert (result["status"], said in result["text"]) == (status, True)
    assert "not integrated" in unmet(lead.call("structuralGate"))


def test_a_lanes_child_may_give_up_but_not_lead_and_one_that_hangs_can_be_stopped(repo, children):
    @children.script
    def quitter(_):
        for words in ("update --files more.py", "update sleeper --status failed", "close"):
            assert "whoever leads" in (yield "bash", {"command": f"pillion agent-orchestrator {words}"})
        assert "wait for ever" in (yield "bash", {"command": "pillion agent-orchestrator summarize --wait"})
        yield "bash", {"command": "pillion agent-orchestrator update --status blocked --note 'it needs more.py'"}
        return "I gave up."

    lead = repo.client()
    lanes(
        lead, "start", items=[{"id": id, "description": f"play:{id}", "files": [id]} for id in ("quitter", "sleeper")]
    )
    lanes(lead, "dispatch")
    lane = lanes(lead, lane="quitter", wait=True)["quitter"]
    assert (lane["status"], lane["reason"], lane["job"]["state"]) == ("blocked", "it needs more.py", "done"), lane
    wait_until(lambda: "Now: bash touch" in lead.call("agentOrchestrator")["text"])
    job = lanes(lead, "update", lane="sleeper", status="failed")["sleeper"]["job"]
    assert (job["state"], processes_of(job["id"])) == ("cancelled", [])


@pytest.mark.parametrize("named", [{"RLM_TRACE_ID": "--tree; $(id)"}, {"PILLION_SESSION": "one-agent"}])
def test_of_six_calls_made_at_once_exactly_two_run(repo, children, model, named):
    with ThreadPoolExecutor(6) as threads:
        calls = list(threads.map(lambda n: rlm(repo, f"play:hello-{n}", RLM_MAX_CALLS="2", **named), range(6)))
    assert sorted((each.returncode, each.stdout) for each in calls) == [(0, "Hello.\n")] * 2 + [(1, "")] * 4
    assert (sum("RLM_MAX_CALLS" in each.stderr for each in calls), len(model.requests)) == (4, 2)
    cost = json.loads(rlm(repo, "--json", command="rlm_cost").stdout)
    assert (cost["calls"], cost["cost"]) == (2, 2 * DOLLARS_PER_ANSWER)


def test_the_budget_holds_for_async_siblings(repo, children, model):
    @children.script
    def spender(_):
        while True:
            yield "bash", {"command": "sleep 0.3"}

    limits = {"RLM_TRACE_ID": "t", "RLM_BUDGET": str(5 * DOLLARS_PER_ANSWER)}
    jobs = [start(repo, f"play:spender-{n}", **limits) for n in range(2)]
    assert all(code == 1 and "RLM_BUDGET" in output for code, output in map(ended, jobs))
    assert 5 <= len(model.requests) <= 7
    assert "RLM_BUDGET" in rlm(repo, "play:hello", RLM_TRACE_ID="t", RLM_BUDGET="100").stderr


def test_the_deadline_holds_for_the_whole_tree(repo, children):
    limits = {"RLM_TRACE_ID": "t", "RLM_TIMEOUT": "6"}
    early = start(repo, "play:sleeper-1", **limits)
    waited = rlm(repo, "play:sleeper-2", **limits)
    assert (waited.returncode, "RLM_TIMEOUT" in waited.stderr, ended(early)[0]) == (124, True, 124)
    assert rlm(repo, "play:hello", **limits).returncode == 124


def test_recursion_stops_at_its_depth_whatever_a_child_claims(repo, children):
    @children.script
    def upper(request):
        assert "rlm_query" in request.tools
        return (yield "rlm_query", {"prompt": "play:lower"})

    @children.script
    def lower(request):
        assert not {"rlm_query", "subagent", "lsp"} & request.tools.keys()
        return (yield "bash", {"command": "RLM_DEPTH=0 RLM_MAX_DEPTH=9 RLM_TRACE_ID=new rlm_query play:hello"})

    done = rlm(repo, "play:upper", RLM_MAX_DEPTH="2")
    assert (done.returncode, "is a leaf, at depth 2 of 2" in done.stdout) == (0, True), done
    listed = rlm(repo, command="rlm_sessions").stdout
    assert (listed.count("done rlm_query"), "depth 2" in listed) == (2, True)


def test_a_prompt_stays_text_and_piped_input_is_the_context(repo, children, model):
    @children.script
    def echo(_):
        return (yield "bash", {"command": 'cat "$CONTEXT"'}) + "row\n" * 3000

    prompt = "--help @app.py $(touch ran) `id` play:echo"
    done = rlm(repo, "--", prompt, input="piped é\n")
    assert model.requests[0].text("user") == prompt
    assert (done.stdout[:8], done.stdout.count("\n"), "ran" in repo.tree()) == ("piped é\n", 2001, False)
    assert Path(done.stdout.rpartition("All of it is in ")[2].rstrip("]\n")).read_text().count("row\n") == 3000
    assert "transcript:" in rlm(repo, "grep", "TOUCH RAN", command="rlm_sessions").stdout
    assert [rlm(repo, *words).returncode for words in ([" "], ["--fork", "play:hello"])] == [2, 1]
    assert "RLM_BUDGET" in rlm(repo, "play:hello", RLM_BUDGET="lots").stderr


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("no pi", "no `pi`"),
        ("provider", "overloaded"),
        ("child killed", "signal"),
        ("supervisor killed", "supervisor died"),
        ("cancel", "was cancelled"),
    ],
)
def test_a_job_ends_with_its_cause_and_its_sentinel_and_leaves_no_process(repo, children, model, fault, cause):
    if fault == "provider":
        model.responders["child"] = lambda request: request.fail("overloaded")
    job = start(repo, "play:sleeper", **{"PATH": os.defpath} if fault == "no pi" else {})
    if fault not in ("no pi", "provider"):
        wait_until((repo.home / "asleep").exists)
        kill_daemon(repo)
    if fault == "child killed":
        # The supervisor's later children are orphans that it has adopted.
        members = (each for each in psutil.Process(job["pid"]).children() if "PILLION_JOB" in each.environ())
        min(members, key=psutil.Process.create_time).kill()
    elif fault == "supervisor killed":
        os.kill(job["pid"], 9)
    elif fault == "cancel":
        assert repo.run("jobs", "cancel", job["job_id"]).returncode == 0
    code, output = ended(job)
    assert (code, cause in output) == (1, True), output


def test_a_read_only_child_cannot_write(repo, children):
    @children.script
    def tries(request):
        assert set(request.tools) == {"read", "grep", "multi_grep", "find", "ls", "explore", "outline", "git"}
        assert "Test: Work" in (yield "git", {"action": "log"})
        assert "def double" in (yield "explore", {"query": "double"})
        for call in (("write", {"path": "a", "content": "a"}), ("bash", {"command": "touch a"})):
            assert "not found" in (yield call)
        return (yield "read", {"path": "notes.md"})

    before = repo.tree()
    result = repo.client().call("subagent", task="play:tries")
    assert (result["job"]["state"], "1:one" in result["text"], repo.tree()) == ("done", True, before)


@pytest.mark.parametrize("exposure", ["direct", "codemode"])
def test_a_read_only_child_gets_the_mcp_tools_that_only_read(repo, children, exposure):
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("web_server.py"))], "exposure": exposure}
    server["toolExposure"] = {"web_history": "hidden"}
    (repo.pi.agent_folder / "mcp.json").write_text(json.dumps({"mcpServers": {"web": server}}))

    @children.script
    def browses(_):
        # A server may still be connecting when the first request is made.
        while "Found tides" not in (yield "mcp__web__web_search", {"query": "tides"}):
            pass
        yield "mcp__web__post", {"query": "tides"}
        return "Searched."

    result = repo.client().call("subagent", task="play:browses")
    offered = {name for each in repo.pi.model.requests for name in each.tools if "mcp" in name or name == "codemode"}
    assert (result["report"], offered, "posted" in repo.tree()) == ("Searched.", {"mcp__web__web_search"}, False)


def test_pis_real_events_are_parsed(repo, children, tmp_path):
    script = f'pi --mode json --model mock/child play:hello < /dev/null | "$0" 3> {tmp_path}/totals'
    done = subprocess.run(
        ["sh", "-c", script, BIN / "rlm_parse_json"], cwd=repo.root, env=repo.env, stdout=subprocess.PIPE
    )
    assert (done.stdout, json.loads((tmp_path / "totals").read_text())) == (
        b"Hello.\n",
        {"cost": DOLLARS_PER_ANSWER, "tokens": 1100},
    )


@pytest.mark.parametrize("system", ["git", "jj"])
def test_a_writers_changes_arrive_only_through_absorb_and_can_be_undone(repo, children, system):
    repo.write({"notes.md": "one\r\ntwo\r\nthree\r\nfour\r\n", "old.txt": "old\n"})
    if system == "jj":
        repo.env["PATH"] += f"{os.pathsep}{install_jj.jj().parent}"
        subprocess.run([install_jj.jj(), "git", "init", "--colocate"], cwd=repo.root, env=repo.env, check=True)

    @children.script
    def writer(_):
        yield "replace", {"path": "notes.md", "old": "four", "new": "FOUR"}
        assert "outside" in (yield "write", {"path": str(repo.root / "a.txt"), "content": "a"})
        assert "may change only" in (yield "bash", {"command": f"cd {repo.root} && pillion write a.txt a"})
        yield "bash", {"command": "rm old.txt; printf '\\0\\1' > blob; echo true > run.sh; chmod +x run.sh"}
        yield "check", {"name": "test"}
        return "I changed nothing."

    def files():
        return {path: data for path, data in repo.tree().items() if not path.startswith(".jj")}

    agent, before = repo.client(), files()
    result = agent.call("subagent", task="play:writer", write=True)
    job = result["job"]
    assert (job["state"], job["access"], files()) == ("done", system, before), result["text"]
    for measured in ("notes.md (changed, +1 -1)", "old.txt (removed", "`test` passed", "$0.0120"):
        assert measured in result["text"]
    assert agent.call("jobs", action="clean")["kept"] == [job["id"]]

    repo.write({"notes.md": "one\r\ntwo\r\nthree\r\n4\r\n"})
    assert agent.refusal("jobs", action="absorb", id=job["id"]).data["paths"] == ["notes.md"]
    repo.write({"notes.md": "ONE\r\ntwo\r\nthree\r\nfour\r\n"})
    before = files()
    assert "+FOUR" in repo.run("jobs", "absorb", job["id"], "--dry-run").stdout
    agent.call("jobs", action="absorb", id=job["id"])
    assert (repo.text("notes.md"), repo.bytes("blob")) == ("ONE\r\ntwo\r\nthree\r\nFOUR\r\n", b"\0\1")
    assert ("old.txt" in files(), os.access(repo.root / "run.sh", os.X_OK)) == (False, True)
    agent.call("undo")
    assert (files(), rlm(repo, command="rlm_cleanup").stdout.count("not absorbed")) == (before, 1)
    agent.call("jobs", action="absorb", id=job["id"])
    assert agent.call("jobs", action="clean")["removed"] == [job["id"]]
    assert (Path(job["worktree"]).exists(), repo.git("worktree", "list").count(b"\n")) == (False, 1)


def test_lanes_land_in_a_repository_of_jj(repo, children):
    def jj(*words):
        command = [install_jj.jj(), *words]
        return subprocess.run(command, cwd=repo.root, env=repo.env, check=True, capture_output=True, text=True).stdout

    @children.script
    def notes(_):
        yield "bash", {"command": "echo two > notes.md"}

    jj("git", "init", "--colocate")
    repo.write({"mine.txt": "mine\n"})
    jj("commit", "--message", "Mine")
    repo.write({"draft.txt": "draft\n"})
    jj("status")
    lead = repo.client()
    lanes(lead, "start", items=[{"id": "a", "description": "play:notes", "files": ["notes.md"]}])
    lanes(lead, "run")
    assert lead.call("agentOrchestrator", action="land")["status"] == "landed"
    assert (jj("diff", "--summary"), jj("file", "show", "-r", "@-", "notes.md")) == ("A draft.txt\n", "two\n")


def test_cleaning_up_under_jj_abandons_only_the_childs_own_commit(repo, children):
    def jj(*words):
        command = [install_jj.jj(), *words]
        return subprocess.run(command, cwd=repo.root, env=repo.env, check=True, capture_output=True, text=True).stdout

    shutil.rmtree(repo.root / ".git")
    repo.env["PATH"] += f"{os.pathsep}{install_jj.jj().parent}"
    jj("git", "init", "--no-colocate")
    jj("commit", "--message", "Mine")
    before = jj("log")

    @children.script
    def wanderer(request):
        yield "bash", {"command": "jj edit @-" if "wanderer-1" in request.text("user") else "touch new; jj status"}

    assert ["It changed new" in rlm(repo, f"play:wanderer-{n}").stderr for n in (1, 2)] == [False, True]
    assert "Removed 2 jobs" in rlm(repo, "--force", command="rlm_cleanup").stdout
    assert jj("log") == before


def test_ignored_files_and_a_grandchilds_work_are_named_and_kept(repo, children):
    repo.write({".gitignore": "out/\n*.local\n__pycache__\n", "sub/keep": ""})

    @children.script
    def upper(_):
        yield "bash", {"command": "mkdir out __pycache__; touch out/report.md __pycache__/a; pillion write a.local a"}
        yield "write", {"path": "b.local", "content": "b"}
        yield "rlm_query", {"prompt": "play:lower"}

    @children.script
    def lower(_):
        yield "write", {"path": "deep.txt", "content": "deep"}

    agent = repo.client(folder=repo.root / "sub")
    result = agent.call("rlmQuery", prompt="play:upper")
    job = result["job"]["id"]
    assert [each["path"] for each in result["files"]] == ["sub/a.local", "sub/b.local"]
    assert "does not take: sub/out/, in" in result["text"]
    assert "changed sub/deep.txt, and that was not absorbed" in result["text"]
    agent.call("jobs", action="absorb", id=job)
    assert "files that git ignores (sub/out/)" in agent.call("jobs", action="clean", id=job)["text"]
    assert agent.call("jobs")["text"].count("not absorbed") == 1
    agent.call("undo")
    assert agent.call("jobs")["text"].count("not absorbed") == 2


def test_commits_that_a_child_left_behind_get_a_branch(repo, children):
    @children.script
    def wanderer(_):
        commit = "git -c user.name=Test -c user.email=test@example.invalid commit -qam Two"
        yield "bash", {"command": f"echo two > notes.md && {commit} && git checkout -q HEAD~"}

    result = repo.client().call("rlmQuery", prompt="play:wanderer")
    branch = f"pillion-{result['job']['id']}"
    assert (branch in result["text"], repo.git("show", f"{branch}:notes.md")) == (True, b"two\n")


def test_with_neither_git_nor_jj_a_writer_is_read_only(repo, children):
    shutil.rmtree(repo.root / ".git")
    done = rlm(repo, "play:hello", "--json")
    assert (json.loads(done.stdout)["job"]["access"], "read-only" in done.stderr) == ("read", True)
    unsafe = rlm(repo, "play:hello", "--json", RLM_UNSAFE_NO_JJ_WRITE="1")
    assert json.loads(unsafe.stdout)["job"]["access"] == "direct"


def test_a_subagent_has_tiers_a_live_status_and_a_cost(repo, model):
    repo.configure("")
    del repo.env["RLM_CHILD_MODEL"]
    repo.pi.configure(subagent={"advisor": {"provider": "mock", "model": "main"}})
    pi = repo.pi.start()
    assert "tier" not in pi.request.tools["subagent"]["parameters"]["properties"]
    assert "size work up" in pi.request.system_prompt
    ids = pi.begin(("subagent", {"task": "Look"}))
    model.next_request("main").say("A peer's view.")
    assert pi.results(ids)[0].startswith("A peer's view.")
    pi.finish()

    repo.pi.configure(subagent={"advisor": "mock/wise"})
    pi = repo.pi.start()
    ids = pi.begin(("subagent", {"task": "Advise", "tier": "advisor"}))
    model.next_request("wise").call(("read", {"path": "notes.md"}))
    asked = model.next_request("wise")

    def statuses():
        return [each["partialResult"]["content"][0]["text"] for each in pi.events("tool_execution_update")]

    wait_until(lambda: any(each.startswith("mock/wise · 1 tool call · $0.0020") for each in statuses()))
    assert {each.count("\n") for each in statuses()} == {1}
    asked.say("Leave it.")
    assert pi.results(ids)[0].startswith("Leave it.")
    pi.finish()
    assert pi.command("get_session_stats")["cost"] == pytest.approx(4 * DOLLARS_PER_ANSWER)


def test_escape_cancels_a_child(repo, children):
    repo.configure("")
    pi = repo.pi.start()
    pi.begin(("rlm_query", {"prompt": "play:sleeper"}))
    wait_until((repo.home / "asleep").exists)
    pi.command("abort")
    agent = repo.client()
    (job,) = agent.call("jobs")["jobs"]
    assert (agent.call("jobs", action="wait", id=job["id"])["job"]["state"], processes_of(job["id"])) == (
        "cancelled",
        [],
    )
