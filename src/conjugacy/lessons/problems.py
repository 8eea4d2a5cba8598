"""What each exercise is marked on: an answer goes in, and the arguments of `check` come out.

The numbers are lopsided on purpose, since mistakes hide at 0, at 1 and where a = b.
"""

from typing import Any

import numpy as np

from conjugacy import analytic, distributions, models
from conjugacy.errors import InputError
from conjugacy.lessons.marking import Answer

type Arguments = dict[str, Any]

_NAMES = ["intercept", "slope"]


def _line() -> tuple[Any, Any]:
    """A fresh design and response, which an answer is free to change."""
    x = np.array([-0.8, 0.1, 0.4, 1.3, 2.0])
    return analytic.PolynomialBasis(1)(x), np.array([-0.3, 1.4, 1.1, 2.9, 3.2])


def _two(returned: Any, what: str) -> tuple[Any, Any]:
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise InputError(f"Return two things, {what}; got a {type(returned).__name__}.")
    return returned[0], returned[1]


def _normal(mean: Any, cov: Any) -> Any:
    if np.shape(mean) != (2,):
        raise InputError(f"Return one value for each of 2 weights; got shape {np.shape(mean)}.")
    return distributions.MultivariateNormal(mean, cov)


def waiting(answer: Answer) -> Arguments:
    waits = np.array([3, 1, 4, 2, 6])
    model = models.beta_geometric(waits, a=2, b=3)
    return {"model": model, "claim": {"p": answer(2, 3, waits)}}


def ridge(answer: Answer) -> Arguments:
    """The MAP is the mean, so the answer is checked as the centre of the posterior."""
    prior: Arguments = {"noise_sd": 0.5, "prior_sd": 0.25, "prior_mean": np.array([2.0, -1.0])}
    cov = analytic.KnownNoiseRegression(**prior).update(*_line()).cov
    model = models.known_noise_regression(*_line(), **prior, names=_NAMES)
    return {"model": model, "claim": {"w": _normal(answer(*_line(), 4.0, np.array([2, -1])), cov)}}


def uneven(answer: Answer) -> Arguments:
    beta = np.array([9.0, 0.5, 4.0, 0.25, 16.0])
    model = models.known_noise_regression(
        *_line(), noise_sd=1, prior_sd=2, weights=beta, names=_NAMES
    )
    mu, Sigma = _two(answer(*_line(), beta.copy(), 0.25), "mu and Sigma")
    return {"model": model, "claim": {"w": _normal(mu, Sigma)}}


def average(answer: Answer) -> Arguments:
    """The average of m new values is one new value of weight m."""
    posterior = analytic.KnownNoiseRegression(noise_sd=0.5, prior_sd=2).update(*_line())
    x, m = np.array([1.0, 2.5]), 10
    return {
        "model": models.known_noise_regression(
            *_line(), noise_sd=0.5, prior_sd=2, weights=np.ones(5), names=_NAMES
        ),
        "claim": {"w": posterior.coefficients},
        "new_data": {"X": np.array([x]), "weights": np.array([float(m)])},
        "predictive": {"y": answer(x, posterior.mean, posterior.cov, 4.0, m)},
    }


def many_counts(answer: Answer) -> Arguments:
    return _counts(answer, np.random.default_rng(5).poisson(40, 500))


def few_counts(answer: Answer) -> Arguments:
    return _counts(answer, np.array([4, 6, 11]))


def _counts(answer: Answer, counts: Any) -> Arguments:
    model = models.gamma_poisson(counts, shape=2, rate=3)
    return {"model": model, "claim": {"rate": answer(2, 3, counts.copy())}}


def _unknown_noise() -> tuple[Any, Any]:
    prior: Arguments = {"relative_sd": 2.0, "noise_shape": 2.0, "noise_scale": 0.3}
    posterior = analytic.UnknownNoiseRegression(**prior).update(*_line())
    return models.unknown_noise_regression(*_line(), **prior, names=_NAMES), posterior


def noise(answer: Answer) -> Arguments:
    model, posterior = _unknown_noise()
    s2 = answer(*_line(), posterior.mean, 0.25, 2.0, 0.3)
    return {"model": model, "claim": {"s2": s2, "w": lambda s2: posterior.given_noise(s2)}}


def trust(answer: Answer) -> Arguments:
    """Student-t noise, told as normal noise whose precision differs from point to point."""
    import pymc as pm

    (X, y), sigma, nu = _line(), 0.4, 5.0
    y[0] += 3
    with pm.Model() as model:
        w = pm.Normal("w", 0, 2, shape=2)
        tau = pm.Gamma("tau", alpha=nu / 2, beta=nu / 2, shape=len(y))
        pm.Normal("y", X @ w, sigma / tau**0.5, observed=y)
    return {"model": model, "claim": {"tau": lambda w: answer(y - X @ w, sigma, nu)}}


def normal_mean(answer: Answer) -> Arguments:
    y = np.array([4.0, 6.0, 11.0])
    model = models.normal_known_variance(y, mean=1, sd=2, noise_sd=3)
    return {"model": model, "claim": {"mu": answer(y.copy(), 3.0, 1.0, 2.0)}}


def evidence(answer: Answer) -> Arguments:
    posterior = analytic.KnownNoiseRegression(noise_sd=0.5, prior_sd=2).update(*_line())
    return {
        "model": models.known_noise_regression(*_line(), noise_sd=0.5, prior_sd=2, names=_NAMES),
        "claim": {"w": posterior.coefficients},
        "log_evidence": answer(*_line(), 0.5, 2.0),
    }


def t_predictive(answer: Answer) -> Arguments:
    (model, posterior), X_new = _unknown_noise(), np.array([[1.0, 2.5]])
    parts = posterior.predictive_parts(X_new)
    return {
        "model": model,
        "claim": {"s2": posterior.noise_variance, "w": lambda s2: posterior.given_noise(s2)},
        "new_data": {"X": X_new},
        "predictive": {"y": answer(parts.mean.item(), parts.variance.item(), parts.df)},
    }


def own(answer: Answer) -> Arguments:
    model, claim = _two(answer(), "a PyMC model and a claim")
    return {"model": model, "claim": claim}
