import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import check
from conjugacy.harness.exact import Slice
from conjugacy.harness.explain.relations import slip
from tests.harness import zoo


@pytest.fixture(scope="module")
def model():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
    return model


@pytest.mark.parametrize(
    ("wrong", "kind", "text"),
    [
        (
            stats.gamma(23, scale=6),
            "parameter",
            "scale is 6, should be 1/6: a rate passed as a scale",
        ),
        (stats.gamma(23.5, scale=1 / 6), "parameter", "shape is 23.5, should be 23: ½ too large"),
        (
            stats.gamma(20, scale=1 / 6),
            "parameter",
            "shape is 20, should be 23: too small by N, which is 3",
        ),
        (stats.gamma(23, scale=1 / 3), "parameter", "too large by a factor of 2"),
        (stats.gamma(23, scale=-6), "parameter", "its scale is -6, not positive"),
        (stats.chi2(45, scale=1 / 12), "parameter", "df is 45, should be 46: 1 too small"),
        (stats.make_distribution(stats.gamma)(a=24) / 6, "parameter", "shape is 24, should be 23"),
        (
            stats.invgamma(23, scale=84),
            "family",
            "the posterior is gamma(shape=23, scale=0.166667)",
        ),
        (stats.gamma(23, 1 / 6), "support", "the lower bound is 1/6, should be 0"),
    ],
)
def test_a_miss_is_named(model, wrong, kind, text):
    result = check(model, {"rate": wrong}, sample=False, seed=7)
    assert any(f.kind == kind and text in f.text for f in result.entries[0].findings), result
    assert str(result).endswith("Replay with seed=7.")


def test_a_finding_holds_its_numbers(model):
    entry = check(model, {"rate": stats.gamma(23, scale=6)}, sample=False).to_dict()["entries"][0]
    (finding,) = entry["findings"]
    assert (entry["settled_by"], finding["parameter"]) == ("exact", "scale")
    assert [finding["claimed"], finding["right"]] == pytest.approx([6, 1 / 6])


def test_swapped_parameters():
    given = zoo.bernoulli(np.random.default_rng(0), 12)
    wrong = stats.beta(*given["claim"]["p"].args[::-1])
    assert "swapped" in check(given["model"], {"p": wrong}, sample=False).summary


def test_a_conditional_that_lacks_its_factor():
    given = zoo.unknown_noise(np.random.default_rng(0), 12)
    claim = given["claim"] | {"w": lambda s2: given["claim"]["w"](1.0)}
    assert "by a factor of s2" in check(given["model"], claim, sample=False, seed=0).summary


def test_sampling_alone_names_a_slip_that_it_can_see(model):
    result = check(model, {"rate": stats.gamma(23, scale=6)}, exact=False, seed=0)
    assert "scale is 6, should be about 0.16" in result.summary
    assert "a rate passed as a scale" in result.summary


def test_the_plot_holds_the_claim_the_draws_and_the_repair(model):
    (curve,) = check(model, {"rate": stats.gamma(20, scale=1 / 6)}, seed=0).detail.curves
    assert curve.claimed == pytest.approx(stats.gamma(20, scale=1 / 6).pdf(curve.x))
    assert curve.repaired == pytest.approx(stats.gamma(23, scale=1 / 6).pdf(curve.x))
    assert curve.heights @ np.diff(curve.edges) == pytest.approx(1, abs=0.01)


def test_an_evidence_without_its_constant():
    y = np.array([4.0, 6, 11])
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 1, 2), 3, observed=y)
    evidence = stats.multivariate_normal(np.ones(3), 4 + 9 * np.eye(3)).logpdf(y)
    claim = {"mu": stats.norm(31 / 7, (12 / 7) ** 0.5)}
    result = check(model, claim, log_evidence=evidence + 1.5 * np.log(2 * np.pi), sample=False)
    assert result.log_evidence == pytest.approx(evidence, abs=1e-12)
    assert "N/2·log 2π too large" in result.summary


def first_finding(model, claim):
    result = check(model, claim, sample=False, seed=0)
    assert result.verdict == "fail"
    return next(entry for entry in result.entries if entry.findings).findings[0]


@pytest.mark.parametrize(
    ("claimed", "right", "text"),
    [
        (stats.gamma(9, scale=1 / 7), (3, 7), "its square"),  # 3 + 6 would do as well
        (stats.gamma(4, scale=1 / 7), (2, 7), "its square"),
        (stats.gamma(4, scale=1 / 7), (16, 7), "its square root"),
    ],
)
def test_small_whole_numbers_are_related_by_accident(claimed, right, text):
    with pm.Model() as model:
        pm.Gamma("v", *right)
    assert text not in first_finding(model, {"v": claimed}).text


def test_a_relation_must_hold_at_a_second_setting():
    with pm.Model() as model:
        z = pm.Bernoulli("z", 0.5)
        pm.Normal("x", pm.math.where(z, 1.3, -0.4), 1)
    opposite = first_finding(model, {"x": lambda z: stats.norm(-1.3 if z else 0.4)})
    assert "the wrong sign" in opposite.text
    for seed in range(4):
        # Only one of the two means is the opposite of the right one.
        claim = {"x": lambda z: stats.norm(-1.3 if z else 2.9)}
        assert "wrong sign" not in str(check(model, claim, sample=False, seed=seed))


def test_blurred_numbers_have_no_relation():
    assert slip("the mean", -0.31, 0.3, {}, 0.02, about=True).relation is None
    assert slip("the mean", 0.09, 0.3, {}, 0.001, about=True).relation is None
    assert slip("the sd", 0.09, 0.3, {}, 0.001, "sd", True).relation == "a variance passed as an sd"


def test_a_count_is_not_said_to_be_wrong(model):
    text = first_finding(model, {"rate": stats.gamma(26, scale=1 / 6)}).text
    assert text == "shape is 26, should be 23: too large by N, which is 3"


@pytest.mark.parametrize("extra", [3e4, 1e7])
def test_a_beta_is_a_beta_at_a_billion_trials(extra):
    with pm.Model() as model:
        pm.Binomial("y", 10**9, pm.Beta("p", 2, 3), observed=3 * 10**8)
    found = first_finding(model, {"p": stats.beta(2 + 3e8 + extra, 3 + 7e8)})
    assert (found.kind, found.parameter) == ("parameter", "a")
    assert found.right == pytest.approx(2 + 3e8, abs=0.1)


def test_components_with_no_family_are_not_merely_counted():
    with pm.Model() as model:
        pm.Bernoulli("y", logit_p=pm.Normal("v", shape=6), observed=[1, 0, 1, 1, 0, 1])
    result = check(model, {"v": stats.norm(np.full(6, 0.2), 0.9)}, sample=False, seed=0)
    assert "more components" not in str(result)
    assert "its log is" in result.summary


def test_a_wrong_component_among_many_is_found_in_few_evaluations(monkeypatch):
    def evaluations(n):
        y, calls = np.random.default_rng(0).poisson(3, n), []
        with pm.Model() as model:
            pm.Poisson("y", pm.Gamma("v", 2.3, 1.4, shape=n), observed=y)
        rate = np.where(np.arange(n) == n // 3, 2.9, 2.4)
        real = Slice.completed
        with monkeypatch.context() as patch:
            patch.setattr(Slice, "completed", lambda *args: calls.append(1) or real(*args))
            found = first_finding(model, {"v": stats.gamma(2.3 + y, scale=1 / rate)})
        assert found.text.startswith(f"v[{n // 3}]: scale is 0.344828, should be 0.416667")
        return len(calls)

    assert evaluations(1000) < 2 * evaluations(50)


def test_a_normal_predictive_gets_no_advice_about_a_t():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 1, 2), 3, observed=[4.0, 6, 11])
    mean, variance = 31 / 7, 12 / 7
    claim, wrong = {"mu": stats.norm(mean, variance**0.5)}, stats.t(5, mean, (9 + variance) ** 0.5)
    result = check(model, claim, predictive={"y": wrong}, sample=False, seed=0)
    assert result.verdict == "fail"
    assert "a t's" not in str(result)


def test_an_explanation_that_breaks_leaves_the_verdict(model, monkeypatch):
    monkeypatch.setattr("conjugacy.harness.explain.mismatch.conditional_of", None)
    assert check(model, {"rate": stats.gamma(20, scale=1 / 6)}, sample=False).verdict == "fail"


def test_a_covariance_that_should_be_zero_is_not_given_as_round_off():
    cov = np.array([[2.0, 0.7, 0], [0.7, 1.1, 0.4], [0, 0.4, 0.9]])  # its inverse has no zero
    with pm.Model() as model:
        pm.MvNormal("w", np.zeros(3), cov=cov)
    wrong = cov + 0.2 * np.array([[0, 0, 1], [0, 0, 0], [1, 0, 0]])
    claim = {"w": stats.multivariate_normal(np.zeros(3), wrong)}
    text = str(check(model, claim, sample=False, seed=1))
    assert "is 0.2, should be 0" in text
    assert "e-1" not in text
    assert "by a factor" not in text
