"""One function over many tasks: here, on this machine's other cores, or on a cluster."""

import functools
import traceback
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import cloudpickle

from conjugacy.errors import InputError
from conjugacy.progress import progress


@dataclass(frozen=True)
class Crash:
    """What a task raised. It is kept as text, since not every exception survives pickling."""

    kind: str
    message: str
    traceback: str
    bad_input: bool  # it was an InputError

    @classmethod
    def of(cls, error: BaseException) -> "Crash":
        trace = "".join(traceback.format_exception(error))
        return cls(type(error).__name__, str(error), trace, isinstance(error, InputError))

    def __str__(self) -> str:
        if self.bad_input:
            return self.message
        return f"{self.kind}: {self.message}" if self.message else self.kind

    def error(self, context: str) -> Exception:
        """An exception to raise in its place; `context` is a sentence that says where it was."""
        if self.bad_input:
            return InputError(f"{context} {self}")
        error = RuntimeError(f"{context} {self}")
        error.add_note(self.traceback)
        return error


def map_tasks[T, R](
    function: Callable[[T], R],
    tasks: Iterable[T],
    *,
    executor: Executor | None = None,
    label: str,
    sizes: Sequence[int] | None = None,
) -> list[R | Crash]:
    """`function(task)` for each task, in order, with a `Crash` in place of each that raised.

    Progress is shown under `label`, and counts each task as its entry in `sizes`, or as one.
    Ctrl-C cancels the tasks that have not begun. The executor is left open.
    """
    work = list(tasks)
    sizes = sizes or [1] * len(work)
    if executor is None:
        finished = ((index, _attempt(function, task)) for index, task in enumerate(work))
    else:
        finished = _spread(function, work, checked_executor(executor))
    results: list[Any] = [None] * len(work)
    done = 0
    with progress(label, sum(sizes)) as update, closing(finished):
        for index, result in finished:
            results[index] = result
            done += sizes[index]
            update(done)
    return results


def checked_executor(executor: Any) -> Executor:
    """The executor itself, or the one that a Dask client offers."""
    if hasattr(executor, "get_executor"):
        return executor.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise InputError(
            "executor must be a concurrent.futures.Executor, such as ProcessPoolExecutor(4), "
            f"or a Dask Client; got {type(executor).__name__}."
        )
    return executor


def _attempt[T, R](function: Callable[[T], R], task: T) -> R | Crash:
    try:
        return function(task)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # neither sys.exit() nor a panic in Rust is an Exception
        return Crash.of(error)


def _spread(
    function: Callable[[Any], Any], tasks: list[Any], executor: Executor
) -> Generator[tuple[int, Any], None, None]:
    """Each task's index and result, as they finish."""
    shares_memory = isinstance(executor, ThreadPoolExecutor)
    call: Callable[[Any], Any] = functools.partial(_attempt, function)
    if not shares_memory:
        call = functools.partial(_attempt_packed, _packed(function))
        tasks = [_packed(task) for task in tasks]
    futures: dict[Future[Any], int] = {}
    try:
        for index, task in enumerate(tasks):
            try:
                futures[executor.submit(call, task)] = index
            except RuntimeError as error:  # the pool broke, or was shut down
                yield index, Crash.of(error)
        for future in as_completed(futures):
            try:
                result = future.result() if shares_memory else cloudpickle.loads(future.result())
            except Exception as error:  # a worker died, or could not import the function
                result = Crash.of(error)
            yield futures[future], result
    finally:
        for future in futures:
            future.cancel()


def _packed(value: Any) -> bytes:
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise InputError(
            f"The work cannot be sent to another process: {error}. Create that object inside "
            "your function, or use a ThreadPoolExecutor or no executor."
        ) from error


# A worker unpacks a function once, so that what it builds and keeps serves its later tasks too.
_unpacked = functools.lru_cache(maxsize=2)(cloudpickle.loads)


def _attempt_packed(function: bytes, task: bytes) -> bytes:
    return cloudpickle.dumps(_attempt(_unpacked(function), cloudpickle.loads(task)))
