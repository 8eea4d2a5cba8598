import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import xarray
from numpy.testing import assert_allclose

from conjugacy.analytic import KnownNoiseRegression
from conjugacy.harness.chains.sampler import Sampler


def test_the_default_run_passes_and_writes_its_report_over_no_other_file(run, files):
    Path("conjugacy-report.html").write_text("<p>mine</p>")
    for _ in range(2):
        result = run("compare", "--seed", 1)
        assert result.code == 0 and "PASS" in result.out and "Gorman" in result.out
    assert files() == ["conjugacy-report-2.html", "conjugacy-report.html"]
    assert Path("conjugacy-report.html").read_text() == "<p>mine</p>"
    page = Path("conjugacy-report-2.html").read_text("utf-8")
    assert "conjugacy compare --seed 1" in page and "2 dropped" in page


def test_json_holds_the_verdict_and_the_fit_and_draws_no_report(run, files):
    Path("new rows.csv").write_text("flipper_length_mm,species\n200,Gentoo\n")
    words = ["--predict", "new rows.csv", "--json"]
    result = run("compare", *words, "--seed", 2).json
    assert (result["verdict"], result["rows"]) == ("pass", 342) and result["draws"] >= 4000
    assert result["checks"] == {"exact": "pass", "sampled": "pass"}
    alone = run("fit", *words).json
    for key in ("coefficients", "predictions"):
        assert result[key] == alone[key]
    assert files() == ["new rows.csv"]


def test_the_replay_command_repeats_the_draws_that_were_saved(run):
    first = run("compare", "body_mass_g ~ flipper_length_mm + species", "--json", "--chains", 2,
                "--save-draws", "draws.nc").json  # fmt: skip
    draws = xarray.load_datatree("draws.nc")
    assert "posterior_predictive" in draws and draws.posterior.sizes["chain"] == 2
    assert run(*shlex.split(first["command"])[1:]).json["seed"] == first["seed"]
    assert_allclose(xarray.load_datatree("draws.nc").posterior["w"], draws.posterior["w"])


def test_a_contradicted_prior_is_said_beside_the_verdict(run):
    result = run("compare", "--noise-sd", 400, "--prior-sd", 2, "--seed", 3, "--out", "r.md")
    assert result.code == 0 and result.out.count("contradict the prior") == 1
    assert result.out.index("PASS") < result.out.index("contradict") < result.out.index("Data:")


def test_a_wrong_closed_form_exits_with_1(run, monkeypatch):
    right = KnownNoiseRegression.map.fget
    monkeypatch.setattr(KnownNoiseRegression, "map", property(lambda self: 1.01 * right(self)))
    result = run("compare", "--noise-sd", 400, "--prior-sd", 5000, "--seed", 4, "--json")
    assert (result.code, result.json["verdict"]) == (1, "fail")


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        (["body_mass_g + bill_depth_mm ~ sex"], "pass"),
        (["--model", "logistic"], "approximate"),
    ],
)
def test_other_models_reach_their_twins(run, words, verdict):
    result = run("compare", *words, "--seed", 5, "--json")
    assert (result.code, result.json["verdict"]) == (0, verdict)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["--predict", "new.csv"], "the level 'Emperor' is not in the data"),
        (["body_mass_g ~ year + I(2 * year)"], "collinear"),
        (["--draws", "1000000000"], "past the limit"),
        (["--seed", "-1"], "whole number"),
    ],
)
def test_bad_input_is_refused_before_any_sampling(run, files, monkeypatch, words, phrase):
    monkeypatch.delattr(Sampler, "run")
    Path("new.csv").write_text("flipper_length_mm,species\n200,Emperor\n")
    run("compare", *words).assert_refused(phrase)
    assert files() == ["new.csv"]


def test_the_report_gives_the_intervals_and_the_evidence_as_fit_does(run):
    words = ["--tune", "--level", 0.9]
    alone = run("fit", *words).out.splitlines()
    shown = run("compare", *words, "--seed", 6, "--out", "r.csv").out.splitlines()
    header, intercept, evidence = (
        line for line in alone if line.startswith(("coefficient", "Intercept", "Log evid"))
    )
    (own_header,) = (line for line in shown if line.startswith("parameter"))
    (own_intercept,) = (line for line in shown if "Intercept" in line)
    assert own_header.split()[-3:-1] == ["5%", "95%"] == header.split()[3:5]
    assert own_intercept.split()[-3:] == intercept.split()[3:6]
    assert evidence in shown


@pytest.mark.slow
def test_two_runs_at_once_on_a_cold_compile_cache_both_pass(tmp_path):
    cache = {"PYTENSOR_FLAGS": f"base_compiledir={tmp_path}", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "conjugacy", "compare", "--json", "--seed", "7"]
    options = {"env": os.environ | cache, "capture_output": True, "text": True, "timeout": 600}
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: subprocess.run(command, **options), range(2)))
    assert any(tmp_path.rglob("*.nbc")), "nothing was compiled into the empty cache"
    runs.append(subprocess.run(command, **options))  # on what the two left behind
    for done in runs:
        assert done.returncode == 0, done.stderr
        assert json.loads(done.stdout)["checks"] == {"exact": "pass", "sampled": "pass"}
