"""No wrong answer is marked as right."""

import html
import inspect
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import conjugacy
from conjugacy.errors import InputError
from conjugacy.lessons import exercises, solutions
from conjugacy.lessons.marking import Exercise
from conjugacy.reports import style
from tests.gallery.mutation import mutants

EXERCISES = {name: each for name, each in vars(exercises).items() if isinstance(each, Exercise)}
each_exercise = pytest.mark.parametrize("name", EXERCISES)


def arguments(function, rng):
    """Values for a solution's parameters that have nothing to do with the marker's problems."""
    n, d = rng.integers(4, 12), 2
    root = rng.normal(size=(d, d))
    vectors = {
        "X": rng.normal(size=(n, d)),
        "Sigma": root @ root.T,
        "m": rng.integers(2, 9),
        "df": rng.uniform(3, 9),
        "rng": np.random.default_rng(n),
    }
    vectors |= {name: rng.integers(1, 9, n) for name in ("waits", "counts")}
    vectors |= {name: rng.normal(size=n) for name in ("y", "residuals")}
    vectors |= {name: rng.normal(size=d) for name in ("x", "w", "mu", "prior_mean")}
    names = inspect.signature(function).parameters
    vectors |= {
        "uneven_posterior": {"beta": rng.uniform(0.2, 5, n)},
        "draw_mu": {"sd": rng.uniform(0.2, 5, n), "m": rng.normal()},
        "mean_posterior": {"prior_mean": rng.normal()},
    }.get(function.__name__, {})
    return [vectors.get(name, rng.uniform(0.2, 5)) for name in names]


def numbers(returned):
    """What an answer says: its values, or some quantiles of its distribution."""
    if isinstance(returned, tuple):
        return np.concatenate([numbers(each) for each in returned])
    if hasattr(returned, "ppf"):
        return np.ravel([returned.ppf(level) for level in (0.1, 0.5, 0.8)])
    return np.ravel(returned)


def is_its_own_posterior(derivation):
    """Prior × likelihood, by PyMC, is a constant multiple of the claim."""
    model, claim = derivation()
    logp = pm.model.transform.conditioning.remove_value_transforms(model).compile_logp(
        mode="FAST_COMPILE"
    )
    return np.ptp([logp({"rate": r}) - claim["rate"].logpdf(r) for r in (0.3, 0.9, 2.1)]) < 1e-9


def is_right(mutant, solution):
    """Decided without `check`."""
    try:
        if solution is solutions.my_derivation:  # a mutant may change the model, and rightly so
            return is_its_own_posterior(mutant)
        for seed in range(5):
            found, right = (
                numbers(f(*arguments(solution, np.random.default_rng(seed))))
                for f in (mutant, solution)
            )
            np.testing.assert_allclose(found, right, rtol=1e-9)
    except Exception:
        return False
    return True


def verdict(exercise, answer):
    try:
        return exercise.judge(answer)[1].verdict
    except InputError:
        return "not marked"


def wrongly_marked(exercise):
    found, solution = [], exercise.solution
    made = mutants(inspect.getsource(solution))
    assert made
    for mutant in made:
        exec(mutant.source, names := dict(vars(solutions)))
        with warnings.catch_warnings(action="ignore"):
            answer = names[solution.__name__]
            said, right = verdict(exercise, answer), is_right(answer, solution)
        if (said == "pass") != right:
            found.append(f"{said}: {mutant}")
    return found


@pytest.mark.slow
@each_exercise
def test_a_mutant_passes_only_if_it_is_right(name):
    assert wrongly_marked(EXERCISES[name]) == []


def test_lopsided_problems_stop_mutants_that_a_round_one_lets_through():
    assert wrongly_marked(exercises.CALLS) == []
    round_one = {"a": 3.0, "b": 3.0, "counts": np.array([1, 1, 1])}
    assert wrongly_marked(replace(exercises.CALLS, problems=[round_one]))


def test_a_forgotten_prior_mean_fails():
    def answer(y, noise_sd, prior_mean, prior_sd):
        return solutions.mean_posterior(y, noise_sd, 1, prior_sd)

    assert verdict(exercises.MEAN, answer) == "fail"


@each_exercise
def test_none_is_not_marked(name):
    marked = EXERCISES[name].mark(lambda *_: None)
    assert marked.result is None and "Does it end with a return?" in marked.body


@pytest.mark.parametrize("claim", [None, {}])
def test_a_model_without_a_claim_is_not_marked(claim):
    assert exercises.OWN.mark(lambda: (solutions.my_derivation()[0], claim)).result is None


def test_an_error_is_shown_with_its_line():
    def answer(a, b, waits):
        return stats.beta(a, b / 0)

    marked = exercises.WAITING.mark(answer)
    assert marked.result is None
    assert "`return stats.beta(a, b / 0)` with ZeroDivisionError" in html.unescape(marked.body)


def test_moments_are_not_a_distribution():
    def answer(*given):
        right = solutions.waiting_posterior(*given)
        return conjugacy.Moments(mean=right.mean(), sd=right.std())

    assert verdict(exercises.WAITING, answer) == "not marked"


def test_an_answer_may_change_its_arguments():
    def answer(X, y, ratio, prior_mean):
        prior_mean *= ratio
        y *= 1.0
        found = np.linalg.solve(X.T @ X + ratio * np.eye(2), X.T @ y + prior_mean)
        X[:] = 0
        return found

    assert [verdict(exercises.RIDGE, answer) for _ in range(2)] == ["pass", "pass"]


def test_a_mistake_that_hides_on_the_first_problem_is_shown_on_another():
    marked = exercises.CALLS.mark(lambda a, b, y: stats.gamma(a + sum(y), scale=1 / (2 * b)))
    assert marked.result.verdict == "fail"
    assert "hides on the first problem, and shows with a = 3.7, b = 1.4" in marked.body


@pytest.mark.parametrize("slip", [-1, 1])
def test_a_wrong_predictive_is_drawn_in_the_colour_of_wrong_claims(slip, panels):
    def answer(x, mu, Sigma, beta, m):
        return solutions.average_predictive(x, mu, Sigma, beta, m + slip)

    assert exercises.AVERAGE.mark(answer).result.verdict == "fail"
    assert panels and all(panel.axes[0].startswith(("y", "new y")) for panel in panels)
    assert (style.WRONG["label"], style.VERMILION) in panels[0].colours


def test_the_right_curve_of_lesson_7_is_the_solutions():
    def start(residuals, sigma, nu):
        return stats.gamma(nu / 2, scale=2 / (nu + (residuals / sigma) ** 2))

    result, problem = exercises.TRUST.mark(start).result, exercises.TRUST.problems[0]
    residuals = problem["y"] - result.samples["w"].reshape(-1, 2) @ problem["X"].T
    given = partial(solutions.trust_given_weights, sigma=problem["sigma"], nu=problem["nu"])
    curves = [curve for curve in result.detail.curves if curve.refuted and not curve.conditional]
    assert len(curves) > 1
    for curve in curves:
        right = given(residuals[:, [int(curve.label[4])]]).pdf(curve.x).mean(axis=0)
        # The curve averages over 64 draws of w, so a few percent of its area is misplaced.
        assert np.trapezoid(np.abs(curve.repaired - right), curve.x) < 0.2
