import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

SAMPLER = """
import numpy as np

def guess(model, seed):
    print("guessing")
    return {"rate": np.random.default_rng(seed).gamma(2, 1, (4, 500))}
"""


def test_one_report_is_written_by_default(run, files):
    done = run("suite", "poisson", "--seed", 1)
    assert done.code == 0 and "1 of 1 closed forms passes" in done.out
    assert files() == ["conjugacy-suite.html"]


def test_json_alone_writes_nothing(run, files):
    found = run("suite", "poisson", "--json", "--seed", 1).json
    [pair] = found["pairs"]
    assert (found["verdict"], pair["name"], pair["checks"]["exact"]) == ("pass", "poisson", "pass")
    assert files() == []


def test_a_sampler_from_a_file_runs_in_other_processes_and_stays_out_of_the_json(run):
    Path("mine.py").write_text(SAMPLER)
    done = run("suite", "poisson", "--sampler", "mine.py:guess", "--workers", 2, "--json")
    assert (done.code, done.json["blame"]) == (1, "sampler")
    assert done.json["samplers"][0]["sampler"] == "guess"


def test_the_pairs_are_listed(run):
    lines = run("suite", "--list").out.splitlines()
    assert len(lines) == 30 and lines[0].startswith("bernoulli ")


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["poison"], "Did you mean 'poisson'"),
        (["--sampler", "gibbs"], "is no sampler"),
        (["--sampler", "mine.py"], "mine.py:sample"),
        (["--sampler", "absent.py:f"], "no file absent.py"),
        (["--workers", 2, "--scheduler", "x"], "not allowed with"),
        (["--workers", 10**6], "past the limit"),
        (["--scheduler", ""], "needs an address"),
    ],
)
def test_bad_input(run, words, phrase):
    run("suite", *words).assert_refused(phrase)


def test_a_scheduler_needs_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run("suite", "--scheduler", "tcp://127.0.0.1:1").assert_refused("conjugacy[dask]")


def test_a_scheduler_that_does_not_answer(run):
    dask = pytest.importorskip("dask")
    with socket.socket() as held, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        run("suite", "--scheduler", address).assert_refused("No Dask scheduler answers")


STUCK = """
import os, pathlib, time

def stuck(model, seed):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(100)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
@pytest.mark.slow
def test_workers_end_with_the_command(tmp_path, name, code):
    (tmp_path / "mine.py").write_text(STUCK)
    words = ["suite", "poisson", "--sampler", "mine.py:stuck", "--workers", "2", "--json"]
    with subprocess.Popen(
        [sys.executable, "-m", "conjugacy", *words],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
    ) as command:
        while not (marks := list(tmp_path.glob("*.pid"))):
            assert command.poll() is None
            time.sleep(0.1)
        worker = psutil.Process(int(marks[0].stem))
        command.send_signal(getattr(signal, name))
        assert (command.communicate(timeout=30)[0], command.returncode) == (b"", code)
    assert not psutil.wait_procs([worker], timeout=30)[1] or worker.status() == "zombie"


@pytest.mark.parametrize(("pairs", "cores", "started"), [(30, 3, [3]), (30, 64, [4]), (2, 8, [])])
def test_many_pairs_are_shared_among_the_cores(run, monkeypatch, pairs, cores, started):
    from conjugacy import InputError, catalog
    from conjugacy.cli import workers
    from conjugacy.studies import suite as suites

    def refuse(*_, **__):
        raise InputError("Far enough.")

    pools = []
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    monkeypatch.setattr(workers, "ProcessPoolExecutor", lambda n, *_: pools.append(n) or refuse())
    monkeypatch.setattr(suites, "suite", refuse)
    assert run("suite", *list(catalog.PAIRS)[:pairs]).code == 2
    assert pools == started
