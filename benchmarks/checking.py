"""`check` beside `pm.sample` on the same model: again in one process, and as a whole process.

`pm.sample` gets the fastest of PyMC's NUTS and nutpie, on one core or two.
"""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pymc as pm
from problems import zoo
from timing import process, seconds, versus

import conjugacy

MODEL = """
import numpy as np
import pymc as pm

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 5))
y = X @ rng.normal(size=5) + rng.normal(0, 0.5, 200)
with pm.Model() as model:
    pm.Normal("y", X @ pm.Normal("w", 0, 2, shape=5), 0.5, observed=y)
"""
CLAIM = """
from scipy import stats

Sigma = np.linalg.inv(4 * X.T @ X + np.eye(5) / 4)
claim = {"w": stats.multivariate_normal(4 * Sigma @ X.T @ y, Sigma)}
"""
PLAIN = """
import arviz as az

with model:
    idata = pm.sample(1000, chains=4, nuts_sampler={!r}, cores={}, quiet=True)
    pm.sample_posterior_predictive(idata, progressbar=False)
print(az.summary(idata))
"""
SETTINGS = list(itertools.product(("pymc", "nutpie"), (1, 2)))


def again(make, rows):
    """Each check has new data, and so a new claim. `pm.sample` is spared that."""
    problems = [make(np.random.default_rng(seed), rows) for seed in range(10)]
    turns, sampler = itertools.cycle(problems), conjugacy.Sampler()

    def check():
        given = next(turns)
        conjugacy.check(given["model"], given["claim"], sampler=sampler)

    def sample(name, cores):
        model = problems[0]["model"]
        pm.sample(1000, chains=4, nuts_sampler=name, cores=cores, quiet=True, model=model)

    peers = {setting: seconds(partial(sample, *setting)) for setting in SETTINGS}
    best = min(peers, key=peers.get)
    work = f"`check` again, {make.__name__.replace('_', ' ')}, {rows} rows"
    versus(work, seconds(check, repeats=9), f"`pm.sample` {best}", peers[best], 10)


def whole_process(folder):
    files = {
        "check.py": MODEL + CLAIM + "import conjugacy\nconjugacy.check(model, claim, sample=False)",
        "claim.py": MODEL + CLAIM,
        "test_claim.py": MODEL + CLAIM + "from conjugacy.testing import assert_posterior\n"
        "def test(): assert_posterior(model, claim)",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    python = sys.executable
    peers = {s: seconds(process(python, "-c", MODEL + PLAIN.format(*s))) for s in SETTINGS}
    best = min(peers, key=peers.get)
    command = (python, "-m", "conjugacy", "check", folder / "claim.py")
    for work, words, faster in (
        ("a script with `sample=False`", (python, folder / "check.py"), 1 / 0.6),
        ("`conjugacy check --no-sample`", (*command, "--no-sample"), 1 / 0.6),
        ("`conjugacy check`", command, 1),
        ("`conjugacy check --out`", (*command, "--out", folder / "report.html"), 0.5),
    ):
        versus(work, seconds(process(*words)), f"plain script {best}", peers[best], faster)
    (folder / "test_plain.py").write_text(
        MODEL + PLAIN.format(*best) + "def test(): assert len(az.summary(idata))"
    )
    ours, theirs = (
        seconds(process(python, "-m", "pytest", "-p", "no:cacheprovider", folder / name))
        for name in ("test_claim.py", "test_plain.py")
    )
    versus("pytest with `assert_posterior`", ours, "the plain script under pytest", theirs, 1)


if __name__ == "__main__":
    for make in (zoo.poisson, zoo.normal_chain, zoo.known_noise, zoo.unknown_noise):
        again(make, 200)
    with tempfile.TemporaryDirectory() as folder:
        whole_process(Path(folder))
