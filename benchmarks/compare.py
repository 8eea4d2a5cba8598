"""The whole `conjugacy compare` process beside the plain PyMC script, with warm caches.

The script gets the faster of PyMC's NUTS and nutpie, and more cores where they help it.
With the argument `small`, it times only 200 × 5.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import once, process, seconds, versus

CONJUGACY = Path(sys.executable).with_name("conjugacy")
SAMPLERS = ("pymc", "nutpie")
PATIENCE = 80  # seconds after which a slow script is stopped, and credited with that time
TIMED_OUT = 124  # the exit code of `timeout`
PRIORS = {"known": ("--noise-sd", "1", "--prior-sd", "2"), "unknown": ()}

PLAIN_SCRIPT = """
import os, sys
import arviz as az, numpy as np, pandas as pd, pymc as pm

file, noise, sampler, warming = sys.argv[1:]
table = pd.read_csv(file)
y = table.pop("y").to_numpy()
X = np.column_stack([np.ones(len(y)), table])
length = {"draws": 10, "tune": 10} if warming else {"draws": 1000}
with pm.Model():
    if noise == "known":
        w, sd = pm.Normal("w", 0, 2, shape=X.shape[1]), 1
    else:
        w, sd = pm.Flat("w", shape=X.shape[1]), pm.math.exp(pm.Flat("log_sd"))
    pm.Normal("y", X @ w, sd, observed=y)
    chains = {"chains": 4, "cores": 1 if len(y) < 1000 else min(4, os.cpu_count())}
    idata = pm.sample(**length, **chains, nuts_sampler=sampler, random_seed=1, quiet=True)
    pm.sample_posterior_predictive(idata, extend_inferencedata=True, progressbar=False)
print(az.summary(idata))
"""

FROM_ARRAYS = """
import sys
import conjugacy, numpy as np

prior = conjugacy.analytic.KnownNoiseRegression(noise_sd=1, prior_sd=2)
sys.exit(conjugacy.compare(prior, np.load(sys.argv[1]), np.load(sys.argv[2]), seed=1).exit_code)
"""

IMPORTS = "import pymc, pandas, scipy.stats, numba"


def problem(rows, columns, correlation=0.0):
    """A design whose first column is the intercept, and its response."""
    rng = np.random.default_rng(rows)
    X = np.sqrt(1 - correlation) * rng.normal(size=(rows, columns))
    X += np.sqrt(correlation) * rng.normal(size=(rows, 1))
    X[:, 0] = 1
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def table(folder, *size):
    """A CSV file and its formula."""
    X, y = problem(*size)
    names = [f"x{j}" for j in range(1, X.shape[1])]
    file = folder / f"{len(y)}.csv"
    pd.DataFrame(X[:, 1:], columns=names).assign(y=y).to_csv(file, index=False)
    return file, f"y ~ {' + '.join(names)}"


def ours(data, noise, *output):
    """It exits with 0 only on a pass, from 4 × 1,000 draws or more."""
    return seconds(process(CONJUGACY, "compare", *data, *PRIORS[noise], "--seed", 1, *output))


def script(file, noise, sampler, warming=""):
    return sys.executable, "-c", PLAIN_SCRIPT, file, noise, sampler, warming


def quick_peer(file, noise):
    time, sampler = min((seconds(process(*script(file, noise, s))), s) for s in SAMPLERS)
    return f"plain script, {sampler}", time


def slow_peer(file):
    """One run of each sampler, the second stopped once it has lost."""
    best = f"plain script, stopped at {PATIENCE} s", PATIENCE
    for sampler in reversed(SAMPLERS):
        process(*script(file, "known", sampler, "warming"))()
        # `timeout` ends the script's workers too.
        command = process("timeout", best[1], *script(file, "known", sampler))
        try:
            best = f"plain script, {sampler}", once(command)
        except subprocess.CalledProcessError as error:
            if error.returncode != TIMED_OUT:
                raise
    return best


def small(folder, noise):
    data, work = table(folder, 200, 5), f"compare, 200 × 5, {noise} noise"
    peer, time = quick_peer(data[0], noise), ours(data, noise, "--json")
    versus(work, time, *peer, 1)
    versus(f"{work}, with the report", ours(data, noise, "--out", folder / "r.html"), *peer, 1.3)
    return time


def large(folder, work, size, faster):
    data = table(folder, *size)
    versus(f"compare, {work}", ours(data, "known", "--json"), *slow_peer(data[0]), faster)


def from_arrays(folder, small_time):
    files = folder / "X.npy", folder / "y.npy"
    for file, values in zip(files, problem(1_000_000, 20), strict=True):
        np.save(file, values)
    time = seconds(process(sys.executable, "-c", FROM_ARRAYS, *files), repeats=1)
    versus("compare, 1,000,000 × 20, from arrays", time, "our own 200 × 5", small_time, 1 / 5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        floor = seconds(process(sys.executable, "-c", IMPORTS))
        print(f"| `{IMPORTS}` | {floor:.3g} s |", flush=True)
        small_time = small(folder, "known")
        small(folder, "unknown")
        if sys.argv[1:] == ["small"]:
            sys.exit()
        from_arrays(folder, small_time)
        large(folder, "20,000 × 20", (20_000, 20), 8)
        large(folder, "2,000 × 20, correlated 0.9999", (2_000, 20, 0.9999), 15)
