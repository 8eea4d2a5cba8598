"""`Gibbs`, `Each` and `Kernel`."""

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

import conjugacy
from conjugacy import Each, Gibbs, InputError, Kernel, check
from conjugacy.distributions import Categorical

PRECISION = np.array([[2.0, -0.8, 0], [-0.8, 3, 0.5], [0, 0.5, 1.5]])


def exactly(model, claim):
    return check(model, claim, sample=False, seed=0)


@pytest.fixture(scope="module")
def ladder():
    with pm.Model() as model:
        s2 = pm.InverseGamma("s2", 2, 3)
        pm.Normal("y", pm.Normal("u", 0, s2**0.5), 1, observed=1.5)
    return model


def u_given(s2):
    return stats.norm(1.5 * s2 / (1 + s2), (s2 / (1 + s2)) ** 0.5)


def test_an_update_that_forgets_a_variable_fails_and_names_it(ladder):
    result = exactly(ladder, Gibbs({"u": u_given(1.0)}))
    assert (result.verdict, result.entries[0].findings[0].kind) == ("fail", "dependence")
    assert "u also depends on s2" in result.summary


def test_a_variable_with_no_update_is_listed_and_does_not_stop_a_pass(ladder):
    result = exactly(ladder, Gibbs({"u": u_given}))
    assert (result.verdict, result.unclaimed) == ("pass", ("s2",))


def test_a_marginal_is_wrong_unless_the_rest_is_collapsed():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("b", pm.Normal("a")), 1, observed=3.0)
    marginal = {"a": stats.norm(1, (2 / 3) ** 0.5)}
    assert exactly(model, Gibbs(marginal, collapsed=["b"])).verdict == "pass"
    assert "a also depends on b" in exactly(model, Gibbs(marginal)).summary
    with pytest.raises(InputError, match="'c', which is no free variable"):
        exactly(model, Gibbs(marginal, collapsed=["c"]))


@pytest.fixture(scope="module")
def field():
    with pm.Model() as model:
        pm.MvNormal("x", np.zeros(3), tau=PRECISION)
    return model


def site(i, x):
    others = PRECISION[i] @ x - PRECISION[i, i] * x[i]
    return stats.norm(-others / PRECISION[i, i], PRECISION[i, i] ** -0.5)


def test_each_site_is_checked_and_a_failure_names_it(field):
    result = check(field, {"x": Each(site)}, seed=0)
    assert (result.verdict, result.checks["sampled"]) == ("pass", "pass")
    wrong = check(field, {"x": Each(lambda i, x: site(i, x * (i != 2)))}, seed=0)
    assert wrong.verdict == "fail"
    assert "x[2]" in wrong.summary
    assert "x[2]" in conjugacy.report(wrong).html()


def test_tied_components_cannot_be_drawn_side_by_side(field):
    marginals = {"x": stats.norm(0, np.diag(np.linalg.inv(PRECISION)) ** 0.5)}
    assert "depend on one another" in exactly(field, Gibbs(marginals)).summary


def test_each_takes_the_rows_or_the_cells_of_a_matrix():
    means = np.arange(6.0).reshape(3, 2)
    with pm.Model() as model:
        pm.Normal("m", means)

    def cell(index):
        j, k = index
        return stats.norm(means[j, k])

    assert (
        exactly(model, {"m": Each(lambda i: stats.multivariate_normal(means[i]))}).verdict == "pass"
    )
    assert exactly(model, {"m": Each(cell)}).verdict == "pass"
    assert "m[2, " in exactly(model, {"m": Each(lambda i: stats.norm(means[i] + (i == 2)))}).summary


@pytest.mark.parametrize(("removed", "expected"), [(1, "pass"), (0, "fail")])
def test_a_collapsed_label_must_leave_its_own_count(removed, expected):
    y = np.array([0.1, 2.0, 0.4, 1.7, 1.1])
    with pm.Model() as model:
        z = pm.Categorical("z", pm.Dirichlet("p", [0.5, 1, 2]), shape=5)
        pm.Normal("y", z, 1, observed=y)

    def z_given(i, z):
        counts = np.bincount(z, minlength=3) - removed * (np.arange(3) == z[i])
        return Categorical(
            logits=np.log(counts + np.array([0.5, 1, 2])) - (y[i] - np.arange(3)) ** 2 / 2
        )

    assert exactly(model, Gibbs({"z": Each(z_given)}, collapsed=["p"])).verdict == expected


@pytest.mark.parametrize("slip", [0, 1e-4, 1])
def test_a_kernel_needs_no_constant_and_no_support(slip):
    with pm.Model() as model:
        nu = pm.Exponential("nu", 0.1)
        pm.Gamma("lam", nu / 2, nu / 2, shape=4)

    def kernel(nu, lam):
        each = nu / 2 * np.log(nu / 2) - special.gammaln(nu / 2) + nu / 2 * (np.log(lam) - lam)
        return each.sum() - (0.1 + slip) * nu + 7 * lam[0]

    result = exactly(model, Gibbs({"nu": Kernel(kernel)}))
    assert result.verdict == ("fail" if slip else "pass")
    assert conjugacy.report(result).html()


def test_a_kernel_is_never_divided_out(ladder):
    kernel = Kernel(lambda u, s2: -(u**2) / (2 * s2) - (u - 1.5) ** 2 / 2)
    # Dividing by the kernel would leave just this: the prior, with its shape ½ too large.
    result = exactly(ladder, {"u": kernel, "s2": stats.invgamma(2.5, scale=3)})
    assert [entry.exact == "pass" for entry in result.entries] == [True, False]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"u": Each(lambda i: None)}, "a variable with components"),
        ({"u": Kernel(lambda s2: 0)}, "a function that names it"),
        ({"u": Kernel(lambda u: stats.norm())}, "not a log density"),
    ],
)
def test_a_form_that_does_not_fit_is_refused(ladder, claim, message):
    with pytest.raises(InputError, match=message):
        exactly(ladder, claim)


@pytest.mark.parametrize("link", ["stable probit", "naive probit", "naive logit"])
def test_a_kernel_is_not_failed_where_a_probability_runs_out_of_digits(link):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    y = rng.normal(X @ [1.5, -1] + 1) > 0
    with pm.Model() as model:
        eta = X @ pm.Normal("w", 0, 3, shape=2) + pm.Normal("a", 0, 3)
        pm.Bernoulli(
            "y", (pm.math.invprobit if "probit" in link else pm.math.sigmoid)(eta), observed=y
        )

    def kernel(w, a, variance=9):
        eta = X @ w + a
        p = (special.ndtr if "probit" in link else special.expit)(eta)
        naive = np.log(np.where(y, p, 1 - p))
        each = special.log_ndtr(np.where(y, eta, -eta)) if "stable" in link else naive
        return each.sum() - w @ w / (2 * variance)

    for seed in range(4):
        result = check(model, Gibbs({"w": Kernel(kernel)}), sample=False, seed=seed)
        assert result.verdict == "pass", result
    assert exactly(model, Gibbs({"w": Kernel(lambda w, a: kernel(w, a, 10))})).verdict == "fail"


def test_scipys_rounding_on_a_badly_scaled_covariance_is_not_a_mistake():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(15, 4))
    y = rng.normal(X @ [2, 0, 0, -1])
    with pm.Model() as model:
        pm.Normal("y", X @ pm.Normal("b", 0, pm.Gamma("psi", 0.1, 0.5, shape=4) ** 0.5), observed=y)

    def b_given(psi):
        V = np.linalg.inv(X.T @ X + np.diag(1 / psi))
        return stats.multivariate_normal(V @ X.T @ y, V)

    claim = Gibbs({"b": b_given, "psi": lambda b: stats.geninvgauss(-0.4, abs(b), scale=abs(b))})
    for seed in range(3):
        assert check(model, claim, sample=False, seed=seed).verdict != "fail"


@pytest.mark.parametrize(("shape", "expected"), [(2, "pass"), (2.5, "fail")])
def test_a_model_that_can_be_evaluated_only_one_point_at_a_time(shape, expected):
    W = np.array([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]])
    Q = np.diag(W.sum(axis=1)) - 0.9 * W
    with pm.Model() as model:
        pm.CAR("phi", np.zeros(3), W, 0.9, pm.Gamma("tau", 0.5, 1))
    claim = Gibbs({"tau": lambda phi: stats.gamma(shape, scale=1 / (1 + phi @ Q @ phi / 2))})
    assert exactly(model, claim).verdict == expected


@pytest.mark.parametrize(("margin", "expected"), [(0, "pass"), (0.01, "fail")])
def test_an_update_that_means_nothing_away_from_the_models_start(margin, expected):
    start = np.linspace(-1, 1, 20)
    y = start > 0
    with pm.Model() as model:
        cut, z = pm.Uniform("cut", -10, 10), pm.Normal("z", shape=20, initval=start)
        pm.Potential("y", pm.math.switch(pm.math.eq(z > cut, y), 0, -np.inf))

    def cut_given(z):
        return stats.uniform(z[~y].max(), z[y].min() - z[~y].max() + margin)

    assert exactly(model, Gibbs({"cut": cut_given})).verdict == expected


def test_an_ordering_bounds_each_site_by_its_neighbours():
    y, sd = np.array([0.1, 0.5, 0.3]), 0.5**0.5
    with pm.Model() as model:
        ordered = pm.distributions.transforms.ordered
        mu = pm.Normal("mu", shape=3, transform=ordered, initval=np.array([-1.0, 0, 1]))
        pm.Normal("y", mu, 1, observed=y)

    def between(i, mu):
        low, high = (np.r_[-np.inf, mu, np.inf][[i, i + 2]] - y[i] / 2) / sd
        return stats.truncnorm(low, high, y[i] / 2, sd)

    assert exactly(model, Gibbs({"mu": Each(between)})).verdict == "pass"
    wrong = exactly(model, Gibbs({"mu": Each(lambda i: stats.norm(y[i] / 2, sd))}))
    assert "wrong support" in wrong.summary
    assert "mu ~ Normal" not in str(wrong)
    assert conjugacy.derive(model).conditional("mu", {}) is None
