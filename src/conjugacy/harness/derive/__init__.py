"""What a model's density says by itself: full conditionals, and the posterior where they reach."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
