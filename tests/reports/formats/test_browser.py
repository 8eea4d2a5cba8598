"""The page in real Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import conjugacy
from conjugacy.reports.blocks import Formula, Section, Text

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


def test_in_a_notebook_styles_cross_in_neither_direction(tab, make_result):
    fragment = conjugacy.report(make_result(["w"]))._repr_html_()
    cell = '<h1>a</h1><p class="quiet pass">b</p><pre>c</pre><table><tr><td>d</td></tr></table>'
    theme = "<style>.output tbody tr:nth-child(odd) td { background: black; color: red }</style>"

    def styles(selector, output):
        tab.set_content(f'<!doctype html><main>{cell}</main><div class="output">{output}</div>')
        return tab.locator(selector).first.evaluate(STYLES)

    assert styles("main", fragment) == styles("main", "")
    assert styles("article table", theme + fragment) == styles("article table", fragment)
