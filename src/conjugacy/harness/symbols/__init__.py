"""Formulas in a model's own names, which can be evaluated, printed and typeset."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
