"""Linear regression in square-root form: one solver, and a class for each kind of prior."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
