"""Priors by name, and labels outside the regression protocol."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import conjugacy
from conjugacy import InputError, catalog
from conjugacy import analytic as a

rng = np.random.default_rng(0)
X = pd.DataFrame({"one": 1.0, "p": rng.normal(size=30), "q": rng.normal(3, 2, 30)})
Y = pd.DataFrame({"u": 1 + 2 * X.p + rng.normal(size=30), "v": X.q + rng.normal(size=30)})
MEAN, SD = pd.Series({"q": 0.5, "one": -1, "p": 2}), {"p": 0.1, "q": 3.0, "one": 7.0}
COV = pd.DataFrame([[4, 1, 0.5], [1, 2, 0], [0.5, 0, 1]], ["q", "p", "one"], ["q", "p", "one"])
ORDER = list(X.columns)


def listed(value):
    if isinstance(value, pd.DataFrame):
        return value.loc[ORDER, ORDER].to_numpy()
    return [value[name] for name in ORDER] if isinstance(value, dict | pd.Series) else value


@pytest.mark.parametrize(
    ("kind", "keywords"),
    [
        (a.KnownNoiseRegression, {"noise_sd": 1, "prior_mean": MEAN, "prior_sd": SD}),
        (a.KnownNoiseRegression, {"noise_sd": 1, "prior_mean": MEAN, "prior_cov": COV}),
        (a.UnknownNoiseRegression, {"prior_mean": MEAN, "relative_precision": COV[ORDER]}),
        (a.GPriorRegression, {"g": 2, "prior_mean": MEAN}),
        (a.MultiResponseRegression, {"relative_sd": pd.Series(SD)}),
        (a.LaplacePriorRegression, {"noise_sd": 1, "prior_sd": SD}),
        (a.StudentNoiseRegression, {"noise_sd": 1, "prior_sd": pd.Series(SD)}),
        (a.LogisticRegression, {"prior_sd": SD}),
    ],
)
def test_a_prior_by_name_is_the_list_in_the_columns_order(kind, keywords):
    y = Y if kind.several_responses else (Y.u > 1) * 1.0
    by_position = kind(**{key: listed(value) for key, value in keywords.items()})
    want = by_position.update(X.to_numpy(), y).estimates()
    prior = kind(**keywords)
    for got in (prior.update(X, y), prior.update(X.to_numpy(), y, names=ORDER)):
        for key, values in got.estimates().items():
            assert_allclose(values, want[key])
    with pytest.raises(InputError, match="no names"):
        prior.update(X.to_numpy(), y)


def test_what_a_dict_leaves_out_is_flat_or_takes_the_rest():
    def mean(sd):
        return a.KnownNoiseRegression(noise_sd=1, prior_sd=sd).update(X, Y.u).mean

    assert_allclose(mean({"p": 0.1}), mean([np.inf, 0.1, np.inf]))
    assert_allclose(mean({"p": 0.1, ...: 2}), mean([2, 0.1, 2]))
    assert_allclose(mean({...: 2}), mean(2))


def test_a_named_prior_predicts_and_leaves_out_by_label():
    prior = a.KnownNoiseRegression(noise_sd=1, prior_mean=MEAN, prior_sd=SD)
    plain = a.KnownNoiseRegression(noise_sd=1, prior_mean=listed(MEAN), prior_sd=listed(SD))
    assert_allclose(prior.predictive(X).mean(), X @ MEAN)
    assert prior.leave_one_out(X, Y.u).elpd == pytest.approx(plain.leave_one_out(X, Y.u).elpd)


def test_a_prior_on_several_responses_follows_their_labels():
    mean = pd.DataFrame(np.arange(6.0).reshape(3, 2), ORDER, ["u", "v"])
    scale = pd.DataFrame([[9, 1], [1, 2.0]], ["u", "v"], ["u", "v"])

    def fit(mean, scale):
        return a.MultiResponseRegression(
            prior_mean=mean, relative_sd=1, noise_df=4, noise_scale=scale
        ).update(X, Y)

    got, want = fit(mean.iloc[::-1, ::-1], scale.iloc[::-1, ::-1]), fit(mean.values, scale.values)
    assert_allclose(got.mean, want.mean)
    assert_allclose(got.noise_scale, want.noise_scale)
    assert_allclose(got.predictive(X).logpdf(Y[["v", "u"]]), want.predictive(X).logpdf(Y.values))


@pytest.mark.parametrize("subsets", [False, True])
def test_a_ranking_gives_each_model_its_own_part_of_a_named_prior(subsets):
    formulas = ["u ~ q + p"] if subsets else ["u ~ q", "u ~ p"]
    prior = a.KnownNoiseRegression(noise_sd=1, prior_sd={"p": 0.1, ...: 5})
    ranking = conjugacy.rank(X.join(Y), *formulas, prior=prior, subsets=subsets)
    want = a.KnownNoiseRegression(noise_sd=1, prior_sd=[5, 0.1]).update(X[["one", "p"]], Y.u)
    (model,) = (model for model in ranking.models if model.formula == "u ~ p")
    assert model.log_evidence == pytest.approx(want.log_evidence)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: a.UnknownNoiseRegression(relative_sd={"z": 1}), "names 'z', which is not among"),
        (lambda: a.UnknownNoiseRegression(prior_mean=MEAN, relative_sd=[1, 2, 3]), "unstated"),
        (lambda: a.UnknownNoiseRegression(relative_cov=COV.iloc[:2, :2]), "is labelled 'q', 'p'"),
        (lambda: a.LogisticRegression(prior_sd={"p": 1}), "no value for 'one', 'q'"),
        (lambda: a.GaussianProcess(kernel=a.Matern(length=pd.Series(SD))), "by name"),
    ],
)
def test_a_prior_that_does_not_match_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make().update(X, Y.u > 1)


def test_least_squares_and_summaries_honour_labels():
    turned, fit = X[ORDER[::-1]], a.least_squares(X, Y.u)
    assert_allclose(fit.predictive(turned).mean(), X @ fit.coef)
    assert_allclose(fit.predictive(turned.iloc[4]).mean(), X.iloc[4] @ fit.coef)
    merged = a.summarise(X[:9], Y[:9]).merge(a.summarise(turned[9:], Y[["v", "u"]][9:]))
    assert_allclose(a.MultiResponseRegression().absorb(merged).mean[:, 0], fit.coef)
    with pytest.raises(InputError, match="different indexes"):
        a.least_squares(X, Y.u[::-1])


@pytest.mark.parametrize("name", [n for n, p in catalog.PAIRS.items() if not p.is_regression])
def test_every_other_pair_honours_labels(name):
    pair = catalog.PAIRS[name]
    problem = pair.problem(np.random.default_rng(1), 8)
    prior, (y,) = problem.prior, problem.data
    for key, values in problem.options.items():
        with pytest.raises(InputError, match=f"{key} and y have different indexes"):
            prior.update(pd.Series(y), **{key: pd.Series(values)[::-1]})
    assert bool(prior.by_column) == (y.ndim == 2)
    if y.ndim == 1:
        return
    labels = list("cabde"[: y.shape[1]])
    frame, want = pd.DataFrame(y, columns=labels), prior.update(y).log_evidence
    turned = frame[labels[::-1]]
    later = prior.update(frame[:3]).update(turned[3:7]).update(turned.iloc[7])
    assert later.log_evidence == pytest.approx(want)
    if name == "multinomial":
        density = later.predictive(y.sum(axis=1)).logpmf
    else:
        density = later.predictive().logpdf
    assert_allclose(density(turned), density(y))
    named = {}
    for key in prior.by_column:
        value = getattr(prior, key)
        is_vector = value.ndim == 1
        named[key] = pd.Series(value, labels) if is_vector else pd.DataFrame(value, labels, labels)
        named[key] = named[key] if is_vector else named[key].iloc[::-1]
    labelled = type(prior)(**prior.hyperparameters | named)
    case = pair.case(labelled, turned)
    assert case.posterior.log_evidence == pytest.approx(want)
    assert_allclose(case.model["y_observed"].get_value(), y)


def test_a_concentration_indexed_by_code_is_put_in_the_codes_order():
    counts = pd.Series([2, 2, 2, 0, 0, 1]).value_counts()
    assert a.DirichletCategorical(concentration=counts).concentration.tolist() == [2, 1, 3]
