"""Blocks as HTML, Markdown and terminal text, and rows as CSV. Each escapes what it writes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
