import json
import pickle

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import stats

import conjugacy
from conjugacy import InputError, Moments, Sampler, analytic, calibrate, catalog
from conjugacy.harness.chains.methods import method_of
from conjugacy.studies.calibrate.simulation import Simulator

# Right answers are tested at an error rate too small for any seed to matter.
STRICT = {"alpha": 1e-5, "seed": 1}
SHORT = Sampler(draws=100, tune=100, chains=1)
X = np.array([[1.0, 2], [1, 3], [1, 5]])
COV = np.linalg.inv(np.eye(2) / 4 + 4 * X.T @ X)


@pytest.fixture(scope="module")
def counts():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
    return model


@pytest.fixture(scope="module")
def line():
    with pm.Model() as model:
        w = pm.Normal("w", 0, 2, shape=2)
        pm.Deterministic("slope", w[1])
        pm.Normal("y", pm.Data("X", X) @ w, 0.5, observed=pm.Data("seen", [1, 2, 4.5]))
    return model


def rate(y):
    return {"rate": stats.gamma(2 + y.sum(), scale=1 / 6)}


def mean(y):
    return 4 * COV @ X.T @ y


def faults(calibration):
    return {q.label: q.fault for q in calibration.quantities if q.fault}


@pytest.mark.parametrize("name", catalog.PAIRS)
@pytest.mark.slow
def test_every_pair_is_calibrated(name):
    found = calibrate(name, simulations=30, rows=5, **STRICT)
    assert (found.verdict, found.joint, found.simulations) == ("pass", True, 30)
    assert found.quantities[-1].label == "log likelihood"


def test_a_prior_takes_the_arguments_of_compare_or_none():
    prior = analytic.KnownNoiseRegression(noise_sd=0.5, prior_sd=2.0)
    found = calibrate(prior, X, names=["one", "age"], simulations=30, **STRICT)
    assert [q.label for q in found.quantities] == ["w[one]", "w[age]", "log likelihood"]
    alone = calibrate(analytic.GammaPoisson(shape=2, rate=3), simulations=30, **STRICT)
    assert found.verdict == alone.verdict == "pass"


def test_data_come_from_the_twin_so_a_wrong_closed_form_fails():
    class Forgetful(analytic.GammaPoisson):
        def update(self, y, exposure=1.0):
            return super().update(y)

    assert calibrate(Forgetful(shape=2, rate=3), simulations=50, seed=1).verdict == "fail"


@pytest.mark.parametrize(("scale", "fault"), [(1, None), (0.8, "too narrow"), (1.2, "too wide")])
def test_a_fifth_too_narrow_or_wide_is_caught_at_the_default_size(line, scale, fault):
    def claim(y):
        return {"w": stats.multivariate_normal(mean(y), scale**2 * COV)}

    found = calibrate(line, claim, seed=1, **({} if fault else {"alpha": 1e-5}))
    assert faults(found).get("w[1]") == fault
    assert (found.blame, found.exit_code) == (("claim", 1) if fault else (None, 0))
    assert fault in found.summary if fault else found.rules_out.spread < 0.2


def test_the_prior_is_caught_by_the_likelihood_alone(counts):
    found = calibrate(counts, lambda y: {"rate": stats.gamma(2, scale=1 / 3)}, **STRICT)
    assert faults(found) == {"log likelihood": "too low"}
    assert "ignores some of the data" in found.summary


def test_right_marginals_pass_although_their_product_is_not_the_joint(line):
    def marginals(seen, X):
        return {"w": stats.norm(4 * COV @ X.T @ seen, np.sqrt(np.diag(COV)))}

    def product(y):
        return {"w": stats.multivariate_normal(mean(y), np.diag(np.diag(COV)))}

    found = calibrate(line, marginals, simulations=200, **STRICT)
    assert (found.verdict, found.joint) == ("pass", False)
    assert set(faults(calibrate(line, product, simulations=200, **STRICT))) == {"log likelihood"}


def test_marginals_equal_to_the_prior_are_caught(line):
    found = calibrate(line, lambda y: {"w": stats.norm(0, 2)}, simulations=300, **STRICT)
    assert found.verdict == "fail"
    assert all(label.startswith("log likelihood along w[") for label in faults(found))


def test_a_deterministic_can_be_claimed(line):
    def claim(error):
        return lambda y: {"slope": stats.norm(mean(y)[1] + error, np.sqrt(COV[1, 1]))}

    assert calibrate(line, claim(0), simulations=100, **STRICT).verdict == "pass"
    assert faults(calibrate(line, claim(0.3), simulations=100, **STRICT)) == {"slope": "too high"}


@pytest.mark.parametrize(("extra", "verdict"), [(0.5, "pass"), (3, "fail")])
def test_gibbs_conditionals_that_name_the_data(extra, verdict):
    with pm.Model() as model:
        tau = pm.Gamma("tau", 3, 2)
        pm.Normal("y", pm.Normal("mu", 1, tau=tau), tau=tau, observed=np.zeros(4))
    claim = {
        "mu": lambda tau, y: stats.norm((1 + y.sum()) / 5, (5 * tau) ** -0.5),
        "tau": lambda mu, y: stats.gamma(
            5 + extra, scale=1 / (2 + (((y - mu) ** 2).sum() + (mu - 1) ** 2) / 2)
        ),
    }
    found = calibrate(model, claim, simulations=100, **STRICT)
    assert (found.verdict, found.joint) == (verdict, False)
    assert "mu | tau" not in faults(found)


def test_the_users_model_keeps_its_data(line):
    calibrate(line, lambda y: {"w": stats.norm(mean(y))}, simulations=20)
    assert line["seen"].get_value().tolist() == [1, 2, 4.5]


@pytest.mark.parametrize("sampler", ["nutpie", "pymc", "metropolis"])
@pytest.mark.slow
def test_a_right_sampler_passes_and_repeats(counts, sampler):
    found = calibrate(counts, sampler=sampler, settings=SHORT, simulations=20, **STRICT)
    assert (found.verdict, found.tested) == ("pass", sampler)
    again = calibrate(counts, sampler=sampler, settings=SHORT, simulations=20, **STRICT)
    np.testing.assert_allclose(again.ranks, found.ranks, atol=0.05)


@pytest.mark.slow
def test_advi_is_compiled_once_and_finds_the_mean_field_optimum_of_each_data_set(line):
    simulator, rng = Simulator(line), np.random.default_rng(0)
    draw = method_of("advi", Sampler()).prepared(simulator.density)
    for _ in range(2):
        target = simulator.simulate(rng)[1]
        w = draw(target, rng).points["w"]
        assert (
            abs(w.mean(axis=0) - mean(target.observed["y"])) < 0.2 * np.sqrt(COV.diagonal())
        ).all()
        np.testing.assert_allclose(w.std(axis=0), np.linalg.inv(COV).diagonal() ** -0.5, rtol=0.1)


def test_a_narrow_sampler_takes_the_blame(counts):
    def mode(model, seed, y):
        return {"rate": np.full(100, (1 + y.sum()) / 6)}

    found = calibrate(counts, sampler=mode, simulations=50, seed=1)
    assert (found.verdict, found.blame, found.tested) == ("fail", "sampler", "mode")


def autoregressive(correlation, draws):
    """A right sampler of `counts` that mixes as slowly as it is told to."""

    def sampler(model, seed, y):
        from scipy.signal import lfilter

        noise = np.random.default_rng(seed).normal(size=draws)
        noise[1:] *= np.sqrt(1 - correlation**2)
        z = lfilter([1], [1, -correlation], noise)
        return {"rate": rate(y)["rate"].ppf(stats.norm.cdf(z))}

    return sampler


def test_correlated_draws_are_thinned_and_not_taken_for_an_error(counts):
    slow = calibrate(counts, sampler=autoregressive(0.9, 800), simulations=300, **STRICT)
    assert slow.verdict == "pass" and slow.draws < 30
    stuck = calibrate(counts, sampler=autoregressive(0.97, 63), simulations=300, **STRICT)
    assert stuck.verdict == "inconclusive" and "for longer" in stuck.summary


def test_failed_fits_are_counted_and_bar_a_pass(counts):
    found = calibrate(counts, lambda y: rate(y) if y[0] < 2 else 1 / 0, simulations=100, **STRICT)
    assert (found.verdict, found.exit_code) == ("inconclusive", 3)
    assert found.simulations + len(found.failures) == 100
    assert "ZeroDivisionError" in found.summary


def test_a_truth_that_rounds_to_zero_does_not_condemn_a_right_posterior():
    sparse = analytic.DirichletCategorical(concentration=np.full(4, 0.02))
    found = calibrate(sparse, simulations=200, seed=1)
    assert found.verdict == "inconclusive" and "rounding" in found.summary


def test_a_posterior_some_floats_wide_is_not_condemned():
    vague = analytic.KnownNoiseRegression(prior_sd=1e12, noise_sd=1e-3)
    found = calibrate(vague, simulations=300, seed=1)
    assert found.verdict == "inconclusive" and "rounding" in found.summary


def test_the_record_serves_json_pickle_arviz_and_reports(counts):
    found = pickle.loads(pickle.dumps(calibrate(counts, rate, simulations=50, **STRICT)))
    assert json.loads(conjugacy.report(found).json())["quantities"][0]["label"] == "rate"
    assert conjugacy.report(found).html().count("<img") == 2
    assert "seed=1" in str(found)
    assert az.plot_ecdf_pit(found.idata, backend="none").data["rank"].shape == (1, 50, 2)


def model_with(build):
    with pm.Model() as model:
        build()
    return model


def observed_and_input():
    y = pm.Data("seen", [1.0, 2.0])
    pm.Normal("y", pm.Normal("mu", y.mean()), observed=y)


def ordered():
    mu = pm.Normal("mu", shape=2, transform=pm.distributions.transforms.ordered, initval=[0, 1])
    pm.Normal("y", mu, observed=[1.0, 2.0])


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda: pm.Normal("y", pm.Flat("mu"), observed=1.0), "'mu' is improper"),
        (lambda: pm.Potential("tilt", pm.Normal("mu")), "Potential 'tilt'"),
        (lambda: pm.Normal("mu"), "no observed variable"),
        (lambda: pm.Normal("y", pm.InverseGamma("mu", 1e-4, 1e-4), observed=1.0), "too vague"),
        (lambda: pm.Normal("y", pm.Normal("mu"), observed=pm.Data("seen", [1])), "floats"),
        (observed_and_input, "both observed and an input"),
        (ordered, "restricts its values"),
    ],
)
def test_a_model_that_cannot_be_simulated_is_refused(build, reason):
    with pytest.raises(InputError, match=reason):
        calibrate(model_with(build), lambda y: {"mu": stats.norm()}, simulations=50, seed=1)


@pytest.mark.parametrize(
    ("prior", "reason"),
    [
        (analytic.UnknownNoiseRegression(), "improper"),
        (analytic.KnownNoiseRegression(noise_sd=1, prior_sd=[np.inf, 1]), "improper"),
        (analytic.GPriorRegression(noise_shape=2, noise_scale=3), "improper"),
        (analytic.TunedRegression(flat_intercept=False, standardise=False), "tuned to the data"),
        (analytic.GaussianProcess(kernel=analytic.SquaredExponential()), "tuned to the data"),
    ],
)
def test_a_prior_that_cannot_be_drawn_from_is_refused(prior, reason):
    x = np.linspace(0, 3, 12)
    with pytest.raises(InputError, match=reason):
        calibrate(prior, np.column_stack([np.ones(12), x]), x + np.sin(7 * x), seed=1)


@pytest.mark.parametrize(
    ("claim", "options", "reason"),
    [
        ({"rate": stats.gamma(23, scale=1 / 6)}, {}, r"def claim\(y\)"),
        (lambda y, n: {}, {}, "'n', which is no observed variable"),
        (lambda y: {"rate": Moments(mean=1)}, {}, "only moments"),
        (lambda y: y.summ(), {}, "AttributeError"),
        (rate, {"sampler": "advi"}, "a claim or a sampler"),
        (rate, {"simulation": 10}, "no simulation="),
        (rate, {"simulations": 3}, "20 or more"),
        (rate, {"simulations": 10**9}, "past the limit"),
        (rate, {"alpha": 5}, "alpha"),
        (rate, {"rows": 5}, "your data give the size"),
        (None, {"sampler": "stan"}, "no sampler"),
        (None, {"sampler": lambda model: None}, r"must take \(model, seed\)"),
    ],
)
def test_bad_arguments_are_refused(counts, claim, options, reason):
    with pytest.raises(InputError, match=reason):
        calibrate(counts, claim, **options)
