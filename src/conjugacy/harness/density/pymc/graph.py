"""What is built once for all models that differ only in their `pm.Data`."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from pymc.initial_point import make_initial_point_expression
from pymc.logprob.basic import conditional_logp
from pymc.logprob.transforms import CircularTransform
from pymc.logprob.utils import replace_rvs_by_values
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Constant, Variable, ancestors
from pytensor.graph.traversal import toposort
from pytensor.tensor.linalg import Cholesky
from pytensor.tensor.random.type import RandomGeneratorType

from conjugacy.harness.density.points import Points
from conjugacy.harness.density.protocol import CELLS_AT_ONCE
from conjugacy.harness.density.pymc.programs import Program, magnitude, stabilised, total
from conjugacy.harness.density.threads import LOCK

_KEPT = 64
_structures: dict[Hashable, "ModelGraph"] = {}


class ModelGraph:
    """A snapshot of a model's graph, and the programs made from it so far."""

    def __init__(self, model: pm.Model, data: Sequence[Variable]) -> None:
        self.data = list(data)
        self.free = list(model.free_RVs)
        self.observed = list(model.observed_RVs)
        self.potentials = list(model.potentials)
        self.deterministics = list(model.deterministics)
        self.transforms = dict(model.rvs_to_transforms)
        self.unconstrained = dict(model.rvs_to_values)
        self.natural = self.unconstrained | {rv: rv.type(name=rv.name) for rv in self.free}
        self.factor_names = [v.name for v in self.free + self.observed + self.potentials]
        self._initial = dict(model.rvs_to_initial_values)
        self._built: dict[Hashable, Any] = {}

    def once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        with LOCK:
            if key not in self._built:
                self._built[key] = build()
            return self._built[key]

    def at_values(self, graphs: Sequence[Variable]) -> list[Variable]:
        """The graphs as functions of the variables' natural values."""
        return replace_rvs_by_values(graphs, rvs_to_values=self.natural) if graphs else []

    def program(self, graphs: Sequence[Variable], *data: Variable) -> Program:
        """A program of the free variables' natural values."""
        return Program(graphs, [self.natural[rv] for rv in self.free], [*self.data, *data])

    def program_of(self, key: Hashable, quantities: Sequence[Variable]) -> Program:
        """A program of quantities that are written in terms of the model's random variables."""
        return self.once(key, lambda: self.program(self.at_values(quantities)))

    def run(self, program: Program, points: Points, data: Sequence[Any], cells: int) -> list[Any]:
        """A program of the free variables, in pieces small enough for the processor's cache."""
        inputs = [np.asarray(points[rv.name], rv.dtype) for rv in self.free]
        step = max(1, CELLS_AT_ONCE // cells)
        pieces = [
            program([x[i : i + step] for x in inputs], data) for i in range(0, len(inputs[0]), step)
        ]
        return [np.concatenate(outputs) for outputs in zip(*pieces, strict=True)]

    def is_circular(self, rv: Variable) -> bool:
        vonmises = isinstance(rv.owner.op, pm.VonMises)
        return vonmises or isinstance(self.transforms.get(rv), CircularTransform)

    @property
    def improper(self) -> list[str]:
        return [rv.name for rv in self.free if isinstance(rv.owner.op, pm.Flat | pm.HalfFlat)]

    @property
    def unnormalised(self) -> list[str]:
        """Whatever may leave the prior's total mass at other than 1."""
        restricted = [
            rv
            for rv in self.free
            if self.transforms[rv] is not None
            and type(self.transforms[rv]) is not type(_default_transform(rv.owner.op, rv))
        ]
        return [v.name for v in self.potentials + restricted]

    def terms(self) -> list[Variable]:
        """log p(θ, y) at natural values, a term for each variable and Potential."""

        def build() -> list[Variable]:
            logps = conditional_logp(self.natural, warn_rvs=False)
            terms = [logps[self.natural[rv]] for rv in self.free + self.observed]
            return stabilised(terms + self.at_values(self.potentials))

        return self.once("terms", build)

    def scopes(self) -> Mapping[str, frozenset[str]]:
        """For each factor, the free variables that it reads."""

        def build() -> dict[str, frozenset[str]]:
            names = {self.natural[rv]: rv.name for rv in self.free}
            read = [frozenset(names[v] for v in ancestors([t]) if v in names) for t in self.terms()]
            return dict(zip(self.factor_names, read, strict=True))

        return self.once("scopes", build)

    def _terms_of(self, factors: Sequence[str]) -> list[Variable]:
        return [self.terms()[self.factor_names.index(name)] for name in factors]

    def factors(self, names: tuple[str, ...]) -> Program:
        """→ the log densities of these factors, component by component."""
        return self.once(("factors", names), lambda: self.program(self._terms_of(names)))

    def density(self, rounding: bool, along: str | None = None) -> Program:
        """→ log p(θ, y), or its factors that read `along`; with `rounding`, their magnitude too."""
        names = tuple(f for f, scope in self.scopes().items() if along is None or along in scope)

        def build() -> Program:
            summed = total(self._terms_of(names))
            logp = pt.switch(self._reachable(), summed, -np.inf)
            return self.program([logp, magnitude(summed, {})] if rounding else [logp])

        return self.once(("density", rounding, names), build)

    def gradient(self, names: tuple[str, ...], factor: str | None = None) -> Program | None:
        """→ ∂ log p / ∂ the natural values of these variables, if there is a gradient."""

        def build() -> Program | None:
            read = [f for f, scope in self.scopes().items() if scope & set(names)]
            logp = total(self._terms_of([factor] if factor else read))
            values = {rv.name: self.natural[rv] for rv in self.free}
            try:
                parts = pytensor.grad(
                    logp, [values[name] for name in names], disconnected_inputs="ignore"
                )
            except (NotImplementedError, pytensor.gradient.NullTypeGradError):
                return None
            return self.program(parts)

        return self.once(("natural gradient", names, factor), build)

    def _reachable(self) -> Variable:
        """Whether θ lies in the range of every transform: ordered, summing to 1, and so on."""
        tests = [pt.constant(True)]
        for rv in self.free:
            if (transform := self.transforms[rv]) is None:
                continue
            image = transform.forward(rv, *rv.owner.inputs)
            tests.append(~pt.isnan(image).any())
            if transform.ndim_supp:
                error = abs(transform.backward(image, *rv.owner.inputs) - rv).max()
                tests.append(~(error > 1e-7 * abs(rv).max()))
        return pt.stack(self.at_values(tests)).all()

    def factorised(self) -> Program | None:
        """→ the matrices whose Cholesky factors the log density takes, if there are any."""

        def build() -> Program | None:
            nodes = toposort(self.terms())
            found = [n for n in nodes if isinstance(getattr(n.op, "core_op", n.op), Cholesky)]
            return self.program([node.inputs[0] for node in found]) if found else None

        return self.once("factorised", build)

    def constrain(self) -> Program:
        """The sampler's coordinates → natural values."""

        def build() -> Program:
            values = replace_rvs_by_values(
                self.free, rvs_to_values=self.unconstrained, rvs_to_transforms=self.transforms
            )
            return Program(values, [self.unconstrained[rv] for rv in self.free], self.data)

        return self.once("constrain", build)

    def unconstrain(self) -> Program:
        def build() -> Program:
            images = [
                rv if (t := self.transforms[rv]) is None else t.forward(rv, *rv.owner.inputs)
                for rv in self.free
            ]
            return self.program(self.at_values(images))

        return self.once("unconstrain", build)

    def start(self) -> Program:
        """→ PyMC's initial point, in the sampler's coordinates."""

        def build() -> Program:
            values = make_initial_point_expression(
                free_rvs=self.free,
                rvs_to_transforms=self.transforms,
                initval_strategies=self._initial,
                return_transformed=True,
            )
            return Program(values, [], self.data)

        return self.once("start", build)

    def prior(self) -> Program:
        """→ one draw from the prior."""
        return self.once("prior", lambda: Program(self.free, [], self.data))


def graph_of(model: pm.Model) -> tuple[ModelGraph, list[Any]]:
    """The model's structure, shared with every model like it, and its own data in that order."""
    with LOCK:
        key, data = _fingerprint(model)
        structure = _structures.pop(key, None) or ModelGraph(model, data)
        _structures[key] = structure
        if len(_structures) > _KEPT:
            del _structures[next(iter(_structures))]
    return structure, data


def _fingerprint(model: pm.Model) -> tuple[Hashable, list[Variable]]:
    """Everything about a model except the values of its shared variables, and those variables."""
    roles = [model.free_RVs, model.observed_RVs, model.potentials, model.deterministics]
    outputs = [v for role in roles for v in role]
    for rv in model.basic_RVs:
        value, transform = model.rvs_to_values[rv], model.rvs_to_transforms[rv]
        outputs.append(value if transform is None else transform.backward(value, *rv.owner.inputs))
        if not isinstance(initial := model.rvs_to_initial_values.get(rv), str | None):
            outputs.append(pt.as_tensor(initial))

    numbers: dict[Variable, int] = {}
    parts: list[Hashable] = [tuple(tuple(v.name for v in role) for role in roles)]
    data: list[Variable] = []

    def number(v: Variable) -> int:
        if v not in numbers:
            numbers[v] = len(numbers)
            parts.append((v.type, v.name, _digest(v.data) if isinstance(v, Constant) else None))
            if isinstance(v, SharedVariable) and not isinstance(v.type, RandomGeneratorType):
                data.append(v)
        return numbers[v]

    for node in toposort(outputs):
        parts.append((node.op, tuple(map(number, [*node.inputs, *node.outputs]))))
    parts.append(tuple(map(number, outputs)))
    return tuple(parts), data


def _digest(constant: Any) -> Hashable:
    if not isinstance(constant, np.ndarray | np.generic):
        return constant if constant is None else object()
    return constant.shape, hashlib.sha256(np.ascontiguousarray(constant)).digest()
