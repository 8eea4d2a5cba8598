"""Draws count only when they have earned it, and a pass says truly what they rule out."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import Moments, Sampler, check
from conjugacy.harness.claims.laws import Univariate

MEAN, SD = np.array([0.5, 1.5]), 0.5**0.5


def test_a_second_mode_is_found():
    y = np.array([4.0, 4.1, 3.9])
    with pm.Model() as model:
        pm.Normal("y", abs(pm.Normal("x", 0, 10) - 6), 0.3, observed=y)
    x = np.linspace(-5, 20, 50_001)
    density = stats.norm(0, 10).pdf(x) * stats.norm(abs(x - 6)[:, None], 0.3).pdf(y).prod(1)
    for weights, never in ((density, "fail"), (density * (x < 6), "pass")):
        mean = np.average(x, weights=weights)
        claim = {"x": Moments(mean=mean, var=np.average((x - mean) ** 2, weights=weights))}
        assert never not in {check(model, claim, seed=seed).verdict for seed in range(3)}


def test_a_vague_prior_leaves_the_chains_healthy():
    y = np.random.default_rng(0).normal(3, 2, 30)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 0, 1e6), tau=pm.Gamma("tau", 1e-3, 1e-3), observed=y)
    for seed in range(3):
        assert check(model, {"mu": Moments(mean=y.mean())}, seed=seed).verdict == "pass"


def test_a_discrete_chain_does_not_start_where_it_is_impossible():
    with pm.Model() as model:
        pm.Binomial("y", pm.Poisson("k", 5), 0.5, observed=12)
    assert check(model, {"k": Moments(mean=5)}, exact=False, seed=0).verdict == "fail"
    stuck = check(model, {"k": Moments(mean=14.5)}, idata={"k": np.full((4, 1000), 13)}, seed=0)
    assert stuck.verdict == "inconclusive"
    assert stuck.health.problems == ("k never moves",)


def test_a_discrete_variable_that_is_certain_may_stay():
    with pm.Model() as model:
        pm.Normal("y", pm.Poisson("k", 5), 0.01, observed=7)
    result = check(model, {"k": Moments(mean=7)}, idata={"k": np.full((4, 1000), 7)}, seed=0)
    assert result.verdict == "pass"


def test_slow_samplers_run_only_when_needed_or_asked_for(monkeypatch):
    with pm.Model() as model:
        pm.Binomial("y", pm.Poisson("k", 5), 0.5, observed=12)
    claim = {"k": stats.poisson(2.5, loc=12)}
    assert check(model, claim, sample=True, seed=0).health.sampler == "PyMC's compound step"
    monkeypatch.setattr(Sampler, "run", lambda *_: pytest.fail("it sampled"))
    assert check(model, claim, seed=0).verdict == "pass"
    assert check(model, {"k": stats.poisson(3, loc=12)}, seed=0).verdict == "fail"


def test_unhealthy_chains_are_not_drawn_again_for_a_confirmed_claim(two_means):
    claim, short = {"a": stats.norm(MEAN, SD)}, Sampler(draws=50)
    assert check(two_means, claim, sampler=short, seed=0).draws == 200
    assert check(two_means, claim, sampler=short, sample=True, seed=0).draws == 800


@pytest.fixture(scope="module")
def two_means():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a", shape=2), 1, observed=[1.0, 3.0])
    return model


def blamed(model, claim, draws):
    result = check(model, claim, idata=draws, seed=0)
    assert (result.verdict, result.blame) == ("fail", "sampler"), result
    return result.summary


def test_one_normal_for_both_components(two_means):
    shared = MEAN + SD * np.random.default_rng(0).normal(size=(4, 1000, 1))
    assert "correlation" in blamed(two_means, {"a": stats.norm(MEAN, SD)}, {"a": shared})


def test_one_normal_for_two_variables():
    with pm.Model() as model:
        pm.Normal("y", pm.math.stack([pm.Normal("a"), pm.Normal("b")]), 1, observed=[1.0, 3.0])
    z = np.random.default_rng(0).normal(size=(4, 1000))
    draws = {"a": MEAN[0] + SD * z, "b": MEAN[1] + SD * z}
    claim = {"a": stats.norm(MEAN[0], SD), "b": stats.norm(MEAN[1], SD)}
    assert "depends on" in blamed(model, claim, draws)
    assert "depends on b" in blamed(model, {"a": claim["a"]}, draws)


def test_true_marginals_may_be_correlated():
    cov = np.array([[1, 0.8], [0.8, 1]])
    with pm.Model() as model:
        pm.MvNormal("a", np.zeros(2), cov)
    draws = np.random.default_rng(0).multivariate_normal([0, 0], cov, (4, 1000))
    assert check(model, {"a": stats.norm([0, 0])}, idata={"a": draws}, seed=0).verdict == "pass"


def test_a_few_wild_draws(two_means):
    wild = MEAN + SD * np.random.default_rng(0).normal(size=(4, 1000, 2))
    wild[:, :2] = 1e6
    summary = blamed(two_means, {"a": stats.norm(MEAN, SD)}, {"a": wild})
    assert "8 of the 4,000 draws are far beyond" in summary


def test_a_few_impossible_draws_but_not_rounded_ones():
    with pm.Model() as model:
        pm.Gamma("g", pm.Data("shape", 0.5), 1)
    draws, claim = np.random.default_rng(0).gamma(0.5, size=(4, 1000)), {"g": stats.gamma(0.5)}
    draws.flat[draws.argmin()] = 0
    assert check(model, claim, idata={"g": draws}, seed=0).verdict == "pass"
    draws[:, ::250] = -5
    assert "16 of the 4,000 draws are impossible" in blamed(model, claim, {"g": draws})
    assert check(model, {"g": Moments(mean=0.5)}, idata={"g": draws}, seed=0).verdict == "fail"


@pytest.mark.parametrize(
    ("family", "claim", "shifted"),
    [
        (lambda: pm.Normal("x"), stats.norm(), lambda d: stats.norm(d)),
        (
            lambda: pm.Gamma("x", 0.2, 1),
            stats.gamma(0.2),
            lambda d: stats.gamma(0.2, 0, 1 + d / 0.2**0.5),
        ),
        (
            lambda: pm.Bernoulli("x", 0.03),
            stats.bernoulli(0.03),
            lambda d: stats.bernoulli(0.03 + d * 0.0291**0.5),
        ),
    ],
)
def test_what_a_pass_on_supplied_draws_rules_out_is_caught(family, claim, shifted):
    with pm.Model() as model:
        family()

    def judged(dist, seed):
        draws = dist.rvs((4, 1000), random_state=seed)
        return check(model, {"x": claim}, idata={"x": draws}, seed=seed)

    shift = judged(claim, 0).rules_out.shift
    assert 0.05 < shift < 0.5
    assert sum(judged(shifted(shift), seed).verdict == "fail" for seed in range(1, 11)) >= 9


def test_a_printed_mcse_is_that_of_the_draws():
    with pm.Model() as model:
        pm.Normal("x", 0, pm.math.exp(pm.Normal("v", 0, 0.2)))
    rng = np.random.default_rng(0)
    v = rng.normal(0, 0.2, (4, 1000))
    draws = {"v": v, "x": rng.normal(0, np.exp(v))}
    result = check(model, {"x": lambda v: stats.norm(0, np.exp(12 * v))}, idata=draws, seed=0)
    sd = next(row for row in result.detail.rows if row.quantity == "sd")
    assert sd.mcse < 0.06  # about 1 / √(2 × 400)


def test_scipy_integrates_no_moment_for_a_report(monkeypatch):
    with pm.Model() as model:
        pm.Exponential("t", pm.Gamma("rate", 3, 1), shape=2)
    rng = np.random.default_rng(0)
    rate = rng.gamma(3, size=(4, 1000))
    draws = {"rate": rate, "t": rng.exponential(1 / rate[..., None], (4, 1000, 2))}
    monkeypatch.setattr(stats.rv_continuous, "_munp", lambda *_: pytest.fail("it integrated"))
    claim = {"t": lambda rate: stats.recipinvgauss(np.full(2, 1 / rate))}
    result = check(model, claim, idata=draws, exact=False, seed=0)
    assert result.verdict == "fail"
    assert result.detail.rows[0].claimed == pytest.approx(4, rel=0.1)  # E[rate] + 1


def test_moments_that_scipy_has_no_formula_for():
    class Power(stats.rv_continuous):
        """A Pareto that gives only its density."""

        def _pdf(self, x, k):
            return k * x ** (-k - 1)

    with np.errstate(all="ignore"):
        mean, var = Univariate(Power(a=1)([5, 1.5, 0.8]), (3,), False).moments()
    assert mean == pytest.approx([5 / 4, 3, np.nan], rel=1e-5, nan_ok=True)
    assert var == pytest.approx([5 / 48, np.inf, np.inf], rel=1e-5)


def test_float32_draws_of_a_simplex():
    alpha = np.array([0.3, 1, 2])
    with pm.Model() as model:
        pm.Dirichlet("p", alpha)
    draws = np.random.default_rng(0).dirichlet(alpha, (4, 300)).astype("float32")
    assert check(model, {"p": stats.dirichlet(alpha)}, idata={"p": draws}, seed=0).verdict == "pass"
