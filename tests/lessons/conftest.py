import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from matplotlib.colors import to_hex

from conjugacy.cli import main
from conjugacy.reports.formats import svg


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Every lesson exported once, with a record of each panel drawn at each step of each slider."""
    folder, panels, real = tmp_path_factory.mktemp("exported"), [], svg.panel

    def noting(draw, *args, **options):
        def noted(ax):
            draw(ax)
            artists = [*ax.lines, *ax.patches, *ax.collections]
            panels.append(
                SimpleNamespace(
                    name=repr(draw),
                    axes=(ax.get_xlabel(), ax.get_ylabel()),
                    colours={(a.get_label(), _colour(a)) for a in artists},
                )
            )

        return real(noted, *args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(svg, "panel", noting)
        assert main(["teach", "--export", str(folder)]) == 0
    return SimpleNamespace(folder=folder, panels=panels)


def _colour(artist):
    colour = artist.get_color() if hasattr(artist, "get_color") else artist.get_facecolor()
    return to_hex(colour).upper()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=Path(chromium), args=flags)


@pytest.fixture
def visit(browser):
    """Open an address. A request for anything outside `home` is stopped, and fails the test."""
    context, strays = browser.new_context(), []
    context.set_default_timeout(180_000)

    def stop(route):
        strays.append(route.request.url)
        route.abort()

    def opened(url, home):
        context.route(lambda address: not address.startswith(home), stop)
        page = context.new_page()
        page.goto(url)
        return page

    yield opened
    context.close()
    assert strays == []
