"""Twenty clients at once: every kind of change and query, while language servers and parser workers are killed."""

import itertools
import json
import os
import random
import signal
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from support.client import Failure, wait_until
from support.notebooks import code, notebook, picture, printed
from support.servers import switch_on

SHARED = [f"shared_{n}.py" for n in range(3)]
SLOTS = 30
PLACES = "cargo_left", "cargo_right"
OUTPUTS = printed("kept\n"), picture()
# A run goes on until each of these has happened.
DEEDS = (
    *("edits", "edits in buffers", "edits in a moving folder", "edits in notebooks", "structural replaces", "moves"),
    *("searches", "explores", "branch switches", "workers killed"),
)


class Sample(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int
    processes: int
    workers_megabytes: float


class Soak:
    """Each writer owns a line or a cell of files that others change too, and counts up in it.

    A lost edit is a count that goes back. An answer is right, or says what it left out.
    """

    def __init__(self, project):
        self.project, self.counts, self.samples = project, Counter(), []
        self.over = threading.Event()
        switch_on(project, Path(sys.executable).parent)
        slots = "".join(f"slot_{n} = 0\n" for n in range(SLOTS))
        project.write({"pyproject.toml": "", "lib.py": "def total(n):\n    return n\n", ".gitignore": ""})
        project.write({f"stable/use_{n}.py": f"from lib import total\n\nneedle = total({n})\n" for n in range(200)})
        self._commit_two_branches()
        # Untracked, so that git can switch branches under them.
        project.write(dict.fromkeys(SHARED, slots + _tally(0)))
        project.write({f"{PLACES[0]}/load.py": "load = 0\n", f"{PLACES[0]}/deep/crane.py": "def hoist():\n    pass\n"})
        project.write({f"{PLACES[0]}/__init__.py": "", "harbour.py": f"from {PLACES[0]}.load import load\n"})
        project.write({"lab.ipynb": notebook(*(code(f"cell_{n} = 0", *OUTPUTS) for n in range(2)))})
        self.written, self.cells = {}, [0, 0]

    def run(self, seconds):
        crowd = {self._write: 6, self._search: 2, self._type: 2, self._edit_cells: 2, self._explore: 2}
        single = self._navigate, self._come_and_go, self._switch, self._move, self._edit_cargo, self._rewrite
        roles = [(role, n) for role, many in (crowd | dict.fromkeys(single, 1)).items() for n in range(many)]
        watcher = self.project.client()
        daemon = psutil.Process(watcher.call("status", wait=True)["pid"])
        roles.append((self._kill_workers, daemon))
        with ThreadPoolExecutor(len(roles)) as threads:
            running = [threads.submit(*role) for role in roles]
            for each in running:
                each.add_done_callback(lambda _: self.over.set())
            try:
                for tick in range(20):
                    self.over.wait(seconds / 20)
                    self.samples.append(_sample(daemon))
                    if tick % 3 == 1:
                        self._kill_servers(watcher)
                wait_until(lambda: self.over.is_set() or all(self.counts[deed] for deed in DEEDS), 180)
            finally:
                self.over.set()
        for each in running:
            each.result()
        assert watcher.call("status")["pid"] == daemon.pid
        for (path, slot), value in self.written.items():
            assert f"slot_{slot} = {value}\n" in self.project.text(path), (path, slot, value)
        (load,) = self.project.root.glob("cargo_*/load.py")
        assert load.read_text() == f"load = {self.counts['edits in a moving folder']}\n"
        cells = (code(f"cell_{n} = {self.cells[n]}", *OUTPUTS) for n in range(2))
        assert self.project.text("lab.ipynb") == notebook(*cells)

    def _commit_two_branches(self):
        for branch in ("one", "two"):
            self.project.git("switch", "--quiet", "--create", branch)
            self.project.write({f"moving/file_{n}.txt": f"on branch_{branch}\n" for n in range(200)})
            self.project.git("add", "--all")
            self.project.git("commit", "--quiet", "--message", branch)

    def _rounds(self, pause):
        return itertools.takewhile(lambda _: not self.over.wait(pause), itertools.count(1))

    def _write(self, slot):
        agent, chance = self.project.client(session=f"writer-{slot}"), random.Random(slot)
        for _ in self._rounds(0.1):
            path = chance.choice(SHARED)
            value, read = self.written.get((path, slot), 0), agent.call("read", path=path)
            assert f"\n{slot + 1}:slot_{slot} = {value}\n" in read["text"], (path, slot, value, read["text"])
            patch = f"[{path}#{read['tag']}]\nSWAP {slot + 1}:\n+slot_{slot} = {value + 1}"
            try:
                agent.call("edit", input=patch, rebase=chance.random() < 0.7)
            except Failure as failure:
                assert failure.reason in ("stale", "conflict") and not failure.data.get("uncertain"), failure.message
                self.counts["refused edits"] += 1
            else:
                self.written[path, slot] = value + 1
                self.counts["edits"] += 1

    def _type(self, slot):
        """In a file of its own, which an agent edits too while it is unsaved."""
        path, editor, agent = f"typed_{slot}.py", self.project.editor(plugin=True), self.project.client()
        self.project.write({path: "typed = 0\nedited = 0\n"})
        editor.open(path)
        for count in self._rounds(0.2):
            editor.type(path, f"typed = {count - 1}\n", f"typed = {count}\n")
            agent.edit(path, "SWAP 2:", f"+edited = {count}")
            assert editor.texts[path] == f"typed = {count}\nedited = {count}\n"
            if count % 5 == 0:
                editor.save(path)
            self.counts["edits in buffers"] += 1

    def _edit_cells(self, cell):
        agent, line = self.project.client(session=f"scientist-{cell}"), 3 * cell + 2
        for _ in self._rounds(0.3):
            value, read = self.cells[cell], agent.call("read", path="lab.ipynb")
            assert f"\n{line}:cell_{cell} = {value}\n" in read["text"], (value, read["text"])
            with _unless_refused("stale", "conflict"):
                agent.call("edit", input=f"[lab.ipynb#{read['tag']}]\nSWAP {line}:\n+cell_{cell} = {value + 1}")
                self.cells[cell] += 1
                self.counts["edits in notebooks"] += 1
            assert json.loads(self.project.text("lab.ipynb"))["cells"][cell]["outputs"] == [*OUTPUTS]

    def _rewrite(self, _number):
        """By shape, in the files that the writers share."""
        agent, tallies = self.project.client(), dict.fromkeys(SHARED, 0)
        params = {"old": "max($A, $N)", "constraints": "shared_*.py", "ast": True, "all": True}
        for count in self._rounds(0.5):
            try:
                reply = agent.call("replace", new=f"max($A, {count})", **params)
            except Failure as failure:
                # Only killed workers may stop it, and never the writers.
                assert "parser" in failure.message, failure.message
                self.counts["refused replaces"] += 1
            else:
                done = set(SHARED) - {each["path"] for each in reply["skippedPaths"]}
                assert reply["replacements"] == len(done), reply["text"]
                tallies |= dict.fromkeys(done, count)
                self.counts["structural replaces"] += 1
            for path, tally in tallies.items():
                assert (text := self.project.text(path)).endswith(_tally(tally)), (tally, text[-80:])

    def _move(self, _number):
        """To and fro, while another agent edits inside the folder."""
        agent, (here, there) = self.project.client(), PLACES
        for _ in self._rounds(1):
            with _unless_refused("server_failed"):
                reply = agent.call("move", source=here, target=there)
                here, there = there, here
                if self.project.text("harbour.py") == (wanted := f"from {here}.load import load\n"):
                    self.counts["moves"] += 1
                else:
                    assert not reply["references"]["complete"], reply["text"]
                    self.project.write({"harbour.py": wanted})
                    self.counts["moves that left an import"] += 1
            assert [each.name for each in self.project.root.glob("cargo_*")] == [here]
            found = agent.call("explore", query="hoist")
            paths = [each["path"] for each in found["results"]]
            assert paths == [f"{here}/deep/crane.py"] or not (paths or found["complete"]), found["text"]

    def _edit_cargo(self, _number):
        agent = self.project.client()
        for _ in self._rounds(0.2):
            for place in PLACES:
                value, path = self.counts["edits in a moving folder"], f"{place}/load.py"
                with _unless_refused("not_found", "stale"):
                    read = agent.call("read", path=path)
                    assert f"\n1:load = {value}" in read["text"], (value, read["text"])
                    agent.call("edit", input=f"[{path}#{read['tag']}]\nSWAP 1:\n+load = {value + 1}")
                    self.counts["edits in a moving folder"] += 1

    def _explore(self, number):
        """Another program writes a new function each time, which the very next query must know."""
        agent, path = self.project.client(), f"signals_{number}.py"
        for count in self._rounds(0.5):
            name, gap = f"beacon_{number}_{count}", count % 5
            text = f"def {name}():\n    'Warns the lighthouse{number} keeper.'\n\ndef watch():\n    {name}()\n"
            self.project.write({path: "\n" * gap + text})
            symbol = agent.call("explore", query=name)
            question = agent.call("explore", query=f"what warns the lighthouse{number} keeper")
            for found in (symbol, question):
                if found["complete"]:
                    assert _place(found["results"][0]) == (path, gap + 1, name), found["text"]
                self.counts["explores" if found["complete"] else "incomplete explores"] += 1
            if symbol["complete"]:
                assert list(map(_place, symbol["callers"])) == [(path, gap + 5, "watch")], symbol["text"]

    def _search(self, _number):
        agent = self.project.client()
        for _ in self._rounds(0.1):
            assert len(agent.call("grep", pattern=r"needle = \w+", mode="regex", limit=999)["matches"]) == 200
            assert agent.call("find", query="use_17.py")["files"][0]["path"] == "stable/use_17.py"
            self.counts["searches"] += 2

    def _navigate(self, _number):
        agent = self.project.client()
        for _ in self._rounds(0.5):
            try:
                found = agent.call("lsp", action="definition", path="stable/use_0.py", line=3, symbol="total")
                assert [each["path"] for each in found["locations"]] == ["lib.py"]
                self.counts["definitions"] += 1
            except Failure as failure:
                assert failure.reason == "server_failed", failure.message
                self.counts["definitions refused"] += 1

    def _come_and_go(self, _number):
        for count in self._rounds(0.5):
            editor = self.project.editor()
            editor.open("lib.py")
            editor.start("pillion/grep", {"pattern": "total"})
            if count % 2:
                editor.process.kill()
            editor.close()
            self.counts["clients that left"] += 1

    def _switch(self, _number):
        agent = self.project.client()
        for count in self._rounds(1):
            self.project.git("switch", "--quiet", branch := ("two", "one")[count % 2])
            assert len(agent.call("grep", pattern=f"branch_{branch}", limit=999)["matches"]) == 200
            self.counts["branch switches"] += 1

    def _kill_servers(self, watcher):
        for server in watcher.call("status")["servers"]:
            with suppress(ProcessLookupError, TypeError):
                os.kill(server["pid"], signal.SIGKILL)
                self.counts["servers killed"] += 1

    def _kill_workers(self, daemon):
        chance = random.Random(0)
        for _ in self._rounds(1.5):
            with suppress(psutil.NoSuchProcess, IndexError):
                chance.choice(_workers(daemon)).kill()
                self.counts["workers killed"] += 1


def _tally(count):
    """A call for a structural replace to change, and a comment that it must not."""
    return f"tally = max(\n    slot_0, {count})  # max(slot_0, 0)\n"


def _place(found):
    return found["path"], found["line"], found["name"]


@contextmanager
def _unless_refused(*reasons):
    try:
        yield
    except Failure as failure:
        assert failure.reason in reasons and not failure.data.get("uncertain"), (failure.reason, failure.message)


def _workers(daemon):
    found = []
    for child in daemon.children():
        with suppress(psutil.NoSuchProcess):
            if any(word.endswith(".worker_main") for word in child.cmdline()):
                found.append(child)
    return found


def _heap(process):
    with suppress(psutil.NoSuchProcess):
        memory = process.memory_info()
        return (memory.rss - memory.shared) / 1e6
    return 0


def _sample(daemon):
    counts = daemon.num_fds(), daemon.num_threads(), len(daemon.children(True))
    return Sample(_heap(daemon), *counts, sum(map(_heap, _workers(daemon))))
