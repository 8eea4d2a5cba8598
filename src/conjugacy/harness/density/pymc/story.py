"""A model in plain text: PyMC's own lines, with the values of its constants filled in."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from pymc.logprob.abstract import MeasurableOp
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Reciprocal
from pytensor.tensor import TensorType
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.random.type import RandomType

_PLACEHOLDER = re.compile("<constant>|<shared>")
_LONGEST_LINE = 300


def story_of(model: Any) -> Iterator[str]:
    """One line for each variable but the data."""
    for line in model.str_repr(formatting="plain").splitlines():
        name, tilde, _ = line.strip().partition(" ~ ")
        if tilde and _PLACEHOLDER.search(line):
            # PyMC's placeholder stays where a distribution does not list its parameters.
            with suppress(AttributeError, KeyError, TypeError, ValueError):
                line = _filled(line, model, model[name])
        if line.strip() and "= Data(" not in line:
            yield line.strip()[:_LONGEST_LINE]


def _filled(line: str, model: Any, variable: Any) -> str:
    hidden = _hidden(variable, set(model.named_vars.values()))
    pieces = zip(_PLACEHOLDER.split(line), [*map(_text, hidden), ""], strict=True)
    return "".join(before + text for before, text in pieces)


def _hidden(variable: Any, named: set[Any]) -> Iterator[Any]:
    """The parameters for which PyMC prints a placeholder, in its order."""
    try:
        parameters = variable.owner.op.dist_params(variable.owner)
    except (AttributeError, ValueError):  # a distribution that is built from others
        parameters = [v for v in variable.owner.inputs if isinstance(v.type, TensorType)]
    for parameter in map(_without_broadcasting, parameters):
        if parameter.owner is None:
            yield from [parameter] * (_value(parameter).shape not in ((), (1,)))
        elif parameter not in named and isinstance(parameter.owner.op, MeasurableOp):
            yield from _hidden(parameter, set())  # PyMC names no data inside it
        elif not any(v in named or isinstance(v.type, RandomType) for v in ancestors([parameter])):
            yield parameter


def _without_broadcasting(parameter: Any) -> Any:
    while parameter.owner and isinstance(parameter.owner.op, DimShuffle):
        parameter = parameter.owner.inputs[0]
    return parameter


def _value(parameter: Any) -> np.ndarray:
    return np.asarray(parameter.eval(mode="FAST_COMPILE"))


def _text(parameter: Any) -> str:
    """PyMC holds a rate as its reciprocal, which is shown as such, with the user's own number."""
    if parameter.name:
        return str(parameter.name)
    if parameter.owner and isinstance(getattr(parameter.owner.op, "scalar_op", None), Reciprocal):
        return f"1/{_text(parameter.owner.inputs[0])}"
    text = np.array2string(
        _value(parameter),
        max_line_width=sys.maxsize,
        separator=", ",
        formatter={"all": lambda x: f"{x:.4g}"},
        threshold=6,
        edgeitems=2,
    )
    return " ".join(text.split())
