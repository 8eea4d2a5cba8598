"""Claimed moments beside those of the draws."""

from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.chains import Draws, Tests, mcse
from conjugacy.harness.claims import Predictive, Statement
from conjugacy.harness.density import Density, count, indexed, take
from conjugacy.harness.figures import Row
from conjugacy.harness.findings import Entry

_DRAWS_FOR_A_FUNCTION = 400
_MOST_COVARIANCES = 45
_MOST_PREDICTIVE_ROWS = 200


def label_of(claim: "Statement | Predictive") -> str:
    return Entry(claim.name, claim.kind, "", claim.given).label  # type: ignore[arg-type]


def statement_rows(statement: Statement, draws: Draws | None, density: Density) -> list[Row]:
    """A function's moments are averaged over the draws of the variables that it names."""
    entry, labels = label_of(statement), density.labels(statement.name)
    if draws is None:
        if statement.given:
            return []
        mean, var = statement.example.moments()
        blank = np.full(len(labels), np.nan)
        return _rows(entry, "mean", labels, mean, blank, blank) + _rows(
            entry, "sd", labels, np.sqrt(var), blank, blank
        )

    draws = draws.thinned(_DRAWS_FOR_A_FUNCTION) if statement.given else draws
    points, chains = draws.points, draws.shape[0]
    x = points[statement.name].reshape(count(points), -1).astype(float)
    each = [statement.at(take(points, i)) for i in range(len(x) if statement.given else 1)]
    rng = np.random.default_rng(0)
    moments = [law.rough_moments(rng) if statement.given else law.moments() for law in each]
    mean, var = (np.array(m) for m in zip(*moments, strict=True))

    # Var x = E Var(x | given) + Var E(x | given)
    between = (mean - mean.mean(axis=0)) ** 2 if statement.given else 0.0
    centred = x - x.mean(axis=0)
    sd = centred.std(axis=0)
    known = np.nan_to_num(mean, posinf=0), np.nan_to_num(var + between, posinf=0)
    # A function's moments are averages over the same draws, so the difference has its own error.
    errors = [mcse(terms, chains) for terms in (x, x - known[0])]
    rows = _rows(entry, "mean", labels, mean.mean(axis=0), x.mean(axis=0), *errors)
    errors = [mcse(terms, chains) / (2 * sd) for terms in (centred**2, centred**2 - known[1])]
    rows += _rows(entry, "sd", labels, np.sqrt((var + between).mean(axis=0)), sd, *errors)
    if each[0].cov() is None:
        return rows
    # A function's covariances are those about its own means, where an error in them is plainest.
    cov: Any = sum(law.cov() for law in each) / len(each)  # type: ignore[misc]
    return rows + _covariances(entry, labels, cov, x - mean if statement.given else centred, chains)


def _covariances(
    entry: str, labels: list[str], cov: Array, centred: Array, chains: int
) -> list[Row]:
    tests = Tests.products(centred, None, lambda i, j: f"{labels[i]}, {labels[j]}", expected=cov)
    kept = np.sort(np.argsort(-np.abs(tests.error / tests.floor))[:_MOST_COVARIANCES])
    if not len(kept):
        return []
    terms = np.column_stack([tests.series(k) for k in kept])
    claimed = cov[np.triu_indices(len(cov), 1)][kept]
    names = [tests.label(k) for k in kept]
    return _rows(entry, "covariance", names, claimed, terms.mean(axis=0), mcse(terms, chains))


def component_labels(claim: Predictive) -> list[str]:
    """One for each number of each row: "y[0]", or "y[0, 1]" where a row is a vector."""
    return indexed(claim.name, [range(n) for n in (*claim.rows, *claim.event)])


def predictive_rows(claim: Predictive, draws: Draws | None, seed: int) -> list[Row]:
    """From the likelihood's own moments where they are known, which is sharper than simulating."""
    labels, shape = component_labels(claim), (*claim.rows, *claim.event)
    some = slice(None, None, -(-len(labels) // _MOST_PREDICTIVE_ROWS))
    mean, var = (np.resize(m, len(labels))[some] for m in claim.law.moments())
    columns = [np.full(len(mean), np.nan)] * 4
    if draws is not None:
        draws = draws.thinned(max(800, 4_000_000 // len(labels)))
        n, chains = count(draws.points), draws.shape[0]
        moments = None if claim.event else claim.likelihood.moments(draws.points, len(labels))
        centres, noise = moments or (claim.simulate(draws.points, seed), 0.0)
        if centres is not None:
            centres, noise = (
                np.broadcast_to(m, (n, *shape)).reshape(n, -1)[:, some] for m in (centres, noise)
            )
            squares = noise + (centres - centres.mean(axis=0)) ** 2
            columns = [c for t in (centres, squares) for c in (t.mean(axis=0), mcse(t, chains))]
    rows = _rows(label_of(claim), "predictive mean", labels[some], mean, *columns[:2])
    return rows + _rows(label_of(claim), "predictive variance", labels[some], var, *columns[2:])


def _rows(entry: str, quantity: Any, labels: list[str], *columns: Array) -> list[Row]:
    finite = (np.where(np.isfinite(c), c, np.nan).tolist() for c in columns)
    return [Row(entry, quantity, *row) for row in zip(labels, *finite, strict=True)]
