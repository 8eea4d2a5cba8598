"""The exact check's tolerance: tight on ordinary problems, and honest on hard ones."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import linalg, special, stats

from conjugacy import check
from conjugacy.distributions import MultivariateNormal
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


@pytest.mark.parametrize(
    ("rows", "degree", "level", "spread"), [(2000, 1, 1e3, 1e3), (200, 2, 10, 1e6)]
)
def test_calendar_years_excuse_only_what_they_blur(rows, degree, level, spread):
    rng, size = np.random.default_rng(0), degree + 1
    year = rng.integers(2000, 2025, rows).astype(float)
    X, y = np.vander(year, size, increasing=True), rng.normal(level + 0.1 * (year - 2012))
    with pm.Model() as model:
        s2 = pm.InverseGamma("s2", 2, 2)
        pm.Normal("y", X @ pm.Normal("w", 0, spread * s2**0.5, shape=size), s2**0.5, observed=y)
    stacked, response = np.r_[X, np.eye(size) / spread], np.r_[y, np.zeros(size)]
    Q, R = np.linalg.qr(stacked)
    Q, R = Q * np.sign(np.diag(R)), R * np.sign(np.diag(R))[:, None]
    mean = linalg.solve_triangular(R, Q.T @ response)
    a, b = 2 + rows / 2, 2 + ((response - stacked @ mean) ** 2).sum() / 2
    evidence = np.log(4) - rows / 2 * np.log(2 * np.pi) - np.log(spread * np.diag(R)).sum()
    evidence += special.gammaln(a) - a * np.log(b)

    def verdict(shape=a, wider=1.0, **options):
        claim = {
            "s2": stats.invgamma(shape, scale=b),
            "w": lambda s2: MultivariateNormal.from_root(mean, R / (wider * s2) ** 0.5),
        }
        return check(model, claim, sample=False, seed=0, **options).verdict

    assert verdict(log_evidence=evidence) == "pass"
    assert verdict(log_evidence=evidence + 0.04) == "fail"
    assert verdict(shape=a + 0.5) == "fail"
    assert verdict(wider=1.02) == "fail"


@pytest.mark.parametrize("rows", [200, 20_000])
def test_float32_data_get_its_tolerance_and_no_more(rows):
    y = np.random.default_rng(0).normal(1, 1, rows).astype("float32")
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), 1, observed=y)
    mean, sd = y.sum() / (rows + 1), (rows + 1) ** -0.5
    right = check(model, {"mu": stats.norm(mean, sd)}, sample=False, seed=0)
    assert right.verdict == "pass"
    assert right.rules_out.shift < 0.01
    assert check(model, {"mu": stats.norm(mean + 0.01 * sd, sd)}, seed=0).checks["exact"] == "fail"


@pytest.mark.parametrize("size", [1, 50])
@pytest.mark.parametrize(("error", "expected"), [(0.9e-8, "pass"), (1e-6, "fail")])
def test_an_error_under_1e_8_sd_passes(size, error, expected):
    with pm.Model() as model:
        pm.Normal("mu", 3, 2, shape=size)
    for wrong in (stats.norm(3 + 2 * error, 2), stats.norm(3, 2 * (1 + error))):
        assert check(model, {"mu": wrong}, sample=False, seed=0).verdict == expected


def test_a_bound_that_is_open_or_rounded():
    with pm.Model() as model:
        pm.Truncated("x", pm.Logistic.dist(0, 1), lower=0)
    claim = {"x": stats.truncate(stats.Logistic(), lb=0)}
    assert check(model, claim, sample=False, seed=0).verdict == "pass"
    y = np.random.default_rng(1).normal(1, 1, 3)
    with pm.Model() as model:
        pm.Normal("y", pm.HalfNormal("x", 1, shape=3), 1, observed=y)
    claim = {"x": stats.truncnorm(-y / 2 * 2**0.5, np.inf, y / 2, 0.5**0.5)}
    assert claim["x"].support()[0].any()
    assert check(model, claim, sample=False, seed=0).verdict == "pass"


def test_an_evidence_is_not_reported_where_a_potential_may_unnormalise_the_prior():
    with pm.Model() as model:
        pm.Potential("tilt", 2 * pm.Normal("mu") / 2)
    result = check(model, {"mu": stats.norm(1)}, sample=False, seed=0)
    assert result.log_evidence is None
    assert result.log_normaliser == pytest.approx(0.5)


@pytest.mark.parametrize(("slip", "expected"), [(0, "pass"), (0.5, "fail"), (1.5, "fail")])
def test_float32_does_not_excuse_a_shape(slip, expected):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(5000, 3)).astype("float32")
    y = rng.normal(X @ [1, 2, 3]).astype("float32")
    with pm.Model() as model:
        s2 = pm.InverseGamma("s2", 2, 2)
        pm.Normal("y", X @ pm.Normal("w", 0, s2**0.5, shape=3), s2**0.5, observed=y)
    V = np.linalg.inv(X.T @ X + np.eye(3))
    mean = V @ (X.T @ y)
    scale = 2 + (y @ y - mean @ (X.T @ y)) / 2
    claim = {
        "s2": stats.invgamma(2502 + slip, scale=scale),
        "w": lambda s2: stats.multivariate_normal(mean, s2 * V),
    }
    assert check(model, claim, sample=False, seed=0).verdict == expected


def test_a_models_narrow_constants_do_not_round_its_density():
    exposure = np.array([400, 30], "int16")
    with pm.Model() as model:
        pm.Poisson("n", pm.math.exp(pm.math.log(exposure)), shape=2)
    assert check(model, {"n": stats.poisson(exposure)}, sample=False, seed=0).verdict == "pass"
