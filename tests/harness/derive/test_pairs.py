"""Each pair's posterior, predictive and evidence, derived from its twin alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from conjugacy import derive
from conjugacy.catalog import PAIRS
from conjugacy.harness.claims import Predictive, Statement, laws
from conjugacy.harness.density import take


@pytest.mark.parametrize("name", PAIRS)
def test_a_pair_is_derived_from_its_twin(name):
    rng, pair = np.random.default_rng(3), PAIRS[name]
    problem = pair.problem(rng, 12)
    case = pair.case(problem.prior, *problem.data, **problem.options)
    derived = derive(case.model)
    density = derived.density
    assert derived.why_not is None
    if case.log_evidence is not None:
        assert_allclose(derived.log_evidence, case.log_evidence, rtol=0, atol=1e-8)

    at = take(density.near_start(1, rng), 0)
    for variable, held in [*case.claim.items(), *(case.marginals or {}).items()]:
        statement = Statement(variable, held, density, "posterior")
        law = statement.at(at)
        dist = derived.conditional(variable, at) if statement.given else derived.marginal(variable)
        if statement.is_joint:
            x = law.draw(5, rng)
            found = Statement(variable, dist, density, "posterior").example
            assert_allclose(found.logpdf(x), law.logpdf(x), rtol=0, atol=1e-8)
        if not statement.given and variable not in density.circular:
            mean, var = exact_moments(law)
            assert_allclose((derived.mean(variable).ravel() - mean) / var**0.5, 0, atol=1e-8)
            assert_allclose(derived.sd(variable).ravel() ** 2, var, rtol=1e-8)

    for variable, dist in (case.predictive or {}).items():
        claimed = Predictive(variable, dist, density, case.new_data)
        found, shape = derived.predictive(variable, case.new_data), claimed.rows + claimed.event
        for value in claimed.law.draw(3, rng):
            right = claimed.law.pointwise(value)
            each = found.component_logpdf(np.broadcast_to(value, shape))
            assert_allclose(each - right, 0, atol=1e-8)


def exact_moments(law):
    """Where a law would estimate its moments from draws, its distribution's own."""
    d = law.dist
    if isinstance(law, laws.Univariate | laws.Elliptical):
        return law.moments()
    mean = d.mean() if callable(d.mean) else d.mean
    if type(d).__name__ == "InverseWishart":
        return exact_moments(law.like(stats.invwishart(d.df, d.scale)))
    return np.ravel(mean), np.ravel(d.var() if hasattr(d, "var") else d.sd**2)
