"""The page of `suite`: a grid of verdicts that opens into each pair's detail."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from conjugacy.reports import style
from conjugacy.reports.blocks import (
    Badge,
    Banner,
    Block,
    Cell,
    Code,
    Figure,
    Formula,
    Notice,
    Number,
    Page,
    Section,
    Table,
    Text,
)
from conjugacy.reports.pages.check import CheckLayout
from conjugacy.reports.pages.densities import density_gallery
from conjugacy.reports.text import counted
from conjugacy.studies.suite import PairCheck, SamplerTrial, Suite, state

_MARKERS = "os^D"  # one for each sampler
_MOST_NOTICES = 5
_MOST_ILLUSTRATED = 5  # pairs that get all their figures, which keeps the page small enough to mail


def page(suite: Suite) -> Page:
    subtitle = (
        f"{counted(len(suite.pairs), 'pair')}, each on a problem of {counted(suite.rows, 'row')}"
    )
    return Page("Conjugate pairs", _blocks(suite), subtitle, suite.seed, suite.versions)


def _blocks(suite: Suite) -> Iterator[Block]:
    yield Banner(suite.verdict, suite.summary)
    troubled = [pair for pair in suite.pairs if pair.verdict != "pass"]
    for pair in troubled[:_MOST_NOTICES]:
        yield Notice(f"{pair.name}: {pair.summary}", pair.verdict)
    yield _grid(suite)
    if suite.samplers:
        yield Section("Samplers against the truth", _samplers(suite), terminal=True)
    for group in dict.fromkeys(pair.group for pair in suite.pairs):
        yield Section(
            group,
            [
                Section(
                    pair.title,
                    _detail(pair, any(pair is p for p in troubled[:_MOST_ILLUSTRATED])),
                    folded=True,
                    anchor=_anchor(pair),
                    badge=_badge(pair),
                )
                for pair in suite.pairs
                if pair.group == group
            ],
        )


def _anchor(pair: PairCheck) -> str:
    return f"pair-{pair.name}"


def _badge(judged: PairCheck | SamplerTrial, link: str | None = None) -> Badge:
    return Badge(state(judged), judged.verdict, link)


def _grid(suite: Suite) -> Table:
    rows: list[list[Cell]] = [
        [p.name, _badge(p, _anchor(p)), Badge(p.checks["exact"]), Badge(p.checks["sampled"])]
        for p in suite.pairs
    ]
    return Table(("pair", "verdict", "exact check", "sampled check"), rows)


def _samplers(suite: Suite) -> Iterator[Block]:
    standings = suite.samplers
    yield Table(
        ("sampler", "pass", "fail", "unsettled", "error", "narrowest", "widest", "ESS/s"),
        [
            [
                f"{place}. {s.sampler}",
                *(s.passed, s.failed, s.inconclusive + s.crashed),
                Number(s.error, 2),
                *(Number(ratio, 3) for ratio in (s.narrowest, s.widest)),
                Number(s.draws_per_second, spec=",.0f"),
            ]
            for place, s in enumerate(standings, 1)
        ],
        note="Samplers that were never wrong come first, fastest first; then the rest, by error. "
        "On one pair, the error is the furthest that a mean or an sd is from the exact one, in "
        "exact sds. It and ESS/s, the effective draws per second, are medians over the pairs. "
        "Narrowest and widest are the extremes of a sampled sd over the exact one.",
    )
    yield Figure(
        partial(_error_against_speed, suite=suite),
        "Each point is one sampler on one pair. Lower right is better. A sampler that was "
        "wrong on some pair is in vermilion.",
        wide=True,
    )
    names = [s.sampler for s in standings]
    rows: list[list[Cell]] = [
        [p.name, *(_badge(t, _anchor(p)) for name in names for t in p.trials if t.sampler == name)]
        for p in suite.pairs
        if p.trials
    ]
    yield Table(("pair", *names), rows)


def _error_against_speed(ax: Any, suite: Suite) -> None:
    from matplotlib.ticker import LogLocator

    for i, standing in enumerate(suite.samplers):
        own = [t for t in suite.trials if t.sampler == standing.sampler]
        points = [(t.speed, t.error) for t in own if t.speed > 0 and t.error > 0]
        if points:
            colour = style.SAMPLED["color"] if not standing.failed else style.WRONG["color"]
            look = {"color": colour, "marker": _MARKERS[i % len(_MARKERS)], "markersize": 6}
            ax.plot(*zip(*points, strict=True), **style.DATA | look | {"label": standing.sampler})
    ax.set(xlabel="effective draws per second", ylabel="error, in exact sds")
    if ax.lines:
        ax.set(xscale="log", yscale="log")
        for axis in (ax.xaxis, ax.yaxis):  # the default labels are mathtext, which is off
            axis.set_major_locator(LogLocator(subs=(1, 3)))
            axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
            axis.set_minor_formatter("")


def _detail(pair: PairCheck, illustrated: bool) -> Iterator[Block]:
    formulas = [Formula(latex, heading) for heading, latex in pair.formulas.items()]
    if pair.result is None:
        assert pair.crash is not None
        yield Notice(f"{pair.summary.rstrip('.')}. That says nothing about the closed form.")
        yield Code(pair.crash.traceback.rstrip())
        return
    layout = CheckLayout(pair.result, "exact", figures=illustrated)
    more: list[Block] = [] if illustrated else [Section("Density", _density(pair))]
    yield from layout.blocks(model=formulas, more=more)
    yield Section("Samplers", _trials(pair.trials))


def _density(pair: PairCheck) -> Iterator[Block]:
    assert pair.result is not None
    yield density_gallery(pair.result, pair.result.detail.curves[:1], "exact", large=False)


def _trials(trials: Sequence[SamplerTrial]) -> Iterator[Block]:
    if not trials:
        return
    yield Table(
        ("sampler", "verdict", "mean off by (sd)", "narrowest", "widest", "ESS", "seconds"),
        [
            [
                t.sampler,
                _badge(t),
                Number(t.mean_error, 2),
                *(Number(ratio, 3) for ratio in (t.narrowest, t.widest)),
                Number(t.effective_draws, spec=",.0f"),
                Number(t.seconds, 2),
            ]
            for t in trials
        ],
    )
    for t in trials:
        if t.verdict != "pass":
            yield Text(f"{t.sampler}: {t.summary}")
        if t.crash:
            yield Code(t.crash.traceback.rstrip())
