"""Ten minutes of twenty clients. A lost edit, a wrong answer, a request with no reply or growth fails the run."""

import os
import statistics
import tempfile
from contextlib import closing

from support.project import Project
from support.soak import Sample, Soak

SECONDS = int(os.environ.get("SOAK_SECONDS", 600))
# How much each may grow from the second fifth of the run to the last. Caches and pools fill before that.
MAX_GROWTH = Sample(megabytes=6, descriptors=20, threads=15, processes=5, workers_megabytes=100)


def run() -> str:
    with tempfile.TemporaryDirectory() as scratch, closing(Project(scratch)) as project:
        (soak := Soak(project)).run(SECONDS)
    rows = [f"In {SECONDS} s: {', '.join(f'{count:,} {what}' for what, count in sorted(soak.counts.items()))}.", ""]
    rows.append(
        "| The daemon, median of four | Heap, MB | Descriptors | Threads | Child processes | Workers' heaps, MB |"
    )
    rows.append("|---|---|---|---|---|---|")
    fifths = [list(map(statistics.median, zip(*soak.samples[n : n + 4], strict=True))) for n in range(0, 20, 4)]
    for number, medians in enumerate(fifths, 1):
        rows.append(f"| Until {SECONDS * number // 5} s | {' | '.join(f'{each:.0f}' for each in medians)} |")
    report = "\n".join(rows)
    for name, before, after, allowed in zip(Sample._fields, fifths[1], fifths[4], MAX_GROWTH, strict=True):
        assert after - before <= allowed, f"{name} grew from {before:.0f} to {after:.0f}\n{report}"
    return report
