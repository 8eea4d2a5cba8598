"""The exact check: if q is the posterior, log p(θ, y) − log q(θ) is the same at every θ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims import Statement, in_order, is_scipy, laws
from conjugacy.harness.density import Density, count, take
from conjugacy.harness.exact.consistency import inconsistency
from conjugacy.harness.exact.gaps import Gap, Slice, overlap
from conjugacy.harness.exact.probes import Pool, probes_for
from conjugacy.harness.exact.tolerance import Conditioning, conditioning, roughness, with_tolerance
from conjugacy.harness.judgement import Judgement, refuted
from conjugacy.harness.result import Resolution

_COARSEST = 0.01  # a tolerance past this confirms nothing
_HARMLESS = 3e-8  # a gap this small, which conditioning explains, is not worth a word
_MOST_EXCUSED = 0.05  # a larger gap changes the answer, whatever its cause
_SLIGHT = 1e-3
_STABLY = "Factor and solve instead of inverting, and add squares instead of subtracting them"


@dataclass(frozen=True)
class Miss:
    """Where a statement was refuted."""

    along: Slice
    law: laws.Law
    gap: Gap


class ExactCheck:
    """Judges every statement that it can reach. `slack` admits claims with rounded numbers."""

    def __init__(
        self,
        density: Density,
        claimed: Sequence[Statement],
        pool: Pool,
        slack: float,
        rng: np.random.Generator,
    ) -> None:
        self.density, self.slack, self.rng = density, slack, rng
        claimed = [s for s in claimed if s.kind == "posterior"]
        self.misses: dict[Statement, Miss] = {}
        self.judgements = {s: Judgement(note=why) for s in claimed if (why := self._barred(s))}
        self._open = [s for s in claimed if s not in self.judgements]
        self._pool = pool
        # The statements that hold, if with digits lost, and what was divided out to show each.
        self._divisors: dict[Statement, set[str]] = {}
        self.lost = 0.0  # the widest gap that was put down to conditioning
        self.rounding = 0.0  # the widest that the model's own rounding allowed any entry
        self._judge_all()

    @property
    def typical(self) -> dict[str, Any]:
        """One point near the posterior."""
        return take(self._pool.typical, 0)

    def _barred(self, statement: Statement) -> str | None:
        derived = {statement.name, *statement.given} - set(self.density.free)
        if derived:
            return f"{min(derived)} is a Deterministic, which has no density in the model"
        return None if statement.has_density else "moments have no density to compare"

    def _judge_all(self) -> None:
        """Each confirmed statement can be divided out, which may bring another within reach."""
        pending, tried = in_order(self._open)[0][::-1], set()
        while todo := [s for s in pending if (s, self._divisible(s)) not in tried]:
            statement = todo[0]
            divided = self._divisible(statement)
            tried.add((statement, divided))
            with statement.blamed():
                judgement = self.judgements[statement] = self._judge(statement, divided)
            if judgement.outcome != "skipped":
                pending.remove(statement)

    def _divisible(self, statement: Statement) -> tuple[Statement, ...]:
        chosen: list[Statement] = []
        for other, needs in self._divisors.items():
            gone = {s.name for s in chosen}
            if other.name not in statement.given and needs <= gone and not gone & set(other.given):
                chosen.append(other)
        return tuple(chosen)

    def _judge(self, statement: Statement, divided: Sequence[Statement]) -> Judgement:
        name = statement.name
        unnamed = set(self.density.free) - {name, *statement.given, *(s.name for s in divided)}
        gaps: list[Gap] = []
        for setting, law in self._settings(statement, unnamed):
            along = Slice(self.density, name, setting, divided, self.rng)
            probes = probes_for(name, law, self._pool, self.density, self.slack, self.rng)
            gap = Gap.between(along, law, probes)
            if gaps and not np.isfinite(gap.model).any():
                continue  # the setting itself is impossible
            gaps.append(gap)
            if gap.holds(self.slack):
                continue
            if reason := self._entangled(along, gap, law, unnamed):
                return Judgement(note=reason)
            excuse = self._excuse(name) + self._roughness + 10 * self.lost
            if not gap.holds(self.slack + min(excuse, _MOST_EXCUSED)):
                self.misses[statement] = Miss(along, law, gap)
                return Judgement(
                    "fail",
                    gap.spread,
                    _typical(gap, self.slack),
                    note=_perhaps_rounding(gap, excuse),
                )
        return self._without_a_miss(statement, gaps, divided)

    def _without_a_miss(
        self, statement: Statement, gaps: Sequence[Gap], divided: Sequence[Statement]
    ) -> Judgement:
        spread, tolerance = max(g.spread for g in gaps[:3]), _typical(gaps[0], self.slack)
        rounding = _typical(gaps[0], 0.0)
        if gaps[0].near.sum() < 3 or rounding > _COARSEST:
            note = "the model's own density has too few digits here to compare with"
            return Judgement("inconclusive", spread, tolerance, note=note)
        law = statement.at(self.typical)
        if (
            not is_scipy(law.dist)
            and not type(law.dist).__module__.startswith("conjugacy.")
            and (why := inconsistency(law, self.rng))
        ):
            return refuted(why)
        self._divisors[statement] = {s.name for s in divided}
        self.rounding = max(self.rounding, rounding)
        if not all(gap.holds(self.slack) for gap in gaps):
            self.lost = max(self.lost, spread)
            if not all(gap.holds(self.slack + _HARMLESS) for gap in gaps):
                note = (
                    f"digits lost: the gap of {spread:.1g} is more than rounding "
                    f"({tolerance:.1g}), but the model's conditioning explains it. {_STABLY}"
                )
                return Judgement("inconclusive", spread, tolerance, note=note)
            tolerance = _typical(gaps[0], self.slack + _HARMLESS)
        size = 10 * _typical(gaps[0], self.slack + min(self._excuse(statement.name), _MOST_EXCUSED))
        return Judgement("pass", spread, tolerance, rules_out=lambda: Resolution(size, size))

    def _settings(self, statement: Statement, unnamed: set[str]) -> Iterator[tuple[Any, laws.Law]]:
        """Values of the other variables at which to look along this one, and the claim at each."""
        typical, scattered = self._pool.typical, self._pool.scattered
        others = unnamed | set(statement.given)
        for i in range(1 if not others else 2 if self.density.is_large else 3):
            yield (setting := take(typical, i)), statement.at(setting)
        # The posterior may never visit the states at which a claim is wrong, or a tie shows.
        roaming = unnamed | (others & self.density.discrete)
        rounds = count(scattered) if others & self.density.discrete else 2 * bool(roaming)
        for i in range(rounds):
            setting = take(typical, 0) | {name: scattered[name][i] for name in roaming}
            try:
                law = statement.at(setting)
                law.draw(1, self.rng)
            except (InputError, ValueError):
                continue
            yield setting, law

    def _entangled(self, along: Slice, gap: Gap, law: laws.Law, unnamed: set[str]) -> str | None:
        """Why this slice need not look like the claim even if the claim is right.

        The test is f(a, b) − f(a′, b) − f(a, b′) + f(a′, b′) = 0, for anything b left unnamed.
        """
        sources = [take(self._pool.typical, i) for i in range(3)]
        sources += [take(self._pool.scattered, i) for i in range(count(self._pool.scattered))]
        for moved in [unnamed, *({name} for name in sorted(unnamed))] if unnamed else []:
            for source in sources[: None if moved & self.density.discrete else 5]:
                setting = dict(along.setting) | {name: source[name] for name in moved}
                other, tolerance = replace(along, setting=setting)(gap.probes.values)
                if np.isfinite(other).any() and _interact(
                    gap.model, other, gap.tolerance + tolerance
                ):
                    return (
                        f"it is a marginal over {', '.join(sorted(unnamed))}, to which it is tied"
                    )
        if law.separate and law.size > 1 and self._components_interact(along, law, gap):
            return "it states the marginals of components that are tied to one another"
        return None

    def _components_interact(self, along: Slice, law: laws.Law, gap: Gap) -> bool:
        """Swap some components between two values; if they are separate, the sum stays."""
        values = gap.probes.values[np.isfinite(gap.model)]
        if len(values) < 2:
            return True
        a, b = (values[self.rng.integers(len(values), size=24)] for _ in range(2))
        parts = law.shape[:1] if isinstance(law, laws.Stacked) else law.shape
        mask = self.rng.random((len(a), *parts)) < 0.5
        mask = mask.reshape(mask.shape + (1,) * (a.ndim - mask.ndim))
        f, tolerance = along(np.concatenate([a, b, np.where(mask, a, b), np.where(mask, b, a)]))
        f, tolerance = f.reshape(4, -1), tolerance.reshape(4, -1).sum(axis=0)
        change = np.abs(f[0] + f[1] - f[2] - f[3])
        return bool(np.any((change == np.inf) | (change > tolerance)))

    def _excuse(self, name: str) -> float:
        return self._conditioning.excuse(name)

    @cached_property
    def _conditioning(self) -> Conditioning:
        return conditioning(self.density, self._pool.typical, self.rng)

    @cached_property
    def _roughness(self) -> float:
        return roughness(self.density, self._pool.typical)

    @cached_property
    def chain(self) -> list[Statement] | None:
        """The statements in the order of drawing, if together they are the confirmed joint."""
        ordered, acyclic = in_order(list(self._divisors))
        whole = acyclic and {s.name for s in ordered} == set(self.density.free)
        return ordered if whole else None

    @cached_property
    def constant(self) -> tuple[float, float] | None:
        """log p(θ, y) − log q(θ) for the whole chain, and its tolerance."""
        if self.chain is None:
            return None
        points = take(self._pool.typical, slice(2 if self.density.is_large else 4))
        logp, tolerance = with_tolerance(self.density, points)
        for i in range(len(logp)):
            point = take(points, i)
            logp[i] -= sum(s.at(point).logpdf(points[s.name][i : i + 1])[0] for s in self.chain)
        best = int(np.argmin(np.where(np.isfinite(logp), tolerance, np.inf)))
        if not np.isfinite(logp[best]):
            return None
        excuse = min(sum(map(self._excuse, self.density.free)), _MOST_EXCUSED)
        return float(logp[best]), float(tolerance.max() + excuse + self.slack + 10 * self.lost)


def _perhaps_rounding(gap: Gap, excuse: float) -> str | None:
    if gap.holds(excuse):
        return f"the model is so ill-conditioned that rounding may be to blame. {_STABLY}"
    if gap.spread < _SLIGHT:
        return "the error is slight; if the claim's numbers are rounded or float32, pass tolerance="
    return None


def _typical(gap: Gap, extra: float) -> float:
    return float(np.median(gap.slack(extra)[gap.near])) if gap.near.any() else np.inf


def _interact(here: Any, there: Any, tolerance: Any) -> bool:
    known = ~np.isnan(here) & ~np.isnan(there)
    both = np.isfinite(here) & np.isfinite(there) & np.isfinite(tolerance)
    supports_differ = np.any(known & ((here == -np.inf) != (there == -np.inf)))
    return bool(supports_differ) or not overlap((here - there)[both], tolerance[both])
