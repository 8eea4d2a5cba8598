"""A derived family's parameters as SciPy has them, since that is how claims are written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conjugacy.harness.claims import Law, is_frozen, parameters, spoken


@dataclass(frozen=True)
class Spelling:
    name: str
    from_natural: Callable[..., dict[str, Any]] = dict
    roles: Mapping[str, str] = field(default_factory=dict)  # "sd", "variance" or "scale"

    def stated_by(self, law: Law, names: Mapping[str, Any]) -> dict[str, Any] | None:
        """These parameters as the claim gave them, if it is SciPy's own member of the family."""
        if not is_frozen(law.dist) or law.dist.dist.name != self.name or law.shape:
            return None
        given = {spoken(self.name, name): v for name, v in parameters(law.dist).items()}
        defaults = {"loc": 0.0, "scale": 1.0}
        if any(value != defaults.get(name) for name, value in given.items() if name not in names):
            return None
        return {name: float((defaults | given)[name]) for name in names}


def _normal(precision: Any, shift: Any) -> dict[str, Any]:
    return {"loc": shift / precision, "scale": precision**-0.5}


def _multivariate_normal(precision: Any, shift: Any) -> dict[str, Any]:
    cov = np.linalg.inv(precision)
    return {"mean": np.matvec(cov, shift), "cov": cov}


def _log_normal(precision: Any, shift: Any) -> dict[str, Any]:
    return {"s": precision**-0.5, "scale": np.exp(shift / precision)}


SPELLINGS = {
    "Normal": Spelling("norm", _normal, {"scale": "sd"}),
    "TruncatedNormal": Spelling("truncnorm", _normal, {"scale": "sd"}),
    "MultivariateNormal": Spelling(
        "multivariate_normal", _multivariate_normal, {"cov": "variance"}
    ),
    "LogNormal": Spelling("lognorm", _log_normal, {"s": "sd"}),
    "Gamma": Spelling(
        "gamma", lambda shape, rate: {"shape": shape, "scale": 1 / rate}, {"scale": "scale"}
    ),
    "InverseGamma": Spelling("invgamma"),
    "GeneralisedInverseGaussian": Spelling("generalised inverse Gaussian"),
    "Beta": Spelling("beta"),
    "Dirichlet": Spelling("dirichlet", lambda concentration: {"alpha": concentration}),
    "Wishart": Spelling(
        "wishart", lambda df, inverse_scale: {"df": df, "scale": np.linalg.inv(inverse_scale)}
    ),
    "InverseWishart": Spelling("invwishart"),
    "VonMises": Spelling(
        "vonmises", lambda cos, sin: {"kappa": np.hypot(cos, sin), "loc": np.arctan2(sin, cos)}
    ),
    "Pareto": Spelling("pareto"),
    "Poisson": Spelling("poisson", lambda log_rate: {"mu": np.exp(log_rate)}),
}
