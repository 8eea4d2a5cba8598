"""Running totals over subsets, in memory that does not grow with their number."""

import numpy as np

from conjugacy.arrays import Array

# A mixture of this many subsets stands for all of them where there is no closed form.
REPRESENTATIVES = 256


class Leaders:
    """The subsets with the largest keys so far."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._floor = -np.inf
        self._held = [(np.empty(0), np.empty(0, np.int64), np.empty(0))]

    def add(self, keys: Array, masks: np.ndarray, log_evidence: Array) -> None:
        if (high := keys > self._floor).any():
            self._held.append((keys[high], masks[high], log_evidence[high]))
        if sum(len(keys) for keys, *_ in self._held) > 2 * self.size:
            self._held = [self.sorted()]
            self._floor = self._held[0][0][-1]

    def sorted(self) -> tuple[Array, np.ndarray, Array]:
        """Keys, masks and log evidences, from the largest key down."""
        keys, masks, log_evidence = map(np.concatenate, zip(*self._held, strict=True))
        order = np.lexsort((masks, -keys))[: self.size]
        return keys[order], masks[order], log_evidence[order]


class Tally:
    """Sums over subsets by term and by size: row 0 counts them, and row 1 adds their evidences."""

    def __init__(self, terms: int, keep: int) -> None:
        self.by_term, self.by_size = np.zeros((2, terms)), np.zeros((2, terms + 1))
        self.peak = -np.inf  # the log of the unit of the evidences
        self.best, self._drawn = Leaders(keep), Leaders(REPRESENTATIVES + 1)
        self._rng = np.random.default_rng(0)

    def add(self, masks: np.ndarray, log_evidence: Array) -> None:
        if not len(masks):
            return
        peak = max(self.peak, log_evidence.max())
        for sums in (self.by_term, self.by_size):
            sums[1] *= np.exp(self.peak - peak)
        self.peak = peak
        weights = np.stack([np.ones(len(masks)), np.exp(log_evidence - peak)])
        terms, sizes = self.by_term.shape[1], np.bitwise_count(masks)
        self.by_term += weights @ members(masks, terms)
        self.by_size += [np.bincount(sizes, row, terms + 1) for row in weights]
        self.best.add(log_evidence, masks, log_evidence)
        priorities = log_evidence + self._rng.standard_exponential(len(masks))
        self._drawn.add(priorities, masks, log_evidence)

    def representatives(self) -> tuple[np.ndarray, Array]:
        """Masks and weights by priority sampling, which keeps each probable subset as it is.

        The subsets with the largest evidence/uniform are kept, and none weighs less than the
        largest such ratio that was left out. That leaves any weighted sum unbiased.
        """
        priorities, masks, log_weights = self._drawn.sorted()
        if len(masks) > REPRESENTATIVES:
            masks, log_weights = masks[:-1], np.maximum(log_weights[:-1], priorities[-1])
        weights = np.exp(log_weights - self.peak)
        return masks, weights / weights.sum()


def members(masks: np.ndarray, terms: int) -> np.ndarray:
    """(subsets, terms): 1 where the subset has the term."""
    octets = masks.astype("<i8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=terms, bitorder="little")
