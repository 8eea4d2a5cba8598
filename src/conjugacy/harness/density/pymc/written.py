"""Each factor's log density as a textbook writes it, in the model's own names."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from pytensor.graph import Variable

from conjugacy.harness.density.pymc import terms
from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.translation import Translator
from conjugacy.harness.symbols import UNREADABLE, Expr, algebra, arrays, matrices

log, call, ordered, bare = algebra.log, algebra.call, algebra.ordered, arrays.bare
inverse, log_det, matmul, transpose = (
    matrices.inverse,
    matrices.log_det,
    matrices.matmul,
    matrices.transpose,
)


def _normal(x: Expr, mean: Expr, sd: Expr) -> Expr:
    return -log(sd) - (x - mean) ** 2 / (2 * sd**2)


def _successes(yes: Expr | float, no: Expr, p: Expr) -> Expr:
    return yes * log(p) + no * log(1 - p)


def _log_beta(a: Expr, b: Expr) -> Expr:
    return call("log Γ", a) + call("log Γ", b) - call("log Γ", a + b)


def _urn(x: Expr, items: Expr, marked: Expr, draws: Expr) -> Expr:
    seen, others = arrays.total(x), arrays.total(draws - x)
    return call("log C", marked, seen) + call("log C", items - marked, others)


# By the name of PyMC's operation, with its parameters in its order; plain numbers are left out.
_SCALARS: dict[str, Callable[..., Expr]] = {
    "flat": lambda x: algebra.ZERO,
    "half_flat": lambda x: algebra.ZERO,
    "normal": _normal,
    "halfnormal": lambda x, low, sd: _normal(x, low, sd) + ordered(low, x),
    "truncated_normal": lambda x, mean, sd, low, high: (
        _normal(x, mean, sd) + ordered(low, x) + ordered(x, high)
    ),
    "lognormal": lambda x, mean, sd: _normal(log(x), mean, sd) - log(x),
    "gamma": lambda x, a, s: (a - 1) * log(x) - x / s - a * log(s) - call("log Γ", a),
    "invgamma": lambda x, a, s: -(a + 1) * log(x) - s / x + a * log(s) - call("log Γ", a),
    "exponential": lambda x, s: -log(s) - x / s,
    "weibull": lambda x, k, s: log(k) + (k - 1) * log(x) - k * log(s) - (x / s) ** k,
    "laplace": lambda x, centre, s: -log(s) - call("abs", x - centre) / s,
    "pareto": lambda x, a, low: log(a) - a * log(x / low) - log(x) + ordered(low, x),
    "wald": lambda x, mean, lam, _: (
        log(lam) / 2 - 1.5 * log(x) - lam * (x - mean) ** 2 / (2 * mean**2 * x)
    ),
    "uniform": lambda x, low, high: -log(high - low) + ordered(low, x) + ordered(x, high),
    "vonmises": lambda x, mean, kappa: kappa * call("cos", x - mean),
    "beta": lambda x, a, b: _successes(a - 1, b - 1, x) - _log_beta(a, b),
    "bernoulli": lambda x, p: _successes(x, 1 - x, p),
    "binomial": lambda x, n, p: call("log C", n, x) + _successes(x, n - x, p),
    "geometric": lambda x, p: _successes(1, x - 1, p),
    "negative_binomial": lambda x, n, p: call("log C", x + n - 1, x) + _successes(n, x, p),
    "beta_binomial": lambda x, n, a, b: (
        call("log C", n, x) + call("log Γ", x + a) + call("log Γ", n - x + b)
    ),
    "hypergeometric": lambda x, good, bad, n: (
        call("log C", good, x) + call("log C", bad, n - x) - call("log C", good + bad, n)
    ),
    "poisson": lambda x, mean: x * log(mean) - mean - call("log Γ", x + 1),
    "discrete_uniform": lambda x, low, high: -log(high - low + 1),
    "categorical": lambda x, p: log(arrays.pick(p, x)),
    "dirichlet": lambda x, a: (a - 1) * log(x),
    "multinomial": lambda x, n, p: x * log(p),
}


def _normal_rows(deviation: Expr, precision: Expr, weight: Expr = algebra.ONE) -> list[Expr]:
    squares = weight * matrices.quadratic(deviation, precision)
    rows = np.broadcast_shapes(deviation.shape[:-1], squares.shape)
    return [arrays.spread(log_det(precision) / 2 - squares / 2, rows)]


def _matrix_normal(deviation: Expr, between_rows: Expr, between_columns: Expr) -> list[Expr]:
    """From the two precision matrices."""
    rows, columns = map(algebra.count, deviation.shape)
    squares = matmul(transpose(deviation), matmul(between_rows, deviation))
    spread = rows * log_det(between_columns) + columns * log_det(between_rows)
    return [spread / 2, -matrices.trace(squares, between_columns) / 2]


def _wishart(x: Expr, df: Expr, matrix: Expr, sign: int) -> list[Expr]:
    """`matrix` is the inverse scale; or, with the sign −1 of an inverse Wishart, the scale."""
    shape = (sign * df - (x.shape[-1] + 1)) * log_det(x) + df * log_det(matrix)
    fit = matrices.trace(matrix, x if sign > 0 else inverse(x))
    return [arrays.spread(shape / 2 - fit / 2, x.shape[:-2])]


def _square(root: Expr) -> Expr:
    return matmul(root, transpose(root))


def _markov_chain(x: Expr, p: Expr, start: Expr) -> list[Expr]:
    path = arrays.joined([arrays.reshape(start, (1,)), x], 0)
    before = arrays.index(path, ((None, -1, None),), [])
    return [log(arrays.index(p, (None, None), [before, x]))]


# These give arrays that all add up to the log density. From "real_wishart" on, the operations are
# those of the catalog's models.
_ARRAYS: dict[str, Callable[..., list[Expr]]] = {
    "multivariate_normal": lambda x, mean, cov: _normal_rows(x - mean, inverse(cov)),
    "matrixnormal": lambda x, mean, rows, columns: _matrix_normal(
        x - mean, inverse(_square(rows)), inverse(_square(columns))
    ),
    "wishart": lambda x, df, root: _wishart(x, df, inverse(_square(root)), 1),
    "real_wishart": lambda x, df, scale: _wishart(x, df, inverse(scale), 1),
    "inverse_wishart": lambda x, df, root: _wishart(x, df, _square(transpose(root)), -1),
    "root_normal": lambda x, mean, root: _normal_rows(x - mean, _square(transpose(root))),
    "root_matrix_normal": lambda x, mean, root, cov: _matrix_normal(
        x - mean, _square(transpose(root)), inverse(cov)
    ),
    "normal_rows": lambda x, mean, cov, weight: _normal_rows(x - mean, inverse(cov), weight),
    "markov_chain": _markov_chain,
    "urn_draws": lambda *args: [_urn(*args)],
}


def written(graph: ModelGraph, translate: Translator, factor: str) -> Sequence[Expr] | None:
    """Arrays whose entries add up to the factor's log density; None if it cannot be written."""
    source = (graph.free + graph.observed + graph.potentials)[graph.factor_names.index(factor)]
    with suppress(*UNREADABLE):
        if source in graph.potentials:
            return [translate(source)]
        return list(_of_variable(source, translate(source), translate))
    with suppress(*UNREADABLE):  # a distribution of the user's own, or a rare one
        return [translate(terms.terms(graph)[factor])]
    return None


def _of_variable(rv: Variable, x: Expr, translate: Translator) -> Iterator[Expr]:
    op, inputs = rv.owner.op, rv.owner.inputs
    match type(op).__name__:
        case "RandomWalkRV":
            yield from _of_variable(inputs[0], _steps(x, None, 1), translate)
            yield from _of_variable(inputs[1], _steps(x, 1, None) - _steps(x, None, -1), translate)
        case "AutoRegressiveRV":
            yield from _autoregression(x, op, inputs, translate)
        case "CensoredRV" if inputs[0].owner.op.name == "exponential":
            (scale,), limit = _parameters(inputs[0], translate), bare(translate(inputs[2]))
            yield arrays.spread(-algebra.compare("<", x, limit) * log(scale) - x / scale, x.shape)
        case _ if op.name in _ARRAYS:
            yield from _ARRAYS[op.name](x, *_parameters(rv, translate))
        case _:
            yield arrays.spread(_SCALARS[op.name](x, *_parameters(rv, translate)), x.shape)


def _parameters(rv: Variable, translate: Translator) -> list[Expr]:
    return [bare(translate(v)) for v in rv.owner.op.dist_params(rv.owner)]


def _steps(x: Expr, start: int | None, stop: int | None) -> Expr:
    """Some of the steps of a series, whose last axis is time."""
    return arrays.index(x, (*[arrays.WHOLE_AXIS] * (len(x.shape) - 1), (start, stop, None)), [])


def _autoregression(
    x: Expr, op: Any, inputs: Sequence[Variable], translate: Translator
) -> Iterator[Expr]:
    rho, sd, order = translate(inputs[0]), bare(translate(inputs[1])), op.ar_order
    each = [arrays.index(rho, (None,), [algebra.number(i)]) for i in range(rho.shape[0])]
    lags = [_steps(x, order - lag or None, -lag) for lag in range(1, order + 1)]
    regressors = [algebra.ONE] * op.constant_term + lags
    mean = algebra.add(*(bare(a) * b for a, b in zip(each, regressors, strict=True)))
    yield from _of_variable(inputs[2], _steps(x, None, order), translate)
    yield _normal(_steps(x, order, None), mean, sd)
