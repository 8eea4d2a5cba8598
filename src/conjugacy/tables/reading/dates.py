"""Dates, however they are spelled, as years: noon on 2 July 2021 is 2021.5."""

import datetime
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjugacy.arrays import Array
from conjugacy.tables.reading.header import PADDING
from conjugacy.tables.reading.numbers import MISSING, floats

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_FILLERS = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b[,.]?|(?<=\d)(st|nd|rd|th)\b|\bof\b")
_PARTS = {
    "YEAR": r"(?P<year>(?:1[5-9]|2[0-2])\d\d)",
    "YY": r"(?P<year>(?:1[5-9]|2[0-2])?\d\d)",
    "MONTH": r"(?P<month>\d\d?|[a-z]{3,9})",
    "NAME": r"(?P<month>[a-z]{3,9})",
    "DAY": r"(?P<day>\d\d?)",
    "_": r"[-/., ]*",
}
_SPELLINGS = [
    re.compile(re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], spelling))
    for spelling in (
        r"YEAR(?P<mark>[-/. ])MONTH(?P=mark)DAY",
        r"YEAR(?P<month>\d\d)(?P<day>\d\d)",
        r"YEAR[年년] ?MONTH[月월] ?(?:DAY[日일])?",
        r"(?P<first>\d\d?)(?P<mark>[-/]|\. ?)(?P<second>\d\d?)(?P=mark)YY",
        r"DAY_NAME_YY",
        r"NAME_DAY[-/., ]+YY",
        r"YEAR[-/m](?P<month>\d\d?)",
        r"(?P<month>\d\d?)[-/]YEAR",
        r"NAME_YEAR",
        r"YEAR_NAME",
        r"NAME(?:-| ?')(?P<year>\d\d)",
        r"YEAR_q(?P<quarter>[1-4])",
        r"q(?P<quarter>[1-4])_YEAR",
        r"YEAR_w(?P<week>\d\d?)",
    )
]
_WITHOUT_YEAR = re.compile(r"\d\d?[-. ]+([a-z]{3,9})\.?|([a-z]{3,9})\.? \d\d?")
_IN_ANY_LANGUAGE = re.compile(r"\d\d?[-. ]+[^\W\d]{3,10}[-. ]+(19|20)\d\d")
_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:(?:T|,? +|, at )(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:\.\d+)?))? ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?$"
)
_YEAR_LAST = r"( \d\d:\d\d:\d\d(?: UTC| GMT| [+-]\d{4})?) (\d{4})$"  # as in Jan 13 09:30:00 2018
_EPOCH = datetime.date(1970, 1, 1)
_DAY = 86_400


def are_dates(texts: Iterable[str]) -> bool:
    """Whether most of these distinct cells are dates, with or without a year."""
    days = _split(pa.array(texts, pa.string())).field("date").drop_null().to_pylist()
    if all(map(_is_season, days)):
        return False
    unread = [day for day in days if not (_day(day, True) or _day(day, False))]
    others = [day for day in unread if not (_lacks_year(day) or _IN_ANY_LANGUAGE.fullmatch(day))]
    return 2 * len(others) < len(days)


def day_comes_first(cells: Any) -> bool | str | None:
    """True or False if some cell shows the order, as 31/01/2020 does.

    Otherwise a cell that reads in two ways, or None if there is none.
    """
    doubtful = None
    for text in pc.unique(_split(cells).field("date")).drop_null().to_pylist():
        day_first, month_first = _day(text, True), _day(text, False)
        if (day_first is None) != (month_first is None):
            return day_first is not None
        if day_first != month_first:
            doubtful = doubtful or text
    return doubtful


def text_as_years(cells: Any, day_first: bool) -> tuple[Array, int | None]:
    """Texts as years (NaN where missing), and the index of the first that is not a date."""
    parts = _split(cells)
    coded = parts.field("date").dictionary_encode()
    dates = [_day(text, day_first) for text in coded.dictionary.to_pylist()]
    days = pa.array([date and (date - _EPOCH).days for date in dates], pa.float64())
    days = days.take(coded.indices)
    stray = pc.index(pc.and_(days.is_null(), coded.is_valid()), True).as_py()
    return _years(floats(days) * _DAY + _seconds(parts)), None if stray < 0 else stray


def timestamps_as_years(cells: Any) -> Array:
    """Arrow's dates or timestamps as years. Those with a time zone are taken in UTC."""
    stamps = cells.cast(pa.timestamp("us"), safe=False)
    return _years(floats(stamps.cast(pa.int64())) / 1e6)


def serials_as_years(days: Array) -> Array:
    """A spreadsheet's days since 30 December 1899, as years."""
    return _years((days - (_EPOCH - datetime.date(1899, 12, 30)).days) * _DAY)


def why_not_a_date(cell: str, day_first: bool) -> str:
    """The cause and the remedy, for a cell that `text_as_years` refused."""
    if _lacks_year(cell):
        return f"{cell!r} has no year. Add it."
    if _IN_ANY_LANGUAGE.fullmatch(cell):
        return f"{cell!r} is not a date in English. Write it as in 2024-01-31."
    if _day(_split(pa.array([cell])).field("date")[0].as_py() or "", not day_first):
        first = "day" if day_first else "month"
        return f"{cell!r} is not a date here, where the {first} comes first. Correct it."
    return f"{cell[:60]!r} is not a date. Correct it, or leave the cell empty if it is missing."


def _split(cells: Any) -> Any:
    """Each cell's date, and the parts of its time of day."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    cells = pc.utf8_trim(cells, PADDING + '"')
    cells = pc.if_else(pc.is_in(cells, pa.array(sorted(MISSING | {"NaT", "None"}))), None, cells)
    cells = pc.replace_substring_regex(cells, r"[\n\xa0\x{202f}]", " ")
    parts = pc.extract_regex(pc.replace_substring_regex(cells, _YEAR_LAST, r" \2\1"), _CLOCK)
    return pa.StructArray.from_arrays(parts.flatten(), fields=list(parts.type))


def _seconds(parts: Any) -> Array:
    """Since midnight in UTC, if the cell names its offset."""

    def number(name: str) -> Array:
        return floats(pc.utf8_lpad(parts.field(name), 1, "0"))

    def has(name: str, text: str) -> Any:
        return floats(pc.equal(pc.utf8_upper(parts.field(name)), text))

    hour = np.where(has("half", ""), number("hour"), number("hour") % 12 + 12 * has("half", "PM"))
    offset = (60 * number("hours") + number("minutes")) * (1 - 2 * has("sign", "-"))
    return 60 * (60 * hour + number("minute") - offset) + number("second")


def _years(seconds: Array) -> Array:
    """Seconds since 1970 as the year, plus the share of that year that has passed."""
    year = np.floor(np.nan_to_num(seconds)).astype("datetime64[s]").astype("datetime64[Y]")
    edges = (year, year + np.timedelta64(1, "Y"))
    start, end = (edge.astype("datetime64[s]").astype(float) for edge in edges)
    return 1970 + year.astype(float) + (seconds - start) / (end - start)


@lru_cache(maxsize=1 << 16)
def _day(text: str, day_first: bool) -> datetime.date | None:
    """The date, or the first day of the month, quarter or week. None if it is no date."""
    text = " ".join(_FILLERS.sub("", text.lower()).split())
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    parts = {name: part for name, part in match.groupdict().items() if part}
    if "first" in parts:
        order = ("day", "month") if day_first else ("month", "day")
        parts |= dict(zip(order, (parts["first"], parts["second"]), strict=True))
    year = int(parts["year"])
    if year < 100:
        year += 1900 if year >= 69 else 2000
    try:
        if "week" in parts:
            return datetime.date.fromisocalendar(year, int(parts["week"]), 1)
        month = 3 * int(parts["quarter"]) - 2 if "quarter" in parts else _month(parts["month"])
        return datetime.date(year, month, int(parts.get("day", 1)))
    except ValueError:
        return None


def _month(text: str) -> int:
    """From 1 to 12, or 0 for a word that is no month."""
    if text.isdecimal():
        return int(text)
    return next((n for n, name in enumerate(_MONTHS, 1) if name.startswith(text)), 0)


def _lacks_year(text: str) -> bool:
    match = _WITHOUT_YEAR.fullmatch(text.lower())
    return bool(match and _month(match[1] or match[2]))


def _is_season(text: str) -> bool:
    """2010-11 beside 2011-12 is a winter or a financial year, and not November."""
    match = re.fullmatch(r"(\d{4})[-/](\d\d)", text)
    return bool(match and (int(match[1]) + 1) % 100 == int(match[2]))
