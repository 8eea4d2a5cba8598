"""The page of `fit` for a pair on the groups of a table."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from conjugacy.reports import style
from conjugacy.reports.blocks import (
    Block,
    Cell,
    Facts,
    Figure,
    Formula,
    Gallery,
    Number,
    Page,
    Section,
    Table,
    Text,
)
from conjugacy.reports.pages.fit import credit, facts, interval_ends, prediction_table, to_tenth_of
from conjugacy.reports.text import printable
from conjugacy.studies.fit import Contrast, PairFit

_FOLD = 20
_SCALARS_APART = 2  # of more, all go in one table
_MOST_DRAWN = 7
_DASHES = ("-", "--", "-.", ":")


def page(fit: PairFit) -> Page:
    blocks = [*estimates(fit), Section("Densities", densities(fit)), Section("Model", model(fit))]
    subtitle = "The closed form alone. The compare command also checks it against NUTS."
    return Page(fit.rows.origin.formula, blocks, subtitle, seed=fit.seed)


def estimates(fit: PairFit, sampled: Mapping[str, float] | None = None) -> Iterator[Block]:
    """What was fitted, and what came out. `sampled` has the draws' share of being the largest."""
    yield Facts({"Data": str(fit.rows.origin), "Model": fit.words})
    yield from map(Text, fit.notes)
    if len(fit.parameters) <= _SCALARS_APART:
        for place, name in enumerate(fit.parameters):
            yield _groups(fit, [name], sampled if sampled and not place else {})
            yield from _differences(fit, [name])
    else:
        yield _groups(fit, list(fit.parameters), {})
        yield from _differences(fit, list(fit.parameters))
    if fit.log_evidence is not None:
        yield facts({"log evidence": fit.log_evidence})
    if fit.new and fit.predictions:
        yield prediction_table(fit.predictions, fit.new, fit.rows.responses, fit.level)
    yield from credit(fit.rows.origin)


def _chance(value: float | None) -> Cell:
    return Number(value, spec=".4f")


def _figures(entry: Any) -> list[Cell]:
    spread = entry.sd or (entry.upper - entry.lower) / 4
    return [
        to_tenth_of(value, spread) for value in (entry.mean, entry.sd, entry.lower, entry.upper)
    ]


def _groups(fit: PairFit, names: list[str], sampled: Mapping[str, float]) -> Table:
    compared = bool(fit.parameters[names[0]].differences)
    labels = {"y": fit.rows.responses[0]} | {
        k: v for k, v in fit.columns.items() if isinstance(v, str)
    }
    totals = list(next(iter(fit.totals.values())))
    totals = totals[1:] or totals if fit.pair.table.response != "binary" else totals
    columns = ["parameter"] * (len(names) > 1) + [
        "group",
        *(labels.get(key, key) for key in totals),
    ]
    columns += ["mean", "sd", *interval_ends(fit.level).values()]
    columns += ["P(largest)"] * compared + ["by NUTS"] * bool(sampled)
    rows: list[list[Cell]] = []
    for name in names:
        groups = list(fit.parameters[name].groups.items())
        if len(groups) > _FOLD and compared:
            groups.sort(key=lambda item: (-round(item[1].largest or 0, 4), -item[1].lower))
        for group, entry in groups:
            rows.append([name, group] if len(names) > 1 else [group])
            rows[-1] += [_total(fit.totals[group][key]) for key in totals] + _figures(entry)
            rows[-1] += [_chance(entry.largest)] * compared
            rows[-1] += [_chance(sampled[group])] if sampled else []
    lacking = any(e.sd is None for name in names for e in fit.parameters[name].groups.values())
    note = f"{fit.pair.table.meaning} " * (names[0] == next(iter(fit.parameters)))
    note += "A dash is a moment that does not exist, for so few rows." * lacking
    caption = f"Posterior of {names[0]}" if len(names) == 1 else "Posterior"
    return Table(columns, rows, caption, note.strip(), _FOLD)


def _total(value: float) -> Cell:
    return int(value) if float(value).is_integer() else Number(value, 6)


def _differences(fit: PairFit, names: list[str]) -> Iterator[Block]:
    lead = len(names) > 1
    rows: list[list[Cell]] = [
        [
            *[name] * lead,
            f"{entry.group} − {entry.minus}",
            *_figures(entry),
            _chance(entry.positive),
        ]
        for name in names
        for entry in fit.parameters[name].differences
    ]
    if rows:
        columns = [*["parameter"] * lead, "difference", "mean", "sd"]
        columns += [*interval_ends(fit.level).values(), "P(>0)"]
        yield Table(
            columns, rows, "Differences" if lead else f"Differences in {names[0]}", "", _FOLD
        )


def densities(fit: PairFit) -> Iterator[Block]:
    """Each scalar's posterior, for the groups that are likeliest to be the largest."""
    panels = [
        Figure(partial(_draw, fit=fit, name=name), f"The posterior of {name}")
        for name in list(fit.parameters)[:12]
    ]
    caption = "Each group's posterior density."
    if len(fit.posteriors) > _MOST_DRAWN:
        caption = f"The posterior densities of {_MOST_DRAWN} groups, the likeliest to be largest."
    if len(panels) == 1:
        yield Figure(panels[0].draw, caption, wide=True)
    else:
        yield Gallery(panels, caption, large=len(panels) == 2)


def _drawn(contrast: Contrast) -> list[str]:
    likeliest = sorted(contrast.groups, key=lambda group: -(contrast.groups[group].largest or 0))
    return [group for group in contrast.groups if group in likeliest[:_MOST_DRAWN]]


def _draw(ax: Any, fit: PairFit, name: str) -> None:
    drawn = _drawn(fit.parameters[name])
    for group in drawn:
        place = (drawn if len(fit.posteriors) > _MOST_DRAWN else list(fit.posteriors)).index(group)
        edges, heights = fit.marginals[name][group].histogram()
        # matplotlib leaves a label that starts with an underscore out of the legend
        look = {"color": style.CYCLE[place], "linestyle": _DASHES[place % len(_DASHES)]}
        label = f" {printable(group)}"
        ax.plot(edges[:-1] + np.diff(edges) / 2, heights, label=label, linewidth=1.7, **look)
    ax.set(xlabel=printable(name), yticks=[], ylim=(0, None))


def model(fit: PairFit) -> Iterator[Block]:
    """The pair's formulas, and the hyperparameters that they give each group."""
    for heading, latex in fit.pair.formulas.items():
        yield Formula(latex, heading)
    names = [
        name for name, v in fit.prior.hyperparameters.items() if np.ndim(v) == 0 and v is not None
    ]
    if names:
        forms = {"(prior)": fit.prior, **fit.posteriors}
        rows: list[list[Cell]] = [
            [group, *(Number(form.hyperparameters[name], spec=".8g") for name in names)]
            for group, form in forms.items()
        ]
        yield Table(["group", *names], rows, "Hyperparameters", fold=_FOLD)
