import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

# Each worker has one core, so more BLAS threads would only wait for one another. NumPy reads these
# when it is first imported.
for library in ("OPENBLAS", "MKL", "OMP"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

# A shell starts a background job with SIGINT ignored, and the commands that the tests interrupt
# would inherit that.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def reference():
    """The folder of public reference data, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("the public reference data (../shared/reference) is absent")
    return folder


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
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
