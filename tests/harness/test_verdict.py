"""The verdict's rules, and draws from other samplers."""

import pickle

import arviz as az
import numpy as np
import pytest

from conjugacy import Moments, Sampler, check
from conjugacy.harness.findings import Entry, Health
from conjugacy.harness.verdict import decide
from tests.harness import zoo

HEALTHY, SICK = (Health("NUTS", 4, 4000, 1, 1, 1, 0, problems) for problems in ((), ("stuck",)))


@pytest.mark.parametrize(
    ("exact", "sampled", "health", "supplied", "approximate", "expected"),
    [
        ("skipped", "approximate", HEALTHY, False, True, ("approximate", None)),
        ("skipped", "inconclusive", SICK, False, True, ("inconclusive", None)),
        ("fail", "pass", HEALTHY, False, False, ("fail", "claim")),
        ("fail", "fail", HEALTHY, True, False, ("fail", "claim")),
        ("pass", "fail", HEALTHY, True, False, ("fail", "sampler")),
        ("skipped", "fail", HEALTHY, True, False, ("fail", None)),
        ("pass", "fail", HEALTHY, False, False, ("inconclusive", "sampler")),
        ("skipped", "fail", HEALTHY, False, False, ("fail", "claim")),
        ("inconclusive", "inconclusive", SICK, False, False, ("inconclusive", None)),
        ("pass", "inconclusive", SICK, True, False, ("inconclusive", "sampler")),
        ("pass", "inconclusive", SICK, False, False, ("pass", None)),
        ("inconclusive", "pass", HEALTHY, False, False, ("pass", None)),
    ],
)
def test_the_rules(exact, sampled, health, supplied, approximate, expected):
    entries = [Entry("w", "posterior", "", exact=exact, sampled=sampled)]
    assert decide(entries, health, supplied, approximate)[:2] == expected


@pytest.fixture(scope="module")
def given():
    return zoo.known_noise(np.random.default_rng(0), 30) | {"predictive": None, "new_data": None}


def draws_of(given, narrowing=1.0):
    w = given["claim"]["w"]
    return w.mean + narrowing * (w.rvs((4, 1000), random_state=0) - w.mean)


@pytest.mark.parametrize(
    "wrap",
    [lambda w: {"w": w}, lambda w: {"w": w[0]}, lambda w: az.from_dict({"posterior": {"w": w}})],
)
def test_supplied_draws_are_judged(given, wrap):
    assert check(**given, idata=wrap(draws_of(given)), seed=0).verdict == "pass"
    narrow = check(**given, idata=wrap(draws_of(given, 0.8)), seed=0)
    assert (narrow.verdict, narrow.blame) == ("fail", "sampler")
    assert "too narrow" in narrow.summary


def test_supplied_draws_that_are_stuck_do_not_pass(given):
    stuck = draws_of(given).repeat(100, axis=1)[:, :1000]
    result = check(**given, idata={"w": stuck}, seed=0)
    assert (result.verdict, result.blame) == ("inconclusive", "sampler")


def test_unhealthy_chains_neither_confirm_nor_refute():
    model = zoo.funnel(np.random.default_rng(0), 1)["model"]
    result = check(model, {"v": Moments(mean=50)}, exact=False, sampler=Sampler(draws=20), seed=0)
    assert result.verdict == "inconclusive"
    assert "unhealthy" in result.summary


def test_a_stand_in_that_is_another_model_is_blamed_on_the_sampler(given):
    other = zoo.known_noise(np.random.default_rng(1), 30)["model"]
    result = check(**given, sample_from=other, seed=0)
    assert (result.verdict, result.blame, result.exit_code) == ("inconclusive", "sampler", 3)


def test_the_seed_replays_a_run_and_no_claim_moves_the_sampler(given):
    first = check(**given)
    assert check(**given, seed=first.seed).to_dict() == first.to_dict()
    other = zoo.known_noise(np.random.default_rng(1), 30)["claim"]
    a, b = (check(given["model"], claim, seed=3) for claim in (given["claim"], other))
    assert np.array_equal(a.samples["w"], b.samples["w"])


def test_a_result_pickles_with_its_tables(given):
    result = check(**given, seed=0)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict()
    assert copy.detail.rows == result.detail.rows
    means = [row for row in copy.detail.rows if row.quantity == "mean"]
    assert [row.claimed for row in means] == pytest.approx(given["claim"]["w"].mean)
    assert [row.mcse for row in means] == pytest.approx(az.mcse(result.samples["w"]))
