"""Calibration beside simuk, and the suite beside `pm.sample` on each twin, with warm caches.

simuk is no dependency of the project. Put it in a folder of its own, and run from the checkout:

    uv pip install --no-deps --target /tmp/simuk simuk tqdm
    PYTHONPATH=/tmp/simuk python benchmarks/studies.py

simuk is estimated from 10 of the 200 fits. `pm.sample` gets the faster of PyMC's NUTS and nutpie
on each twin, and the twin's reduced form where it has one.
Ours is timed whole; the suite as a process that also writes its report.
"""

import importlib.util
import logging
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pymc as pm
from timing import once, process, seconds, versus

import conjugacy
from conjugacy import catalog

SIMULATIONS, SIMUK_FITS = 200, 10
# What `pm.sample`, and so simuk, runs by default on up to four cores.
LENGTH = {"chains": 2, "draws": 1000, "tune": 400}


def regression():
    X = np.column_stack([np.ones(50), np.random.default_rng(0).normal(size=(50, 2))])
    with pm.Model() as model:
        sd = pm.math.sqrt(pm.InverseGamma("s2", 3, 2))
        pm.Normal("y", X @ pm.Normal("w", 0, 2 * sd, shape=3), sd, observed=np.zeros(50))
    return model


def calibration():
    work = f"calibrate NUTS on {SIMULATIONS} regressions"
    if importlib.util.find_spec("simuk") is None:
        print(f"| {work} | skipped: simuk is not installed (see this file's docstring) |")
        return
    import simuk

    def theirs(fits):
        sbc = simuk.SBC(
            regression(), num_simulations=fits, sample_kwargs=dict(LENGTH), progress_bar=False
        )
        sbc.run_simulations()
        assert len(sbc.posteriors) == fits

    def ours(fits):
        conjugacy.calibrate(regression(), sampler=conjugacy.Sampler(**LENGTH), simulations=fits)

    ours(20)
    theirs(2)
    estimate = once(lambda: theirs(SIMUK_FITS)) * SIMULATIONS / SIMUK_FITS
    versus(work, once(lambda: ours(SIMULATIONS)), "simuk (estimated)", estimate, 25)


def suite():
    def theirs(pair):
        problem = pair.problem(np.random.default_rng(0), 20)
        case = pair.case(problem.prior, *problem.data, **problem.options)
        twin = case.sample_from or case.model
        sample = partial(pm.sample, model=twin, chains=4, random_seed=0, quiet=True)
        samplers = ["pymc"] if twin.discrete_value_vars else ["pymc", "nutpie"]
        return min(seconds(partial(sample, nuts_sampler=name), 1) for name in samplers)

    pairs, command = catalog.PAIRS.values(), Path(sys.executable).with_name("conjugacy")
    with tempfile.TemporaryDirectory() as folder:
        ours = seconds(process(command, "suite", "--seed", 0, "--out", f"{folder}/suite.html"), 1)
    versus(f"suite of {len(pairs)} pairs", ours, "pm.sample on each", sum(map(theirs, pairs)), 2)


if __name__ == "__main__":
    logging.getLogger("pymc").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    for part in (calibration, suite):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
