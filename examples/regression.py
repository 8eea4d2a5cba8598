"""Bayesian linear regression with known noise, derived in both of the usual notations.

python examples/regression.py
conjugacy check examples/regression.py
"""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy

X = np.array([[1.0, 2.0], [1.0, 3.0], [1.0, 5.0]])
y = np.array([1.0, 2.0, 4.5])
X_new = np.array([[1.0, 4.0], [1.0, 8.0]])
noise_sd, prior_sd = 0.5, 2.0

with pm.Model() as model:
    w = pm.Normal("w", 0, pm.Data("prior_sd", prior_sd), shape=2)
    pm.Normal("y", pm.Data("X", X) @ w, pm.Data("noise_sd", noise_sd), observed=pm.Data("seen", y))


def with_precisions(X, y, noise_sd, prior_sd):
    """Rows of X are observations. Σ = (βXᵀX + λI)⁻¹ and μ = βΣXᵀy."""
    beta, lam = noise_sd**-2, prior_sd**-2
    Sigma = np.linalg.inv(beta * X.T @ X + lam * np.eye(2))
    return {"w": conjugacy.distributions.MultivariateNormal(beta * Sigma @ X.T @ y, Sigma)}


def with_sds(X, y, noise_sd, prior_sd):
    """Columns of Z are observations. Σ = (ZZᵀ/σ_ε² + I/σ_w²)⁻¹ and μ = ΣZy/σ_ε²."""
    Z = X.T
    Sigma = np.linalg.inv(Z @ Z.T / noise_sd**2 + np.eye(2) / prior_sd**2)
    return {"w": stats.multivariate_normal(Sigma @ Z @ y / noise_sd**2, Sigma)}


claim = with_sds(X, y, noise_sd, prior_sd)

# y* ~ N(μᵀx*, σ_ε² + x*ᵀΣx*), one marginal for each new row
mu, Sigma = claim["w"].mean, claim["w"].cov
new_data = {"X": X_new}
predictive = {"y": stats.norm(X_new @ mu, np.sqrt(noise_sd**2 + np.sum(X_new @ Sigma * X_new, 1)))}

# y ~ N(0, σ_ε²I + σ_w²XXᵀ)
log_evidence = stats.multivariate_normal(
    cov=noise_sd**2 * np.eye(3) + prior_sd**2 * X @ X.T
).logpdf(y)

if __name__ == "__main__":
    for derivation in (with_precisions, with_sds):
        stated = derivation(X, y, noise_sd, prior_sd)
        extras = {"predictive": predictive, "new_data": new_data, "log_evidence": log_evidence}
        print(conjugacy.check(model, stated, **extras), end="\n\n")
