"""Whether a regression fits its data: a part of both `fit` and `compare`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
