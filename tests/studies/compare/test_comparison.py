import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import conjugacy
from conjugacy.analytic import (
    GammaPoisson,
    GaussianProcess,
    KnownNoiseRegression,
    MultiResponseRegression,
)
from conjugacy.studies.paths import Path

X = np.array([[1.0, 2], [1, 3], [1, 5]])
Y = np.array([1, 2, 4.5])
PRIOR = KnownNoiseRegression(noise_sd=0.5, prior_sd=2, prior_mean=[1, -1])


@pytest.fixture(scope="module")
def comparison():
    return conjugacy.compare(PRIOR, pd.DataFrame(X, columns=["one", "<b>age"]), Y, seed=1)


def test_a_worked_example_passes_both_checks(comparison):
    keys = json.loads(json.dumps(comparison.to_dict(), allow_nan=False))
    assert keys["checks"] == {"exact": "pass", "sampled": "pass"}
    assert (keys["verdict"], keys["rows"], keys["seed"], keys["warnings"]) == ("pass", 3, 1, [])
    assert list(keys["coefficients"]) == ["one", "<b>age"]
    found = [(entry["mean"], entry["sd"] ** 2) for entry in keys["coefficients"].values()]
    assert_allclose(found, [(-0.997642, 0.574393), (1.061778, 0.046216)], atol=1e-6)


def test_the_page_has_every_part(comparison):
    page = conjugacy.report(comparison).html()
    parts = [
        "banner pass",
        "exact mean",
        "Does the model fit?",
        "<math",
        "The density of w[&lt;b&gt;age]",
        "rings hold",
    ]
    parts += ["exact covariance", ">MAP<", ">MLE<", "exact variance", "R-hat", "seed=1"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)
    assert "<b>" not in page


def test_a_comparison_pickles_with_its_report(comparison):
    copy = pickle.loads(pickle.dumps(comparison))
    assert conjugacy.report(copy).markdown() == conjugacy.report(comparison).markdown()


def test_a_wrong_closed_form_fails():
    class Forgetful(KnownNoiseRegression):
        def update(self, X, y, **options):
            return KnownNoiseRegression(noise_sd=0.5, prior_sd=2).update(X, y, **options)

    prior = Forgetful(noise_sd=0.5, prior_sd=2, prior_mean=[1, -1])
    found = conjugacy.compare(prior, X, Y, sample=False)
    assert (found.verdict, found.blame, found.draws) == ("fail", "claim", 0)


def test_the_path_is_asked_for_only_by_a_report_that_shows_it():
    calls = []

    def path():
        calls.append(1)
        return Path("age", X[:, 1], X, X[:, 1])

    found = conjugacy.compare(PRIOR, X=X, y=Y, path=path, sample=False)
    found.to_dict(), str(found), conjugacy.report(found).text()
    assert not calls
    assert found.bands.path.label == found.bands.path.label == "age"
    assert calls == [1]


def test_a_prior_that_the_data_contradict_is_named_beside_the_verdict():
    found = conjugacy.compare(PRIOR, X, Y + 4000, names=["Intercept", "age"], sample=False)
    (warning,) = found.warnings
    text = conjugacy.report(found).text()
    assert found.verdict == "pass"
    assert text.index("PASS") < text.index(warning) < text.index("exact check")
    assert warning in str(found)


def test_any_pair_takes_its_own_options():
    prior = GammaPoisson(shape=2, rate=3)
    found = conjugacy.compare(prior, [4, 6, 11], exposure=[1, 2, 0.5], sample=False)
    assert (found.verdict, found.bands, found.coefficients) == ("pass", None, {})
    assert "| shape | 2 | 23 |\n| rate | 3 | 6.5 |" in conjugacy.report(found).markdown()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((PRIOR, X), {}, "missing .*'y'"),
        ((PRIOR, X, Y), {"draws": 10}, "'draws'.*weights.*sampler"),
        ((GammaPoisson(shape=2, rate=3), [1]), {"weights": [1]}, "'weights'.*exposure"),
        ((PRIOR, X.T, Y), {}, "transposed"),
        ((X, Y), {}, "no twin"),
    ],
)
def test_wrong_arguments_are_named(arguments, options, message):
    with pytest.raises(conjugacy.InputError, match=message):
        conjugacy.compare(*arguments, **options)


def first_cells(markdown, heading):
    """The first column of the table that starts with this heading."""
    table = markdown[markdown.index(f"| {heading} |") :].partition("\n\n")[0]
    return [line.split(" | ")[0].removeprefix("| ") for line in table.splitlines()[2:]]


def test_rows_are_named_as_the_user_names_them():
    frame = pd.DataFrame(X, index=["ann", "bo", "cy"])
    own = conjugacy.report(conjugacy.compare(PRIOR, frame, Y, sample=False)).markdown()
    assert first_cells(own, "predicted at") == ["row ann", "row bo", "row cy"]
    assert sorted(first_cells(own, "row")) == ["ann", "bo", "cy"]
    new = conjugacy.compare(PRIOR, X, Y, X_new=X[:2], new_row_labels=[7, 9], sample=False)
    shown = conjugacy.report(new).markdown()
    assert first_cells(shown, "predicted at") == ["new row 7", "new row 9"]
    with pytest.raises(conjugacy.InputError, match=r"row_labels needs one for each row \(3\)"):
        conjugacy.compare(PRIOR, X, Y, row_labels=[1], sample=False)


def test_a_process_leads_with_its_curve_and_names_predictions_by_their_inputs():
    prior = GaussianProcess(kernel="se(length=2, sd=1)", noise_sd=0.5)
    found = conjugacy.compare(prior, X[:, 1], Y, names=["age"], X_new=[[4.0]], sample=False)
    page = conjugacy.report(found).markdown()
    assert first_cells(page, "predicted at") == ["age = 4"]
    assert page.index("The fitted function") < page.index("exact check")


def test_a_predictive_of_several_responses_has_a_table():
    prior = MultiResponseRegression(relative_sd=2, noise_df=6, noise_scale=np.eye(2))
    found = conjugacy.compare(prior, X, np.c_[Y, -(Y**2)], X_new=X[:1], sample=False)
    means = [row.claimed for row in found.detail.rows if row.quantity == "predictive mean"]
    assert_allclose(means, X[0] @ np.linalg.solve(X.T @ X + np.eye(2) / 4, X.T @ np.c_[Y, -(Y**2)]))
    noise = found.posterior.noise_cov
    sds = [r.claimed for r in found.detail.rows if r.quantity == "sd" and r.entry == "noise_cov"]
    assert_allclose(np.square(sds), stats.invwishart(noise.df, noise.scale).var().ravel())
    page = conjugacy.report(found).markdown()
    assert first_cells(page, "predicted at") == ["new row 0: y0", "new row 0: y1"]
