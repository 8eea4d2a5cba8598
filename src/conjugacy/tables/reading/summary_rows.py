"""Rows of totals, means and standard deviations, which would pass for observations.

A guess says that some row summarises some run of other rows. Its weight is a likelihood ratio:
in each column where the row holds that summary, the inverse of the chance that an ordinary row
would. A label such as "Total" adds to the weight, and a guess among many must weigh more.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.tables.reading.outline import EDGE_ROWS, Outline

_DECISIVE = 1e4  # the weight at which a row is refused
_LABELLED = 1e4  # the weight of a label such as "Total"
_UNLABELLED = 100  # of an empty cell in a column that names every other row
_USUAL_PLACE = 5  # of a total that stands above or under the whole table
_MISMATCH = 0.2  # of a column that does not hold the summary
_TELLING = 0.05  # a match that is likelier than this by chance has no weight
_SHORT_RUN, _SHORT_RUNS_WITHIN = 24, 120

_TOTAL = r"(grand |sub-? ?)?total[set]?|totaal|(ins)?gesamt|(zwischen)?summe|[合总小][计計]|итого"
_MEAN = r"mean|average|avg|median|mittelwert|durchschnitt|moyenne|promedio|平均"
_OTHER = r"all|sum|overall|world|combined|s\.?d|std|st\.? ?dev|standard deviation"
_LABEL = re.compile(rf"(?i)(?<![^\W_])({_TOTAL}|{_MEAN}|{_OTHER})(?![^\W_])")


def is_summary_label(text: str) -> bool:
    """Whether a cell reads like "Total", "North subtotal" or "All regions"."""
    return len(text) < 60 and bool(_LABEL.search(text))


@dataclass(frozen=True)
class _Guesses:
    """Pieces `start` to `stop` of an outline are summarised by the piece `row`."""

    row: Any
    start: Any
    stop: Any
    among: Any  # how many guesses are as plausible as this one
    rows: Any = 1  # more than one, if the pieces from `row` on hold the total between them

    def arrays(self) -> tuple[Any, ...]:
        return np.broadcast_arrays(self.row, self.start, self.stop, self.among, self.rows)


def find_summary(outline: Outline) -> tuple[int, str] | None:
    """The number of a complete row that summarises others, and the reason for saying so."""
    if not outline.names or len(outline.numbers) < 3:
        return None
    with np.errstate(all="ignore"):
        scale = _Scale(outline)
        return _by_numbers(outline, scale) or _by_label(outline)


def _guesses(pieces: int) -> Iterator[_Guesses]:
    each = np.arange(pieces)
    # Rows under the table, or above it, that summarise all the rest.
    depth, place = (index + 1 for index in np.tril_indices(min(EDGE_ROWS, pieces)))
    yield _Guesses(pieces - depth + place - 1, 0, pieces - depth, depth * place)
    yield _Guesses(place - 1, depth, pieces, 2 * depth * place)
    # A total that was sorted in among its parts.
    yield _Guesses(each, 0, pieces, pieces)
    # The first subtotal, under its rows or above them. A grand total may come before it.
    for top in (0, 1):
        yield _Guesses(each, top, each, (2 + 8 * top) * each)
        yield _Guesses(top, top + 1, each, (4 + 8 * top) * each)
    # Any subtotal of a few rows.
    row, run = np.mgrid[: min(pieces, _SHORT_RUNS_WITHIN), 2 : _SHORT_RUN + 1].reshape(2, -1)
    yield _Guesses(row, row - run, row, 4 * (row + 1) * run)
    yield _Guesses(row, row + 1, row + 1 + run, 4 * (row + 1) * run)
    # Subtotals that stand together, under all the rows or above them.
    few = each[2 : 2 * pieces // 5 + 1]
    yield _Guesses(pieces - few, 0, pieces - few, 10 * few, few)
    yield _Guesses(0, few, pieces, 10 * few, few)


class _Scale:
    """What ordinary rows look like: how finely each column is written, and which cells recur."""

    def __init__(self, outline: Outline) -> None:
        values = outline.values
        self.rounding = _last_place(values)
        self.finest = np.where(np.isfinite(values), self.rounding, 1).min(axis=0)
        self.step = np.array(list(map(_step, values.T, self.finest)))
        usual = np.ma.median(np.ma.array(self.rounding, mask=np.isnan(values)), axis=0).filled(0)
        self.resolution = np.maximum(self.step, np.minimum(self.rounding, usual))
        self.least_chance = np.column_stack([_recurrence(column) for column in values.T])
        # A row near the mean of one column is near the mean of any column that follows it closely.
        ranks = np.argsort(np.argsort(values[outline.single], axis=0), axis=0)
        shared = np.tril(np.nan_to_num(np.atleast_2d(np.corrcoef(ranks.T))) ** 2, -1).max(axis=1)
        self.own_share = np.sqrt(np.maximum(1 - shared, 0))


def _by_numbers(outline: Outline, scale: _Scale) -> tuple[int, str] | None:
    pieces = len(outline.numbers)
    guesses = np.concatenate([each.arrays() for each in _guesses(pieces)], axis=1)
    row, start, stop = guesses[:3]
    guesses = guesses[:, (start >= 0) & (stop <= pieces) & (stop > start) & outline.complete[row]]
    row, start, stop, among, rows = guesses
    inside = (start <= row) & (row < stop)
    count, total, mean, sd = outline.statistics(start, stop, np.where(inside, row, -1))
    value = outline.values[row]
    value[rows > 1] = outline.statistics(row[rows > 1], (row + rows)[rows > 1], -1)[1]
    at_edge = (stop - start >= pieces - EDGE_ROWS) & ~inside & (rows == 1)

    def chance(target: Array, allowed: Any, narrowing: Any = 1.0, slack: Any = 0.0) -> Array:
        """That an ordinary row comes this close to the target; NaN where this one is not close."""
        gap, noise = np.abs(value - target), 1e-7 * np.abs(value)
        close = (gap <= scale.rounding[row] / 2 + slack + 10 * noise) & (count > 1)
        spread = np.maximum(sd * narrowing, scale.step)
        # The density of Student's t, whose tails leave room for outliers
        z2 = ((value / rows[:, None] - mean) / spread) ** 2
        density = np.where(count > 4, (2 + z2) ** -1.5, 1 / (np.pi * (1 + z2))) / spread
        width = np.maximum(np.maximum(2 * gap, noise), scale.resolution[row])
        least = scale.least_chance[row]
        return np.where(close & allowed[:, None], np.fmax(width * density, least), np.nan)

    anywhere, outside = np.ones(len(row), bool), ~inside & (rows == 1)
    totals = chance(total, anywhere, slack=scale.finest * np.sqrt(count))
    means = chance(mean, outside, scale.own_share, scale.finest / np.sqrt(count))
    sds = np.fmin(chance(sd, at_edge), chance(sd * np.sqrt(1 - 1 / count), at_edge))
    labelled = outline.rare_label(row, start, stop, is_summary_label)
    prior = np.where(labelled, _LABELLED, np.where(outline.unnamed[row], _UNLABELLED, 1)) / among
    # A row of totals often holds the mean of a column that it makes no sense to add up.
    for name, own, chances in [
        ("total", totals, np.fmin(totals, means)),
        ("mean", means, np.fmin(totals, means)),
        ("standard deviation", sds, sds),
    ]:
        missed = np.isnan(chances) & ~np.isnan(value)
        usual = at_edge & (name == "total")
        marked = labelled | (usual & outline.unnamed[row])
        plausible = marked | (count.max(axis=1) > 2)
        telling = np.where(marked[:, None], 0.5, _TELLING)
        weights = np.where(chances < telling, 1 / chances, np.where(missed, _MISMATCH, 1))
        weight = prior * weights.prod(axis=1) * plausible * (own < telling).any(axis=1)
        # One cell that is a mean may have been filled in with it, and shares add up to the same.
        every_column = ~missed[:, : outline.used].any(axis=1)
        several = labelled | ((own < telling).sum(axis=1) > 1)
        weight *= np.where(usual, _USUAL_PLACE, 1)
        weight *= ((rows == 1) | (every_column & several)) if name == "total" else every_column
        weight *= (~np.isnan(own[:, : outline.used])).any(axis=1) | several
        if len(found := np.flatnonzero(weight >= _DECISIVE)):
            best = min(found, key=lambda guess: (row[guess], -weight[guess]))
            held = list(compress(outline.names, ~np.isnan(own[best])))
            return outline.numbers[row[best]], _reason(outline, name, held, *guesses[:, best])
    return None


def _reason(
    outline: Outline, name: str, held: list[str], row: int, start: int, stop: int, _: int, rows: int
) -> str:
    first, last = outline.numbers[start], outline.last_numbers[stop - 1]
    others = "the other rows" if start <= row < stop else f"rows {first} to {last}"
    subject = "it holds" if rows == 1 else f"with the {rows - 1} after it, it holds"
    where = " and ".join(map(repr, held[:2])) + " among others" * (len(held) > 2)
    return f"{subject} the {name} of {others} in {where}"


def _by_label(outline: Outline) -> tuple[int, str] | None:
    """A first or last row that says what it is, with numbers that are near enough.

    It may summarise more rows than the table has kept, or give them weights.
    """
    complete = np.flatnonzero(outline.complete)
    for row in complete[[-1, 0]] if len(complete) > 2 else []:
        rows, start, stop = np.array([[row], [0], [len(outline.numbers)]])
        _, total, mean, sd = (part[0] for part in outline.statistics(start, stop, rows))
        value = outline.values[row]
        large = (value == np.nanmax(outline.values, axis=0)) & (value > 0.45 * total) & (mean > 0)
        central = not (np.abs(value - mean) > sd / 2)[: outline.used].any()
        for words, fits in [(_TOTAL + "|sum", large.any()), (_MEAN, central)]:
            exactly = re.compile(rf"(?i)({words}):?").fullmatch
            if fits and outline.rare_label(rows, start, stop, exactly)[0]:
                return outline.numbers[row], f"it is labelled {outline.label(row, exactly)!r}"
    return None


def _last_place(values: Array) -> Array:
    """The worth of each number's last decimal: 0.01 for 3.25, and 1 for 300."""
    place = np.zeros_like(values)
    for decimals in range(9, -1, -1):
        place[np.isclose(np.round(values, decimals), values, rtol=1e-15, atol=0)] = 10.0**-decimals
    return place


def _step(column: Array, last_place: float) -> float:
    """The distance between neighbouring values that the column could hold."""
    distinct = np.unique(column[np.isfinite(column)])
    if len(distinct) < 2:
        return 0.0
    step = last_place
    if step and np.abs(distinct).max() < 1e15 * step:
        step *= np.gcd.reduce(np.round(distinct / step).astype(np.int64))
    return max(step, _usual_gap(distinct, step))


def _usual_gap(distinct: Array, rounding: float = 0.0) -> float:
    """The spacing of sorted values that lie on a grid, or 0 if they do not."""
    gaps = np.diff(distinct)
    if len(gaps) < 2:
        return 0.0
    usual = np.sort(gaps)[(len(gaps) - 1) // 2]
    alike = np.abs(gaps - usual) <= 0.02 * usual + 1.01 * rounding
    return float(usual) if alike.mean() >= 2 / 3 else 0.0


def _recurrence(column: Array) -> Array:
    """For each cell, how likely its value is in any row: 1 if an experimenter chose it."""
    known = np.isfinite(column)
    distinct, index, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    chances = (counts - 1) / max(known.sum(), 1)
    if len(distinct) > 2:
        low, high = distinct[0], distinct[-1]
        chances[np.abs(distinct - (low + high) / 2) <= 1e-9 * (high - low)] = 1  # a centre point
        if len(distinct) <= min(5, known.sum() * 0.6):  # a level between a few others
            chances[1:-1] = 1
        if abs(_usual_gap(np.log2(distinct[distinct > 0])) - 1) < 0.02:
            chances[:] = 1  # each of a series of doublings is the total of those before it
    result = np.ones(len(column))
    result[known] = chances[index]
    return result
