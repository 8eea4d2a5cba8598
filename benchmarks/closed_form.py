"""The regression's closed form beside the cost of XᵀX, and how it grows with the data."""

import tracemalloc

import numpy as np
import statsmodels.api as sm
from timing import seconds, versus

from conjugacy.analytic import (
    GPriorRegression,
    KnownNoiseRegression,
    UnknownNoiseRegression,
    least_squares,
)

KNOWN = KnownNoiseRegression(noise_sd=1.0, prior_sd=2.0)


def data(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    X[:, 0] = 1
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def fit(prior, X, y):
    posterior = prior.update(X, y)
    return posterior.mean, posterior.sd, posterior.log_evidence


def tall():
    X, y = data(1_000_000, 20)
    gram = seconds(lambda: (X.T @ X, X.T @ y), repeats=9)
    for name, prior in [
        ("known noise", KNOWN),
        ("reference prior", UnknownNoiseRegression()),
        ("g-prior", GPriorRegression()),
    ]:
        ours = seconds(lambda prior=prior: fit(prior, X, y), repeats=9)
        versus(f"closed form, {name}, 1,000,000 × 20", ours, "XᵀX and Xᵀy", gram, 1 / 3)
    ours, theirs = seconds(lambda: least_squares(X, y)), seconds(lambda: sm.OLS(y, X).fit().bse)
    versus("least_squares, 1,000,000 × 20", ours, "statsmodels' OLS", theirs, 1)


def wide():
    X, y = data(200, 5_000)

    def textbook():
        cov = np.linalg.inv(X.T @ X + np.eye(5_000) / 4)
        return cov @ (X.T @ y), np.sqrt(cov.diagonal())

    ours, theirs = seconds(lambda: fit(KNOWN, X, y)), seconds(textbook, repeats=1)
    versus("closed form, 200 × 5,000", ours, "inverting XᵀX + λI", theirs, 10)


def growth():
    for rows, columns in [(300_000, 20), (3_000_000, 20), (200, 1_000), (200, 10_000)]:
        X, y = data(rows, columns)
        taken = seconds(lambda X=X, y=y: fit(KNOWN, X, y))
        tracemalloc.start()
        fit(KNOWN, X, y)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{rows:,} × {columns:,}: {taken:.3g} s, and {peak:.3g} MB beside the data")


if __name__ == "__main__":
    tall()
    wide()
    growth()
