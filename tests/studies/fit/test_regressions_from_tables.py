"""`conjugacy.fit` on a regression, against statsmodels and exact leave-one-out scores."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import conjugacy
from conjugacy import InputError, analytic


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x, g, n = rng.normal(2, 1, 80), rng.choice(["a", "b"], 80), rng.uniform(0.5, 3, 80)
    y = 1 + 0.1 * x + rng.normal(0, 0.7, 80) / np.sqrt(n)
    return pd.DataFrame({"x": x, "g": g, "n": n, "y": np.exp(y), "z": 5 * y + rng.normal(size=80)})


def test_the_summary_and_the_predictions_are_those_of_least_squares(frame):
    fit, ols = conjugacy.fit(frame, "log(y) ~ x + g"), smf.ols("np.log(y) ~ x + g", frame).fit()
    summary = fit.summary().loc[ols.params.index]
    assert_allclose(summary[["lower", "upper"]], ols.conf_int())
    assert_allclose(summary["positive"], stats.t.cdf(ols.tvalues, ols.df_resid))
    ends = np.sqrt(ols.ssr / stats.chi2.isf([0.025, 0.975], ols.df_resid))
    assert_allclose(list(fit.noise_sd["log(y)"].values()), ends)

    new = pd.DataFrame({"mean": [7, 8, 9], "g": ["b", None, "a"], "x": 3.0}, index=[*"pqr"])
    ours, theirs = fit.predict(new), ols.get_prediction(new.dropna()).summary_frame()
    assert ours["mean (input)"].to_dict() == {"p": 7, "r": 9}
    assert set(ours["response"]) == {"log(y)"}
    assert_allclose(ours[["mean_lower", "mean_upper", "lower", "upper"]], theirs.iloc[:, 2:])


def test_a_fit_displays_itself(frame):
    fit = conjugacy.fit(frame, "z ~ x")
    assert "P(>0)" in repr(fit) and "Noise sd, 95% interval" in fit._repr_html_()


@pytest.mark.parametrize(
    ("formula", "prior", "noise"),
    [
        ("z ~ x + g", analytic.UnknownNoiseRegression(), {"s2"}),
        ("z ~ x", analytic.KnownNoiseRegression(noise_sd=4, prior_sd={"x": 1}), set()),
        ("z + log(y) ~ x", analytic.MultiResponseRegression(), {"noise_cov"}),
    ],
)
def test_arviz_finds_the_exact_leave_one_out_score_in_the_draws(frame, formula, prior, noise):
    fit = conjugacy.fit(frame, formula, prior, weights="n", seed=1)
    assert set(fit.idata["posterior"].data_vars) == {"w", *noise}
    design = fit.design
    exact = prior.for_columns(design.names).leave_one_out(design.X, design.y, weights=frame.n)
    # A sum of 80 estimates from 4,000 draws has a Monte Carlo error near 0.04.
    assert az.loo(fit.idata).elpd == pytest.approx(exact.log_density.sum(), abs=0.25)
    w = fit.idata["posterior"]["w"]
    assert_allclose(w.std(["chain", "draw"]), fit.posterior.sd, rtol=0.06)


def test_the_log_likelihoods_of_the_approximations_are_the_true_models():
    X, w, y = np.array([[1, 2.0], [1, -1]]), np.array([[0.3, 0.5]]), np.array([1.0, 0])
    mean = X @ w[0]
    logistic = analytic.LogisticRegression(prior_sd=1).log_likelihood({"w": w}, X, y)
    assert_allclose(logistic[0], stats.bernoulli.logpmf(y, stats.logistic.cdf(mean)))
    student = analytic.StudentNoiseRegression(noise_sd=2, prior_sd=1, df=4)
    assert_allclose(student.log_likelihood({"w": w}, X, y)[0], stats.t.logpdf(y, 4, mean, 2**0.5))


def test_other_regressions_are_given_as_priors(frame):
    logistic = conjugacy.fit(frame, "g ~ x", analytic.LogisticRegression()).predict(frame[:2])
    assert (logistic.mean_lower < logistic["mean"]).all() and (logistic.mean_upper < 1).all()
    process = conjugacy.fit(
        frame, "z ~ x", analytic.GaussianProcess(kernel=analytic.parse_kernel("se"))
    )
    assert process.summary().empty and len(process.predict(frame[:2])) == 2
    with pytest.raises(InputError, match="A regression takes no trials"):
        conjugacy.fit(frame, "z ~ x", trials="n")


@pytest.mark.parametrize(
    ("response", "prior"),
    [
        ("y", lambda sd: analytic.KnownNoiseRegression(noise_sd=1, prior_sd=sd)),
        ("g", lambda sd: analytic.LogisticRegression(prior_sd=sd)),
    ],
)
def test_a_listed_prior_is_refused_where_the_terms_were_reordered(frame, response, prior):
    with pytest.raises(InputError, match="not in the order that the formula was typed"):
        conjugacy.fit(frame, f"{response} ~ x:n + z", prior([10, 0.001, 5]))
    typed = conjugacy.fit(frame, f"{response} ~ z + x:n", prior([10, 5, 0.001]))
    named = conjugacy.fit(frame, f"{response} ~ x:n + z", prior({"x:n": 0.001, "z": 5, ...: 10}))
    assert_allclose(named.summary(), typed.summary())


def test_a_conflict_says_where_the_data_would_put_a_pinned_coefficient():
    year = np.repeat(np.arange(1950, 2020), 6)
    chance = 1 / (1 + np.exp(((year - 1985) / 18) ** 2 - 1.5))
    table = pd.DataFrame({"t": year, "won": np.random.default_rng(0).binomial(1, chance)})
    fit = conjugacy.fit(table, "won ~ t + I(t**2)", analytic.LogisticRegression(prior_sd=1))
    words, _, value = str(fit.posterior.conflict()).split(". ")[0].rpartition(" ")
    assert words.endswith("'Intercept': its prior is 0 ± 1, and the data alone put it at roughly")
    alone = smf.logit("won ~ t + I((t / 1000)**2)", table).fit(disp=0).params["Intercept"]
    assert float(value) == pytest.approx(alone, rel=0.4)
