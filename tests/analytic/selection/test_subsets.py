import dataclasses
import itertools
import tracemalloc

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from conjugacy import InputError
from conjugacy.analytic import (
    GPriorRegression,
    ImproperPosterior,
    KnownNoiseRegression,
    MultiResponseRegression,
    UnknownNoiseRegression,
    all_subsets,
    summarise,
)
from conjugacy.analytic.selection import subset_tree as tree
from conjugacy.analytic.selection import tally

TERMS = [(1,), (2, 3, 4), (5,), (6, 7), (8,)]
MEAN = np.linspace(-0.4, 0.5, 9)
SD = np.linspace(0.5, 2.0, 9)
FLAT_INTERCEPT = np.append(np.inf, SD[1:])
SCALE = np.array([[2.0, 0.6], [0.6, 1.0]])

# Each makes the prior of the model with these columns.
PRIORS = {
    "g": lambda own: GPriorRegression(),
    "g on all columns": lambda own: GPriorRegression(
        g=7, centred=False, noise_shape=2, noise_scale=3
    ),
    "known noise": lambda own: KnownNoiseRegression(
        noise_sd=0.8, prior_mean=MEAN[own], prior_sd=SD[own]
    ),
    "unknown noise": lambda own: UnknownNoiseRegression(
        prior_mean=MEAN[own], relative_sd=SD[own], noise_shape=2, noise_scale=3
    ),
    "flat intercept": lambda own: UnknownNoiseRegression(
        relative_sd=FLAT_INTERCEPT[own], flat_on_sd=True
    ),
    "several": lambda own: MultiResponseRegression(
        prior_mean=MEAN[own], relative_sd=SD[own], noise_df=4, noise_scale=SCALE
    ),
}


def problem(rows=25, columns=9, responses=None, effect=0.3, seed=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.7, 1, (rows, columns)) + rng.normal(0, 0.5, (rows, 1))
    X[:, 0] = 1
    shape = () if responses is None else (responses,)
    y = X @ rng.normal(0, effect, (columns, *shape)) + rng.standard_normal((rows, *shape))
    return X, y


def single_terms(X):
    return [(column,) for column in range(1, X.shape[1])]


def columns_of(mask, terms):
    return [0, *(c for bit, term in enumerate(terms) if mask >> bit & 1 for c in term)]


def one_by_one(prior_of, X, y, terms, weights=None):
    """The posterior of each subset that has one, by its mask."""
    found = {}
    for mask in range(2 ** len(terms)):
        own = columns_of(mask, terms)
        try:
            found[mask] = prior_of(own).update(X[:, own], y, weights=weights)
        except ImproperPosterior:
            continue
    return found


@pytest.mark.parametrize("batch", [tree.BATCH, 60])
@pytest.mark.parametrize("name", PRIORS)
def test_subsets_equal_the_single_models(name, batch, monkeypatch):
    monkeypatch.setattr(tree, "BATCH", batch)
    X, y = problem(responses=2 if name == "several" else None)
    weights = np.linspace(0.5, 3, len(X))
    found = all_subsets(PRIORS[name](slice(None)), summarise(X, y, weights), TERMS)
    singles = one_by_one(PRIORS[name], X, y, TERMS, weights)
    log_evidence = np.array([singles[mask].log_evidence for mask in range(32)])
    p = special.softmax(log_evidence)
    assert found.masks.tolist() == np.argsort(-log_evidence).tolist()
    assert_allclose(found.log_evidence, log_evidence[found.masks], rtol=1e-12)
    assert_allclose(found.probability, p[found.masks], rtol=1e-10)
    has = np.array([[mask >> bit & 1 for bit in range(5)] for mask in range(32)])
    assert_allclose(found.inclusion, p @ has, rtol=1e-10)
    assert_allclose(found.sizes, np.bincount(has.sum(axis=1), p), rtol=1e-10)

    mean, square = np.zeros((2, 9, *y.shape[1:]))
    for mask, single in singles.items():
        mean[columns_of(mask, TERMS)] += p[mask] * single.mean
        square[columns_of(mask, TERMS)] += p[mask] * (single.sd**2 + single.mean**2)
    ours = np.reshape(found.average.coefficient_moments(), (2, *mean.shape))
    assert_allclose(ours, [mean, np.sqrt(square - mean**2)], rtol=1e-9)

    new = problem(rows=3, seed=4)[0] * [1, *[3] * 8]
    parts = [singles[m].predictive_parts(new[:, columns_of(m, TERMS)]) for m in range(32)]
    predicted = found.average.predict(new, 0.9)
    mean = np.average([part.mean for part in parts], 0, p)
    variance = np.average([part.variance + (part.mean - mean) ** 2 for part in parts], 0, p)
    assert_allclose([predicted["mean"], predicted["sd"] ** 2], [mean, variance], rtol=1e-9)
    for end, mass in [("lower", 0.05), ("upper", 0.95)]:
        below = [part.distribution().cdf(predicted[end]) for part in parts]
        assert_allclose(np.average(below, 0, p), mass, rtol=1e-8)


def precise_log_evidence(X, y):
    """The default g-prior's, through R² (Liang et al., 2008, equation 5)."""
    with mp.workdps(80):
        X, y, (n, d) = mp.matrix(X.tolist()), mp.matrix(y.tolist()), X.shape
        residual = y - X * mp.lu_solve(X.T * X, X.T * y)
        total = mp.fsum((value - mp.fsum(y) / n) ** 2 for value in y)
        unexplained = mp.fsum(value**2 for value in residual) / total
        half = mp.mpf(n - 1) / 2
        null = mp.loggamma(half) - half * mp.log(mp.pi * total) - mp.log(n) / 2
        return float(null + (n - d) * mp.log(1 + n) / 2 - half * mp.log(1 + n * unexplained))


def test_evidences_agree_with_mpmath_on_longley(reference):
    table = np.genfromtxt(reference / "nist" / "Longley.csv", delimiter=",", names=True)
    y = table["y"]
    X = np.column_stack([np.ones(16), *(table[n] for n in table.dtype.names if n != "y")])
    found = all_subsets(GPriorRegression(), summarise(X, y), single_terms(X))
    precise = [precise_log_evidence(X[:, columns_of(m, single_terms(X))], y) for m in found.masks]
    assert found.count == 64
    assert_allclose(found.log_evidence, precise, rtol=1e-12)


def test_powers_of_a_year_keep_their_digits():
    year = np.arange(1990.0, 2020.0)
    X = np.vander(year, 5, increasing=True)
    y = np.sin(year / 4) + np.random.default_rng(1).normal(0, 0.2, 30)
    terms = single_terms(X)
    found = all_subsets(GPriorRegression(), summarise(X, y), terms)
    precise = [precise_log_evidence(X[:, columns_of(mask, terms)], y) for mask in found.masks]
    # The scaled columns have a condition number of 1e11, which a covariance would square.
    assert_allclose(found.log_evidence, precise, atol=1e-4)
    singles = one_by_one(PRIORS["g"], X, y, terms)
    parts = [singles[m].predictive_parts(X[:, columns_of(m, terms)]) for m in found.masks]
    mean = np.average([part.mean for part in parts], 0, found.probability)
    squares = [part.variance + (part.mean - mean) ** 2 for part in parts]
    variance = np.average(squares, 0, found.probability)
    assert_allclose(found.average.predict(X)["sd"] ** 2, variance, rtol=1e-3)


@pytest.mark.parametrize("kind", ["copy", "sum", "zero", "constant", "duration", "few rows"])
def test_collinear_subsets_are_left_out_as_single_models_are(kind):
    X, y = problem(rows=4 if kind == "few rows" else 40, columns=7)
    if kind == "duration":
        X[:, 1] = np.round(1e9 + 1e7 * X[:, 1])
        X[:, 5] = np.round(100 * X[:, 5])
        X[:, 2] = X[:, 1] + X[:, 5]
    elif kind != "few rows":
        X[:, 5] = {"copy": 3 * X[:, 1], "sum": X[:, 1:4].sum(1), "zero": 0, "constant": 2}[kind]
    found = all_subsets(GPriorRegression(), summarise(X, y), single_terms(X))
    singles = one_by_one(PRIORS["g"], X, y, single_terms(X))
    assert sorted(found.masks) == sorted(singles)
    assert found.collinear == 64 - found.count == 64 - len(singles) > 0
    assert_allclose(found.log_evidence, [singles[m].log_evidence for m in found.masks], rtol=1e-7)
    assert found.probability.sum() == pytest.approx(1)
    assert np.isfinite(found.average.coefficient_moments()).all()


def test_a_proper_prior_keeps_collinear_subsets():
    X, y = problem(rows=5)
    X[:, 5] = X[:, 1]
    found = all_subsets(PRIORS["known noise"](slice(None)), summarise(X, y), TERMS)
    assert (found.count, found.collinear) == (32, 0)
    for mask, log_evidence in zip(found.masks, found.log_evidence, strict=True):
        own = columns_of(mask, TERMS)
        cov = 0.8**2 * np.eye(5) + X[:, own] * SD[own] ** 2 @ X[:, own].T
        expected = stats.multivariate_normal(X[:, own] @ MEAN[own], cov).logpdf(y)
        assert log_evidence == pytest.approx(expected, rel=1e-12)


def test_many_subsets_are_averaged_exactly_and_their_interval_closely():
    X, y = problem(rows=14, columns=11, effect=0.1)
    terms, new = single_terms(X), problem(rows=6, columns=11, seed=5)[0]
    found = all_subsets(GPriorRegression(g=2), summarise(X, y), terms, keep=7)
    singles = one_by_one(lambda own: GPriorRegression(g=2), X, y, terms)
    p = special.softmax([single.log_evidence for single in singles.values()])
    assert np.sort(p)[-tally.REPRESENTATIVES :].sum() < 0.7
    assert found.masks.tolist() == np.argsort(-p)[:7].tolist()
    assert_allclose(found.probability, p[found.masks])
    parts = [s.predictive_parts(new[:, columns_of(m, terms)]) for m, s in singles.items()]
    location, scale = np.array([[part.location, part.scale] for part in parts]).swapaxes(0, 1)
    predicted = found.average.predict(new)
    assert_allclose(predicted["mean"], p @ location, rtol=1e-10)
    unscaled = dataclasses.replace(found.average, thinned=False).predict(new)
    for end, mass in [("lower", 0.025), ("upper", 0.975)]:
        masses = [p @ stats.t.cdf(ends[end], 13, location, scale) for ends in (predicted, unscaled)]
        error, without_exact_sd = np.abs(np.array(masses) - mass).max(axis=1)
        assert error < min(1e-3, without_exact_sd)


def test_a_term_waits_for_those_it_needs():
    X, y = problem(columns=4)
    found = all_subsets(GPriorRegression(), summarise(X, y), single_terms(X), needs=[0, 0, 0b11])
    assert sorted(found.masks) == [0b000, 0b001, 0b010, 0b011, 0b111]
    assert_allclose(found.prior_inclusion, [0.6, 0.6, 0.2])
    full = found.probability[found.masks == 0b111] * GPriorRegression().update(X, y).mean[3]
    assert_allclose(found.average.coefficient_moments()[0][3], full)


@pytest.mark.parametrize(("rows", "finite"), [(2, []), (3, ["mean"]), (4, ["mean", "sd"])])
def test_moments_that_do_not_exist_are_not_numbers(rows, finite):
    X, y = problem(rows=rows, columns=2)
    predicted = all_subsets(GPriorRegression(), summarise(X, y), [(1,)]).average.predict(X)
    assert [key for key in predicted if np.isfinite(predicted[key]).all()] == [
        *finite,
        "lower",
        "upper",
    ]


def test_memory_does_not_grow_with_the_subsets():
    peaks = []
    for terms in (16, 20):
        X, y = problem(rows=60, columns=terms + 1)
        tracemalloc.start()
        found = all_subsets(GPriorRegression(), summarise(X, y), single_terms(X), keep=10)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert found.count == 2**20
    assert peaks[1] < 2 * peaks[0]
    best = GPriorRegression().update(X[:, columns_of(found.masks[0], single_terms(X))], y)
    assert found.log_evidence[0] == pytest.approx(best.log_evidence, rel=1e-12)


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (UnknownNoiseRegression(), "does not cancel"),
        (KnownNoiseRegression(noise_sd=1), "does not cancel"),
        (GPriorRegression(prior_mean=1), "mean is 0"),
        (KnownNoiseRegression(noise_sd=1, prior_cov=np.eye(9) + 0.5), "correlates"),
        (KnownNoiseRegression(noise_sd=1, prior_sd=[1, 2]), "has 2 coefficients"),
        (GPriorRegression().update(*problem()), "seen no rows"),
    ],
)
def test_priors_that_do_not_compare_subsets_are_refused(prior, message):
    with pytest.raises(InputError, match=message):
        all_subsets(prior, summarise(*problem()), TERMS)


@pytest.mark.parametrize(("count", "width", "message"), [(26, 1, "26 terms"), (24, 30, "operat")])
def test_too_much_work_is_refused(count, width, message):
    terms = list(itertools.batched(range(1, count * width + 1), width))
    with pytest.raises(InputError, match=message):
        all_subsets(GPriorRegression(), summarise(*problem(3, count * width + 1)), terms)
