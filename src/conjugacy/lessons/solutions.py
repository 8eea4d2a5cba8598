"""The exercises' solutions. A reader sees each as it stands here, to paste over their own."""

# ruff: noqa: ANN001, ANN201
# mypy: allow-untyped-defs
import numpy as np
from scipy import stats


def waiting_posterior(a, b, waits):
    heads = len(waits)
    tails = sum(waits) - heads
    return stats.beta(a + heads, b + tails)


def ridge(X, y, ratio, prior_mean):
    A = X.T @ X + ratio * np.eye(X.shape[1])
    return np.linalg.solve(A, X.T @ y + ratio * prior_mean)


def uneven_posterior(X, y, beta, lam):
    B = np.diag(beta)
    Sigma = np.linalg.inv(X.T @ B @ X + lam * np.eye(X.shape[1]))
    mu = Sigma @ X.T @ B @ y
    return mu, Sigma


def average_predictive(x, mu, Sigma, beta, m):
    variance = 1 / (m * beta) + x @ Sigma @ x
    return stats.norm(x @ mu, np.sqrt(variance))


def rate_posterior(a, b, counts):
    return stats.gamma(a + sum(counts), scale=1 / (b + len(counts)))


def noise_posterior(X, y, mu, lam, a, b):
    residuals = y - X @ mu
    shape = a + len(y) / 2
    scale = b + (residuals @ residuals + lam * mu @ mu) / 2
    return stats.invgamma(shape, scale=scale)


def trust_given_weights(residuals, sigma, nu):
    shape = (nu + 1) / 2
    rate = (nu + (residuals / sigma) ** 2) / 2
    return stats.gamma(shape, scale=1 / rate)


def calls_posterior(a, b, counts):
    shape = a + sum(counts)
    rate = b + len(counts)
    return stats.gamma(shape, scale=1 / rate)


def mean_posterior(y, noise_sd, prior_mean, prior_sd):
    variance = 1 / (len(y) / noise_sd**2 + 1 / prior_sd**2)
    mean = variance * (sum(y) / noise_sd**2 + prior_mean / prior_sd**2)
    return stats.norm(mean, np.sqrt(variance))


def log_evidence(X, y, noise_sd, prior_sd):
    C = noise_sd**2 * np.eye(len(y)) + prior_sd**2 * X @ X.T
    log_det = np.linalg.slogdet(C).logabsdet
    return -(len(y) * np.log(2 * np.pi) + log_det + y @ np.linalg.solve(C, y)) / 2


def t_predictive(mean, variance, df):
    return stats.t(df, mean, np.sqrt(variance * (df - 2) / df))


def my_derivation():
    import pymc as pm

    hours = np.array([2.1, 0.7, 5.3, 1.6])
    with pm.Model() as model:
        rate = pm.Gamma("rate", alpha=3.0, beta=2.0)
        pm.Exponential("hours", lam=rate, observed=hours)
    claim = {"rate": stats.gamma(3.0 + len(hours), scale=1 / (2.0 + hours.sum()))}
    return model, claim


def noise_given_weights(X, y, w, lam, a, b):
    residuals = y - X @ w
    shape = a + len(w) / 2 + len(y) / 2
    scale = b + lam * w @ w / 2 + residuals @ residuals / 2
    return stats.invgamma(shape, scale=scale)


def draw_mu(rng, t2, y, sd, m, s):
    weights = 1 / (sd**2 + t2)
    precision = 1 / s**2 + weights.sum()
    mean = (m / s**2 + weights @ y) / precision
    return rng.normal(mean, 1 / np.sqrt(precision))


def update_tau(mu_mean, mu_var, y, m, k, a, b):
    from_prior = k * ((mu_mean - m) ** 2 + mu_var)
    from_data = np.sum((y - mu_mean) ** 2 + mu_var)
    shape = a + (len(y) + 1) / 2
    rate = b + (from_prior + from_data) / 2
    return stats.gamma(shape, scale=1 / rate)
