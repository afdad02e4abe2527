"""Finding, starting, sharing and ending the daemon."""

import fcntl
import os
import platform
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from pillion.base.vcs.roots import find_root
from support.client import Failure, wait_until
from support.project import Project


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_clients_that_start_at_once_get_one_daemon(project):
    with ThreadPoolExecutor(6) as pool:
        clients = list(pool.map(lambda _: project.client(), range(6)))
    statuses = [client.call("status") for client in clients]
    assert {(status["pid"], status["root"], status["clients"]) for status in statuses} == {
        (statuses[0]["pid"], str(project.root), 6)
    }
    clients[0].notify("exit")
    assert clients[0].process.wait(60) == 1
    assert clients[1].call("status")["pid"] == statuses[0]["pid"]


def test_the_daemon_is_detached_and_its_files_are_private(project):
    pid = project.client().call("status")["pid"]
    assert os.getsid(pid) != os.getsid(0)
    assert not any("pipe:" in os.readlink(f"/proc/{pid}/fd/{number}") for number in (0, 1, 2))
    for folder in (*project.home.glob("state/*"), *project.home.glob("cache/*")):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert project.tree() == {}


def test_stop_ends_the_daemon_and_its_relays(project):
    assert "No daemon" in project.run("stop").stdout
    client = project.client()
    pid = client.call("status")["pid"]
    assert project.run("stop").returncode == 0
    assert client.process.wait(60) == 1
    wait_until(lambda: not is_running(pid))


def test_a_killed_daemon_fails_open_requests_and_the_next_client_starts_another(project):
    client = project.client()
    pid = client.call("status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    pending = client.start("pillion/write", {"path": "f", "content": "x"})
    # The relay answers a broken frame itself, so by then it has passed the request on.
    client.send_bytes(b"?\n")
    client.stray_replies.get(timeout=60)
    os.kill(pid, signal.SIGKILL)
    assert (pending.exception(60).reason, client.process.wait(60)) == ("server_failed", 1)
    assert project.client().call("status")["pid"] != pid
    assert project.tree() == {}


def test_an_idle_daemon_exits_and_keeps_named_sessions(project):
    project.configure("[daemon]\nidle_seconds = 0.3")
    project.write({"f.txt": "a\n"})
    client = project.client(session="s")
    pid, patch = client.call("status")["pid"], client.patch("f.txt", "CUT 1")
    client.close()
    wait_until(lambda: not is_running(pid))
    assert project.run("edit", "--session", "s", input=patch).returncode == 0


def test_a_daemon_whose_home_is_deleted_exits(project):
    pid = project.client().call("status")["pid"]
    shutil.rmtree(project.home)
    wait_until(lambda: not is_running(pid))


def test_a_home_too_long_for_a_socket_works(tmp_path):
    with closing(Project(tmp_path / ("long" * 40))) as project:
        assert project.client().call("status")["pid"] == project.client().call("status")["pid"]


def test_a_newer_client_replaces_an_idle_older_daemon_and_otherwise_says_so(project, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("from pillion.server import version\nversion.VERSION = '0.0.1'\n")
    current = dict(project.env)
    project.env["PYTHONPATH"] = str(tmp_path)
    old_client = project.client()
    project.env = current
    busy = project.run("status")
    assert ("Pillion 0.0.1" in busy.stdout, "running 0.0.1 daemon" in busy.stderr) == (True, True)
    old_client.close()
    wait_until(lambda: "Pillion 0.0.1" not in project.run("status").stdout)
    assert project.run("status").stderr == ""


def test_no_code_is_imported_from_the_workspace(project):
    trap = f"open({str(project.root / 'imported')!r}, 'w')\n"
    names = ["server/__init__.py", "search/__init__.py", "pygls/__init__.py", "numpy.py", "sqlite3.py"]
    project.write(dict.fromkeys(names, trap))
    project.env["PYTHONPATH"] = f".{os.pathsep}{project.root}"
    assert project.client().call("grep", pattern="imported")["matches"]
    assert sorted(project.tree()) == sorted(names)


def test_a_commit_waits_for_the_root_folders_lock_and_can_be_cancelled(project):
    project.write({"f.txt": "a\n"})
    writer, reader = project.client(), project.client()
    descriptor = os.open(project.root, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    cancelled, waiting = (writer.start("pillion/write", {"path": path, "content": "x"}) for path in "ab")
    reader.call("read", path="f.txt")
    writer.notify("$/cancelRequest", {"id": cancelled.id})
    assert (cancelled.exception(60).code, waiting.done()) == (-32800, False)
    os.close(descriptor)
    waiting.result(60)
    assert sorted(project.tree()) == ["b", "f.txt"]


def test_a_damaged_state_file_is_kept_and_reported(project):
    project.run("write", "f.txt", "a")
    project.stop()
    (state,) = project.home.glob("state/*/state.sqlite3")
    state.write_bytes(b"not a database" * 100)
    assert "damaged" in project.run("read", "f.txt").stdout
    assert [kept.read_bytes()[:3] for kept in state.parent.glob("*.damaged-*[0-9]")] == [b"not"]


@pytest.mark.parametrize("flags", [(), ("--standalone",)])
def test_a_state_file_of_a_newer_format_is_refused_and_left_intact(project, flags):
    project.run("status")
    project.stop()
    (state,) = project.home.glob("state/*/state.sqlite3")
    with closing(sqlite3.connect(state)) as database:
        database.execute("PRAGMA user_version = 99")
    before = state.read_bytes()
    with pytest.raises(Failure, match=r"format 99.*Upgrade Pillion"):
        project.client(*flags)
    assert state.read_bytes() == before


def test_the_root_is_the_nearest_repository_or_its_superproject_but_never_the_home(project, tmp_path, monkeypatch):
    project.write({"f": ""})
    project.git("add", "f")
    project.git("commit", "-m", "First")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(project.root), "vendor/lib")
    project.git("worktree", "add", "lane")
    project.write({"nested/.jj/x": "", "nested/deep/f": ""})
    roots = {"vendor/lib": "", "vendor": "", "lane": "lane", "nested/deep": "nested"}
    for folder, root in roots.items():
        assert find_root(str(project.root / folder)) == str(project.root / root)
    monkeypatch.setenv("HOME", str(project.root))
    assert find_root(str(project.root / "vendor")) == str(project.root / "vendor")


# Prints how many bytes of small blocks are still held after they have been freed.
HOARD = """
import ctypes
libc = ctypes.CDLL(None)
class Usage(ctypes.Structure):
    _fields_ = [("before", ctypes.c_int * 7), ("used", ctypes.c_int), ("after", ctypes.c_int * 2)]
libc.mallinfo.restype, libc.malloc.restype, libc.free.argtypes = Usage, ctypes.c_void_p, [ctypes.c_void_p]
blocks = [libc.malloc(size) for size in range(512, 1024, 16) for _ in range(50)]
used = libc.mallinfo().used
for block in blocks:
    libc.free(block)
print(sum(range(528, 1040, 16)) * 50 - (used - libc.mallinfo().used))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators have no such caches.")
@pytest.mark.parametrize("own", [None, "glibc.malloc.perturb=0"])
def test_the_daemons_threads_hoard_no_freed_memory_and_its_children_are_as_usual(project, own):
    project.env = {name: value for name, value in (project.env | {"GLIBC_TUNABLES": own}).items() if value is not None}
    daemon = psutil.Process(project.client().call("status")["pid"])
    wait_until(lambda: any("worker_main" in str(each.cmdline()) for each in daemon.children()))
    (worker,) = (each for each in daemon.children() if "worker_main" in str(each.cmdline()))
    assert worker.environ().get("GLIBC_TUNABLES") == own
    hoards = [int(subprocess.check_output([sys.executable, "-c", HOARD], env=p.environ())) for p in (daemon, worker)]
    assert hoards[0] < 20_000 < hoards[1]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators have no such arenas.")
def test_the_daemons_threads_share_one_arena(project):
    pid = project.client().call("status", wait=True)["pid"]
    rows = [row.split() for row in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    # Each further arena is 64 MiB at a multiple of that, of which the unused end is closed.
    spans = [[int(end, 16) for end in row[0].split("-")] for row in rows if row[1] == "---p" and len(row) == 5]
    assert [span for span in spans if span[1] % 2**26 == 0 and 2**24 < span[1] - span[0] < 2**26] == []
