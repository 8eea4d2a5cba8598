"""What holds for every pair in the catalog, with no sampling. A new pair is tested by itself."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conjugacy import InputError, analytic, catalog
from conjugacy.catalog import PAIRS, Problem
from tests.catalog.oracles import (
    LIKELIHOODS,
    TEXTBOOK_PAIRS,
    integrated_log_evidence,
    precise_log_evidence,
)

ROUNDING = 1e-11  # some thousands of ulps, which a few dozen operations stay well within

every_pair = pytest.mark.parametrize("name", PAIRS)


def problem_of(name, rows):
    return PAIRS[name].problem(np.random.default_rng(rows), rows)


def part(problem, rows):
    options = {key: value[rows] for key, value in problem.options.items()}
    return Problem(problem.prior, tuple(array[rows] for array in problem.data), options)


def updated(prior, problem):
    return prior.update(*problem.data, **problem.options)


def beliefs(name, prior, problem):
    """Numbers that pin down a prior or posterior, its log evidence among them."""
    if not PAIRS[name].is_regression:
        numbers = prior.hyperparameters
    elif name == "gaussian-process":
        numbers = dict(enumerate(prior.latent(problem.data[0]).stats()))
    else:
        wanted = ("mean", "cov", "noise_shape", "noise_df", "noise_scale")
        numbers = {key: getattr(prior, key) for key in wanted if hasattr(prior, key)}
    return numbers | {"log_evidence": prior.log_evidence}


def assert_same(got, want):
    assert got.keys() == want.keys()
    for key, value in want.items():
        assert_allclose(got[key], value, atol=ROUNDING * np.abs(value).max(), rtol=0, err_msg=key)


def log_predictive(name, posterior, row):
    """The log probability of one more row, by the posterior's predictive."""
    *inputs, y = row.data
    options = dict(row.options)
    censored = options.pop("censored", False)
    if name == "multinomial":
        options["trials"] = y.sum()
    predictive = posterior.predictive(*inputs, **options)
    if censored:
        return predictive.logsf(y).item()
    return (getattr(predictive, "logpmf", None) or predictive.logpdf)(y).item()


@every_pair
@pytest.mark.parametrize("first", [1, 4])
def test_two_batches_equal_one(name, first):
    problem = problem_of(name, 11)
    halfway = updated(problem.prior, part(problem, slice(first)))
    stepwise = updated(halfway, part(problem, slice(first, None)))
    at_once = updated(problem.prior, problem)
    assert type(stepwise) is type(problem.prior)
    assert_same(beliefs(name, stepwise, problem), beliefs(name, at_once, problem))


@every_pair
def test_no_data_returns_the_prior(name):
    problem = problem_of(name, 5)
    for prior in (problem.prior, updated(problem.prior, problem)):
        unmoved = updated(prior, part(problem, slice(0)))
        assert_same(beliefs(name, unmoved, problem), beliefs(name, prior, problem))


@every_pair
def test_updating_leaves_the_prior_and_the_data_alone(name):
    problem, untouched = problem_of(name, 5), problem_of(name, 5)
    updated(problem.prior, problem)
    assert_same(beliefs(name, problem.prior, problem), beliefs(name, untouched.prior, problem))
    assert_array_equal(problem.data[-1], untouched.data[-1])
    assert problem.data[-1].flags.writeable


@every_pair
def test_the_predictive_is_the_ratio_of_evidences(name):
    problem = problem_of(name, 9)
    evidences = [updated(problem.prior, part(problem, slice(n))).log_evidence for n in range(10)]
    for n in range(9):
        posterior = updated(problem.prior, part(problem, slice(n)))
        got = log_predictive(name, posterior, part(problem, slice(n, n + 1)))
        assert got == pytest.approx(evidences[n + 1] - evidences[n], rel=0, abs=ROUNDING)


@pytest.mark.parametrize("name", TEXTBOOK_PAIRS)
@pytest.mark.parametrize("rows", [1, 7])
def test_the_evidence_agrees_with_high_precision_arithmetic(name, rows):
    problem = problem_of(name, rows)
    want = precise_log_evidence(name, problem)
    assert updated(problem.prior, problem).log_evidence == pytest.approx(want, rel=ROUNDING)


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_the_evidence_agrees_with_quadrature(name):
    problem = problem_of(name, 7)
    want = integrated_log_evidence(name, problem)
    assert updated(problem.prior, problem).log_evidence == pytest.approx(want, rel=ROUNDING)


@every_pair
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_missing_or_infinite_value_is_refused(name, bad):
    problem = problem_of(name, 4)
    y = problem.data[-1].astype(float)
    y[2] = bad
    with pytest.raises(InputError, match="y"):
        problem.prior.update(*problem.data[:-1], y, **problem.options)


@every_pair
def test_a_problem_has_the_rows_asked_for_and_follows_its_seed(name):
    for rows in (1, 2, 500):
        problem = problem_of(name, rows)
        assert len(problem.data[-1]) == rows
        assert_array_equal(problem.data[-1], problem_of(name, rows).data[-1])
        assert np.isfinite(updated(problem.prior, problem).log_evidence)


@every_pair
def test_a_pair_is_found_by_name_by_prior_and_by_posterior(name):
    problem, pair = problem_of(name, 3), PAIRS[name]
    assert catalog.pair_named(name) is pair
    assert catalog.pair_for(problem.prior) is pair
    assert catalog.pair_for(updated(problem.prior, problem)) is pair
    assert getattr(analytic, pair.prior.__name__) is pair.prior
    assert set(pair.formulas) >= {"Model", "Posterior", "Predictive", "Evidence"}


@every_pair
def test_a_posterior_can_be_sent_to_another_process(name):
    problem = problem_of(name, 3)
    posterior = updated(problem.prior, problem)
    copy = pickle.loads(pickle.dumps(posterior))
    assert_same(beliefs(name, copy, problem), beliefs(name, posterior, problem))


def test_a_wrong_name_or_prior_gets_a_way_forward():
    with pytest.raises(InputError, match=r"Did you mean 'poisson'\? The pairs are: bernoulli, "):
        catalog.pair_named("Poison")
    with pytest.raises(InputError, match="GammaPoisson is a class"):
        catalog.pair_for(analytic.GammaPoisson)
    with pytest.raises(InputError, match="no twin for a dict"):
        catalog.pair_for({"a": 1})


def test_every_pair_updates_without_pymc():
    script = """
import sys, numpy
from conjugacy.catalog import PAIRS
for pair in PAIRS.values():
    problem = pair.problem(numpy.random.default_rng(0), 3)
    problem.prior.update(*problem.data, **problem.options).log_evidence
assert not {"pymc", "pytensor", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_no_twin_joins_a_model_that_is_open():
    import pymc as pm

    with pm.Model() as own:
        for pair in catalog.BY_CLASS.values():
            problem = pair.problem(np.random.default_rng(0), 6)
            assert pair.case(problem.prior, *problem.data, **problem.options).model.parent is None
    assert not own.named_vars
