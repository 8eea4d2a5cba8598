"""A model in plain text: PyMC's own lines, with the values of its constants filled in."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Reciprocal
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
    named = set(model.named_vars.values())

    def is_hidden(parameter: Any) -> bool:
        """PyMC prints a plain number itself, and names whatever is named or random."""
        if parameter.owner is None:
            return _value(parameter).shape not in ((), (1,))
        return not any(v in named or isinstance(v.type, RandomType) for v in ancestors([parameter]))

    parameters = map(_without_broadcasting, variable.owner.op.dist_params(variable.owner))
    hidden = filter(is_hidden, parameters)
    pieces = zip(_PLACEHOLDER.split(line), [*map(_text, hidden), ""], strict=True)
    return "".join(before + text for before, text in pieces)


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
