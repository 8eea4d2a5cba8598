import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import conjugacy
from conjugacy import InputError, rank, tables
from conjugacy.analytic import (
    GPriorRegression,
    KnownNoiseRegression,
    LogisticRegression,
    UnknownNoiseRegression,
)

FORMULAS = ["y ~ 1", "y~a", "y ~ a + b", "y ~ b + g"]


@pytest.fixture
def frame():
    rng = np.random.default_rng(8)
    a, b, c = rng.normal(2, 1, (3, 36))
    y = 3 + 0.5 * a + 0.3 * b + rng.standard_normal(36)
    levels = {"g": list("pqr") * 12, "h": list("uuuvvv") * 6}
    return pd.DataFrame({"y": y, "z": y + c, "a": a, "b": b, "c": c, "n": c**2 + 1} | levels)


def by_formula(ranking, field="log_evidence"):
    return {model.formula: getattr(model, field) for model in ranking.models}


def test_default_bayes_factors_follow_from_r_squared(frame):
    ranking, expected = rank(frame, *FORMULAS), {}
    for design in tables.designs(frame, FORMULAS):
        residual = design.y - design.X @ np.linalg.lstsq(design.X, design.y)[0]
        unexplained = residual.var() / design.y.var()
        spare = 36 - len(design.names)
        expected[design.formula] = (spare * np.log(37) - 35 * np.log1p(36 * unexplained)) / 2
    assert list(by_formula(ranking)) == sorted(expected, key=expected.get, reverse=True)
    logs = np.sort(list(expected.values()))[::-1]
    assert_allclose([model.bayes_factor for model in ranking.models], np.exp(logs - logs[0]))
    assert_allclose([model.probability for model in ranking.models], special.softmax(logs))


def test_scores_equal_refitting_without_each_row(frame):
    rows = {}
    for design in tables.designs(frame, FORMULAS):
        X, y, prior = design.X, design.y, GPriorRegression(design=design.X)
        fits = (prior.update(np.delete(X, i, 0), np.delete(y, i)) for i in range(36))
        rows[design.formula] = np.array(
            [fit.predictive(X[[i]]).logpdf(y[i]).item() for i, fit in enumerate(fits)]
        )
    best = max(rows.values(), key=sum)
    for formula, loo in by_formula(rank(frame, FORMULAS), "loo").items():
        own, gap = rows[formula], rows[formula] - best
        expected = [own.sum(), 6 * own.std(), gap.sum(), 6 * gap.std()]
        assert_allclose([loo.elpd, loo.se, loo.difference, loo.difference_se], expected)


@pytest.mark.parametrize("factor", [1e6, 1e-6])
@pytest.mark.parametrize("column", ["y", "a"])
@pytest.mark.parametrize("subsets", [False, True])
def test_units_change_no_default_ranking(frame, column, factor, subsets):
    formulas = ["y ~ a + b + c + g"] if subsets else FORMULAS
    before = rank(frame, formulas, subsets=subsets)
    after = rank(frame.assign(**{column: frame[column] * factor}), formulas, subsets=subsets)
    assert list(by_formula(after)) == list(by_formula(before))
    assert by_formula(after, "probability") == pytest.approx(by_formula(before, "probability"))
    assert_allclose(*([model.loo.difference for model in r.scored] for r in (before, after)))
    assert after.inclusion == pytest.approx(before.inclusion)


def test_all_models_use_the_rows_complete_for_every_one(frame):
    holed = frame.assign(b=frame["b"].mask(frame.index < 5))
    ranking = rank(holed, "y ~ a", "y ~ b")
    assert by_formula(ranking) == by_formula(rank(frame[5:], "y ~ a", "y ~ b"))
    assert (ranking.to_dict()["rows"], ranking.to_dict()["dropped"]) == (31, 5)


@pytest.mark.parametrize(
    ("formula", "count"),
    [
        ("y ~ a + g + poly(b, 2)", 8),
        ("y ~ a * b", 8),
        ("y ~ a * g", 6),
        ("y ~ g * h", 5),
        ("y ~ a:g + a:h", 3),
        ("np.log(n) ~ `odd name` + {a + b} + I(c**2)", 8),
        ("y + z ~ a + g", 4),
        ("y ~ 1", 1),
    ],
)
def test_each_subset_is_the_model_that_its_formula_gives(frame, formula, count):
    frame["odd name"] = frame["a"] ** 3
    subsets = rank(frame, formula, subsets=True, weights="n")
    singles = rank(frame, list(by_formula(subsets)), weights="n")
    assert subsets.count == len(subsets.models) == count
    assert by_formula(subsets) == pytest.approx(by_formula(singles), rel=1e-12)
    assert_allclose(*([model.loo.elpd for model in r.models] for r in (subsets, singles)))
    for key, values in subsets.predict(frame[:4]).items():
        assert_allclose(values, singles.predict(frame[:4])[key], rtol=1e-8)


def test_several_responses_have_the_matrix_g_prior(frame):
    Y, X = (frame[names] - frame[names].mean() for names in (["y", "z"], ["a", "b"]))
    total = (Y.T @ Y).to_numpy()
    left = total - 36 / 37 * (Y.T @ X @ np.linalg.lstsq(X, Y)[0]).to_numpy()
    expected = -2 * np.log(37) - 35 / 2 * np.log(np.linalg.det(left) / np.linalg.det(total))
    evidence = by_formula(rank(frame, "y + z ~ 1", "y + z ~ a + b"))
    assert evidence["y + z ~ a + b"] - evidence["y + z ~ 1"] == pytest.approx(expected)


def test_a_list_in_the_prior_follows_the_largest_formula(frame):
    prior = KnownNoiseRegression(noise_sd=0.9, prior_mean=[1, 2, 3], prior_sd=[4, 5, 6])
    evidence = by_formula(rank(frame, "y ~ 0 + b", "y ~ a + b", prior=prior))
    b = frame["b"].to_numpy()
    marginal = stats.multivariate_normal(3 * b, 0.81 * np.eye(36) + 36 * np.outer(b, b))
    assert evidence["y ~ 0 + b"] == pytest.approx(marginal.logpdf(frame["y"]))


def test_predictions_average_the_formulas_on_rows_complete_for_all(frame):
    ranking = rank(frame, "y ~ 1", "y ~ a", "y ~ b")
    new = {"a": [1.0, None, 3.0, 4.0], "b": [0.0, 1.0, None, 5.0], "note": [None] * 4}
    predicted, p = ranking.predict(new), by_formula(ranking, "probability")
    expected = p["y ~ 1"] * frame["y"].mean()
    for name, values in [("a", [1.0, 4.0]), ("b", [0.0, 5.0])]:
        slope = 36 / 37 * np.polyfit(frame[name], frame["y"], 1)[0]
        expected += p[f"y ~ {name}"] * (frame["y"].mean() + slope * (values - frame[name].mean()))
    assert_allclose(predicted["mean"], expected)
    assert np.diff(predicted["row"]).tolist() == [3]


@pytest.mark.parametrize("subsets", [False, True])
def test_a_new_row_has_its_own_weight(frame, subsets):
    design = tables.design(frame, "y ~ 1", weights="n")
    alone = GPriorRegression().update(design.X, design.y, weights=design.weights)
    expected = alone.predictive(design.X, weights=design.weights)
    predicted = rank(frame, "y ~ 1", subsets=subsets, weights="n").predict(frame)
    assert_allclose([predicted["sd"], predicted["upper"]], [expected.std(), expected.ppf(0.975)])


def test_with_no_intercept_anywhere_the_default_covers_all_columns(frame):
    uncentred = rank(frame, "y ~ 0 + a", "y ~ 0 + b", prior=GPriorRegression(centred=False))
    assert by_formula(rank(frame, "y ~ 0 + a", "y ~ 0 + b")) == by_formula(uncentred)


@pytest.mark.parametrize(
    ("formulas", "options", "message"),
    [
        (["y ~ a", "z ~ a"], {}, "different responses"),
        (["n ~ a", "log(n) ~ a"], {}, "different responses"),
        (["y ~ 0 + a", "y ~ a"], {}, "'y ~ a' and 'y ~ 0 . a' .* does not cancel"),
        (["y ~ 1", "y ~ a"], {"prior": UnknownNoiseRegression()}, "do not cancel"),
        (["y ~ a", "y ~ b"], {"prior": KnownNoiseRegression(noise_sd=1)}, "do not cancel"),
        (["y ~ a", "y ~ b"], {"prior": UnknownNoiseRegression(relative_sd=[1, 2])}, "largest"),
        (["y ~ 1", "y ~ a + I(2 * a)"], {}, r"In 'y ~ a \+ I\(2 \* a\)': .* collinear"),
        (["y ~ a"], {"prior": LogisticRegression()}, "exact evidence"),
        (["y ~ a", "y ~ b"], {"subsets": True}, "one formula"),
        (["y ~ 0 + a + b"], {"subsets": True}, "keeps the intercept"),
        (["y ~ a"], {"top": 0}, "top must be"),
        ([], {}, "give the formulas"),
    ],
)
def test_what_cannot_be_compared_is_refused(frame, formulas, options, message):
    with pytest.raises(InputError, match=message):
        rank(frame, *formulas, **options)


def test_the_record_says_what_it_left_out_or_doubts(frame):
    notes = rank(frame, "y ~ a + b + I(a + b)", subsets=True).to_dict()["notes"]
    assert notes == ["Subsets with collinear columns have no g-prior, which leaves out 1."]
    assert "one model" in rank(frame, "y ~ a + b", "y ~ b + a").to_dict()["warnings"][0]
    tight = KnownNoiseRegression(noise_sd=1, prior_sd=0.01)
    assert "In the best model" in repr(rank(frame, "y ~ a", "y ~ 1", prior=tight))


def test_a_row_that_the_others_cannot_predict_gives_no_score(frame):
    record = rank(frame[:2], "y ~ 1", "y ~ a").to_dict()
    assert [model["loo"]["elpd"] for model in record["models"]] == [None, None]
    assert "no leave-one-out score" in record["warnings"][-1]
    json.dumps(record, allow_nan=False)


@pytest.mark.parametrize("weights", [None, "n"])
def test_arviz_agrees_with_the_exact_score(frame, weights, monkeypatch):
    monkeypatch.setattr("conjugacy.studies.rank.leave_one_out._CELLS", 40_000)
    ranking = rank(frame, "y ~ a", "y ~ a + b", weights=weights, sample=True, seed=1)
    for model, k in zip(ranking.models, ranking.pareto_k, strict=True):
        # The Monte Carlo error is about 0.05, and fitting to all rows would gain about 3.
        assert model.az_loo.elpd == pytest.approx(model.loo.elpd, abs=0.4)
        assert model.az_loo.se == pytest.approx(model.loo.se, rel=0.1)
        assert len(k) == 36
        assert model.az_loo.max_pareto_k == k.max()


def test_pareto_k_marks_the_row_where_arviz_fails(frame):
    frame.loc[7, ["a", "y"]] = [60, -40]
    ranking = rank(frame, "y ~ a", "y ~ b", sample=True, seed=1)
    assert ranking.best.az_loo.unreliable_rows == 1
    assert ranking.pareto_k[0].argmax() == 7
    assert "Pareto k" in conjugacy.report(ranking).html()


def test_too_many_terms_are_refused_before_the_file_is_opened(tmp_path):
    with pytest.raises(InputError, match="28 terms is past the limit of 25"):
        rank(tmp_path / "absent.csv", "y ~ (a + b + c + d + e + f + g)**2", subsets=True)
