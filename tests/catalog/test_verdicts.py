"""Every pair against its twin: the right claim passes, and one slightly off fails."""

from dataclasses import replace

import numpy as np
import pytest

import conjugacy
from conjugacy import analytic
from conjugacy.catalog import PAIRS, pair_for
from tests.catalog.test_pairs import every_pair, part, problem_of, updated

NUDGE = 1.001  # far too little for any sampler to notice


def case_of(prior, problem, **changes):
    return pair_for(prior).case(prior, *problem.data, **problem.options | changes)


def check_exactly(case):
    return conjugacy.check(case.model, case.claim, log_evidence=case.log_evidence, sample=False)


def assert_passes(case, seed):
    result = conjugacy.check(**case.arguments(), seed=seed)
    assert (result.verdict, result.scope) == ("pass", "joint"), result
    assert result.checks["exact"] == "pass", result
    if case.model.discrete_value_vars:  # every state was enumerated
        assert {e.sampled for e in result.entries if e.kind == "posterior"} == {"skipped"}, result
    else:
        assert result.checks["sampled"] == "pass", result
        assert result.health.healthy, result
    return result


@every_pair
@pytest.mark.parametrize("rows", [1, 12, 150])
@pytest.mark.slow
def test_the_closed_form_passes_both_checks(name, rows):
    problem = problem_of(name, rows)
    case = case_of(problem.prior, problem)
    result = assert_passes(case, seed=rows)
    assert {"posterior", "predictive", "evidence"} <= {entry.kind for entry in result.entries}
    assert result.log_evidence == pytest.approx(case.log_evidence, rel=1e-8)


@every_pair
def test_a_posterior_serves_as_the_twins_prior(name):
    problem = problem_of(name, 12)
    halfway = updated(problem.prior, part(problem, slice(5)))
    result = check_exactly(case_of(halfway, part(problem, slice(5, None))))
    assert result.verdict == "pass", result


def nudged_cases(name, problem):
    """Cases with one parameter off: each one that data move, or a regression's noise weights."""
    prior, posterior = problem.prior, updated(problem.prior, problem)
    if PAIRS[name].group == "Regression":
        return {"weights": case_of(prior, problem, weights=problem.options["weights"] * NUDGE)}
    if name == "uniform":  # the prior's minimum is forgotten once the data pass it
        prior = replace(prior, minimum=posterior.minimum)
    return {
        key: case_of(replace(prior, **{key: value * NUDGE}), problem)
        for key, value in prior.hyperparameters.items()
        if not isinstance(value, int)
        and np.any(getattr(problem.prior, key) != getattr(posterior, key))
    }


@every_pair
def test_a_perturbed_parameter_fails(name):
    problem = problem_of(name, 12)
    model, nudged = case_of(problem.prior, problem).model, nudged_cases(name, problem)
    assert nudged
    for key, case in nudged.items():
        result = conjugacy.check(model, case.claim, sample=False, seed=0)
        assert (result.verdict, result.blame) == ("fail", "claim"), key


@pytest.mark.parametrize(
    ("prior", "y", "options"),
    [
        (analytic.NormalUnknownVariance.reference(), [4.1, 6.3, 11.2, 7.7, 5.9, 8.4, 3.2], {}),
        (analytic.InverseGammaNormal(shape=1e-3, scale=1e-3, known_mean=0), [1, -2, 4, 3], {}),
        (analytic.BetaBinomial(a=1, b=1), 437, {"trials": 980}),
        (analytic.BetaBernoulli(a=0.5, b=0.5), [False] * 9, {}),
        (analytic.GammaPoisson(shape=2, rate=1e-9), [3_000_000_000, 3_000_050_000], {}),
        (analytic.DirichletMarkov(concentration=[[1, 2], [3, 1]]), [0, 0, 1, 0, 1, 1, 1], {}),
        (analytic.BetaBinomialHypergeometric(a=1, b=2, population=9), [2, 1], {"draws": [5, 4]}),
        (
            analytic.VonMisesKnownConcentration(mean=0, concentration=0, known_concentration=1.5),
            [3.0, 3.5, 5.9],
            {},
        ),
    ],
    ids=["reference", "vague", "scalar", "no success", "billions", "no state", "none left", "flat"],
)
@pytest.mark.slow
def test_data_as_users_bring_them(prior, y, options):
    assert_passes(pair_for(prior).case(prior, y, **options), seed=0)
