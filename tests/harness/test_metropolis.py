"""Acceptance ratios, right and wrong."""

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

from conjugacy import InputError, LogDensity, Metropolis, check
from conjugacy.distributions import Categorical

Y = np.array([0.8, 2.9, 1.4, 0.3, 2.2, 1.9])
X = np.array([[1, 0.5], [1, -1.2], [1, 2.0], [1, 0.1], [1, -0.4], [1, 1.1]])


@pytest.fixture(scope="module")
def model():
    with pm.Model() as model:
        pm.Weibull("y", pm.Gamma("k", 3.4, 0.8), pm.LogNormal("s", 0.2, 0.9), observed=Y)
    return model


def prior(k):
    return 2.4 * np.log(k) - 0.8 * k


def likelihood(k, s):
    return stats.weibull_min.logpdf(Y, k, scale=s).sum()


def ratio(priors=1, data=1, hastings=1):
    def log_ratio(proposed, k, s):
        return (
            priors * (prior(proposed) - prior(k))
            + data * (likelihood(proposed, s) - likelihood(k, s))
            + hastings * np.log(proposed / k)
        )

    return log_ratio


def on_log_scale(k):
    return stats.lognorm(0.3, scale=k)


def checked(model, proposal, log_ratio, name="k"):
    return check(model, {name: Metropolis(proposal, log_ratio)}, sample=False, seed=1)


@pytest.mark.parametrize(
    "rule", [lambda r: r, lambda r: min(0, r), special.log_expit, lambda r: np.clip(r, -50, 50)]
)
def test_a_right_ratio_passes_exactly(model, rule):
    result = checked(model, on_log_scale, lambda new, k, s: rule(ratio()(new, k, s)))
    assert (result.verdict, result.checks["exact"]) == ("pass", "pass")
    assert result.rules_out.shift < 1e-5


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"hastings": 0}, ["leaves out the Hastings term", "Jacobian of a move on the log scale"]),
        ({"hastings": -1}, ["Hastings term", "upside down"]),
        ({"priors": 2}, ["counts the prior of k twice"]),
        ({"priors": 0}, ["leaves out the prior of k"]),
        ({"data": 2}, ["counts the likelihood of y twice"]),
        ({"priors": 0, "hastings": 0}, ["Hastings term", "and leaves out the prior of k"]),
        ({"priors": -1, "data": -1, "hastings": -1}, ["the ratio is upside down"]),
    ],
)
@pytest.mark.parametrize("cap", [np.inf, 0])
def test_a_slip_is_named(model, slip, words, cap):
    result = checked(model, on_log_scale, lambda new, k, s: min(cap, ratio(**slip)(new, k, s)))
    assert (result.verdict, result.blame) == ("fail", "claim")
    assert all(word in result.summary for word in words)


def test_no_cause_is_named_that_the_numbers_do_not_prove(model):
    result = checked(model, on_log_scale, ratio(priors=1.0001))
    assert result.verdict == "fail"
    assert [f.relation for f in result.entries[0].findings] == [None]


def test_a_truncated_walk_needs_its_hastings_term_and_no_jacobian(model):
    def walk(k):
        return stats.truncnorm(-k, np.inf, loc=k)

    def right(new, k, s):
        return ratio(hastings=0)(new, k, s) + special.log_ndtr(k) - special.log_ndtr(new)

    assert checked(model, walk, right).verdict == "pass"
    summary = checked(model, walk, ratio(hastings=0)).summary
    assert "Hastings" in summary and "Jacobian" not in summary


def test_proposing_from_the_prior_cancels_it(model):
    def from_prior():
        return stats.gamma(3.4, scale=1 / 0.8)

    assert checked(model, from_prior, ratio(priors=0, hastings=0)).verdict == "pass"
    assert "prior of k twice" in checked(model, from_prior, ratio(hastings=0)).summary


def test_a_move_out_of_the_support_must_be_rejected():
    model = LogDensity(lambda s: -s, {"s": 1.0}, {"s": (0, None)})
    walk = lambda s: stats.norm(s, 2)  # noqa: E731
    assert checked(model, walk, lambda t, s: s - t if t > 0 else -np.inf, "s").verdict == "pass"
    assert "the model rules it out" in checked(model, walk, lambda t, s: s - t, "s").summary


def test_a_ratio_that_omits_a_tied_variable_proves_nothing_outside_a_gibbs(model):
    result = checked(model, on_log_scale, lambda new, k: ratio()(new, k, 1.0))
    assert result.verdict == "inconclusive"
    assert "marginal over s" in result.summary


def test_the_ends_of_a_discrete_walk():
    logp = -0.5 * (np.arange(30) - 15.0) ** 2 / 4
    steps = np.eye(30, k=1) + np.eye(30, k=-1)
    model = LogDensity(lambda j: logp[j], {"j": 15}, {"j": (0, 29)})

    def walk(j):
        return Categorical(steps[j] / steps[j].sum())

    def right(new, j):
        return logp[new] - logp[j] + np.log(steps[j].sum() / steps[new].sum())

    assert checked(model, walk, right, "j").verdict == "pass"
    assert checked(model, walk, lambda new, j: logp[new] - logp[j], "j").verdict == "fail"


def test_a_vector_with_a_drift():
    def logp(w):
        return -np.sum(np.logaddexp(0, X @ w)) + (Y > 1) @ X @ w - w @ w / 8

    def langevin(w):
        slope = X.T @ ((Y > 1) - special.expit(X @ w)) - w / 4
        return stats.multivariate_normal(w + 0.1 * slope, 0.2)

    def right(new, w):
        return logp(new) - logp(w) + langevin(new).logpdf(w) - langevin(w).logpdf(new)

    model = LogDensity(logp, {"w": np.zeros(2)})
    assert checked(model, langevin, right, "w").verdict == "pass"
    assert "Hastings" in checked(model, langevin, lambda v, w: logp(v) - logp(w), "w").summary


@pytest.mark.parametrize(("tie", "verdict"), [(0, "pass"), (0.3, "fail")])
def test_components_may_be_accepted_one_by_one_only_if_they_are_separate(tie, verdict):
    def each(u):
        return Y * u - np.exp(u) - tie * u.sum() ** 2 / len(u)

    model = LogDensity(lambda u: each(u).sum(), {"u": np.zeros(6)})
    result = checked(model, lambda u: stats.norm(u, 0.5), lambda v, u: each(v) - each(u), "u")
    assert result.verdict == verdict


def test_a_proposal_that_never_moves_is_no_pass():
    model = LogDensity(lambda j: -j, {"j": 1}, {"j": (0, 2)})
    result = checked(model, lambda j: Categorical(np.eye(3)[j]), lambda new, j: 0.0, "j")
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("proposal", "log_ratio", "message"),
    [
        (lambda k: k + 1, ratio(), "not a distribution"),
        (on_log_scale, lambda k, s: 0.0, "the proposed value as its first"),
        (on_log_scale, lambda new, k: None, "must return one number"),
        (on_log_scale, lambda new, k: {}["x"], "raises KeyError"),
    ],
)
def test_bad_input_is_named(model, proposal, log_ratio, message):
    with pytest.raises(InputError, match=message):
        checked(model, proposal, log_ratio)
