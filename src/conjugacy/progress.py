"""Progress on standard error, shown only once the work has turned out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_BAR_AFTER_SECONDS = 1.0
_LINE_EVERY_SECONDS = 10.0


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the amount done so far.

    A terminal gets a bar; a log or a notebook gets a line now and then.
    """
    last = time.monotonic()
    bar: Any = None

    def update(done: int) -> None:
        nonlocal bar, last
        waited = time.monotonic() - last
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)
        elif waited > _BAR_AFTER_SECONDS and sys.stderr.isatty():
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            # By default rich would send what the program prints to the bar's own stream.
            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(bar)
            bar.add_task(escape(label), total=total, completed=done)
        elif waited > _LINE_EVERY_SECONDS:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            last = time.monotonic()

    with ExitStack() as stack:
        yield update
