import re
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import conjugacy
from conjugacy import catalog
from conjugacy.catalog.regression import approximations, tuned
from conjugacy.harness.figures import Row
from conjugacy.harness.findings import Entry, Finding
from conjugacy.reports import plots, style
from conjugacy.reports.formats.latex import mathml
from conjugacy.reports.pages.densities import look_of
from conjugacy.reports.pages.failures import failures
from conjugacy.reports.pages.moment_tables import moment_table
from conjugacy.reports.text import cell_text

ALL_PAIRS = (*catalog.PAIRS.values(), *tuned.PAIRS, *approximations.PAIRS)


def cells(table):
    return [[cell_text(cell) for cell in row] for row in table.rows]


def test_every_format_has_the_verdict_and_the_main_table(make_result):
    report = conjugacy.report(make_result(distances=[2.5, -0.7]))
    for text in (report.html(), report.markdown(), report.text()):
        places = [
            text.index(w) for w in ("The claim is right.", "1e-09 sd", "1.525", "-2.5", "+0.7")
        ]
        assert places == sorted(places)
    for text in (report.html(), report.markdown()):
        assert all(word in text for word in ("seed=2718", "pymc 6.5.1", "1.001", "3,000 bulk"))


def test_a_failure_says_what_to_change_and_rules_nothing_out(make_result):
    finding = Finding("parameter", "shape is 8.0, should be 7.5: ½ too large")
    entries = (
        Entry("a", "posterior", "t", (), "pass"),
        Entry("b", "posterior", "gamma", (), "fail", findings=(finding,)),
    )
    text = conjugacy.report(make_result(verdict="fail", entries=entries)).text()
    assert f"b: {finding.text}" in text
    assert re.search(r"b +fail +skipped +gamma *\na +pass", text)
    assert "rules out" not in text


def test_what_weakens_a_verdict_stands_beside_it(make_result):
    health = replace(make_result().health, problems=("12 divergences",))
    entry = Entry("a", "posterior", "t", notes=("Its tails are too heavy.",))
    result = make_result(health=health, entries=(entry,), scope="marginals only", unclaimed=("b",))
    text = conjugacy.report(result).text()
    assert all(w in text for w in ("12 divergences", "too heavy", "marginals only", "about b"))


def test_500_coefficients_stay_small_with_the_worst_first(make_result):
    distances = [0.0] * 500
    distances[7], distances[432] = 3.0, -4.0
    report = conjugacy.report(make_result([f"w[{i}]" for i in range(500)], distances))
    lines = [line for line in report.text().splitlines() if line.startswith("w[")]
    assert [line.split()[0] for line in lines[:2]] == ["w[432]", "w[7]"]
    assert len(lines) == 25
    page = report.html()
    assert "w[499]" in page
    assert len(page.encode()) < 1_000_000


def test_a_table_keeps_the_digits_in_which_the_two_differ():
    row = Row("w", "mean", "w", 1e9 + 0.5, 1e9 + 0.53, 0.02)
    table = moment_table([row], ["mean"], "parameter", "exact")
    assert cells(table) == [["w", "1000000000.50", "1000000000.53", "-1.5"]]


def test_without_draws_a_table_has_no_sampled_columns():
    rows = [Row(entry, "mean", "w", 2.0, np.nan, np.nan) for entry in ("w | a", "marginal of w")]
    table = moment_table(rows, ["mean", "sd"], "parameter", "claimed")
    assert table.columns == ["parameter", "claimed mean", "claimed sd"]
    assert cells(table) == [["w (w | a)", "2.000", "–"], ["w (marginal of w)", "2.000", "–"]]


def test_claim_draws_and_repair_share_one_plot(make_result):
    curve = make_result().detail.curves[0]
    ax = Figure().add_subplot()
    plots.density(ax, replace(curve, repaired=curve.claimed / 2, refuted=True))
    drawn = dict(zip(*reversed(ax.get_legend_handles_labels()), strict=True))
    assert (drawn["wrong claim"].get_ydata() == curve.claimed).all()
    assert (drawn["should have been"].get_ydata() == curve.claimed / 2).all()
    assert (drawn["sampled"].get_data().values == curve.heights).all()
    assert drawn["wrong claim"].get_color() != style.EXACT["color"]
    assert drawn["should have been"].get_color() == style.EXACT["color"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("w[a]", "density")


def test_a_page_neither_takes_nor_changes_the_users_plot_settings(make_result):
    report = conjugacy.report(make_result(["w"]))
    usual = report.html()
    with matplotlib.rc_context({"figure.facecolor": "black", "font.size": 30}):
        assert report.html() == usual
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize("pair", ALL_PAIRS, ids=lambda pair: pair.name)
def test_every_formula_of_the_catalog_is_typeset(pair):
    for latex in pair.formulas.values():
        text = "".join(ElementTree.fromstring(f"<p>{mathml(latex)}</p>").itertext())
        assert text
        assert not set(text) & set("\\&~")


def test_draws_far_from_their_claim_get_a_close_up(make_result):
    curve = make_result().detail.curves[0]
    assert plots.close_up(curve) is None
    near = plots.close_up(replace(curve, x=20 * curve.x))
    assert curve.edges[0] <= near.x.min() < near.x.max() <= curve.edges[-1]
    assert len(near.x) == len(near.claimed)


def test_long_names_stay_distinct_on_an_axis():
    stem = "a_very_long_name_of_a_column"
    names = [f"w[{stem}_{n}]" for n in (1, 2)] + [f"{stem}_{n}_{stem}" for n in ("a", "b", "bb")]
    labels = [plots.short(name, among=names) for name in names]
    assert len(set(labels)) == len(names)
    assert max(map(len, labels)) <= 22


@pytest.mark.parametrize(
    ("exact", "sampled", "look"),
    [
        ("pass", "fail", style.EXACT),  # the draws are to blame
        ("fail", "pass", style.WRONG),
        ("skipped", "fail", style.WRONG),
        ("skipped", "inconclusive", style.CLAIM),
    ],
)
def test_only_a_confirmed_claim_is_blue(make_result, exact, sampled, look):
    result = make_result(entries=(Entry("w", "posterior", "t", (), exact, sampled),))
    assert look_of(result, "w", "claimed")["color"] == look["color"]
    assert (
        len({each["color"] for each in (style.EXACT, style.WRONG, style.CLAIM, style.TRUTH)}) == 4
    )


def test_a_right_mean_field_is_drawn_as_an_approximation(make_result):
    assert look_of(make_result(scope="mean field"), "w", "claimed") == style.APPROXIMATE


def test_a_failure_with_nothing_to_plot_still_gets_a_table(make_result):
    finding = Finding("parameter", "…", "cov", np.eye(2), np.array([[1, 0.5], [0.5, 1]]))
    entry = Entry("b", "posterior", "t", (), "fail", gap=0.3, tolerance=1e-9, findings=(finding,))
    (table,) = failures(make_result(verdict="fail", entries=(entry,)), figures=False)
    assert cells(table) == [
        ["b", "cov[0, 1]", "0", "0.5000"],
        ["b", "gap in the exact check", "0.30", "< 1.0e-09"],
    ]
