"""A model's log density at natural values, factor by factor, and programs of it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pytensor
import pytensor.scalar as ps
import pytensor.tensor as pt
from pymc.logprob.basic import conditional_logp
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.graph import Apply, FunctionGraph, Variable, ancestors
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import toposort
from pytensor.tensor.basic import Alloc
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.linalg import Cholesky
from pytensor.tensor.math import Sum

from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.programs import Program
from conjugacy.harness.density.pymc.widening import widened


def terms(graph: ModelGraph) -> dict[str, Variable]:
    """log p(θ, y), as a term for each variable and Potential."""

    def build() -> dict[str, Variable]:
        variables = graph.free + graph.observed
        values = [graph.natural[rv] for rv in variables]
        # Widened first, since deriving a density already folds constants.
        logps = conditional_logp(dict(zip(widened(variables), values, strict=True)), warn_rvs=False)
        found = [logps[value] for value in values]
        for i, rv in enumerate(graph.free):
            if rv.name in graph.unnormalised:  # an ordering, say, is a part of the prior
                found[i] = pt.switch(_reachable(graph, [rv]), found[i], -np.inf)
        found = stabilised(graph.adopted(found + graph.at_values(graph.potentials)))
        return dict(zip(graph.factor_names, found, strict=True))

    return graph.once("terms", build)


def scopes(graph: ModelGraph) -> Mapping[str, frozenset[str]]:
    """For each factor, the free variables that it reads."""

    def build() -> dict[str, frozenset[str]]:
        names = {graph.natural[rv]: rv.name for rv in graph.free}
        return {
            factor: frozenset(names[v] for v in ancestors([term]) if v in names)
            for factor, term in terms(graph).items()
        }

    return graph.once("scopes", build)


def factors(graph: ModelGraph, names: tuple[str, ...]) -> Program:
    """→ the log densities of these factors, component by component."""
    return graph.once(("factors", names), lambda: graph.program([terms(graph)[n] for n in names]))


def density(graph: ModelGraph, rounding: bool, along: str | None = None) -> Program:
    """→ log p(θ, y), or its factors that read `along`; with `rounding`, their magnitude too."""
    names = tuple(f for f, scope in scopes(graph).items() if along is None or along in scope)

    def build() -> Program:
        summed = total([terms(graph)[name] for name in names])
        reachable = graph.once("reachable", lambda: _reachable(graph, graph.free))
        logp = pt.switch(reachable, summed, -np.inf)
        return graph.program([logp, _magnitude(summed)] if rounding else [logp])

    return graph.once(("density", rounding, names), build)


def gradient(graph: ModelGraph, names: tuple[str, ...], factor: str | None) -> Program | None:
    """→ the slopes of log p, or of one factor, along these variables, if it has any."""

    def build() -> Program | None:
        slopes = _slopes(graph, names, factor)
        return graph.program(slopes) if slopes else None

    return graph.once(("natural gradient", names, factor), build)


def has_gradient(graph: ModelGraph) -> bool:
    """Whether there is one along all the continuous variables."""
    return bool(_slopes(graph, tuple(rv.name for rv in graph.free if "float" in rv.dtype)))


def _slopes(
    graph: ModelGraph, names: tuple[str, ...], factor: str | None = None
) -> list[Variable] | None:
    def build() -> list[Variable] | None:
        read = [f for f, scope in scopes(graph).items() if scope & set(names)]
        logp = total([terms(graph)[f] for f in ([factor] if factor else read)])
        values = {rv.name: graph.natural[rv] for rv in graph.free}
        try:
            return list(
                pytensor.grad(logp, [values[n] for n in names], disconnected_inputs="ignore")
            )
        except (NotImplementedError, TypeError, ValueError, RecursionError):
            return None

    return graph.once(("slopes", names, factor), build)


def factorised(graph: ModelGraph) -> Program | None:
    """→ the matrices whose Cholesky factors the log density takes, if there are any."""

    def build() -> Program | None:
        nodes = toposort(terms(graph).values())
        found = [n for n in nodes if isinstance(getattr(n.op, "core_op", n.op), Cholesky)]
        return graph.program([node.inputs[0] for node in found]) if found else None

    return graph.once("factorised", build)


def total(terms: Sequence[Variable]) -> Variable:
    return pt.add(*(term.sum() for term in terms), pt.constant(np.float64(0)))


def stabilised(graphs: Sequence[Variable]) -> list[Variable]:
    """Log densities that are −inf for invalid parameters, and keep their digits in the tails."""
    graph = FunctionGraph(outputs=widened(graphs), clone=True, copy_inputs=False)
    in2out(local_check_parameter_to_ninf_switch).rewrite(graph)
    in2out(_survival).rewrite(graph)
    saturating = (ps.Exp, ps.Sigmoid, ps.Erf, ps.Erfc)
    if any(
        isinstance(getattr(node.op, "scalar_op", None), saturating) or "Softmax" in str(node.op)
        for node in graph.apply_nodes
    ):
        rewrite_graph(graph, include=("canonicalize", "stabilize"))
    return list(graph.outputs)


@node_rewriter([Elemwise])
def _survival(graph: FunctionGraph, node: Apply) -> list[Variable] | None:
    """A censored wait has log(1 − (1 − eᵘ)), which would underflow where u itself does not."""

    def complement(v: Variable) -> Variable | None:
        if v.owner is None:
            return None
        op, args = v.owner.op, v.owner.inputs
        scalar = getattr(op, "scalar_op", None)
        if isinstance(scalar, ps.Log1mexp):
            return args[0]
        if isinstance(op, Alloc) and (inner := complement(args[0])) is not None:
            return op(inner, *args[1:])
        if isinstance(scalar, ps.Switch):
            found = [(branch, complement(branch)) for branch in args[1:]]
            if any(inner is not None for _, inner in found):
                return op(args[0], *(pt.log1mexp(b) if c is None else c for b, c in found))
        return None

    new = complement(node.inputs[0]) if isinstance(node.op.scalar_op, ps.Log1mexp) else None
    return [new] if new is not None and new.type == node.out.type else None


def _reachable(graph: ModelGraph, variables: Sequence[Variable]) -> Variable:
    """Whether θ lies in the range of every transform: ordered, summing to 1, and so on."""
    tests = [pt.constant(True)]
    for rv in variables:
        if (transform := graph.transforms[rv]) is None:
            continue
        image = transform.forward(rv, *rv.owner.inputs)
        tests.append(~pt.isnan(image).any())
        if transform.ndim_supp:
            error = abs(transform.backward(image, *rv.owner.inputs) - rv).max()
            tests.append(~(error > 1e-7 * abs(rv).max()))
    return pt.stack(graph.at_values(tests)).all()


_LOGS = ps.Log | ps.Log1p


def _magnitude(x: Variable) -> Variable:
    """Σ|terms| of `x` with its sums and products multiplied out; rounding is about ε times it."""
    known: dict[Variable, Variable] = {}

    def of(v: Variable) -> Variable:
        return known[v] if v in known else known.setdefault(v, pt.abs(v))

    def expands(v: Variable) -> bool:
        op = v.owner.op if v.owner else None
        if isinstance(op, Elemwise):
            return isinstance(op.scalar_op, ps.Add | ps.Sub | ps.Neg | ps.Switch | ps.Mul | _LOGS)
        return isinstance(op, Sum | DimShuffle)

    for node in toposort([x], blockers=[v for v in ancestors([x]) if not expands(v)]):
        scalar, args = getattr(node.op, "scalar_op", None), node.inputs
        if isinstance(node.op, Sum | DimShuffle) or isinstance(scalar, ps.Mul):
            known[node.out] = node.op(*map(of, args))
        elif isinstance(scalar, _LOGS):  # δ log u = δu / u, which is large in log(1 − p)
            u = 1 + args[0] if isinstance(scalar, ps.Log1p) else args[0]
            known[node.out] = pt.abs(node.out) + pt.switch(u > 0, of(args[0]) / u, 0)
        elif isinstance(scalar, ps.Switch):
            known[node.out] = node.op(args[0], *map(of, args[1:]))
        else:
            known[node.out] = pt.add(*map(of, args)) if len(args) > 1 else of(args[0])
    return of(x)
