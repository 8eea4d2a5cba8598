"""The one factor whose term a claim leaves out, or takes at the wrong size."""

from collections.abc import Iterator, Mapping

import numpy as np

from conjugacy.harness.exact import listed, overlap
from conjugacy.harness.explain.mismatch import Mismatch, Natural
from conjugacy.harness.result import Finding

# What the claim may have multiplied a term by.
_MULTIPLES = {
    0.0: "left out",
    2.0: "twice too large",
    0.5: "only half its size",
    -1.0: "of the wrong sign",
}
_NOISE = 1e-9  # of a fitted parameter, relative to its terms
_SHARP = 100  # how many times the noise a difference must be, for a match not to be chance

type Causes = Mapping[tuple[str, float], tuple[str, ...]]
"""For a factor and a multiple of its term, the parameters in which that would explain the claim."""


def term_finding(m: Mismatch) -> Finding | None:
    """Only a cause that explains the whole miss, has no rival, and holds elsewhere too."""
    causes, prior = _causes(m, sharp=True), _is_the_prior(m)
    if m.can_vary and (causes or prior):
        there = _causes(m.elsewhere, sharp=False) if m.elsewhere else {}
        causes = {cause: found for cause, found in causes.items() if cause in there}
        prior = prior and m.elsewhere is not None and _is_the_prior(m.elsewhere)
    if prior:
        return _prior_finding(m)
    if len(causes) != 1:
        return None
    (((factor, multiple), parameters),) = causes.items()
    if factor not in m.along.density.scopes:  # several factors that have a term only together
        return None
    parameter = parameters[0] if len(parameters) == 1 else None
    term = m.formula.term(parameter or "logits", factor) if m.formula else None
    shown = term.text if term and term.is_symbolic else None
    subject = listed(parameters) or ("the log probability" if m.law.discrete else "the log density")
    if multiple:
        text = f"the term from `{factor}` is {_MULTIPLES[multiple]} in {subject}"
        text += f", where it should be {shown}" if shown else ""
    else:
        text = f"{subject} lack{'s' * (len(parameters) < 2)} the term from `{factor}`"
        text += f", {shown}" if shown else ", which is the prior" * (factor == m.along.name)
    return Finding("factor", text, parameter, relation=_MULTIPLES[multiple], factor=factor)


def _prior_finding(m: Mismatch) -> Finding:
    others = [factor for factor in m.view.scopes if factor != m.along.name]
    observed = [factor for factor in others if factor in m.along.density.observed]
    quoted = listed([f"`{factor}`" for factor in others])
    lost = f"the terms from {quoted} are" if len(others) > 1 else f"the term from {quoted} is"
    data = observed and (observed == others or not m.statement.given)
    text = f"this is the prior: {'the data are' if data else lost} left out"
    if len(blamed := observed if data else others) > 1:
        return Finding("dropped term", text, relation=_MULTIPLES[0])
    return Finding("factor", text, relation=_MULTIPLES[0], factor=blamed[0])


def _is_the_prior(m: Mismatch) -> bool:
    factors, logq, rounding = m.readings
    if m.along.name not in factors or len(factors) < 2 or len(logq) < 2:
        return False
    seen = not overlap(logq - sum(factors.values()), _SHARP * rounding)
    return seen and overlap(logq - factors[m.along.name], rounding)


def _causes(m: Mismatch, sharp: bool) -> Causes:
    """With `sharp`, the claim must also differ enough from the model to exclude chance."""
    in_parameters = dict(_in_parameters(m, m.claimed, sharp)) if m.claimed else {}
    return in_parameters or dict.fromkeys(_in_log_density(m, sharp), ())


def _in_parameters(
    m: Mismatch, claimed: Natural, sharp: bool
) -> Iterator[tuple[tuple[str, float], tuple[str, ...]]]:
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
        for multiple in _MULTIPLES:
            fits = [
                np.allclose(gaps[k], (multiple - 1) * term[k], 0, noise * units[k]) for k in gaps
            ]
            wanted = [fit for fit, k in zip(fits, gaps, strict=True) if k in off]
            if all(wanted) if off else any(fits):
                yield (factor, multiple), off


def _mean(natural: Natural) -> np.ndarray:
    precision, shift = natural["precision"], np.asarray(natural["shift"])
    if np.ndim(precision) > shift.ndim:
        return np.linalg.solve(precision, shift[..., None])[..., 0]
    return shift / precision


def _in_log_density(m: Mismatch, sharp: bool) -> Iterator[tuple[str, float]]:
    """This needs no family, so it serves for kernels and for labels."""
    factors, logq, rounding = m.readings
    gap = logq - sum(factors.values())
    if sharp and overlap(gap, _SHARP * rounding):
        return
    for factor, values in factors.items():
        for multiple in _MULTIPLES:
            if overlap(gap - (multiple - 1) * values, rounding):
                yield factor, multiple
