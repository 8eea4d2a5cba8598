"""The form, and its judgement."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.harness.entries import updates
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.metropolis.causes import explain
from conjugacy.harness.entries.metropolis.moves import Proposer
from conjugacy.harness.entries.protocol import Claimed, Form, Place
from conjugacy.harness.exact import flaw, roughness
from conjugacy.harness.findings import Resolution
from conjugacy.harness.judgement import Judgement, refuted

_FEWEST_MOVES = 3
_COARSEST = 0.1  # sds: a resolution past this confirms nothing


@dataclass(frozen=True)
class Metropolis(Form):
    """A Metropolis-Hastings update of one variable, whose acceptance ratio is checked exactly.

    Args:
        proposal: Returns the distribution of the proposed value. Its arguments name the current
            values of the model's variables, its own included, or the model's data.
        log_ratio: Takes the proposed value, and then names variables and data likewise. It
            returns the log of the acceptance ratio, with or without `min(0, ...)`. If the
            components of a vector are accepted one by one, it returns one number for each.

    Example:
        >>> import conjugacy
        >>> from scipy import stats
        >>> model = conjugacy.LogDensity(lambda s: -s, {"s": 1.0}, {"s": (0, np.inf)})
        >>> update = Metropolis(
        ...     proposal=lambda s: stats.lognorm(0.5, scale=s),
        ...     log_ratio=lambda proposed, s: s - proposed + np.log(proposed / s),
        ... )
        >>> conjugacy.check(model, {"s": update}).verdict
        'pass'
    """

    proposal: Callable[..., Any]
    log_ratio: Callable[..., Any]

    def entry(self, place: Place) -> Claimed:
        return MetropolisEntry(self, place)


class MetropolisEntry(Claimed):
    scope = "conditionals only"

    def __init__(self, form: Metropolis, place: Place) -> None:
        self.form, self.place, self.name, self.kind = form, place, place.name, place.kind
        proposal = updates.bind(form.proposal, place, "proposal")
        ratio = updates.bind(form.log_ratio, place, "log_ratio", "the proposed value")
        self.given = updates.others(place, proposal, ratio)
        self.proposer = Proposer(place, proposal, ratio)
        self.words = f"Metropolis, proposing from {self.proposer.words}"

    def update(self, point: Mapping[str, Any], rng: np.random.Generator) -> Any:
        return self.proposer.update(point, rng)

    def judge_exactly(self, inquiry: Inquiry) -> Judgement:
        def judge(place: Place, inquiry: Inquiry) -> Judgement:
            return MetropolisEntry(self.form, place)._judge(inquiry)

        return updates.minding_the_unnamed(judge, self.place, self.given, inquiry)

    def _judge(self, inquiry: Inquiry) -> Judgement:
        moves = self.proposer.moves(inquiry.pool, inquiry.slack, inquiry.rng)
        telling, gaps = moves.telling & moves.near, np.abs(moves.gaps)
        gap = float(gaps[telling].max(initial=0))
        tolerance = float(np.median(moves.tolerance[telling])) if telling.any() else None
        if moves.wrong(0.0).any():
            noise = 10 * roughness(self.place.density, inquiry.pool.typical)
            if (wrong := moves.wrong(noise)).any():
                size = gap if (wrong & telling).any() else float(gaps[wrong].max())
                why = lambda: explain(moves, wrong, self.place, self.given)  # noqa: E731
                return Judgement("fail", size, tolerance, explain=why)
            note = (
                "digits lost: the gap is more than rounding, but the model's own noise explains it"
            )
            return Judgement("inconclusive", gap, tolerance, note=note)
        if telling.sum() < _FEWEST_MOVES:
            note = "too few proposals were both a move and possible, with a ratio that is a number"
            return Judgement("inconclusive", note=note)
        law = self.proposer.law_at({n: v[0] for n, v in moves.current.items()})
        if reason := flaw([law], inquiry.rng):
            return refuted(reason.replace("its", "its proposal's", 1))
        # An error of δ sd changes the ratio by about δ times the move's length in sds, which the
        # change in the log density measures. Where the density is flat, any change at all shows.
        length = np.minimum(np.abs(moves.change[telling]), 1)
        size = 10 * float(np.min(moves.tolerance[telling] / (length if length.any() else 1)))
        if size > _COARSEST:
            note = "the model's own density has too few digits here to compare with"
            return Judgement("inconclusive", gap, tolerance, note=note)
        size = max(size, 10 * (tolerance or 0.0))
        return Judgement("pass", gap, tolerance, rules_out=lambda: Resolution(size, size))
