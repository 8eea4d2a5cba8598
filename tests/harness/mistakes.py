"""Mistakes that people really make, each beside the right claim, at any number of rows.

`MISTAKES[name](rng, n)` gives the arguments of `check` for the right claim, those that change for
the wrong one, and the words that its explanation must hold.
"""

from types import SimpleNamespace

import numpy as np
import pymc as pm
from scipy import stats
from scipy.stats import multivariate_normal as mvn

MISTAKES = {}


def mistake(function):
    MISTAKES[function.__name__.replace("_", " ")] = function
    return function


def regression(rng, n, known, weights=None, columns=2, offset=0.0):
    """Noise sd 0.5 and prior sd 2; or w | σ² ~ N(m, 4σ²I) and σ² ~ InvGamma(2, 3)."""
    X = np.column_stack([np.ones(n), rng.normal(3, 1.5, (n, columns - 1))])
    m, new = np.resize([1.0, -1.0], columns), np.resize([1.0, 8.0], (1, columns))
    y = X @ np.resize([-1.0, 1.0], columns) + rng.normal(0, 0.5, n)
    weights = np.ones(n) if weights is None else weights
    beta = 4.0 if known else 1.0
    Sigma = np.linalg.inv(beta * X.T @ (weights[:, None] * X) + np.eye(columns) / 4)
    mu = Sigma @ (beta * X.T @ (weights * y) + m / 4)
    a, b = 2 + n / 2, 3 + (((y - X @ mu) ** 2).sum() + ((mu - m) ** 2).sum() / 4) / 2
    shift = offset * np.eye(columns)[0]
    m, mu, y = m + shift, mu + shift, y + offset
    with pm.Model(coords={"column": range(columns)}) as model:
        sd = 0.5 if known else pm.InverseGamma("s2", 2, 3) ** 0.5
        w = pm.Normal("w", pm.Data("m", m), 2 if known else 2 * sd, dims="column")
        noise = sd / pm.Data("weights", weights) ** 0.5
        pm.Normal("y", pm.Data("X", X) @ w, noise, observed=pm.Data("seen", y))
    claim = {"w": mvn(mu, Sigma)}
    if not known:
        claim = {"s2": stats.invgamma(a, scale=b), "w": lambda s2: mvn(mu, s2 * Sigma)}
    right = {"model": model, "claim": claim}
    leverage = (new @ Sigma @ new.T).item()
    return SimpleNamespace(**locals())


def predicting(r, right, wrong, words):
    arguments = r.right | {"new_data": {"X": r.new, "weights": [1.0]}, "predictive": {"y": right}}
    return arguments, {"predictive": {"y": wrong}}, words


def known_predictive(rng, n, sd_of, words):
    r = regression(rng, n, known=True)
    right = stats.norm(r.new @ r.mu, np.sqrt(0.25 + r.leverage))
    return predicting(r, right, stats.norm(r.new @ r.mu, sd_of(r.leverage)), words)


@mistake
def prior_mean_left_out(rng, n):
    r = regression(rng, n, known=True)
    return r.right, {"claim": {"w": mvn(4 * r.Sigma @ r.X.T @ r.y, r.Sigma)}}, "mean is"


@mistake
def precision_as_covariance(rng, n):
    r = regression(rng, n, known=True)
    wrong = mvn(r.mu, np.linalg.inv(r.Sigma))
    return r.right, {"claim": {"w": wrong}}, "a precision matrix passed as a covariance"


@mistake
def prior_sd_as_variance(rng, n):
    r = regression(rng, n, known=True)
    wrong = mvn(r.mu, np.linalg.inv(4 * r.X.T @ r.X + np.eye(2) / 2))
    return r.right, {"claim": {"w": wrong}}, "the prior's precision"


@mistake
def predictive_lacks_the_noise(rng, n):
    return known_predictive(rng, n, np.sqrt, "lacks the noise")


@mistake
def predictive_lacks_the_parameters(rng, n):
    return known_predictive(rng, n, lambda h: 0.5, "lacks the parameters' uncertainty")


@mistake
def variance_as_sd(rng, n):
    return known_predictive(rng, n, lambda h: 0.25 + h, "a variance passed as an sd")


@mistake
def root_taken_twice(rng, n):
    return known_predictive(rng, n, lambda h: (0.25 + h) ** 0.25, "a square root taken twice")


@mistake
def new_row_centred_differently(rng, n):
    r = regression(rng, n, known=True)
    centred = r.new[0] - [0, r.X[:, 1].mean()]
    right = stats.norm(r.new @ r.mu, np.sqrt(0.25 + r.leverage))
    wrong = stats.norm(centred @ r.mu, np.sqrt(0.25 + centred @ r.Sigma @ centred))
    return predicting(r, right, wrong, "the mean of y")


@mistake
def sign_of_the_log_determinant(rng, n):
    r = regression(rng, n, known=True)
    squares = 4 * ((r.y - r.X @ r.mu) ** 2).sum() + ((r.mu - r.m) ** 2).sum() / 4
    rest = -n / 2 * np.log(2 * np.pi * 0.25) - np.log(4) - squares / 2
    half = np.linalg.slogdet(r.Sigma)[1] / 2
    return r.right | {"log_evidence": rest + half}, {"log_evidence": rest - half}, "log evidence"


@mistake
def weights_on_some_terms_only(rng, n):
    r = regression(rng, n, known=True, weights=np.resize([1, 4, 0.25], n))
    wrong = mvn(r.Sigma @ (4 * r.X.T @ r.y + r.m / 4), r.Sigma)
    return r.right, {"claim": {"w": wrong}}, "mean is"


@mistake
def thin_svd_loses_the_prior(rng, n):
    """More columns than rows is out of reach at 2,000 rows, so there the rows repeat."""
    r = regression(rng, n, known=True, columns=5)
    X = r.X[np.arange(n) % 3]
    pm.set_data({"X": X}, model=r.model)
    U, s, Vt = np.linalg.svd(X, full_matrices=n < 5)
    s = np.append(s[:3], [0, 0])
    variances = 1 / (4 * s**2 + 1 / 4)
    mu = r.m + Vt[:3].T @ (4 * (s * variances)[:3] * (U[:, :3].T @ (r.y - X @ r.m)))
    right = mvn(mu, stats.Covariance.from_eigendecomposition((variances, Vt.T)))
    wrong = mvn(mu, Vt[:3].T * variances[:3] @ Vt[:3], allow_singular=True)
    return {"model": r.model, "claim": {"w": right}}, {"claim": {"w": wrong}}, "singular"


def noise_claim(r, a, b, words):
    return r.right, {"claim": r.claim | {"s2": stats.invgamma(a, scale=b)}}, words


@mistake
def shape_off_by_a_half(rng, n):
    r = regression(rng, n, known=False)
    return noise_claim(r, r.a + 0.5, r.b, f"should be {r.a:g}: ½ too large")


@mistake
def shape_off_by_half_the_columns(rng, n):
    r = regression(rng, n, known=False, columns=3)
    return noise_claim(r, r.a + 1.5, r.b, "too large by D/2")


@mistake
def scale_lacks_the_prior(rng, n):
    r = regression(rng, n, known=False)
    return noise_claim(r, r.a, 3 + ((r.y - r.X @ r.mu) ** 2).sum() / 2, "scale is")


@mistake
def squared_scale_as_variance(rng, n):
    r = regression(rng, n, known=False)
    scale, df = np.sqrt(r.b / r.a * (1 + r.leverage)), 2 * r.a
    right, wrong = (stats.t(df, r.new @ r.mu, s) for s in (scale, scale * np.sqrt(1 - 2 / df)))
    return predicting(r, right, wrong, "a t's squared scale taken for its variance")


@mistake
def large_squares_subtracted(rng, n):
    r = regression(rng, n, known=False, offset=1e9)
    b = 3 + (r.y @ r.y + r.m @ r.m / 4 - r.mu @ np.linalg.inv(r.Sigma) @ r.mu) / 2
    return noise_claim(r, r.a, b, "scale")


@mistake
def variance_of_a_mean_lacks_the_noise(rng, n):
    y = rng.normal(7, 3, n)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 1, 2), 3, observed=pm.Data("seen", y))
    v = 1 / (1 / 4 + n / 9)
    mean = v * (1 / 4 + y.sum() / 9)
    right = {"model": model, "claim": {"mu": stats.norm(mean, np.sqrt(v))}}
    return right, {"claim": {"mu": stats.norm(mean, (1 / 4 + n) ** -0.5)}}, "scale is"


@mistake
def shrinkage_garbled(rng, n):
    y = rng.normal(7, 3, n)
    with pm.Model() as model:
        s2 = pm.InverseGamma("s2", 2, 3)
        pm.Normal("y", pm.Normal("mu", 1, (s2 / 2) ** 0.5), s2**0.5, observed=pm.Data("seen", y))

    def claim(weight):
        b = 3 + (n * y.var() + weight * (y.mean() - 1) ** 2) / 2
        return {
            "s2": stats.invgamma(2 + n / 2, scale=b),
            "mu": lambda s2: stats.norm((2 + y.sum()) / (2 + n), np.sqrt(s2 / (2 + n))),
        }

    right = {"model": model, "claim": claim(2 * n / (2 + n))}
    return right, {"claim": claim(n / (2 + n))}, "scale is"


@mistake
def rate_as_scale(rng, n):
    y = rng.poisson(7, n)
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=pm.Data("seen", y))
    right, wrong = ({"rate": stats.gamma(2 + y.sum(), scale=s)} for s in (1 / (3 + n), 3 + n))
    return {"model": model, "claim": right}, {"claim": wrong}, "a rate passed as a scale"


@mistake
def wishart_scale_added(rng, n):
    y, V = rng.normal(size=(n, 2)) @ [[1, 0.5], [0, 1.5]], np.diag([2, 0.5])
    with pm.Model() as model:
        tau = pm.Wishart("tau", 4, V=V)
        pm.MvNormal("y", np.zeros(2), tau=tau, observed=pm.Data("seen", y))
    right, wrong = (
        {"tau": stats.wishart(4 + n, np.linalg.inv(prior + y.T @ y))}
        for prior in (np.linalg.inv(V), V)
    )
    return {"model": model, "claim": right}, {"claim": wrong}, "scale is"


@mistake
def one_seed_for_every_draw(rng, n):
    r = regression(rng, n, known=True)

    class Reseeding:
        logpdf = r.claim["w"].logpdf

        def rvs(self, size=1, random_state=None):
            return np.squeeze([r.claim["w"].rvs(random_state=7) for _ in range(size)])

    return r.right, {"claim": {"w": Reseeding()}}, "one seed"
