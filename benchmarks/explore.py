"""`explore`: the quality of its answers, and its speed on a part of the Linux tree and on the whole."""

import random
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

import search_corpus
from explore_quality import callers_table, ranking_table
from search_contenders import Pillion, heap_megabytes

FILES = 5000
QUESTIONS = [
    "where are dirty pages written back to disk",
    "how is a task moved to another cpu for load balancing",
    "what happens when the system runs out of memory",
    "retransmitting a lost tcp segment after a timeout",
    "how are extents allocated for a new file",
    "where is a signal delivered to a process",
    "checking the permissions of a file that is opened",
    "how does a futex wake up its waiters",
    "where are network packets dropped because the queue is full",
    "replaying the journal after a crash",
    "how are loadable modules verified",
    "expiring old entries of the neighbour table",
]
REPORT = """NULL pointer dereference in {name} after resume

Since the last update my laptop hangs about once a day, mostly when it wakes up while a large copy to an external disk
is still running. The screen stays black and the disk light is on. Another cable and another disk change nothing.

BUG: kernel NULL pointer dereference, address: 0000000000000018
Call Trace:
 {name}+0x4a/0x120 {path}:{line}
 process_one_work+0x1c7/0x380 kernel/workqueue.c:2289
 worker_thread+0x4d/0x380 kernel/workqueue.c:2436

Going back to the previous kernel makes the problem disappear. Let me know if I can test a patch.
"""


def part_of(tree: Path, folder: Path) -> Path:
    """The first 5,000 files of the kernel's core."""
    tops = "kernel", "mm", "fs", "net", "block", "lib", "security"
    for file in [each for top in tops for each in sorted((tree / top).rglob("*")) if each.is_file()][:FILES]:
        (copy := folder / file.relative_to(tree)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    return folder


def spread(times: list[float]) -> str:
    return f"{median(times):,.0f} ({quantiles(times, n=10)[-1]:,.0f})"


def build(pillion: Pillion) -> dict[str, str]:
    pillion.wait_until_ready()
    megabytes = sum(each.stat().st_size for each in pillion.tree.rglob("*") if each.is_file()) / 1e6
    idle = peak = heap_megabytes(pillion.pid)
    started = time.perf_counter()
    first, _ = pillion.timed("explore", query=QUESTIONS[0])
    while (index := pillion.call("status")["index"]["definitions"])["pending"]:
        peak = max(peak, heap_megabytes(pillion.pid))
        time.sleep(0.2)
    seconds = time.perf_counter() - started
    return {
        "Files, and their size": f"{index['files']:,}, {megabytes:,.0f} MB",
        "The first query, from what is ready": f"{first / 1000:.1f} s",
        "The first index": f"{seconds:,.0f} s, {megabytes / seconds:.1f} MB/s",
        "Heap of the daemon and its workers: before, and at most meanwhile": f"{idle:.0f} MB, {peak:.0f} MB",
        "The index on disk": f"{index['bytes'] / 1e6:,.0f} MB",
    }


def queries(pillion: Pillion) -> dict[str, str]:
    paths = sorted(str(each.relative_to(pillion.tree)) for each in (pillion.tree / "fs").rglob("*.c"))
    outlines = (pillion.call("outline", path=path)["symbols"] for path in random.Random(1).sample(paths, 40))
    own = ([each for each in symbols if each["kind"] == "function"] for symbols in outlines)
    functions = [random.Random(1).choice(each) for each in own if each]
    reports = [REPORT.format(**each) for each in functions]

    def times(tool: str, queries: list[str]) -> str:
        return spread([pillion.timed(tool, query=each)[0] for each in queries])

    pillion.call("explore", query=functions[0]["name"])
    figures = {"A question, ms": times("explore", QUESTIONS), "A bug report, ms": times("explore", reports)}
    figures["A symbol, ms"] = times("explore", [each["name"] for each in functions])
    figures["The first map, ms"] = f"{pillion.timed('explore')[0]:,.0f}"
    figures["A later map, ms"] = times("explore", [""] * 10)
    figures["Symbol search, ms"] = times("outline", [each["name"] for each in functions])
    after_change: list[float] = []
    for number in range(10):
        (pillion.tree / "fs/probe.c").write_text(f"int marmalade_{number}(void) {{ return 0; }}\n")
        spent, result = pillion.timed("explore", query="the marmalade")
        assert result["results"][0]["name"] == f"marmalade_{number}"
        after_change.append(spent)
    (pillion.tree / "fs/probe.c").unlink()
    return figures | {"A question that sees a change made just before, ms": spread(after_change)}


def speed_table(scratch: Path) -> str:
    tree, columns = search_corpus.linux_tree(), []
    for root in (part_of(tree, scratch / "part"), tree):
        with closing(Pillion(root, scratch / f"home-{root.name}")) as pillion:
            columns.append(build(pillion))
            # The lists are merged once the last file is in.
            time.sleep(20)
            columns[-1] |= queries(pillion)
            print(columns[-1], flush=True)
    rows = (f"| {name} | {figure} | {columns[1][name]} |" for name, figure in columns[0].items())
    return "\n".join(["| | A part of Linux | All of it |\n|---|---|---|", *rows])


def run() -> str:
    with tempfile.TemporaryDirectory() as scratch:
        tables = ranking_table, callers_table, speed_table
        return "\n\n".join(table(Path(tempfile.mkdtemp(dir=scratch))) for table in tables)


if __name__ == "__main__":
    print(run())
