"""Whether the data contradict the prior, judged by prior predictive tail probabilities."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import linalg, special

from conjugacy.analytic.design_checks import Names, column_name
from conjugacy.analytic.linear.noise import KnownNoise, Noise
from conjugacy.analytic.linear.prior import GaussianPrior
from conjugacy.analytic.linear.propriety import round_off
from conjugacy.analytic.linear.solution import Solution, unconstrained
from conjugacy.analytic.linear.summary import Summary
from conjugacy.arrays import Array

# How often data drawn from the prior itself raise each of the two kinds of conflict, at most.
FALSE_ALARMS = 1e-3
# Enough rows tell any stated noise from the true one, so it must also be off by this factor.
NOISE_FACTOR = 2.0


@dataclass(frozen=True)
class Conflict:
    """A contradiction between the prior and the data. The posterior is exact all the same."""

    about: Literal["coefficients", "noise"]
    p_value: float
    message: str

    def __str__(self) -> str:
        return self.message


def find_conflict(
    prior: GaussianPrior, noise: Noise, data: Summary, solution: Solution, names: Names
) -> Conflict | None:
    """The coefficients' conflict, joined by the noise's if there are both."""
    prior = prior.sized(data.columns, data.responses)
    if prior.flat.all() and not noise.is_proper:
        return None
    rank, rss = _rank_and_rss(data)
    found = [
        _Coefficients(prior, noise, data, solution, rank, rss).conflict(names),
        _noise(noise, data.rows - rank, rss),
    ]
    conflicts = [conflict for conflict in found if conflict]
    if not conflicts:
        return None
    message = " ".join(conflict.message for conflict in conflicts)
    return Conflict(conflicts[0].about, conflicts[0].p_value, message)


def _rank_and_rss(data: Summary) -> tuple[int, Array]:
    """The rank of X, and each response's least sum of squares."""
    lengths = np.linalg.norm(data.design, axis=0)
    unit = data.design / np.where(lengths > 0, lengths, 1.0)
    coef, _, rank, _ = linalg.lstsq(
        unit, data.response, cond=round_off(data.rows), lapack_driver="gelsy"
    )
    return rank, np.square(data.response - unit @ coef).sum(axis=0)


def _stated_noise(noise: Noise, responses: int) -> tuple[float, Array]:
    """(ν, s) such that each response's σ² ~ s/χ²_ν under a proper prior; for known noise, σ²."""
    if isinstance(noise, KnownNoise):
        return np.inf, np.array([noise.unit**2])
    squares = np.zeros(responses) if noise.root is None else np.square(noise.root).sum(axis=0)
    return noise.t_df(0, responses), squares


def _tail(ratio: Any, count: int, df: float) -> Any:
    """P(F(count, df) > ratio)."""
    if np.isinf(df):
        return special.chdtrc(count, count * ratio)
    return special.fdtrc(count, df, ratio)


@dataclass(frozen=True)
class _Coefficients:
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

    def conflict(self, names: Names) -> Conflict | None:
        df, variance = _stated_noise(self.noise, self.data.responses)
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
            f"The data contradict the prior on the coefficients ({_chance(p_value)}), most of all "
            f"for {self._worst(moves, units, names)}. {self._consequence(cost, variance, df)}"
        )
        return Conflict("coefficients", p_value, message)

    def _consequence(self, cost: Array, variance: Array, df: float) -> str:
        """Whether the prior moves w, or an unknown σ², by more than a posterior sd."""
        residuals = self.data.response - self.data.design @ self.solution.mean
        pull = (np.square(residuals).sum(axis=0) - self.rss) / variance
        if pull.max() < 1 and cost.max() < np.sqrt(2 * df):
            return "The data outweigh it, so the estimates hardly suffer, but the evidence does."
        return (
            "The posterior is a compromise that neither supports; widen the prior or move its mean."
        )

    def _worst(self, moves: Array, units: Array, names: Names) -> str:
        """The coefficient furthest from its prior: by least squares, if that is unique."""
        held, before = np.flatnonzero(~self.prior.flat), self.prior.variances()
        means, values, verb = self.prior.mean[held], self.solution.mean[held], "pull it to"
        if self.rank == self.data.columns:
            alone = unconstrained(self.data, self.noise.unit)
            values, verb = alone.mean[held], "alone put it at"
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
    df, squares = _stated_noise(noise, len(rss))
    stated, seen = np.sqrt(squares if np.isinf(df) else squares / df), np.sqrt(rss / spare)
    above = _tail(np.square(seen / stated), spare, df)
    p_values = 2 * len(rss) * np.minimum(above, 1 - above)
    p_values[(seen < NOISE_FACTOR * stated) & (stated < NOISE_FACTOR * seen)] = 1.0
    worst = np.argmin(p_values)
    if p_values[worst] >= FALSE_ALARMS:
        return None
    what = "stated noise sd of" if np.isinf(df) else "prior on the noise, whose sd is near"
    message = (
        f"The data contradict the {what} {stated[worst]:.3g} ({_chance(p_values[worst])}): "
        f"the least-squares residuals have sd {seen[worst]:.3g}."
    )
    return Conflict("noise", float(p_values[worst]), message)


def _chance(p_value: float) -> str:
    return f"p = {p_value:.1g}" if p_value > 1e-12 else "p < 1e-12"
