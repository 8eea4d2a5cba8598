import numpy as np
import pytest
from scipy import stats

from conjugacy.studies.calibrate import uniformity
from conjugacy.studies.calibrate.truth_ranks import DRAWS


def ranks(rng, simulations, shift=0.0, scale=1.0):
    """Of a standard normal truth among draws from N(shift, scale²)."""
    below = rng.binomial(DRAWS, stats.norm.cdf(rng.normal(size=simulations), shift, scale))
    return (below + rng.random(simulations)) / (DRAWS + 1)


def fault(values, quantities=5, alpha=0.01):
    return uniformity.judged("x", False, values, quantities, alpha).fault


@pytest.mark.parametrize("simulations", [20, 1000])
def test_the_error_rate_holds_over_all_quantities(simulations):
    rng, runs, alpha = np.random.default_rng(0), 600, 0.1
    rejected = sum(
        any(fault(rng.random(simulations), 4, alpha) for _ in range(4)) for _ in range(runs)
    )
    assert 0 < rejected <= stats.binom.ppf(0.999, runs, alpha)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ({"scale": 0.8}, "too narrow"),
        ({"scale": 1.2}, "too wide"),
        ({"shift": 0.3}, "too high"),
        ({"shift": -0.3}, "too low"),
    ],
)
def test_each_error_gets_its_name(error, expected):
    rng = np.random.default_rng(0)
    assert [fault(ranks(rng, 1000, **error)) for _ in range(100)].count(expected) >= 97


def test_a_shape_with_the_right_centre_and_spread_leaves_the_band():
    rng = np.random.default_rng(0)
    values = stats.norm.cdf(rng.choice([-1, 1], 1000) * 0.95 + rng.normal(0, 0.31, 1000))
    quantity = uniformity.judged("x", False, values, 5, 0.01)
    low, high = uniformity.band(1000, 5, 0.01)
    assert quantity.fault == "misshapen"
    assert ((quantity.ecdf < low) | (quantity.ecdf > high)).any()


@pytest.mark.parametrize("simulations", [20, 1000, 100_000])
def test_the_band_is_the_one_that_the_test_uses(simulations):
    tail = 0.01 / (2 * 3 * 5 * len(uniformity.GRID))
    counts = stats.binom(simulations, uniformity.GRID)
    low, high = np.round(simulations * np.array(uniformity.band(simulations, 5, 0.01)))
    assert (counts.cdf(low - 1) <= tail).all() and (counts.cdf(low) >= tail).all()
    assert (counts.sf(high) <= tail).all() and (counts.sf(high - 1) >= tail).all()


def test_the_error_said_to_be_ruled_out_is_caught_nine_times_in_ten():
    rng, size = np.random.default_rng(0), uniformity.resolution(300, DRAWS, 5, 0.01)
    for error in ({"shift": size.shift}, {"scale": 1 + size.spread}):
        caught = np.mean([bool(fault(ranks(rng, 300, **error))) for _ in range(1000)])
        assert 0.87 < caught < 0.96
    assert uniformity.resolution(1000, 1, 5, 0.01) is None  # one draw says nothing of spread
