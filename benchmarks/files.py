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


def write(path, rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(min(rows, DISTINCT_ROWS), COLUMNS - 1))
    frame = pd.DataFrame(X).add_prefix("x")
    frame["y"] = X @ rng.normal(size=COLUMNS - 1) + rng.normal(size=len(X))
    header, body = frame.round(6).to_csv(index=False).split("\n", 1)
    with path.open("w") as file:
        file.writelines([f"{header}\n", *[body] * (rows // len(X))])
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
    met = "met" if memory < 1 else "MISSED"
    print(
        f"| {work}, memory | {memory:.2g} GB | {PEER}: {their_memory:.2g} GB "
        f"| {their_memory / memory:.3g}× | under 1 GB: {met} |"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        small(Path(folder, "small.csv"))
        large(Path(folder, "large.csv"), int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
