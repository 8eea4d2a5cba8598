"""Every form of claim passes when right and fails when wrong."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import Moments, Sampler, check
from tests.harness import zoo


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("make", zoo.SAMPLEABLE)
@pytest.mark.slow
def test_right_claims_pass_by_sampling_alone(make):
    result = check(**make(rng(), 12) | {"log_evidence": None}, exact=False, seed=0)
    assert (result.verdict, dict(result.checks)) == (
        "pass",
        {"exact": "skipped", "sampled": "pass"},
    )
    assert 0.05 < result.rules_out.shift < 0.5


@pytest.mark.parametrize("make", zoo.SAMPLEABLE)
@pytest.mark.slow
def test_a_claim_made_for_other_data_fails_by_sampling_alone(make):
    model, claim = make(rng(), 12)["model"], make(rng(1), 12)["claim"]
    result = check(model, claim, exact=False, seed=0)
    assert (result.verdict, result.blame, result.exit_code) == ("fail", "claim", 1)
    assert any(entry.findings for entry in result.entries)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
@pytest.mark.parametrize("make", zoo.EXACT)
def test_the_exact_check_confirms_right_claims_in_any_units(make, unit):
    given = make(rng(), 40, unit)
    if (
        make is zoo.direction
        and unit > 1
        and not np.isfinite(pm.logp(pm.VonMises.dist(0, 1e3), 0.0).eval())
    ):
        pytest.skip("this version of PyMC has no density for a concentrated von Mises")
    result = check(**given, sample=False, seed=0)
    assert result.checks["exact"] == "pass", result
    assert result.draws == 0


@pytest.mark.parametrize(
    ("make", "scope"),
    [
        (zoo.normal_chain, "joint"),
        (zoo.normal_marginals, "marginals only"),
        (zoo.normal_gibbs, "conditionals only"),
    ],
)
def test_the_result_says_what_the_claim_promises(make, scope):
    assert check(**make(rng(), 12), seed=0).scope == scope


def test_a_marginal_is_judged_alone_and_the_rest_is_listed():
    given = zoo.normal_marginals(rng(), 12)
    result = check(given["model"], {"s2": given["claim"]["s2"]}, sample=False, seed=0)
    assert (result.verdict, result.unclaimed) == ("pass", ("mu",))


def test_a_marginal_that_cannot_be_derived_is_out_of_the_exact_checks_reach():
    with pm.Model() as model:
        pm.StudentT("x", 3, mu=pm.Normal("mu"), shape=3)
    result = check(model, {"mu": stats.norm()}, sample=False, seed=0)
    assert (result.verdict, result.exit_code) == ("inconclusive", 3)
    assert "marginal over x" in result.summary


def test_a_conditional_that_ignores_its_argument_fails_by_sampling():
    given = zoo.normal_chain(rng(), 3)
    marginal = zoo.normal_marginals(rng(), 3)["claim"]["mu"]
    claim = given["claim"] | {"mu": lambda s2: marginal}
    result = check(given["model"], claim, exact=False, seed=0)
    assert result.verdict == "fail"
    assert "depends on s2" in result.summary


def test_a_wrong_correlation_between_right_marginals_fails():
    given = zoo.known_noise(rng(), 12)
    right = given["claim"]["w"]
    assert check(given["model"], {"w": stats.norm(right.mean, right.sd)}, seed=0).verdict == "pass"
    for wrong in (
        stats.multivariate_normal(right.mean, right.sd**2),
        Moments(mean=right.mean, cov=np.diag(right.sd**2)),
    ):
        result = check(given["model"], {"w": wrong}, exact=False, seed=0)
        assert result.verdict == "fail"
        assert "covariance of w[0], w[1]" in str(result)


def test_moments_may_be_conditional():
    given = zoo.normal_chain(rng(), 12)
    right = given["claim"]["mu"]

    def claim(factor):
        return {"mu": lambda s2: Moments(mean=right(s2).mean(), sd=factor * right(s2).std())}

    sampler = Sampler(draws=300)
    assert check(given["model"], claim(1), sampler=sampler, seed=0).verdict == "pass"
    assert check(given["model"], claim(2), sampler=sampler, seed=0).verdict == "fail"


def test_moments_of_a_heavy_tail_are_inconclusive():
    with pm.Model() as model:
        pm.InverseGamma("s2", 2.2, 3)
    result = check(model, {"s2": Moments(mean=2.5, var=31.25)}, exact=False, seed=0)
    assert result.verdict == "inconclusive"
    assert "too heavy" in result.summary


def test_a_wrong_deterministic_fails():
    given = zoo.waiting_time(rng(), 12)
    result = check(given["model"], {"wait": given["claim"]["rate"]}, seed=0)
    assert (result.verdict, result.checks["exact"]) == ("fail", "fail")


class Exponential:
    """A distribution written for one value at a time, with no CDF."""

    def __init__(self, rate):
        self.rate = rate

    def logpdf(self, x):
        return np.log(self.rate) - self.rate * x if x > 0 else -np.inf

    def rvs(self, size=None, random_state=None):
        return random_state.exponential(1 / self.rate, size)


@pytest.mark.parametrize("only", [{"sample": False}, {"exact": False}])
def test_anything_with_a_density_and_draws_will_do(only):
    with pm.Model() as model:
        pm.Poisson("y", pm.Exponential("rate", 2.0), observed=[0, 0, 0])
    assert check(model, {"rate": Exponential(5)}, seed=0, **only).verdict == "pass"
    assert check(model, {"rate": Exponential(3)}, seed=0, **only).verdict == "fail"


def test_a_right_density_with_wrong_draws_is_not_blamed_on_the_sampler():
    class Misdrawn(Exponential):
        def rvs(self, size=None, random_state=None):
            return random_state.exponential(self.rate, size)

    with pm.Model() as model:
        pm.Poisson("y", pm.Exponential("rate", 2.0), observed=[0, 0, 0])
    result = check(model, {"rate": Misdrawn(5)}, seed=0)
    assert (result.verdict, result.blame) == ("fail", "claim")
    assert "its rvs does not draw from its own density" in result.summary
    wide = {"rate": rng().exponential(1, (4, 1000))}
    assert check(model, {"rate": Exponential(5)}, idata=wide, seed=0).blame == "sampler"


def test_functions_may_take_data_keywords_and_bound_defaults():
    given = zoo.normal_chain(rng(), 12)
    right = given["claim"]

    def s2(y, a, m, k, b):
        spread = len(y) * (y.var() + k * (y.mean() - m) ** 2 / (k + len(y)))
        return stats.invgamma(a + len(y) / 2, scale=b + spread / 2)

    claim = {given["model"]["s2"]: s2, "mu": lambda f=right["mu"], **rest: f(rest["s2"])}
    assert check(given["model"], claim, sample=False, seed=0).verdict == "pass"


def test_rounded_numbers_need_a_tolerance():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 1, 2), 3, observed=[4.0, 6, 11])
    typed = {"mu": stats.norm(4.4286, 1.3093)}
    assert check(model, typed, sample=False, seed=0).verdict == "fail"
    assert check(model, typed, sample=False, tolerance=1e-3, seed=0).verdict == "pass"
    far = {"mu": stats.norm(4.5, 1.3093)}
    assert check(model, far, sample=False, tolerance=1e-3, seed=0).verdict == "fail"
