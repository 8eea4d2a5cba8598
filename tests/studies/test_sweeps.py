from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pymc as pm
import pytest
from scipy import linalg, stats

from conjugacy import InputError, Moments, check, report, sweep
from conjugacy.distributions import MultivariateNormal
from conjugacy.harness.density.pymc import graph as structure


@pytest.fixture(scope="module")
def regression():
    """At special values: a prior mean of 0, an identity covariance and a noise of 1."""
    with pm.Model() as model:
        w = pm.MvNormal("w", pm.Data("m", np.zeros(2)), pm.Data("S", np.eye(2)))
        X = pm.Data("X", [[1.0, -1], [1, 0], [1, 1]])
        pm.Normal("y", X @ w, pm.Data("noise", 1.0), observed=pm.Data("seen", [1.0, 2, 4.5]))
    return model


def right(X, y, m, S, noise):
    prior = np.linalg.inv(np.linalg.cholesky(S))
    R = linalg.qr(
        np.block([[X / noise, y[:, None] / noise], [prior, prior @ m[:, None]]]), mode="r"
    )[0]
    R = R[:2] * np.sign(np.diag(R)[:2, None])
    return {"w": MultivariateNormal.from_root(np.linalg.solve(R[:, :2], R[:, 2]), R[:, :2])}


def test_a_right_derivation_holds_from_one_row_to_thousands_on_one_structure(regression):
    before = set(structure._graphs)
    result = sweep(regression, right, seed=0)
    assert result.verdict == "pass", result
    assert {t.rows for t in result.trials} >= {1, 3, 2000}
    assert {t.scales for t in result.trials} == {"ordinary", "extreme"}
    assert len(set(structure._graphs) - before) <= 1


@pytest.mark.parametrize(
    "lucky",
    [
        lambda X, y, m, S, noise: right(X, y, 0 * m, S, noise),
        lambda X, y, m, S, noise: right(X, y, m, np.linalg.inv(S), noise),
        lambda X, y, m, S, noise: right(X, y, m, np.diag(np.diag(S)), noise),
        lambda X, y, m, S, noise: right(X, y, m, S, noise**2),
        lambda X, y, m, S, noise: right(X - [0, X[:, 1].mean()], y, m, S, noise),
    ],
)
def test_a_formula_that_is_right_by_luck_fails_on_one_row(regression, lucky):
    own = [regression[name].get_value() for name in ("X", "seen", "m", "S", "noise")]
    assert check(regression, lucky(*own), sample=False, seed=0).verdict == "pass"
    result = sweep(regression, lucky, problems=6, rows=(30, 1, 3), seed=0)
    assert (result.verdict, result.exit_code, len(result.data["seen"])) == ("fail", 1, 1)
    assert result.result.entries[0].findings


def test_the_smallest_failure_is_reported_wherever_it_ran(regression):
    def forgetful(X, y, m, S, noise):
        return right(X[:20], y[:20], m, S, noise)

    alone = sweep(regression, forgetful, problems=14, seed=1)
    with ThreadPoolExecutor(2) as executor:
        spread = sweep(regression, forgetful, problems=14, seed=1, executor=executor)
    assert "The smallest has N = 30" in alone.summary
    assert spread.to_dict() == alone.to_dict()
    assert "The smallest problem" in report(alone).html()


def test_the_report_shows_no_numbers_of_another_problem():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", pm.Data("m", 7.25)), observed=pm.Data("seen", [1.0]))
    found = sweep(model, lambda y: {"mu": stats.norm(y.sum())}, problems=2, seed=1)
    assert found.verdict == "fail" and "7.25" not in report(found).markdown()


def test_a_derivation_that_raises_on_some_problem_fails_there(regression):
    def fragile(X, y, m, S, noise):
        X[1]
        return right(X, y, m, S, noise)

    result = sweep(regression, fragile, problems=3, seed=0)
    assert result.verdict == "fail"
    assert "raises IndexError" in result.summary


def test_counts_with_a_predictive_and_problems_of_your_own():
    with pm.Model() as model:
        p = pm.Beta("p", pm.Data("a", 1.0), pm.Data("b", 1.0))
        pm.Binomial("y", pm.Data("n", [10, 12]), p, observed=pm.Data("seen", [3, 4]))

    def derivation(y, n, a, b):
        return {"p": stats.beta(a + y.sum(), b + (n - y).sum())}

    def predictive(y, n, a, b):
        return {"y": stats.betabinom(n, a + y.sum(), b + (n - y).sum())}

    def generate(rng, rows):
        return {"n": np.full(rows, 5), "seen": rng.integers(6, size=rows)}

    for options in ({"predictive": predictive}, {"generate": generate}):
        result = sweep(model, derivation, problems=6, rows=(1, 3, 30), seed=0, **options)
        assert result.verdict == "pass", result


def test_what_cannot_be_swept_is_refused(regression):
    with pm.Model() as baked:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6])
    with pytest.raises(InputError, match=r"must be a pm\.Data"):
        sweep(baked, lambda y: {"rate": stats.gamma(2 + y.sum(), scale=1 / (3 + len(y)))})
    with pytest.raises(InputError, match="takes 'sigma'"):
        sweep(regression, lambda sigma: {})


def test_data_typed_as_plain_whole_numbers():
    with pm.Model() as one_count:
        p = pm.Beta("p", pm.Data("a", 1.0), 1)
        pm.Binomial("y", pm.Data("n", 10), p, observed=pm.Data("k", 3))
    with pm.Model() as whole:
        pm.Normal("y", pm.Normal("mu", pm.Data("m", 1.0), 1), 1, observed=pm.Data("k", [1, 2, 4]))

    def mean(m, k):
        return {"mu": stats.norm((m + k.sum()) / (1 + len(k)), (1 + len(k)) ** -0.5)}

    for model, derivation in (
        (one_count, lambda a, n, k: {"p": stats.beta(a + k, 1 + n - k)}),
        (whole, mean),
    ):
        assert sweep(model, derivation, problems=14, seed=0).verdict == "pass"


@pytest.fixture(scope="module")
def counts():
    with pm.Model() as model:
        pm.Poisson(
            "y", pm.Gamma("rate", pm.Data("a", 2.0), 3), observed=pm.Data("seen", [4, 6, 11])
        )
    return model


def test_a_parameter_with_a_default_is_left_alone(counts):
    def derivation(y, a=2.0):
        return {"rate": stats.gamma(a + y.sum(), scale=1 / (3 + len(y)))}

    assert sweep(counts, derivation, problems=3, fixed=["a"], seed=0).verdict == "pass"
    assert sweep(counts, derivation, problems=3, seed=0).verdict == "fail"


def test_our_own_limit_is_not_the_derivations_fault(counts):
    def derivation(y, a):
        return {"rate": stats.gamma(a + y.sum(), scale=1 / (3 + len(y)))}

    def predictive(y, a):
        return {"y": stats.nbinom(np.full(len(y), a + y.sum()), (3 + len(y)) / (4 + len(y)))}

    result = sweep(counts, derivation, predictive=predictive, rows=[10_001], problems=1, seed=1)
    assert result.verdict == "inconclusive"
    assert "past the limit" in result.summary


@pytest.mark.slow
def test_the_compound_step_samples_each_problems_own_data():
    with pm.Model() as model:
        pm.Poisson("k", 5)
        pm.Normal("y", pm.Normal("mu"), 1, observed=pm.Data("seen", [1.2, 0.3, 0.9, 2.6]))

    def derivation(y):
        return {"mu": Moments(mean=y.sum() / (1 + len(y)))}

    assert sweep(model, derivation, problems=1, rows=[30], seed=1).verdict == "pass"
