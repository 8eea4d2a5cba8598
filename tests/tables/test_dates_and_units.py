"""Dates are years, and amounts are numbers, in any spelling that reads one way."""

import csv
import io
from datetime import date, datetime
from unittest import mock

import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from conjugacy import InputError, tables
from conjugacy.tables.reading import delimited

DAYS = [date(2020, 1, 1), date(2020, 7, 2), date(2021, 3, 15)]
YEARS = [2020, 2020 + 183 / 366, 2021 + 73 / 365]


@pytest.fixture
def column(saved):
    def save(cells, name="x", separator=","):
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([("y", name), *enumerate(cells)])
        return saved(text.getvalue())

    return save


def read(data, name="x"):
    return tables.design(data, f"y ~ 0 + {name}").X[:, 0]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%Y", "%d%b%Y"),
        *("%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S +0000 %Y"),
        *("%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d-%b-%y", "%Y-%m-%dT00:00:00Z", "%Y%m%d"),
        *("%Y-%m-%d 05:30+05:30", "%m/%d/%Y 12:00:00 AM", "%Y年%m月%d日"),
    ],
)
def test_dates_are_years_in_any_spelling(column, spelling):
    path = column([*(day.strftime(spelling) for day in DAYS), "NA"], "date")
    design = tables.design(path, "y ~ date")
    assert_allclose(design.X[:, 1], YEARS, rtol=1e-15)
    assert "'date' holds dates, which are read as years" in design.origin.notes[0]
    assert tables.design(path, "y ~ C(date)").X.shape == (3, 3)


@pytest.mark.parametrize(
    "cells",
    [
        *(["2020-01", "2021-04"], ["Jan 2020", "April 2021"], ["Jan-20", "Apr-21"]),
        *(["01/2020", "04/2021"], ["2020Q1", "2021-Q2"], ["2020M01", "2021M04"]),
    ],
)
def test_a_month_or_a_quarter_is_its_first_day(column, cells):
    assert_allclose(read(column(cells)), [2020, 2021 + 90 / 365], rtol=1e-15)


def test_typed_dates_are_the_same_years(tmp_path):
    frame = pd.DataFrame({"y": [1, 2, 4], "x": pd.to_datetime(DAYS)})
    frame.to_excel(tmp_path / "data.xlsx")
    zoned = frame.assign(x=frame.x.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    periods = frame.assign(x=frame.x.dt.to_period("D"))
    polars = pl.DataFrame({"y": [1, 2, 4], "x": DAYS})
    for data in (frame, zoned, periods, polars, tmp_path / "data.xlsx"):
        assert_allclose(read(data), YEARS, rtol=1e-15)


def test_a_spreadsheets_count_of_days_is_a_date_in_a_column_so_named(column):
    assert_allclose(read(column([43831, 44014, 44270], "date"), "date"), YEARS, rtol=1e-15)
    assert read(column([43831, 44014])).tolist() == [43831, 44014]
    assert read(column([3, 44014], "date"), "date").tolist() == [3, 44014]


def test_one_column_shows_that_the_commas_of_another_group_thousands(saved):
    assert read(saved('y,x\n"1,108.84","4,103"\n2.5,812\n')).tolist() == [4103, 812]


def test_the_time_of_day_counts(column):
    assert read(column(["2021-07-02 12:00"])) == read(column(["2 Jul 2021 12:00 pm"])) == 2021.5
    assert read({"y": [1], "x": [datetime(2021, 7, 2, 12)]}) == 2021.5


def test_day_and_month_that_could_be_swapped_are_asked_about(column):
    path = column(["01/01/2021", "01/02/2021"])
    with pytest.raises(InputError, match=r"row 3, .*'01/02/2021' could be swapped.*--dates"):
        read(path)
    assert read(tables.File(path, day_first=True))[1] == 2021 + 31 / 365
    assert read(tables.File(path, day_first=False))[1] == 2021 + 1 / 365


def test_a_date_far_down_the_file_settles_the_order(column):
    with mock.patch.object(delimited, "BLOCK_CHARACTERS", 100):
        assert read(column(["01/02/2021"] * 50 + ["01/13/2021"]))[0] == 2021 + 1 / 365


def test_new_rows_follow_the_fitted_column(column):
    design = tables.design(column(["01/02/2021", "13/02/2021"]), "y ~ 0 + x")
    assert design.encode({"x": ["01/02/2022"]}).X[0, 0] == 2022 + 31 / 365
    assert design.encode({"x": [2030.5]}).X[0, 0] == 2030.5
    with pytest.raises(InputError, match="'20000' is not a date"):
        design.encode({"x": [20000]})
    design = tables.design(column(["$1", "$2"]), "y ~ 0 + x")
    assert design.encode({"x": ["$7"]}).X == design.encode({"x": [7]}).X == 7
    with pytest.raises(InputError, match=r"it is in €, but the fitted rows were in \$"):
        design.encode({"x": ["€7"]})
    with pytest.raises(InputError, match="it is in %, but the fitted rows were plain numbers"):
        tables.design(column([0.1, 0.2]), "y ~ x").encode({"x": ["15%"]})


@pytest.mark.parametrize(
    "cells", [["2010-11", "2011-12"], ["May", "June"], ["1.2.3", "1.2.4x", "b"]]
)
def test_levels_that_resemble_dates_stay_levels(column, cells):
    assert tables.design(column(cells), "y ~ x").X.shape[1] == len(cells)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["$1,200", "-$5.50", "NA"], ","),
        ([" $ 1,200.00 ", "($5.50)"], ","),
        (["£1200", "£-5.5"], "\t"),
        (["1.200,00 €", "-5,50 €"], ";"),
        (["CHF 1'200.00", "CHF -5.50"], ";"),
        (["1200%", "-5.5 %"], ","),
        (["1200 %", "-5,5 %"], ";"),
    ],
)
def test_a_column_in_one_unit_is_numbers(column, cells, separator):
    for data in (column(cells, separator=separator), {"y": range(len(cells)), "x": cells}):
        design = tables.design(data, "y ~ x")
        assert design.X[:, 1].tolist() == [1200, -5.5]
        assert design.origin.notes[0].startswith("Column 'x' is in ")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["$1", "$2", "€3"], r"row 4, .*'€3' is not a number in \$"),
        (["5%", "7%", "0.08"], "row 4, .*'0.08' is not a number in %"),
        (["5", "7", "8%"], "row 4, .*'8%' is not a number"),
        (["1.659 €", "1.200 €"], "could be 1659 or"),
        (["13/01/2020", "01/14/2020"], "row 3, .*where the day comes first"),
        (["2020-01-30", "2020-01-31", "2020-02-30"], "row 4, .*is not a date"),
        (["5-Jan", "6-Jan"], "has no year"),
        (["1-Okt-2020", "1-Dez-2020"], "not a date in English"),
    ],
)
def test_mixed_or_doubtful_cells_are_refused(column, cells, message):
    with pytest.raises(InputError, match=message):
        read(column(cells))


@pytest.mark.parametrize(
    ("mark", "cells"),
    [(",", ['"(1,200.50)"', "3.25", "(7)"]), (";", ["1.200,50-", "3,25", "7-"])],
)
def test_an_accounts_negative_numbers_are_read_with_a_note(saved, mark, cells):
    rows = [f"{cell}{mark}{y}" for cell, y in zip(cells, [1, 9, 4], strict=True)]
    design = tables.design(saved("\n".join([f"x{mark}y", *rows])), "y ~ x")
    assert design.X[:, 1].tolist() == [-1200.5, 3.25, -7]
    assert "is read as negative" in design.origin.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n-2,1\n(3),5\n4,2\n", "not a number"),
        ("x;y\n2;1\n(3.250);5\n4;2\n", "--decimal point"),
    ],
)
def test_brackets_that_read_in_two_ways_are_refused(saved, text, cause):
    with pytest.raises(InputError, match=f"row 3.*{cause}"):
        tables.design(saved(text), "y ~ x")


BODY = [["a", 1.5, 2], ["b", 2.5, 7], ["a", 4, 3], ["b", 9, 4]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "units",
    [
        ["", "kg", "m2"],
        ["name", "1/s", "[%]"],
        ["", "", "cm"],
        ["", "-", "-"],
        ["(1)", "(2)", "(3)"],
    ],
)
def test_a_row_of_units_belongs_to_the_header(tmp_path, units, suffix):
    frame, path = pd.DataFrame([units, *BODY], columns=["g", "x", "y"]), tmp_path / f"t.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    design = tables.design(path, "y ~ g + x")
    assert design.y.tolist() == [2, 7, 3, 4]
    assert design.numbers.tolist() == [3, 4, 5, 6]
    assert "Row 2" in design.origin.notes[0]


@pytest.mark.parametrize("row", ["a,few,many", ",two,3", ",,seven", "c,,n.d.", ",2kg,<1"])
def test_a_first_row_with_slips_is_no_row_of_units(saved, row):
    text = "\n".join(["g,x,y", row, *(",".join(map(str, cells)) for cells in BODY)])
    with pytest.raises(InputError, match="row 2"):
        tables.design(saved(text), "y ~ g + x")
