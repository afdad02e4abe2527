"""Verdicts, plans, quests and a long event log, over stdio."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from unittest import mock

import search_corpus
from editing import source, spread, timed
from pillion.server.daemon.wiring import build_services
from pillion.workspace.call import no_progress
from support.client import Client, wait_until
from support.gated import checks
from support.project import Project

EVENTS = 1_000_000
HEAD = "Median, ms | 10th to 90th percentile"


def verdict_rows(project: Project, client: Client, name: str, target: int) -> Iterator[str]:
    def verdict() -> None:
        result = client.call("structuralGate")
        assert (result["verdict"], [each["id"] for each in result["receipts"]]) == ("passed", [1]), result["text"]

    client.call("status", wait=True)
    first = timed(verdict)
    # A file that was written a moment ago is hashed again, as its time cannot yet vouch for it.
    time.sleep(3)
    times = [timed(verdict) for _ in range(22)][1:]
    status = ["git", "--no-optional-locks", "status", "--porcelain", "--untracked-files=all"]
    peer = [timed(lambda: subprocess.run(status, cwd=client.folder, env=project.env, stdout=-1)) for _ in range(5)]
    yield f"| {name} | {spread(times)} | {target:,} | {sorted(peer)[2]:.0f} | {first:,.0f} |"


def verdicts(scratch: Path) -> Iterator[str]:
    yield f"| A verdict with current receipts | {HEAD} | Target | `git status` | The first, which hashes all |"
    yield "|---|---|---|---|---|---|"
    with closing(Project(scratch / "verdicts")) as project:
        project.configure(checks(test=["true"]))
        project.write({f"part_{n % 40}/file_{n}.py": source(100, n) for n in range(2000)})
        project.git("add", "--all")
        project.git("commit", "--quiet", "--message", "Start")
        yield from verdict_rows(project, project.client(), "2,000 files", 50)
        tree = search_corpus.linux_tree()
        yield from verdict_rows(project, project.client(folder=tree), "The Linux tree", 1000)
        project.close_clients()
        project.run("stop", folder=tree)


def plans(scratch: Path) -> Iterator[str]:
    chance = random.Random(1)
    shapes = {
        "three paths each": lambda n: {"files": [f"src/m{chance.randrange(4000)}/f{k}.py" for k in range(3)]},
        "globs, and two dependencies each": lambda n: {
            "files": [f"pkg{chance.randrange(2000)}/**/*.py", f"docs/*-{n}.md"],
            "dependsOn": [f"item-{chance.randrange(n)}" for _ in range(2 * bool(n))],
        },
        "every pair in conflict": lambda n: {"files": [f"**/*{n}*"]},
    }
    yield f"\n| A plan of 1,000 items (target: 1,000) | {HEAD} | The first | Lanes | Conflicts |"
    yield "|---|---|---|---|---|---|"
    with closing(Project(scratch / "plans")) as project:
        client = project.client()
        for name, shape in shapes.items():
            items = [{"id": f"item-{n}", **shape(n)} for n in range(1000)]
            first, *times = [timed(lambda items=items: client.call("parallelWorkPlan", items=items)) for _ in range(8)]
            plan = client.call("parallelWorkPlan", items=items)
            yield f"| {name} | {spread(times)} | {first:.0f} | {len(plan['lanes'])} | {plan['conflictCount']:,} |"


def fill_log(project: Project) -> None:
    """In process, with every fold that the daemon has, and stored and compacted as it does."""
    with ExitStack() as cleanup:
        cleanup.enter_context(mock.patch.dict(os.environ, PILLION_HOME=str(project.home)))
        workspace = build_services(str(project.root), list, no_progress, cleanup).workspace
        workspace.events.listeners.clear()
        for number in range(EVENTS):
            session, path = f"agent-{number // 2000}", f"src/file_{number % 5000}.py"
            if number % 20:
                workspace.events.add(session, "tool_result", tool="read", paths=[path], success=True)
            else:
                workspace.events.add(session, "commit", id=number, tool="edit", paths=[path])
            if number % 1000 == 0:
                workspace.store_behind()


def in_turn(actions: list[Callable[[], object]], runs: int) -> list[float]:
    """The median of each. They alternate, so that the machine's moods touch them alike."""
    return [statistics.median(times) for times in zip(*(map(timed, actions) for _ in range(runs)), strict=True)]


def start_and_read(project: Project) -> float:
    project.stop()
    return timed(lambda: project.client().call("read", path="a.py"))


def edit(client: Client) -> None:
    client.edit("a.py", "SWAP 3:", f"+    result = {time.time_ns()}")


def long_log(scratch: Path) -> Iterator[str]:
    names = "An empty log", f"After {EVENTS:,} events", "The same, with quests on"
    with ExitStack() as cleanup:
        projects = [cleanup.enter_context(closing(Project(scratch / f"log-{n}"))) for n in range(len(names))]
        for project in projects:
            project.write({"a.py": source(200)})
        for project in projects[1:]:
            fill_log(project)
        projects[-1].run("quests", "start")
        starts = zip(*(map(start_and_read, projects) for _ in range(5)), strict=True)
        columns = [list(map(statistics.median, starts))]
        clients = [project.client(session="timed") for project in projects]
        columns.append(in_turn([partial(client.call, "read", path="a.py") for client in clients], 500))
        columns.append(in_turn([partial(edit, client) for client in clients], 100))
        columns.append(in_turn([partial(client.call, "ledger") for client in clients], 50))
        yield "\n| Medians in ms | Start and first read | Read | Read and edit | `ledger` | State file, MB |"
        yield "|---|---|---|---|---|---|"
        for name, project, *times in zip(names, projects, *columns, strict=True):
            project.stop()
            size = sum(path.stat().st_size for path in project.home.glob("state/*/state.sqlite3*")) / 1e6
            yield f"| {name} | {' | '.join(f'{each:,.2f}' for each in times)} | {size:.1f} |"
        client, times = projects[-1].client(options={"events": ["quest_completed"]}), []
        for count in range(1, 21):
            client.call("quests", action="start", reset=True)
            times.append(timed(partial(complete_a_quest, client, count)))
        yield f"\nA quest completes {statistics.median(times):.0f} ms after its action (at worst {max(times):.0f})."


def complete_a_quest(client: Client, count: int) -> None:
    client.call("find", query="a")
    wait_until(lambda: len(client.notifications) == count)


def run() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        return "\n".join(row for suite in (verdicts, plans, long_log) for row in suite(Path(scratch)))
