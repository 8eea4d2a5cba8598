"""The exact check's tolerance: tight on ordinary problems, and honest on hard ones."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats

from conjugacy import check
from tests.harness import zoo


@pytest.mark.parametrize("rows", [3, 2000])
def test_a_covariance_off_by_one_part_in_a_million_fails(rows):
    given = zoo.known_noise(np.random.default_rng(0), rows)
    right = given["claim"]["w"]
    wrong = stats.multivariate_normal(right.mean, right.cov * (1 + 1e-6))
    result = check(given["model"], {"w": wrong}, sample=False, seed=0)
    assert "multiplied by 1.000001" in result.summary


@pytest.mark.parametrize("error", ["shift", "spread"])
@pytest.mark.parametrize("only", [{"sample": False}, {"exact": False}])
def test_an_error_of_the_size_ruled_out_is_caught(only, error):
    given = zoo.normal_mean(np.random.default_rng(0), 30)
    model, right = given["model"], given["claim"]["mu"]
    size = getattr(check(model, given["claim"], seed=0, **only).rules_out, error)
    shift, spread = (size, 0) if error == "shift" else (0, size)
    wrong = stats.norm(right.mu + shift * right.sigma, (1 + spread) * right.sigma)
    assert check(model, {"mu": wrong}, seed=1, **only).verdict == "fail"


def test_a_textbook_inverse_on_longley_loses_digits_and_does_not_fail(reference):
    table = pd.read_csv(reference / "nist" / "Longley.csv").to_numpy(float)
    X, y = np.column_stack([np.ones(16), table[:, 1:]]), table[:, 0]
    with pm.Model() as model:
        pm.Normal("y", X @ pm.Normal("w", 0, 1e7, shape=7), 300, observed=y)
    cov = np.linalg.inv(X.T @ X / 300**2 + np.eye(7) / 1e14)

    def claim(factor):
        root = stats.Covariance.from_cholesky(np.linalg.cholesky(factor * cov))
        return {"w": stats.multivariate_normal(cov @ X.T @ y / 300**2, root)}

    result = check(model, claim(1), sample=False, seed=0)
    assert result.verdict == "inconclusive"
    assert "digits lost" in result.summary
    assert check(model, claim(1.5), sample=False, seed=0).verdict == "fail"


def test_rounding_inside_the_model_is_not_held_against_the_claim():
    y = 1e9 + np.array([0.25, 0.5, 2.0])
    with pm.Model() as model:
        pm.Normal("y", 1e9 + pm.Normal("mu", 0, 1), 1, observed=y)
    assert check(model, {"mu": stats.norm(2.75 / 4, 0.5)}, seed=0).verdict == "pass"


def test_huge_counts_in_one_row():
    with pm.Model() as model:
        pm.Binomial("y", 10**9, pm.Beta("p", 2, 3), observed=3 * 10**8)
    claim = {"p": stats.beta(2 + 3e8, 3 + 7e8)}
    assert check(model, claim, sample=False, seed=0).verdict == "pass"


def test_a_jittered_covariance_does_not_fail_a_right_claim():
    x = np.linspace(0, 3, 25)
    K, y = np.exp(-((x[:, None] - x) ** 2) / 2) + 1e-9 * np.eye(25), np.sin(x)
    with pm.Model() as model:
        pm.Normal("y", pm.MvNormal("f", np.zeros(25), K), 0.3, observed=y)
    gain = np.linalg.solve(K + 0.09 * np.eye(25), K)
    root = stats.Covariance.from_cholesky(np.linalg.cholesky(0.045 * (gain + gain.T)))
    result = check(model, {"f": stats.multivariate_normal(gain @ y, root)}, sample=False, seed=0)
    assert "digits lost" in result.summary
