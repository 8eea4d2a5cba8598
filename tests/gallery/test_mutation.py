"""The mutants are the slips that they are said to be, and their errors are measured truly."""

import numpy as np
import pytest
from scipy import stats

from tests.gallery import forms
from tests.gallery.cases import Case
from tests.gallery.mutation import mutants

SOURCE = '''
def update(a, y, i):
    """Café."""
    shape = a + len(y) / 2  # from s2, y
    y[i] = 0
    return np.sqrt(abs(y[i] - shape))
'''


@pytest.mark.parametrize(
    "kind, change, factor",
    [
        ("drop a term", "shape = a", "y"),
        ("drop a term", "shape = len(y) / 2", "s2"),
        ("halve", "shape = a / 2 + len(y) / 2", "s2"),
        ("double", "shape = a + 2 * (len(y) / 2)", "y"),
        ("flip a sign", "shape = a - len(y) / 2", None),
        ("swap two names", "shape = y + len(a) / 2", None),
        ("drop a line", "pass", None),
        ("drop abs", "return np.sqrt(y[i] - shape)", None),
        ("drop sqrt", "return abs(y[i] - shape)", None),
        ("shift an index", "return np.sqrt(abs(y[i + 1] - shape))", None),
    ],
)
def test_a_slip_is_made_once_and_changes_one_line(kind, change, factor):
    [mutant] = [m for m in mutants(SOURCE) if m.change == change]
    assert (mutant.kind, mutant.factor) == (kind, factor)
    lines = zip(SOURCE.splitlines(), mutant.source.splitlines(), strict=True)
    assert [new.split("#")[0].strip() for old, new in lines if old != new] == [change]


def test_a_distance_is_in_sds(monkeypatch):
    monkeypatch.setattr(forms, "POINTS", 2000)
    distance = forms.ruler(stats.norm(3, 20), np.random.default_rng(0))
    assert distance(stats.norm(3.2, 20)) == pytest.approx(0.01, rel=0.07)  # 4 standard errors


def test_an_error_tells_the_same_from_the_wrong_from_the_broken():
    case = Case("regression_chain", 8, 3.0)

    def error(old, new):
        assert old in case.source
        return case.error(case.source.replace(old, new))

    assert error("L0 + X.T @ X", "X.T @ X + L0") < 1e-12
    assert 0.01 < error("a + len(y) / 2", "a + len(y) / 2 + 0.5") < 1
    assert error("L0 + X.T @ X", "L0 + X @ X") is None
    largest = max(state["s2"] for state in case.prior)
    assert error("s2 * np.linalg", f"s2 * np.sign({largest} - s2) * np.linalg") == np.inf
