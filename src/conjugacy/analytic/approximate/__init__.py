"""Where conjugacy ends: the nearest closed forms for models that have none."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
