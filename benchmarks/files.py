"""`conjugacy fit` as a whole process, beside a script with pandas and statsmodels.

The large file has 10,000,000 rows and takes 2 GB of temporary disk; the script needs about 11 GB
of memory for it. A smaller number of rows can be given as the argument.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import process, seconds, versus

COLUMNS = 20
DISTINCT_ROWS = 100_000  # a larger file repeats them, which reads no faster
OURS = [sys.executable, "-m", "conjugacy"]
PEER = "pandas and statsmodels"
SCRIPT = """
import sys
import pandas as pd
import statsmodels.api as sm

data = pd.read_csv(sys.argv[1])
fit = sm.OLS(data["y"], sm.add_constant(data.drop(columns="y"))).fit()
fit.bse
print(fit.params.tolist())
"""
GROUPS_SCRIPT = """
import sys
import pandas as pd
from scipy import stats

sums = pd.read_csv(sys.argv[1]).groupby("arm")[["won", "shown"]].sum()
posteriors = stats.beta(1 + sums["won"], 1 + sums["shown"] - sums["won"])
posteriors.interval(0.95)
print(posteriors.mean().tolist())
"""


def write(path, rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(min(rows, DISTINCT_ROWS), COLUMNS - 1))
    frame = pd.DataFrame(X).add_prefix("x")
    frame["y"] = X @ rng.normal(size=COLUMNS - 1) + rng.normal(size=len(X))
    repeat(frame.round(6), path, rows)


def repeat(frame, path, rows):
    header, body = frame.to_csv(index=False).split("\n", 1)
    with path.open("w") as file:
        file.writelines([f"{header}\n", *[body] * (rows // len(frame))])
        file.flush()
        os.fsync(file.fileno())


def measured(*command):
    """A process's JSON output, its seconds, and its peak memory in GB."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = child.stdout.read()
    usage = os.wait4(child.pid, 0)[2]
    unit = 1 if sys.platform == "darwin" else 1024
    return json.loads(output), time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def small(path):
    versus("`--help`", seconds(process(*OURS, "compare", "--help")), "the limit", 0.3, 1)
    write(path, 200)
    ours = seconds(process(*OURS, "fit", path, "y ~ ."))
    theirs = seconds(process(sys.executable, "-c", SCRIPT, path))
    versus(f"`fit`, 200 × {COLUMNS}", ours, PEER, theirs, 1)


def large(path, rows):
    write(path, rows)
    result, ours, memory = measured(*OURS, "fit", path, "y ~ .", "--json")
    params, theirs, their_memory = measured(sys.executable, "-c", SCRIPT, path)
    means = [entry["mean"] for entry in result["coefficients"].values()]
    np.testing.assert_allclose(means, params, rtol=1e-7)
    work = f"`fit`, {result['rows']:,} × {COLUMNS}"
    versus(work, ours, PEER, theirs, 2)
    show_memory(work, memory, PEER, their_memory)


def grouped(path, rows):
    rng, size = np.random.default_rng(0), min(rows, DISTINCT_ROWS)
    frame = pd.DataFrame({"arm": rng.choice([*"ABCD"], size), "shown": rng.integers(1, 50, size)})
    repeat(frame.assign(won=rng.binomial(frame["shown"], 0.04)), path, rows)
    options = ["--model", "binomial", "--trials", "shown", "--json"]
    result, ours, memory = measured(*OURS, "fit", path, "won ~ arm", *options)
    means, theirs, their_memory = measured(sys.executable, "-c", GROUPS_SCRIPT, path)
    np.testing.assert_allclose([group["mean"] for group in result["groups"].values()], means)
    work, peer = f"`fit`, {result['rows']:,} rows in 4 binomial groups", "pandas and SciPy"
    print(f"| {work} | {ours:.2g} s | {peer}: {theirs:.2g} s | {theirs / ours:.2g}× | |")
    show_memory(work, memory, peer, their_memory)


def show_memory(work, memory, peer, their_memory):
    met = "met" if memory < 1 else "MISSED"
    print(
        f"| {work}, memory | {memory:.2g} GB | {peer}: {their_memory:.2g} GB "
        f"| {their_memory / memory:.3g}× | under 1 GB: {met} |"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        small(Path(folder, "small.csv"))
        rows = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
        large(Path(folder, "large.csv"), rows)
        grouped(Path(folder, "groups.csv"), rows)
