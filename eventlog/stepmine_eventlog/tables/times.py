"""Times as people write them. Columns are indexed by row number; `place` names the file and kind of row."""

import re
import unicodedata
import warnings
from typing import NoReturn

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings

SAMPLE = 200
"""How many of a column's first values show what it holds."""

_LONGEST = 80
"""No time takes more characters."""
_YEARS = (1700, 2200)
"""Databases write 0001 and 9999 for no date, and pandas cannot reckon with them."""
_LARGEST = 1e20
_PLAIN = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?")
_GROUPED = re.compile(r"\d{1,3}(?P<group>[., '\u2019])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_STOPWATCH = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)(?: ?([ap])\.?m\.?)?")
_SERIAL_DATE = re.compile(r"(?:3[6-9]|4\d|5[0-4])\d{3}(?:[.,]\d+)?")
"""The years 1998 to 2050."""
_PACKED_DATE = re.compile(r"20\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?", re.ASCII)
_UNIX_TIMES = {
    re.compile(rf"[12]\d{{{digits - 1}}}(?:\.\d+)?", re.ASCII): 10.0 ** (16 - digits)
    for digits in (10, 13, 16, 19)
}
"""The years 2001 to 2065 in seconds, down to nanoseconds, and the microseconds in each unit."""
_UNIT = re.compile(r" ?(?:s|secs?|seconds?)$")
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d{8}T\d|[a-z]{3}.*\b\d{4}\b", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)[ ,T]*(.*)")
_ZONE = re.compile(r":\d\d(?:[.,]\d+)?(?: ?[AP]M)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$|T\d{6}(?:Z|[-+]\d+)$")
_OFFSET = re.compile(r"[:.]\d+ ?[-+](?!00:?00)\d\d:?\d\d$")
_ANY_ZONE = re.compile(r"[-+]\d\d:?\d\d$|Z$|UTC|GMT|:\d+[-+]\d\d$")


def refuse_first(wrong: pd.Series, cells: pd.Series, place: str, complaint: str) -> None:
    """Refuse the first cell that is wrong, if any is. In the complaint, {} stands for the cell."""
    if wrong.any():
        _refuse(cells[wrong.to_numpy()], place, complaint)


def _refuse(cells: pd.Series, place: str, complaint: str) -> NoReturn:
    raise InputError(f"{place} {cells.index[0]}: " + complaint.replace("{}", str(cells.iloc[0])[:80]))


def parse_seconds(text: str) -> float:
    """A time in seconds; NaN if the text is none.

    >>> [parse_seconds(text) for text in ("65.5", "65,5 s", "1:05.5", "00:01:05,500", "1,065.5", "soon")]
    [65.5, 65.5, 65.5, 65.5, 1065.5, nan]
    """
    if len(text) > _LONGEST:
        return np.nan
    text = _UNIT.sub("", unicodedata.normalize("NFKC", text).lower())
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped["group"], "").replace(",", "."))
    if watch := _STOPWATCH.fullmatch(text):
        hours, minutes, seconds, half = watch.groups()
        if half:
            hours, minutes, seconds = (hours, minutes, seconds) if hours else (minutes, seconds, "0")
            hours = int(hours) % 12 + 12 * (half == "p")
        return round(float(hours or 0) * 3600 + float(minutes) * 60 + float(seconds.replace(",", ".")), 9)
    return np.nan


def rough_seconds(cells: pd.Series) -> pd.Series:
    """A column of times in seconds; NaN where a cell holds none."""
    return cells.map({text: parse_seconds(text) for text in cells.unique()}).astype("float64")


def read_numbers(cells: pd.Series, place: str, expected: str, unit: str = "s") -> pd.Series:
    """A column of numbers, each of which may name `unit`; NaN where a cell is empty."""
    try:
        numbers = cells.replace("", "nan").astype("float64")
    except ValueError:
        if unit == "s":
            numbers = rough_seconds(cells)
        else:
            texts = cells.str.removesuffix(unit).str.strip()
            numbers = rough_seconds(texts).mask(texts.str.contains("[:sS]"))
    refuse_first(~(numbers.abs() < _LARGEST) & (cells != ""), cells, place, f'"{{}}" is not {expected}.')
    return numbers


def refuse_serial_dates(cells: pd.Series, place: str) -> None:
    """In a column that names no unit, 46023.5 may be seconds, or noon on 1 January 2026 in a spreadsheet."""
    filled = cells[cells != ""]
    if len(filled) and all(_SERIAL_DATE.fullmatch(text) for text in filled):
        remedy = "Format the column as a date and time or, for seconds, name it start_s or end_s."
        _refuse(filled, place, f'"{{}}" may be seconds, or a date that lost its format. {remedy}')


def is_date(text: str) -> bool:
    """Whether a text looks like a date, with or without a time of day."""
    return len(text) <= _LONGEST and _DATE.search(text) is not None


def has_dates(cells: pd.Series) -> bool:
    """Whether a column holds clock times with dates, going by its first values."""
    first = cells[cells != ""].head(SAMPLE)
    return 2 * sum(map(is_date, first)) > len(first)


def as_dates(cells: pd.Series) -> pd.Series:
    """A column in which dates that are written as one number, too large to be seconds, are ISO 8601.

    >>> as_dates(pd.Series(["1772438400500", ""])).tolist(), as_dates(pd.Series(["20260302080000"]))[0]
    (['2026-03-02T08:00:00.500000Z', ''], '20260302T080000')
    """
    filled = cells[cells != ""]
    if len(filled) and all(map(_PACKED_DATE.fullmatch, filled)):
        return cells.map(lambda text: f"{text[:8]}T{text[8:]}" if text[8:] else text and _with_dashes(text))
    for pattern, microseconds in _UNIX_TIMES.items():
        if len(filled) and all(map(pattern.fullmatch, filled)):
            stamps = (filled.to_numpy("float64") * microseconds).round().astype("datetime64[us]")
            written = pd.Series(np.datetime_as_string(stamps, timezone="UTC"), filled.index, dtype=object)
            return written.reindex(cells.index, fill_value="")
    return cells


def _with_dashes(date: str) -> str:
    return f"{date[:4]}-{date[4:6]}-{date[6:]}"


def date_orders(cells: pd.Series, place: str, settings: ReadSettings) -> list[bool]:
    """The values of `day_first` that fit every date: both only if they give different dates."""
    if settings.date_order:
        return [settings.date_order == "day_first"]
    dates = {text: match for text in cells.unique() if (match := _YEAR_LAST.match(text))}
    short = [(int(match[1]), int(match[4])) for match in dates.values() if len(match[4]) == 2]
    if short and np.ptp(short, axis=0)[0] <= 1 < np.ptp(short, axis=0)[1] and min(short)[0] > 12:
        complaint = '"{}" may have the year first or last. Write the year with four digits.'
        _refuse(cells[cells.isin(dates)], place, complaint)
    day_first = next((text for text, match in dates.items() if int(match[1]) > 12), None)
    month_first = next((text for text, match in dates.items() if int(match[3]) > 12), None)
    if day_first and month_first:
        complaint = f'"{{}}" has the month first, but "{day_first}" has the day first. Use one order.'
        _refuse(cells[cells == month_first], place, complaint)
    if day_first or month_first:
        return [bool(day_first)]
    # Nobody writes 01.02.2026 with the month first.
    doubtful = any(match[2] != "." and int(match[1]) != int(match[3]) for match in dates.values())
    return [True, False] if doubtful else [True]


def read_clock(cells: pd.Series, place: str, day_first: bool, settings: ReadSettings) -> pd.Series:
    """A column of clock times in the settings' time zone; NaT where a cell is empty."""
    codes, distinct = pd.factorize(cells)
    texts = pd.Series([_year_first(text, day_first) for text in distinct.tolist()], dtype=object)
    times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    unread = texts[times.isna()]
    worded = unread[unread.str.contains(r"[A-Za-z]{2}") & unread.str.contains(r"\b\d{4}\b")]
    if len(worded):
        with warnings.catch_warnings(action="ignore"):
            read = pd.to_datetime(worded, format="mixed", utc=True, errors="coerce")
        times[worded.index] = read.dt.as_unit("us")
    times = times.where(times.dt.year.between(*_YEARS))
    if settings.time_zone == "UTC":
        _refuse_mixed_zones(cells, distinct[times.notna().to_numpy()], place)
    else:
        local = times[[not _ZONE.search(text) for text in texts]].dt.tz_localize(None)
        zoned = local.dt.tz_localize(settings.time_zone, ambiguous="NaT", nonexistent="NaT")
        doubtful = cells.isin(distinct[local.index[local.notna() & zoned.isna()]])
        complaint = '"{}" falls in the hour in which the clocks change. Add its offset, such as +01:00.'
        refuse_first(doubtful, cells, place, complaint)
        times[local.index] = zoned.dt.tz_convert("UTC")
    column = times.dt.tz_convert(settings.time_zone).take(codes).set_axis(cells.index)
    complaint = '"{}" is not a date and time. Write it as 2026-01-31 14:05:00.'
    refuse_first(column.isna() & (cells != ""), cells, place, complaint)
    return column


def _refuse_mixed_zones(cells: pd.Series, texts: pd.Index, place: str) -> None:
    """Beside 11:00+01:00, a plain 10:30 is more likely local time than the default, UTC."""
    if any(_OFFSET.search(text, 12) for text in texts.tolist()):
        unzoned = [text for text in texts.tolist() if not _ANY_ZONE.search(text, 12)]
        complaint = '"{}" names no time zone, though other times do. Add its offset, or set read.time_zone.'
        refuse_first(cells.isin(unzoned), cells, place, complaint)


def _year_first(text: str, day_first: bool) -> str:
    if len(text) > _LONGEST:
        return ""
    if match := _YEAR_LAST.match(text):
        first, _, second, year, rest = match.groups()
        day, month = (first, second) if day_first else (second, first)
        text = f"{year:>04}-{month:>02}-{day:>02} {rest}".strip() if int(month) <= 12 else ""
        text = f"20{text[2:]}" if text and len(year) == 2 else text
    if not text[:1].isdigit() and not _DATE.search(text):
        return ""  # pandas would take "now" and "today".
    if "GMT" in text or "UTC" in text:  # pandas takes GMT+1 to be an hour behind, as POSIX does.
        text = re.sub(r" ?(?:GMT|UTC)([-+])(\d\d?):?(\d\d)?(?: \(.*\))?$", _as_offset, text)
    return re.sub(r"(:\d\d),(\d)", r"\1.\2", text) if "," in text else text


def _as_offset(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2]:>02}:{found[3] or '00'}"
