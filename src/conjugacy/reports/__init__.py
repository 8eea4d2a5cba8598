"""Records as HTML, Markdown and terminal text. Nothing here samples or computes a statistic.

`pages` lays each type of record out as `blocks`, and `formats` writes the blocks. `style` and
`plots` are shared with the lessons.
"""

from conjugacy.reports.document import SUFFIXES, Report, report

__all__ = ["SUFFIXES", "Report", "report"]
