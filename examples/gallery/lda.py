"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), with nothing integrated out."""

import numpy as np
import pymc as pm

import conjugacy
from conjugacy.distributions import Categorical, DirichletRows


def z_given(theta, phi, doc, word):
    logits = np.log(theta[doc]) + np.log(phi[:, word].T)  # from z, word
    return Categorical(logits=logits)


def theta_given(z, doc, alpha):
    counts = np.zeros((doc.max() + 1, len(alpha)))
    np.add.at(counts, (doc, z), 1)
    concentration = alpha + counts  # from theta, z
    return DirichletRows(concentration)


def phi_given(z, word, alpha, beta):
    counts = np.zeros((len(alpha), len(beta)))
    np.add.at(counts, (z, word), 1)
    concentration = beta + counts  # from phi, word
    return DirichletRows(concentration)


def derivation():
    return conjugacy.Gibbs({"z": z_given, "theta": theta_given, "phi": phi_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    documents, topics, words = 4, 3, 7
    doc = np.arange(n) % documents
    usage = rng.dirichlet(np.full(words, 1 / signal), documents)
    word = [rng.choice(words, p=usage[d]) for d in doc]
    with pm.Model() as model:
        alpha, beta = pm.Data("alpha", [0.8, 1.3, 2.1]), pm.Data("beta", np.linspace(0.6, 1.9, 7))
        theta = pm.Dirichlet("theta", alpha, shape=(documents, topics))
        phi = pm.Dirichlet("phi", beta, shape=(topics, words))
        z = pm.Categorical("z", theta[pm.Data("doc", doc)], shape=n)
        pm.Categorical("word", phi[z], observed=word)
    return model, derivation()


model, claim = problem()
