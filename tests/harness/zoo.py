"""Models and right claims, written as a user would write them and not through `conjugacy.analytic`.

Each function takes a generator, a number of rows and a unit, and returns the arguments of `check`.
"""

import numpy as np
import pymc as pm
from scipy import linalg, special, stats

from conjugacy import Moments
from conjugacy.distributions import MultivariateNormal


def data(**values):
    return [pm.Data(name, np.asarray(value, float)) for name, value in values.items()]


def seen(y):
    return pm.Data("seen", y)


def poisson(rng, n, unit=1.0):
    a, b = rng.uniform(0.7, 6), rng.uniform(0.3, 3) / max(unit, 1e-3)
    y = rng.poisson(rng.gamma(a) / b, n)
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", *data(a=a, b=b)), observed=seen(y))
    an, bn = a + y.sum(), b + n
    claim = {"rate": stats.gamma(an, scale=1 / bn)}
    return {"model": model, "claim": claim, "predictive": {"y": stats.nbinom(an, bn / (bn + 1))}}


def _coin(rng, n, unit):
    a, b = rng.uniform(0.7, 5, 2) * [1, max(unit, 1)]
    y = rng.binomial(1, rng.beta(a, b), n)
    with pm.Model() as model:
        pm.Bernoulli("y", pm.Beta("p", *data(a=a, b=b)), observed=seen(y))
    an, bn = a + y.sum(), b + n - y.sum()
    return model, stats.beta(an, bn), special.betaln(an, bn) - special.betaln(a, b)


def bernoulli(rng, n, unit=1.0):
    model, p, evidence = _coin(rng, n, unit)
    predictive = {"y": stats.bernoulli(p.mean())}
    return {"model": model, "claim": {"p": p}, "predictive": predictive, "log_evidence": evidence}


def bernoulli_moments(rng, n, unit=1.0):
    model, p, _ = _coin(rng, n, unit)
    return {"model": model, "claim": {"p": Moments(mean=p.mean(), var=p.var())}}


def waiting_time(rng, n, unit=1.0):
    a, b = rng.uniform(1, 6), rng.uniform(0.3, 3) * unit
    y = rng.exponential(b / rng.gamma(a), n)
    with pm.Model() as model:
        rate = pm.Gamma("rate", *data(a=a, b=b))
        pm.Deterministic("wait", 1 / rate)
        pm.Exponential("y", rate, observed=seen(y))
    an, bn = a + n, b + y.sum()
    claim = {"rate": stats.gamma(an, scale=1 / bn), "wait": stats.invgamma(an, scale=bn)}
    return {"model": model, "claim": claim, "predictive": {"y": stats.lomax(an, scale=bn)}}


def normal_mean(rng, n, unit=1.0):
    m, s, noise = rng.normal(3, 2) * unit, rng.uniform(0.3, 3) * unit, rng.uniform(0.3, 3)
    y = rng.normal(rng.normal(m, s), noise, n)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", *data(m=m, s=s)), *data(noise=noise), observed=seen(y))
    v = 1 / (s**-2 + n / noise**2)
    mean = v * (m / s**2 + y.sum() / noise**2)
    predictive = {"y": stats.norm(mean, np.sqrt(v + noise**2))}
    claim = {"mu": stats.Normal(mu=mean, sigma=np.sqrt(v))}
    return {"model": model, "claim": claim, "predictive": predictive}


def _normal(rng, n, unit):
    m, k, a, b = rng.normal(3, 2) * unit, *rng.uniform([0.3, 2, 1], [3, 5, 4]) * [1, 1, unit**2]
    y = rng.normal(m + unit, unit, n)
    with pm.Model() as model:
        m_, k_, a_, b_ = data(m=m, k=k, a=a, b=b)
        s2 = pm.InverseGamma("s2", a_, b_)
        pm.Normal("y", pm.Normal("mu", m_, (s2 / k_) ** 0.5), s2**0.5, observed=seen(y))
    kn, mn, an = k + n, (k * m + y.sum()) / (k + n), a + n / 2
    return model, kn, mn, an, b + (((y - mn) ** 2).sum() + k * (mn - m) ** 2) / 2


def normal_chain(rng, n, unit=1.0):
    model, k, m, a, b = _normal(rng, n, unit)
    claim = {"s2": stats.invgamma(a, scale=b), "mu": lambda s2: stats.norm(m, np.sqrt(s2 / k))}
    predictive = {"y": stats.t(2 * a, m, np.sqrt(b / a * (1 + 1 / k)))}
    return {"model": model, "claim": claim, "predictive": predictive}


def normal_marginals(rng, n, unit=1.0):
    model, k, m, a, b = _normal(rng, n, unit)
    claim = {"s2": stats.invgamma(a, scale=b), "mu": stats.t(2 * a, m, np.sqrt(b / a / k))}
    return {"model": model, "claim": claim}


def normal_gibbs(rng, n, unit=1.0):
    m, s, a, b = rng.normal(3, 2) * unit, *rng.uniform([0.5, 2, 1], [3, 5, 4]) * [unit, 1, unit**2]
    y = rng.normal(m + unit, unit, n)
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", *data(m=m, s=s)), pm.Gamma("tau", *data(a=a, b=b))
        pm.Normal("y", mu, tau=tau, observed=seen(y))

    def mu_given(tau):
        precision = s**-2 + n * tau
        return stats.norm((m / s**2 + tau * y.sum()) / precision, precision**-0.5)

    def tau_given(mu):
        return stats.gamma(a + n / 2, scale=1 / (b + n * (y.var() + (y.mean() - mu) ** 2) / 2))

    return {"model": model, "claim": {"mu": mu_given, "tau": tau_given}}


def design(rng, n, unit):
    """An intercept, a column far from centred, and one in other units; and two new rows."""
    X = np.column_stack([np.ones(n + 2), rng.normal(3, 1, n + 2), rng.normal(0, unit, n + 2)])
    return X[:n], X[n:] * [1, 2, 1], rng.normal(0.5, 1, 3)


def _ridge(X, y, m, sd):
    """The mean, the root of the precision and the sum of squares, by QR."""
    R = linalg.qr(np.block([[X, y[:, None]], [np.eye(3) / sd, m[:, None] / sd]]), mode="r")[0]
    R = R[:4] * np.sign(np.diag(R))[:, None]
    return linalg.solve_triangular(R[:3, :3], R[:3, 3]), R[:3, :3], R[3, 3] ** 2


def known_noise(rng, n, unit=1.0):
    (X, X_new, m), noise, sd = design(rng, n, unit), *rng.uniform(0.3, 3, 2)
    y = X @ rng.normal(m, sd) + rng.normal(0, noise, n)
    with pm.Model() as model:
        w = pm.Normal("w", *data(m=m, sd=sd), shape=3)
        pm.Normal("y", data(X=X)[0] @ w, *data(noise=noise), observed=seen(y))
    mean, root, _ = _ridge(X / noise, y / noise, m, sd)
    spread = np.hypot(noise, np.linalg.norm(linalg.solve_triangular(root, X_new.T, "T"), axis=0))
    return {
        "model": model,
        "claim": {"w": MultivariateNormal.from_root(mean, root)},
        "predictive": {"y": stats.norm(X_new @ mean, spread)},
        "new_data": {"X": X_new},
    }


def unknown_noise(rng, n, unit=1.0):
    (X, X_new, m), sd, a, b = design(rng, n, unit), *rng.uniform([0.3, 2, 1], [3, 5, 4])
    y = X @ rng.normal(m, sd) + rng.normal(0, 1, n)
    with pm.Model() as model:
        s2, (m_, sd_, X_) = pm.InverseGamma("s2", *data(a=a, b=b)), data(m=m, sd=sd, X=X)
        w = pm.Normal("w", m_, sd_ * s2**0.5, shape=3)
        pm.Normal("y", X_ @ w, s2**0.5, observed=seen(y))
    mean, root, squares = _ridge(X, y, m, sd)
    an, bn = a + n / 2, b + squares / 2
    leverage = (linalg.solve_triangular(root, X_new.T, "T") ** 2).sum(axis=0)
    return {
        "model": model,
        "claim": {
            "s2": stats.invgamma(an, scale=bn),
            "w": lambda s2: MultivariateNormal.from_root(mean, root, np.sqrt(s2)),
        },
        "predictive": {"y": stats.t(2 * an, X_new @ mean, np.sqrt(bn / an * (1 + leverage)))},
        "new_data": {"X": X_new},
    }


def textbook_regression(rng, n, unit=1.0):
    """With `inv`, and SciPy's multivariate normal built from the precision."""
    (X, _, m), noise, sd = design(rng, n, unit), *rng.uniform(0.3, 3, 2)
    y = X @ rng.normal(m, sd) + rng.normal(0, noise, n)
    with pm.Model() as model:
        w = pm.Normal("w", *data(m=m, sd=sd), shape=3)
        pm.Normal("y", data(X=X)[0] @ w, *data(noise=noise), observed=seen(y))
    precision = X.T @ X / noise**2 + np.eye(3) / sd**2
    mean = np.linalg.inv(precision) @ (X.T @ y / noise**2 + m / sd**2)
    w = stats.multivariate_normal(mean, stats.Covariance.from_precision(precision))
    return {"model": model, "claim": {"w": w}}


def categorical(rng, n, unit=1.0):
    alpha = rng.uniform(0.7, 4, 4) * [1, 1, 1, max(unit, 1)]
    y = rng.choice(4, n, p=rng.dirichlet(alpha))
    with pm.Model() as model:
        pm.Categorical("y", pm.Dirichlet("p", *data(alpha=alpha), shape=4), observed=seen(y))
    return {"model": model, "claim": {"p": stats.dirichlet(alpha + np.bincount(y, minlength=4))}}


def wishart(rng, n, unit=1.0):
    units, df = np.array([1, unit]), int(rng.integers(4, 9))
    V = np.array([[2, 0.6], [0.6, 0.5]]) / np.outer(units, units)
    y = rng.normal(size=(n, 2)) @ [[1, 0.4], [0, 0.7]] * units
    with pm.Model() as model:
        precision = pm.Wishart("precision", pm.Data("df", df), V=data(V=V)[0], shape=(2, 2))
        pm.MvNormal("y", np.zeros(2), tau=precision, observed=seen(y))
    scale = np.linalg.inv(np.linalg.inv(V) + y.T @ y)
    return {"model": model, "claim": {"precision": stats.wishart(df + n, (scale + scale.T) / 2)}}


def direction(rng, n, unit=1.0):
    m, k, known = rng.uniform(-np.pi, np.pi), rng.uniform(1, 3), rng.uniform(1, 4) * min(unit, 1e3)
    y = rng.vonmises(rng.vonmises(m, k), known, n)
    with pm.Model() as model:
        pm.VonMises("y", pm.VonMises("mu", *data(m=m, k=k)), *data(known=known), observed=seen(y))
    resultant = k * np.exp(1j * m) + known * np.exp(1j * y).sum()
    return {"model": model, "claim": {"mu": stats.vonmises(abs(resultant), np.angle(resultant))}}


def uniform(rng, n, unit=1.0, bound=1.0):
    """The posterior stops at a wall, which NUTS cannot sample. `bound` multiplies the claim's."""
    a, least = rng.uniform(1, 4), rng.uniform(0.5, 2) * unit
    y = rng.uniform(0, least * (1 + rng.pareto(a)), n)
    with pm.Model() as model:
        pm.Uniform("y", 0, pm.Pareto("theta", *data(a=a, least=least)), observed=seen(y))
    claim = {"theta": stats.pareto(a + n, scale=bound * max(least, y.max()))}
    return {"model": model, "claim": claim}


def funnel(rng, n, unit=1.0):
    """Neal's funnel."""
    sd = rng.uniform(2.5, 4)
    with pm.Model() as model:
        pm.Normal("x", 0, pm.math.exp(pm.Normal("v", 0, *data(sd=sd)) / 2), shape=9)
    claim = {"v": stats.norm(0, sd), "x": lambda v: stats.norm(0, np.exp(v / 2))}
    return {"model": model, "claim": claim}


def two_modes(rng, n, unit=1.0):
    """A prior with two far modes, which one vague observation leaves apart."""
    far, weight, y = rng.uniform(8, 30), rng.uniform(0.2, 0.8), rng.normal()
    with pm.Model() as model:
        prior = data(weights=[weight, 1 - weight], centres=[-far, far])
        pm.Normal("y", pm.NormalMixture("mu", *prior, 1.0), 20.0, observed=seen(y))
    centres, v = np.array([-far, far]), 1 / (1 + 1 / 400)
    weights = [weight, 1 - weight] * stats.norm(centres, np.sqrt(401)).pdf(y)
    parts = [stats.Normal(mu=v * (c + y / 400), sigma=np.sqrt(v)) for c in centres]
    return {"model": model, "claim": {"mu": stats.Mixture(parts, weights=weights / weights.sum())}}


SAMPLEABLE = (
    poisson,
    bernoulli,
    bernoulli_moments,
    waiting_time,
    normal_mean,
    normal_chain,
    normal_marginals,
    normal_gibbs,
    known_noise,
    unknown_noise,
    categorical,
    wishart,
    direction,
)
EXACT = (
    *(f for f in SAMPLEABLE if f not in (bernoulli_moments, normal_marginals)),
    textbook_regression,
    uniform,
)
