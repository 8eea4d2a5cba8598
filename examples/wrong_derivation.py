"""A wrong derivation, and its explanation: SciPy's gamma takes a scale, and this is a rate.

python examples/wrong_derivation.py
conjugacy check examples/wrong_derivation.py --out report.html
"""

import pymc as pm
from scipy import stats

import conjugacy

counts = [4, 6, 11]

with pm.Model() as model:
    rate = pm.Gamma("rate", alpha=2, beta=3)
    pm.Poisson("counts", rate, observed=counts)

claim = {"rate": stats.gamma(2 + sum(counts), scale=3 + len(counts))}

if __name__ == "__main__":
    print(conjugacy.check(model, claim))
