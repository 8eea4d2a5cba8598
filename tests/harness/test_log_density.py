"""Models given as plain functions."""

import numpy as np
import pytest
from scipy import special, stats

from conjugacy import InputError, LogDensity, check, derive, report
from conjugacy.distributions import Categorical

Y = np.array([2.1, 0.4, 1.7, 3.0, 1.2])


def log_rate(rate):
    return 7 * np.log(rate) - 3 * rate


RATE = LogDensity(log_rate, {"rate": 1}, {"rate": (0, None)})


def test_a_right_claim_passes_and_gives_the_integral():
    result = check(RATE, {"rate": stats.gamma(8, scale=1 / 3)}, seed=1)
    assert result.verdict == "pass"
    assert result.checks == {"exact": "pass", "sampled": "skipped"}
    assert result.log_normaliser == pytest.approx(special.gammaln(8) - 8 * np.log(3))


def test_a_wrong_claim_is_named():
    result = check(RATE, {"rate": stats.gamma(7, scale=1 / 3)}, seed=1)
    assert result.verdict == "fail"
    assert "1 too small" in str(result)


@pytest.mark.parametrize(("shape", "verdict"), [(8, "pass"), (9, "fail")])
def test_supplied_draws_are_judged(shape, verdict, tmp_path):
    draws = {"rate": np.random.default_rng(2).gamma(shape, 1 / 3, (4, 500))}
    result = check(RATE, {"rate": stats.gamma(8, scale=1 / 3)}, idata=draws, seed=1)
    assert (result.verdict, result.blame) == (verdict, "sampler" if verdict == "fail" else None)
    assert result.idata["posterior"]["rate"].shape == (4, 500)
    report(result).save(tmp_path / "report.md")


SCALE = np.array([[2.0, 0.3], [0.3, 0.7]])
KINDS = {
    "simplex": (
        lambda x: np.log(x) @ [1.5, 3, 0.2],
        ([0.2, 0.3, 0.5], "simplex"),
        lambda k: stats.dirichlet([2.5 + k, 4, 1.2]),
    ),
    "matrix": (
        lambda x: 2 * np.linalg.slogdet(x)[1] - np.trace(np.linalg.solve(SCALE, x)) / 2,
        (np.eye(2), "positive definite"),
        lambda k: stats.wishart(7 + k, SCALE),
    ),
    "labels": (
        lambda x: {"each": -((Y - x) ** 2)},
        (np.zeros(5, int), (0, 2)),
        lambda k: Categorical(logits=-((Y[:, None] - np.arange(3)) ** 2) * (1 + k)),
    ),
    "interval": (lambda x: 2 * np.log(x), (0.5, (0, 1)), lambda k: stats.beta(3 + k, 1)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_variable(kind):
    function, (start, bounds), claim = KINDS[kind]
    model = LogDensity(function, {"x": start}, {"x": bounds})
    assert [check(model, {"x": claim(k)}, seed=3).verdict for k in (0, 0.1)] == ["pass", "fail"]


def test_a_function_in_single_precision_is_not_blamed_for_its_rounding():
    model = LogDensity(lambda rate: np.float32(log_rate(rate)), {"rate": 1.0}, {"rate": (0, None)})
    assert check(model, {"rate": stats.gamma(8, scale=1 / 3)}, seed=1).verdict == "pass"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((log_rate, {"lam": 1.0}), "raises TypeError"),
        ((log_rate, {"rate": -1.0}, {"rate": (0, 5)}), "outside its bounds"),
        ((log_rate, {"rate": 0.0}, {"rate": (0, 5)}), "on a bound"),
        ((log_rate, {"rate": 1.0}, {"rat": (0, 5)}), "Did you mean 'rate'"),
        ((log_rate, {"rate": 1.0}, {"rate": "positive"}), r"must be \(low, high\)"),
        ((lambda rate: None, {"rate": 1.0}), "must return a number"),
        ((lambda rate: -np.inf, {"rate": 1.0}), "not finite"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        LogDensity(*arguments)


def test_derive_reads_a_function():
    found = derive(RATE)
    assert [found.mean("rate"), found.sd("rate")] == pytest.approx([8 / 3, 8**0.5 / 3])
