"""A daemon that is suspended is named as such, and one that is only busy is waited for."""

import fcntl
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from pillion.base.system.processes.suspension import LOOK_SECONDS, Suspension
from support.client import PILLION, Failure, wait_until
from support.mcp_agent import mcp_agent


@pytest.fixture
def daemon(project):
    project.write({"f.txt": "a\n"})
    daemon = psutil.Process(project.client().call("status")["pid"])
    yield daemon
    with suppress(psutil.NoSuchProcess):
        daemon.resume()


def names(daemon, message):
    return f"(pid {daemon.pid}) is suspended" in message


def test_commands_and_serve_say_so_and_work_again_once_it_is_resumed(project, daemon):
    idle, asking, sending = project.client(), project.client(), project.editor()
    daemon.suspend()
    pending = asking.start("pillion/write", {"path": "new", "content": "x"})
    # More than the socket holds, so that the relay is held up in sending.
    document = {"uri": sending.uri("f.txt"), "languageId": "", "version": 1, "text": "a\n" * 10**6}
    sending.notify("textDocument/didOpen", {"textDocument": document})
    done = project.run("read", "f.txt")
    assert done.returncode == 1 and names(daemon, done.stderr)
    with pytest.raises(Failure) as refused:
        project.client()
    for failure in (refused.value, pending.exception(60)):
        assert failure.reason == "server_failed" and names(daemon, failure.message)
    assert "may still be made" in pending.exception().message
    assert asking.process.wait(60) == sending.process.wait(60) == 1
    daemon.resume()
    assert idle.call("status")["pid"] == daemon.pid


async def test_mcp_says_so_and_goes_on(project, daemon):
    async with mcp_agent(project) as agent:
        await agent.call("read", path="f.txt")
        daemon.suspend()
        assert names(daemon, await agent.refusal("read", path="f.txt"))
        assert "may still be made" in await agent.refusal("write", path="new", content="x")
        async with mcp_agent(project) as late:
            assert names(daemon, await late.refusal("read", path="f.txt"))
        daemon.resume()
        assert "1:a" in await agent.call("read", path="f.txt")


def test_stop_ends_it_and_its_sessions_are_kept(project, daemon):
    patch = project.client(session="s").patch("f.txt", "CUT 1")
    os.killpg(os.getpgid(daemon.pid), signal.SIGSTOP)
    wait_until(lambda: daemon.status() == psutil.STATUS_STOPPED)
    assert '"stopped": true' in project.run("stop", "--json").stdout
    assert project.client().call("status")["pid"] != daemon.pid
    assert project.run("edit", "--session", "s", input=patch).returncode == 0


def test_a_daemon_that_takes_long_is_waited_for(project, daemon):
    held = os.open(project.root, os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    relayed = project.client().start("pillion/write", {"path": "relayed", "content": "x"})
    with subprocess.Popen([PILLION, "write", "new", "x"], cwd=project.root, env=project.env) as command:
        with pytest.raises(subprocess.TimeoutExpired):
            command.wait(5 * LOOK_SECONDS)
        os.close(held)
    assert command.returncode == 0 and relayed.result(60)["commit"]


def test_a_stopped_process_that_does_not_hold_the_lock_is_not_the_daemon(tmp_path):
    lock = tmp_path / "daemon.lock"
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        try:
            lock.write_text(f"{other.pid}\n")
            other.send_signal(signal.SIGSTOP)
            wait_until(lambda: psutil.Process(other.pid).status() == psutil.STATUS_STOPPED)
            suspension = Suspension(str(lock))
            assert [suspension.look(), suspension.look()] == [None, None]
        finally:
            other.kill()


def test_stop_ends_a_daemon_that_is_too_busy_to_answer(project, tmp_path):
    # The handler runs on the event loop's thread, and never returns.
    stuck = tmp_path / "stuck"
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal, time\n"
        f"signal.signal(signal.SIGUSR1, lambda *_: (os.mkdir({str(stuck)!r}), time.sleep(600)))"
    )
    project.env["PYTHONPATH"] = str(tmp_path)
    pid = project.client().call("status")["pid"]
    os.kill(pid, signal.SIGUSR1)
    wait_until(stuck.exists)
    done = project.run("stop", "--json")
    assert (done.returncode, '"stopped": true' in done.stdout, f"pid {pid}" in done.stderr) == (0, True, True)
    assert project.client().call("status")["pid"] != pid
