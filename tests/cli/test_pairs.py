"""`fit` and `compare` on the pairs that are not regressions, and what they say of a table."""

import csv
from pathlib import Path
from unittest import mock

import arviz as az
import pytest
import xarray

from conjugacy import analytic

TEST = ("ab.csv", "won ~ arm", "--model", "binomial", "--trials", "shown")


@pytest.fixture(autouse=True)
def tables(tmp_path):
    (tmp_path / "ab.csv").write_text("arm,won,shown\n_A,30,1000\n<b>,45,1000\n")
    rows = "".join(f"{n}-Jan-2020,${n * n % 7}.50,{n % 4 - 2}.5,00{n}\n" for n in range(1, 13))
    (tmp_path / "sales.csv").write_text("day,price,margin,code\n" + rows)


def test_an_ab_test_is_one_command(run):
    result = run(
        "compare", *TEST, "--prior", "a=1,b=3", "--json", "--seed", 1, "--save-draws", "d.nc"
    )
    found = result.json
    assert (result.code, found["verdict"], found["checks"]["sampled"]) == (0, "pass", "pass")
    assert list(found["groups"]["<b>"]) == ["mean", "sd", "lower", "upper", "largest"]
    assert found["groups"]["<b>"]["mean"] == pytest.approx(46 / 1004)
    assert found["sampled_largest"]["<b>"] == pytest.approx(
        found["groups"]["<b>"]["largest"], abs=0.025
    )
    assert xarray.open_datatree("d.nc")["posterior"]["p"].shape == (4, 1000, 2)


def test_a_wrong_closed_form_fails_and_names_its_group(run):
    right = analytic.BetaBinomial.update

    def wrong(self, y, trials):
        return right(self, y + (y > 40), trials)

    with mock.patch.object(analytic.BetaBinomial, "update", wrong):
        result = run("compare", *TEST, "--seed", 1, "--out", "report.html")
    assert result.code == 1 and "In the group '<b>'" in result.out
    assert "<b>" not in Path("report.html").read_text()


def test_the_estimates_as_csv(run):
    run("fit", *TEST, "--prior", "a=2", "--prior", "b=8", "--out", "out.csv")
    rows = {row["group"]: row for row in csv.DictReader(Path("out.csv").read_text().splitlines())}
    assert float(rows["_A"]["mean"]) == pytest.approx(32 / 1010)


def test_laplace_is_the_pair_only_with_its_prior(run):
    words = ("fit", "sales.csv", "margin ~ 1", "--model", "laplace", "--json")
    assert "groups" in run(*words, "--prior", "location=-0.5").json
    assert "coefficients" in run(*words, "--prior-sd", 1).json


def test_a_regression_can_go_by_its_name_in_the_catalog(run):
    words = ("fit", "sales.csv", "margin ~ price", "--json", "--model")
    assert run(*words, "g-prior-regression").json["facts"]["g"] == 12
    run(*words, "known-noise-regression").assert_refused("--noise-sd")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--model", "binomal"), "Did you mean binomial?"),
        (("--model", "linear"), "--trials needs a pair"),
        (("--prior", "1,3"), "as in a=1,b=3"),
        (("--prior", "a=-1"), "a must be positive"),
        (("--prior-sd", 1), "--prior-sd does not apply"),
        (("--weights", "shown"), "--weights does not apply"),
    ],
)
def test_options_that_do_not_fit_are_refused(run, words, message):
    run("fit", *TEST, *words).assert_refused(message)


@pytest.mark.parametrize("command", [("fit",), ("rank",), ("fit", "--model", "normal")])
def test_how_a_column_was_read_is_in_every_output(run, command):
    formula = "price ~ 1" if "normal" in command else "price ~ day"
    printed = run(*command, "sales.csv", formula, "--out", "report.md").out
    notes = " ".join(run(*command, "sales.csv", formula, "--json").json["notes"])
    for text in (printed, notes, Path("report.md").read_text()):
        assert "read as numbers in that currency" in text
        assert ("read as years" in text) == ("day" in formula)


def test_predictions_keep_the_other_columns_as_they_were(run):
    run("fit", "sales.csv", "log(price) ~ day", "--predict", "sales.csv", "--out", "out.csv")
    first = next(csv.DictReader(Path("out.csv").read_text().splitlines()))
    kept = [first[name] for name in ("day", "price", "margin", "code", "response")]
    assert kept == ["1-Jan-2020", "$1.50", "-1.5", "001", "log(price)"]
    assert float(first["lower"]) < float(first["mean_lower"]) < float(first["mean"])


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_both_commands_save_draws_for_loo(run):
    scores = []
    for command in ("fit", "compare"):
        run(command, "body_mass_g ~ sex", "--save-draws", f"{command}.nc", "--json", "--seed", 1)
        scores.append(az.loo(xarray.open_datatree(f"{command}.nc")).elpd)
    assert scores[0] == pytest.approx(scores[1], abs=0.5)
