"""How a check shares the process's threads."""

import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from conjugacy.harness.density.protocol import Density

# PyTensor's graph building and its functions' storage are not safe across threads.
LOCK = threading.RLock()


def sparing_threads(density: Density) -> AbstractContextManager[Any]:
    """On small arrays BLAS's threads only wait for one another: long, on a busy machine."""
    return nullcontext() if density.is_large else _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
