"""Times that count from a start, such as a video's, as people write them."""

import re
import unicodedata

import numpy as np
import pandas as pd

from stepmine_eventlog.tables.row_locations import RowFaults

SAMPLE = 200
"""How many of a column's first values show what it holds."""
LONGEST = 80
"""No time takes more characters."""
SECONDS_IN = {"s": 1.0, "ms": 0.001, "min": 60.0, "h": 3600.0, "hh:mm": 3600.0}
TWO_WAYS = re.compile(r"^[1-9]\d{0,2}([.,])\d{3}(?![\d.,:])", re.MULTILINE)
"""A number such as 1,250, whose mark may stand for decimals or thousands."""

_LARGEST = 1e20
_PLAIN = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?")
_GROUPED = re.compile(r"\d{1,3}(?P<group>[., '\u2019])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_STOPWATCH = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)(?: ?([ap])\.?m\.?)?")
_MILLISECONDS = re.compile(r"(?<=\d:\d\d:\d\d):(?=\d{3}$)")
_UNIT_WORDS = {"s": "s|secs?|seconds?", "min": "mins?|minutes?", "h": "h|hours?", "frame": "frames?"}
_UNITS = {unit: re.compile(rf" ?(?:{_UNIT_WORDS.get(unit, unit)})$") for unit in (*SECONDS_IN, "frame")}


def parse_time(text: str, unit: str = "s") -> float:
    """A time in seconds, or a count of frames; NaN if the text is none.

    Two fields are minutes and seconds, unless the unit is hours.

    >>> [parse_time(text) for text in ("65,5 s", "1:05.5", "00:01:05,500", "00:01:05:500", "1,065.5", "soon")]
    [65.5, 65.5, 65.5, 65.5, 1065.5, nan]
    >>> parse_time("1.5", "min"), parse_time("1:30", "min"), parse_time("1:30", "hh:mm")
    (90.0, 90.0, 5400.0)
    """
    if len(text) > LONGEST:
        return np.nan
    text, scale = _UNITS[unit].sub("", unicodedata.normalize("NFKC", text).lower()), SECONDS_IN.get(unit, 1)
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", ".")) * scale
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped["group"], "").replace(",", ".")) * scale
    if unit in ("ms", "frame") or not (watch := _STOPWATCH.fullmatch(_MILLISECONDS.sub(".", text))):
        return np.nan
    *fields, half = watch.groups()
    numbers = [float(field.replace(",", ".")) for field in fields if field]
    hours, minutes, seconds = [*numbers, 0][:3] if half or scale == 3600 else [0, *numbers][-3:]
    return (hours % 12 + 12 * (half == "p") if half else hours) * 3600 + minutes * 60 + seconds


def parse_times(cells: pd.Series, unit: str = "s") -> pd.Series:
    """A column as `parse_time` reads each cell."""
    try:
        numbers = cells.replace("", "nan").astype("float64")
        if SECONDS_IN.get(unit, 1) == 1:
            return numbers
        numbers *= SECONDS_IN[unit]
    except ValueError:
        numbers = cells.map({text: parse_time(text, unit) for text in cells.unique()}).astype("float64")
    return numbers.mask(numbers.abs() < 1e6, numbers.clip(-1e6, 1e6).round(9))


def read_numbers(cells: pd.Series, unit: str, expected: str, faults: RowFaults) -> pd.Series:
    """As `parse_times`, but a cell that is neither empty nor a number is refused."""
    numbers = parse_times(cells, unit)
    faults.refuse(~(numbers.abs() < _LARGEST) & (cells != ""), cells, f"{{}} is not {expected}.")
    return numbers


def shown_mark(text: str) -> str:
    """The decimal mark that a number shows beyond doubt.

    >>> [shown_mark(text) for text in ("12,5", "1,234.5", "1.234.567", "1.234", "12")]
    [',', '.', ',', '', '']
    """
    number = "" if ":" in text or TWO_WAYS.match(text) else re.split(r"[^\d.,]", text)[0]
    last = number.rstrip("0123456789")[-1:]
    return {".": ",", ",": "."}[last] if last and number.count(last) > 1 else last


def without_thousands(cells: pd.Series, decimal_mark: str) -> pd.Series:
    """The cells without the other mark, where that could be taken for a decimal one."""
    other = "," if decimal_mark == "." else "."
    whole = {
        t: t.replace(other, "") for t in cells.unique() if (found := TWO_WAYS.match(t)) and found[1] == other
    }
    return cells.map(whole).fillna(cells).astype(object) if whole else cells
