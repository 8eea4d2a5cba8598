"""A full conditional in words, as plain strings."""

from dataclasses import dataclass
from typing import Any

from conjugacy.printing import printable
from conjugacy.records import plain

_WIDEST = 72  # characters of an equation that still leave its sources lined up with the others


@dataclass(frozen=True)
class Summand:
    """What one factor adds to a parameter.

    Attributes:
        factor: The variable or Potential that it comes from.
        text: The term in the model's names, or its numbers.
        latex: The same for typesetting; None if a name in it cannot be typeset.
        is_symbolic: False for numbers, which hold only at one setting of the other variables.
    """

    factor: str
    text: str
    latex: str | None
    is_symbolic: bool = True


@dataclass(frozen=True)
class Equation:
    """One parameter of a conditional.

    Attributes:
        parameter: Its name.
        text: The whole equation, such as "shape = a + 40/2".
        latex: The same in pieces, between which a line may break; None if it cannot be typeset.
        terms: What each factor adds; none for a function of the other parameters.
    """

    parameter: str
    text: str
    latex: tuple[str, ...] | None
    terms: tuple[Summand, ...] = ()

    @property
    def sources(self) -> str:
        """Such as "from s2, beta, y"."""
        return f"from {', '.join(term.factor for term in self.terms)}" if self.terms else ""


@dataclass(frozen=True)
class ConditionalFormula:
    """One variable's full conditional, in the model's own names.

    Attributes:
        name: The variable.
        heading: Such as "s2 | beta ~ InverseGamma(shape, scale)", or why it has no family.
        equations: Its parameters.
        notes: What a symbol stands for, and where any numbers hold.

    Example:
        >>> import conjugacy, pymc as pm
        >>> with pm.Model() as model:
        ...     _ = pm.Bernoulli("y", pm.Beta("p", 2, 3), observed=[1, 0, 1])
        >>> print(conjugacy.derive(model).formulas["p"])
        p ~ Beta(a, b)
          a = 2 + Σ y           from p, y
          b = 3 + Σ (1 − y)     from p, y
    """

    name: str
    heading: str
    equations: tuple[Equation, ...] = ()
    notes: tuple[str, ...] = ()

    def term(self, parameter: str, factor: str) -> Summand | None:
        """What this factor adds to this parameter, if anything."""
        terms = (t for e in self.equations if e.parameter == parameter for t in e.terms)
        return next((term for term in terms if term.factor == factor), None)

    def to_dict(self) -> dict[str, Any]:
        """The record as strict JSON values, with the whole of it as `text`."""
        return {"text": str(self), **plain(self)}

    def __str__(self) -> str:
        lengths = [len(e.text) for e in self.equations if e.terms]
        width = max((n for n in lengths if n <= _WIDEST), default=0)
        lines = [f"{e.text:{width}}     {e.sources}".rstrip() for e in self.equations]
        return "\n  ".join(map(printable, [self.heading, *lines, *self.notes]))
