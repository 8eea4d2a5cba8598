"""Every slider and row of switches, timed in Chromium from the key press to the new output.

Name lessons to time only those, as in `python benchmarks/lessons.py 9 10 11`.
"""

import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import versus

from conjugacy.lessons import LESSONS, copies, lesson_named, server
from conjugacy.lessons.cells import read_cells

TARGETS = {"a closed form": 0.3, "NUTS": 1.0}

# Seconds from the next key press until the output after this slider is replaced and painted.
WATCH = """slider => {
  const output = () => [...document.querySelectorAll(".lesson")].find(
    view => slider.compareDocumentPosition(view) & Node.DOCUMENT_POSITION_FOLLOWING).innerHTML;
  const before = output();
  window.redrawn = new Promise(resolve => addEventListener("keydown", ({timeStamp}) => {
    const look = () => requestAnimationFrame(
      output() === before ? look : () => resolve((performance.now() - timeStamp) / 1000));
    look();
  }, {once: true, capture: true}));
}"""


def drivers(lesson):
    """For each slider, what the cell after it runs."""
    codes = [cell.code for cell in read_cells(lesson.path)]
    driven = [
        codes[i + 1] for i, code in enumerate(codes) if re.match(r"\w+ = (slider|switches)\(", code)
    ]
    return [
        "NUTS" if "Sampler(" in code or "check(" in code else "a closed form" for code in driven
    ]


def redraw(page, slider):
    """The median of three moves, between the slider's ends."""
    times = []
    handle, keys = slider.get_by_role("slider"), ("End", "Home", "End")
    if not handle.count():
        handle, keys = slider.get_by_role("checkbox").last, ("Space",) * 3
    elif handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax"):
        keys = ("Home", "End", "Home")
    for key in keys:
        slider.evaluate(WATCH)
        handle.press(key)
        times.append(page.evaluate("window.redrawn"))
    return statistics.median(times)


def measure(page, running, lesson):
    """The seconds to the first figure and to the first verdict, and each slider's time."""
    start = time.perf_counter()
    page.goto(running.url(lesson))
    page.locator("figure img").first.wait_for()
    first = time.perf_counter() - start
    page.locator(".banner").first.wait_for()
    marked = time.perf_counter() - start
    exercises = lesson.path.read_text(encoding="utf-8").count(".help()")
    page.locator(".banner:visible").nth(exercises - 1).wait_for()
    sliders = zip(page.locator("marimo-slider, marimo-dict").all(), drivers(lesson), strict=True)
    return (first, marked), [(driver, redraw(page, slider)) for slider, driver in sliders]


def main():
    chromium = shutil.which("chromium") or sys.exit("This benchmark needs chromium on PATH.")
    loads, redraws = [], {driver: [] for driver in TARGETS}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        copies.copy_lessons(Path(folder))
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page()
        page.set_default_timeout(120_000)
        with server.serving(Path(folder)) as running:
            for lesson in [*map(lesson_named, sys.argv[1:])] or LESSONS:
                load, sliders = measure(page, running, lesson)
                loads.append(load)
                for driver, seconds in sliders:
                    redraws[driver].append(seconds)
    for driver, times in filter(lambda each: each[1], redraws.items()):
        work = f"The slowest of {len(times)} sliders that drive {driver}"
        versus(work, max(times), "limit", TARGETS[driver], 1)
    first, marked = map(statistics.median, zip(*loads, strict=True))
    versus("Opening a lesson, to its first figure", first, "to its first verdict", marked, 1)


if __name__ == "__main__":
    main()
