"""One page for each kind of record: `page(record)` lists the blocks that show it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
