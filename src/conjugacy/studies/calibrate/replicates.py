"""The simulations of a calibration, as work that any executor can share out."""

import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from conjugacy.harness import Gibbs
from conjugacy.harness.chains import Draw, Method
from conjugacy.harness.density import LOCK
from conjugacy.studies.calibrate import truth_ranks
from conjugacy.studies.calibrate.simulation import Simulator, short_of_digits
from conjugacy.studies.calibrate.truth_ranks import Ranks
from conjugacy.studies.calibrate.under_test import Subject
from conjugacy.studies.calibrate.whole_sweep import swept
from conjugacy.studies.parallel import Crash, map_tasks

_PILOT = 3
_MOST_TASKS = 100


@dataclass(frozen=True)
class Replicates:
    """A simulation's random numbers come from the seed and its index, wherever it runs."""

    subject: Subject
    method: Method | None  # None for the subject's claim
    seed: int

    def run(self, simulations: int, executor: Executor | None) -> list[Ranks | Crash]:
        """If the first few all crash, so would the rest, and the error is raised at once."""
        crashes = [r for r in self._spread([range(_PILOT)], executor) if isinstance(r, Crash)]
        if len(crashes) == _PILOT:
            raise crashes[0].error("The first simulations all failed.")
        every, size = range(simulations), -(-simulations // _MOST_TASKS)
        return self._spread([every[i : i + size] for i in every[::size]], executor)

    def _spread(self, batches: Sequence[range], executor: Executor | None) -> list[Ranks | Crash]:
        sizes = [len(batch) for batch in batches]
        results = map_tasks(
            self._batch, batches, executor=executor, label="Calibrating", sizes=sizes
        )
        done: list[Ranks | Crash] = []
        for size, result in zip(sizes, results, strict=True):
            if isinstance(result, Crash) and result.bad_input:
                raise result.error("Simulating failed.")
            done += [result] * size if isinstance(result, Crash) else result
        return done

    def _batch(self, indices: range) -> list[Ranks | Crash]:
        with LOCK, np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            return [self._one(index) for index in indices]

    def _one(self, index: int) -> Ranks | Crash:
        """Ranks stay uniform without the data that a fit fails on, but not without some truths."""
        nature, fitting = np.random.default_rng([self.seed, 1, index]).spawn(2)
        truth, density = self._simulator.simulate(nature)
        try:
            if self.method is not None:
                found = truth_ranks.among_draws(
                    truth, self._draw(density, fitting), density, fitting
                )
            else:
                assert self.subject.claim is not None
                claim = self.subject.claim(density)
                test = swept if isinstance(claim, Gibbs) else truth_ranks.under_claim
                found = test(truth, claim, density, fitting)
        except Exception as error:
            return Crash.of(error)
        return replace(found, rounded=short_of_digits(truth, density))

    @cached_property
    def _simulator(self) -> Simulator:
        return Simulator(self.subject.model)

    @cached_property
    def _draw(self) -> Draw:
        assert self.method is not None
        return self.method.prepared(self._simulator.density)
