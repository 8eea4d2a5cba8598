"""The time from saving a changed claim to its verdict under `--watch`, beside a fresh run.

Usage: python benchmarks/watch.py [SAVES]
"""

import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = """
import numpy as np
import pymc as pm
from scipy import stats

y = np.random.default_rng(0).normal(1.5, 0.8, 40)
with pm.Model() as model:
    s2 = pm.InverseGamma("s2", 3, 2)
    pm.Normal("y", pm.Normal("mu", 1, 2), s2**0.5, observed=y)


def mu_given(s2):
    precision = 1 / 4 + len(y) / s2
    return stats.norm((1 / 4 + y.sum() / s2) / precision, precision**-0.5)


def s2_given(mu):
    return stats.invgamma(SHAPE + len(y) / 2, scale=2 + np.sum((y - mu) ** 2) / 2)


claim = {"mu": mu_given, "s2": s2_given}
"""


def timed_saves(file, saves, verdict):
    times = []
    for k in range(saves):
        start = time.perf_counter()
        file.write_text(SOURCE.replace("SHAPE", "3" if k % 2 else "4"))
        verdict()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(saves):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "derivation.py"
        file.write_text(SOURCE.replace("SHAPE", "3"))
        command = [str(Path(sys.executable).with_name("conjugacy")), "check", str(file)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen([*command, "--watch"], **streams) as watcher:

            def verdict():
                next(line for line in watcher.stdout if line.startswith("Watching"))

            try:
                verdict()  # which also warms the compile cache
                watched = timed_saves(file, saves, verdict)
            finally:
                watcher.send_signal(signal.SIGINT)
        fresh = timed_saves(file, saves, lambda: subprocess.run(command, **streams))
    print(f"--watch: {watched:.2f} s; a fresh run: {fresh:.2f} s; ratio {watched / fresh:.2f}")
    print(f"After Ctrl-C, the watch exited with code {watcher.returncode}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 4)
