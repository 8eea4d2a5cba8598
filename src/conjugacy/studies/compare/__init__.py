"""`compare`: a closed form of the catalog against its PyMC twin."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
