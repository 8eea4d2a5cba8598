"""Models that people write: each is checked, or is refused by name."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pytensor.compile.ops import wrap_py
from scipy import stats

from conjugacy import InputError, Moments, check
from conjugacy.harness.chains import nuts
from conjugacy.harness.density import density_of

Y = np.array([1.2, 0.3, 0.9, 2.6])
POSTERIOR = stats.norm(1, 5**-0.5)


def test_more_than_32_variables():
    with pm.Model() as model:
        mu = pm.Normal("mu")
        for i in range(35):
            pm.Normal(f"y{i}", mu, 1, observed=1.0)
    assert check(model, {"mu": stats.norm(35 / 36, 1 / 6)}, sample=False, seed=0).verdict == "pass"


def test_a_long_sum_of_the_users_own():
    with pm.Model() as model:
        rate = pm.Gamma("rate", 2, 3)
        pm.Potential("y", pt.add(*(-pt.exp(pt.log(rate)) * (i + 1) for i in range(40))))
    claim = {"rate": stats.gamma(2, scale=1 / 823)}
    assert check(model, claim, sample=False, seed=0).verdict == "pass"


def black_box(function):
    with pm.Model() as model:
        pm.Potential("y", wrap_py([pt.dscalar], [pt.dscalar])(function)(pm.Normal("mu")))
    return model


def test_a_density_with_no_gradient():
    model = black_box(lambda mu: np.asarray(-0.5 * np.sum((Y - mu) ** 2)))
    result = check(model, {"mu": POSTERIOR}, seed=0)
    assert (result.verdict, result.health) == ("pass", None)
    assert check(model, {"mu": Moments(mean=1, var=0.2)}, seed=0).verdict == "pass"


def test_a_point_that_raises_costs_no_other():
    def fussy(mu):
        if mu < 0:
            raise RuntimeError("negative")
        return np.asarray(-mu)

    density, points = density_of(black_box(fussy)), {"mu": np.array([1.0, -1, 2, 3, -2])}
    expected = [-1, np.nan, -2, -3, np.nan]
    assert density.factors(points)["y"] == pytest.approx(expected, nan_ok=True)
    assert list(np.isnan(density.logp(points))) == list(np.isnan(expected))
    assert density.gradient(points, ["mu"]) is None


def test_the_predictive_of_a_custom_distribution():
    with pm.Model() as model:
        dist = lambda mu, size: pm.Normal.dist(mu, 1, size=size)  # noqa: E731
        pm.CustomDist("y", pm.Normal("mu"), dist=dist, observed=Y)
    for sd, verdict in ((1.2**0.5, "pass"), (1, "fail")):
        more = {"predictive": {"y": stats.norm(1, sd)}, "sample": False}
        assert check(model, {"mu": POSTERIOR}, **more, seed=0).verdict == verdict


def test_a_sampler_that_panics_leaves_the_verdict_to_the_exact_check(monkeypatch):
    class Panic(BaseException):
        pass

    def panic(*_):
        raise Panic("index out of bounds")

    monkeypatch.setattr(nuts, "_launched", panic)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), 1, observed=Y)
    assert check(model, {"mu": POSTERIOR}, seed=0).verdict == "pass"
    with pm.Model() as underived:
        pm.StudentT("y", 4, mu=pm.Normal("mu", shape=3).sum(), observed=Y)
    result = check(underived, {"mu": Moments(mean=1)}, seed=0)
    assert result.verdict == "inconclusive"
    assert "NUTS could not run" in result.summary


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (
            lambda mu: pm.Normal("y", mu, observed=pm.Minibatch(Y, batch_size=2), total_size=4),
            "'y' cannot be checked: with pm.Minibatch",
        ),
        (
            lambda mu: pm.Normal("y", mu + pm.Normal.dist(), observed=Y),
            "'y' cannot be checked: its density is itself random",
        ),
        (
            lambda mu: pm.Simulator(
                "y", lambda rng, m, size: rng.normal(m, 1, size), mu, observed=Y
            ),
            "'y' cannot be checked",
        ),
        (
            lambda mu: pm.CustomDist("y", mu, random=lambda mu, rng, size: mu, observed=Y),
            "'y' cannot be checked: PyMC cannot derive its log density",
        ),
        (
            lambda mu: pm.Deterministic("d", (mu * pm.Data("a", Y)) + pm.Data("b", Y[:3])),
            "'d' cannot be checked",
        ),
        (
            lambda mu: pm.Normal("y", mu * pm.Data("a", Y), observed=pm.Data("b", Y[:3])),
            "evaluating 'y' raises",
        ),
    ],
)
def test_a_model_that_cannot_be_checked_is_refused_by_name(add, message):
    with pm.Model() as model:
        add(pm.Normal("mu"))
    with pytest.raises(InputError, match=message):
        check(model, {"mu": POSTERIOR}, sample=False, seed=0)


def test_the_predictive_of_a_time_series_is_refused():
    with pm.Model() as model:
        pm.AR("y", pm.Normal("rho", shape=1), init_dist=pm.Normal.dist(), observed=Y)
    with pytest.raises(InputError, match="predictive for 'y' cannot be checked"):
        check(model, {"rho": stats.norm()}, predictive={"y": stats.norm()})


def test_finite_ranges():
    with pm.Model() as model:
        p, n = pm.Beta("p", 1, 1), pm.DiscreteUniform("n", 2, 9)
        unbounded = pm.Poisson("unbounded", 3)
        pm.Binomial("of_n", n, p)
        pm.Binomial("of_unbounded", unbounded, p)
        pm.Binomial("of_a_function", 12 - n, p)
        pm.Truncated("truncated", pm.Poisson.dist(3 * p), upper=7)
        pm.Censored("censored", pm.Geometric.dist(p), lower=None, upper=5)
        pm.ZeroInflatedBinomial("inflated", psi=p, n=6, p=p)
        parts = [pm.DiscreteUniform.dist(-2, 1), pm.Binomial.dist(4, p)]
        pm.Mixture("mixed", [0.5, 0.5], parts)
        pm.Multinomial("counts", 3, pt.stack([p, 1 - p]))
        pm.OrderedLogistic("ordered", p, [0.0, 1.0], compute_p=False)
    assert density_of(model).ranges == {
        "n": (2, 9),
        "of_n": (0, 9),
        "truncated": (0, 7),
        "censored": (1, 5),
        "inflated": (0, 6),
        "mixed": (-2, 4),
        "counts": (0, 3),
        "ordered": (0, 2),
    }


@pytest.mark.parametrize("hold", [lambda name, values: values, pm.Data])
def test_float32_data_are_recognised(hold):
    def epsilon(y):
        with pm.Model() as model:
            pm.Normal("y", pm.Normal("mu", 0.5), 1, observed=hold("seen", y))
        return density_of(model).data_epsilon

    assert epsilon(Y.astype("float32")) == np.finfo("float32").eps
    assert epsilon(Y) == epsilon(np.array([1, 2.5, 3])) == np.finfo(float).eps


def test_the_density_and_its_gradient_are_pymcs():
    rng = np.random.default_rng(0)
    with pm.Model() as model:
        # Older versions of PyMC take the log of a plain 2 or 3 in float32.
        two, three = np.float64(2), np.float64(3)
        a, s = pm.Normal("a", shape=3), pm.Gamma("s", three, two, default_transform=None)
        pm.Bernoulli("b", logit_p=pt.clip(a, -1, 1), observed=[0, 1, 1])
        pm.MvNormal("v", a, s * np.eye(3) + 0.3, observed=rng.normal(size=(40, 3)))
        pm.Censored("c", pm.Weibull.dist(s, two), lower=0.5, upper=3, observed=[0.5, 1, 3])
        pm.GaussianRandomWalk("g", a[0], s, init_dist=pm.Normal.dist(), observed=Y)
        pm.NegativeBinomial("n", pt.softplus(a).sum(), s, observed=[0, 7])
    density = density_of(model)
    points = density.scattered(4, rng)
    each = [{name: values[i] for name, values in points.items()} for i in range(4)]
    logp = model.compile_logp(mode="FAST_COMPILE")
    assert density.logp(points) == pytest.approx([float(logp(point)) for point in each], rel=1e-12)
    slopes = [
        (logp(p | {"s": p["s"] + 1e-6}) - logp(p | {"s": p["s"] - 1e-6})) / 2e-6 for p in each
    ]
    assert density.gradient(points, ["s"])["s"] == pytest.approx(slopes, rel=1e-5)


def test_transforms_that_hold_the_models_variables():
    with pm.Model() as model:
        low = pm.Normal("low")
        above = pm.distributions.transforms.Interval(bounds_fn=lambda *_: (low, None))
        pm.Normal("high", default_transform=above, initval=1.0)
        pm.Wishart("W", 4, V=pm.HalfNormal("s") * pm.Data("V", np.eye(2)))
    density = density_of(model)
    points = density.near_start(5, np.random.default_rng(0))
    assert (points["high"] > points["low"]).all()
    assert np.isfinite(density.logp(points)).all()
    assert (density.logp(points | {"high": points["low"] - 1}) == -np.inf).all()


@pytest.mark.parametrize("size", [3, 20])
def test_many_rows_of_multivariate_data_at_many_points(size):
    rng = np.random.default_rng(0)
    root, y = rng.normal(size=(size, size + 2)), rng.normal(size=(50, size))
    with pm.Model() as model:
        pm.MvNormal("y", np.zeros(size), pm.HalfFlat("s2") * root @ root.T, observed=y)
    s2 = np.array([0.5, 2.0, 0.0])
    logp = density_of(model).logp({"s2": s2})
    right = [stats.multivariate_normal(cov=s * root @ root.T).logpdf(y).sum() for s in s2[:2]]
    assert logp[:2] == pytest.approx(right, rel=1e-11)
    assert not np.isfinite(logp[2])
