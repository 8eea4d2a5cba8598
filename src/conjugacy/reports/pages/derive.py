"""The page of `derive`."""

from collections.abc import Iterator

import numpy as np

from conjugacy.harness.derive import Derivation
from conjugacy.reports.blocks import (
    Block,
    Cell,
    Code,
    Facts,
    Number,
    Page,
    Section,
    Table,
    Text,
)
from conjugacy.reports.pages.equations import equations
from conjugacy.reports.text import estimate

_FOLD = 20


def page(derived: Derivation) -> Page:
    conditionals = [equations(formula) for formula in derived.formulas.values()]
    sections = [
        Section("Full conditionals", conditionals, terminal=True),
        Section("The whole posterior", _posterior(derived), terminal=True),
    ]
    if story := derived.density.story():
        sections.append(Section("The model", [Code("\n".join(story))]))
    return Page("Derived from the model", sections)


def _posterior(derived: Derivation) -> Iterator[Block]:
    if derived.why_not:
        yield Text(f"It is out of reach: {derived.why_not}.")
        return
    yield Text(f"It was found by integrating out {'; then '.join(derived.steps)}.")
    rows: list[list[Cell]] = [
        [label, estimate(mean, sd / 1000), sd]
        for name, moments in derived.moments().items()
        for label, mean, sd in zip(
            derived.density.labels(name), *(np.ravel(m).tolist() for m in moments), strict=True
        )
    ]
    if rows:
        yield Table(("variable", "mean", "sd"), rows, fold=_FOLD)
    if derived.log_evidence is not None:
        yield Facts({"log evidence": Number(derived.log_evidence, spec=".6f")})
