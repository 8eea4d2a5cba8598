"""Results written out field by field, so that a page can be tested without sampling."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from conjugacy.harness.figures import Contour, Curve, Detail, Row, Trace
from conjugacy.harness.findings import Entry, Health, Resolution
from conjugacy.harness.result import Result


def _detail(names, distances):
    rng = np.random.default_rng(0)
    rows = []
    for name, distance in zip(names, distances, strict=True):
        rows += [Row("w", "mean", name, 1.5, 1.5 + 0.01 * distance, 0.01)]
        rows += [Row("w", "sd", name, 0.5, 0.501, 0.005)]
    x, draws = np.linspace(-4, 4, 200), rng.normal(size=(4, 250))
    heights, edges = np.histogram(draws, 40, density=True)
    curves = [Curve("w", name, x, stats.norm.pdf(x), None, edges, heights) for name in names[:12]]
    circle = np.column_stack([np.cos(x), np.sin(x)])
    return Detail(
        rows=tuple(rows),
        curves=tuple(curves),
        contour=Contour((names[0], names[-1]), {0.39: circle}, rng.normal(size=(1000, 2))),
        traces=tuple(Trace(name, draws, 1.0, 3000.0, 2500.0) for name in names[:12]),
        model=(f"{names[0]} ~ Normal(0, 1)",),
    )


@pytest.fixture
def make_result():
    def make(names=("w[a]", "w[b]"), distances=None, **changes):
        size = Resolution(1e-9, 1e-10)
        fields = {
            "verdict": "pass",
            "blame": None,
            "summary": "The claim is right.",
            "checks": {"exact": "pass", "sampled": "pass"},
            "scope": "joint",
            "unclaimed": (),
            "entries": (Entry("w", "posterior", "normal", (), "pass", "pass", rules_out=size),),
            "health": Health("nutpie", 4, 4000, 1.001, 3000.0, 2500.0, 0, ()),
            "log_evidence": -41.2,
            "log_normaliser": -41.2,
            "seed": 2718,
            "versions": {"pymc": "6.5.1"},
            "exhibits": SimpleNamespace(detail=_detail(names, distances or [1.0] * len(names))),
        }
        return Result(**(fields | changes))

    return make
