import csv
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from conjugacy import rank
from conjugacy.analytic import GPriorRegression, KnownNoiseRegression, UnknownNoiseRegression
from conjugacy.cli import main

HOSTILE = "<b>$x$[red]"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b, c, noise = np.random.default_rng(2).normal(1, 1, (4, 600))
    columns = {"y": 9 * a + 0.1 * b + noise, "a": a, "b": b, HOSTILE: c}
    pd.DataFrame(columns).to_csv("data.csv", index=False)
    return "data.csv"


@pytest.fixture
def ranked(table, capsys):
    def printed(*words):
        assert main(["rank", table, *words]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in words else " ".join(out.split())

    return printed


@pytest.mark.parametrize(
    ("options", "prior"),
    [
        ("", GPriorRegression()),
        ("--g 5 --raw-columns", GPriorRegression(g=5, centred=False)),
        ("--noise-shape 2 --noise-scale 3", GPriorRegression(noise_shape=2, noise_scale=3)),
        ("--noise-sd 2 --prior-sd 3,4,5", KnownNoiseRegression(noise_sd=2, prior_sd=[3, 4, 5])),
        ("--relative-sd 3", UnknownNoiseRegression(relative_sd=3)),
    ],
)
def test_options_choose_the_prior(ranked, table, options, prior):
    formulas = ["y ~ 1", "y~a", "y ~  a+b"]
    models = ranked(*formulas, "--json", *options.split())["models"]
    assert models == rank(table, formulas, prior=prior).to_dict()["models"]
    assert {model["formula"] for model in models} == set(formulas)
    assert sum(model["probability"] for model in models) == pytest.approx(1)


def test_the_terminal_shows_odds_past_the_range_of_floats(ranked, table):
    log = rank(table, "y ~ 1", "y ~ a").models[1].log_bayes_factor
    assert log < -1000
    text = ranked("y ~ 1", "y ~ a")
    assert "The best is y ~ a, with probability 1 " in text
    assert f"e{np.floor(log / np.log(10)):.0f} " in text
    assert "g = 600" in text


def test_subsets_in_json_and_csv(ranked):
    record = ranked("y ~ .", "--subsets", "--top", "3", "--json", "--out", "models.csv")
    assert [model["loo"] is not None for model in record["models"]] == [True] * 3 + [False] * 5
    assert list(record["inclusion"]) == ["a", "b", f"`{HOSTILE}`"]
    assert record["coefficients"]["a"]["mean"] == pytest.approx(9, abs=0.2)
    with open("models.csv", newline="", encoding="utf-8-sig") as file:  # noqa: PTH123
        rows = list(csv.DictReader(file))
    assert [float(row["probability"]) for row in rows] == [
        model["probability"] for model in record["models"]
    ]


def test_predictions_in_json(ranked, table):
    record = ranked("y ~ a + b", "--subsets", "--predict", table, "--level", "0.5", "--json")
    predicted, y = pd.DataFrame(record["predictions"]), pd.read_csv(table)["y"]
    assert y.between(predicted["lower"], predicted["upper"]).mean() == pytest.approx(0.5, abs=0.06)


def test_the_report_keeps_names_as_text(ranked, tmp_path):
    assert HOSTILE in ranked("y ~ .", "--subsets", "--out", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Inclusion probabilities" in page
    assert "&lt;b&gt;$x$" in page
    assert HOSTILE not in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["y ~ a", "y ~ 0 + a"], "--raw-columns"),
        (["y ~ a", "y ~ b", "--noise-sd", "1"], "--prior-sd"),
        (["y ~ a", "b ~ a"], "different responses"),
        (["y ~ a", "--tune"], "does not take a tuned prior"),
        (["y ~ a", "--g", "2", "--noise-sd", "1"], "--noise-sd does not apply"),
        (["y ~ " + "+".join(f"I(a + {i})" for i in range(40)), "--subsets"], "limit of 25"),
        (["y ~ a", "--draws", "500"], "need --sample"),
        ([], "give the formulas"),
    ],
)
def test_refusals(table, capsys, words, message):
    assert main(["rank", table, *words]) == 2
    captured = capsys.readouterr()
    assert message in captured.err
    assert not captured.out


def test_the_example_loads_neither_pymc_nor_matplotlib():
    code = (
        "import sys; from conjugacy.cli import main; assert main(['rank', '--subsets']) == 0; "
        "assert not {'pymc', 'matplotlib', 'arviz', 'scipy.stats'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert b"16 subsets for body_mass_g" in done.stdout
