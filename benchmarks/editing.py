"""Read and edit times over stdio, with the syntax check on, and how they grow."""

import itertools
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from pillion.hashline.document import tag_of
from support.client import Client
from support.project import Project

# Narrow enough that a read shows all of 2,000 lines within its 50 KiB.
FUNCTION = '''def total_{n}(orders, rate):
    """Add up the orders."""
    result = 0
    for order in orders:
        if order.is_open:
            result += order.due
    return result * rate


'''
FUNCTION_LINES = 10
# The line of each function that the edits swap, counting from 1.
EDITED_LINE = 3

_values = itertools.count(1)


def source(lines: int, salt: int = 0) -> str:
    return "".join(FUNCTION.format(n=salt + n) + f"LIMIT_{n} = {n}\n" for n in range(lines // FUNCTION_LINES))


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def swaps(lines: int, hunks: int) -> str:
    stride = lines // FUNCTION_LINES // hunks * FUNCTION_LINES
    first = stride // 2 // FUNCTION_LINES * FUNCTION_LINES + EDITED_LINE
    return "\n".join(f"SWAP {first + n * stride}:\n+    result = {next(_values)}" for n in range(hunks))


def read_times(project: Project, client: Client, lines: int, runs: int) -> list[float]:
    path = f"read_{lines}.py"
    project.write({path: source(lines)})
    assert client.call("read", path=path)["shown"][0]["ranges"] == [[1, 2000]]
    return [timed(lambda: client.call("read", path=path)) for _ in range(runs + 1)][1:]


def edit_times(project: Project, client: Client, lines: int, hunks: int, runs: int) -> list[float]:
    """Each run edits the result of the one before. The first is a warm-up."""
    path = f"edit_{lines}_{hunks}.py"
    project.write({path: source(lines)})
    times = []
    for _ in range(runs + 1):
        tags = [client.call("read", path=path, offset=first, limit=1000)["tag"] for first in range(1, lines, 1000)]
        patch = f"[{path}#{tags[0]}]\n{swaps(lines, hunks)}"
        times.append(timed(lambda patch=patch: client.call("edit", input=patch, strict=True)))
    return times[1:]


def first_edit_times(project: Project, client: Client, runs: int, pause: float) -> list[float]:
    times = []
    for _ in range(runs):
        salt = next(_values)
        project.write({f"first_{salt}.py": source(2000, salt)})
        patch = client.patch(f"first_{salt}.py", "SWAP 503:", "+    result = 1")
        time.sleep(pause)
        times.append(timed(lambda patch=patch: client.call("edit", input=patch, strict=True)))
    return times


def fresh_patch_times(project: Project, client: Client, files: int, runs: int) -> list[float]:
    """`apply` on 200-line files that the server has never parsed."""
    times = []
    for _ in range(runs):
        salt = next(_values)
        texts = {f"fresh_{salt}/{n % 20}/file_{n}.py": source(200, salt * 1000 + n) for n in range(files)}
        project.write(texts)
        patch = "\n".join(f"[{path}#{tag_of(text.encode())}]\n{swaps(200, 1)}" for path, text in texts.items())
        client.call("status", wait=True)
        started = time.perf_counter()
        reply = client.call("apply", input=patch)
        times.append(1000 * (time.perf_counter() - started))
        assert len(reply["files"]) == files and "not checked" not in reply["text"]
    return times


def sync_times(folder: Path, runs: int) -> list[float]:
    """The four syncs of a one-file commit, with no Pillion: journal, staged file, folder, journal."""
    data, times = source(2000).encode(), []
    with open(folder / "journal", "wb", buffering=0) as journal:
        directory = os.open(folder, os.O_RDONLY)
        for _ in range(runs):
            os.pwrite(journal.fileno(), data * 2, 0)
            spent = timed(lambda: os.fdatasync(journal.fileno()))
            with open(folder / "staged", "wb", buffering=0) as staged:
                staged.write(data)
                spent += timed(lambda: os.fsync(staged.fileno()))
            os.replace(folder / "staged", folder / "target")
            spent += timed(lambda: os.fsync(directory))
            os.pwrite(journal.fileno(), data[:4096], 0)
            times.append(spent + timed(lambda: os.fdatasync(journal.fileno())))
        os.close(directory)
    return times


def spread(times: list[float]) -> str:
    ordered = sorted(times)
    digits = 2 if ordered[0] < 100 else 0
    low, high = ordered[len(times) // 10], ordered[-1 - len(times) // 10]
    return f"{statistics.median(times):.{digits}f} | {low:.{digits}f} to {high:.{digits}f}"


def growth(what: str, small: list[float], large: list[float]) -> str:
    before, after = statistics.median(small), statistics.median(large)
    return f"| {what} | {before:.1f} | {after:.1f} | {after / before:.1f} |"


def run() -> str:
    with tempfile.TemporaryDirectory() as scratch, closing(Project(scratch)) as project:
        client = project.client()
        read, edit = read_times(project, client, 2000, 300), edit_times(project, client, 2000, 1, 200)
        thousand = fresh_patch_times(project, client, 1000, 3)
        rows = [
            "| Over stdio | Median, ms | 10th to 90th percentile | Target, ms |\n|---|---|---|---|",
            f"| Read a 2,000-line file | {spread(read)} | 2 |",
            f"| Edit it, with the syntax check and the syncs | {spread(edit)} | 10, plus the syncs |",
            f"| The first edit, 0.1 s after a read | {spread(first_edit_times(project, client, 20, 0.1))} | the same |",
            f"| The first edit, at once after a read | {spread(first_edit_times(project, client, 20, 0))} | |",
            f"| An edit's four syncs alone, without Pillion | {spread(sync_times(Path(scratch), 100))} | |",
            f"| One patch over 1,000 files of 200 lines | {spread(thousand)} | 5,000 |",
            "\n| Ten times the | Before, ms | After, ms | Ratio (target: about 12 at most) |\n|---|---|---|---|",
            growth("lines read from, 2,000 to 20,000", read, read_times(project, client, 20_000, 50)),
            growth("lines edited in, 2,000 to 20,000", edit, edit_times(project, client, 20_000, 1, 30)),
            growth(
                "hunks in 20,000 lines, 100 to 1,000",
                *(edit_times(project, client, 20_000, hunks, 7) for hunks in (100, 1000)),
            ),
            growth("files, 100 to 1,000", fresh_patch_times(project, client, 100, 5), thousand),
        ]
    return "\n".join(rows)


if __name__ == "__main__":
    print(run())
