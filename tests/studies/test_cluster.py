"""The studies on a real Dask cluster of two worker processes."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import Sampler, calibrate, suite
from conjugacy.cli import main

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as running:
        yield running


@pytest.fixture(scope="module")
def model():
    with pm.Model() as counts:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
    return counts


@pytest.mark.slow
def test_a_worker_killed_midway_changes_nothing(cluster, model, tmp_path):
    log, killed, here = tmp_path / "fits", tmp_path / "killed", os.getpid()

    def sampler(model, seed, y):
        if os.getpid() != here:
            with log.open("a") as file:
                print(os.getpid(), id(model), file=file)
            if len(log.read_text().splitlines()) > 50 and not killed.exists():
                killed.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
        return {"rate": stats.gamma(2 + y.sum(), scale=1 / 6).rvs(200, random_state=seed)}

    options = {"sampler": sampler, "simulations": 100, "alpha": 1e-5, "seed": 1}
    with distributed.Client(cluster, set_as_default=False) as client:
        shared = calibrate(model, executor=client, **options)
    assert killed.exists()
    assert (shared.verdict, shared.simulations) == ("pass", 100)
    np.testing.assert_array_equal(shared.ranks, calibrate(model, **options).ranks)
    # Each worker builds the model once, and keeps it for all its tasks.
    models = dict(map(str.split, fits := set(log.read_text().splitlines())))
    assert len(fits) == len(models) >= 2


@pytest.mark.slow
def test_the_commands_take_the_schedulers_address(cluster, capsys):
    names = ["poisson", "bernoulli"]
    code = main(
        ["suite", *names, "--json", "--seed", "1", "--scheduler", cluster.scheduler_address]
    )
    shared, alone = json.loads(capsys.readouterr().out), suite(names, seed=1).to_dict()
    assert code == 0
    for there, here in zip(shared["pairs"], alone["pairs"], strict=True):
        assert [there[key] for key in ("name", "checks", "seed")] == [
            here[key] for key in ("name", "checks", "seed")
        ]
        assert there["log_evidence"] == pytest.approx(here["log_evidence"])


def test_threads_share_one_compiled_sampler_and_change_nothing(model, monkeypatch):
    built, metropolis = [], pm.Metropolis
    monkeypatch.setattr(pm, "Metropolis", lambda: built.append(1) or metropolis())
    options = {"sampler": "metropolis", "settings": Sampler(draws=20, tune=40, chains=1)}
    with ThreadPoolExecutor(3) as pool:
        shared = calibrate(model, executor=pool, simulations=20, seed=1, **options)
    assert len(built) == 1
    alone = calibrate(model, simulations=20, seed=1, **options)
    np.testing.assert_array_equal(shared.ranks, alone.ranks)
