"""The catalog's regressions: each joins a `Regression` to its twin."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
