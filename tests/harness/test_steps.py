"""Code that only draws: right steps of every sort pass, and wrong ones fail by name."""

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

from conjugacy import Gibbs, InputError, LogDensity, Step, check
from conjugacy.harness.entries.step.quadrature import by_quadrature

Y = np.array([2.1, 0.4, 1.7, 3.0, 1.2, 1.9])
X = np.array([[1, 0.5], [1, 1.2], [1, 2.0], [1, 0.1], [1, 1.4], [1, 1.1]])


@pytest.fixture(scope="module")
def normal():
    with pm.Model() as model:
        s2 = pm.InverseGamma("s2", 3, 2)
        pm.Normal("y", pm.Normal("mu", 1, 2), s2**0.5, observed=Y)
    return model


def mu_given(s2):
    precision = 1 / 4 + len(Y) / s2
    return (1 / 4 + Y.sum() / s2) / precision, precision**-0.5


def draw_mu(off=0.0, wider=1.0):
    def step(rng, s2):
        mean, sd = mu_given(s2)
        return rng.normal(mean + off * sd, wider * sd)

    return step


def tried(model, name, step, seed=1):
    return check(model, Gibbs({name: Step(step)}), sample=False, seed=seed)


def test_a_right_step_passes_by_its_draws_and_says_what_that_rules_out(normal):
    result = tried(normal, "mu", draw_mu())
    assert result.verdict == "pass"
    assert result.checks == {"exact": "skipped", "sampled": "pass"}
    assert "Monte Carlo error" in result.summary and "exactly" not in str(result)
    size = result.rules_out
    assert size.shift <= 0.05
    for step, word in [(draw_mu(off=-size.shift), "mean"), (draw_mu(wider=1 + size.spread), "sd")]:
        wrong = tried(normal, "mu", step)
        assert (wrong.verdict, wrong.blame) == ("fail", "claim")
        assert wrong.entries[0].findings[0].parameter == word


def test_blame_falls_on_the_block_even_beside_supplied_draws(normal):
    rng = np.random.default_rng(0)
    draws = {"mu": rng.normal(1.7, 0.4, (2, 300)), "s2": rng.gamma(5, 0.2, (2, 300))}
    claim = Gibbs(
        {
            "mu": Step(draw_mu()),
            "s2": Step(lambda rng, mu, y: (2 + np.sum((y - mu) ** 2) / 2) / rng.gamma(6.5)),
        }
    )
    result = check(normal, claim, idata=draws, seed=1)
    assert (result.verdict, result.blame) == ("fail", "claim")
    assert [entry.sampled for entry in result.entries] == ["pass", "fail"]


@pytest.mark.parametrize(("hastings", "verdict"), [(1, "pass"), (0, "fail")])
def test_a_metropolis_step(hastings, verdict):
    def logp(s):
        return 3 * np.log(s) - s**1.5

    def step(rng, s):
        new = s * np.exp(rng.normal())
        return new if -rng.exponential() < logp(new) - logp(s) + hastings * np.log(new / s) else s

    assert tried(LogDensity(logp, {"s": 1.0}, {"s": (0, None)}), "s", step).verdict == verdict


@pytest.mark.parametrize(("sd", "verdict"), [(2.0, "pass"), (2.6, "fail")])
def test_a_slice_step_on_a_vector_of_no_known_family(sd, verdict):
    signs = np.where(Y > 1.5, 1, -1)
    with pm.Model() as model:
        pm.Bernoulli("y", logit_p=X @ pm.Normal("w", 0, 2, shape=2), observed=signs > 0)

    def likelihood(w):
        return special.log_expit(signs * (X @ w)).sum()

    def step(rng, w):
        other, level = rng.normal(0, sd, 2), likelihood(w) - rng.exponential()
        angle = rng.uniform(0, 2 * np.pi)
        low, high = angle - 2 * np.pi, angle
        while likelihood(new := w * np.cos(angle) + other * np.sin(angle)) < level:
            low, high = (angle, high) if angle < 0 else (low, angle)
            angle = rng.uniform(low, high)
        return new

    assert tried(model, "w", step).verdict == verdict


def test_a_transposed_cholesky_factor_is_caught():
    cov = np.linalg.inv(X.T @ X + np.eye(2))
    with pm.Model() as model:
        pm.Normal("y", X @ pm.Normal("w", shape=2), observed=Y)
    mean, root = cov @ X.T @ Y, np.linalg.cholesky(cov)
    assert tried(model, "w", lambda rng: mean + root @ rng.normal(size=2)).verdict == "pass"
    assert tried(model, "w", lambda rng: mean + root.T @ rng.normal(size=2)).verdict == "fail"
    apart = tried(model, "w", lambda rng: rng.normal(mean, np.sqrt(np.diag(cov))))
    assert "correlation of w[0] and w[1]" in apart.summary


@pytest.mark.parametrize(("df", "verdict"), [(7, "pass"), (8, "fail")])
def test_a_matrix(df, verdict):
    scale = np.array([[2.0, 0.3], [0.3, 0.7]])
    with pm.Model() as model:
        pm.Wishart("m", 7, V=scale)

    def step(rng, root=np.linalg.cholesky(scale)):  # noqa: B008
        columns = root @ rng.normal(size=(2, df))
        return columns @ columns.T

    assert tried(model, "m", step).verdict == verdict


@pytest.mark.parametrize(("slip", "verdict"), [(1.0, "pass"), (0.8, "fail")])
def test_tied_labels(slip, verdict):
    with pm.Model() as model:
        z = pm.Bernoulli("z", 0.5, shape=20)
        pm.Potential("stay", 1.1 * pm.math.eq(z[1:], z[:-1]))

    def step(rng):
        return (rng.integers(2) + np.cumsum(rng.random(20) > special.expit(1.1 * slip))) % 2

    assert tried(model, "z", step).verdict == verdict


@pytest.mark.parametrize(("extra", "verdict"), [(0, "pass"), (0.5, "fail")])
def test_a_count_without_an_upper_bound(extra, verdict):
    with pm.Model() as model:
        pm.Binomial("y", pm.Poisson("n", 30), 0.4, observed=9)
    assert tried(model, "n", lambda rng: 9 + rng.poisson(18 + extra)).verdict == verdict


@pytest.mark.parametrize("step", [lambda rng, mu: mu, lambda rng, mu, s2: 2 * mu_given(s2)[0] - mu])
def test_a_step_that_explores_nothing_is_no_pass(normal, step):
    assert tried(normal, "mu", step).verdict == "inconclusive"


def test_a_component_that_never_moves_is_named():
    with pm.Model() as model:
        pm.Normal("w", shape=2)
    result = tried(model, "w", lambda rng, w: [rng.normal(), w[1]])
    assert result.verdict == "inconclusive"
    assert "w[1]" in result.summary


def test_an_impossible_value_fails(normal):
    assert "rules out" in tried(normal, "s2", lambda rng, mu: rng.normal(1, 0.5)).summary


def test_a_forgotten_variable_is_named_in_a_gibbs(normal):
    step = lambda rng: draw_mu()(rng, 0.2)  # noqa: E731
    assert "mu also depends on s2" in tried(normal, "mu", step).summary


@pytest.mark.parametrize(("sd", "verdict"), [(2**0.5, "pass"), (2.0, "fail")])
def test_in_a_plain_dict_a_step_is_a_marginal_over_what_it_does_not_name(sd, verdict):
    with pm.Model() as model:
        pm.Normal("b", pm.Normal("a"))
    claim = {"b": Step(lambda rng: rng.normal(0, sd))}
    assert check(model, claim, sample=False, seed=1).verdict == verdict


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda s2: 1.0, "a random generator as its first"),
        (lambda rng: None, "must return the new value"),
        (lambda rng: [1.0, 2.0], r"returns shape \(2,\)"),
        (lambda rng, sigma: 1.0, "'sigma', which is no variable"),
        (lambda rng: rng.nromal(), "raises AttributeError"),
    ],
)
def test_bad_input_is_named(normal, step, message):
    with pytest.raises(InputError, match=message):
        tried(normal, "mu", step)


@pytest.mark.parametrize(
    "dist", [stats.norm(1e6, 1e-3), stats.gamma(0.3), stats.cauchy(), stats.uniform(2, 0.1)]
)
def test_quadrature_finds_the_mass_from_poor_hints(dist):
    with np.errstate(all="ignore"):
        draw = by_quadrature(dist.logpdf, np.array([2.05]))
    assert stats.kstest(draw(100_000, np.random.default_rng(0)), dist.cdf).pvalue > 1e-4


def test_quadrature_refuses_a_density_with_no_integral():
    assert by_quadrature(lambda x: -np.log1p(np.abs(x)), np.array([1.0])) is None
