"""Pearl's burglar alarm, which a burglary or an earthquake sets off, and n neighbours who may call.

rings[b, e] is the chance of an alarm, and hears[a] the chance that a neighbour calls.
"""

import numpy as np
import pymc as pm
from scipy import special

import conjugacy
from conjugacy.distributions import Categorical


def log_chance(happened, p):
    return np.log(np.where(happened, p, 1 - p))


def burglary_given(earthquake, alarm, pb, rings):
    prior = np.log([1 - pb, pb])
    logits = prior + log_chance(alarm, rings[:, earthquake])  # from burglary, alarm
    return Categorical(logits=logits)


def earthquake_given(burglary, alarm, pe, rings):
    prior = np.log([1 - pe, pe])
    logits = prior + log_chance(alarm, rings[burglary])  # from earthquake, alarm
    return Categorical(logits=logits)


def alarm_given(burglary, earthquake, calls, rings, hears):
    p = rings[burglary, earthquake]
    heard = log_chance(calls[:, None], hears).sum(axis=0)
    logits = np.log([1 - p, p]) + heard  # from alarm, calls
    return Categorical(logits=logits)


def derivation():
    return conjugacy.Gibbs(
        {"burglary": burglary_given, "earthquake": earthquake_given, "alarm": alarm_given}
    )


def problem(n=4, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    hears = special.expit(signal * np.array([-2.0, 1.2]))
    with pm.Model() as model:
        burglary = pm.Bernoulli("burglary", pm.Data("pb", 0.001))
        earthquake = pm.Bernoulli("earthquake", pm.Data("pe", 0.002))
        rings = pm.Data("rings", [[0.001, 0.29], [0.94, 0.95]])
        alarm = pm.Bernoulli("alarm", rings[burglary, earthquake])
        pm.Bernoulli("calls", pm.Data("hears", hears)[alarm], observed=rng.binomial(1, hears[1], n))
    return model, derivation()


model, claim = problem()
