"""What holds for every kind of regression. A new kind in the catalog is tested by itself."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from conjugacy import InputError, analytic, catalog

NAMES, RESPONSES = ["one", "a", "b"], ["u", "v"]


class Example:
    """A kind's own problem, on labelled rows that are not numbered from 0."""

    def __init__(self, kind):
        pair = catalog.BY_CLASS[kind]
        problem = pair.problem(np.random.default_rng(3), 40)
        X, y = problem.data
        index = np.arange(40)[::-1] + 100
        self.pair, self.prior, self.names = pair, problem.prior, NAMES[-X.shape[1] :]
        self.X = pd.DataFrame(X, index, self.names)
        self.y = pd.Series(y, index) if y.ndim == 1 else pd.DataFrame(y, index, RESPONSES)
        self.turned = self.X[self.names[::-1]]
        self.posterior = self.prior.update(self.X, self.y)
        self.want = self.prior.update(X, y).predictions(X)["mean"]

    def assert_predicts(self, posterior, X_new, rows=slice(None)):
        assert_allclose(posterior.predictions(X_new)["mean"], self.want[rows], rtol=1e-7)


@pytest.fixture(params=catalog.REGRESSIONS, ids=lambda kind: kind.__name__, scope="module")
def e(request):
    return Example(request.param)


def test_every_public_regression_is_in_the_catalog():
    public = [getattr(analytic, name) for name in analytic.__all__]
    kinds = {k for k in public if inspect.isclass(k) and issubclass(k, analytic.Regression)}
    assert {kind for kind in kinds if not inspect.isabstract(kind)} == set(catalog.REGRESSIONS)


def test_it_describes_itself_before_and_after_the_data(e):
    assert (e.prior.rows, e.prior.names, e.prior.warnings()) == (0, (), ())
    assert (e.posterior.rows, e.posterior.columns) == e.X.shape
    assert e.posterior.names == tuple(e.names)
    assert e.prior.hyperparameters.keys() == e.posterior.hyperparameters.keys() != set()
    assert all(isinstance(v, int | float | str) for v in e.posterior.facts().values())
    assert all(isinstance(text, str) for text in e.posterior.notes() + e.posterior.warnings())
    assert type(e.prior).__name__ in repr(e.posterior)


def test_its_tables_agree_with_its_distributions(e):
    estimates, predictive = e.posterior.estimates(0.9), e.posterior.predictive(e.X)
    assert bool(estimates) == e.prior.has_coefficients
    if estimates:
        marginals = e.posterior.coefficients.marginals()
        assert_allclose([estimates["lower"], estimates["upper"]], marginals.interval(0.9))
    if e.prior.several_responses:
        predictive = predictive.marginals()
    columns = e.posterior.predictions(e.X)
    assert_allclose([columns["mean"], columns["sd"]], [predictive.mean(), predictive.std()])


def test_new_rows_are_matched_by_label(e):
    for new in (e.turned, e.turned.assign(other=0), pl.DataFrame(e.turned.to_dict("list"))):
        e.assert_predicts(e.posterior, new)
    for row in (e.turned.iloc[0], e.turned.iloc[0].to_dict()):
        e.assert_predicts(e.posterior, row, slice(1))
    e.assert_predicts(e.posterior, e.X.to_numpy())
    e.assert_predicts(pickle.loads(pickle.dumps(e.posterior)), e.turned)


def test_names_label_an_array_and_rename_a_frame(e):
    e.assert_predicts(e.prior.update(e.X.to_numpy(), e.y, names=e.names), e.turned)
    e.assert_predicts(e.prior.update(e.turned, e.y, names=e.names), e.X.to_numpy())
    renamed = e.prior.update(e.X, e.y, names=[name.upper() for name in e.names])
    e.assert_predicts(renamed, e.turned)
    e.assert_predicts(renamed, e.turned.rename(columns=str.upper))
    with pytest.raises(InputError, match="names needs one per column"):
        e.prior.update(e.X.to_numpy(), e.y, names=[*e.names, "more"])


def test_later_batches_are_matched_by_label(e):
    y = e.y[RESPONSES[::-1]] if e.prior.several_responses else e.y
    first, rest = (e.X[:30], e.y[:30]), (e.turned[30:], y[30:])
    e.assert_predicts(e.prior.update(*first).update(*rest), e.X)
    e.assert_predicts(e.prior.update_batches([first, rest]), e.X)
    array = e.prior.update(*first).update(rest[0].to_numpy(), rest[1], names=e.names[::-1])
    e.assert_predicts(array, e.X)
    last = e.prior.update(e.X[:39], e.y[:39]).update(e.turned.iloc[39], y.iloc[39])
    e.assert_predicts(last, e.X)


def test_other_columns_are_refused(e):
    for new in (e.X.rename(columns={"b": "c"}), e.X.drop(columns="b")):
        for use in (e.posterior.predictive, lambda X: e.posterior.update(X, e.y)):
            with pytest.raises(InputError, match="has no column 'b'"):
                use(new)
    with pytest.raises(InputError, match="one column per coefficient"):
        e.posterior.predictive(np.ones((4, 7)))


def test_rows_in_another_order_are_refused(e):
    with pytest.raises(InputError, match=r"pass y\.loc\[X\.index\]"):
        e.prior.update(e.X, e.y.sort_index())
    for columns in ({**e.X, "b": e.X.b.sort_index()}, {**e.X.sort_index()}):
        with pytest.raises(InputError, match="different indexes"):
            e.prior.update(columns, e.y)
    weights = pd.Series(np.arange(1.0, 41), e.X.index).sort_index()
    with pytest.raises(InputError, match="weights and X have different indexes"):
        e.prior.update(e.X, e.y, weights=weights)


def test_it_is_immutable(e):
    with pytest.raises(AttributeError, match="immutable"):
        e.posterior.noise_sd = 1.0


def test_its_twin_gets_the_columns_in_the_fitted_order(e):
    case = e.pair.case(e.prior.for_columns(e.names), e.turned, e.y, X_new=e.turned[:3])
    e.assert_predicts(case.posterior, e.X.to_numpy())
    predictive = case.predictive["y"]
    assert_allclose(predictive.loc if e.y.ndim == 2 else predictive.mean(), e.want[:3], rtol=1e-7)
    if e.prior.has_coefficients:
        assert_allclose(case.model["X"].get_value(), e.X)
