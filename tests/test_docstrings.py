"""Every public function and class documents its arguments, and has an example that runs."""

import doctest
import inspect
import re

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import conjugacy
from tests.public import PACKAGES, exported

# The names that docs/api.md says every example may use, beside those of its own package.
IMPORTED = {"conjugacy": conjugacy, "np": np, "pm": pm, "stats": stats}

PUBLIC = [
    pytest.param(package, value, id=f"{package.__name__}.{name}")
    for package in PACKAGES
    for name, value in exported(package).items()
    if inspect.isclass(value) or inspect.isroutine(value)
]


def documented(docstring):
    """The names that a Google-style docstring describes under Args or Attributes."""
    sections = re.findall(r"^(?:Args|Attributes):\n((?:(?: .*)?\n)*)", docstring + "\n", re.M)
    return set(re.findall(r"^    \*{0,2}(\w+)(?: \(.*?\))?:", "".join(sections), re.M))


def parameters(value):
    if inspect.isclass(value) and not inspect.isfunction(value.__init__):
        return set()  # it is built as its built-in base is, as an exception is
    if getattr(value, "_is_protocol", False):
        return set()
    return {name for name in inspect.signature(value).parameters if not name.startswith("_")}


@pytest.mark.parametrize(("package", "value"), PUBLIC)
def test_it_documents_its_arguments_and_has_an_example(package, value):
    docstring = inspect.cleandoc(value.__doc__ or "")
    assert parameters(value) - documented(docstring) == set()
    assert re.search(r"^Examples?:\n(?s:.*)>>> ", docstring, re.M), "it has no example"


@pytest.mark.parametrize(("package", "value"), PUBLIC)
def test_its_examples_run(package, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failures = []
    for examples in doctest.DocTestFinder().find(value, globs=IMPORTED | exported(package)):
        runner.run(examples, out=failures.append)
    assert not failures, "".join(failures)
