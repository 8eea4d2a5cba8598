import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import xarray
from numpy.testing import assert_allclose

from conjugacy import tables
from conjugacy.tables.reading import delimited

PENGUINS = pd.read_csv(tables.PENGUINS.path)


@pytest.fixture
def small(run):
    """Three rows whose posteriors are known, and a row to predict at."""
    Path("rows.csv").write_text("y,x,w,twice\n1,2,1,4\n2,3,4,6\n4.5,5,0.25,10\n")
    Path("new.csv").write_text("x\n8\n")
    return lambda *options, formula="y ~ x": run("fit", "rows.csv", formula, *options)


def column(result, key):
    return [entry[key] for entry in result["coefficients"].values()]


def test_the_default_is_least_squares_on_the_penguins(run):
    result = run("fit", "--json").json
    ols = smf.ols(tables.PENGUINS.formula, PENGUINS).fit()
    names = list(result["coefficients"])
    assert (result["rows"], result["dropped"], names[0]) == (342, 2, "Intercept")
    assert_allclose(column(result, "mean"), ols.params[names])
    assert_allclose(column(result, "sd"), ols.bse[names] * np.sqrt(338 / 336))
    assert_allclose(column(result, "lower"), ols.conf_int()[0][names])
    printed = run("fit").out
    assert "342 rows used, 2 dropped" in printed and "Gorman" in printed
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "spreads", ["--noise-sd 0.5 --prior-sd 2", "--noise-precision 4 --prior-precision 0.25,0.25"]
)
def test_both_notations_give_the_known_posterior(small, spreads):
    result = small(*spreads.split(), "--prior-mean", "1,-1", "--predict", "new.csv", "--json").json
    assert_allclose(column(result, "mean"), [-0.997642, 1.061778], atol=1e-6)
    assert_allclose(np.square(column(result, "sd")), [0.574393, 0.046216], atol=1e-6)
    assert_allclose(result["facts"]["log evidence"], -6.057259, atol=1e-6)
    (new,) = result["predictions"]
    assert_allclose([new["mean"], new["sd"], new["noise_sd"]], [7.496581, 1.169470, 0.5], atol=1e-6)


def test_weights(small):
    options = "--noise-sd 0.5 --prior-sd 2 --prior-mean 1,-1 --weights w --json"
    assert_allclose(column(small(*options.split()).json, "mean"), [-0.706582, 0.914178], atol=1e-6)


def test_a_new_row_takes_its_own_weight_if_it_has_one(small):
    options = ["--noise-sd", "0.5", "--weights", "w", "--predict"]
    predicted = small(*options, "rows.csv", "--json").json["predictions"]
    assert [entry["noise_sd"] for entry in predicted] == [0.5, 0.25, 1]
    assert "each row has weight 1" in small(*options, "new.csv").out


def test_the_normal_inverse_gamma_prior(small):
    options = "--relative-sd 2 --prior-mean 1,-1 --noise-shape 2 --noise-scale 3 --predict new.csv"
    (new,) = small(*options.split(), "--json").json["predictions"]
    assert_allclose(new["sd"] ** 2, 7.082617, atol=1e-6)


def test_a_moment_that_does_not_exist_is_null_with_the_reason(small):
    slope = small("--json").json["coefficients"]["x"]
    assert slope["mean"] is slope["sd"] is None and "ν = 1" in slope["reason"]
    assert "does not exist" in small().out


def test_a_prior_sd_alone_takes_the_noise_from_the_residuals_and_says_so(run):
    result = run("fit", "--prior-sd", "2", "--json").json
    scale = smf.ols(tables.PENGUINS.formula, PENGUINS).fit().scale
    assert_allclose(result["facts"]["noise sd"] ** 2, scale)
    assert "--noise-sd" in result["notes"][0] and "contradict" in result["warnings"][0]


def test_the_g_prior_shrinks_the_slope_by_its_factor(run):
    formula = "body_mass_g ~ flipper_length_mm"
    slope = smf.ols(formula, PENGUINS).fit().params.iloc[1]
    assert_allclose(column(run("fit", formula, "--g", "3", "--json").json, "mean")[1], 0.75 * slope)


def test_each_of_several_responses_has_its_own_least_squares(run):
    Path("new.csv").write_text("sex\nmale\n")
    result = run("fit", "body_mass_g + year ~ sex", "--predict", "new.csv", "--json").json
    means = PENGUINS.groupby("sex")[["body_mass_g", "year"]].mean()
    assert_allclose(result["coefficients"]["year ~ Intercept"]["mean"], means.year.female)
    predicted = {entry["response"]: entry["mean"] for entry in result["predictions"]}
    assert predicted == pytest.approx(dict(means.loc["male"]))


def test_a_process_with_a_linear_kernel_predicts_as_the_regression_does(small):
    shared = ["--noise-sd", "0.5", "--predict", "new.csv", "--json"]
    process = small("--kernel", "linear(sd=2)", "--mean-function", "zero", *shared).json
    weights = small("--prior-sd", "2", *shared, formula="y ~ 0 + x").json
    assert process["coefficients"] == {}
    for key in ("mean", "sd", "upper"):
        assert_allclose(process["predictions"][0][key], weights["predictions"][0][key])


@pytest.mark.parametrize("option", ["--tune", "--ard"])
def test_tuning_on_plenty_of_rows_stays_near_least_squares(run, option):
    result = run("fit", option, "--json").json
    assert result["coefficients"]["flipper_length_mm"]["mean"] == pytest.approx(40.7, abs=1.5)
    assert 2 < result["facts"]["effective parameters"] < 4


def test_a_wide_logistic_prior_gives_the_maximum_likelihood(run):
    result = run("fit", "sex ~ bill_depth_mm", "--model", "logistic", "--prior-sd", 1e5, "--json")
    data = PENGUINS.dropna().assign(male=lambda frame: 1.0 * (frame.sex == "male"))
    logit = smf.logit("male ~ bill_depth_mm", data).fit(disp=False)
    assert_allclose(column(result.json, "mean"), logit.params, rtol=1e-6)


def test_a_laplace_prior_adds_its_soft_threshold(small):
    options = "--model laplace --noise-sd 1 --prior-sd 0.5 --json"
    slope = small(*options.split(), formula="y ~ 0 + x").json["coefficients"]["x"]
    assert_allclose(slope["l1_map"], (30.5 - np.sqrt(2) / 0.5) / 38)


@pytest.mark.parametrize("options", ["", "--g-prior", "--tune", "--prior-sd 900 --weights year"])
def test_streaming_changes_no_number(run, monkeypatch, options):
    words = ["fit", "body_mass_g ~ scale(bill_length_mm) + species", "--json", *options.split()]
    whole = run(*words).json
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 2000)
    streamed = run(*words).json
    assert (streamed["rows"], streamed["dropped"]) == (342, 2)
    for key in ("mean", "sd"):
        assert_allclose(column(streamed, key), column(whole, key), rtol=1e-8)


def test_saved_draws_follow_the_posterior_and_the_seed(run):
    result = run("fit", "--save-draws", "a.nc", "--json").json
    run(*result["command"].replace("a.nc", "b.nc").split()[1:])
    first, again = (xarray.load_datatree(name).posterior["w"] for name in ("a.nc", "b.nc"))
    assert first.equals(again) and list(first.coefficient) == list(result["coefficients"])
    assert_allclose(first.std(["chain", "draw"]), column(result, "sd"), rtol=0.1)


def test_names_stay_text_in_every_format(run):
    levels = ["<script>", "a|b", "$x$", "[red]", "=1+1", "\x1b[2J"]
    frame = pd.DataFrame({"$y_$": np.arange(18.0) ** 2, "=x": np.arange(18), "g": levels * 3})
    frame.to_csv("odd.csv", index=False)
    words = ["fit", "odd.csv", "`$y_$` ~ 0 + `=x` + g"]
    for name in ("out.html", "out.md", "out.csv"):
        result = run(*words, "--out", name)
        assert result.code == 0 and "g[[red]]" in result.out and "\x1b" not in result.out
    assert "<script>" not in Path("out.html").read_text("utf-8")
    assert "a|b" not in Path("out.md").read_text("utf-8")
    run(*words, "--predict", "odd.csv", "--out", "new.csv")
    for name in ("out.csv", "new.csv"):
        cells = [cell for row in csv.reader(Path(name).read_text().splitlines()) for cell in row]
        assert "'=x" in cells and not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--noise-sd -1", "--noise-sd: must be positive"),
        ("--prior-sd nan", "finite"),
        ("--noise-sd 1 --noise-precision 1", "not allowed with"),
        ("--noise-sd 1 --prior-sd 1,2,3", "each of the 2 coefficients (Intercept, x)"),
        ("--noise-sd 1 --relative-sd 1", "--relative-sd does not apply to known noise"),
        ("--tune --prior-sd 1", "--prior-sd does not apply to a tuned prior"),
        ("--model linear --kernel se", "--kernel does not apply"),
        ("--noise-shape 2", "both --noise-shape and --noise-scale"),
        ("--noise-shape 2 --noise-scale 1,2", "--noise-scale"),
        ("--model laplace", "needs --prior-sd"),
        ("--model logistic", "0"),
        ("--kernel nonesuch", "nonesuch"),
        ("--prior-mean -1,2,3", "not 3"),
        ("--weights mass", "no column 'mass'"),
        ("--predict absent.csv", "Cannot read absent.csv"),
        ("--example penguins", "not both"),
    ],
)
def test_bad_options(small, options, phrase):
    small(*options.split()).assert_refused(phrase)


def test_an_improper_posterior_names_the_cause_and_an_option_that_helps(small):
    formula = "y ~ x + twice"
    small(formula=formula).assert_refused("collinear", "'twice'", "--prior-sd with --noise-sd")
    assert small("--prior-sd", "2", "--noise-sd", "1", formula=formula).code == 0
    small(formula="twice ~ x").assert_refused("perfect fit", "--noise-sd")


def test_a_file_needs_a_formula(run):
    run("fit", "rows.csv").assert_refused("Give a formula")


def test_too_few_rows_names_the_column_that_caused_it(run):
    rows = [f"{n % 3},{n},state {'abcdef'[n]},{'seen' * (n == 0)}" for n in range(6)]
    Path("data.csv").write_text("\n".join(["y,x,name,remark", *rows]))
    run("fit", "data.csv", "y ~ .").assert_refused("5 dropped", "'remark' is missing in 5 of the 6")
    run("fit", "data.csv", "y ~ . - remark").assert_refused("'y ~ . - name'")
    assert run("fit", "y ~ . - remark - name", "data.csv", "--json").json["notes"] == []


def test_an_infinite_prior_sd_is_flat_and_a_flat_prior_takes_no_mean(run):
    words = ["fit", "body_mass_g ~ 1", "--noise-sd", 800, "--json"]
    flat = run(*words).json["coefficients"]
    assert run(*words, "--prior-sd", "inf").json["coefficients"] == flat
    run(*words, "--prior-mean", 4000).assert_refused("--prior-mean needs --prior-sd")
    run("fit", "--prior-mean", 4000).assert_refused("--prior-mean needs --relative-sd")


def test_an_approximation_warns_of_a_contradicted_prior(run):
    words = ["fit", "body_mass_g ~ sex", "--model", "laplace", "--json", "--prior-sd"]
    assert "contradict the prior" in run(*words, 2).json["warnings"][0]
    assert run(*words, 5000).json["warnings"] == []
    run(*words, "inf,5").assert_refused("no flat prior")


def test_a_tuned_fit_saves_its_draws(run):
    fit = run("fit", "--tune", "--save-draws", "draws.nc", "--seed", 1, "--json").json
    w = xarray.load_datatree("draws.nc").posterior["w"].sel(coefficient="Intercept")
    exact = fit["coefficients"]["Intercept"]
    assert abs(w.mean() - exact["mean"]) < 4 * exact["sd"] / w.size**0.5
