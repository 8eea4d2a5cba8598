"""A conditional's terms as expressions, each kept only if its value is the fitted number."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from conjugacy.harness.density import Density, take
from conjugacy.harness.derive.conditionals import Conditional
from conjugacy.harness.derive.formulas.statistics import Statistic, coefficients
from conjugacy.harness.symbols import UNREADABLE, Expr, algebra, arrays, matrices

_STATES_COMPARED = 8

# Each natural parameter is a multiple of the coefficient of one statistic.
_NORMAL: dict[str, tuple[Statistic, float]] = {"precision": (2, -2), "shift": (1, 1)}
_NATURAL: dict[str, dict[str, tuple[Statistic, float]]] = {
    "Normal": _NORMAL,
    "TruncatedNormal": _NORMAL,
    "MultivariateNormal": _NORMAL,
    "LogNormal": {"precision": ("log²", -2), "shift": ("log", 1)},
    "Gamma": {"shape": ("log", 1), "rate": (1, -1)},
    "InverseGamma": {"shape": ("log", -1), "scale": (-1, -1)},
    "GeneralisedInverseGaussian": {"p": ("log", 1), "a": (1, -2), "b": (-1, -2)},
    "Beta": {"a": ("log", 1), "b": ("log(1 − x)", 1)},
    "Dirichlet": {"concentration": ("log", 1)},
    "Wishart": {"df": ("log det", 2), "inverse_scale": (1, -2)},
    "InverseWishart": {"df": ("log det", -2), "scale": ("inverse", -2)},
    "VonMises": {"cos": ("cos", 1), "sin": ("sin", 1)},
    "Pareto": {"shape": ("log", -1)},
    "Poisson": {"log_rate": (1, 1)},
}


@dataclass(frozen=True)
class Written:
    """One factor's term: a formula, or else its numbers."""

    factor: str
    expression: Expr
    is_symbolic: bool = True


def _numbers(factor: str, values: Any) -> Written:
    return Written(factor, arrays.constant(values), is_symbolic=False)


class TermWriter:
    """`found` holds at `point`, and describes the part `site` of its variable."""

    def __init__(
        self, density: Density, found: Conditional, point: Mapping[str, Any], site: tuple[int, ...]
    ) -> None:
        self.density, self.found, self.point, self.site = density, found, point, site
        self.x = algebra.variable(found.name, density.shapes[found.name])
        self.tolerance = max(1e-6, 1e3 * density.epsilon)
        self.parts: dict[str, Sequence[Expr]] = {}
        self.collected: dict[str, Mapping[Statistic, list[Expr]]] = {}
        for label in found.terms:
            factors = [label] if label in density.scopes else label.split(" + ")
            each = [density.written(factor) for factor in factors if factor in density.scopes]
            self.parts[label] = [part for parts in each for part in parts or ()]
            self.collected[label] = {}
            with suppress(*UNREADABLE):
                self.collected[label] = coefficients(self.parts[label], self.x, label)

    def term(self, parameter: str, factor: str) -> Written | None:
        """None if the factor adds nothing to the parameter."""
        if parameter == "logits":
            return self._log_probability(factor)
        fitted = self.found.terms[factor][parameter]
        whole = np.max(sum(np.abs(term[parameter]) for term in self.found.terms.values()))
        if parameter == "shift":
            whole += np.sqrt(np.max(np.abs(self.found.natural["precision"])))
        elif parameter in ("cos", "sin"):
            whole += np.max(self.found.parameters["kappa"])
        noise = 1e-4 * self.tolerance * whole
        with suppress(*UNREADABLE):
            e = self._coefficient(parameter, factor)
            if self._equals(e, fitted, noise):
                return None if e == algebra.ZERO else Written(factor, e)
        return _numbers(factor, fitted) if np.max(np.abs(fitted)) > noise else None

    def _coefficient(self, parameter: str, factor: str) -> Expr:
        statistic, multiple = _NATURAL[str(self.found.family)][parameter]
        collected, power = self.collected[factor], self.found.power
        if isinstance(statistic, str):
            multiple /= power
        else:
            statistic *= power
        terms = list(collected.get(statistic, ()))
        if self.found.family == "MultivariateNormal" and parameter == "precision":
            shape = self.x.shape if self.found.units or self.site else (math.prod(self.x.shape),)
            flat = (arrays.reshape(arrays.spread(t, self.x.shape), shape) for t in terms)
            terms = list(map(matrices.diagonal, flat))
        if statistic == 2 and power == 1:
            terms += collected.get("xᵀMx", ())
        # The prior's own term also holds the 1 of x^(a − 1), or its like for a matrix.
        if factor == next(iter(self.found.terms)) and statistic in ("log", "log(1 − x)", "log det"):
            offset = (self.x.shape[-1] + 1) / 2 if statistic == "log det" else 1
            terms = [*(part for term in terms for part in _opened(term)), algebra.number(offset)]
        return algebra.add(*(multiple * term for term in terms))

    def _value(self, e: Expr, point: Mapping[str, Any]) -> Any:
        named = {part.detail[0] for part in e.walk() if part.op == "variable"} - {
            *self.density.free
        }
        if named:
            one = {name: np.asarray(point[name])[None] for name in self.density.free}
            point = take(self.density.with_deterministics(one, named), 0)
        return np.asarray(e.value(point), float)

    def _equals(self, e: Expr, fitted: Any, noise: float) -> bool:
        if self.x.reads & e.reads and not any(part.op == "jacobian" for part in e.walk()):
            return False
        value, shape = self._value(e, self.point), np.shape(fitted)
        if self.site:
            value = np.broadcast_to(value, (*self.x.shape[: len(self.site)], *shape))[self.site]
        if value.size != math.prod(shape):
            flattened = math.prod(shape) == math.prod(self.x.shape) and not self.site
            value = np.broadcast_to(value, self.x.shape if flattened else shape)
        return bool(np.allclose(value.reshape(shape), fitted, self.tolerance, noise))

    def _log_probability(self, factor: str) -> Written | None:
        """A finite variable's term is its factor's log density, as a function of the state."""
        logits = self.found.terms[factor]["logits"]
        # One that reads other sites or variables may be flat only at their present values.
        tied = len(self.density.scopes[factor]) > 1 or (self.site and factor != self.found.name)
        if not tied and np.all(np.ptp(logits, axis=-1) <= 1e-12):
            return None
        # A site's term is one entry of an array, unless other entries read the site too.
        for shape in (self.x.shape, ()) if self.site else (self.found.units,):
            with suppress(*UNREADABLE):
                e = algebra.add(
                    *(
                        arrays.reduced(term, part.shape, shape)
                        for part in self.parts[factor]
                        for term in algebra.terms(arrays.bare(part))
                        if self.x.reads & term.reads and term.op != "ordered"
                    )
                )
                if self._gives_logits(e, shape, logits):
                    return Written(factor, e)
        return _numbers(factor, logits)

    def _gives_logits(self, e: Expr, shape: tuple[int, ...], logits: Any) -> bool:
        """Up to a constant for each unit, at states from the likeliest to the least likely."""
        states = self.found.states
        likeliest = np.argsort(-np.reshape(logits, (-1, len(states))).min(axis=0))
        chosen = likeliest[np.linspace(0, len(states) - 1, _STATES_COMPARED).astype(int)]
        values = np.stack([self._at_state(e, states[i], shape) for i in chosen], axis=-1)
        fitted = logits[..., chosen]
        possible = np.isfinite(fitted)
        gap = np.where(possible, values - fitted, np.nan)
        width = np.fmax.reduce(gap, axis=-1) - np.fmin.reduce(gap, axis=-1)
        allowed = 1e-2 * self.tolerance * (1 + np.abs(fitted[possible]).max())
        return bool((np.isfinite(values) == possible).all() and (width <= allowed).all())

    def _at_state(self, e: Expr, state: Any, shape: tuple[int, ...]) -> Any:
        x = np.array(self.point[self.found.name])
        x[self.site] = state
        value = np.broadcast_to(self._value(e, {**self.point, self.found.name: x}), shape)
        return value[self.site[: len(shape)]]

    def bound(self, parameter: str) -> tuple[Written, list[Written]]:
        """An end of the support, and the limits that the factors put on it."""
        side, combined = ("upper", "min") if parameter == "upper" else ("lower", "max")
        fitted = self.found.parameters[parameter]
        ends = [Written(f, e) for f, found in self.collected.items() for e in found.get(side, ())]
        with suppress(*UNREADABLE):
            e = reduce(partial(algebra.call, combined), [end.expression for end in ends])
            if self._equals(e, fitted, 0.0):
                return Written("", e), ends
        fixed = not self.found.given or np.isinf(fitted).all()
        return Written("", arrays.constant(fitted), fixed), []


def _opened(e: Expr) -> Iterator[Expr]:
    """The terms of a sum, also through a number in front of it."""
    coefficient, parts = algebra.factors(e)
    if [part.op for part in parts] == ["add"]:
        yield from (coefficient * term for term in parts[0].args)
    else:
        yield e
