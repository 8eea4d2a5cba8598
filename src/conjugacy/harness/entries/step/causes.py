"""What a failed step does to the conditional, in words."""

from collections.abc import Sequence

import numpy as np

from conjugacy.harness.claims import number
from conjugacy.harness.entries import updates
from conjugacy.harness.entries.step.conditional import Impossible
from conjugacy.harness.entries.step.features import Features
from conjugacy.harness.entries.step.references import Pairs, Reference
from conjugacy.harness.entries.step.tally import Round, Suspect
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation

_PLAINEST_FIRST = ("centre", "spread", "correlation")


def impossible(error: Impossible) -> Explanation:
    along = error.along
    where = updates.at(along.setting, [n for n in along.function.given if n != along.name])
    text = f"{where}it returns {number(error.value)}, which the model rules out"
    return Explanation((Finding("support", text),))


def explain(
    found: Round,
    references: Sequence[Reference],
    features: Sequence[Features],
    pairs: Sequence[Pairs],
) -> Explanation:
    """The plainest feature that is clearly off, at the setting that shows it best."""
    worst = sorted(found.worst(), key=lambda s: -abs(s.distance))
    clear = [s for s in worst if abs(s.distance) > max(s.limit, abs(worst[0].distance) / 3)]
    along = references[0].along
    order = ("states", "centre") if along.discrete else _PLAINEST_FIRST
    plain = sorted((s for s in clear if s.family in order), key=lambda s: order.index(s.family))
    suspect = (plain or worst)[0]
    side = np.sign(suspect.distance)
    k = int(np.argmax([side * t[suspect.family].distance[suspect.column] for t in found.each]))
    setting = references[k].along.setting
    where = updates.at(setting, [name for name in along.function.given if name != along.name])
    finding = _finding(suspect, references[k], features[k], pairs[k], bool(plain))
    return Explanation((Finding("moment", where + finding[0], *finding[1:]),))


def _finding(
    suspect: Suspect, reference: Reference, features: Features, pairs: Pairs, plain: bool
) -> tuple[str, str | None, float | None, float | None]:
    along, column = reference.along, suspect.column
    labels = along.density.labels(along.name)
    before, after = (v.reshape(-1, len(labels)) for v in (pairs.before, pairs.after))
    if not plain:
        side = "high" if suspect.distance > 0 else "low"
        overall = [
            f"the components' {what} too {side}" for what in ("means", "spreads", "correlations")
        ]
        what = (
            overall[column]
            if suspect.family == "overall"
            else "another shape than the conditional's"
        )
        return f"its draws have {what}", None, None, None
    if suspect.family == "states":
        low, high = along.density.ranges[along.name]
        column, state = divmod(column, high - low + 1)
        what, of = "probability", f"{labels[column]} = {low + state}"
        was, now = (np.mean(v[:, column] == low + state) for v in (before, after))
    elif suspect.family == "correlation":
        i, j = (index[column] for index in features.pairs)
        what, of = "correlation", f"{labels[i]} and {labels[j]}"
        was, now = (np.corrcoef(v[:, i], v[:, j])[0, 1] for v in (before, after))
    else:
        what, of = "mean" if suspect.family == "centre" else "sd", labels[column]
        was, now = ((np.mean if what == "mean" else np.std)(v[:, column]) for v in (before, after))
    unit = before[:, column].std() if what == "mean" else 1 if what == "correlation" else was
    digits = int(np.clip(3 + np.log10(max(abs(was), 1e-300) / max(unit, 1e-300)), 3, 12))
    is_, should = number(now, digits), number(was, digits)
    if is_ == should or (now - was) * suspect.distance < 0:  # as when the tails are heavy
        side = "high" if suspect.distance > 0 else "low"
        return f"its draws have the {suspect.family} of {of} too {side}", what, None, None
    text = f"the {what} of {of} is about {is_} in its draws, and should be about {should}"
    if along.remembers:
        text = f"it moves the {what} of {of} from about {should}, the conditional's, to {is_}"
    elif not reference.is_exact:
        text = (
            f"the {what} of {of} is about {is_} in its draws; a right sampler moves it to {should}"
        )
    if what == "mean" and unit and reference.is_exact and not along.remembers:
        text += f" ({abs(now - was) / unit:.2g} sd too {'high' if now > was else 'low'})"
    return text, what, float(now), float(was)
