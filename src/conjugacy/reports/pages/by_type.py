"""Which page shows which type of record."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

from conjugacy.errors import InputError
from conjugacy.reports.blocks import Page

# The package that exports a type, the type, and its page's module. A subclass precedes its base.
PAGES = (
    ("conjugacy.studies.fit", "Fit", "fit"),
    ("conjugacy.studies.fit", "PairFit", "groups"),
    ("conjugacy.studies.rank", "Ranking", "rank"),
    ("conjugacy.studies.calibrate", "Calibration", "calibrate"),
    ("conjugacy.studies.sweep", "Sweep", "sweep"),
    ("conjugacy.studies.suite", "Suite", "suite"),
    ("conjugacy.studies.compare", "Comparison", "compare"),
    ("conjugacy.studies.compare", "GroupComparison", "compare_groups"),
    ("conjugacy.harness", "Result", "check"),
    ("conjugacy.harness.derive", "Derivation", "derive"),
)


def layout_of(record: object) -> Callable[[Any], Page]:
    """The function that lays out records of this type."""
    for package, kind, module in PAGES:
        # A study that was never imported made no record, so none is imported to find out.
        if package in sys.modules and isinstance(record, getattr(sys.modules[package], kind)):
            return importlib.import_module(f"conjugacy.reports.pages.{module}").page
    raise InputError(
        f"There is no report for a {type(record).__name__}. "
        "Pass what check, compare, fit, derive, rank, suite, calibrate or sweep returned."
    )
