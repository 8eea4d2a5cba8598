import json
import subprocess
import sys

import numpy as np
import pytest

import conjugacy
from conjugacy.reports import blocks as b
from conjugacy.reports.formats import html, markdown
from conjugacy.reports.formats.latex import mathml
from conjugacy.reports.text import cell_text


def test_the_suffix_chooses_the_format(make_result, tmp_path):
    report = conjugacy.report(make_result())
    page = report.save(tmp_path / "r.HTML").read_text(encoding="utf-8")
    assert page.startswith("<!doctype html>")
    assert html.GENERATOR in page[:1000]
    assert "**PASS**: The claim is right." in report.save(tmp_path / "r.md").read_text("utf-8")
    assert json.loads(report.save(tmp_path / "r.json").read_text("utf-8"))["verdict"] == "pass"
    with pytest.raises(conjugacy.InputError, match=r"r\.pdf.*\.html"):
        report.save(tmp_path / "r.pdf")


def test_a_report_that_cannot_be_finished_leaves_the_old_one(make_result, tmp_path):
    old = tmp_path / "r.html"
    old.write_text("old")
    report = conjugacy.report(make_result(), extra=[b.Figure(lambda ax: 1 / 0, "broken")])
    with pytest.raises(ZeroDivisionError):
        report.save(old)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("record", [{}, b.Page("t", []), conjugacy.InputError()])
def test_something_without_a_report_is_refused(record):
    with pytest.raises(conjugacy.InputError, match="no report for a"):
        conjugacy.report(record)


def test_the_callers_additions_take_their_places(make_result):
    report = conjugacy.report(
        make_result(), title="y ~ x", command="go", about={"Rows": 1200}, extra=[b.Text("added")]
    )
    for text in (report.text(), report.markdown()):
        places = [text.index(word) for word in ("~ x", "PASS", "1,200", "sampled mean", "added")]
        assert places == sorted(places)
    assert "```\ngo\n```" in report.markdown()


def test_the_terminal_runs_no_hidden_section(make_result):
    hidden = b.Section("Costly", (1 / 0 for _ in "x"))
    assert "Costly" not in conjugacy.report(make_result(), extra=[hidden]).text()


def test_text_formats_need_no_plotting_library():
    script = """
import sys
from conjugacy.reports.formats import markdown
from conjugacy.reports.pages import check
from conjugacy.reports.formats import terminal
from conjugacy.reports import blocks as b, style
page = b.Page("t", [b.Figure(print, "c"), b.Formula("x")])
terminal.show(page), markdown.document(page)
sys.exit(bool({"matplotlib", "pymc"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (1.5, "1.500"),
        (-0.00012345678, "-0.0001235"),
        (9.99996, "10.00"),
        (123456.7, "123457"),
        (1.5e9, "1.500e+09"),
        (np.int64(20000), "20,000"),
        (float("nan"), "–"),
        (None, "–"),
        (float("-inf"), "-∞"),
        (b.Number(1e9 + 0.25, 12), "1000000000.25"),
        (b.Number(0.26, spec="+.1f"), "+0.3"),
        (b.Number(float("nan"), spec="+.1f"), "–"),
    ],
)
def test_numbers(cell, text):
    assert cell_text(cell) == text


def test_a_huge_table_says_what_it_leaves_out():
    page = b.Page("t", [b.Table(["i"], [[i] for i in range(2500)], fold=3)])
    for text in (html.document(page), markdown.document(page)):
        assert "1,997 more rows" in text
        assert "1,999" in text
        assert "2,000" not in text
        assert "500 more rows are left out" in text


def test_a_formula_breaks_only_between_whole_parts():
    assert (
        mathml(r"a = \{1\} \qquad b = \left(1 \qquad 2\right) + {3 \qquad 4}").count("<math") == 2
    )


@pytest.mark.parametrize("width", [30, 60, 80])
def test_a_narrow_terminal_splits_no_number(make_result, width):
    row = ["ω" * 50, *[b.Number(1e9 + 0.5, 13)] * 4]
    table = b.Table(["name", *"abcd"], [row])
    text = conjugacy.report(make_result(), extra=[table]).text(width)
    assert (text.count("1000000000.500"), text.count("ω")) == (4, 50)
