import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import kernels as peer

from conjugacy import InputError
from conjugacy.analytic import Constant, Linear, Matern, Periodic, SquaredExponential, parse_kernel

X, Z = (np.random.default_rng(seed).normal(1, 2, (rows, 2)) for seed, rows in ((0, 7), (1, 4)))


@pytest.mark.parametrize(
    ("ours", "theirs", "columns"),
    [
        (SquaredExponential(length=(0.7, 2), sd=3), 9 * peer.RBF([0.7, 2]), 2),
        *[(Matern(nu=n, length=1.3, sd=2), 4 * peer.Matern(1.3, nu=n), 2) for n in (0.5, 1.5, 2.5)],
        (Periodic(period=1.7, length=0.6, sd=2), 4 * peer.ExpSineSquared(0.6, 1.7), 1),
        (Linear(sd=2) + Constant(sd=3), 4 * peer.DotProduct(1.5), 2),
        (
            (SquaredExponential(length=2, sd=3) + Constant(sd=2)) * Matern(length=4),
            (9 * peer.RBF(2) + 4) * peer.Matern(4, nu=2.5),
            2,
        ),
    ],
)
def test_kernels_equal_scikit_learns(ours, theirs, columns):
    x, z = X[:, :columns], Z[:, :columns]
    assert_allclose(ours(x, z), theirs(x, z), rtol=1e-11, atol=1e-40)
    assert_allclose(ours.diagonal(x), theirs.diag(x), rtol=1e-13)


def test_a_kernel_reads_only_its_columns():
    kernel = Linear(sd=2, centre=0.5, columns=1)
    assert_allclose(kernel(X), 4 * np.outer(X[:, 1] - 0.5, X[:, 1] - 0.5))


def test_distant_origins_cost_no_digits():
    x = np.arange(6.0)[:, None] / 8
    kernel = Matern(length=0.3, sd=1) + Periodic(period=0.5, length=1, sd=1)
    assert_allclose(kernel(x + 2.0**30), kernel(x), rtol=1e-14)


def test_a_product_leaves_one_sd_to_tune():
    assert [b.sd for b in parse_kernel("se * periodic * linear").basics()] == [None, 1, 1]
    assert [b.sd for b in parse_kernel("se * periodic(sd=3)").basics()] == [1, 3]


def test_an_expression_reads_back():
    names = ["age", "day of year"]
    text = '(SE(length=[1, 2.5]) + linear(centre=-3, columns=age)) * periodic(period=1/4, columns="day of year")'  # noqa: E501
    kernel = parse_kernel(text, names)
    trend = SquaredExponential(length=(1, 2.5)) + Linear(centre=-3, columns=0)
    assert kernel == trend * Periodic(period=0.25, columns=1)
    assert parse_kernel(kernel.expression(names), names) == kernel


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Cannot read"),
        ("se +", "Cannot read"),
        ("se - linear", "not a kernel"),
        ("2 * se", "not a kernel"),
        ("cubic", "no kernel named 'cubic'"),
        ("se(2)", "Name each setting"),
        ("se(period=2)", "no setting 'period'"),
        ("se(**{})", "no setting"),
        ("se(sd=1, sd=2)", "twice"),
        ("se(length=-1)", "positive number"),
        ("se(length=[])", "positive number"),
        ("se(sd=(1, 2))", "positive number"),
        ("se(length=1e999)", "positive number"),
        ("se(length=1/0)", "not a number"),
        ("se(length=print(1))", "not a number"),
        ("matern(nu=2)", "0.5, 1.5 or 2.5"),
        ("se(columns=height)", "columns are age"),
        ("se(columns=())", "positions in X"),
        ("se+" * 200 + "se", "past the limit"),
    ],
)
def test_bad_expressions_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_kernel(text, ["age"])
