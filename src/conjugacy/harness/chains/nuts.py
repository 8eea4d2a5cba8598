"""Chains of NUTS, each run by nutpie from a start of its own."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pyarrow

from conjugacy.arrays import Array
from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.chains.machine_code import MachineCode
from conjugacy.harness.chains.nutpie_engine import engine
from conjugacy.harness.chains.starts import CannotStart
from conjugacy.harness.density import Points
from conjugacy.harness.density.pymc import PyMCDensity, cause, flattened, split
from conjugacy.progress import progress


def sample(
    density: PyMCDensity,
    starts: Points,
    rng: np.random.Generator,
    *,
    chains: int,
    tune: int,
    draws: int,
    low_rank: bool,
    **options: Any,
) -> Draws:
    """Chain i starts at the i-th of `starts` that NUTS can use. `options` are nutpie's."""
    with _our_failure():
        code = MachineCode(density)
    usable = [x for x in flattened(density.unconstrain(starts)) if code.can_start_at(x)]
    if not usable:
        raise CannotStart("NUTS cannot start: the model's gradient is zero, or is not finite.")
    options |= {"num_tune": tune, "num_draws": draws, "num_chains": 1}
    done = [0] * chains

    def launch(chain: int) -> Any:
        def note(states: Sequence[Any]) -> None:
            done[chain] = states[0].finished_draws

        tried = itertools.islice(itertools.cycle(usable), chain, None)
        return _launched(code, tried, _settings(low_rank, options, rng), note)

    with _our_failure(), progress("Sampling", chains * (tune + draws)) as update:
        traces = _in_turn(launch, chains, lambda: update(sum(done)))

    def column(batches: Any, name: str) -> Any:
        kept = [pyarrow.record_batch(batch)[name].slice(tune) for (batch,) in batches]
        flat = [c.flatten() if name == "x" else c for c in kept]
        return np.stack([c.to_numpy(zero_copy_only=False) for c in flat])

    values, stats = zip(*traces, strict=True)
    points = density.constrain(
        split(column(values, "x").reshape(chains * draws, -1), density.start)
    )
    diverging, steps = column(stats, "diverging"), float(column(stats, "n_steps").mean())
    return Draws.of(points, chains, "NUTS (nutpie)", diverging, steps)


def _settings(low_rank: bool, options: Mapping[str, Any], rng: np.random.Generator) -> Any:
    kind = engine.PyNutsSettings.LowRank if low_rank else engine.PyNutsSettings.Diag
    settings = kind(int(rng.integers(2**63)))
    settings.update(dict(options))
    return settings


def _launched(
    code: MachineCode, starts: Iterator[Array], settings: Any, note: Callable[..., None]
) -> Any:
    """One chain, running in the background. Its one variable holds the sampler's coordinates."""
    size, table = code.size, code.table.ctypes.data
    lengths: dict[str, int] = {}  # of its dimensions, which `new_variables` fills in
    variables = engine.PyVariable.new_variables(["x"], ["float64"], [(size,)], lengths, {})
    model = engine.PyMcModel(
        engine.LogpFunc(code.gradient.address, table, code),
        engine.ExpandFunc(size, size, code.copy.address, table, code),
        variables,
        size,
        lengths,
        {},
        lambda seed: next(starts),
        None,
    )
    quiet, storage = engine.ProgressType.none(), engine.PyStorage.arrow()
    return engine.PySampler.from_pymc(settings, 1, model, quiet, note, 100, storage)


def _in_turn(launch: Callable[[int], Any], chains: int, tick: Callable[[], None]) -> list[Any]:
    """Runs a few chains at a time. One left running would crash the interpreter when it exits."""
    waiting, running, traces = deque(range(chains)), deque[Any](), []
    at_once = 2 * (os.cpu_count() or 1)
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                running.append(launch(waiting.popleft()))
            try:
                running[0].wait(0.2)
            except TimeoutError:
                tick()
            else:
                traces.append(running.popleft().take_results().get_arrow_trace())
    finally:
        for chain in running:
            with suppress(CannotStart), _our_failure():
                chain.abort()
    return traces


@contextmanager
def _our_failure() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise CannotStart(f"NUTS could not run ({cause(error)}).") from error
