"""A reader at work, in real Chromium."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from playwright.sync_api import expect

from conjugacy.lessons import LESSONS
from conjugacy.lessons.versions import version_of

PATIENCE = 180  # seconds: the first run compiles models
expect.set_options(timeout=1000 * PATIENCE)

CUT_OFF = """[...document.querySelectorAll("pre, .display, .scroll, main > table")]
  .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.textContent)"""
# In pixels. A plot's text is 10 points, and an SVG's natural width has 4 pixels to 3 points.
SMALLEST_LABEL = """Math.min(...[...document.images].filter(image => image.offsetParent)
  .map(image => 10 * 4 / 3 * image.width / image.naturalWidth))"""


@pytest.fixture(scope="module")
def teaching(browser, tmp_path_factory):
    with taught(tmp_path_factory.mktemp("teach"), "1") as running:
        yield running


@contextmanager
def taught(folder, *words):
    """`conjugacy teach`, as its own process: the process, its folder and the address it prints."""
    homes = {f"XDG_{kind}_HOME": str(folder / kind) for kind in ("CONFIG", "STATE")}
    command = [sys.executable, "-m", "conjugacy", "teach", *words, "--no-browser"]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | homes, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url = next(
                found[0] for line in process.stdout if (found := re.search(r"http\S+", line))
            )
            yield process, folder / "conjugacy-lessons", url
            family = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0
            assert eventually(lambda: not any(map(is_running, family)))
        finally:
            process.kill()


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition, pause=lambda: time.sleep(0.1)):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        pause()
    return condition()


def answer(page, line, addition):
    """Add to the end of a line of an exercise, and run it."""
    page.locator(".banner").first.scroll_into_view_if_needed()
    page.locator(".cm-line", has_text=line).click()
    page.keyboard.press("End")
    page.keyboard.insert_text(addition)
    page.keyboard.press("Shift+Enter")


def is_saved(page, copy, text):
    return eventually(
        lambda: text in copy.read_text(encoding="utf-8"),
        pause=lambda: page.wait_for_timeout(100),  # a plain sleep would hold up the page's requests
    )


def notice(page):
    """What the editor's stylesheet shows over the page."""
    return page.locator("#App").evaluate("app => getComputedStyle(app, '::before').content")


@pytest.mark.slow
def test_a_reader_guesses_slides_answers_and_goes_on(teaching, visit):
    _, folder, url = teaching
    page = visit(url, home=url.partition("?")[0])

    reply = page.locator(".guess").get_by_text("It is 8/13")
    expect(reply).to_be_attached()
    expect(reply).to_be_hidden()
    page.locator("summary", has_text="0.62").click()
    expect(reply).to_be_visible()

    picture = page.locator("figure img").first
    before = picture.get_attribute("src")
    page.get_by_role("slider").first.press("End")
    expect(page.locator("figcaption").first).to_contain_text("of 200")
    expect(picture).not_to_have_attribute("src", before)

    expect(page.locator(".banner")).to_contain_text("should be 14")
    expect(page.locator("details pre:visible")).to_have_count(0)
    answer(page, "tails = sum(waits)", " - heads")
    expect(page.locator(".banner strong")).to_have_text("pass")
    copy = folder / LESSONS[0].path.name
    assert is_saved(page, copy, "sum(waits) - heads")
    assert version_of(copy.read_bytes()) == version_of(LESSONS[0].path.read_bytes())
    assert "lost its server" not in notice(page)
    assert "sum(waits) - heads" not in LESSONS[0].path.read_text(encoding="utf-8")

    page.get_by_role("link", name=LESSONS[1].title).click()
    expect(page.get_by_role("heading", name="The MLE overfits")).to_be_visible()


@pytest.mark.slow
def test_after_a_restart_the_old_tab_says_what_to_do_and_no_answer_is_lost(visit, tmp_path):
    (tmp_path / "conjugacy-lessons").mkdir()
    copy = tmp_path / "conjugacy-lessons" / "1_coin.py"
    copy.write_bytes((Path(__file__).with_name("version_1") / "1_coin.py.txt").read_bytes())
    with taught(tmp_path, "1") as (_, _, url):
        home = f"http://{urlsplit(url).netloc}"
        old = visit(url, home=home)
        expect(old.locator(".banner strong")).to_have_text("fail")
        answer(old, "tails = sum(waits)", " - heads")
        assert is_saved(old, copy, "sum(waits) - heads")
    with taught(tmp_path, "1", "--port", str(urlsplit(url).port)) as (_, _, url):
        new = visit(url, home=home)
        expect(new.locator(".banner strong")).to_have_text("pass")
        old.get_by_text("Try again").click()  # with the new tab's cookie, on the same port
        answer(old, "heads = len(waits)", "  # typed late")
        old.wait_for_timeout(3000)
        assert "lost its server" in notice(old) and "conjugacy teach" in notice(old)
        expect(old.locator(".cm-line", has_text="typed late")).to_be_visible()
        assert "lost its server" not in notice(new)


@pytest.mark.slow
def test_a_reader_switches_factors_and_mends_a_conditional(teaching, visit):
    _, folder, url = teaching
    page = visit(url.replace("1_coin", "9_factors"), home=url.partition("?")[0])
    expect(page.locator(".banner strong")).to_have_text("fail")
    page.get_by_role("checkbox", name="backlog").click()
    expect(page.get_by_role("cell", name="backlog")).to_be_visible()
    page.locator("summary", has_text="Which family").click()
    expect(page.locator("details[open] pre")).to_contain_text("GeneralisedInverseGaussian")
    answer(page, "shape = a + len(y) / 2", " + len(w) / 2")
    answer(page, "scale = b + residuals", " + lam * w @ w / 2")
    expect(page.locator(".banner strong")).to_have_text("pass")
    assert is_saved(page, folder / "9_factors.py", "lam * w @ w / 2")


def test_the_server_listens_on_loopback_and_wants_its_token(teaching):
    process, _, url = teaching
    (marimo,) = psutil.Process(process.pid).children()
    listening = {c.laddr.ip for c in marimo.net_connections() if c.status == psutil.CONN_LISTEN}
    assert listening == {"127.0.0.1"}
    assert "--skip-update-check" in marimo.cmdline()
    assert url.rpartition("=")[2] not in " ".join(marimo.cmdline())
    with pytest.raises(HTTPError) as refusal:
        build_opener(ProxyHandler({})).open(f"{url.partition('?')[0]}api/status")
    assert refusal.value.code == 401


@pytest.mark.slow
def test_a_static_page_works_offline_on_a_phone(exported, visit):
    page = visit((exported.folder / "index.html").as_uri(), home=exported.folder.as_uri())
    page.set_viewport_size({"width": 375, "height": 700})
    page.get_by_role("link", name="A coin").click()
    expect(page.locator("details pre:visible")).to_have_count(0)
    page.get_by_role("slider").first.press("End")
    expect(page.locator("figcaption:visible").first).to_contain_text("of 200")
    page.goto((exported.folder / "9_factors.html").as_uri())
    page.get_by_role("checkbox", name="backlog").click()
    expect(page.locator("[data-step]:visible").first).to_have_attribute(
        "data-step", "calls, backlog"
    )
    for lesson in LESSONS:
        page.goto((exported.folder / f"{lesson.stem}.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, lesson.name
        assert page.evaluate(CUT_OFF) == [], lesson.name
        assert page.evaluate(SMALLEST_LABEL) >= 9.5, lesson.name
