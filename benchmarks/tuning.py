"""Tuned fits beside scikit-learn's, each with its defaults. Both give posterior means and sds."""

import warnings

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import BayesianRidge
from timing import once, seconds, versus

from conjugacy.analytic import GaussianProcess, SquaredExponential, TunedRegression

# Rows, columns, the speed-up that is the target, and how many timings to take the median of.
RIDGES = [(1_000_000, 20, 5, 3), (100_000, 200, 2, 3), (200, 5_000, 10, 3), (200, 5, 1, 501)]


def ridge(rows, columns, faster, repeats):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = 3 + X @ rng.normal(size=columns) / np.sqrt(columns) + rng.normal(size=rows)
    design = np.column_stack([np.ones(rows), X])

    def ours():
        posterior = TunedRegression().update(design, y)
        return posterior.mean, posterior.sd

    def theirs():
        fit = BayesianRidge().fit(X, y)
        return fit.coef_, np.sqrt(fit.sigma_.diagonal())

    work = f"tuned fit, {rows:,} × {columns:,}"
    versus(work, seconds(ours, repeats), "BayesianRidge", seconds(theirs, repeats), faster)


def gaussian_process(points):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (points, 1))
    y = np.sin(2 * X[:, 0]) + 0.5 * np.cos(0.7 * X[:, 0]) + rng.normal(0, 0.3, points)
    prior = GaussianProcess(kernel=SquaredExponential(), mean_function=0.0)
    peer = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel(), alpha=0)
    assert prior.update(X[:50], y[:50]).converged  # loads the optimiser
    posterior = prior.update(X, y)
    ours, theirs = once(lambda: posterior.log_evidence), once(lambda: peer.fit(X, y))
    lead = posterior.log_evidence - peer.log_marginal_likelihood_value_
    assert lead > -1e-6, f"our log evidence is {-lead:.3g} lower"
    work = f"tuned GP, {points:,} points (our log evidence less theirs: {lead:.1g})"
    versus(work, ours, "GaussianProcessRegressor", theirs, 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for size in RIDGES:
        ridge(*size)
    gaussian_process(2_000)
