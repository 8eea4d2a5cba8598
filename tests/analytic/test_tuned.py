import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, optimize
from sklearn.linear_model import ARDRegression, BayesianRidge

from conjugacy import InputError
from conjugacy.analytic import KnownNoiseRegression, TunedRegression
from conjugacy.analytic.tuned import relevance

RAW = {"standardise": False, "flat_intercept": False}
NO_HYPERPRIOR = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)


def problem(rows=50, columns=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 1, (rows, columns)) * rng.uniform(0.3, 3, columns)
    X[:, 0] = 1
    return X, 5 + X @ rng.normal(size=columns) + rng.normal(0, 1.5, rows)


def evidence(X, y, lam, beta):
    cov = (X / lam) @ X.T + np.eye(len(y)) / beta
    return -(y @ np.linalg.solve(cov, y) + np.linalg.slogdet(2 * np.pi * cov)[1]) / 2


@pytest.mark.parametrize("shape", [(50, 4), (30, 20), (40, 44)])
def test_it_agrees_with_bayesian_ridge(shape):
    X, y = problem(*shape)
    ours = TunedRegression(**RAW).update(X, y)
    theirs = BayesianRidge(fit_intercept=False, tol=1e-12, max_iter=5000, **NO_HYPERPRIOR).fit(X, y)
    assert_allclose(
        [ours.prior_precision, ours.noise_precision], [theirs.lambda_, theirs.alpha_], rtol=1e-6
    )
    assert_allclose(ours.mean, theirs.coef_, rtol=1e-6)
    assert_allclose(ours.cov, theirs.sigma_, rtol=1e-6, atol=1e-10)
    predictive = ours.predictive(X[:3] + 1)
    assert_allclose([predictive.mean(), predictive.std()], theirs.predict(X[:3] + 1, True), 1e-6)
    # At the optimum, γ = λ‖μ‖² (MacKay).
    assert ours.effective_parameters == pytest.approx(theirs.lambda_ * np.sum(theirs.coef_**2))


@given(st.integers(3, 30), st.integers(1, 40), st.integers(0, 999))
def test_the_evidence_is_never_below_scikit_learns(rows, columns, seed):
    X, y = problem(rows, columns, seed)
    theirs = BayesianRidge(fit_intercept=False).fit(X, y)
    held = KnownNoiseRegression(noise_precision=theirs.alpha_, prior_precision=theirs.lambda_)
    assert TunedRegression(**RAW).update(X, y).log_evidence > held.update(X, y).log_evidence - 1e-9


def test_the_evidence_agrees_with_high_precision_arithmetic():
    X, y = problem(12)
    tuned = TunedRegression(**RAW).update(X, y)
    with mpmath.workdps(40):
        A, r = mpmath.matrix(X.tolist()), mpmath.matrix(y.tolist())
        C = A * A.T / tuned.prior_precision + mpmath.eye(12) / tuned.noise_precision
        twice = (r.T * mpmath.lu_solve(C, r))[0] + mpmath.log(mpmath.det(2 * mpmath.pi * C))
    assert tuned.log_evidence == pytest.approx(float(-twice / 2), abs=1e-11)


def test_the_default_maximises_the_evidence_of_the_contrasts_on_standardised_columns():
    X, y = problem()
    weights = np.random.default_rng(1).uniform(0.3, 3, 50)
    roots, centred = np.sqrt(weights), X[:, 1:] - np.average(X[:, 1:], 0, weights)
    Z = centred / np.sqrt(np.average(centred**2, 0, weights))
    contrasts = linalg.null_space(roots[None]).T * roots
    best = optimize.minimize(
        lambda logs: -evidence(contrasts @ Z, contrasts @ y, *np.exp(logs)), [0, 0], tol=1e-7
    )
    tuned = TunedRegression().update(X[:, ::-1], y, weights=weights)
    assert_allclose([tuned.prior_precision, tuned.noise_precision], np.exp(best.x), rtol=1e-5)


@pytest.mark.parametrize("ard", [False, True])
def test_units_origins_and_batches_change_nothing(ard):
    X, y = problem()
    prior, scales = TunedRegression(ard=ard), np.array([1, 1e6, 1e-6, 1])
    plain = prior.update(X, y)
    moved_X, moved_y = (X + np.array([0, 0, 0, 2000])) * scales, (y + 100) * 1e6
    moved = prior.update(moved_X[:20], moved_y[:20]).update(moved_X[20:], moved_y[20:])
    assert_allclose((moved.mean * scales)[1:] / 1e6, plain.mean[1:], rtol=1e-6, atol=1e-9)
    assert_allclose(moved.predictive(moved_X).std() / 1e6, plain.predictive(X).std(), rtol=1e-6)


def test_the_higher_of_two_peaks_is_found():
    X = np.zeros((40, 2))
    X[0, 0], X[1, 1] = 1e4, 1
    y = np.concatenate([[6, 9], np.random.default_rng(0).normal(size=38)])
    heights = [evidence(X, y, lam, 1.2) for lam in np.geomspace(1e-3, 1e9, 60)]
    assert np.sum(np.diff(np.sign(np.diff(heights))) < 0) == 2
    assert TunedRegression(**RAW).update(X, y).log_evidence > max(heights)


def test_ard_prunes_and_is_no_lower_than_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 8))
    y = X[:, :2] @ [3, -1] + rng.normal(size=60)
    ours = TunedRegression(ard=True, **RAW).update(X, y)
    theirs = ARDRegression(fit_intercept=False, tol=1e-10, max_iter=5000, threshold_lambda=1e9)
    theirs.set_params(**NO_HYPERPRIOR).fit(X, y)
    assert ours.log_evidence > evidence(X, y, theirs.lambda_, theirs.alpha_) - 1e-9
    assert_allclose(ours.mean, theirs.coef_, atol=1e-6)
    assert ours.pruned == tuple(np.flatnonzero(theirs.coef_ == 0)) != ()
    assert np.isinf(ours.prior_precision[list(ours.pruned)]).all()
    assert f"'{'abcdefgh'[ours.pruned[0]]}'" in ours.for_columns("abcdefgh").notes()[0]


def test_no_convergence_is_said(monkeypatch):
    monkeypatch.setattr(relevance, "MAX_STEPS", 1)
    tuned = TunedRegression(ard=True).update(*problem(50, 12))
    assert not tuned.converged
    assert "did not converge" in tuned.notes()[-1]


def test_an_optimum_with_no_signal_is_said():
    X, y = problem()
    y = 7 + y - X @ np.linalg.lstsq(X, y)[0]
    tuned = TunedRegression().update(X, y)
    assert (tuned.on_boundary, tuned.prior_precision) == (True, np.inf)
    assert "λ = ∞" in tuned.notes()[0]
    assert_allclose(tuned.mean, [7, 0, 0, 0], atol=1e-9)
    assert tuned.noise_sd == pytest.approx(y.std(ddof=1))
    assert tuned.effective_parameters == pytest.approx(1)


@pytest.mark.parametrize("ard", [False, True])
def test_an_optimum_with_no_noise_is_said(ard):
    X, _ = problem()
    tuned = TunedRegression(ard=ard).update(X, X @ [1, 2, 3, 4])
    assert "β = ∞" in tuned.notes()[0]
    assert_allclose(tuned.mean, [1, 2, 3, 4], rtol=1e-7)


@pytest.mark.parametrize("ard", [False, True])
def test_very_precise_data_are_not_taken_for_a_perfect_fit(ard):
    X, _ = problem(200)
    y = X @ [1, 2, 3, 4] + np.random.default_rng(1).normal(0, 1e-8, 200)
    tuned = TunedRegression(ard=ard).update(X, y)
    assert tuned.notes() == ()
    assert tuned.noise_sd == pytest.approx(np.sqrt(np.linalg.lstsq(X, y)[1][0] / 196), rel=1e-4)


@pytest.mark.parametrize("ard", [False, True])
def test_repeated_constant_and_empty_columns_leave_the_fit_alone(ard):
    X, y = problem()
    padded = np.column_stack([X, np.zeros(50), np.full(50, 3.0)])
    plain, wide = (TunedRegression(ard=ard).update(x, y) for x in (X, padded))
    assert_allclose(wide.predictive(padded).stats(), plain.predictive(X).stats(), rtol=1e-6)


def test_an_intercept_alone_tunes_the_noise():
    X, y = problem(columns=1)
    tuned = TunedRegression().update(X, y)
    assert (tuned.mean[0], tuned.noise_sd) == pytest.approx((y.mean(), y.std(ddof=1)))
    assert tuned.evidence_surface() is None


@pytest.mark.parametrize("ard", [False, True])
def test_the_surface_is_the_evidence(ard):
    X, y = problem()
    tuned = TunedRegression(ard=ard, **RAW).update(X, y)
    surface = tuned.evidence_surface()
    for i, j in [(3, 70), (40, 40), (77, 9)]:
        lam = surface.prior_precision[j] * (tuned.prior_precision if ard else 1)
        right = evidence(X, y, lam, surface.noise_precision[i])
        assert surface.log_evidence[i, j] == pytest.approx(right, abs=1e-6)
    assert surface.highest - 0.1 < surface.log_evidence.max() <= surface.highest


def test_leave_one_out_equals_refitting_at_the_tuned_precisions():
    X, y = problem(12)
    held = TunedRegression().update(X, y).held()
    refits = [
        held.update(np.delete(X, i, 0), np.delete(y, i)).predictive(X[i]).logpdf(y[i]).item()
        for i in range(12)
    ]
    assert_allclose(TunedRegression().leave_one_out(X, y).log_density, refits)


def test_what_cannot_be_tuned_is_refused():
    X, y = problem()
    with pytest.raises(InputError, match="at least 3 rows"):
        TunedRegression().update(X[:2], y[:2])
    with pytest.raises(InputError, match="does not vary"):
        TunedRegression().update(X, np.full(50, 0.1))
    with pytest.raises(InputError, match="come from the data"):
        TunedRegression().predictive(X)
