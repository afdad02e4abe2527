import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.client import wait_until
from support.project import Project


def holding(agent, pattern):
    return [file["path"] for file in agent.call("grep", pattern=pattern, output="files", limit=10**5)["files"]]


def ready(agent):
    return agent.call("status", wait=True)


def watched(pid):
    """As the kernel counts them."""
    return sum(info.read_text().count("inotify wd:") for info in Path(f"/proc/{pid}/fdinfo").iterdir())


def segments(project):
    return sorted(project.home.glob("cache/*/index/*"))


@pytest.mark.parametrize(
    ("setting", "freshness"),
    [("", "inotify"), ("max_watches = 2", "stat"), ('watcher = "watchfiles"', "watchfiles+stat")],
)
def test_every_finished_change_is_in_the_next_answer(project, setting, freshness):
    project.configure(f"[search]\n{setting}")
    project.write({"a/one.txt": "alpha\n"})
    root, agent = project.root, project.client()
    assert ready(agent)["index"]["freshness"] == ("inotify" if "max" in setting else freshness)

    project.write({"d/new.txt": "alpha\n"})
    assert holding(agent, "alpha") == ["a/one.txt", "d/new.txt"]
    assert ready(agent)["index"]["freshness"] == freshness

    before = (root / "d/new.txt").stat()
    for text in ("bravo", "delta", "gamma"):
        project.write({"d/new.txt": f"{text}\n"})
        os.utime(root / "d/new.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert holding(agent, text) == ["d/new.txt"]

    (root / "a").rename(root / "d/moved")
    project.write({"d/moved/two.txt": "alpha\n", "a/three.txt": "alpha\n"})
    assert holding(agent, "alpha") == ["a/three.txt", "d/moved/one.txt", "d/moved/two.txt"]
    ready(agent)
    project.write({"d/moved/one.txt": "omega\n"})
    assert holding(agent, "omega") == ["d/moved/one.txt"]

    for rules in (".gitignore", "d/.ignore", ".git/info/exclude"):
        project.write({rules: "moved/\n"})
        assert holding(agent, "omega") == []
        (root / rules).unlink()
        assert holding(agent, "omega") == ["d/moved/one.txt"]

    os.link(root / "a/three.txt", root / "link.txt")
    ready(agent)
    project.write({"link.txt": "sigma\n"})
    assert holding(agent, "sigma") == ["a/three.txt", "link.txt"]

    shutil.rmtree(root / "d")
    project.write({"d": "omega\n"})
    assert holding(agent, "omega") == ["d"]


def test_watchfiles_brings_changes_in_before_anyone_asks(project):
    project.configure('[search]\nwatcher = "watchfiles"')
    agent = project.client()
    ready(agent)
    wait_until(lambda: project.write({"a.txt": "x"}) or agent.call("status")["index"]["files"] == 1)


def test_a_branch_switch_whose_events_are_lost_to_an_overflow(project):
    """The daemon is stopped meanwhile, so the kernel's queue really overflows."""
    for branch, folder in (("other", "new"), ("main", "old")):
        project.git("switch", "--orphan", branch)
        project.write({f"{name}/{n}.txt": f"on {branch}\n" for name in ("both", folder) for n in range(20)})
        project.git("add", ".")
        project.git("commit", "-m", branch)
    project.write({"a": "", "b": ""})
    agent = project.client()
    pid = ready(agent)["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        for n in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
            os.utime(f"{project.root}/{'ab'[n % 2]}")
        project.git("switch", "other")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert (len(holding(agent, "on other")), holding(agent, "on main")) == (40, [])
    assert (ready(agent)["index"]["pending"], len(segments(project))) == (0, 1)
    project.write({"new/0.txt": "watched again\n"})
    assert holding(agent, "watched again") == ["new/0.txt"]


def test_the_index_gets_ready_while_a_file_keeps_changing(folder, agent):
    with open(folder.root / "dev.log", "wb", buffering=0) as log:
        log.write(b"first\n")
        waiting = agent.start("pillion/status", {"wait": True})
        wait_until(lambda: log.write(b"line\n") and waiting.done())
    assert waiting.result()["index"]["state"] == "ready"


def test_no_watch_is_spent_on_an_ignored_folder(project):
    project.write({".gitignore": "build/\n", "src/a.txt": ""})
    for n in range(5000):
        (project.root / f"build/{n // 100}/{n}").mkdir(parents=True)
    agent = project.client()
    status = ready(agent)
    assert watched(status["pid"]) == status["usage"]["watches"]["used"] == 2 + 2
    project.write({".gitignore": "build/\nsrc/\n"})
    ready(agent)
    project.write({"src/new.txt": ""})
    # The file that was listed before keeps its own.
    assert watched(ready(agent)["pid"]) == 1 + 2


def test_three_clients_in_the_home_folder(tmp_path):
    project = Project(tmp_path, git=False)
    project.env["HOME"] = str(project.root)
    project.write({"notes/a.txt": "alpha\n"})
    try:
        agents = [project.client() for _ in range(3)]
        for agent in agents:
            refusal = agent.refusal("grep", pattern="alpha")
            assert (refusal.reason, "index_home = true" in refusal.message) == ("blocked", True)
        assert agent.refusal("find", query="a").reason == "blocked"
        status = ready(agent)
        assert (status["index"]["state"], status["index"]["files"], watched(status["pid"])) == ("off", 0, 0)
        agent.edit("notes/a.txt", "SWAP 1:", "+omega")
        project.configure("[search]\nindex_home = true")
        assert holding(agent, "omega") == ["notes/a.txt"]
        assert agent.refusal("grep", pattern="a", constraints="git:staged").reason == "not_found"
    finally:
        project.close()


def test_too_many_files(project):
    project.configure("[search]\nmax_files = 3")
    project.write({"a.txt": "alpha", **{f"many/{n}": "" for n in range(3)}})
    agent = project.client()
    assert agent.refusal("grep", pattern="alpha").reason == "too_large"
    project.write({".ignore": "many/"})
    agent.call("rescan")
    assert holding(agent, "alpha") == ["a.txt"]


def test_the_index_persists_is_checked_and_heals(project):
    project.write({f"{n}.txt": f"common word{n}x\n" * 50 for n in range(30)})
    ready(project.client())
    project.stop()
    (first,) = segments(project)
    assert first.stat().st_mode & 0o077 == 0

    project.write({"3.txt": "changed while away\n"})
    (project.root / "4.txt").unlink()
    agent = project.client()
    assert (holding(agent, "while away"), len(holding(agent, "common"))) == (["3.txt"], 28)
    assert ready(agent)["index"]["pending"] == 0 and segments(project)[0] == first
    beside = project.client("--standalone")
    project.write({"5.txt": "both servers see this\n"})
    for server in (agent, beside):
        ready(server)
        assert holding(server, "both servers") == ["5.txt"]
    project.stop()

    data = first.read_bytes()
    first.write_bytes(bytes(2000) + data[2000:])
    agent = project.client()
    assert len(holding(agent, "common")) == 27
    assert ready(agent)["notices"] == [] and first not in segments(project)
    for segment in segments(project):
        segment.write_bytes(b"")
    assert len(holding(agent, "common")) == 27
    assert ready(agent)["index"]["pending"] == 0


def test_search_works_when_the_index_cannot_be_written(project):
    agent = project.client()
    ready(agent)
    (next(project.home.glob("cache/*")) / "index").write_text("in the way")
    project.write({"a.txt": "alpha\n"})
    status = ready(agent)
    assert "cannot be written" in status["index"]["problem"] and status["index"]["problem"] in status["text"]
    assert holding(agent, "alpha") == ["a.txt"]


def test_a_build_reports_progress_and_workers_die_with_the_daemon(project):
    project.write({"re2.py": "raise SystemExit('imported from the workspace')"})
    project.env["PYTHONPATH"] = str(project.root)
    editor = project.client(capabilities={"window": {"workDoneProgress": True}})
    editor.handlers["window/workDoneProgress/create"] = lambda _: None
    ready(editor)
    project.write({f"{n}.txt": f"file {n}\n" * 10**5 for n in range(30)})
    pid = editor.call("status", wait=True, workDoneToken="mine")["pid"]

    def kinds(mine):
        reports = (each["params"] for each in editor.notifications if each["method"] == "$/progress")
        return [report["value"]["kind"] for report in reports if (report["token"] == "mine") == mine]

    wait_until(lambda: kinds(False)[-1:] == ["end"])
    assert kinds(True)[0] == kinds(False)[0] == "begin"
    project.write({"long.txt": "a" * 2**20 + "b1"})
    assert editor.call("grep", pattern=r"a+b\d", mode="regex", output="count")["total"] == 1
    workers = wait_until(lambda: subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], stdout=-1).stdout.split())
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: set(subprocess.run(["ps", "-o", "state=", *workers], stdout=-1, text=True).stdout) <= set("Z\n"))
