"""Matrix products to about twice the working precision, from ordinary BLAS calls.

Each factor is cut into slices with so few bits that a product of two slices has no round-off,
and the products are added with their rounding errors kept (Ozaki's scheme).
"""

from dataclasses import dataclass

import numpy as np

from conjugacy.arrays import Array

# 2 × 21 bits a product, summed over 2¹⁰ terms, fit in the 53 of a float.
BITS, TERMS, SLICES = 21, 1024, 5


@dataclass(frozen=True)
class Double:
    """The unevaluated sum high + low."""

    high: Array
    low: Array

    def __add__(self, term: Array) -> "Double":
        total = self.high + term
        part = total - self.high
        return Double(total, self.low + ((self.high - (total - part)) + (term - part)))

    def __matmul__(self, right: Array) -> "Double":
        return product(self.high, right) + self.low @ right

    def transposed(self) -> "Double":
        return Double(self.high.T, self.low.T)

    def rounded(self) -> Array:
        return self.high + self.low


def product(left: Array, right: Array) -> Double:
    """left @ right, with an error near 2⁻¹⁰⁰ of the largest entries of the row and the column."""
    zero = np.zeros((len(left), right.shape[1]))
    total = Double(zero, zero)
    for start in range(0, len(right), TERMS):
        terms = slice(start, start + TERMS)
        rights = _slices(right[terms])
        for depth, piece in enumerate(_slices(left[:, terms].T)):
            for other in rights[: SLICES - depth]:
                total += piece.T @ other
    return total


def _slices(matrix: Array) -> list[Array]:
    """Matrices that add up to this one, each holding the next `BITS` bits of every column."""
    _, exponents = np.frexp(np.abs(matrix).max(axis=0))
    slices = []
    for depth in range(1, SLICES + 1):
        # Adding and taking away this number rounds to a multiple of 2^(exponent − depth · BITS).
        rounder = np.ldexp(1.5, exponents + 52 - depth * BITS)
        slices.append((matrix + rounder) - rounder)
        matrix = matrix - slices[-1]
    return slices
