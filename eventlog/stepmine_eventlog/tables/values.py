"""What a column's values are, whatever it is called."""

import math
import re
from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd

from stepmine_eventlog.names import step_key
from stepmine_eventlog.tables.dates import has_time_of_day, is_date
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.times import SAMPLE, parse_time

Shape = Literal["empty", "clock", "date", "stopwatch", "number", "flag", "text"]

_YES = ("yes", "y", "true", "1", "1.0", "x")
_NO = ("no", "n", "false", "0", "0.0")
_BLANKS = (
    *("NA", "N/A", "n/a", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "None", "\\N", "-", "--", "\u2013"),
    *("00.00.0000", "00000000", "0000-00-00", "0000-00-00 00:00:00"),
)
_ROUNDED = re.compile(r"\d[.,]\d+E\+[1-9]\d")
_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
MIDNIGHT = " 00:00:00"
"""Follows a date that comes from a workbook."""


def yes_or_no(text: str) -> str | None:
    """A flag's one reading; None if the text is no flag.

    >>> [yes_or_no(text) for text in ("Yes", "TRUE", "0", "", "perhaps")]
    ['yes', 'yes', 'no', '', None]
    """
    word = step_key(text).lower()
    return "yes" if word in _YES else "no" if word in _NO else None if word else ""


def without_blanks(cells: pd.Series) -> pd.Series:
    """A column of times or numbers, emptied of what R, pandas, SQL and SAP write for no value."""
    return cells.mask(blank, "") if (blank := cells.isin(_BLANKS)).any() else cells


def shape_of(cells: pd.Series) -> Shape:
    """What most of a column's first filled cells hold."""
    filled = cells[cells != ""]
    if filled.empty:
        return "empty"
    sample = filled.head(SAMPLE).tolist()
    if all(map(yes_or_no, sample)) and all(map(yes_or_no, filled.unique())):
        return "flag"
    shapes = Counter(map(_shape, sample))
    dates, seconds = shapes["clock"] + shapes["date"], shapes["stopwatch"] + shapes["number"]
    if 2 * dates >= len(sample):
        return "clock" if shapes["clock"] else "date"
    if 2 * seconds > len(sample):
        return "stopwatch" if shapes["stopwatch"] else "number"
    return "text"


def _shape(text: str) -> Shape:
    if not math.isnan(parse_time(text)):
        return "stopwatch" if ":" in text else "number"
    if is_date(text):
        return "clock" if has_time_of_day(text.removesuffix(MIDNIGHT)) else "date"
    return "text"


def steps_back(times: pd.Series, cases: pd.Series) -> pd.Series:
    """Which rows have an earlier time than one of the rows above them in their case."""
    return times < times.groupby(cases.reindex(times.index), sort=False).cummax()


def one_a_case(cells: pd.Series, cases: np.ndarray) -> dict[int, str] | None:
    """Each case's value, by the case's number; None if a case has two. An empty cell is no value."""
    filled = (cells != "").to_numpy()
    texts, numbers = cells.to_numpy(object)[filled], cases[filled]
    last = np.empty(numbers.max(initial=0) + 1, object)
    last[numbers] = texts
    if (last[numbers] != texts).any():
        return None
    return {number: text for number, text in enumerate(last.tolist()) if text is not None}


def refuse_spoiled(names: pd.Series, faults: RowFaults, *, errors: bool = True) -> None:
    """Refuse names that a spreadsheet has rounded or, with `errors`, lost: different ones fall together."""
    spoiled = [name for name in names.unique() if _ROUNDED.fullmatch(name) or (errors and name in _ERRORS)]
    complaint = "{} is what a spreadsheet left of a name. Format the column as text, and export it again."
    faults.refuse(names.isin(spoiled), names, complaint)
