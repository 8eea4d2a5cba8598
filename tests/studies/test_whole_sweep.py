"""`calibrate` on a `Gibbs`: the sweep as a whole."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import Each, Gibbs, InputError, Kernel, Metropolis, Step, calibrate, report


@pytest.fixture(scope="module")
def model():
    """Given y, (a, b, c) is normal with the precision I + 4 · 11ᵀ."""
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a") + pm.Normal("b") + pm.Normal("c"), 0.5, observed=1.0)
    return model


def draw(rng, rest, noise):
    return rng.normal(rest / (1 + noise), np.sqrt(noise / (1 + noise)))


A = Step(lambda rng, b, c, y: draw(rng, y - b - c, 0.25))
B = Step(lambda rng, a, c, y: draw(rng, y - a - c, 0.25))
C = Step(lambda rng, a, b, y: draw(rng, y - a - b, 0.25))
A_WITHOUT_C = Step(lambda rng, b, y: draw(rng, y - b, 1.25))


def swept(model, updates, simulations=300, **options):
    return calibrate(model, Gibbs(updates, **options), simulations=simulations, seed=1)


def test_a_collapsed_variable_must_be_drawn_again_before_it_is_used(model, tmp_path):
    assert swept(model, {"a": A_WITHOUT_C, "c": C, "b": B}).verdict == "pass"
    stale = swept(model, {"a": A_WITHOUT_C, "b": B, "c": C}, 1000)
    assert (stale.verdict, stale.blame) == ("fail", "claim")
    assert "drawn again" in stale.summary
    report(stale).save(tmp_path / "sweep.md")


def test_a_variable_that_stays_collapsed(model):
    assert swept(model, {"a": A_WITHOUT_C}, 40, collapsed=["c"]).verdict == "pass"


@pytest.mark.parametrize(("noise", "verdict"), [(0.25, "pass"), (1.0, "fail")])
def test_distributions_and_metropolis_steps_join_the_sweep(model, noise, verdict):
    def c_given(a, b, y):
        return stats.norm((y - a - b) / (1 + noise), np.sqrt(noise / (1 + noise)))

    def log_ratio(new, a, b, c, y):
        return (b**2 - new**2) / 2 + 2 * ((y - a - b - c) ** 2 - (y - a - new - c) ** 2)

    updates = {"a": A, "b": Metropolis(lambda b: stats.norm(b), log_ratio), "c": c_given}
    assert swept(model, updates, 150).verdict == verdict


def test_one_site_at_a_time():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("x", shape=2).sum(), observed=0.0)
    each = Each(lambda i, x, y: stats.norm((y - x[1 - i]) / 2, 0.5**0.5))
    assert swept(model, {"x": each}, 60).verdict == "pass"


def test_a_sweep_that_never_moves_is_no_pass(model):
    assert swept(model, {"a": Step(lambda rng, a, y: a)}, 30).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("update", "message"),
    [(Step(lambda rng, b: b), "function of the data"), (Kernel(lambda a, y: -(a**2)), "be run")],
)
def test_bad_input_is_named(model, update, message):
    with pytest.raises(InputError, match=message):
        swept(model, {"a": update}, 30)
