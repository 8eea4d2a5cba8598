"""A statement against the model, by the gap between their log densities at probes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.claims import Law, Site, laws
from conjugacy.harness.exact.excuses import MOST_EXCUSED, instability
from conjugacy.harness.exact.gaps import Gap
from conjugacy.harness.exact.probes import Probes, quick_probes, thorough_probes
from conjugacy.harness.exact.question import REMOTE_SLACK, Answer, Miss, Question
from conjugacy.harness.exact.settings import Setting
from conjugacy.harness.exact.slices import along_each
from conjugacy.harness.exact.ties import components_are_tied
from conjugacy.harness.exact.tolerance import COARSEST
from conjugacy.harness.exact.weighing import is_negligible
from conjugacy.harness.findings import Resolution
from conjugacy.harness.judgement import Judgement

_THOROUGH = 2  # settings; the others get a few probes each
_AT_ONCE = 64
_MOSTLY_STABLE = 0.25  # the share of settings at which a formula may run out of digits
_SLIGHT = 1e-3
_STABLY = "Factor and solve instead of inverting, and add squares instead of subtracting them"


@dataclass(frozen=True)
class Look(Miss):
    """The claim beside the model at one setting."""

    remote: bool


def compare_gaps(question: Question) -> Answer:
    slack = question.slack + question.excuses.for_data(question.statement.name)
    held: list[Gap] = []
    unstable: list[Gap] = []
    blurred: list[Gap] = []
    for look in _looks(question, slack):
        allowed = slack + REMOTE_SLACK * look.remote
        if not look.gap.holds(allowed):  # a quick look has only a part of the tolerance
            look = replace(
                look, gap=_gap(look.law, look.gap.probes, *look.along(look.gap.probes.values))
            )
        gap = look.gap
        if gap.holds(allowed) and not _past_float32(question, look):
            held += [] if look.remote else [gap]
        elif answer := question.through_a_tie(look) or _through_components(question, look):
            return answer
        elif not gap.holds(allowed) and is_negligible(look):
            held += [] if look.remote else [gap.among_its_draws()]
        elif question.excuses.cover(look.along, look.law, gap, allowed, question.slack):
            blurred += [] if look.remote else [gap]
        elif not gap.holds(allowed) and gap.holds(allowed + _unstable_by(question, look)):
            unstable += [] if look.remote else [gap]
        else:
            return _refuted(question, look, allowed)
    if len(unstable) > _MOSTLY_STABLE * len(held):
        blurred += unstable
    return question.breakdown() or _without_a_miss(held, blurred, unstable, slack)


def _looks(question: Question, slack: float) -> Iterator[Look]:
    """The first few one by one, since a wrong claim seldom gets past them."""
    visits = list(question.visits(question.settings()))
    thorough = 1 if question.density.is_large else _THOROUGH
    for visit in visits[:thorough]:
        yield from _looked(question, [visit], slack, thorough=True)
    for start in range(thorough, len(visits), _AT_ONCE):
        yield from _looked(question, visits[start : start + _AT_ONCE], slack, thorough=False)


def _looked(
    question: Question, visits: Sequence[tuple[Setting, Site]], slack: float, thorough: bool
) -> Iterator[Look]:
    def claimed(setting: Setting, site: Site, law: Law) -> Look:
        along = question.along(setting, site)
        probes = (
            thorough_probes(law, along, question.pool, slack, not question.statement.takes)
            if thorough
            else quick_probes(law, along, slack)
        )
        gap = _gap(law, probes, np.empty(0), np.empty(0))
        if law.normalised and np.isnan(gap.claim[: probes.own]).all():
            raise InputError("has NaN for its density at its own draws")
        if not law.normalised and setting.remote and not np.isfinite(gap.claim[: probes.own]).all():
            raise InputError("overflows")
        return Look(along, law, gap, setting.remote)

    tried = (question.attempt(*visit, partial(claimed, *visit)) for visit in visits)
    looks = [look for look in tried if look]
    asked = [(look.along, look.gap.probes.values) for look in looks]
    for look, (f, tolerance) in zip(looks, along_each(asked, nudge=thorough), strict=True):
        # Where no value at all is possible, the setting itself is not.
        if np.isfinite(f).any():
            gap = replace(look.gap, model=f, tolerance=tolerance)
            yield replace(look, gap=_within_support(look.law, gap))


def _gap(law: Law, probes: Probes, f: Array, tolerance: Array) -> Gap:
    return _within_support(law, Gap.between(lambda x: (f, tolerance), law, probes))


def _within_support(law: Law, gap: Gap) -> Gap:
    """A kernel need not know where its variable is impossible, but must hold everywhere else."""
    if law.normalised or not len(gap.model):
        return gap
    claim = np.where(np.isnan(gap.claim), -np.inf, gap.claim)
    return replace(gap, claim=np.where(gap.model == -np.inf, -np.inf, claim), rarity=0.0)


def _past_float32(question: Question, look: Look) -> bool:
    """Whether a gap that is small enough for float32 has a form that its rounding cannot give."""
    if look.remote or look.gap.probes.own <= 3 or look.gap.holds(question.slack):
        return False
    return not question.excuses.has_a_blurred_form(look.along, look.law, look.gap, question.slack)


def _through_components(question: Question, look: Look) -> Answer | None:
    law, gap = look.law, look.gap
    if not law.separate or law.size == 1:
        return None
    axes = 1 if isinstance(law, laws.Stacked) else len(law.shape)
    values = gap.probes.values[np.isfinite(gap.model)]
    if len(values) < 2:  # the claim's own draws are impossible, so the pool must supply some
        site = (slice(None), *look.along.site)
        values = np.concatenate(
            [look.along.current[None], question.pool.typical[look.along.name][site][:8]]
        )
        values = values[np.isfinite(look.along(values)[0])]
    if len(values) > 1 and components_are_tied(look.along, values, axes):
        return question.with_tied_components(look)
    return None


def _unstable_by(question: Question, look: Look) -> float:
    typical = question.pool.typical
    toward = {name: values.mean(axis=0) for name, values in typical.items()}
    jump = 10 * max(
        instability(question.statement, look.along, look.gap, toward), look.law.rounding()
    )
    return min(jump, 1e6 if look.remote else MOST_EXCUSED)


def _refuted(question: Question, look: Look, allowed: float) -> Answer:
    along, law, gap = look.along, look.law, look.gap
    with question.statement.blamed():  # more probes give the explanation more to go by
        probes = thorough_probes(law, along, question.pool, allowed)
        closer = _gap(law, probes, *along(probes.values))
    gap = gap if gap.probes.own > 3 or closer.holds(allowed) else closer
    note = None
    if not gap.holds(MOST_EXCUSED) and gap.holds(question.excuses.size(along.name)):
        note = f"the model is so ill-conditioned that rounding may be to blame. {_STABLY}"
    elif gap.spread < _SLIGHT:
        note = "the error is slight; if the claim's numbers are rounded, pass tolerance="
    size, limit = gap.spread, gap.typical_slack(allowed)
    if size <= 2 * limit and gap.both.any():  # it shows only away from the claim's own draws
        size = float(np.ptp((gap.model - gap.claim)[gap.both]))
    judgement = Judgement("fail", size, limit, note=note)
    return Answer(judgement, Miss(along, law, gap.shortened()))


def _without_a_miss(
    held: Sequence[Gap], blurred: Sequence[Gap], unstable: Sequence[Gap], slack: float
) -> Answer:
    telling = [gap for gap in [*held, *blurred] if gap.has_digits and gap.near.any()]
    if not telling:
        note = "no two values were found to which both the claim and the model give any density"
        return Answer(Judgement("inconclusive", note=note))
    spread = max(gap.spread for gap in [*telling[:3], *blurred])
    tolerance = float(np.median([gap.typical_slack(slack) for gap in telling[:3]]))
    rounding = float(np.median([np.median(gap.tolerance[gap.near]) for gap in telling[:3]]))
    if rounding > COARSEST:
        note = "the model's own density has too few digits here to compare with"
        return Answer(Judgement("inconclusive", spread, tolerance, note=note))
    if blurred:
        note = (
            f"digits lost: the gap of {spread:.1g} is more than rounding ({tolerance:.1g}), "
            f"but the model's conditioning explains it. {_STABLY}"
        )
        judgement = Judgement("inconclusive", spread, tolerance, note=note)
        return Answer(judgement, lost=spread, rounding=rounding)
    size = 10 * max([tolerance, *(gap.spread for gap in unstable)])
    judgement = Judgement("pass", spread, tolerance, rules_out=lambda: Resolution(size, size))
    return Answer(judgement, lost=0.0, rounding=rounding)
