"""What a user meets in the pairs that are not regressions: refusals, and each one's own ways."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conjugacy import InputError
from conjugacy import analytic as A
from conjugacy.catalog import PAIRS

OWN = [name for name, pair in PAIRS.items() if pair.group != "Regression"]


def prior_of(name):
    return PAIRS[name].problem(np.random.default_rng(0), 2).prior


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("bernoulli", ([0, 2],), r"y must be 0 or 1, but y\[1\] is 2"),
        ("binomial", ([3, 9], 5), r"at most its trials, but y\[1\] is 9"),
        ("binomial", ([1, 2], [5, 5, 5]), "one for each of the 2 rows"),
        ("binomial", ([1], 4.5), "trials must be whole"),
        ("geometric", ([2, 0],), "add 1 to a number of failures"),
        ("negative-binomial", ([-1],), "whole and at least 0"),
        ("categorical", ([1, 4],), "a code from 0 to 3"),
        ("categorical", (["red"],), "real numbers"),
        ("multinomial", (np.ones((4, 2)),), "4 columns.*transposed"),
        ("multinomial", ([0.1, 0.2, 0.3, 0.4],), "whole"),
        ("markov", ([0, 1.5],), "a code from 0 to 2"),
        ("poisson", ([1, 1.7],), r"y\[1\] is 1.7. For a rate, give the count and its exposure"),
        ("poisson", ([1], 0), "exposure must be positive"),
        ("poisson", ([1e17],), "at most 9,007"),
        ("poisson", ([[1, 2], [3, 4]],), "must be a vector"),
        ("exponential", ([1, -0.5],), "not be negative"),
        ("exponential", ([1, 2], [0.5, 3]), "censored must be 0 or 1"),
        ("exponential", (np.array([3], "timedelta64[D]"),), "divide them by a unit of time"),
        ("gamma", ([0],), "be positive"),
        ("inverse-gamma", ([-2],), "be positive"),
        ("pareto", ([1.0],), "at least the minimum"),
        ("weibull", ([0],), "be positive"),
        ("rayleigh", ([-1],), "be positive"),
        ("log-normal", ([0],), "be positive"),
        ("normal", ([1 + 2j],), "complex"),
        ("normal", (np.ma.array([1, 2], mask=[0, 1]),), r"y\[1\] is nan"),
        ("normal", (pd.Series([1, None], dtype="Int64"),), "y must"),
        ("mvnormal", ([[1, 2]],), "3 columns"),
        ("uniform", ([-1],), "not be negative"),
        ("von-mises", ([10, 350],), "Convert degrees"),
        ("hypergeometric", ([4], 3), "at most its draws"),
        ("hypergeometric", ([1, 1], 40), "items left"),
    ],
)
def test_data_outside_the_support_are_refused(name, arguments, message):
    with pytest.raises(InputError, match=message):
        prior_of(name).update(*arguments)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_data_that_overflow_are_refused():
    with pytest.raises(InputError, match="overflow"):
        prior_of("weibull").update([1e300])


@pytest.mark.parametrize("name", OWN)
def test_every_hyperparameter_is_checked(name):
    prior = prior_of(name)
    for key, value in prior.hyperparameters.items():
        may_be_negative = key in ("mean", "known_mean", "location")
        for bad in [np.nan * value] + ([] if may_be_negative else [-value - (np.ndim(value) == 0)]):
            with pytest.raises(InputError, match=key):
                dataclasses.replace(prior, **{key: bad})


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("mvnormal", {"df": 2}, "df must be above 2 in 3 dimensions"),
        ("mvnormal", {"scale": np.eye(2)}, r"shape \(3, 3\)"),
        ("mvnormal-known-covariance", {"cov": np.tril(np.ones((3, 3)))}, "symmetric"),
        ("categorical", {"concentration": [1]}, "two or more categories"),
        ("markov", {"concentration": np.ones((2, 3))}, "a row and a column"),
        ("hypergeometric", {"found": 2, "drawn": 1}, "found ≤ drawn ≤ population"),
    ],
)
def test_hyperparameters_must_fit_together(name, changes, message):
    with pytest.raises(InputError, match=message):
        dataclasses.replace(prior_of(name), **changes)


def test_a_prior_cannot_be_changed():
    alpha = np.array([1.0, 2.0])
    prior = A.DirichletCategorical(concentration=alpha)
    alpha[0] = 9
    assert_array_equal(prior.concentration, [1, 2])
    with pytest.raises(ValueError, match="read-only"):
        prior.update([0]).concentration[0] = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        prior.log_evidence = 1


def test_priors_are_equal_when_their_beliefs_and_evidence_are():
    prior = A.DirichletCategorical(concentration=[1, 2])
    assert prior.update([0, 1]) == prior.update(pd.Series([True, False]))
    assert prior.update([0, 1]) != A.DirichletCategorical(concentration=[2, 3])
    assert prior != A.DirichletMultinomial(concentration=[1, 2])


def test_a_chain_carries_its_last_state_until_it_restarts():
    first = A.DirichletMarkov(concentration=np.ones((2, 2))).update([0, 0, 1])
    assert_array_equal(first.update([0]).concentration, [[2, 2], [2, 1]])
    assert_array_equal(first.restart().update([0]).concentration, [[2, 2], [1, 1]])
    assert first.restart().update([0]).log_evidence == pytest.approx(np.log(1 / 2 * 1 / 3))
    assert first.update([0]).predictive(state=1).pmf(0) == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="no state yet"):
        first.restart().predictive()


def test_the_count_of_marked_items_is_shifted_by_those_found():
    prior = A.BetaBinomialHypergeometric(a=1, b=1, population=10)
    posterior = prior.update(2, draws=3).update(1, draws=4)
    assert posterior.distribution().support() == (3, 6)
    assert posterior.update(1, draws=3).distribution().pmf(4) == pytest.approx(1)
    with pytest.raises(InputError, match="3 items left"):
        posterior.predictive(4)


def test_the_reference_prior_waits_for_two_different_values():
    so_far = A.NormalUnknownVariance.reference().update([4]).update([4])
    with pytest.raises(InputError, match="two different values"):
        so_far.predictive()
    posterior = so_far.update([7])
    assert_allclose([posterior.mean, posterior.shape, posterior.scale], [5, 1, 3])
    assert np.isnan(posterior.log_evidence)


def test_the_joint_of_mean_and_variance_is_the_product_of_its_chain():
    posterior = prior_of("normal").update([4, 6, 11])
    chain = posterior.variance_distribution().logpdf(2.5) + posterior.mean_given(2.5).logpdf(3)
    assert posterior.distribution().logpdf(3, 2.5) == pytest.approx(chain)


def test_a_full_turn_changes_nothing():
    prior, y = prior_of("von-mises"), np.array([-3.0, -0.5])
    turned = prior.update(y + 2 * np.pi)
    assert turned.mean == pytest.approx(prior.update(y).mean)
    assert turned.predictive().pdf(5.0) == pytest.approx(turned.predictive().pdf(5 - 2 * np.pi))
