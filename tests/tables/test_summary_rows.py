"""A row that summarises others is refused by its numbers; an observation is not."""

from itertools import product
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from conjugacy import InputError, tables
from conjugacy.tables.reading import delimited

NUMBERS = ["x", "y"]


def shops(rows=24, seed=0):
    rng = np.random.default_rng(seed)
    x, y = rng.gamma(4, 10, rows).round(1), rng.normal(50, 8, rows).round(2)
    return pd.DataFrame({"shop": [f"s{n}" for n in range(rows)], "x": x, "y": y})


def summary(frame, how="sum", label=None, decimals=2):
    return frame[NUMBERS].agg([how]).round(decimals).assign(shop=label)


def table(*parts):
    return pd.concat(parts)[["shop", *NUMBERS]]


S = shops()
PARTS = [S[:5], S[5:14], S[14:]]
SOURCE = pd.DataFrame({"shop": ["Source: a survey"]})
CASES = {
    "total": (table(S, summary(S, label="Total")), 26),
    "source line": (table(S, summary(S, label="Total"), SOURCE), 26),
    "first": (table(summary(S, label="Total"), S), 2),
    "All": (table(S, summary(S, label="All")), 26),
    "unlabelled": (table(S, summary(S))[NUMBERS], 26),
    "any label": (table(S, summary(S, label="Yhteensä")), 26),
    "sorted in": (table(S[:15], summary(S, label="Kenya"), S[15:]), 17),
    "rounded": (table(S, summary(S, decimals=0))[NUMBERS], 26),
    "a mean among totals": (table(S, summary(S).assign(x=round(S.x.mean(), 1)))[NUMBERS], 26),
    "subtotals": (table(*(p for part in PARTS for p in (part, summary(part))))[NUMBERS], 7),
    "subtotals first": (table(*(p for part in PARTS for p in (summary(part), part)))[NUMBERS], 2),
    "subtotals together": (table(S, *map(summary, PARTS))[NUMBERS], 26),
    "group means": (table(*(p for g in PARTS for p in (g, summary(g, "mean", "Avg")))), 7),
    "mean and sd": (table(S, summary(S, "mean"), summary(S, "std"))[NUMBERS], 26),
    "sd": (table(S, summary(S, "std"))[NUMBERS], 26),
    "describe": (table(S, S.describe())[NUMBERS], 27),
    "total of more rows": (table(S[:20], summary(S, label="Total")), 22),
}


@pytest.mark.parametrize("case", CASES)
def test_a_summary_is_refused_with_its_row(saved, case):
    frame, row = CASES[case]
    path = saved(frame.to_csv(index=False))
    with pytest.raises(InputError, match=f"row {row}: .* a summary"):
        tables.design(path, "y ~ x")
    with pytest.raises(InputError, match=f"row {row - 1}: .* a summary"):
        tables.design(frame, "y ~ x")
    assert tables.design(path, "y ~ x", every_row=True).rows == frame.y.count()


@pytest.mark.parametrize(
    ("place", "how", "until"),
    [
        (0, "sum", 5000),
        (5000, "sum", 5000),
        (5000, "mean", 5000),
        (3333, "sum", 5000),
        (2500, "sum", 2500),
    ],
)
def test_a_summary_is_found_in_a_table_that_is_streamed(saved, place, how, until):
    frame = shops(5000)
    frame = table(frame[:place], summary(frame[:until], how, decimals=4), frame[place:])[NUMBERS]
    with (
        mock.patch.object(delimited, "BLOCK_CHARACTERS", 15_000),
        pytest.raises(InputError, match=f"row {place + 2}: it holds the"),
    ):
        list(tables.batches(saved(frame.to_csv(index=False)), "y ~ x"))


@pytest.mark.parametrize("label", ["All", None])
def test_the_total_of_two_arms_is_refused(label):
    test = {"arm": ["A", "B", label], "won": [30, 45, 75], "shown": [1000, 1000, 2000]}
    with pytest.raises(InputError, match="row 3: it holds the total"):
        tables.Observations(test, "won ~ 1", {"trials": "shown"})


def test_a_summary_that_is_dropped_anyway_does_no_harm():
    assert tables.design(table(S, summary(S).assign(x=None)), "y ~ x").rows == len(S)


CORNERS = list(product([150, 170], [30, 40]))
AXES = [(160 - 14.14, 35), (160 + 14.14, 35), (160, 35 - 7.07), (160, 35 + 7.07)]


@pytest.mark.parametrize(
    "points",
    [
        [*CORNERS, (160, 35)],
        [*CORNERS, *CORNERS, (160, 35)],
        [*CORNERS, *AXES, (160, 35)],
        [*product([-1, 1], [-1, 1]), (-1.414, 0), (1.414, 0), (0, -1.414), (0, 1.414), (0, 0)],
        [(1, 0), (0, 1), (0, 0), (0.5, 0.5), (0.5, 0), (0, 0.5), (1 / 3, 1 / 3)],
    ],
)
def test_the_centre_of_an_experiment_is_data_even_with_an_average_yield(points):
    frame = pd.DataFrame(points, columns=["a", "b"])
    y = np.random.default_rng(1).normal(40, 3, len(frame) - 1).round(1)
    frame["y"] = [*y, y.mean().round(1)]
    for ordered in (frame, frame[::-1]):
        assert tables.design(ordered, "y ~ a + b").rows == len(frame)


@pytest.mark.parametrize(
    "x",
    [
        np.linspace(0, 1, 30),
        np.linspace(-3, 3, 41).round(2),
        2.0 ** np.arange(25),
        100 / 2.0 ** np.arange(16),
        np.repeat([0, 0, 0, np.pi, np.pi, 10, 10, 20], 2),
    ],
)
def test_a_regular_series_is_data(x):
    for y in (np.pi * x, np.random.default_rng(2).normal(size=len(x))):
        assert tables.design({"x": x, "y": y}, "y ~ x").rows == len(x)


def test_a_firm_named_total_and_a_cell_filled_with_the_mean_are_data():
    firm = pd.DataFrame({"shop": ["Total"], "x": [41.5], "y": [47.25]})
    assert tables.design(table(S, firm), "y ~ x").rows == 25
    assert tables.design(table(S, firm.assign(shop="s", y=S.y.mean())), "y ~ x").rows == 25
