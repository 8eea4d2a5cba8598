"""A full conditional's formula as a block."""

from conjugacy.harness.symbols import ConditionalFormula
from conjugacy.reports.blocks import EquationRow, Equations


def equations(formula: ConditionalFormula, lead: str = "") -> Equations:
    """`lead` comes before the heading."""
    rows = [EquationRow(e.text, e.latex, e.sources) for e in formula.equations]
    return Equations(lead + formula.heading, rows, formula.notes, f"{lead}{formula}")
