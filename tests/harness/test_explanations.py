import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import check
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
