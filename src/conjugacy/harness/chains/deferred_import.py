"""Keeps a dependency's import from loading what a verdict does not need."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


@contextmanager
def deferring(name: str) -> Iterator[None]:
    """Within the block, `import name` gives a stand-in that loads the module on first use.

    `importlib.util.LazyLoader` cannot do this, since an `import` statement wakes its modules.
    """

    def withdraw() -> None:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]

    class StandIn(ModuleType):
        def __getattr__(self, attribute: str) -> Any:
            withdraw()
            return getattr(importlib.import_module(name), attribute)

    stand_in = StandIn(name)
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        withdraw()
