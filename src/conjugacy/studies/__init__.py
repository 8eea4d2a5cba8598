"""Workflows that return plain records."""
