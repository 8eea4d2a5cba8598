"""Which of a variable's separately stated components are wrong."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conjugacy.harness.claims import laws
from conjugacy.harness.exact import Gap
from conjugacy.harness.explain.mismatch import Mismatch, part_of


def wrong_components(whole: Mismatch, gap: Gap) -> Iterator[Mismatch]:
    """Each as a variable of its own. Halving finds one among n in about 2 log₂ n evaluations."""
    law, along, x = whole.law, whole.along, gap.telling()
    possible = gap.probes.values[np.isfinite(gap.model)]
    base = possible[0] if len(possible) else along.current
    if isinstance(law, laws.Stacked):
        shape = law.shape[:1]
        logq = np.stack([row.logpdf(x[:, i]) for i, row in enumerate(law.dist)], axis=1)
    else:
        shape, logq = law.shape, law.pointwise(x).reshape(len(x), -1)
    value = np.array(along.setting[along.name])
    value[along.site] = base
    setting = {**along.setting, along.name: value}

    def miss(chosen: np.ndarray) -> float:
        """How far from constant the gap is, where only these components move."""
        moved = np.isin(np.arange(logq.shape[1]), chosen)
        mask = moved.reshape(shape + (1,) * (len(law.shape) - len(shape)))
        gaps = along(np.where(mask, x, base))[0] - logq[:, chosen].sum(axis=1)
        gaps = gaps[~np.isnan(gaps)]
        return np.inf if np.isinf(gaps).any() else float(np.ptp(gaps)) if len(gaps) else 0.0

    left = np.arange(logq.shape[1])
    while len(left):
        chosen = left
        while len(chosen) > 1:
            chosen = max(np.array_split(chosen, 2), key=miss)
        left = left[left != chosen[0]]
        site = tuple(map(int, np.unravel_index(chosen[0], shape)))
        part = replace(
            whole,
            along=replace(along, setting=setting, site=along.site + site),
            law=part_of(law, site),
            values=whole.values[(slice(None), *site)],
        )
        if Gap.between(part.along, part.law, replace(gap.probes, values=part.values)).holds(0.0):
            return
        yield part
