"""Whether the data contradict the prior, judged by prior predictive tail probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, special

from conjugacy.analytic.conflict import FALSE_ALARMS, SPREAD_FACTOR, Conflict, chance, together
from conjugacy.analytic.design_checks import Names, column_name
from conjugacy.analytic.linear.noise import KnownNoise, Noise
from conjugacy.analytic.linear.prior import GaussianPrior
from conjugacy.analytic.linear.propriety import round_off
from conjugacy.analytic.linear.solution import Solution, combine, unconstrained
from conjugacy.analytic.linear.summary import Summary
from conjugacy.arrays import Array


def find_conflict(
    prior: GaussianPrior, noise: Noise, data: Summary, solution: Solution, names: Names
) -> Conflict | None:
    """The coefficients' conflict, joined by the noise's if there are both."""
    prior = prior.sized(data.columns, data.responses)
    if prior.flat.all() and not noise.is_proper:
        return None
    rank, rss = _rank_and_rss(data)
    return together(
        _CoefficientTest(prior, noise, data, solution, rank, rss).conflict(names),
        _noise(noise, data.rows - rank, rss),
    )


def linearised_conflict(prior: GaussianPrior, data: Summary, names: Names) -> Conflict | None:
    """The same test for rows of unit noise that only mimic a likelihood near its mode."""
    prior = prior.sized(data.columns, 1)
    fit = combine(prior, data, 1.0)
    test = _CoefficientTest(prior, KnownNoise(1.0), data, fit, *_rank_and_rss(data), linear=False)
    return test.conflict(names)


def _rank_and_rss(data: Summary) -> tuple[int, Array]:
    """The rank of X, and each response's least sum of squares."""
    lengths = np.linalg.norm(data.design, axis=0)
    unit = data.design / np.where(lengths > 0, lengths, 1.0)
    coef, _, rank, _ = linalg.lstsq(
        unit, data.response, cond=round_off(data.rows), lapack_driver="gelsy"
    )
    return rank, np.square(data.response - unit @ coef).sum(axis=0)


def _tail(ratio: Any, count: int, df: float) -> Any:
    """P(F(count, df) > ratio)."""
    if np.isinf(df):
        return special.chdtrc(count, count * ratio)
    return special.fdtrc(count, df, ratio)


@dataclass(frozen=True)
class _CoefficientTest:
    """Tests the fit that the prior costs as a whole, and each coefficient's move from its mean.

    In units of σ², the first is χ² with one degree of freedom per informed direction, and
    μⱼ − m₀ⱼ is normal with variance (V₀ − V)ⱼⱼ. An unknown σ² comes from the residuals.
    """

    prior: GaussianPrior
    noise: Noise
    data: Summary
    solution: Solution
    rank: int
    rss: Array
    linear: bool = True  # so that least squares is what the data alone would say

    def conflict(self, names: Names) -> Conflict | None:
        df, variance = self.noise.stated(self.data.responses)
        if np.isfinite(df):
            df += self.data.rows - self.rank
            variance = (variance + self.rss) / (df or 1)
        informed = self.rank - int(self.prior.flat.sum())
        if informed <= 0 or df <= 0 or not variance.all():
            return None
        held, units = ~self.prior.flat, variance / self.noise.unit**2
        cost = np.square(self.solution.residual).sum(axis=0) / units - self.rss / variance
        before = self.prior.variances()
        learnt = np.maximum(before - self.solution.variances()[held], 1e-12 * before)
        moves = np.square(self.solution.mean - self.prior.mean)[held] / np.outer(learnt, units)
        whole = _tail(max(cost.max(), 0) / informed, informed, df)
        single = _tail(moves.max(), 1, df) * len(moves)
        p_value = float(2 * self.data.responses * min(whole, single))
        if p_value >= FALSE_ALARMS:
            return None
        message = (
            f"The data contradict the prior on the coefficients ({chance(p_value)}), most of all "
            f"for {self._worst(moves, units, names)}. {self._consequence(cost, variance, df)}"
        )
        return Conflict("coefficients", p_value, message)

    def _consequence(self, cost: Array, variance: Array, df: float) -> str:
        """Whether the prior moves w, or an unknown σ², by more than a posterior sd."""
        residuals = self.data.response - self.data.design @ self.solution.mean
        pull = (np.square(residuals).sum(axis=0) - self.rss) / variance
        if pull.max() < 1 and cost.max() < np.sqrt(2 * df):
            return "The data outweigh it, so the estimates hardly suffer, but the evidence does."
        remedy = "widen the prior" + " or move its mean" * self.linear
        return f"The posterior is a compromise that neither supports; {remedy}."

    def _worst(self, moves: Array, units: Array, names: Names) -> str:
        """The coefficient furthest from its prior: by least squares, if that is unique."""
        held, before = np.flatnonzero(~self.prior.flat), self.prior.variances()
        means, values, verb = self.prior.mean[held], self.solution.mean[held], "pull it to"
        # A prior that pins a coefficient leaves it near its mean, which would show no conflict.
        pinned = (np.square(values - means) < 9 * np.outer(before, units)).all()
        if (self.linear or pinned) and self.rank == self.data.columns:
            alone = unconstrained(self.data, self.noise.unit)
            values, verb = alone.mean[held], "alone put it at" + " roughly" * (not self.linear)
            moves = np.square(values - means) / np.outer(before + alone.variances()[held], units)
        place, response = np.unravel_index(np.argmax(moves), moves.shape)
        sd = np.sqrt(before[place] * units[response])
        return (
            f"{column_name(held[place], names)}: its prior is {means[place, response]:.3g} ± "
            f"{sd:.3g}, and the data {verb} {values[place, response]:.4g}"
        )


def _noise(noise: Noise, spare: int, rss: Array) -> Conflict | None:
    """Test the residual variance over the stated one, which is F(spare, ν), on both sides."""
    if spare <= 0 or not noise.is_proper:
        return None
    df, squares = noise.stated(len(rss))
    stated, seen = np.sqrt(squares if np.isinf(df) else squares / df), np.sqrt(rss / spare)
    above = _tail(np.square(seen / stated), spare, df)
    p_values = 2 * len(rss) * np.minimum(above, 1 - above)
    p_values[(seen < SPREAD_FACTOR * stated) & (stated < SPREAD_FACTOR * seen)] = 1.0
    worst = np.argmin(p_values)
    if p_values[worst] >= FALSE_ALARMS:
        return None
    what = "stated noise sd of" if np.isinf(df) else "prior on the noise, whose sd is near"
    message = (
        f"The data contradict the {what} {stated[worst]:.3g} ({chance(p_values[worst])}): "
        f"the least-squares residuals have sd {seen[worst]:.3g}."
    )
    return Conflict("noise", float(p_values[worst]), message)
