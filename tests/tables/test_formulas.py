import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from conjugacy import InputError, tables
from conjugacy.tables import terms

DATA = {
    "y": [1.0, 2.0, 4.0, 8.0, 9.0],
    "z": [0.5, 0.25, None, 1.0, 2.0],
    "x": [1, 2, 3, 4, 10],
    "g": ["b", "a", "c", "a", "b"],
    "scale": [2008, 2007, 2007, 2008, 2008],
}


def test_terms_know_their_columns():
    design = tables.design(DATA, "y ~ x * g")
    assert design.terms == {"1": (0,), "x": (1,), "g": (2, 3), "x:g": (4, 5)}
    assert design.X[2].tolist() == [1, 3, 0, 1, 0, 3]


def test_several_formulas_share_their_rows_and_levels():
    mean, both = tables.designs(DATA, ["y ~ 1", "y + z ~ g"])
    assert mean.X.tolist() == [[1]] * 4
    assert mean.y.tolist() == [1, 2, 8, 9]
    assert (both.names, both.responses) == (("Intercept", "g[T.b]"), ("y", "z"))
    assert both.y.tolist() == [[1, 0.5], [2, 0.25], [8, 1], [9, 2]]


def test_a_dot_leaves_out_row_names_weights_and_what_is_subtracted():
    data = DATA | {"Unnamed: 0": range(5)}
    design = tables.design(data, "log(Y) ~ . - z - g", weights="scale")
    assert design.names == ("Intercept", "x")
    assert design.weights.tolist() == DATA["scale"]


def test_transforms_learn_from_the_complete_rows_alone():
    x = np.array([1, 2, 4, 10])
    assert_allclose(tables.design(DATA, "z ~ scale(x)").X[:, 1], (x - x.mean()) / x.std(ddof=1))


def test_a_column_may_be_named_like_a_function_or_hold_numbered_levels():
    assert tables.design(DATA, "y ~ I(scale - 2007)").X[:, 1].tolist() == [1, 0, 0, 1, 1]
    assert tables.design(DATA, "y ~ C(scale)").names[1] == "C(scale)[T.2008]"
    assert tables.design(DATA, "y ~ C(x)").names[-1] == "C(x)[T.10]"
    assert tables.design(DATA, "y ~ x + C(x)").names[-1] == "C(x)[T.10]"


def test_names_that_python_would_trip_over_work_inside_functions():
    data = {"yield": [1, 10], "Sepal.Length": [100, 1000], "class": [3, 4]}
    design = tables.design(data, "log10(yield) ~ Sepal.Length + log10(Sepal.Length) + C(`class`)")
    assert (design.y.tolist(), design.X.tolist()) == ([0, 1], [[1, 100, 2, 0], [1, 1000, 3, 1]])


def test_a_power_of_a_sum_gives_interactions_and_powers_do_not_overflow():
    assert tables.design(DATA, "y ~ (x + z)^2").names == ("Intercept", "x", "z", "x:z")
    assert tables.design(DATA, "y ~ I(x**20)").X[-1, 1] == 1e20


def test_a_response_of_two_levels_is_coded_on_request():
    design = tables.design(DATA, "g ~ z", binary=True)
    assert (design.responses, design.y.tolist()) == (("g[b]",), [1, 0, 0, 1])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + x^2", r"Write I\(x\*\*2\)"),
        ("y ~ x ** 3", r"Write I\(x\*\*3\)"),
        ("y ~ log(x)^2", r"Write I\(log\(x\)\*\*2\)"),
        ("y ~ (x - 1)^2", r"Write I\(\(x-1\)\*\*2\)"),
        ("y ~ x*x", r"Write I\(x\*\*2\)"),
        ("y ~ I(x^2)", "not a power"),
        ("y - z ~ x", "Put arithmetic inside I"),
        ("y ~ x + (1 | g)", "no random effects"),
        ("x + z", "a response, '~' and its terms"),
        ("~ x", "a response, '~' and its terms"),
        ("y ~ 0", "a term on each side"),
        ("y ~ x +", "Cannot read the formula"),
        ("y ~ log(x", "Cannot read the formula"),
        ("y ~ arctan(x)", r"np\.arctan"),
        ("y ~ log(g)", "column of text"),
        ("y ~ log(x - 1)", r"row 1: log\(x - 1\) is -inf"),
        ("y ~ C(g, levels=['a', 'b'])", "outside of the nominated levels"),
        ("g ~ x", "holds text"),
        ("y ~ 2:x", "2 is not a term"),
        ("y ~ x/100", r"as in I\(x / 100\)"),
        ("cbind(y, z) ~ x", "several responses"),
        ("y ~ I(scale^2)", r"In I\(scale\^2\)"),
        (DATA, "The data come first"),
    ],
)
@pytest.mark.filterwarnings("ignore:Constructing a Categorical")
def test_a_formula_that_would_mislead_is_refused(formula, message):
    with pytest.raises(InputError, match=message) as caught:
        tables.design(DATA, formula)
    assert "\x1b" not in str(caught.value)


def test_a_weight_must_be_positive():
    with pytest.raises(InputError, match="row 2, column 'w': a weight must be positive"):
        tables.design(DATA | {"w": [1, -1, 1, 1, 1]}, "y ~ x", weights="w")


def test_new_rows_are_encoded_as_the_fitted_ones_were():
    new = tables.design(DATA, "y ~ center(x) + g").encode({"G": ["c", None, "c"], "x": [6, 1, 0]})
    assert new.X.tolist() == [[1, 2, 0, 1], [1, -4, 0, 1]]
    assert (new.numbers.tolist(), new.origin.dropped) == ([1, 3], 1)


@pytest.mark.parametrize(
    ("formula", "new", "message"),
    [
        ("y ~ g", {"g": ["a", "d"]}, "row 2, column 'g': the level 'd' is not in the data"),
        ("y ~ g", {"g": [1]}, "the level '1' is not in the data"),
        ("y ~ C(x)", {"x": [5]}, "the level '5' is not in the data"),
        ("y ~ C(x + 1)", {"x": [5]}, "outside of the nominated levels"),
        ("y ~ x", {"x": ["a"]}, "row 1, column 'x': 'a' is not a number"),
        ("y ~ I(x - x.mean())", {"x": [1]}, "may depend on all the rows"),
    ],
)
def test_new_rows_that_cannot_be_encoded_alike_are_refused(formula, new, message):
    with pytest.raises(InputError, match=message):
        tables.design(DATA, formula).encode(new)


def test_an_intercept_alone_predicts_at_every_new_row(saved):
    design = tables.design(DATA, "y ~ 1")
    for new in ({"a": [None, 1], "b": [2, None]}, saved("a,b\n,2\n1,\n")):
        assert design.encode(new).X.tolist() == [[1], [1]]


def test_a_kernels_inputs_have_no_intercept_and_every_level():
    design = tables.design(DATA, "y ~ center(x) + g").as_inputs()
    assert design.names == ("center(x)", "g[a]", "g[b]", "g[c]")
    assert design.encode({"g": ["b"], "x": [5]}).X.tolist() == [[1, 0, 1, 0]]


def test_a_section_follows_one_variable_through_its_terms():
    along = tables.design(DATA, "y ~ x + I(x**2) + g").section(points=4)
    assert along.X[:, :3].tolist() == [[1, x, x * x] for x in (1, 4, 7, 10)]
    assert (along.label, along.held) == ("x", "g = a")


NAMES = ["gain %", "gain $", "a b", "a b c", "Größe (m²)", "x²", "men's", "2020", "temp.max"]
NAMES += ["C", "I", "np", "log", "scale", "Treatment", "class", "lambda", "in", "a:b", "u[1]"]


@given(st.lists(st.sampled_from(NAMES), min_size=2, max_size=2, unique=True))
def test_a_term_reads_its_own_column_whatever_the_name(names):
    a, b = np.array([1.0, 2, 6]), np.array([3.0, 10, 5])
    data = {"y": a, names[0]: a, names[1]: b}
    first, second = (f"`{name}`" for name in names)
    formula = f"y ~ . + center({first}) + center({second}) + I({first} * np.log({second}))"
    design = tables.design(data, formula)
    assert_allclose(design.X[:, 1:].T, [a, b, a - 3, b - 6, a * np.log(b)])
    assert design.names[1:3] == tuple(design.terms)[1:3] == tuple(names)
    rewritten = "y ~ " + " + ".join(term.text for term in terms.terms(design))
    assert_allclose(tables.design(data, rewritten).encode(data).X, design.X)
    assert tables.design(data, f"y ~ . - {first}").names == ("Intercept", names[1])


def test_names_that_differ_only_in_their_signs_are_centred_apart():
    data = {"y": [1, 2], "gain %": [0, 2], "gain $": [10, 30]}
    design = tables.design(data, "y ~ 0 + center(`gain %`) + center(`gain $`)")
    assert design.X.tolist() == [[-1, -10], [1, 10]]
    assert design.names == ("center(`gain %`)", "center(`gain $`)")


def test_a_column_hides_no_function_and_needs_no_backticks():
    data = {"C": [1, 2], "I": [3, 4], "Treatment": ["a", "b"], "class": [1, 0], "t.max": [1, 10]}
    formula = "C ~ I + C(Treatment, Treatment('b')) + I(class == 1) + log10(t.max)"
    design = tables.design(data, formula)
    assert (design.responses, design.X.tolist()) == (("C",), [[1, 3, 1, 1, 0], [1, 4, 0, 0, 1]])
    assert design.names[2:] == (
        "C(Treatment, Treatment('b'))[T.a]",
        "I(class == 1)",
        "log10(t.max)",
    )


def test_the_bins_of_pandas_are_levels_in_their_order():
    data = pd.DataFrame({"y": [1, 2, 3], "bin": pd.cut([20, 1, 7], [0, 5, 10, 50])})
    assert tables.design(data, "y ~ bin").names[1:] == ("bin[T.(5, 10]]", "bin[T.(10, 50]]")


def test_common_functions_and_pi_need_no_prefix():
    x = np.array(DATA["x"])
    design = tables.design(DATA, "y ~ 0 + sqrt(x) + log1p(x) + sin(2 * pi * x / 7) + scale(pi * x)")
    expected = [np.sqrt(x), np.log1p(x), np.sin(2 * np.pi * x / 7), (x - 4) / x.std(ddof=1)]
    assert_allclose(design.X.T, expected, atol=1e-15)
    assert_allclose(design.encode(DATA).X, design.X)


def test_a_column_named_pi_comes_before_the_constant():
    assert tables.design({"y": [1, 2], "pi": [4, 9]}, "y ~ 0 + sqrt(pi)").X.tolist() == [[2], [3]]


@pytest.mark.parametrize("function", ["factor", "as.factor"])
def test_factor_makes_levels(function):
    data = {"y": DATA["y"], "factor": DATA["scale"]}
    design = tables.design(data, f"y ~ {function}(factor)")
    assert design.names[1] == "factor(factor)[T.2008]"
    assert design.encode({"factor": [2008, 2007]}).X.tolist() == [[1, 1], [1, 0]]


def test_formulas_may_list_their_responses_in_either_order():
    first, second = tables.designs(DATA, ["y + z ~ 1", "z + y ~ x"])
    assert second.responses == first.responses == ("y", "z")
    assert second.y.tolist() == first.y.tolist()


def test_a_column_named_1_is_not_the_intercept():
    design = tables.design(pd.DataFrame([[5, 2], [7, 3]]).assign(y=[0, 1]), "y ~ .")
    assert (design.names, design.X.tolist()) == (("Intercept", "0", "1"), [[1, 5, 2], [1, 7, 3]])
    assert design.terms == {"1": (0,), "0": (1,), "`1`": (2,)}
    assert design.as_inputs().names == ("0", "1")


@pytest.mark.parametrize(
    "name", ["Bill.Length..mm.", "X.1", "น้ำ", "कीमत", "Preis€", "Temp°C", "x²"]
)
def test_a_name_without_spaces_or_operators_needs_no_backticks(name):
    design = tables.design({"y": [1, 2], name: [1, 10]}, f"y ~ . + {name} + log10({name})")
    assert (design.names[1], design.X.tolist()) == (name, [[1, 1, 0], [1, 10, 1]])


def test_the_name_of_a_contrast_is_a_column_outside_c():
    data = {"y": [1, 2], "g": ["a", "b"], "Sum": [-1, 3]}
    design = tables.design(data, "y ~ C(g, Sum) + np.maximum(0, Sum)")
    assert design.X.tolist() == [[1, 1, 0], [1, -1, 3]]
