"""The page of `fit`, and the parts of it that `compare` shows beside its verdict."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from conjugacy.reports import style
from conjugacy.reports.blocks import (
    MAX_TABLE_ROWS,
    Block,
    Cell,
    Facts,
    Figure,
    Formula,
    Notice,
    Number,
    Page,
    Section,
    Table,
    Text,
)
from conjugacy.reports.pages.goodness_of_fit import fit_section
from conjugacy.reports.text import counted, estimate, number, printable
from conjugacy.studies.fit import Fit, Predictions, PredictiveCurve

if TYPE_CHECKING:
    from conjugacy.tables import NewRows, Origin

_FOLD = 40
_FOLD_PREDICTIONS = 20
_INPUTS_SHOWN = 3


def page(fit: Fit) -> Page:
    curve = [Section("Predictive", _curve(fit))]
    first, later = (
        ([], curve) if fit.coefficients else (curve, [])
    )  # a process leads with its curve
    blocks = [*map(Notice, fit.warnings), Facts(about_fit(fit)), *first, *_coefficients(fit)]
    blocks += [
        facts({**fit.facts, **_noise(fit)}),
        *map(Text, fit.notes),
        *_predictions(fit),
        *credit(fit.design.origin),
    ]
    blocks += [*later, fit_section(fit.goodness_of_fit), Section("Model", _formulas(fit))]
    subtitle = "The closed form alone. The compare command also checks it against NUTS."
    return Page(fit.design.formula, blocks, subtitle, seed=fit.seed)


def about_fit(fit: Fit) -> dict[str, Cell]:
    origin = fit.design.origin
    weights = f", weighted by {origin.weights}" if origin.weights else ""
    return {"Data": f"{origin}{weights}", "Model": fit.prior}


def beside_comparison(fit: Fit, said: Collection[str]) -> Iterator[Block]:
    """What a comparison's page lacks. `said` holds the sentences that it has already."""
    yield from (Notice(text) for text in fit.warnings if text not in said)
    yield from (Text(text) for text in fit.notes if text not in said)
    if noise := _noise(fit):
        yield facts(noise)
    yield from _predictions(fit, beside=True)
    yield from credit(fit.design.origin)


def facts(figures: Mapping[str, float | str]) -> Facts:
    """An evidence is read by its differences, so it keeps three decimals whatever its size."""
    return Facts(
        {
            name[0].upper() + name[1:]: (
                Number(value, spec=".3f")
                if "evidence" in name and isinstance(value, float)
                else value
            )
            for name, value in figures.items()
        }
    )


def _noise(fit: Fit) -> dict[str, str]:
    intervals = {}
    for response, ends in fit.noise_sd.items():
        of = f" of {response}" * (len(fit.noise_sd) > 1)
        label = f"noise sd{of}, {100 * fit.level:.4g}% interval"
        intervals[label] = f"{number(ends['lower'])} to {number(ends['upper'])}"
    return intervals


def interval_ends(level: float) -> dict[str, str]:
    """The headings of an interval's ends, as in "2.5%"."""
    return {"lower": f"{50 * (1 - level):.6g}%", "upper": f"{50 * (1 + level):.6g}%"}


def to_tenth_of(value: Any, sd: float | None) -> Cell:
    """A number with the digits that its sd makes worth showing."""
    return estimate(value, sd / 10) if isinstance(value, float) and sd else value


def _after_mode(titles: dict[str, str], is_stand_in: bool) -> dict[str, str]:
    """Under a Laplace prior the mode leads. With no draws, the rest is the Gaussian model's."""
    prefix = "Gaussian " * is_stand_in
    return {"l1_map": "L1 mode"} | {key: prefix + title for key, title in titles.items()}


def _coefficients(fit: Fit) -> Iterator[Block]:
    if not fit.coefficients:
        return
    first = fit.coefficients[0]
    titles = {"mean": "mean", "sd": "sd"} | interval_ends(fit.level)
    if first.l1_map is not None:
        titles = _after_mode(titles, is_stand_in=True)
    rows = [
        [
            entry.name,
            *(to_tenth_of(getattr(entry, key), entry.sd) for key in titles),
            Number(entry.positive, spec=".3f"),
        ]
        for entry in fit.coefficients
    ]
    note = f"A dash is a moment that does not exist: {first.reason}." if first.reason else ""
    yield Table(["coefficient", *titles.values(), "P(>0)"], rows, "", note, _FOLD)


def _predictions(fit: Fit, beside: bool = False) -> Iterator[Block]:
    if fit.new is None or fit.predictions is None:
        return
    note = ""
    if fit.design.weights is not None and fit.new.weights is None:
        note = f" It has no column {fit.design.origin.weights}, so each row has weight 1."
    yield prediction_table(fit.predictions, fit.new, fit.design.responses, fit.level, note, beside)


def prediction_table(
    found: Predictions,
    new: "NewRows",
    responses: Sequence[str],
    level: float,
    note: str = "",
    beside: bool = False,
) -> Table:
    """The first of the predictions. `beside` says that a comparison's page will hold it."""
    several, ends = len(responses), interval_ends(level)
    titles = {"response": "response"} if several > 1 else {}
    titles |= {"mean": "mean", "sd": "sd"} | (ends if "lower" in found.columns else {})
    if "l1_map" in found.columns:
        titles = _after_mode(titles, is_stand_in=not beside)
    elif "mean_lower" in found.columns:
        titles |= {f"mean_{key}": f"mean's {title}" for key, title in ends.items()}
    inputs = new.inputs if len(new.inputs) <= _INPUTS_SHOWN else {}
    rows = [
        [
            entry["row"],
            *(_input(column[index // several]) for column in inputs.values()),
            *(to_tenth_of(entry[key], entry["sd"]) for key in titles),
        ]
        for index, entry in enumerate(islice(found.entries(new, responses), MAX_TABLE_ROWS))
    ]
    total, note = len(new.X) * several, f"{new.origin}.{note}"
    if total > _FOLD_PREDICTIONS:
        note += f" A .csv after --out gets all {counted(total, 'prediction')}."
    caption = "Predictions of a new observation" + f" of {responses[0]}" * (several == 1)
    return Table(["row", *inputs, *titles.values()], rows, caption, note, _FOLD_PREDICTIONS)


def _input(value: Any) -> Cell:
    return value if isinstance(value, str) else Number(value, spec=".10g")


def credit(origin: "Origin") -> Iterator[Block]:
    if origin.credit:
        yield Text(f"{origin.source}: {origin.credit}", quiet=True)


def _curve(fit: Fit) -> Iterator[Block]:
    if (curve := fit.curve()) is None:
        return
    banded = "lower" in curve.predictions.columns
    caption = "The probability of a 1."
    if banded:
        caption = f"The mean and {100 * fit.level:.4g}% interval of a new observation"
        caption += "." if fit.design.weights is None else " of median weight."
    if curve.along.held:
        caption += f" Held fixed: {curve.along.held}."
        caption += " The points are moved to those values by the fitted effects." * banded
    yield Figure(partial(_draw, curve=curve, response=fit.design.responses[0]), caption, wide=True)


def _draw(ax: Any, curve: PredictiveCurve, response: str) -> None:
    x, columns = curve.along.x, curve.predictions.columns
    if "lower" in columns:
        band = {**style.fill(style.EXACT), "label": "interval"}
        ax.fill_between(x, columns["lower"], columns["upper"], **band)
    ax.plot(*curve.points.T, **style.DATA)
    ax.plot(x, columns["mean"], **style.EXACT | {"label": "predictive mean"})
    ax.set(xlabel=printable(curve.along.label), ylabel=printable(response))


def _formulas(fit: Fit) -> Iterator[Block]:
    from conjugacy import catalog

    for heading, latex in catalog.pair_for(fit.posterior).formulas.items():
        yield Formula(latex, heading)
