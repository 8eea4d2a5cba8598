"""The gallery's files as problems, and how wrong a mutant of one is, measured without `check`.

In a file, the functions above `derivation` hold the mathematics. `derivation` puts them into a
claim, and names the data that it needs. `problem(n, signal, seed)` builds the model.
"""

import ast
import inspect
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np
import pymc as pm

from tests.gallery import forms
from tests.gallery.mutation import mutants

FOLDER = Path(__file__).parents[2] / "examples" / "gallery"
NAMES = sorted(path.stem for path in FOLDER.glob("*.py"))
SIGNALS = (0.3, 3.0)
WRONG = 1e-6  # in sds; a mutant with a smaller error counts as the original

_SIZES = {"bayesian_network": (1, 4, 20), "collapsed_lda": (10, 100, 1000)}
_STARTS, _SWEEPS = 4, 10


def sizes(name):
    return _SIZES.get(name, (8, 40, 200))


class Case:
    """One file of the gallery on one data set. Its model is built once, for all its mutants."""

    def __init__(self, name, n, signal, seed=0):
        self.name, self.n, self.signal, self.seed = name, n, signal, seed
        text = (FOLDER / f"{name}.py").read_text()
        self.source = text.removesuffix("model, claim = problem()\n")
        self._names = self._run(self.source, conjugacy=forms)
        self.model, _ = self._names["problem"](n, signal, seed)
        self.data = {v.name: v.get_value()[()] for v in self.model.data_vars}
        self.data |= {v.name: self.model.rvs_to_values[v].data for v in self.model.observed_RVs}

    def __str__(self):
        return f"{self.name}, n = {self.n}, signal = {self.signal}"

    def claim(self, source=None):
        """The claim to give to `check`: the file's own, or that of a mutant's source."""
        return forms.call(self._run(source or self.source)["derivation"], self.data)

    @cached_property
    def mutants(self):
        """Code that only draws has no density to measure an error with, and is left alone."""
        functions = [f.name for f in ast.parse(self.source).body if isinstance(f, ast.FunctionDef)]
        above = functions[: functions.index("derivation")]
        dense = [f for f in above if "rng" not in inspect.signature(self._names[f]).parameters]
        return mutants(self.source, dense)

    def wrong_mutants(self, keep=lambda mutant: True):
        """In a seeded random order, the number, mutant and error of those that are wrong."""
        rng = np.random.default_rng([self.seed, self.n, round(10 * self.signal)])
        for number in rng.permutation(len(self.mutants)):
            mutant = self.mutants[number]
            if keep(mutant) and (error := self.error(mutant.source)) and error > WRONG:
                yield int(number), mutant, error

    def error(self, source):
        """The largest distance in sds from the original, over the entries and the settings.

        It is infinite if the source raises or gives no distribution at some settings, and None if
        it does so at all of them.
        """
        with warnings.catch_warnings(action="ignore"):
            try:
                entries = self._entries(source)
            except Exception:
                return None
            errors = [self._error_at(entries, rulers) for rulers in self._rulers]
        if np.isnan(errors).all():
            return None
        return float(np.where(np.isnan(errors), np.inf, errors).max())

    def chain(self, start, rng):
        """States of the file's own sampler, one for each sweep."""
        state = dict(start)
        while True:
            for name, entry in self.entries.items():
                state[name] = entry.draw(name, self.data | state, rng)
            yield dict(state)

    @cached_property
    def entries(self):
        return self._entries(self.source)

    @cached_property
    def prior(self):
        variables = self.model.free_RVs
        draws = pm.draw(variables, _STARTS, random_seed=self.seed, mode="FAST_COMPILE")
        return [
            {v.name: d[i] for v, d in zip(variables, draws, strict=True)} for i in range(_STARTS)
        ]

    @cached_property
    def posterior(self):
        """Where the sampler is, some sweeps after each draw from the prior."""
        rng = np.random.default_rng(self.seed)
        chains = [self.chain(start, rng) for start in self.prior]
        return [[next(chain) for _ in range(_SWEEPS)][-1] for chain in chains]

    @cached_property
    def _rulers(self):
        rng = np.random.default_rng(self.seed)
        return [
            {
                name: entry.ruler(name, self._names | self.data | state, rng)
                for name, entry in self.entries.items()
            }
            for state in self.posterior + self.prior
        ]

    @staticmethod
    def _error_at(entries, rulers):
        try:
            return np.max([ruler(entries[name]) for name, ruler in rulers.items()])
        except Exception:
            return np.nan

    def _entries(self, source):
        return forms.Gibbs(forms.call(self._run(source, conjugacy=forms)["derivation"], self.data))

    def _run(self, source, **replaced):
        names = {"__name__": self.name}
        exec(compile(source, f"<{self.name}>", "exec"), names)
        names.update(replaced)
        return names
