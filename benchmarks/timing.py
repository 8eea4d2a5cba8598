"""Timing and printing shared by the benchmarks."""

import statistics
import subprocess
import time


def seconds(work, repeats=3):
    """The median time of `work()`, after one untimed call that warms the caches."""
    work()
    return statistics.median(once(work) for _ in range(repeats))


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*command):
    """Work that runs a whole process, which must succeed."""
    return lambda: subprocess.run([str(word) for word in command], check=True, capture_output=True)


def versus(work, ours, peer, theirs, faster):
    """Print one row: the target is to be at least `faster` times as fast as the peer."""
    ratio = theirs / ours
    met = "met" if ratio >= faster else "MISSED"
    print(
        f"| {work} | {ours:.3g} s | {peer}: {theirs:.3g} s | {ratio:.3g}× | {faster:.3g}×: {met} |",
        flush=True,
    )
