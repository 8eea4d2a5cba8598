"""Latent Dirichlet allocation with both Dirichlets integrated out (Griffiths and Steyvers 2004)."""

import numpy as np
import pymc as pm

import conjugacy
from conjugacy.distributions import Categorical

TOPICS, WORDS = 3, 12


def z_given(i, z, doc, word, alpha, beta):
    member = np.eye(TOPICS)[z]
    member[i] = 0  # the token itself is left out of every count
    in_document = member[doc == doc[i]].sum(axis=0)
    of_word = member[word == word[i]].sum(axis=0)
    weights = (in_document + alpha) * (of_word + beta) / (member.sum(axis=0) + WORDS * beta)
    return Categorical(probs=weights / weights.sum())


def derivation():
    return conjugacy.Gibbs({"z": conjugacy.Each(z_given)}, collapsed=["theta", "phi"])


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    documents = 5
    doc = np.arange(n) % documents
    usage = rng.dirichlet(np.full(WORDS, 1 / signal), documents)
    word = [rng.choice(WORDS, p=usage[d]) for d in doc]
    with pm.Model() as model:
        alpha, beta = pm.Data("alpha", 0.1), pm.Data("beta", 0.01)
        theta = pm.Dirichlet("theta", alpha * np.ones(TOPICS), shape=(documents, TOPICS))
        phi = pm.Dirichlet("phi", beta * np.ones(WORDS), shape=(TOPICS, WORDS))
        z = pm.Categorical("z", theta[pm.Data("doc", doc)], shape=n)
        pm.Categorical("word", phi[z], observed=word)
    return model, derivation()


model, claim = problem()
