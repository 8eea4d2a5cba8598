"""How often `calibrate` rejects right answers, and how often it catches wrong ones.

The model is a regression with two correlated coefficients. Whole calibrations are dear, so the
rates are also measured on the ranks alone, many more times, at the default size.
"""

import numpy as np
import pymc as pm
from scipy import special, stats

import conjugacy
from conjugacy.distributions import MultivariateNormal
from conjugacy.studies.calibrate import uniformity
from conjugacy.studies.calibrate.truth_ranks import DRAWS

SIMULATIONS, ALPHA = 1000, 0.01  # the defaults
X = np.array([[1.0, 2], [1, 3], [1, 5]])
COV = np.linalg.inv(np.eye(2) / 4 + 4 * X.T @ X)

with pm.Model() as MODEL:
    pm.Normal("y", X @ pm.Normal("w", 0, 2, shape=2), 0.5, observed=np.zeros(3))


def claim(scale):
    return lambda y: {"w": MultivariateNormal(4 * COV @ X.T @ y, scale**2 * COV)}


def p_values(runs, *posterior, **options):
    return [conjugacy.calibrate(MODEL, *posterior, seed=i, **options).p_value for i in range(runs)]


def p_value(ranks):
    """Of ranks shaped (quantities, simulations), as `calibrate` finds it."""
    return min(uniformity.judged("", False, row, len(ranks), ALPHA).p_value for row in ranks)


def p_values_of_parts(ranks, size):
    """One long calibration, cut into independent ones."""
    return [p_value(part.T) for part in np.split(ranks, len(ranks) // size)]


def p_values_of_ranks(runs, scale, quantities=5):
    """Only the first of the quantities has its sd scaled."""
    rng = np.random.default_rng(0)
    scales = np.array([scale] + [1] * (quantities - 1))[:, None]

    def one():
        below = rng.binomial(
            DRAWS, special.ndtr(rng.normal(size=(quantities, SIMULATIONS)) / scales)
        )
        return p_value((below + rng.random(below.shape)) / (DRAWS + 1))

    return [one() for _ in range(runs)]


def right(what, p, alphas=(ALPHA, 0.1)):
    """The target is missed if so many rejections are unlikely at the stated rate."""
    for alpha in alphas:
        rejected = int(np.sum(np.less(p, alpha)))
        met = stats.binom.sf(rejected - 1, len(p), alpha) > 0.01
        row(what, rejected, len(p), f"at most {alpha:.0%}, within chance", met)


def wrong(what, p):
    rejected = int(np.sum(np.less(p, ALPHA)))
    row(what, rejected, len(p), "at least 90%", rejected >= 0.9 * len(p))


def row(what, rejected, runs, target, met):
    rate = f"{rejected:,} of {runs:,} rejected ({rejected / runs:.1%})"
    print(f"| {what} | {rate} | {target}: {'met' if met else 'MISSED'} |", flush=True)


if __name__ == "__main__":
    right("uniform ranks, default size", p_values_of_ranks(5000, 1))
    right("the right claim, 20 simulations", p_values(300, claim(1), simulations=20))
    right("the right claim, default size", p_values(5, claim(1)), [ALPHA])
    nuts = conjugacy.calibrate(MODEL, simulations=3 * SIMULATIONS, seed=0).ranks
    right("NUTS, 20 simulations", p_values_of_parts(nuts, 20))
    right("NUTS, default size", p_values_of_parts(nuts, SIMULATIONS), [ALPHA])
    for name, scale in (("20% too narrow", 0.8), ("20% too wide", 1.2)):
        wrong(f"ranks of one quantity in five {name}", p_values_of_ranks(1000, scale))
        wrong(f"a claim {name}, default size", p_values(5, claim(scale)))
    wrong(
        "the prior as the claim",
        p_values(3, lambda y: {"w": MultivariateNormal([0, 0], 4 * np.eye(2))}),
    )
