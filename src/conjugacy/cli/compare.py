"""`conjugacy compare`: the closed form against its PyMC twin."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING, Any

from conjugacy import tables
from conjugacy.cli import options, output, pairs, regression

if TYPE_CHECKING:
    from conjugacy.catalog import Pair
    from conjugacy.studies.paths import Path

_REPORT = "conjugacy-report.html"
_ROWS_CHECKED = 24  # of those to predict at


def configure(parser: ArgumentParser) -> None:
    regression.configure(parser)
    pairs.configure(parser)
    options.add_sampler(parser)


def run(args: Namespace) -> int:
    pair = pairs.chosen(args)
    return _groups(args, pair) if pair else _regression(args)


def _groups(args: Namespace, pair: "Pair") -> int:
    fit = pairs.fit(args, pair, default_out=_REPORT)

    from conjugacy.studies.compare import compare_groups

    comparison = compare_groups(fit, sampler=options.sampler(args), seed=args.seed)
    output.deliver(comparison, args, rows=fit.to_rows())
    return comparison.exit_code


def _regression(args: Namespace) -> int:
    data, formula = regression.table_and_formula(args)
    output.prepare(args, [data, args.predict], default=_REPORT)
    design = regression.for_model(args, tables.design(data, formula, **regression.reading(args)))
    new = regression.new_rows(args, design)
    given: dict[str, Any] = {"weights": design.weights, "names": design.names}
    given |= {"row_labels": design.numbers, "responses": design.responses, "level": args.level}
    # Only a page shows a tuned regression's second twin.
    given["full_bayes"] = str(args.out).lower().endswith((".html", ".htm", ".md"))
    if new is not None:
        some = slice(None, None, -(-len(new.X) // _ROWS_CHECKED))
        given |= {"X_new": new.X[some], "new_row_labels": new.numbers[some]}

    from conjugacy.reports.pages import about_fit, beside_comparison

    with regression.in_command_terms(args, design):
        prior, notes = regression.prior(args, design)
        sampler = options.sampler(args)

        from conjugacy.studies.compare import compare

        given |= {"path": partial(_path, design), "seed": args.seed, "sampler": sampler}
        comparison = compare(prior, design.X, design.y, **given)
        posterior = comparison.posterior
        if comparison.approximate and "w" in comparison.samples:
            posterior = posterior.given_draws(
                comparison.samples["w"].reshape(-1, len(design.names))
            )
        fit = regression.fit(args, posterior, design, new, notes)
    output.deliver(
        comparison,
        args,
        keys=fit.to_dict(),
        rows=fit.to_rows(),
        title=formula,
        about=about_fit(fit),
        extra=list(beside_comparison(fit, said=comparison.warnings + comparison.notes)),
    )
    return comparison.exit_code


def _path(design: "tables.Design") -> "Path | None":
    from conjugacy.studies.paths import Path

    if (along := design.section()) is None:
        return None
    note = f"Held fixed: {along.held}." if along.held else ""
    return Path(along.label, along.x, along.X, along.observed, design.responses[0], note)
