"""nutpie's compiled sampler, without the Python package around it.

That package imports ArviZ and so matplotlib, an eighth of a verdict's time, to build traces that we
never ask for. Its extension module needs neither. It is loaded under its own name, so a later
`import nutpie` finds the same one. pyproject.toml pins the versions whose interface this is.
"""

import importlib.machinery
import importlib.util
import sys
from typing import Any

_NAME = "nutpie._lib"


def _load() -> Any:
    if _NAME in sys.modules:
        return sys.modules[_NAME]
    package: Any = importlib.util.find_spec("nutpie")
    spec: Any = importlib.machinery.PathFinder.find_spec(_NAME, package.submodule_search_locations)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return sys.modules.setdefault(_NAME, module)


engine = _load()
