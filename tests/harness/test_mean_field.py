"""Variational factors: fixed points pass, and slips and early stops are told apart."""

import numpy as np
import pymc as pm
import pytest
from scipy import optimize, special, stats

from conjugacy import InputError, MeanField, check
from conjugacy.distributions import Categorical

Y = np.random.default_rng(0).normal(3, 0.8, 1000)
M0, K0, A, B = 1.3, 0.6, 2.6, 1.7


def checked(model, factors, **options):
    return check(model, MeanField(factors, **options), sample=False, seed=1)


@pytest.fixture(scope="module")
def normal_gamma():
    with pm.Model() as model:
        tau = pm.Gamma("tau", A, B)
        pm.Normal("y", pm.Normal("mu", M0, tau=K0 * tau), tau=tau, observed=Y)
    return model


def normal_gamma_factors(half=0.5, iterations=20, with_variance=True):
    tau, weight = stats.gamma(A, scale=1 / B), K0 + len(Y)
    for _ in range(iterations):
        mu = stats.norm((K0 * M0 + Y.sum()) / weight, (weight * tau.mean()) ** -0.5)
        squares = K0 * (mu.mean() - M0) ** 2 + np.sum((Y - mu.mean()) ** 2)
        rate = B + (squares + with_variance * weight * mu.var()) / 2
        tau = stats.gamma(A + half + len(Y) / 2, scale=1 / rate)
    return {"mu": mu, "tau": tau}


def test_a_fixed_point_passes_exactly_and_says_how_far_it_is_from_the_posterior(normal_gamma):
    result = checked(normal_gamma, normal_gamma_factors())
    assert (result.verdict, result.checks["exact"], result.scope) == ("pass", "pass", "mean field")
    assert result.rules_out.shift < 1e-5
    divergence = float(result.summary.split("about ")[1].split()[0])
    assert divergence == pytest.approx(1 / (2 * len(Y)), rel=0.4)  # of a t from a normal, given mu


def test_a_shape_that_lacks_a_half_is_named_as_a_wrong_form(normal_gamma):
    result = checked(normal_gamma, normal_gamma_factors(half=0))
    assert [entry.exact for entry in result.entries] == ["pass", "fail"]
    assert "shape is 502.6, should be 503.1" in str(result)
    assert "½ too small" in str(result)
    assert "wrong form" in str(result) and "not converged" not in str(result)


@pytest.mark.parametrize("slip", [{"iterations": 1}, {"with_variance": False}])
def test_a_gap_that_iterating_might_close_says_so(normal_gamma, slip):
    result = checked(normal_gamma, normal_gamma_factors(**slip))
    assert result.verdict == "fail"
    assert "not converged" in str(result) and "wrong form" not in str(result)


def test_a_nearly_converged_field_is_open_until_given_a_tolerance(normal_gamma):
    q = normal_gamma_factors()
    claim = MeanField(q | {"mu": stats.norm(q["mu"].mean(), q["mu"].std() * (1 + 2e-6))})
    assert check(normal_gamma, claim, sample=False, seed=1).verdict == "inconclusive"
    assert check(normal_gamma, claim, sample=False, tolerance=1e-5, seed=1).verdict == "pass"


def test_the_elbo(normal_gamma):
    q = normal_gamma_factors()
    mu, tau = q["mu"], q["tau"]
    log_tau = special.digamma(tau.args[0]) + np.log(tau.kwds["scale"])
    squares = K0 * (mu.mean() - M0) ** 2 + np.sum((Y - mu.mean()) ** 2) + (K0 + len(Y)) * mu.var()
    normals = ((len(Y) + 1) * (log_tau - np.log(2 * np.pi)) + np.log(K0) - tau.mean() * squares) / 2
    prior = A * np.log(B) - special.gammaln(A) + (A - 1) * log_tau - B * tau.mean()
    elbo = normals + prior + mu.entropy() + tau.entropy()
    assert checked(normal_gamma, q, elbo=elbo).verdict == "pass"
    assert "entropy of mu is left out" in checked(normal_gamma, q, elbo=elbo - mu.entropy()).summary
    assert checked(normal_gamma, q, elbo=elbo + 1e-4).verdict == "fail"


def mixture_factors(y, expected_log=special.digamma, with_variance=True):
    weights, mu, tau = stats.dirichlet([2, 2, 2]), stats.norm([-3, 0, 3.0]), stats.gamma([2.0] * 3)
    shape = rate = np.full(3, 2.0)
    for _ in range(150):
        squares = (y[:, None] - mu.mean()) ** 2 + with_variance * mu.var()
        fit = special.digamma(shape) - np.log(rate) - shape / rate * squares
        z = Categorical(logits=expected_log(weights.alpha) + fit / 2)
        counts = z.probs.sum(axis=0)
        weights, precision = stats.dirichlet(2 + counts), 1 / 25 + shape / rate * counts
        mu = stats.norm(shape / rate * (y @ z.probs) / precision, precision**-0.5)
        squares = (y[:, None] - mu.mean()) ** 2 + mu.var()
        shape, rate = 2 + counts / 2, 1.5 + (z.probs * squares).sum(axis=0) / 2
    tau = stats.gamma(shape, scale=1 / rate)
    return {"z": z, "weights": weights, "mu": mu, "tau": tau}


@pytest.mark.slow
@pytest.mark.parametrize("slip", [{}, {"expected_log": np.log}, {"with_variance": False}])
def test_a_mixture_with_thousands_of_labels(slip):
    rng = np.random.default_rng(1)
    y = rng.normal(rng.choice([-4, 0, 5], 2000, p=[0.2, 0.3, 0.5]), 0.9)
    with pm.Model() as model:
        z = pm.Categorical("z", pm.Dirichlet("weights", np.full(3, 2.0)), shape=len(y))
        mu, tau = pm.Normal("mu", 0, 5, shape=3), pm.Gamma("tau", 2, 1.5, shape=3)
        pm.Normal("y", mu[z], tau=tau[z], observed=y)
    result = checked(model, mixture_factors(y, **slip))
    assert [entry.exact for entry in result.entries] == ["fail" if slip else "pass", *["pass"] * 3]


def test_a_regression_in_one_block_or_coordinate_by_coordinate():
    rng = np.random.default_rng(2)
    X = rng.normal(1, 1, (30, 4))
    y = X @ [1, -2, 0, 0.5] + rng.normal(size=30)
    with pm.Model() as model:
        pm.Normal("y", X @ pm.Normal("w", 0, 2, shape=4), observed=y)
    precision = X.T @ X + np.eye(4) / 4
    mean, cov = np.linalg.solve(precision, X.T @ y), np.linalg.inv(precision)
    assert checked(model, {"w": stats.multivariate_normal(mean, cov)}).verdict == "pass"
    assert checked(model, {"w": stats.norm(mean, np.diag(precision) ** -0.5)}).verdict == "pass"
    marginals = checked(model, {"w": stats.norm(mean, np.diag(cov) ** 0.5)})
    assert marginals.verdict == "fail" and "wrong form" in str(marginals)


def test_a_wishart_factor():
    y = np.random.default_rng(3).multivariate_normal([1, -1], [[2, 0.8], [0.8, 1]], 25)
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, 3, shape=2)
        pm.MvNormal("y", mu, tau=pm.Wishart("lam", 4, V=np.eye(2)), observed=y)

    def factors(df):
        lam = stats.wishart(df, np.eye(2))
        for _ in range(30):
            cov = np.linalg.inv(np.eye(2) / 9 + len(y) * lam.mean())
            mean = cov @ lam.mean() @ y.sum(axis=0)
            scatter = np.eye(2) + (y - mean).T @ (y - mean) + len(y) * cov
            lam = stats.wishart(df, np.linalg.inv(scatter))
        return {"mu": stats.multivariate_normal(mean, cov), "lam": lam}

    assert checked(model, factors(29)).checks["exact"] == "pass"
    assert checked(model, factors(28)).verdict == "fail"


def test_many_truncated_latents():
    rng = np.random.default_rng(4)
    x = rng.normal(size=200)
    sign = np.where(x + rng.normal(size=200) > 0, 1, -1)
    with pm.Model() as model:
        u = pm.Normal("u", pm.Normal("w") * x, initval=sign)
        pm.Potential("seen", pm.math.switch(u * sign > 0, 0, -np.inf))

    def latents(w):
        return stats.truncnorm(
            *(np.where(sign > 0, [[0], [np.inf]], [[-np.inf], [0]]) - w * x), w * x
        )

    def pull(w):
        return sign * np.exp(stats.norm.logpdf(w * x) - special.log_ndtr(sign * w * x))

    w = optimize.brentq(lambda w: x @ pull(w) - w, 0, 5, xtol=1e-14)
    slope = stats.norm(w, (1 + x @ x) ** -0.5)
    assert checked(model, {"w": slope, "u": latents(w)}).verdict == "pass"
    assert checked(model, {"w": slope, "u": stats.norm(w * x)}).entries[1].exact == "fail"


def test_averages_that_are_not_exact_are_reported_as_sampled_with_a_true_resolution():
    with pm.Model() as model:
        a, b = pm.Normal("a"), pm.Normal("b")
        pm.Potential("pull", a * pm.math.cos(b))

    def first(shift):
        mean = np.cos(0.3) * np.exp(-(0.9**2) / 2)
        return checked(model, {"a": stats.norm(mean + shift), "b": stats.norm(0.3, 0.9)}).entries[0]

    right = first(0)
    assert (right.exact, right.sampled) == ("skipped", "pass")
    assert first(right.rules_out.shift).sampled == "fail"
    assert right.rules_out.shift < 0.02


def test_an_approximation_says_how_far_off_it_is_in_its_first_line():
    with pm.Model() as model:
        pm.Normal("x", 1, 2)
    draws = {
        "x": stats.norm(1, 2).ppf(
            np.random.default_rng(0).permutation(4000).reshape(4, -1) / 4000 + 1 / 8000
        )
    }
    summary = check(model, {"x": stats.norm(2, 1)}, approximate=True, idata=draws).summary
    assert "0.50 posterior sd (x)" in summary and "0.50 times the posterior's" in summary


def test_bad_input_is_named(normal_gamma):
    q = normal_gamma_factors()
    with pytest.raises(InputError, match="no factor for 'tau'"):
        checked(normal_gamma, {"mu": q["mu"]})
    with pytest.raises(InputError, match="depends on no other variable"):
        checked(normal_gamma, q | {"mu": lambda tau: q["mu"]})
    with pytest.raises(InputError, match="elbo must be one number"):
        MeanField(q, elbo="high")
    assert checked(normal_gamma, q | {"tau": stats.gamma(-1)}).verdict == "fail"


@pytest.mark.parametrize("shape", [(), (2,)])
def test_a_kink_in_a_far_tail_is_not_taken_for_an_exact_average(shape):
    with pm.Model() as model:
        pm.Laplace("w", 0, 1 / pm.Gamma("rate", 2, 1), shape=shape)
    w, size = stats.norm(3.2, 1), np.prod(shape)
    rate = stats.gamma(2 + size, scale=1 / (1 + size * stats.foldnorm(3.2).mean()))
    assert checked(model, {"rate": rate, "w": w}).entries[0].sampled == "pass"


def test_labels_beyond_doubt_are_confirmed_by_their_logits_alone():
    y = np.array([-9.0, 8.0, 11.0])
    with pm.Model() as model:
        pm.Normal("y", 10 * pm.Bernoulli("z", 0.3, shape=3) - 5, observed=y)
    logits = np.log([0.7, 0.3]) + stats.norm([-5, 5]).logpdf(y[:, None])
    assert checked(model, {"z": Categorical(logits=logits)}).verdict == "pass"
    assert checked(model, {"z": Categorical(logits=2 * logits)}).verdict == "inconclusive"
