"""The versions that a result depends on, for replaying it."""

import platform
from functools import cache
from importlib.metadata import version


@cache
def versions() -> dict[str, str]:
    packages = ("conjugacy", "pymc", "nutpie", "arviz", "numpy", "scipy")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}
