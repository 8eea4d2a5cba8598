"""A collapsed density equals the marginal likelihood that the textbook gives."""

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from conjugacy import InputError
from conjugacy.harness.density import density_of
from conjugacy.harness.derive import collapsed


def neighbours(z, states, n, rng):
    """Labellings that each differ from z in one label."""
    each = np.repeat(z[None], n, axis=0)
    each[np.arange(n), rng.integers(len(z), size=n)] = rng.integers(states, size=n)
    return each


def log_polya(counts, a):
    total, size = counts.sum(-1), counts.shape[-1]
    each = (special.gammaln(counts + a) - special.gammaln(a)).sum(-1)
    return (each + special.gammaln(size * a) - special.gammaln(total + size * a)).sum()


def topics(tokens, documents, k, words):
    rng = np.random.default_rng(0)
    doc, word = rng.integers(documents, size=tokens), rng.integers(words, size=tokens)
    with pm.Model(model=None) as model:
        theta = pm.Dirichlet("theta", np.full((documents, k), 0.5))
        phi = pm.Dirichlet("phi", np.full((k, words), 0.1))
        pm.Categorical("w", phi[pm.Categorical("z", theta[doc])], observed=word)

    def right(z):
        by_doc = np.bincount(doc * k + z, minlength=documents * k).reshape(-1, k)
        by_topic = np.bincount(z * words + word, minlength=k * words).reshape(k, -1)
        return log_polya(by_doc, 0.5) + log_polya(by_topic, 0.1)

    return model, ["theta", "phi"], right, k, tokens


def mixture(n, k):
    y = np.random.default_rng(0).normal(size=n) + 4 * (np.arange(n) % k) + 10
    with pm.Model(model=None) as model:
        s2 = pm.InverseGamma("s2", 2, 3, shape=k)
        mu = pm.Normal("mu", 1, (s2 / 0.1) ** 0.5)
        z = pm.Categorical("z", pm.Dirichlet("p", np.full(k, 1.5)), shape=n)
        pm.Normal("y", mu[z], s2[z] ** 0.5, observed=y)

    def cluster(x):
        if not len(x):
            return 0.0
        return stats.multivariate_t.logpdf(x, np.ones(len(x)), 1.5 * (np.eye(len(x)) + 10), df=4)

    def right(z):
        return log_polya(np.bincount(z, minlength=k), 1.5) + sum(
            cluster(y[z == j]) for j in range(k)
        )

    return model, ["p", "mu", "s2"], right, k, n


@pytest.mark.parametrize("case", [lambda: topics(60, 4, 3, 7), lambda: mixture(20, 3)])
@pytest.mark.parametrize("points", [3, 60])
def test_labels_have_their_marginal_likelihood(case, points):
    model, names, right, k, n = case()
    rng, density = np.random.default_rng(1), collapsed(density_of(model), names)
    assert density.free == ("z",)
    for z in (rng.integers(k, size=n), np.zeros(n, int)):
        labels = neighbours(z, k, points, rng)
        logp, magnitude = density.logp_and_magnitude({"z": labels})
        error = np.abs(logp - [right(each) for each in labels])
        assert (error < 10 * np.finfo(float).eps * magnitude).all()
        assert magnitude.max() < 1e6


def regression():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(8, 3)), rng.normal(size=8)
    with pm.Model(model=None) as model:
        sd = pm.HalfCauchy("sd", 1)
        mean = pm.Normal("a", 1, 3) + X @ pm.Normal("w", 0, 2, shape=3)
        pm.Normal("y", mean, sd, observed=y)
    return density_of(model), X, y


def test_a_normal_block_goes_at_any_scale():
    density, X, y = regression()
    sds = np.array([1e-4, 0.3, 1e5])
    left, singular, _ = np.linalg.svd(np.c_[np.full(8, 3), 2 * X])
    variances = np.r_[singular**2, np.zeros(4)] + sds[:, None] ** 2
    right = stats.norm.logpdf((y - 1) @ left, 0, variances**0.5).sum(1) + stats.halfcauchy.logpdf(
        sds
    )
    found = collapsed(density, ["w", "a"]).logp({"sd": np.r_[sds, -1]})
    assert_allclose(found, [*right, -np.inf], rtol=1e-12)


def test_what_is_not_conjugate_is_refused_with_its_factor():
    with pytest.raises(InputError, match="'sd' cannot be integrated out: the term from sd is not"):
        collapsed(regression()[0], ["sd"])
