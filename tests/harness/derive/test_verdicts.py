"""Marginals, moments and predictives are judged exactly where the posterior can be derived."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

from conjugacy import InputError, Moments, Sampler, check, derive
from tests.harness.derive import posteriors

RNG = np.random.default_rng(0)
X = np.c_[np.ones(200), RNG.normal(size=(200, 2))]
Y = X @ [1, 2, -1.0] + 0.7 * RNG.normal(size=200)
NEW = np.array([[1, 60.0, -50], [1, 0.5, 0.2]])


def regression(known_noise, x=X, y=Y):
    with pm.Model(model=None) as model:
        rows = pm.Data("X", x)
        sd = 0.7 if known_noise else pm.InverseGamma("s2", 3, 2) ** 0.5
        w = pm.Normal("w", 0, 2.0 if known_noise else 2 * sd, shape=3)
        pm.Normal("y", rows @ w, sd, observed=y, shape=rows.shape[0])
    return model


COV, FLAT = np.linalg.inv(X.T @ X / 0.49 + np.eye(3) / 4), np.linalg.inv(X.T @ X / 0.49)
MEAN, SD = COV @ X.T @ Y / 0.49, np.sqrt(np.diag(COV))
SPREAD = NEW @ COV @ NEW.T

V = np.linalg.inv(X.T @ X + np.eye(3) / 4)
M = V @ X.T @ Y
A, B = 103, 2 + (((Y - X @ M) ** 2).sum() + M @ M / 4) / 2
SCALE = B / A * V
SCALES, NEW_SCALE = np.sqrt(np.diag(SCALE)), B / A * np.eye(2) + NEW @ SCALE @ NEW.T


def judged(model, claim, **options):
    return check(model, claim, sample=False, seed=1, **options)


def predicted(known_noise, dist):
    return judged(regression(known_noise), {}, predictive={"y": dist}, new_data={"X": NEW})


def rows(noise=0.49, shift=0.0):
    sd = np.sqrt(noise + np.diag(SPREAD))
    return stats.norm(NEW @ MEAN + shift * sd, sd)


def t_rows(df=2 * A):
    return stats.t(df, NEW @ M, np.sqrt(np.diag(NEW_SCALE)))


def known(held):
    return judged(regression(True), {"w": held})


def unknown(**claim):
    return judged(regression(False), claim)


RIGHT = {
    "moments": lambda: known(Moments(mean=MEAN, cov=COV)),
    "a mean within 1e-8 sd": lambda: known(Moments(mean=MEAN + 9e-9 * SD)),
    "components": lambda: known(stats.norm(MEAN, SD)),
    "a t": lambda: unknown(w=stats.multivariate_t(M, SCALE, df=2 * A)),
    "a t within 1e-8 sd": lambda: unknown(w=stats.t(2 * A, M + 9e-9 * SCALES, SCALES * (1 + 9e-9))),
    "a list of ts": lambda: unknown(
        w=[stats.t(2 * A, *pair) for pair in zip(M, SCALES, strict=True)]
    ),
    "an inverse gamma": lambda: unknown(s2=stats.invgamma(A, scale=B)),
    "conditional moments": lambda: unknown(w=lambda s2: Moments(mean=M, cov=s2 * V)),
    "a predictive": lambda: predicted(True, rows()),
    "a t predictive": lambda: predicted(False, t_rows()),
    "a joint predictive": lambda: predicted(False, stats.multivariate_t(NEW @ M, NEW_SCALE, 2 * A)),
}

WRONG = {
    "the prior of w is left out": lambda: known(Moments(mean=FLAT @ X.T @ Y / 0.49, cov=FLAT)),
    "this is the prior: the data are left out": lambda: known(Moments(mean=0, sd=2)),
    "multiplied by 1.02": lambda: known(Moments(mean=MEAN, cov=1.02 * COV)),
    "the mean of w[1]": lambda: known(Moments(mean=MEAN + 1e-5 * SD * [0, 1, 0])),
    "the covariances are left out": lambda: known(Moments(cov=np.diag(SD**2))),
    "a variance passed as an sd": lambda: known(Moments(sd=SD**2)),
    "w[2]: scale is": lambda: known(stats.norm(MEAN, SD * [1, 1, 1 + 1e-5])),
    "shape is 103.5, should be 103: ½ too large": lambda: unknown(
        s2=stats.invgamma(A + 0.5, scale=B)
    ),
    "a normal in place of a t with ν = 206": lambda: unknown(w=stats.multivariate_normal(M, SCALE)),
    "df is 103, should be 206": lambda: unknown(w=stats.multivariate_t(M, SCALE, df=A)),
    "at s2 = ": lambda: unknown(w=lambda s2: Moments(mean=M, cov=s2**0.5 * V)),
    "y[1]: scale is": lambda: predicted(True, rows(noise=0.505)),
    "wrong: the mean of y[": lambda: predicted(True, rows(shift=1e-5)),
    "is the noise alone": lambda: predicted(True, stats.norm(NEW @ MEAN, 0.7)),
    "in place of a t with ν = 206": lambda: predicted(False, stats.norm(NEW @ M, t_rows().std())),
    "covariances are left out": lambda: predicted(
        True, stats.multivariate_normal(NEW @ MEAN, np.diag(rows().var()))
    ),
}


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_claim_passes_exactly(case):
    result = RIGHT[case]()
    assert (result.verdict, result.checks["exact"]) == ("pass", "pass"), result
    assert result.rules_out.shift < 1e-5


@pytest.mark.parametrize("words", WRONG)
def test_a_wrong_claim_fails_and_says_why(words):
    result = WRONG[words]()
    assert result.verdict == "fail", result
    assert words in result.summary


@pytest.mark.parametrize("centred", [True, False])
@pytest.mark.parametrize(("off", "verdict"), [(0, "pass"), (1e-5, "fail")])
def test_eight_schools_is_judged_to_a_hundred_thousandth_of_an_sd(centred, off, verdict):
    log_evidence, moments = posteriors.eight_schools_by_quadrature()
    claim = {
        n: Moments(mean=(m + off * sd).squeeze(), sd=sd.squeeze()) for n, (m, sd) in moments.items()
    }
    result = judged(posteriors.eight_schools(centred), claim, log_evidence=log_evidence + off)
    assert [entry.exact for entry in result.entries] == [verdict] * 4, result


@pytest.mark.parametrize(("prior", "verdict"), [(25, "pass"), (25.01, "fail")])
def test_a_conditional_may_leave_out_what_can_be_integrated(prior, verdict):
    def mu(tau):
        weights = 1 / (tau**2 + posteriors.ERRORS**2)
        precision = weights.sum() + 1 / prior
        return stats.norm(weights @ posteriors.EFFECTS / precision, precision**-0.5)

    assert judged(posteriors.eight_schools(), {"mu": mu}).checks["exact"] == verdict


@pytest.mark.parametrize(("size", "verdict"), [(9, "pass"), (9.0001, "fail")])
def test_a_predictive_of_counts_is_judged_exactly(size, verdict):
    with pm.Model(model=None) as model:
        pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=[3, 4])
    result = judged(model, {}, predictive={"y": stats.nbinom(size, 0.75)})
    assert result.checks["exact"] == verdict


def textbook_moments(x, y):
    cov = np.linalg.inv(x.T @ x / x.dtype.type(0.49) + np.eye(3, dtype=x.dtype) / 4)
    return Moments(mean=cov @ x.T @ y / x.dtype.type(0.49), cov=cov)


@pytest.mark.parametrize(
    "data",
    [
        (X.astype("float32"), Y.astype("float32")),
        (X + np.array([0, 1e5, 1e5]), Y),
        (X @ [[1, 0, 0], [0, 1e4, 1e4], [0, 0, 1e-1]], Y),
    ],
    ids=["float32", "far from zero", "collinear"],
)
def test_rounding_is_not_taken_for_a_mistake(data):
    model, moments = regression(True, *data), textbook_moments(*data)
    assert judged(model, {"w": moments}).verdict != "fail"
    assert judged(model, {"w": Moments(cov=1.3 * moments.cov)}).verdict == "fail"


def test_with_no_claim_the_derived_posterior_tests_a_sampler():
    model, rng = regression(False), np.random.default_rng(2)
    s2 = B / rng.gamma(A, size=(4, 500))
    w = rng.multivariate_normal(np.zeros(3), V, (4, 500)) * s2[..., None] ** 0.5
    assert check(model, idata={"s2": s2, "w": M + w}, seed=1).verdict == "pass"
    result = check(model, idata={"s2": s2, "w": M + 1.3 * w}, seed=1)
    assert (result.verdict, result.blame) == ("fail", "sampler")


def test_with_no_claim_and_no_whole_posterior_the_conditionals_are_checked():
    with pm.Model(model=None) as model:
        w = pm.Normal("w", 0, pm.Exponential("t2", 1, shape=3) ** 0.5)
        pm.Normal("y", X @ w, pm.HalfCauchy("sd", 1), observed=Y)
    assert derive(model).why_not
    result = check(model, sample=False, seed=1)
    assert (result.verdict, result.unclaimed) == ("pass", ("sd",))


def test_with_no_claim_nuts_is_the_witness():
    result = check(posteriors.eight_schools(False), seed=1, sampler=Sampler(target_accept=0.95))
    assert (result.verdict, result.checks["sampled"]) == ("pass", "pass"), result


def test_with_nothing_to_derive_a_claim_is_asked_for():
    with pm.Model(model=None) as model:
        pm.Bernoulli("y", logit_p=X @ pm.Normal("w", shape=3), observed=Y > 0)
    with pytest.raises(InputError, match="none can be derived"):
        check(model)


@pytest.mark.parametrize("bend", [lambda x: pt.maximum(x, -4), lambda x: x + pt.maximum(x, 4) - 4])
def test_a_deterministic_that_bends_in_the_tail_is_not_taken_for_linear(bend):
    with pm.Model(model=None) as model:
        pm.Deterministic("d", bend(pm.Normal("x", shape=3)))
    assert judged(model, {"d": Moments(mean=0, sd=1)}).verdict == "inconclusive"


def test_right_conditionals_of_a_posterior_that_does_not_exist_are_inconclusive():
    with pm.Model(model=None) as model:
        pm.Normal("y", pm.Flat("a") + pm.Flat("b"), 1, observed=2.0)
    result = judged(model, {"a": lambda b: stats.norm(2 - b), "b": lambda a: stats.norm(2 - a)})
    assert result.verdict == "inconclusive"
    assert "the integral over a, b is infinite" in result.summary
