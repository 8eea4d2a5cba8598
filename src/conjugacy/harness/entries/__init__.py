"""The kinds of entry that a claim can hold, each of which says how it is judged."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
