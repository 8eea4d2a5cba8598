"""`Step`: code that only draws, tested for leaving its conditional invariant."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
