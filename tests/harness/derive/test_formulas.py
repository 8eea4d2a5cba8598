"""Conditionals read as the textbook writes them, and a formula that is not right is not shown."""

import runpy
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import conjugacy
from conjugacy.catalog import PAIRS
from conjugacy.harness.density.pymc import written
from conjugacy.harness.symbols import TEXT, algebra, arrays
from conjugacy.reports.formats.latex import mathml
from tests.harness.derive.test_conditionals import NIMBLE, ROWS, K, S, X, Y

GALLERY = Path(__file__).parents[3] / "examples" / "gallery"
GROUP = np.array([0, 1, 2, 0, 1, 2, 2])


def formulas(build):
    with pm.Model(model=None) as model:
        build()
    return conjugacy.derive(model).formulas


def numeric_terms(found):
    terms = (term for formula in found.values() for e in formula.equations for term in e.terms)
    return [term for term in terms if not term.is_symbolic]


def lasso():
    s2, t2 = pm.InverseGamma("s2", 1, 1), pm.Exponential("t2", 1, shape=3)
    beta = pm.Normal("beta", 0, pt.sqrt(s2 * t2))
    pm.Normal("y", pm.Data("X", X) @ beta, pt.sqrt(s2), observed=Y)


def test_each_term_stands_beside_its_source():
    assert str(formulas(lasso)["s2"]) == (
        "s2 | t2, beta ~ InverseGamma(shape, scale)\n"
        "  shape = 1 + 3/2 + 7/2                                from s2, beta, y\n"
        "  scale = 1 + Σ beta²/(2 t2) + Σ (y − X @ beta)²/2     from s2, beta, y"
    )


def mixed():
    a, u = pm.Normal("a", 0, 10), pm.Normal("u", 0, pm.HalfFlat("su"), shape=3)
    b = pm.MvNormal("b", np.zeros(3), 4 * np.eye(3))
    mean = pm.Deterministic("mean", a + u[pm.Data("g", GROUP)] + pm.math.dot(pm.Data("X", X), b))
    pm.Normal("y", mean, tau=pm.Gamma("tau", 2, 3), observed=Y)


def sticks():
    v = pm.Beta("v", 1, 2, shape=3)
    weights = pt.concatenate([v, [1]]) * pt.concatenate([[1], pt.cumprod(1 - v)])
    pm.Categorical("y", weights, observed=K % 4)


def mixture():
    z = pm.Categorical("z", pm.Dirichlet("p", [1, 2]), shape=6)
    mu = pm.MvNormal("mu", np.zeros(2), pm.Data("S", S), shape=(2, 2))
    pm.MvNormal("y", mu[z], tau=pm.Wishart("W", nu=4, V=np.eye(2)), observed=ROWS)


def series():
    rho, start = pm.Normal("rho", 0, 1, shape=1), pm.Normal.dist(0, 3)
    pm.AR("y", rho, tau=pm.Gamma("tau", 1, 1), init_dist=start, observed=Y)


def custom():
    t = pm.Gamma("t", 2, 1)
    pm.CustomDist("y", t, logp=lambda y, t: pt.log(2 * t * y) - t * y**2, observed=Y)


def bounded():
    m = pm.TruncatedNormal("m", 0, 2, lower=pm.Data("least", 0.5))
    pm.Normal("y", 2 * m + 1, 1, observed=Y)


def sorted_mean():
    s2 = pm.InverseGamma("s2", 2, 2)
    pm.Normal("y", pt.sort(pm.Normal("b", shape=7)), s2**0.5, observed=Y)


@pytest.mark.parametrize(
    ("build", "lines"),
    [
        (lasso, ["precision = diag(1/t2)/s2 + Xᵀ @ X/s2", "b = beta²/s2"]),
        (
            mixed,
            [
                "precision = 1/su² + tau count(g)",
                "shift = tau Xᵀ @ (y − a − u[g])",
                "su² | u ~ InverseGamma",
                "shape = −1/2 + 3/2",
            ],
        ),
        (sticks, ["a = 1 + count(y)[:3]", "b = 2 + tailsum(count(y)[1:])"]),
        (
            mixture,
            [
                "log P(z) = log p[z] − (y − mu[z])ᵀ @ W @ (y − mu[z])/2 + constant",
                "precision = S⁻¹ + W count(z)",
                "inverse_scale = I + Σ_rows (y − mu[z]) (y − mu[z])ᵀ",
            ],
        ),
        (series, ["shape = 1 + 6/2", "rate = 1 + Σ (y[1:] − rho[0] y[:−1])²/2"]),
        (custom, ["shape = 2 + 7", "rate = 1 + Σ y²"]),
        (bounded, ["shift = 2 Σ (y − 1)", "lower = least", "upper = ∞"]),
        (sorted_mean, ["scale = 2 + Σ (y − sort(b))²/2", "the term from y"]),
    ],
)
def test_a_pair_is_written_wherever_it_stands(build, lines):
    text = "\n".join(map(str, formulas(build).values()))
    assert [line for line in lines if line not in text] == [], text


@pytest.mark.parametrize("name", NIMBLE)
def test_each_of_nimbles_conjugacies_has_a_formula(name):
    found = formulas(NIMBLE[name][0])
    assert found["v"].equations
    assert not numeric_terms(found)


@pytest.mark.parametrize("name", PAIRS)
def test_each_pair_of_the_catalog_has_formulas(name):
    problem = PAIRS[name].problem(np.random.default_rng(0), 9)
    case = PAIRS[name].case(problem.prior, *problem.data, **problem.options)
    found = conjugacy.derive(case.model).formulas
    assert all(formula.equations for formula in found.values()), found
    pieces = [piece for formula in found.values() for e in formula.equations for piece in e.latex]
    assert "\\" not in "".join(map(mathml, pieces))
    assert not numeric_terms(found)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(GALLERY.glob("*.py")), ids=lambda path: path.stem)
def test_the_gallerys_conditionals_have_formulas(path):
    assert not numeric_terms(conjugacy.derive(runpy.run_path(path)["model"]).formulas)


def test_a_formula_that_misses_the_fitted_number_gives_way_to_it(monkeypatch):
    def slightly_off(x, mean, sd):
        return -algebra.log(sd) - 1.0001 * (x - mean) ** 2 / (2 * sd**2)

    monkeypatch.setitem(written._SCALARS, "normal", slightly_off)
    found = formulas(lasso)["s2"]
    assert found.term("shape", "y").text == "7/2"
    assert not found.term("scale", "y").is_symbolic
    assert "the numbers in ⟨ ⟩ hold at t2 = " in str(found)


def test_a_parameter_is_set_apart_from_a_name_of_the_model():
    found = formulas(lambda: pm.Bernoulli("y", pm.Beta("p", pm.Data("a", 2.0), 3), observed=K > 2))
    assert found["p"].heading == "p ~ Beta(a′, b)"
    assert found["p"].equations[0].text == "a′ = a + Σ y"


def test_a_variable_with_no_family_names_the_factor_that_prevents_one():
    found = formulas(lambda: pm.Bernoulli("y", logit_p=pm.Normal("v"), observed=K > 2))
    assert str(found["v"]) == "v has no known family: the term from y is not conjugate"


def test_a_graph_too_long_to_read_is_given_in_numbers():
    def build():
        x = pm.Normal("x")
        for _ in range(60):
            x = pt.tanh(x) + x / 2  # written out, this doubles in length each time
        pm.Normal("y", x, tau=pm.Gamma("tau", 2, 1), observed=Y)

    assert not formulas(build)["tau"].term("rate", "y").is_symbolic


def test_brackets_keep_the_meaning():
    a, b, c = (algebra.variable(name, ()) for name in "abc")
    x = algebra.variable("x", (4,))
    printed = {
        "a − b − c": a - (b + c),
        "a/(b c)": a / (b * c),
        "−a (b + c)": -a * (b + c),
        "(a + b)/(2 c)": (a + b) / (2 * c),
        "1/√(a + b)": (a + b) ** -0.5,
        "(log a)²": algebra.log(a) ** 2,
        "a^(b + 1)": a ** (b + 1),
        "(Σ x)²": arrays.total(x) ** 2,
        "a/(Σ x)": a / arrays.total(x),
        "Σ (x − a)": arrays.total(x - a),
    }
    assert list(map(TEXT, printed.values())) == list(printed)
