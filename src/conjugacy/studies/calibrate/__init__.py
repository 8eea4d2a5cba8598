"""`calibrate`: a posterior on all the data that its model can give."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
