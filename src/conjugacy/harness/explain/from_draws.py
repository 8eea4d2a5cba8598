"""Why draws disagree with a claim, in natural units."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, stats

from conjugacy.arrays import Array
from conjugacy.harness.chains import Draws, Tests, Worst, mcse, worst
from conjugacy.harness.claims import (
    Predictive,
    Statement,
    is_frozen,
    laws,
    number,
    parameters,
    recognise,
    spoken,
    told_apart,
)
from conjugacy.harness.density import Density, Points, take
from conjugacy.harness.detail import statement_rows
from conjugacy.harness.explain.relations import landmarks_of, slip
from conjugacy.harness.figures import Row
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation

_MOST_MOMENTS = 3


def explain_draws(
    statement: Statement, draws: Draws, density: Density, found: Worst
) -> Explanation:
    law, landmarks = statement.example, landmarks_of(density)
    x = draws.points[statement.name]
    if not statement.given and is_frozen(law.dist) and not law.shape:
        if outside := np.mean(law.logpdf(x) == -np.inf):
            text = f"wrong support: the claim rules out {100 * outside:.2g}% of the draws"
            return Explanation((Finding("support", text),))
        if repair := _one_parameter(law, x, draws.shape[0], landmarks):
            return repair
    findings = [_moment(row, landmarks) for row in _rows_off(statement, draws, density, found)]
    if not findings:
        text = f"{found.label} is {found.distance:.1f} MCSE off, though the mean and sd agree"
        form = "" if statement.given or not statement.has_density else "wrong family or shape: "
        findings = [Finding("family" if form else "moment", form + text)]
    return Explanation(tuple(findings))


def blame_draws(statement: Statement, draws: Draws, density: Density, found: Worst) -> Explanation:
    """For a claim that is known to be right."""
    findings = []
    for row in _rows_off(statement, draws, density, found):
        drawn, right = told_apart(row.sampled, row.claimed, 4)
        text = f"their {row.quantity} of {row.label} is {drawn} ± {row.mcse:.2g}, should be {right}"
        if row.quantity == "sd":
            side = "narrow" if row.sampled < row.claimed else "wide"
            text += f" ({100 * abs(row.sampled / row.claimed - 1):.2g}% too {side})"
        findings.append(Finding("moment", text, row.quantity, row.sampled, row.claimed))
    general = Finding("moment", f"{found.label} is {found.distance:.1f} MCSE off")
    return Explanation(tuple(findings) or (general,))


def _rows_off(statement: Statement, draws: Draws, density: Density, found: Worst) -> list[Row]:
    rows = [r for r in statement_rows(statement, draws, density) if abs(r.distance) > found.limit]
    rows.sort(key=lambda row: (row.quantity == "covariance", -abs(row.distance)))
    return rows[:_MOST_MOMENTS]


def _moment(row: Row, landmarks: dict[str, float]) -> Finding:
    role = "sd" if row.quantity == "sd" else ""
    name = f"{row.quantity} of {row.label}"
    found = slip(name, row.claimed, row.sampled, landmarks, 3 * row.mcse, role, about=True)
    is_, drawn = told_apart(row.claimed, row.sampled, 4)
    text = f"the {name} is claimed as {is_}, but the draws give {drawn} ± {row.mcse:.2g}"
    return replace(
        found, kind="moment", text=text + (f": {found.relation}" if found.relation else "")
    )


def _one_parameter(
    law: laws.Law, x: Array, chains: int, landmarks: dict[str, float]
) -> Explanation | None:
    """The one parameter whose maximum-likelihood value squares the claim with the draws.

    If several would do, the draws cannot tell which is wrong.
    """
    family, claimed = law.dist.dist, {k: float(v) for k, v in parameters(law.dist).items()}
    repairs = []
    for name, value in claimed.items():
        unit = claimed.get("scale", 1.0)

        def moved(step: float, name: str = name, value: float = value, unit: float = unit) -> Any:
            new = value + step * unit if name == "loc" else value * np.exp(step)
            return law.like(family(**claimed | {name: new}))

        def cost(step: float) -> float:
            return float(np.nan_to_num(-moved(step).logpdf(x).mean(), nan=1e300, posinf=1e300))

        step = optimize.minimize_scalar(cost, bracket=(0, 0.01)).x
        z = (repaired := moved(step)).scores(x, np.random.default_rng(0))
        powers = Tests.means(np.hstack([z, z * z - 1, z**3 - 3 * z]), str)
        if not np.isfinite(z).all() or worst([powers], chains, 1e-3).disagrees:
            continue
        # The error of a maximum-likelihood estimate is that of the mean score, over its variance.
        score = (moved(step + 1e-5).logpdf(x) - moved(step - 1e-5).logpdf(x)) / 2e-5
        right = parameters(repaired.dist)[name]
        error = mcse(score[:, None], chains)[0] / score.var() * (unit if name == "loc" else right)
        role = {"scale": "sd" if family.name in ("norm", "t") else "scale"}.get(name, "")
        finding = slip(spoken(family.name, name), value, right, landmarks, 4 * error, role, True)
        repairs.append(Explanation((finding,), repaired, law))
    related = [repair for repair in repairs if repair.findings[0].relation]
    return next((group[0] for group in (repairs, related) if len(group) == 1), None)


def explain_predictive(
    claim: "Predictive", points: Points, weights: Array, found: Worst, families: Sequence[Tests]
) -> Explanation:
    row, law = claim.labels.index(found.label), claim.law
    error = max((tests.error[row] for tests in families), key=abs)
    density = Finding(
        "density",
        f"the density of {found.label} is {found.distance:.1f} standard errors from the model's "
        f"likelihood averaged over the posterior ({'low' if error > 0 else 'high'} by about "
        f"{100 * min(abs(error / (1 + error)), 9.99):.2g}%)",
    )
    moments = claim.likelihood.moments(points, len(claim.labels))
    if moments is None or not isinstance(law, laws.Univariate):
        return Explanation((density,))
    at: Any = np.unravel_index(row, claim.rows)
    centres, noises = (
        np.broadcast_to(m, (len(m), *claim.rows))[(slice(None), *at)] for m in moments
    )
    mean, noise = (np.average(m, weights=weights) for m in (centres, noises))
    spread = np.average((centres - mean) ** 2, weights=weights)
    claimed = law.component(at)
    (claimed_mean,), (claimed_var,) = claimed.moments()
    df = (
        parameters(claimed.dist)["df"]
        if is_frozen(law.dist) and law.dist.dist.name == "t"
        else np.inf
    )

    findings = []
    if abs(claimed_mean - mean) > 10 * np.sqrt(spread / len(centres)) + 1e-9 * np.sqrt(noise):
        findings.append(
            slip(f"the mean of {found.label}", claimed_mean, mean, {}, np.inf, about=True)
        )
    if np.isfinite(claimed_var + noise):
        loose = 10 * np.hypot(noises.std(), 2 * spread) / np.sqrt(len(centres))
        is_normal = np.isinf(df) or _is_normal(claim, points, moments)
        variance = variance_finding(found.label, claimed_var, noise, spread, df, loose, is_normal)
        if abs(claimed_var - noise - spread) > loose or (variance.relation and not findings):
            findings.append(variance)
    if not findings:
        return Explanation(
            (replace(density, kind="family", text=f"wrong family or shape: {density.text}"),)
        )
    if claimed.discrete or not np.isfinite(claimed_var + noise):
        return Explanation(tuple(findings))
    scale = np.sqrt((noise + spread) * (1 - 2 / df))
    family = stats.norm if np.isinf(df) else partial(stats.t, df)
    shaped = is_frozen(law.dist) and law.dist.dist.name in ("norm", "t")
    repaired = recognise(family(mean, scale), (), False) if shaped else None
    return Explanation(tuple(findings), repaired, claimed, found.label)


def _is_normal(claim: "Predictive", points: Points, moments: Sequence[Array]) -> bool:
    """Whether the likelihood is normal with a known variance, so that nothing calls for a t."""
    mean, variance = (np.broadcast_to(m[0], claim.rows) for m in moments)
    peak = claim.likelihood.logpdf(take(points, slice(1)), mean)[0]
    known = np.allclose(moments[1], moments[1][:1], rtol=1e-9, atol=0)
    return known and np.allclose(peak, -np.log(2 * np.pi * variance) / 2)


def variance_finding(
    label: str,
    claimed: float,
    noise: float,
    spread: float,
    df: float,
    error: float,
    is_normal: bool,
) -> Finding:
    """Var y* = E Var(y* | θ) + Var E(y* | θ): the noise, and the parameters' uncertainty."""
    right, k = noise + spread, 1 - 2 / df  # a t's squared scale is k times its variance
    slips = {
        f"it lacks the parameters' uncertainty, {number(spread, 4)}, and is the noise alone": noise,
        f"it lacks the noise, {number(noise, 4)}, and is the parameters' uncertainty alone": spread,
        "a variance passed as an sd": (right * k) ** 2 / k,
        "a square root taken twice": np.sqrt(right * k) / k,
    }
    if not is_normal:
        slips["a t's squared scale taken for its variance"] = right * k
        slips["a t's sd passed as its scale"] = right / k
    misses = {text: abs(np.log(claimed / value)) for text, value in slips.items()}
    relation: str | None = min(misses, key=lambda text: np.nan_to_num(misses[text], nan=np.inf))
    allowed = 0.1 if slips[str(relation)] == spread else min(0.1, error / right + 1e-9)
    if not misses[str(relation)] <= min(allowed, 0.3 * abs(np.log(claimed / right))):
        relation = None
    found = slip(f"the variance of {label}", claimed, right, {}, np.inf, about=True)
    if relation is None:
        return replace(found, parameter="variance")
    is_, should = told_apart(claimed, right, 4)
    text = f"the variance of {label} is {is_}, should be about {should}: {relation}"
    kind: Any = "dropped term" if relation.startswith("it lacks") else "parameter"
    return Finding(kind, text, "variance", float(claimed), float(right), relation)
