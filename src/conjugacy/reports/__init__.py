"""Records as HTML, Markdown and terminal text. Computes no statistics.

A record defined in a module `name` is laid out by `page(record)` in the module of the same
name here, which lists `blocks`; the three renderers do the rest.
"""

from conjugacy.reports.document import SUFFIXES, Report, report

__all__ = ["SUFFIXES", "Report", "report"]
