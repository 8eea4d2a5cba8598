"""The page of `sweep`."""

from collections import Counter
from collections.abc import Iterator

from conjugacy.reports.blocks import Badge, Banner, Block, Code, Page, Section, Table
from conjugacy.reports.pages import check
from conjugacy.studies.sweep import Sweep


def page(sweep: Sweep) -> Page:
    versions = sweep.result.versions if sweep.result else {}
    return Page("Sweep of a derivation", _blocks(sweep), seed=sweep.seed, versions=versions)


def _blocks(sweep: Sweep) -> Iterator[Block]:
    yield Banner(sweep.verdict, sweep.summary)
    counts = Counter((t.rows, t.scales, t.verdict) for t in sweep.trials)
    rows = [[n, scales, Badge(verdict), count] for (n, scales, verdict), count in counts.items()]
    yield Table(["rows", "scales", "verdict", "problems"], rows)  # type: ignore[arg-type]
    if sweep.data:
        yield Section("The smallest problem", [Code("\n".join(sweep.problem))], terminal=True)
    if sweep.result:
        yield Section("Its check", check.blocks(sweep.result))
