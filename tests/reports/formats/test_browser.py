"""The page in real Chromium."""

import base64
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import conjugacy
from conjugacy.reports.blocks import Badge, Figure, Formula, Gallery, Number, Section, Table, Text

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
STYLES = """root => [root, ...root.querySelectorAll('*')].map(element => {
    const s = getComputedStyle(element);
    return [s.font, s.color, s.background, s.margin, s.padding, s.border, s.textAlign];
})"""


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()


def test_the_file_fetches_nothing_and_fits_a_phone(tab, make_result, tmp_path):
    extra = [Formula(" + ".join("x" * 60)), Section("Folded", [Text("inside")], folded=True)]
    report = conjugacy.report(
        make_result(["w" * 150]), title="t" * 99, command="c" * 99, extra=extra
    )
    address = report.save(tmp_path / "r.html").as_uri()
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(address)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    shown = "element => element.checkVisibility()"
    assert not tab.get_by_text("inside").evaluate(shown)
    tab.emulate_media(media="print")
    assert tab.get_by_text("inside").evaluate(shown)
    tab.emulate_media(media="screen")


def on_a_phone(tab, report):
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.set_content(report.html())
    tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")


def test_on_a_phone_no_number_is_cut_off(tab, make_result):
    rng, tables = np.random.default_rng(0), []
    cells = [143566.0, -1.234e-9, Number(-1000000000.53, 12), 7, Badge("inconclusive"), "a b", None]
    headings = ["mean", "sampled variance", "Δ", "probability", "MM_WWW_m", "x" * 70]
    for _ in range(150):
        kinds = rng.integers(len(cells), size=rng.integers(1, 9))
        first = [3, "w[x]", "species[T.Chinstrap]", "n" * 90][rng.integers(4)]
        columns = ["row", *rng.choice(headings, len(kinds)).tolist()]
        tables.append(Table(columns, [[first, *(cells[k] for k in kinds)]]))
    on_a_phone(tab, conjugacy.report(make_result(), extra=tables))
    cut = """[...document.querySelectorAll('.table .scroll, td')]
        .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.closest('.table').innerText)"""
    assert tab.evaluate(cut) == []


def test_on_a_phone_plot_text_is_at_least_10_px(tab, make_result):
    def draw(ax):
        ax.plot([1, 2], [3, 4])
        ax.set(xlabel="x", ylabel="y")

    one = Figure(draw, "a")
    extra = [one, Figure(draw, "b", wide=True), Gallery([one] * 3), Gallery([one] * 2, large=True)]
    on_a_phone(tab, conjugacy.report(make_result(["a", "b", "c"]), extra=extra))
    shown = tab.evaluate("[...document.images].map(image => [image.currentSrc, image.width])")
    assert len(shown) >= 7
    for address, pixels in shown:
        svg = base64.b64decode(address.partition(",")[2]).decode()
        width = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        sizes = map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))
        assert min(sizes) * pixels / width >= 10


def test_in_a_notebook_styles_cross_in_neither_direction(tab, make_result):
    fragment = conjugacy.report(make_result(["w"]))._repr_html_()
    cell = '<h1>a</h1><p class="quiet pass">b</p><pre>c</pre><table><tr><td>d</td></tr></table>'
    theme = "<style>.output tbody tr:nth-child(odd) td { background: black; color: red }</style>"

    def styles(selector, output):
        tab.set_content(f'<!doctype html><main>{cell}</main><div class="output">{output}</div>')
        return tab.locator(selector).first.evaluate(STYLES)

    assert styles("main", fragment) == styles("main", "")
    assert styles("article table", theme + fragment) == styles("article table", fragment)
