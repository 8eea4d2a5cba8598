"""Choosing among linear regressions, and averaging over them."""
