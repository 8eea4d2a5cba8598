"""The page of `compare` for a pair on the groups of a table."""

from conjugacy.reports.blocks import Badge, Banner, Block, Cell, Page, Section, Table
from conjugacy.reports.pages import check, groups
from conjugacy.studies.compare import GroupComparison

_MOST_WITH_FIGURES = 4


def page(record: GroupComparison) -> Page:
    fit, worst = record.fit, record.comparisons[record.worst]
    ruled_out = f"It rules out {worst.rules_out}. It does not say that the model fits the data."
    rows: list[list[Cell]] = [
        [group, Badge(own.checks["exact"]), Badge(own.checks["sampled"]), own.draws]
        for group, own in record.comparisons.items()
    ]
    blocks: list[Block] = [
        Banner(worst.verdict, record.summary, ruled_out if worst.rules_out else ""),
        *groups.estimates(fit, record.sampled_largest),
        Table(("group", "exact check", "sampled check", "draws"), rows, "Checks"),
        Section("Densities", groups.densities(fit)),
        Section("Model", groups.model(fit)),
    ]
    for group, own in record.comparisons.items():
        passed = own.verdict == "pass"
        figures = not passed or len(rows) <= _MOST_WITH_FIGURES
        blocks.append(
            Section(
                f"The check of {group}",
                check.blocks(own, figures),
                folded=passed,
                terminal=not passed and own is worst,
                badge=Badge(own.verdict),
            )
        )
    subtitle = "Each group's closed form against its PyMC model"
    return Page(fit.rows.origin.formula, blocks, subtitle, record.seed, worst.versions)
