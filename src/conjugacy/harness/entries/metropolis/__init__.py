"""`Metropolis`: an acceptance ratio, against the model and the proposal."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
