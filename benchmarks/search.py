"""Search on the Linux tree, beside FFF and ripgrep. A wrong answer stops the run."""

import os
import platform
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import search_chart
import search_corpus
from search_contenders import Fff, Pillion, cpu_seconds, heap_megabytes, ripgrep
from search_queries import (
    LISTED,
    RARE,
    WITHOUT_LITERALS,
    Grep,
    drawn_finds,
    drawn_greps,
    drawn_without_literals,
    listed_greps,
)

SEED = int(os.environ.get("SEED") or secrets.randbelow(10**6))
EVERYTHING = 100_000
IDLE_SECONDS = 5


class Report:
    """The targets that a run has measured. The tables of single queries are only printed."""

    def __init__(self) -> None:
        self.targets: list[tuple[str, ...]] = []

    def target(self, measure: str, target: str, measured: str, met: bool) -> None:
        print(f"{measure}: {measured}", file=sys.stderr)
        self.targets.append((measure, target, measured, "yes" if met else "**no**"))

    def section(self, title: str, head: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
        print(f"### {title}\n\n{table(head, rows)}\n", flush=True)


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    head = list(head)
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def repeated(action: Callable[[], tuple[float, Any]], runs: int) -> tuple[list[float], Any]:
    """The first run, which warms up, is first in the list."""
    results = [action() for _ in range(runs + 1)]
    return [elapsed for elapsed, _ in results], results[-1][1]


def typical(times: list[float]) -> float:
    return median(times[1:])


def spread(times: list[float]) -> str:
    return f"{number(typical(times))} ({number(min(times[1:]))} to {number(max(times[1:]))})"


def check_against_ripgrep(pillion: Pillion, grep: Grep, expected: list[tuple[str, int]]) -> None:
    found, cursor = [], None
    while True:
        result = pillion.grep(grep, limit=EVERYTHING, cursor=cursor)[1]
        found += [(match["path"], match["line"]) for match in result["matches"]]
        if not (cursor := result["cursor"]):
            break
    assert found == expected, (grep, sorted(set(found) ^ set(expected))[:10])


def first_hits(report: Report, pillion: Pillion, fff: Fff, greps: list[Grep]) -> None:
    rows, chart, firsts = [], [], []
    for grep in greps:
        ours, result = repeated(lambda grep=grep: pillion.grep(grep), 9)
        theirs, paths = repeated(lambda grep=grep: fff.search(*grep), 3)
        scan, expected = ripgrep(pillion.tree, grep)
        assert [(match["path"], match["line"]) for match in result["matches"]] == expected[:50], grep
        if len(expected) < 10_000:
            check_against_ripgrep(pillion, grep, expected)
        print(f"{grep.label}: {typical(ours):.1f} ms, FFF {typical(theirs):.1f} ms", file=sys.stderr)
        chart.append((grep.label, typical(ours), typical(theirs), scan))
        firsts.append(theirs[0] / ours[0])
        hits = f"{len(result['matches'])} / {len(paths)} / {len(expected):,}"
        ratio = f"{typical(theirs) / typical(ours):.1f}"
        rows.append((f"`{grep.label}`", grep.kind, spread(ours), spread(theirs), ratio, number(scan), hits))
    ratios = [theirs / ours for _, ours, theirs, _ in chart]
    mean = f"{geometric_mean(ratios):.1f} times ({geometric_mean(firsts):.1f} on each query's first run)"
    is_met = geometric_mean(ratios) >= 12 and geometric_mean(firsts) >= 8
    report.target("grep and multi-grep, first 50 hits", "12 times FFF's speed; 8 on a first run", mean, is_met)
    slower = f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)} slower; the worst ratio is {min(ratios):.2f}"
    report.target("the same, query by query", "none slower than FFF", slower, min(ratios) >= 1)
    rare = [scan / ours for label, ours, _, scan in chart if label in RARE]
    report.target(
        "rare identifier", "200 times ripgrep's speed", f"{min(rare):,.0f} to {max(rare):,.0f} times", min(rare) >= 200
    )
    head = "Query", "Kind", "Pillion, ms", "FFF, ms", "Times faster", "ripgrep, ms", "Hits: Pillion / FFF / all"
    report.section("The first 50 hits", head, rows)
    search_chart.draw(chart)


def full_scans(report: Report, pillion: Pillion, patterns: list[str]) -> None:
    rows, ratios = [], []
    for grep in (Grep("regex", pattern) for pattern in patterns):
        ours, result = repeated(lambda grep=grep: pillion.grep(grep, limit=EVERYTHING), 2)
        theirs, expected = repeated(lambda grep=grep: ripgrep(pillion.tree, grep), 2)
        found = [(match["path"], match["line"]) for match in result["matches"]]
        assert found == (expected[: len(found)] if result["cursor"] else expected), grep
        if result["cursor"]:
            print(f"{grep.label} has more hits than a page holds, and is left out.", file=sys.stderr)
            continue
        ratios.append(typical(ours) / typical(theirs))
        rows.append((f"`{grep.label}`", spread(ours), spread(theirs), f"{ratios[-1]:.2f}", f"{len(expected):,}"))
    measured = f"{min(ratios):.2f} to {max(ratios):.2f} times"
    report.target(
        "regex with no usable literal, all hits", "never slower than ripgrep", f"{measured} its time", max(ratios) <= 1
    )
    report.section("Regexes with no usable literal", ("Regex", "Pillion, ms", "ripgrep, ms", "Ratio", "Hits"), rows)


def finds(report: Report, pillion: Pillion, fff: Fff, paths: list[str]) -> None:
    listed = [(f"`{query}`", query, None) for query in LISTED["find"]]
    by_kind: dict[str, list[tuple[float, float, bool, bool]]] = {}
    for kind, query, intended in listed + drawn_finds(paths, SEED):
        ours, result = repeated(lambda query=query: pillion.timed("find", query=query), 3 if intended else 9)
        theirs, found = repeated(lambda query=query: fff.search("find", query), 3 if intended else 9)
        right = [file["path"] for file in result["files"][:1]] == [intended], found[:1] == [intended]
        by_kind.setdefault(kind, []).append((typical(ours), typical(theirs), *right))
    rows = []
    for kind, results in by_kind.items():
        ours, theirs, *right = zip(*results, strict=True)
        firsts = [f"{sum(each)} of {len(each)}" * (len(each) > 1) for each in right]
        rows.append((kind, number(geometric_mean(ours)), number(geometric_mean(theirs)), *firsts))
    ours, theirs, our_firsts, their_firsts = zip(
        *(each for results in by_kind.values() for each in results), strict=True
    )
    ratio = geometric_mean(theirs) / geometric_mean(ours)
    report.target("find", "2.5 times FFF's speed", f"{ratio:.2f} times (geometric mean)", ratio >= 2.5)
    measured = f"{sum(our_firsts)} of 200; FFF {sum(their_firsts)}"
    report.target("find, intended file first", "as often as FFF", measured, sum(our_firsts) >= sum(their_firsts))
    report.section("Find", ("Query", "Pillion, ms", "FFF, ms", "Intended file first: Pillion", "FFF"), rows)


def edit_a_hit(pillion: Pillion) -> None:
    shown = pillion.call("grep", pattern=RARE[0])["shown"][0]
    patch = f"[{shown['path']}#{shown['tag']}]\nSWAP {shown['ranges'][0][0]}:\n+/* edited */"
    assert "+/* edited */" in pillion.call("edit", input=patch, dryRun=True)["diff"]


def growth_row(pillion: Pillion, build_seconds: float) -> tuple[str, ...]:
    index = pillion.call("status")["index"]
    searches = (
        lambda: pillion.timed("grep", pattern=RARE[0]),
        lambda: pillion.timed("grep", pattern="spin_lock_irqsave"),
        lambda: pillion.timed("find", query="netfliter"),
    )
    # Find goes first, because it waits for what the daemon prepares once the index is ready.
    times = [number(typical(repeated(search, 15)[0])) for search in reversed(searches)][::-1]
    sizes = f"{index['bytes'] / 1e6:.0f}", f"{heap_megabytes(pillion.pid):.0f}"
    return f"{index['files']:,}", number(build_seconds), *sizes, *times


def part_of_tree(tree: Path, paths: list[str], scratch: Path) -> tuple[str, ...]:
    part = scratch / f"{len(paths)}"
    for path in paths:
        (part / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tree / path, part / path, follow_symlinks=False)
    with closing(Pillion(part, scratch / "home")) as pillion:
        build_seconds = pillion.wait_until_ready()
    with closing(Pillion(part, scratch / "home")) as pillion:
        pillion.wait_until_ready()
        return growth_row(pillion, build_seconds)


class PeakHeap(threading.Thread):
    """A thread that samples a process's heap, and keeps the highest reading."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.pid, self.peak, self.stopping = pid, 0.0, threading.Event()
        self.start()

    def run(self) -> None:
        while not self.stopping.wait(0.25):
            self.peak = max(self.peak, heap_megabytes(self.pid))

    def finish(self) -> float:
        self.stopping.set()
        self.join()
        return self.peak


def run() -> str:
    print(f"SEED={SEED} repeats this run.", file=sys.stderr)
    tree, report = search_corpus.linux_tree(), Report()
    listing = subprocess.run(["git", "ls-files", "-coz", "--exclude-standard"], cwd=tree, stdout=-1, check=True).stdout
    paths = sorted(os.fsdecode(listing).split("\0")[:-1])
    ripgrep(tree, Grep("literal", "brings the files into the page cache"))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        with closing(Pillion(tree, scratch / "home")) as pillion:
            watcher = PeakHeap(pillion.pid)
            build = pillion.wait_until_ready()
            build_heap = watcher.finish()
        with closing(Pillion(tree, scratch / "home")) as pillion:
            restart = pillion.wait_until_ready()
            assert sorted(file["path"] for file in pillion.call("find", query="", limit=EVERYTHING)["files"]) == paths
        with closing(Fff(tree)) as fff, closing(Pillion(tree, scratch / "home")) as pillion:
            pillion.wait_until_ready()
            edit_a_hit(pillion)
            finds(report, pillion, fff, paths)
            whole = growth_row(pillion, build)
            command = typical([pillion.command("grep", RARE[0]) for _ in range(21)])
            first_hits(report, pillion, fff, listed_greps() + drawn_greps(tree, paths, SEED))
            heap = heap_megabytes(pillion.pid)
            full_scans(report, pillion, WITHOUT_LITERALS + drawn_without_literals(tree, paths, SEED, 6))
            last_heap, index = heap_megabytes(pillion.pid), pillion.call("status")["index"]["bytes"] / 1e6
            their_heap = heap_megabytes(fff.pid)
            time.sleep(2)  # The seen lines are stored a second after the last request.
            before = cpu_seconds(pillion.pid)
            time.sleep(IDLE_SECONDS)
            idle = 100 * (cpu_seconds(pillion.pid) - before) / IDLE_SECONDS
        report.target(
            "first index build",
            "no slower than FFF",
            f"{build:.1f} s; FFF {fff.build_seconds:.1f} s",
            build <= fff.build_seconds,
        )
        report.target("restart with an index", "ready in 1.2 s", f"{restart:.2f} s", restart <= 1.2)
        heaps = f"{heap:.0f} MB after first pages, {last_heap:.0f} MB after all hits"
        heaps += f", {build_heap:.0f} MB at the build's peak; FFF {their_heap:.0f} MB"
        report.target("heap, workers included", "at most 130 MB", heaps, max(heap, last_heap, build_heap) <= 130)
        report.target("index", "at most 150 MB", f"{index:.0f} MB", index <= 150)
        report.target("idle CPU", "near 0", f"{idle:.1f}% of a core", idle < 1)
        report.target("a warm `pillion grep`, whole process", "at most 80 ms", f"{command:.0f} ms", command <= 80)
        holders = {path for path, _ in ripgrep(tree, Grep("literal", RARE[0]))[1]}
        parts = [part_of_tree(tree, sorted({*paths[::step], *holders}), scratch) for step in (10, 3)]
        print("The timings are taken. Comparing every line with ripgrep's.", file=sys.stderr)
        with closing(Pillion(tree, scratch / "home")) as pillion:
            for grep in listed_greps():
                check_against_ripgrep(pillion, grep, ripgrep(tree, grep)[1])
    head = "Files", "Build, s", "Index, MB", "Heap, MB", "Rare identifier, ms", "Common word, ms", "Find, ms"
    machine = f"{len(paths):,} files, seed {SEED}; {os.cpu_count()} cores, {platform.machine()}"
    machine += f", Python {platform.python_version()}."
    summary = table(("Measure", "Target", "Measured", "Met"), report.targets)
    return "\n\n".join([summary, "![Grep times by query](images/search.png)", machine, table(head, [*parts, whole])])


if __name__ == "__main__":
    print(run())
