"""The exact mean and covariance of the coefficients, averaged over a tree of subsets."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugacy.analytic.selection.batched_algebra import solve, triangles
from conjugacy.arrays import Array


@dataclass(frozen=True, eq=False)
class Branches:
    """For each of B nodes, the posterior of its m open coefficients over all subsets below it."""

    log_mass: Array  # (B,): the log of the sum of their evidences
    noise: Array  # (K, B): E[σ²] for each of K responses
    mean: Array  # (m, K, B)
    root: Array  # (m, m, K, B): L, with covariance LᵀL

    @classmethod
    def leaves(cls, log_evidence: Array, noise: Array) -> "Branches":
        mean = np.empty((0, *noise.shape))
        return cls(log_evidence, noise, mean, np.empty((0, *mean.shape)))

    def halves(self) -> list["Branches"]:
        split = (np.split(field, 2, axis=-1) for field in vars(self).values())
        return [Branches(*fields) for fields in zip(*split, strict=True)]

    def with_term(self, pivot: Array) -> "Branches":
        """Preceded by a term's coefficients, whose rows of the posterior's factor are [R S z]:

        w = R⁻¹(z − S·w_later + σε), with ε standard normal
        """
        k, m = len(pivot), len(self.mean)
        identity = np.broadcast_to(np.eye(k)[..., None], pivot[:, :k].shape)
        solved = solve(pivot[:, :k], np.concatenate([identity, pivot[:, k:]], axis=1))
        inverse, slope, centre = np.split(solved, [k, k + m], axis=1)
        mean = centre - np.einsum("imb,mrb->irb", slope, self.mean)
        root = np.zeros((k + m, k + m, *self.noise.shape))
        root[:k, :k] = inverse.swapaxes(0, 1)[:, :, None] * np.sqrt(self.noise)
        root[k:, :k] = -np.einsum("jmrb,imb->jirb", self.root, slope)
        root[k:, k:] = self.root
        return Branches(self.log_mass, self.noise, np.concatenate([mean, self.mean]), root)

    def mixed(self, without: "Branches") -> "Branches":
        """The mixture with the branches that lack the first term, where its coefficients are 0:

        mean = p·μ₁ + q·μ₀    cov = p·Σ₁ + q·Σ₀ + pq(μ₁ − μ₀)(μ₁ − μ₀)ᵀ
        """
        with np.errstate(invalid="ignore"):  # neither branch may hold a model
            odds = np.nan_to_num(self.log_mass - without.log_mass)
        p, q = special.expit(odds), special.expit(-odds)
        k = len(self.mean) - len(without.mean)
        mean, root = np.zeros_like(self.mean), np.zeros_like(self.root[k:])
        mean[k:], root[:, k:] = without.mean, without.root
        between = np.sqrt(p * q) * (self.mean - mean)
        return Branches(
            np.logaddexp(self.log_mass, without.log_mass),
            p * self.noise + q * without.noise,
            p * self.mean + q * mean,
            triangles(np.sqrt(p) * self.root, np.sqrt(q) * root, between[None]),
        )
