"""Each pair's log evidence by other routes: textbook formulas in 60 digits, and quadrature."""

from collections import Counter
from itertools import pairwise

import mpmath as mp
import numpy as np
from mpmath import log, loggamma
from scipy import integrate, stats


def precise_log_evidence(name, problem):
    """The textbook formula, which subtracts huge terms freely, in enough digits to afford it."""
    with mp.workdps(60):
        prior, data = problem.prior, [_exact(part) for part in problem.data]
        options = {key: _exact(value) for key, value in problem.options.items()}
        if name in _REGRESSIONS:
            return float(_REGRESSIONS[name](prior, *data, **options))
        known = {key: _exact(value) for key, value in prior.hyperparameters.items()}
        return float(_TEXTBOOK[name](*data, **options, **known))


def _exact(value):
    return np.frompyfunc(mp.mpf, 1, 1)(np.asarray(value, dtype=float))


def _log_det(matrix):
    return log(mp.det(mp.matrix(matrix.tolist())))


def _inverse(matrix):
    return np.array(mp.inverse(mp.matrix(matrix.tolist())).tolist())


def _log_beta(alpha):
    return sum(map(loggamma, alpha)) - loggamma(sum(alpha))


def _log_orderings(counts):
    return loggamma(sum(counts) + 1) - sum(loggamma(c + 1) for c in counts)


def _multinomial(y, concentration):
    ratio = _log_beta(concentration + np.sum(y, axis=0)) - _log_beta(concentration)
    return ratio + sum(map(_log_orderings, y))


def _binomial(y, trials, a, b):
    return _multinomial(np.column_stack([y, trials - y]), np.array([a, b]))


def _negative_binomial(y, a, b, successes):
    ratio = _log_beta([a + len(y) * successes, b + sum(y)]) - _log_beta([a, b])
    return ratio + sum(_log_orderings([f, successes - 1]) for f in y)


def _urn(steps, alpha):
    """Pólya's urn, one draw at a time; `steps` are (urn, colour)."""
    seen, drawn, total = Counter(), Counter(), 0
    for j, k in steps:
        total += log((alpha[int(j)][int(k)] + seen[j, k]) / (sum(alpha[int(j)]) + drawn[j]))
        seen[j, k] += 1
        drawn[j] += 1
    return total


def _hypergeometric(y, draws, a, b, population, drawn, found):
    """The sum over every number of marked items."""
    total, n = 0, int(population - drawn)
    for marked in range(n + 1):
        chance = mp.binomial(n, marked) * mp.beta(marked + a, n - marked + b) / mp.beta(a, b)
        good, bad = marked, n - marked
        for s, m in zip(y, draws, strict=True):
            chance *= mp.binomial(good, s) * mp.binomial(bad, m - s) / mp.binomial(good + bad, m)
            good, bad = good - s, bad - (m - s)
            if not chance:
                break
        total += chance
    return log(total)


def _gamma(a, b, s, t):
    return loggamma(a + s) - loggamma(a) + a * log(b) - (a + s) * log(b + t)


def _logs(y):
    return sum(map(log, y))


def _poisson(y, exposure, shape, rate):
    constant = sum(c * log(t) - loggamma(c + 1) for c, t in zip(y, exposure, strict=True))
    return constant + _gamma(shape, rate, sum(y), sum(exposure))


def _gamma_data(y, shape, rate, known_shape):
    n, k = len(y), known_shape
    return _gamma(shape, rate, n * k, sum(y)) + (k - 1) * _logs(y) - n * loggamma(k)


def _weibull(y, shape, scale, known_shape):
    n, k = len(y), known_shape
    return _gamma(shape, scale, n, sum(y**k)) + n * log(k) + (k - 1) * _logs(y)


def _joint_normal(r, cov):
    return -(len(r) * log(2 * mp.pi) + _log_det(cov) + r @ _inverse(cov) @ r) / 2


def _matrix_t(R, rows_cov, df, psi):
    """R ~ MatrixNormal(0, rows_cov, Σ), with Σ ~ InverseWishart(df, psi) integrated out."""
    n, k = R.shape
    gammas = sum(loggamma((df + n - j) / 2) - loggamma((df - j) / 2) for j in range(k))
    after = psi + R.T @ _inverse(rows_cov) @ R
    dets = df * _log_det(psi) - (df + n) * _log_det(after) - k * _log_det(rows_cov)
    return gammas + (dets - n * k * log(mp.pi)) / 2


def _student(r, rows_cov, shape, scale):
    return _matrix_t(r[:, None], rows_cov, 2 * shape, np.array([[2 * scale]]))


def _normal(y, mean, count, shape, scale):
    return _student(y - mean, np.eye(len(y)) + 1 / count, shape, scale)


def _known_covariance(y, mean, cov, noise_cov):
    n = len(y)
    joint = np.kron(np.ones((n, n)), cov) + np.kron(np.eye(n), noise_cov)
    return _joint_normal((y - mean).ravel(), joint)


def _von_mises(y, mean, concentration, known_concentration):
    resultant = concentration * mp.expj(mean) + known_concentration * sum(map(mp.expj, y))
    ratio = mp.besseli(0, abs(resultant)) / mp.besseli(0, concentration)
    return log(ratio) - len(y) * log(2 * mp.pi * mp.besseli(0, known_concentration))


_TEXTBOOK = {
    "bernoulli": lambda y, a, b: _urn([(0, v) for v in y], [[b, a]]),
    "binomial": _binomial,
    "geometric": lambda y, a, b: _negative_binomial(y - 1, a, b, 1),
    "negative-binomial": _negative_binomial,
    "categorical": lambda y, concentration: _urn([(0, v) for v in y], [concentration]),
    "multinomial": _multinomial,
    "markov": lambda y, concentration, state: _urn(pairwise([state, *y]), concentration),
    "poisson": _poisson,
    "exponential": lambda y, censored, shape, rate: _gamma(shape, rate, sum(1 - censored), sum(y)),
    "gamma": _gamma_data,
    "inverse-gamma": lambda y, **prior: _gamma_data(1 / y, **prior) - 2 * _logs(y),
    "pareto": lambda y, shape, rate, minimum: (
        _gamma(shape, rate, len(y), _logs(y / minimum)) - _logs(y)
    ),
    "normal-known-mean": lambda y, shape, scale, known_mean: _student(
        y - known_mean, np.eye(len(y)), shape, scale
    ),
    "weibull": _weibull,
    "laplace": lambda y, shape, scale, location: (
        _gamma(shape, scale, len(y), sum(abs(y - location))) - len(y) * log(2)
    ),
    "rayleigh": lambda y, shape, scale: _gamma(shape, scale, len(y), sum(y**2) / 2) + _logs(y),
    "normal-known-variance": lambda y, mean, sd, noise_sd: _joint_normal(
        y - mean, np.eye(len(y)) * noise_sd**2 + sd**2
    ),
    "normal": _normal,
    "log-normal": lambda y, **prior: _normal(np.array(list(map(log, y))), **prior) - _logs(y),
    "mvnormal-known-covariance": _known_covariance,
    "mvnormal-known-mean": lambda y, df, scale, known_mean: _matrix_t(
        y - known_mean, np.eye(len(y)), df, _inverse(scale)
    ),
    "mvnormal": lambda y, df, scale, mean, count: _matrix_t(
        y - mean, np.eye(len(y)) + 1 / count, df, _inverse(scale)
    ),
    "uniform": lambda y, shape, minimum: log(
        shape * minimum**shape / (shape + len(y)) / max(minimum, *y) ** (shape + len(y))
    ),
    "von-mises": _von_mises,
    "hypergeometric": _hypergeometric,
}


def _known_noise(prior, X, y, weights):
    cov = X @ prior.cov @ X.T + np.diag(prior.noise_sd**2 / weights)
    return _joint_normal(y - X @ prior.mean, cov)


def _unknown_noise(prior, X, y, weights, relative_cov=None):
    relative_cov = prior.relative_cov if relative_cov is None else relative_cov
    rows_cov = X @ relative_cov @ X.T + np.diag(1 / weights)
    return _student(y - X @ prior.mean, rows_cov, prior.noise_shape, prior.noise_scale)


def _g_prior(prior, X, y, weights):
    design = _exact(prior.design)
    return _unknown_noise(prior, X, y, weights, prior.g * _inverse(design.T @ design))


def _several_responses(prior, X, y, weights):
    rows_cov = X @ prior.relative_cov @ X.T + np.diag(1 / weights)
    return _matrix_t(y - X @ prior.mean, rows_cov, prior.noise_df, prior.noise_scale)


def _gaussian_process(prior, X, y, weights):
    X = X.astype(float)
    cov = prior.kernel(X) + np.diag(prior.nugget_sd**2 + prior.noise_sd**2 / weights)
    return _joint_normal(y - prior.prior_mean(X), cov)


_REGRESSIONS = {
    "known-noise-regression": _known_noise,
    "unknown-noise-regression": _unknown_noise,
    "g-prior-regression": _g_prior,
    "multi-response-regression": _several_responses,
    "gaussian-process": _gaussian_process,
}

# A pair that is not among these still has its evidence checked, against its twin's density.
TEXTBOOK_PAIRS = [*_TEXTBOOK, *_REGRESSIONS]

# The log likelihood of each row at a scalar parameter t, under the prior p, in SciPy's words.
LIKELIHOODS = {
    "bernoulli": lambda t, p, y: stats.bernoulli.logpmf(y, t),
    "binomial": lambda t, p, y, trials: stats.binom.logpmf(y, trials, t),
    "geometric": lambda t, p, y: stats.geom.logpmf(y, t),
    "negative-binomial": lambda t, p, y: stats.nbinom.logpmf(y, p.successes, t),
    "poisson": lambda t, p, y, exposure: stats.poisson.logpmf(y, t * exposure),
    "exponential": lambda t, p, y, censored: np.where(
        censored, stats.expon.logsf(y, scale=1 / t), stats.expon.logpdf(y, scale=1 / t)
    ),
    "gamma": lambda t, p, y: stats.gamma.logpdf(y, p.known_shape, scale=1 / t),
    "inverse-gamma": lambda t, p, y: stats.invgamma.logpdf(y, p.known_shape, scale=t),
    "pareto": lambda t, p, y: stats.pareto.logpdf(y, t, scale=p.minimum),
    "normal-known-mean": lambda t, p, y: stats.norm.logpdf(y, p.known_mean, np.sqrt(t)),
    "weibull": lambda t, p, y: stats.weibull_min.logpdf(
        y, p.known_shape, scale=t ** (1 / p.known_shape)
    ),
    "laplace": lambda t, p, y: stats.laplace.logpdf(y, p.location, t),
    "rayleigh": lambda t, p, y: stats.rayleigh.logpdf(y, scale=np.sqrt(t)),
    "normal-known-variance": lambda t, p, y: stats.norm.logpdf(y, t, p.noise_sd),
    "uniform": lambda t, p, y: stats.uniform.logpdf(y, scale=t),
    "von-mises": lambda t, p, y: stats.vonmises.logpdf(y, p.known_concentration, t),
}


def integrated_log_evidence(name, problem):
    """log ∫ likelihood × prior, by tanh-sinh quadrature."""
    prior, (y,) = problem.prior, problem.data
    density = prior.distribution()
    low, high = (-np.pi, np.pi) if name == "von-mises" else density.support()
    if name == "uniform":
        low = max(low, y.max())

    def log_joint(t):
        rows = LIKELIHOODS[name](t[..., None], prior, y, **problem.options)
        return np.fmax(density.logpdf(t) + rows.sum(-1), -1e300)

    result = integrate.tanhsinh(log_joint, low, high, log=True, minlevel=7)
    assert result.success
    return float(np.real(result.integral))
