"""A twin tells the whole story: its draws are data for the closed form, at the right frequency."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor
import pytest
from pymc.initial_point import make_initial_point_fn
from scipy import stats

from conjugacy import InputError, models
from conjugacy.catalog import PAIRS
from tests.catalog.test_pairs import every_pair, problem_of, updated

RARE = 1e-4  # the chance that a right simulator fails one of these tests


def simulate(name, problem, draws):
    """Parameters by name, and the problems whose data were drawn with them."""
    twin = PAIRS[name].case(problem.prior, *problem.data, **problem.options).model
    *values, ys = pm.draw([*twin.free_RVs, twin["y"]], draws, random_seed=0, mode="FAST_COMPILE")
    parameters = {rv.name: value for rv, value in zip(twin.free_RVs, values, strict=True)}
    return parameters, [PAIRS[name].simulated(problem, {"y": y}) for y in ys]


@every_pair
def test_simulated_data_go_back_into_the_closed_form(name):
    problem = problem_of(name, 6)
    _, problems = simulate(name, problem, 20)
    assert {new.data[-1].shape for new in problems} == {problem.data[-1].shape}
    evidences = [updated(new.prior, new).log_evidence for new in problems]
    assert np.isfinite(evidences).all()
    assert len(set(evidences)) > 1


@every_pair
@pytest.mark.slow
def test_pymc_can_start_to_sample_the_twin_as_it_is(name):
    problem = PAIRS[name].problem(np.random.default_rng(2), 300)
    twin = PAIRS[name].case(problem.prior, *problem.data, **problem.options).model
    jittered = {rv for rv in twin.free_RVs if rv.dtype.startswith("float")}
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        start, logp = make_initial_point_fn(model=twin, jitter_rvs=jittered), twin.compile_logp()
    assert np.isfinite([logp(start(seed)) for seed in range(5)]).all()


@pytest.mark.parametrize("name", ["markov", "hypergeometric"])
def test_a_sequence_is_drawn_as_often_as_its_evidence_says(name):
    problem, draws = problem_of(name, 3), 3000
    if name == "hypergeometric":  # nearly all are drawn, so that putting them back would show
        prior = replace(problem.prior, population=7)
        problem = replace(problem, prior=prior, data=([1, 0, 1],), options={"draws": [2, 2, 2]})
    _, problems = simulate(name, problem, draws)
    seen = Counter(tuple(new.data[0]) for new in problems)
    sequences = list(np.ndindex(3, 3, 3))
    chances = [np.exp(problem.prior.update(y, **problem.options).log_evidence) for y in sequences]
    assert stats.chisquare([seen[y] for y in sequences], draws * np.array(chances)).pvalue > RARE


def test_a_chain_with_no_state_keeps_its_first_row():
    problem = problem_of("markov", 6)
    problem = replace(problem, prior=problem.prior.restart())
    _, problems = simulate("markov", problem, 5)
    assert {(new.data[0][0], len(new.data[0])) for new in problems} == {(problem.data[0][0], 6)}


def test_simulated_censoring_gives_a_calibrated_posterior():
    parameters, problems = simulate("exponential", problem_of("exponential", 40), 400)
    posteriors = [updated(new.prior, new) for new in problems]
    shape, rate = np.array([(p.shape, p.rate) for p in posteriors]).T
    assert stats.kstest(stats.gamma.cdf(parameters["rate"] * rate, shape), "uniform").pvalue > RARE


def test_the_wishart_twin_keeps_a_fractional_df():
    scale, at = np.array([[2.0, 0.5], [0.5, 1.0]]), np.array([[3.0, -1.0], [-1.0, 4.0]])
    twin = models.multivariate_known_mean([[1, 2]], df=2.7, scale=scale, known_mean=[0, 0])
    got = pm.logp(twin["precision"], at).eval(mode="FAST_COMPILE")
    assert got == pytest.approx(stats.wishart(2.7, scale).logpdf(at), rel=1e-12)
    draws = pm.draw(twin["precision"], 2000, random_seed=0, mode="FAST_COMPILE")
    assert stats.kstest(draws[:, 0, 0] / scale[0, 0], stats.chi2(2.7).cdf).pvalue > RARE


def test_a_twin_refuses_a_count_that_pymc_would_truncate():
    with pytest.raises(InputError, match="whole numbers"):
        models.gamma_poisson([1.7], shape=2, rate=3)
