"""How each exercise is put to `check`: an answer and a problem's numbers in, its arguments out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import stats

import conjugacy
from conjugacy import analytic, distributions, models
from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.lessons.marking import Answer
from conjugacy.reports.text import counted

type Arguments = dict[str, Any]

_NAMES = ["intercept", "slope"]
_MOST_UPDATES = 60  # the right ones converge in 20


def _two(returned: Any, what: str) -> tuple[Any, Any]:
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise InputError(f"Return two things, {what}; got a {type(returned).__name__}.")
    if any(each is None for each in returned):
        raise InputError(f"Return two things, {what}; one of yours is None.")
    return returned[0], returned[1]


def _distribution(returned: Any, size: int = 1) -> Any:
    """A density of `size` numbers. `check` also takes mere moments, which would not answer."""
    try:
        found = np.size(returned.logpdf(0.5))
    except (AttributeError, TypeError, ValueError):
        kind = type(returned).__name__
        raise InputError(f"Return a SciPy distribution with a density; got a {kind}.") from None
    if found != size:
        raise InputError(f"Return the distribution of {counted(size, 'number')}, not of {found}.")
    return returned


def _numbers(returned: Any, shape: tuple[int, ...], what: str) -> Array:
    try:
        numbers = np.asarray(returned, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"Return {what}; got a {type(returned).__name__}.") from None
    if numbers.shape != shape:
        raise InputError(f"Return {what}; got shape {numbers.shape}.")
    return numbers


def _normal(mean: Any, cov: Any) -> Any:
    mean = _numbers(mean, (2,), "one value for each of 2 weights")
    return distributions.MultivariateNormal(mean, _numbers(cov, (2, 2), "Sigma as a 2 × 2 matrix"))


def waiting(answer: Answer, a: float, b: float, waits: Array) -> Arguments:
    model = models.beta_geometric(waits, a=a, b=b)
    return {"model": model, "claim": {"p": _distribution(answer(a, b, waits))}}


def ridge(answer: Answer, X: Array, y: Array, ratio: float, prior_mean: Array) -> Arguments:
    """The MAP is the mean, so the answer is checked as the centre of the posterior."""
    prior: Arguments = {"noise_sd": 0.5, "prior_sd": 0.5 / ratio**0.5, "prior_mean": prior_mean}
    cov = analytic.KnownNoiseRegression(**prior).update(X, y).cov
    model = models.known_noise_regression(X, y, **prior, names=_NAMES)
    return {"model": model, "claim": {"w": _normal(answer(X, y, ratio, prior_mean), cov)}}


def uneven(answer: Answer, X: Array, y: Array, beta: Array, lam: float) -> Arguments:
    model = models.known_noise_regression(
        X, y, noise_sd=1, prior_sd=lam**-0.5, weights=beta, names=_NAMES
    )
    mu, Sigma = _two(answer(X, y, beta, lam), "mu and Sigma")
    return {"model": model, "claim": {"w": _normal(mu, Sigma)}}


def average(answer: Answer, X: Array, y: Array, x: Array, beta: float, m: int) -> Arguments:
    """The average of m new values is one new value of weight m."""
    prior: Arguments = {"noise_sd": beta**-0.5, "prior_sd": 2.0}
    posterior = analytic.KnownNoiseRegression(**prior).update(X, y)
    predictive = answer(x, posterior.mean, posterior.cov, beta, m)
    return {
        "model": models.known_noise_regression(X, y, **prior, weights=np.ones(len(y))),
        "claim": {"w": posterior.coefficients},
        "new_data": {"X": np.array([x]), "weights": np.array([float(m)])},
        "predictive": {"y": _distribution(predictive)},
    }


def rate(answer: Answer, a: float, b: float, counts: Array) -> Arguments:
    model = models.gamma_poisson(counts, shape=a, rate=b)
    return {"model": model, "claim": {"rate": _distribution(answer(a, b, counts))}}


def _unknown_noise(X: Array, y: Array, lam: float, a: float, b: float) -> tuple[Any, Any]:
    prior: Arguments = {"relative_sd": lam**-0.5, "noise_shape": a, "noise_scale": b}
    posterior = analytic.UnknownNoiseRegression(**prior).update(X, y)
    return models.unknown_noise_regression(X, y, **prior), posterior


def noise(answer: Answer, X: Array, y: Array, lam: float, a: float, b: float) -> Arguments:
    model, posterior = _unknown_noise(X, y, lam, a, b)
    s2 = _distribution(answer(X, y, posterior.mean, lam, a, b))
    return {"model": model, "claim": {"s2": s2, "w": lambda s2: posterior.given_noise(s2)}}


def trust(answer: Answer, X: Array, y: Array, sigma: float, nu: float) -> Arguments:
    """Student-t noise, told as normal noise whose precision differs from point to point."""
    import pymc as pm

    with pm.Model() as model:
        half, sd = pm.Data("half_nu", nu / 2), pm.Data("sigma", sigma)
        w = pm.Normal("w", 0, 2, shape=2)
        tau = pm.Gamma("tau", alpha=half, beta=half, shape=len(y))
        pm.Normal("y", pm.Data("X", X) @ w, sd / tau**0.5, observed=pm.Data("response", y))
    _distribution(answer(y, sigma, nu), len(y))
    return {"model": model, "claim": {"tau": lambda w: answer(y - X @ w, sigma, nu)}}


def normal_mean(
    answer: Answer, y: Array, noise_sd: float, prior_mean: float, prior_sd: float
) -> Arguments:
    model = models.normal_known_variance(y, mean=prior_mean, sd=prior_sd, noise_sd=noise_sd)
    claimed = _distribution(answer(y, noise_sd, prior_mean, prior_sd))
    return {"model": model, "claim": {"mu": claimed}}


def evidence(answer: Answer, X: Array, y: Array, noise_sd: float, prior_sd: float) -> Arguments:
    prior: Arguments = {"noise_sd": noise_sd, "prior_sd": prior_sd}
    return {
        "model": models.known_noise_regression(X, y, **prior),
        "claim": {"w": analytic.KnownNoiseRegression(**prior).update(X, y).coefficients},
        "log_evidence": answer(X, y, noise_sd, prior_sd),
    }


def t_predictive(answer: Answer, X: Array, y: Array, x: Array, a: float) -> Arguments:
    (model, posterior), X_new = _unknown_noise(X, y, 0.25, a, 0.3), np.array([x])
    parts = posterior.predictive_parts(X_new)
    predictive = answer(parts.mean.item(), parts.variance.item(), float(parts.df))
    return {
        "model": model,
        "claim": {"s2": posterior.noise_variance, "w": lambda s2: posterior.given_noise(s2)},
        "new_data": {"X": X_new},
        "predictive": {"y": _distribution(predictive)},
    }


def own(answer: Answer) -> Arguments:
    model, claim = _two(answer(), "a PyMC model and a claim")
    if isinstance(claim, Mapping) and not claim:
        raise InputError("The claim is empty. Give a distribution for each variable.")
    return {"model": model, "claim": claim}


def noise_given_weights(
    answer: Answer, X: Array, y: Array, lam: float, a: float, b: float
) -> Arguments:
    model, posterior = _unknown_noise(X, y, lam, a, b)
    _distribution(answer(X, y, posterior.mean, lam, a, b))
    return {"model": model, "claim": conjugacy.Gibbs({"s2": lambda w: answer(X, y, w, lam, a, b)})}


def collapsed_step(
    answer: Answer, y: Array, sd: Array, m: float, s: float, a: float, b: float
) -> Arguments:
    import pymc as pm

    with pm.Model() as model:
        mu = pm.Normal("mu", pm.Data("m", m), pm.Data("s", s))
        t2 = pm.InverseGamma("t2", pm.Data("a", a), pm.Data("b", b))
        theta = pm.Normal("theta", mu, t2**0.5, shape=len(y))
        pm.Normal("y", theta, pm.Data("sd", sd), observed=y)
    _numbers(answer(np.random.default_rng(0), b / a, y, sd, m, s), (), "one number, the new μ")
    step = conjugacy.Step(lambda rng, t2: answer(rng, t2, y, sd, m, s))
    return {"model": model, "claim": conjugacy.Gibbs({"mu": step}, collapsed=["theta"])}


def mean_field(answer: Answer, y: Array, m: float, k: float, a: float, b: float) -> Arguments:
    """The answer takes turns with the right update for μ, so only q(τ) can be at fault."""
    import pymc as pm

    with pm.Model() as model:
        tau = pm.Gamma("tau", pm.Data("a", a), pm.Data("b", b))
        mu = pm.Normal("mu", pm.Data("m", m), tau=pm.Data("k", k) * tau)
        pm.Normal("y", mu, tau=tau, observed=y)
    mean, variance = (k * m + y.sum()) / (k + len(y)), b / a
    for _ in range(_MOST_UPDATES):
        q_tau = _distribution(answer(mean, variance, y, m, k, a, b))
        if not 0 < (expected := np.ravel(q_tau.mean())[0]) < np.inf:
            raise InputError("Your q(τ) has no positive mean. Are its shape and rate positive?")
        before, variance = variance, 1 / ((k + len(y)) * expected)
        if abs(variance / before - 1) < 1e-12:
            break
    q_mu = stats.norm(mean, np.sqrt(variance))
    return {"model": model, "claim": conjugacy.MeanField({"mu": q_mu, "tau": q_tau})}
