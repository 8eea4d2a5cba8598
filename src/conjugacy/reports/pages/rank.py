"""The page of `rank`."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from conjugacy.reports import plots, style
from conjugacy.reports.blocks import (
    Block,
    Cell,
    Facts,
    Figure,
    Formula,
    Gallery,
    Notice,
    Number,
    Page,
    Section,
    Table,
    Text,
)
from conjugacy.reports.pages.fit import about_fit, beside_comparison
from conjugacy.reports.text import cell_text, counted, estimate, printable
from conjugacy.studies.rank import Ranked, Ranking

_FOLD = 40
_DRAWN = 15
_LABEL = 20  # characters of a term's name, on an axis

_FORMULAS = {
    "Posterior probability": r"p(M \mid y) = \frac{p(y \mid M)}{\sum_L p(y \mid L)}",
    "Leave-one-out": r"\mathrm{elpd} = \sum_i \log p(y_i \mid y_{-i}, M)",
    "Averaged prediction": r"p(y_* \mid y) = \sum_M p(M \mid y)\, p(y_* \mid y, M)",
}


def page(ranking: Ranking) -> Page:
    fit = ranking.averaged
    about = about_fit(fit)
    blocks = [
        *map(Notice, fit.warnings),
        Text(_conclusion(ranking)),
        Facts({"Data": about["Data"], "Prior": about["Model"]}),
        _evidences(ranking),
        _scores(ranking),
        *_terms(ranking),
        *beside_comparison(fit, said=fit.warnings),
        Section("Figures", _figures(ranking)),
        Section("Definitions", [Formula(latex, title) for title, latex in _FORMULAS.items()]),
    ]
    models = counted(ranking.count, "subset" if ranking.subsets else "model")
    title = f"{models} for {' and '.join(fit.design.responses)}"
    subtitle = "Ranked by evidence. Before the data, each is as probable as the next."
    return Page(title, blocks, subtitle, seed=ranking.seed)


def _conclusion(ranking: Ranking) -> str:
    best, scored = ranking.best, ranking.scored
    if ranking.count == 1:
        return "There is one model, and nothing to compare it with."
    odds = cell_text(_factor(-ranking.models[1].log_bayes_factor))
    sentence = (
        f"The best is {best.formula}, with probability {best.probability:.3g} and a Bayes factor "
        f"of {odds} over the next."
    )
    ahead = [
        place for place, model in enumerate(scored, 1) if model.loo and not model.loo.difference
    ]
    if len(scored) == 1 or not ahead or best.loo is None or math.isnan(best.loo.elpd):
        return sentence
    if ahead[0] == 1:
        return f"{sentence} It also has the highest leave-one-out score shown."
    gap = f"{-best.loo.difference:.2g} ± {best.loo.difference_se:.2g}"
    return f"{sentence} Leave-one-out prefers number {ahead[0]}, by {gap}."


def _factor(log: float) -> Cell:
    """exp(log), even past the range of a float."""
    if abs(log) < 700:
        return Number(math.exp(log), 3)
    exponent, mantissa = divmod(log / math.log(10), 1)
    return f"{10**mantissa:.2f}e{exponent:+.0f}"


def _fixed(value: float) -> Number:
    return Number(value, spec=".2f")


def _evidences(ranking: Ranking) -> Table:
    shown, log_best = ranking.scored, math.log(ranking.best.probability)
    rows = [
        [
            place,
            model.formula,
            _fixed(model.log_evidence),
            _factor(model.log_bayes_factor),
            _factor(model.log_bayes_factor + log_best),
        ]
        for place, model in enumerate(shown, 1)
    ]
    note = "Each Bayes factor is over the best model."
    if not ranking.prior.is_proper:
        note += " The prior is improper, so the log evidences share an arbitrary constant."
    if others := ranking.count - len(shown):
        rest = max(0.0, 1 - math.fsum(model.probability for model in shown))
        held = f"{rest:.3g}" if rest > 1e-9 else "under 1e-09"
        note += f" Not shown: {counted(others, 'model')}, with probability {held} in all."
    columns = ["#", "formula", "log evidence", "Bayes factor", "probability"]
    return Table(columns, rows, "Evidence", note, _FOLD)


def _scores(ranking: Ranking) -> Table:
    columns = ["#", "elpd", "se", "difference", "its se"]
    note = "Higher is better. A difference under two of its standard errors may be chance."
    if sampled := ranking.best.az_loo:
        columns += ["az.loo", "its se", "largest k", "high k"]
        note += (
            f" High k counts the rows whose Pareto k is over {sampled.good_k:.2g}, where az.loo is "
            "unreliable; the exact score is not affected."
        )
    rows = [[place, *_score(model)] for place, model in enumerate(ranking.scored, 1)]
    return Table(columns, rows, "Exact leave-one-out", note, _FOLD)


def _score(model: Ranked) -> Iterator[Cell]:
    if loo := model.loo:
        yield from map(_fixed, (loo.elpd, loo.se, loo.difference, loo.difference_se))
    if sampled := model.az_loo:
        yield from map(_fixed, (sampled.elpd, sampled.se, sampled.max_pareto_k))
        yield sampled.unreliable_rows


def _terms(ranking: Ranking) -> Iterator[Block]:
    if not ranking.inclusion:
        return
    rows: list[list[Cell]] = [
        [term, Number(ranking.prior_inclusion[term], spec=".3f"), Number(share, spec=".3f")]
        for term, share in sorted(ranking.inclusion.items(), key=lambda item: -round(item[1], 3))
    ]
    yield Table(["term", "prior", "posterior"], rows, "Inclusion probabilities")
    rows = [
        [name, estimate(moments["mean"], moments["sd"]), moments["sd"]]
        for name, moments in ranking.coefficients.items()
    ]
    note = "A coefficient counts as 0 in the subsets that lack its term."
    yield Table(["coefficient", "mean", "sd"], rows, "Averaged coefficients", note, _FOLD)


def _figures(ranking: Ranking) -> Iterator[Block]:
    if ranking.count == 1:
        return
    models = ranking.scored[:_DRAWN]
    figures = [
        Figure(partial(_draw_probabilities, models=models), "Posterior probability of each model."),
        Figure(partial(_draw_differences, models=models), "Leave-one-out differences."),
    ]
    caption = "Models are numbered as in the tables. A bar reaches two standard errors each way."
    yield Gallery(figures, caption, large=True)
    if ranking.inclusion:
        figures = [
            Figure(partial(_draw_inclusion, ranking=ranking), "Inclusion probabilities."),
            Figure(partial(_draw_sizes, ranking=ranking), "The number of terms."),
        ]
        caption = "Which terms belong, and how many, over all subsets."
        if len(ranking.inclusion) > _DRAWN:
            caption += f" The {_DRAWN} likeliest terms are drawn."
        yield Gallery(figures, caption, large=True)
    if ranking.pareto_k:
        caption = "The Pareto k of each model's 50 worst rows. Past the line, az.loo is unreliable."
        yield Figure(partial(_draw_pareto_k, ranking=ranking), caption)


def _numbered(ax: Any, count: int) -> Any:
    places = np.arange(1, count + 1)
    ax.set(yticks=places, ylim=(count + 0.6, 0.4), ylabel="model")
    return places


def _draw_probabilities(ax: Any, models: tuple[Ranked, ...]) -> None:
    ax.barh(_numbered(ax, len(models)), [m.probability for m in models], color=style.BLUE)
    ax.set(xlabel="posterior probability")


def _draw_differences(ax: Any, models: tuple[Ranked, ...]) -> None:
    gaps, errors = np.array([(m.loo.difference, m.loo.difference_se) for m in models if m.loo]).T
    ax.axvline(0, color=style.GREY, linewidth=0.7)
    ax.errorbar(gaps, _numbered(ax, len(gaps)), xerr=2 * errors, fmt="o", color=style.BLUE, ms=4)
    ax.set(xlabel="elpd, less the highest")


def _draw_inclusion(ax: Any, ranking: Ranking) -> None:
    likeliest = sorted(ranking.inclusion, key=lambda term: -ranking.inclusion[term])[:_DRAWN]
    terms = [term for term in ranking.inclusion if term in likeliest]
    places = _numbered(ax, len(terms))
    shares = [ranking.inclusion[term] for term in terms]
    ax.barh(places, shares, **style.fill(style.EXACT | {"label": "posterior"}, 0.6))
    marks = style.PRIOR | {"linestyle": "none", "marker": "|", "color": style.INK}
    ax.plot([ranking.prior_inclusion[term] for term in terms], places, **marks)
    names = [printable(term) for term in terms]
    ax.set_yticklabels([plots.short(name, _LABEL, among=names) for name in names])
    ax.set(xlabel="inclusion probability", ylabel="term", xlim=(0, 1))


def _draw_sizes(ax: Any, ranking: Ranking) -> None:
    ax.bar(range(len(ranking.sizes)), ranking.sizes, color=style.BLUE)
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.set(xlabel="number of terms", ylabel="posterior probability")


def _draw_pareto_k(ax: Any, ranking: Ranking) -> None:
    rows, sampled = ranking.pareto_k[:_DRAWN], ranking.best.az_loo
    for place, k in zip(_numbered(ax, len(rows)), rows, strict=True):
        worst = np.sort(k)[-50:]
        ax.plot(worst, np.full(len(worst), place), "|", color=style.ORANGE)
    assert sampled is not None
    ax.axvline(sampled.good_k, color=style.INK, linewidth=1)
    ax.set(xlabel="Pareto k")
