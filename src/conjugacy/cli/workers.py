"""The options that share work out: among processes here, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from conjugacy.cli import options
from conjugacy.errors import InputError, require_at_most

MAX_WORKERS = 512  # each holds its own PyMC


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("sharing the work").add_mutually_exclusive_group().add_argument
    add("--workers", type=options.count, metavar="N", help="processes on this machine")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster, as in tcp://HOST:8786")


@contextmanager
def executor(args: Namespace, worthwhile: int = 1) -> Iterator[Executor | None]:
    """None for this process alone. By default, the workers that are worthwhile and have a core."""
    workers = args.workers or min(worthwhile, os.cpu_count() or 1)
    if args.scheduler is not None:
        with _cluster(args.scheduler) as cluster:
            yield cluster
    elif workers > 1:
        require_at_most(workers, MAX_WORKERS, "workers", "Use a cluster, with --scheduler.")
        # Forking a process that has run nutpie's threads is unsafe.
        spawning = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, spawning, _start_worker, gc.get_threshold()) as pool:
            try:
                yield pool
            except BaseException:  # or the pool would first finish the tasks it has begun
                for worker in multiprocessing.active_children():
                    worker.terminate()
                raise
    else:
        yield None


def _start_worker(*collect_after: int) -> None:
    """Die without a traceback on Ctrl-C, and keep what is printed out of the command's output."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.dup2(2, 1)
    gc.set_threshold(*collect_after)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever on a command that was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: pip install 'conjugacy[dask]'. "
            "For this machine alone, --workers needs nothing more."
        ) from None
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler needs an address, as in tcp://HOST:8786.")
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            print(f"Waiting for workers to join {address}.", file=sys.stderr, flush=True)
        yield client.get_executor(pure=False)
