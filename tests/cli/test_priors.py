"""The options that choose a regression and its prior."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from conjugacy import catalog
from conjugacy.cli import priors


@pytest.fixture
def fit(run):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(90, 3)), columns=list("abc")).assign(g=list("pqr") * 30)
    rows["y"] = 900 + rows.a * rows.b + 3 * rows.c + rows.g.map({"p": 0, "q": 40, "r": -9})
    rows["y"] += rng.normal(size=90)
    rows.assign(won=1 * (rows.c > 0)).to_csv("rows.csv", index=False)
    Path("new.csv").write_text("a,c,g\n0,0.5,p\n0,-1,q\n0,2,r\n0,99,q\n")
    return lambda formula, *options: run("fit", "rows.csv", formula, "--json", *options)


def means(result):
    return {name: entry["mean"] for name, entry in result.json["coefficients"].items()}


def predicted(result):
    return [[entry["mean"], entry["sd"]] for entry in result.json["predictions"]]


def test_every_option_of_every_kind_is_an_option_of_the_commands(run):
    usage = run("fit", "--help").out
    for kind in catalog.REGRESSIONS:
        assert kind.model in usage and all(priors.flag(name) in usage for name in kind.options)


@pytest.mark.parametrize("formula", ["y ~ a:b + c", "y ~ a * b + c"])
def test_a_list_is_refused_where_the_design_is_not_in_the_typed_order(fit, formula):
    numbers = ",".join("1" * len(means(fit(formula))))
    fit(formula, "--prior-sd", numbers).assert_refused("not in the order", "by name", "a:b=1")


@pytest.mark.parametrize(
    "words",
    [["a:b=0.001,c=100"], ["inf, c = 100, a:b=0.001"], ["c=100", "--prior-sd", "`a:b`=0.001"]],
)
def test_priors_go_by_name(fit, words):
    want = means(fit("y ~ c + a:b", "--prior-sd", "inf,100,0.001"))
    assert means(fit("y ~ a:b + c", "--prior-sd", *words)) == pytest.approx(want)
    assert abs(want["a:b"]) < 1e-4 < want["c"]


def test_a_name_may_be_a_whole_factor_or_hold_commas_and_signs(fit):
    formula, sds = "y ~ g + bs(a, df=3, degree=2) + I(c**2)", "1e-6"
    named = f"g={sds},g[T.q]=99,bs(a, df=3, degree=2)={sds},I(c**2)={sds}"
    found = means(fit(formula, "--noise-sd", 1, "--prior-sd", named))
    assert [name for name, mean in found.items() if abs(mean) > 1e-6] == ["Intercept", "g[T.q]"]


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--prior-sd z=1", "--prior-sd names 'z', which is not among 'Intercept', 'c'"),
        ("--prior-sd c=1,c=2", "each name once"),
        ("--prior-sd c=1 --prior-mean Intercept=900", "give 'Intercept' a --prior-sd"),
        ("--model laplace --prior-sd c=1", "no value for 'Intercept'. Name every column, or add a"),
        ("--model probit", "The regressions are linear, gp"),
        ("--model student --prior-sd 10", "conjugacy compare"),
    ],
)
def test_a_refusal_speaks_of_options(fit, options, phrase):
    fit("y ~ c", *options.split()).assert_refused(phrase)


def test_a_column_named_like_a_keyword_keeps_its_name_in_a_message(run):
    Path("rows.csv").write_text("y,x\n1,2\n3,5\n4,1\n")
    run("fit", "rows.csv", "y ~ x", "--kernel", "se(columns=noise_sd)").assert_refused(" noise_sd,")


def test_a_process_fits_the_level_unless_it_is_stated(fit):
    words = ["y ~ c", "--kernel", "se(length=1, sd=5)", "--noise-sd", 20, "--predict", "new.csv"]
    fitted, zero = fit(*words), fit(*words, "--mean-function", "zero")
    assert predicted(fitted)[-1][0] == pytest.approx(910, abs=5) and not fitted.json["warnings"]
    assert predicted(zero)[-1][0] == pytest.approx(0, abs=1e-6)
    assert "--mean-function constant" in zero.json["warnings"][0]


@pytest.mark.parametrize(
    "options",
    [
        ["--model", "gp"],
        ["--kernel", "se(length=1, sd=20) + linear(sd=2)", "--noise-sd", 1],
        ["--kernel", "matern", "--mean-function", "linear"],
    ],
)
def test_a_process_on_a_factor_is_the_same_for_any_reference_level(fit, options):
    terms = ["g", "C(g, Treatment('q'))", "C(g, levels=['r', 'p', 'q'])"]
    first, *others = (
        predicted(fit(f"y ~ c + {g}", *options, "--predict", "new.csv")) for g in terms
    )
    for other in others:
        assert_allclose(other, first, rtol=1e-4)


def test_separation_is_a_warning_of_the_command(fit):
    assert "'c' predicts" in fit("won ~ a + c", "--model", "logistic").json["warnings"][0]


def test_a_laplace_prior_leads_with_its_mode(fit, run):
    words = ["y ~ a + c", "--model", "laplace", "--prior-sd", "Intercept=1000,0.1"]
    words += ["--predict", "new.csv"]
    result = fit(*words).json
    mode = {name: next(iter(entry.items())) for name, entry in result["coefficients"].items()}
    assert mode["a"] == mode["c"] == ("l1_map", 0)
    assert result["predictions"][0]["l1_map"] == mode["Intercept"][1]
    lines = [" ".join(line.split()) for line in run("fit", "rows.csv", *words).out.splitlines()]
    assert any(line.startswith("coefficient L1 mode Gaussian mean") for line in lines)


def test_compare_gives_the_student_models_own_coefficients(run):
    x = np.arange(30.0)
    y = np.random.default_rng(1).normal(x, 1) + 300 * (x == 29)
    pd.DataFrame({"x": x, "y": y}).to_csv("rows.csv", index=False)
    Path("new.csv").write_text("x\n20\n")
    words = "rows.csv y~x --model student --noise-sd 1 --prior-sd 10 --predict new.csv --seed 1"
    result = run("compare", *words.split(), "--json").json
    clean, pulled = np.polyfit(x[:29], y[:29], 1)[0], np.polyfit(x, y, 1)[0]
    assert pulled > 2 and result["coefficients"]["x"]["mean"] == pytest.approx(clean, abs=0.03)
    (new,) = result["predictions"]
    assert new["lower"] < 20 < new["upper"] < new["lower"] + 4.5
