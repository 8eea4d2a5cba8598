"""Batches, dialects and row order change no number."""

import csv
import gc
import io
from unittest import mock

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from conjugacy import InputError, tables
from conjugacy.tables.reading import delimited


def in_blocks_of(characters):
    return mock.patch.object(delimited, "BLOCK_CHARACTERS", characters)


@pytest.fixture
def drifting():
    """Its mean drifts, its reference level comes last, and it starts and ends with gaps."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.normal(size=300), "x": np.arange(300) + rng.random(300)})
    frame["g"] = ["m"] * 200 + ["z"] * 60 + ["a"] * 40
    frame["k"] = np.arange(300) // 120
    frame.loc[:39, "g"] = frame.loc[280:, "y"] = None
    return frame


@pytest.mark.parametrize(
    ("terms", "streams"),
    [
        ("x + log(x)", True),
        ("x * g", True),
        ("scale(x) + C(g, Sum)", True),
        ("poly(x, 3) + C(k)", True),
        ("bs(center(x), df=5)", True),
        ("I(x - x.mean())", False),
        ("C(x > 250)", False),
        ("k + C(k):x", False),
    ],
)
def test_batches_are_the_rows_of_the_whole_design(drifting, saved, terms, streams):
    formula = f"scale(y) ~ {terms}"
    complete = drifting.dropna(subset=["y", "g"] if "g" in terms.replace("log", "") else "y")
    y, X = formulaic.Formula(formula).get_model_matrix(complete)
    with in_blocks_of(1000):
        batches = list(tables.batches(saved(drifting.to_csv(index=False)), formula))
    assert (len(batches) > 1) == streams
    assert_allclose(np.concatenate([batch.X for batch in batches]), X, rtol=1e-12, atol=1e-14)
    assert_allclose(np.concatenate([batch.y for batch in batches]), np.ravel(y), rtol=1e-12)
    assert (batches[-1].origin.rows, batches[-1].origin.dropped) == (len(X), 300 - len(X))


def test_spent_batches_are_freed_without_waiting_for_the_collector(saved):
    path = saved("y,x\n" + "1,2\n" * 5000)
    gc.collect()
    gc.disable()
    try:
        before = frames_alive()
        with in_blocks_of(500):
            count = sum(1 for _ in tables.batches(path, "y ~ x"))
        assert count > 30 and frames_alive() - before < 15
    finally:
        gc.enable()


def frames_alive():
    return sum(type(thing) is pd.DataFrame for thing in gc.get_objects())


def test_a_late_stray_cell_is_refused_with_its_row(saved):
    path = saved("y,x\n" + "1,2\n\n" * 500 + "1,2mg\n")
    with in_blocks_of(100), pytest.raises(InputError, match="row 1002, column 'x': '2mg'"):
        list(tables.batches(path, "y ~ x"))


NUMBERS = st.floats(-1e12, 1e12) | st.integers(-2000, 2000).map(lambda n: n / 8)
LEVELS = st.sampled_from(["a", "b, c", 'say "é"', "two\nlines", "d;e", "<script>", "=1", "None"])
TABLES = st.lists(st.tuples(NUMBERS, NUMBERS | st.none(), LEVELS), max_size=25)


@given(
    rows=TABLES,
    dialect=st.sampled_from([(",", "."), (",", ","), (";", ","), (";", "."), ("\t", ",")]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    titles=st.lists(st.sampled_from([[], ["Survey, 2024"], ["x", "", ""]]), max_size=3),
    trailing=st.booleans(),
    block=st.sampled_from([30, 200, 10**6]),
)
def test_any_table_survives_any_dialect(
    tmp_path_factory, rows, dialect, quoting, end, encoding, titles, trailing, block
):
    rows = [(0.5, 0.25, "a"), *rows]  # the first row shows the decimal mark
    text = io.StringIO()
    writer = csv.writer(text, delimiter=dialect[0], quoting=quoting, lineterminator=end)
    spell = lambda number: "NA" if number is None else repr(number).replace(".", dialect[1])  # noqa: E731
    cells = [["y", "x", "g"], *([spell(y), spell(x), g] for y, x, g in rows)]
    writer.writerows(titles + [row + [""] * trailing for row in cells])
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(text.getvalue().encode(encoding))

    with in_blocks_of(block):
        batches = list(tables.batches(path, "y ~ 0 + x + g"))

    kept = [row for row in rows if row[1] is not None]
    levels = sorted({g for *_, g in kept})
    expected = [[x, *(g == level for level in levels)] for _, x, g in kept]
    assert_array_equal(np.concatenate([batch.X for batch in batches]), expected)
    assert_array_equal(np.concatenate([batch.y for batch in batches]), [y for y, *_ in kept])
    assert batches[-1].origin.dropped == len(rows) - len(kept)


@given(st.text('yx,;\t\n" 1.-\0é', max_size=40), st.sampled_from(["", "y,x\n", "y;x\n1;2\n"]))
def test_any_text_is_read_or_refused(tmp_path_factory, text, start):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_text(start + text, encoding="utf-8")
    try:
        design = tables.design(path, "y ~ x")
    except InputError as error:
        assert "noise.csv" in str(error) or "'y ~ x'" in str(error)
    else:
        assert np.isfinite(design.X).all() and design.rows == len(design.y) > 0
