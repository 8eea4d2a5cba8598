import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as peer

from conjugacy import InputError
from conjugacy.analytic import GaussianProcess, KnownNoiseRegression, Linear, parse_kernel
from conjugacy.analytic.gp import algebra, search
from conjugacy.analytic.gp.conditioning import Conditioned, Points, Settings
from conjugacy.analytic.gp.process import MAX_POINTS

rng = np.random.default_rng(0)
X, X_NEW, WEIGHTS = rng.uniform(0, 6, (40, 2)), rng.uniform(-1, 7, (5, 2)), rng.uniform(0.3, 3, 40)
Y = 2 + np.sin(2 * X[:, 0]) + np.cos(X[:, 1]) + rng.normal(0, 0.2, 40)
KERNEL = "se(length=(0.8, 2), sd=1.3) + matern(nu=1.5, length=3, sd=0.4)"


def test_the_posterior_equals_scikit_learns():
    ours = GaussianProcess(kernel=KERNEL, noise_sd=0.3, mean_function=2).update(
        X, Y, weights=WEIGHTS
    )
    kernel = 1.69 * peer.RBF([0.8, 2]) + 0.16 * peer.Matern(3, nu=1.5)
    theirs = GaussianProcessRegressor(kernel, alpha=0.09 / WEIGHTS, optimizer=None).fit(X, Y - 2)
    mean, cov = theirs.predict(X, return_cov=True)
    assert_allclose(ours.mean, mean + 2, rtol=1e-10)
    assert_allclose(ours.cov, cov, atol=1e-12)
    assert_allclose(ours.sd**2, cov.diagonal(), rtol=1e-10)
    mean, sd = theirs.predict(X_NEW, return_std=True)
    assert_allclose(ours.latent(X_NEW).std(), sd, rtol=1e-10)
    assert_allclose(ours.predictive(X_NEW).stats(), (mean + 2, sd**2 + 0.09), rtol=1e-10)
    assert ours.log_evidence == pytest.approx(theirs.log_marginal_likelihood_value_, abs=1e-10)
    smoother = np.linalg.solve(kernel(X) + np.diag(0.09 / WEIGHTS), kernel(X))
    assert ours.effective_parameters == pytest.approx(np.trace(smoother))


def test_the_linear_kernel_equals_the_weight_space_answer():
    function = GaussianProcess(kernel=Linear(sd=2), noise_sd=0.5).update(X, Y, weights=WEIGHTS)
    weights = KnownNoiseRegression(noise_sd=0.5, prior_sd=2).update(X, Y, weights=WEIGHTS)
    assert_allclose(function.mean, X @ weights.mean, rtol=1e-10)
    assert_allclose(function.cov, X @ weights.cov @ X.T, atol=1e-11)
    assert_allclose(function.predictive(X_NEW).stats(), weights.predictive(X_NEW).stats())
    assert function.log_evidence == pytest.approx(weights.log_evidence, abs=1e-10)


def test_the_evidence_agrees_with_high_precision_arithmetic():
    x, y = 1990 + X[:12, 0], Y[:12]
    prior = GaussianProcess(
        kernel="se(length=4, sd=30) * periodic(period=0.7, length=1.2)",
        noise_sd=0.2,
        nugget_sd=0.1,
        mean_function=lambda rows: rows[:, 0] / 1000,
    )

    def k(a, b):
        d = mpmath.mpf(a) - b
        return 900 * mpmath.exp(-d * d / 32 - 2 * (mpmath.sin(mpmath.pi * d / 0.7) / 1.2) ** 2)

    with mpmath.workdps(40):
        C = mpmath.matrix([[k(a, b) for a in x] for b in x]) + 0.05 * mpmath.eye(12)
        r = mpmath.matrix(list(y - x / 1000))
        twice = (r.T * mpmath.lu_solve(C, r))[0] + mpmath.log(mpmath.det(2 * mpmath.pi * C))
    assert prior.update(x, y).log_evidence == pytest.approx(float(-twice / 2), abs=1e-10)


def test_a_prior_far_tighter_than_the_noise_keeps_its_sd():
    posterior = GaussianProcess(kernel="se(length=1, sd=1e-9)", noise_sd=1).update(X, Y)
    assert_allclose(posterior.sd, 1e-9, rtol=1e-12)


def test_draws_have_the_joint_moments():
    posterior = GaussianProcess(kernel=KERNEL, noise_sd=0.3).update(X, Y)
    mean, cov = posterior.joint(X_NEW)
    white = np.linalg.solve(
        np.linalg.cholesky(cov[40:, 40:]), (posterior.draw(X_NEW, 10_000, 1) - mean[40:]).T
    )
    assert_allclose(white @ white.T / 10_000, np.eye(5), atol=5 * np.sqrt(2 / 10_000))


def test_slopes_equal_finite_differences(monkeypatch):
    monkeypatch.setattr(algebra, "_BLOCK_ENTRIES", 300)  # several blocks, the last one short
    kernel = parse_kernel(
        "(se(length=2, sd=1.3) + linear(sd=0.2)) * periodic(period=2.2, length=1.4, sd=0.8)"
        "+ matern(nu=0.5, length=3, sd=0.4) + matern(nu=1.5, length=1, sd=0.3, columns=1)"
        "+ matern(nu=2.5, length=2, sd=0.5) * constant(sd=0.7)"
    )
    settings, points = Settings(kernel, 0.3, 0.1, "linear"), Points(X, Y, WEIGHTS)
    slopes = Conditioned(settings, points).slopes()
    for key, value in settings.values().items():
        up, down = (
            Conditioned(settings.assign({key: value * np.exp(step)}), points).log_evidence
            for step in (1e-6, -1e-6)
        )
        assert np.sum(slopes[key]) == pytest.approx((up - down) / 2e-6, abs=1e-6), key


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("se", peer.RBF([1, 1])), ("matern(nu=2.5)", peer.Matern([1, 1], nu=2.5))],
)
def test_tuning_agrees_with_scikit_learn_and_is_never_lower(ours, theirs):
    from scipy.optimize import fmin_l_bfgs_b

    def tight(loss, start, bounds):
        return fmin_l_bfgs_b(loss, start, bounds=bounds, factr=1, pgtol=1e-9)[:2]

    kernel = peer.ConstantKernel() * theirs + peer.WhiteKernel(0.1)
    theirs = GaussianProcessRegressor(kernel, alpha=0, optimizer=tight).fit(X, Y - 2)
    ours = GaussianProcess(kernel=ours, mean_function=2).update(X, Y)
    assert ours.log_evidence > theirs.log_marginal_likelihood_value_ - 1e-9
    mean, sd = theirs.predict(X_NEW, return_std=True)
    assert_allclose(ours.predictive(X_NEW).mean(), mean + 2, rtol=1e-6)
    assert_allclose(ours.predictive(X_NEW).std(), sd, rtol=1e-6)
    assert ours.converged
    assert ours.notes() == ()


def test_tuning_does_not_depend_on_units_origins_order_or_batches():
    prior, scales = GaussianProcess(kernel="se"), np.array([1e6, 1e-3])
    plain = prior.update(X, Y).predictive(X_NEW)
    moved_X, moved_y = (X[::-1] + 50) * scales, (Y[::-1] + 300) * 1e6
    moved = prior.update(moved_X[:9], moved_y[:9]).update(moved_X[9:], moved_y[9:])
    predictive = moved.predictive((X_NEW + 50) * scales)
    assert_allclose(predictive.mean() / 1e6 - 300, plain.mean(), rtol=1e-5)
    assert_allclose(predictive.std() / 1e6, plain.std(), rtol=1e-5)


def test_given_values_are_held_unless_all_are_tuned():
    held = GaussianProcess(kernel="se(length=2)", noise_sd=0.5).update(X, Y)
    free = GaussianProcess(kernel="se(length=2)", noise_sd=0.5, tune=True).update(X, Y)
    assert (held.kernel.length, held.noise_sd) == (2, 0.5)
    assert free.log_evidence > held.log_evidence + 1
    later = free.held().update(X_NEW, np.zeros(5))
    assert (later.kernel, later.noise_sd, later.rows) == (free.kernel, free.noise_sd, 45)


def test_a_linear_mean_is_generalised_least_squares():
    posterior = GaussianProcess(kernel=KERNEL, noise_sd=0.3, mean_function="linear").update(X, Y)
    H, C = np.column_stack([np.ones(40), X]), parse_kernel(KERNEL)(X) + 0.09 * np.eye(40)
    b = np.linalg.solve(H.T @ np.linalg.solve(C, H), H.T @ np.linalg.solve(C, Y))
    assert_allclose(posterior.prior_mean(X_NEW), b[0] + X_NEW @ b[1:])
    assert (
        posterior.for_columns("ab").facts()["mean function"]
        == f"{b[0]:.6g} {b[1]:+.6g} a {b[2]:+.6g} b"
    )


def test_an_unknown_period_is_found():
    x = np.random.default_rng(1).uniform(0, 40, 120)
    y = np.exp(np.sin(2 * np.pi * x / 3.1)) + np.random.default_rng(2).normal(0, 0.2, 120)
    assert GaussianProcess(kernel="periodic").update(x, y).kernel.period == pytest.approx(3.1, 0.01)


def test_a_short_scale_is_found_among_more_points_than_the_starts_see():
    x = np.linspace(0, 100, 420)
    y = 0.1 * x + np.sin(4 * x) + np.random.default_rng(3).normal(0, 0.1, 420)
    free, short, long = (
        GaussianProcess(kernel=kernel).update(x, y).log_evidence
        for kernel in ("se", "se(length=0.7)", "se(length=300)")
    )
    assert free > short > long


def test_an_optimum_on_the_boundary_is_said():
    posterior = GaussianProcess(kernel="se").update(X, np.sin(X[:, 0]))
    assert posterior.on_boundary
    assert "the noise sd near zero" in posterior.for_columns("ab").notes()[0]
    assert "along 'b' very large" in posterior.for_columns("ab").notes()[0]


def test_no_convergence_is_said(monkeypatch):
    monkeypatch.setattr(search, "MAX_STEPS", 1)
    posterior = GaussianProcess(kernel="se").update(X, Y)
    assert not posterior.converged
    assert "did not converge" in posterior.notes()[-1]


def test_too_many_points_are_refused_at_once():
    half = GaussianProcess(kernel="se").update(np.arange(MAX_POINTS), np.arange(MAX_POINTS))
    with pytest.raises(InputError, match="past the limit"):
        half.update([0.0], [0.0])


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"kernel": 3}, Y, "kernel must be"),
        ({"kernel": "se", "noise_sd": 0}, Y, "noise_sd must be positive"),
        ({"kernel": "se", "nugget_sd": -1}, Y, "nugget_sd must be positive"),
        ({"kernel": "se", "mean_function": "cubic"}, Y, "mean function must be"),
        ({"kernel": "se", "mean_function": lambda rows: rows}, Y, "one number for each"),
        ({"kernel": "se(length=(1, 2, 3))"}, Y, "3 values of length for 2 columns"),
        ({"kernel": "se(columns=2)"}, Y, "X has only 2"),
        ({"kernel": "se"}, np.full(40, 0.1), "does not vary"),
        ({"kernel": "se"}, Y * np.nan, "finite"),
        ({"kernel": "se"}, X, "must be a vector"),
        ({"kernel": "se(length=99, sd=1)", "noise_sd": 1e-12}, Y, "lost in the rounding"),
    ],
)
def test_bad_input_is_refused(options, y, message):
    with pytest.raises(InputError, match=message):
        _ = GaussianProcess(**options).update(X, y).mean


def test_an_untuned_prior_cannot_predict():
    with pytest.raises(InputError, match="come from data"):
        GaussianProcess(kernel="se").predictive(X_NEW)
