from pathlib import Path

import pytest

QUICK = ("--simulations", 40, "--alpha", 1e-5, "--seed", 1)
DERIVATION = """
import pymc as pm
from scipy import stats

with pm.Model() as model:
    pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])

def claim(y):
    return {"rate": stats.gamma(2 + y.sum(), scale=SCALE)}
"""


@pytest.fixture
def table(run):
    Path("data.csv").write_text("x,y\n1,2\n2,2.5\n4,7\n5,7.5\n")
    return "data.csv"


def test_a_pair(run, files):
    done = run("calibrate", "poisson", *QUICK)
    assert done.code == 0 and "log likelihood" in done.out
    assert files() == ["conjugacy-calibration.html"]


@pytest.mark.parametrize(("scale", "code"), [("1 / 6", 0), ("6", 1)])
def test_a_users_claim(run, scale, code):
    Path("mine.py").write_text(DERIVATION.replace("SCALE", scale))
    assert run("calibrate", "mine.py", "--json", *QUICK).code == code


def test_a_sampler_takes_the_place_of_the_files_claim(run):
    Path("mine.py").write_text(DERIVATION.replace("SCALE", "6"))
    found = run("calibrate", "mine.py", "--sampler", "nutpie", "--json", *QUICK).json
    assert (found["verdict"], found["tested"]) == ("pass", "nutpie")


def test_a_regression_on_a_tables_design(run, table):
    prior = ("--noise-sd", 1, "--prior-sd", 2)
    found = run("calibrate", table, "y ~ x", *prior, "--json", *QUICK).json
    assert found["verdict"] == "pass"
    assert [q["label"] for q in found["quantities"]] == ["w[Intercept]", "w[x]", "log likelihood"]


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ([], "Say what to calibrate"),
        (["data.csv"], "Give a formula"),
        (["data.csv", "y ~ x"], "This prior is improper"),
        (["poisson", "--prior-sd", 2], "go with a table"),
        (["hypergeometric", "--sampler", "advi"], "needs gradients"),
    ],
)
def test_bad_input(run, table, words, phrase):
    run("calibrate", *words).assert_refused(phrase)
