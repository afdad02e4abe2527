"""Parsers run in worker processes: their limits, their lives, and who waits for them."""

import operator
import os
import select
import signal
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import psutil
import pytest

from pillion.base.system.workers.pool import WorkerPool
from pillion.base.system.workers.worker import Setup
from pillion.hashline.document import Document
from pillion.indexers.languages.tables.python import PYTHON
from pillion.indexers.syntax.parsed import Unparsed
from pillion.indexers.syntax.parsers import SETUP, Parsers, TextToParse
from pillion.indexers.syntax.questions import outline
from pillion.workspace.syntax import carry_on
from support.client import TIMEOUT_SECONDS, wait_until

NESTED_STRUCTS = "const a = struct {\n" * 5000 + "};\n" * 5000
NESTED_STRINGS = "x = " + 'f"{' * 2000 + "1" + '}"' * 2000 + "\n"
NESTED_CONDITIONALS = "#if A\n" * 20_000 + "int a;\n" + "#endif\n" * 20_000
# A call that stays in C for hours, holding the interpreter's lock.
STUCK = sum, range(10**13)


def daemon_of(client):
    return psutil.Process(client.call("status", wait=True)["pid"])


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def patch_without_a_read(client, path, *rows):
    """A read starts a parse of its own, which could be the one that is held up, and leave the edit another worker."""
    (shown,) = client.call("grep", pattern="^", mode="regex", constraints=path)["shown"]
    return "\n".join([f"[{path}#{shown['tag']}]", *rows])


@contextmanager
def held_up(client, send):
    """Sends a request to a daemon whose only parser is suspended, and resumes it on leaving."""
    (worker,) = daemon_of(client).children()
    worker.suspend()
    try:
        with open(f"/proc/{worker.pid}/fd/0", "rb", buffering=0) as calls:
            reply = send()
            assert select.select([calls], [], [], TIMEOUT_SECONDS)[0]
        assert not reply.done()
        yield reply
    finally:
        with suppress(psutil.NoSuchProcess):
            worker.resume()


@pytest.fixture
def parsers(tmp_path):
    parsers = Parsers(str(tmp_path), SETUP._replace(max_seconds=0.5))
    yield parsers
    parsers.pool.close()


def test_the_daemon_never_loads_tree_sitter(project):
    project.write({"a.py": "def f():\n    pass\n", "a.json": "{}\n"})
    agent = project.client()
    assert agent.call("outline", query="f")["symbols"]
    assert agent.edit("a.py", "SWAP.BLOCK 1:", "+def f(:")["warnings"]
    assert agent.edit("a.json", "SWAP 1:", "+{,}")["warnings"]
    assert agent.call("boundary", command="git push")["boundary"] == "publish"
    daemon = daemon_of(agent)
    loaded = [
        any("tree_sitter" in each.path for each in process.memory_maps()) for process in (daemon, *daemon.children())
    ]
    assert loaded[:2] == [False, True]


def test_no_module_imports_tree_sitter_as_it_loads():
    script = """
import importlib, pathlib, sys
import pillion.server.daemon.wiring as wiring
root = pathlib.Path(wiring.__file__).parents[2]
for layer in ("indexers", "search", "proxy", "workflow", "handlers"):
    for file in (root / layer).rglob("[a-z]*.py"):
        importlib.import_module(".".join(["pillion", *file.relative_to(root).with_suffix("").parts]))
print("pillion.indexers.syntax.shell" in sys.modules, [name for name in sys.modules if name.startswith("tree_sitter")])
"""
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True) == "True []\n"


def test_a_file_that_ends_its_parser_is_named_and_not_tried_again(project):
    project.write({"a.zig": NESTED_STRUCTS, "later/b.py": "def a(): ...\n"})
    agent = project.client()
    assert agent.refusal("outline", path="a.zig").reason == "too_large"
    assert agent.call("outline", path="later/b.py")["symbols"]
    workers = daemon_of(agent).children()
    project.write({"copy.zig": NESTED_STRUCTS})
    assert agent.refusal("outline", path="copy.zig").reason == "too_large"
    assert agent.refusal("edit", input=agent.patch("copy.zig", "CUT.BLOCK 1")).reason == "bad_range"
    assert workers and not any(map(has_ended, workers))
    (project.root / "copy.zig").unlink()
    result = agent.call("outline", query="a")
    assert [each["path"] for each in result["symbols"]] == ["later/b.py"]
    assert (result["skippedPaths"], result["complete"]) == ([{"path": "a.zig", "reason": "unparsed"}], False)
    assert "a.zig" in result["text"]
    assert agent.call("write", path="a.zig", content="const a = 1;\n", force=True)["warnings"] == []
    assert agent.call("outline", path="a.zig")["symbols"]


@pytest.mark.parametrize(("name", "text"), [("a.py", NESTED_STRINGS), ("a.c", NESTED_CONDITIONALS)], ids=["py", "c"])
def test_the_limit_holds_for_a_slow_file(agent, name, text):
    (warning,) = agent.call("write", path=name, content=text)["warnings"]
    assert "not checked" in warning and "over 3 s" in warning


@pytest.mark.parametrize(
    ("hunk", "strict"), [("SWAP 2:", False), ("SWAP 2:", True), ("INS.AFTER.BLOCK 1:", False)], ids=str
)
def test_others_edit_outline_and_search_while_a_parse_is_held_up(project, hunk, strict):
    project.write({"slow.py": "def f():\n    pass\n", "b.py": "def g():\n    pass\n"})
    agent, other = project.client(), project.client()
    patch = patch_without_a_read(agent, "slow.py", hunk, "+    return 1")
    agent.call("outline", path="slow.py")
    with held_up(agent, lambda: agent.start("pillion/edit", {"input": patch, "strict": strict})) as slow:
        assert other.edit("b.py", "SWAP.BLOCK 1:", "+def h(): ...", strict=True)["commit"]
        assert other.call("outline", path="b.py")["symbols"][0]["name"] == "h"
        assert other.call("outline", query="h", constraints="b.py")["symbols"]
        assert not slow.done()
    assert slow.result(TIMEOUT_SECONDS)["warnings"] == []
    assert project.text("slow.py").endswith("    return 1\n")


@pytest.mark.parametrize("rebase", [False, True])
def test_a_change_made_while_a_strict_edit_stood_aside_is_not_lost(project, rebase):
    project.write({"a.py": "a = 1\n\n\n\n\nb = 1\n"})
    agent, other = project.client(), project.client()
    patch = patch_without_a_read(agent, "a.py", "SWAP 1:", "+a = 2")
    agent.call("outline", path="a.py")
    params = {"input": patch, "strict": True, "rebase": rebase}
    with held_up(agent, lambda: agent.start("pillion/edit", params)) as slow:
        other.edit("a.py", "SWAP 6:", "+b = 2")
    if rebase:
        assert slow.result(TIMEOUT_SECONDS)["commit"]
    else:
        assert slow.exception(TIMEOUT_SECONDS).data["changedBy"] == "session"
    assert project.text("a.py") == f"a = {2 if rebase else 1}\n\n\n\n\nb = 2\n"


def test_a_worker_that_is_killed_from_outside_is_replaced_and_the_file_is_tried_again(project):
    project.write({"a.py": "def f(): ...\n"})
    agent = project.client()
    (worker,) = daemon_of(agent).children()
    with held_up(agent, lambda: agent.start("pillion/outline", {"path": "a.py"})) as reply:
        worker.kill()
    assert reply.result(TIMEOUT_SECONDS)["symbols"]


@pytest.mark.parametrize(
    ("call", "problem"),
    [(STUCK, "over 0.5 s"), ((bytearray, 2**31), "over 1,024 MiB"), ((os.abort,), "crashes")],
    ids=["time", "memory", "crash"],
)
def test_each_limit_ends_the_worker_once(parsers, call, problem):
    function, *arguments = call
    with pytest.raises(Unparsed, match=problem):
        parsers.run(function, "tag", *arguments)
    assert len(parsers.pool) == 0
    with pytest.raises(Unparsed, match=problem):
        parsers.run(function, "tag")
    assert parsers.run(abs, "tag", -1) == 1


def test_only_the_slow_one_of_two_texts_is_given_up(parsers):
    slow, quick = TextToParse(Document(b"a=1\n" * 1_000_000), PYTHON), TextToParse(Document(b"a = 1\n"), PYTHON)
    with pytest.raises(Unparsed):
        parsers.ask(operator.is_, [slow, quick])
    assert parsers.ask(outline, [quick]).symbols


def test_workers_end_when_idle(tmp_path):
    with closing(WorkerPool(str(tmp_path), Setup(), max_workers=2, idle_seconds=0.1)) as pool:
        for _ in range(2):
            with pool.borrowed(carry_on) as worker:
                process = psutil.Process(worker.call(os.getpid, (), carry_on))
            wait_until(lambda process=process: has_ended(process))
            assert len(pool) == 0


def test_a_worker_that_is_stuck_dies_with_a_killed_server():
    script = """
import os
from pillion.base.system.workers.worker import Setup, Worker
worker = Worker("/", Setup())
pid = worker.call(os.getpid, (), lambda: None)
worker.call(sum, [range(10**13)], lambda: print(pid, flush=True))
"""
    with subprocess.Popen([sys.executable, "-P", "-c", script], stdout=subprocess.PIPE) as server:
        worker = psutil.Process(int(server.stdout.readline()))
        try:
            wait_until(lambda: worker.status() == psutil.STATUS_RUNNING)
            server.send_signal(signal.SIGKILL)
            wait_until(lambda: has_ended(worker))
        finally:
            server.kill()
            with suppress(psutil.NoSuchProcess):
                worker.kill()
