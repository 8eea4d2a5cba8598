"""Time and peak memory at a usual size and at ten times it, each in a fresh process.

Imports and compiling are left out, by a small run beforehand in the same process. Memory is the
rise of the peak over that run's. Beside each growth stands what the job's own arithmetic needs.
"""

import json
import math
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from timing import once

SLACK = 2  # for a processor's caches, and for other work on the machine
LEAST_SECONDS, LEAST_MEGABYTES = 0.05, 30  # a ratio to less than these would be noise


@dataclass(frozen=True)
class Job:
    """A command on a table. `shape` gives its rows, columns and options at a size."""

    command: str
    counted: str
    usual: int
    shape: object
    time: float  # the growth that the job needs
    memory: float


def subsets(size):
    return 1_000, round(math.log2(size)), "--subsets"


def points(size):
    return size, 1, "--kernel", "se(length=1, sd=1)", "--noise-sd", 1


JOBS = [
    Job("fit", "rows × 20", 200_000, lambda n: (n, 20), 10, 1),
    Job("compare", "rows × 20", 20_000, lambda n: (n, 20), 10, 10),
    Job("rank", "rows × 10 terms", 20_000, lambda n: (n, 10, "--subsets"), 10, 10),
    Job("fit", "columns × 5,000", 100, lambda n: (5_000, n), 100, 100),
    Job("compare", "columns × 2,000", 30, lambda n: (2_000, n), 100, 100),
    Job("fit", "GP points", 500, points, 1_000, 100),
    Job("fit", "GP points, tuned", 200, lambda n: (n, 1, "--model", "gp"), 1_000, 100),
    Job("compare", "GP points", 100, points, 1_000, 100),
    Job("rank", "subsets", 2**17, subsets, 8, 1),
    Job("compare", "draws", 4_000, lambda n: (200, 5, "--draws", n // 4), 10, 10),
]


def sizes(job):
    """Subsets come in powers of two, of which eight is the nearest to ten."""
    return job.usual, job.usual * (8 if job.shape is subsets else 10)


def table(folder, rows, columns):
    """A large file repeats its rows, which reads no faster."""
    import numpy as np
    import pandas as pd

    path = Path(folder, f"{rows}x{columns}.csv")
    if not path.exists():
        rng = np.random.default_rng(0)
        X = rng.normal(size=(min(rows, 20_000), columns))
        frame = pd.DataFrame(X).add_prefix("x")
        frame["y"] = np.sin(X).sum(axis=1) + rng.normal(size=len(X))
        header, body = frame.round(5).to_csv(index=False).split("\n", 1)
        with path.open("w") as file:
            file.writelines([f"{header}\n", *[body] * (rows // len(X))])
    return path


def measured(job, size, folder):
    """Seconds and megabytes, with the report."""
    rows, columns, *options = job.shape(size)
    small = table(folder, 50, min(columns, 3)), *options[: 0 if "--draws" in options else None]
    runs = [
        [job.command, path, "y ~ .", *rest, "--seed", 1, "--out", Path(folder, "report.html")]
        for path, *rest in (small, (table(folder, rows, columns), *options))
    ]
    commands = json.dumps([list(map(str, words)) for words in runs])
    # A process starts with its parent's peak, so a shell stands between the two.
    child = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, __file__, commands]
    return json.loads(subprocess.run(child, check=True, stdout=subprocess.PIPE).stdout)


def measure(small, large):
    """What the fresh process does."""
    from conjugacy.cli import main

    def run(words):
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            if code := main(words):
                sys.exit(f"{words} ended with {code}")

    def peak():
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6

    run(small)
    before = peak()
    print(json.dumps([once(lambda: run(large)), peak() - before]))


def show(job, folder):
    usual, large = sizes(job)
    (short, little), (long, much) = (measured(job, size, folder) for size in (usual, large))
    time, memory = long / max(short, LEAST_SECONDS), much / max(little, LEAST_MEGABYTES)
    met = "met" if time <= SLACK * job.time and memory <= SLACK * job.memory else "MISSED"
    print(
        f"| `{job.command}`, {usual:,} to {large:,} {job.counted} "
        f"| {short:.2g} to {long:.2g} s | {time:.2g}× of {job.time:,}× "
        f"| {little:.0f} to {much:.0f} MB | {memory:.2g}× of {job.memory:,}× | {met} |",
        flush=True,
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(*json.loads(sys.argv[1]))
    else:
        print("| Work | Time | Growth, of that needed | Added memory | Growth | |")
        print("|---|---|---|---|---|---|")
        with tempfile.TemporaryDirectory() as folder:
            for job in JOBS:
                show(job, folder)
