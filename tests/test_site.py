"""The manual's site, built and then read in Chromium."""

import functools
import http.server
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.public import PACKAGES, exported

ROOT = Path(__file__).parents[1]
PHONE = {"width": 360, "height": 700}
# The sample page has this message too, with other numbers.
MESSAGE = "FAIL: scale is 41.5, should be 2.41e-02: a zebra passed as a scale (seed=97)."
SAMPLE = r"""# Sample

    FAIL: scale is 6, should be 1/6: a zebra passed as a scale (seed=3).

A rate $\lambda_n < b$ costs `$5`, or `$6`.

$$
\Sigma_n^{-1} = \Sigma_0^{-1} + X^\top X \qquad \mu_n = \frac{a}{b}
$$

| Pair | $\mu_n$ | Use |
|---|---|---|
| a | b | c |

```python
--8<-- "examples/regression.py"
```
"""


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The site, with one more page, on localhost."""
    home = tmp_path_factory.mktemp("manual")
    for folder in ("docs", "examples", "src", "tools"):
        shutil.copytree(ROOT / folder, home / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "mkdocs.yml", home)
    (home / "docs" / "sample.md").write_text(SAMPLE)
    subprocess.run([sys.executable, "-m", "zensical", "build"], cwd=home, check=True)
    handler = functools.partial(Quiet, directory=home / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(folder=home / "site", url=f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()


@pytest.fixture
def page(site, visit):
    return visit(site.url, home=site.url)


def pages(site):
    return sorted(path.relative_to(site.folder) for path in site.folder.rglob("index.html"))


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_the_reference_shows_every_public_name(site, package):
    name = package.__name__
    text = (site.folder / "api" / name.rpartition(".")[2] / "index.html").read_text("utf-8")
    assert set(re.findall(rf'id="{name}\.(\w+)"', text)) == set(exported(package))


def test_formulas_are_typeset(site, page):
    page.goto(site.url + "sample/")
    inline, *parts = page.locator("article p math, div.formula math").all()
    assert (inline.text_content(), len(parts)) == ("λn<b", 2)
    above, below = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert "costs $5, or $6." in page.locator("article").inner_text()


def test_no_page_shows_raw_latex(site):
    for path in pages(site):
        text = (site.folder / path).read_text("utf-8")
        prose = re.sub(r"(?s)<(code|script)\b.*?</\1>", "", text)
        assert re.findall(r"\$\$|\\[a-zA-Z]{2,}", prose) == [], path


def test_a_page_can_include_an_example(site, page):
    page.goto(site.url + "sample/")
    assert (
        page.locator("pre code").last.text_content()
        == (ROOT / "examples/regression.py").read_text()
    )


@pytest.mark.parametrize("window", [PHONE, {"width": 1280, "height": 500}], ids=["phone", "desk"])
def test_the_search_is_in_view(page, window):
    page.set_viewport_size(window)
    expect(page.get_by_role("button", name="Search")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    ("words", "home"),
    [("--seed", "commands"), ("λ", "tuning"), (MESSAGE, "sample")],
    ids=["option", "Greek", "message"],
)
def test_the_search_finds(page, words, home):
    page.get_by_role("button", name="Search").click()
    page.get_by_role("combobox").fill(words)
    expect(page.locator(f'ol a[href*="/{home}/"]').first).to_be_in_viewport(timeout=30_000)


def test_on_a_phone_each_cell_of_a_wide_table_follows_its_heading(site, page):
    page.set_viewport_size(PHONE)
    page.goto(site.url + "sample/")
    headings = "cells => cells.map(cell => getComputedStyle(cell, '::before').content)"
    assert page.locator("article td").evaluate_all(headings) == ['"Pair: "', '"μn: "', '"Use: "']


@pytest.mark.slow
def test_every_page_fits_a_phone_and_fetches_nothing(site, page):
    page.set_viewport_size(PHONE)
    too_wide = """() => [document.documentElement, ...document.querySelectorAll('article table')]
        .filter(e => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > 361)
        .map(e => e.innerText.slice(0, 40))"""
    found = {}
    for path in pages(site):
        page.goto(site.url + path.as_posix())
        found[str(path)] = page.evaluate(too_wide)
    assert {path: wide for path, wide in found.items() if wide} == {}
