"""The one factor whose term a claim leaves out, or takes at the wrong size."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from conjugacy.harness.exact import listed, overlap
from conjugacy.harness.explain.mismatch import Mismatch, Natural
from conjugacy.harness.findings import Finding

_LEFT_OUT, _INVERTED = "left out", "inverted"
# What the claim may have multiplied a term by.
_MULTIPLES = {
    _LEFT_OUT: 0,
    "twice too large": 2,
    "only half its size": 0.5,
    "of the wrong sign": -1,
}
_SPREADS = ("precision", "rate", "scale", "inverse_scale")  # often taken for their inverses
_NOISE = 1e-9  # of a fitted parameter, relative to its terms
_SHARP = 100  # how many times the noise a difference must be, for a match not to be chance

type Causes = Mapping[tuple[str, str], tuple[str, ...]]
"""For a factor and a slip in its term, the parameters in which that would explain the claim."""


def term_finding(m: Mismatch) -> Finding | None:
    """Only a cause that explains the whole miss, has no rival, and holds elsewhere too."""
    if len(m.view.scopes) < 2:  # the only factor is no news
        return None
    causes, prior = _causes(m, sharp=True), _is_the_prior(m)
    if m.can_vary and (causes or prior):
        there = _causes(m.elsewhere, sharp=False) if m.elsewhere else {}
        causes = {cause: found for cause, found in causes.items() if cause in there}
        prior = prior and m.elsewhere is not None and _is_the_prior(m.elsewhere)
    if prior:
        return _prior_finding(m)
    if len({factor for factor, _ in causes}) != 1:
        return None
    (factor, slip), parameters = next(iter(causes.items()))
    if slip != _LEFT_OUT and not m.can_vary and _is_off_by_a_count(m, parameters):
        return None  # half of a prior's shape of 2 is also the commonest slip of all
    if factor not in m.along.density.scopes:  # several factors that have a term only together
        return None
    parameter = parameters[0] if len(parameters) == 1 else None
    term = m.formula.term(parameter or "logits", factor) if m.formula else None
    shown = term.text if term and term.is_symbolic else None
    subject = listed(parameters) or ("the log probability" if m.law.discrete else "the log density")
    if slip != _LEFT_OUT:
        text = f"the term from `{factor}` is {slip} in {subject}"
        text += f", where it should be {shown}" if shown else ""
    else:
        text = f"{subject} lack{'s' * (len(parameters) < 2)} the term from `{factor}`"
        text += f", {shown}" if shown else ", which is the prior" * (factor == m.along.name)
    return Finding("factor", text, parameter, relation=slip, factor=factor)


def _is_off_by_a_count(m: Mismatch, parameters: tuple[str, ...]) -> bool:
    if not m.claimed or len(parameters) != 1:
        return False
    gap = np.abs(m.claimed[parameters[0]] - m.natural[parameters[0]])
    return any(np.allclose(gap, step, rtol=1e-6) for step in (0.5, 1))


def _prior_finding(m: Mismatch) -> Finding:
    others = [factor for factor in m.view.scopes if factor != m.along.name]
    observed = [factor for factor in others if factor in m.along.density.observed]
    quoted = listed([f"`{factor}`" for factor in others])
    lost = f"the terms from {quoted} are" if len(others) > 1 else f"the term from {quoted} is"
    data = observed and (observed == others or not m.statement.given)
    text = f"this is the prior: {'the data are' if data else lost} left out"
    if len(blamed := observed if data else others) > 1:
        return Finding("dropped term", text, relation=_LEFT_OUT)
    return Finding("factor", text, relation=_LEFT_OUT, factor=blamed[0])


def _is_the_prior(m: Mismatch) -> bool:
    factors, logq, rounding = m.readings
    if m.along.name not in factors or len(factors) < 2 or len(logq) < 2:
        return False
    seen = not overlap(logq - sum(factors.values()), _SHARP * rounding)
    if not (seen and overlap(logq - factors[m.along.name], rounding)):
        return False
    # A claim that takes a bound from the data has not left them out.
    prior = m.view.factors({m.along.name: m.values}, [m.along.name])[m.along.name]
    near = prior > factors[m.along.name].min()
    return bool(np.all(m.law.logpdf(m.values[near]) > -np.inf)) if near.any() else True


def _causes(m: Mismatch, sharp: bool) -> Causes:
    """With `sharp`, the claim must also differ enough from the model to exclude chance."""
    in_parameters = dict(_in_parameters(m, m.claimed, sharp)) if m.claimed else {}
    return in_parameters or dict.fromkeys(_in_log_density(m, sharp), ())


def _in_parameters(
    m: Mismatch, claimed: Natural, sharp: bool
) -> Iterator[tuple[tuple[str, str], tuple[str, ...]]]:
    units = {k: np.max(sum(np.abs(term[k]) for term in m.terms.values())) for k in m.natural}
    gaps = {k: claimed[k] - m.natural[k] for k in m.natural}
    if "shift" in units:
        units["shift"] += np.sqrt(units["precision"])
        # A claim with the right mean has a wrong shift only through its precision.
        if np.allclose(
            _mean(claimed),
            _mean(m.natural),
            0,
            _NOISE * _SHARP * units["shift"] / units["precision"],
        ):
            del gaps["shift"]
    sizes = {k: np.max(np.abs(gap)) / units[k] for k, gap in gaps.items()}
    noise = max(_NOISE, 1e-6 * max(sizes.values()), 10 * m.along.density.data_epsilon)
    off = tuple(k for k, size in sizes.items() if size > noise)
    if sharp and max(sizes.values()) < _SHARP * noise:
        return
    for factor, term in m.terms.items():
        slips = {slip: {k: times * term[k] for k in gaps} for slip, times in _MULTIPLES.items()}
        slips[_INVERTED] = {k: _inverse(term[k], m) if k in _SPREADS else term[k] for k in gaps}
        for slip, taken in slips.items():
            fits = {k: np.allclose(gaps[k], taken[k] - term[k], 0, noise * units[k]) for k in gaps}
            if all(fits[k] for k in off) if off else any(fits.values()):
                yield (factor, slip), off


def _inverse(term: Any, m: Mismatch) -> Any:
    if m.family not in ("MultivariateNormal", "Wishart", "InverseWishart"):
        return 1 / term
    try:
        return np.linalg.inv(term)
    except np.linalg.LinAlgError:
        return term * np.nan


def _mean(natural: Natural) -> np.ndarray:
    precision, shift = natural["precision"], np.asarray(natural["shift"])
    if np.ndim(precision) > shift.ndim:
        return np.linalg.solve(precision, shift[..., None])[..., 0]
    return shift / precision


def _in_log_density(m: Mismatch, sharp: bool) -> Iterator[tuple[str, str]]:
    """This needs no family, so it serves for kernels and for labels."""
    factors, logq, rounding = m.readings
    gap = logq - sum(factors.values())
    if sharp and overlap(gap, _SHARP * rounding):
        return
    for factor, values in factors.items():
        for slip, times in _MULTIPLES.items():
            if overlap(gap - (times - 1) * values, rounding):
                yield factor, slip
