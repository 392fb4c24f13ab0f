"""Dates and clock times, as people and systems write them."""

import re
import warnings
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd

from stepmine_eventlog.settings import DateOrder
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.times import LONGEST, SAMPLE

DAY_S = 86400
NEXT_DAY = " (+1 day)"
"""Follows a time of day that is on the day after its date."""

_YEARS = (1700, 2200)
"""Databases write 0001 and 9999 for no date, and pandas cannot reckon with them."""
_PACKED = re.compile(r"^(20\d\d)(0[1-9]|1[0-2])([0-3]\d)([0-2]\d[0-5]\d(?:[0-5]\d)?)?$", re.ASCII)
_UNIX = re.compile(r"[12](?:\d{3}){3,6}(?:\.\d+)?", re.ASCII)
"""The years 2001 to 2065, in seconds down to nanoseconds."""
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d{8}T\d|[a-z]{3}.*\b\d{4}\b", re.IGNORECASE)
_LOCAL_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_FIELDS: dict[DateOrder, tuple[int, int, int]] = {
    "day_first": (4, 3, 1),
    "month_first": (4, 1, 3),
    "year_first": (1, 3, 4),
}
"""The groups of `_LOCAL_DATE` that hold the year, the month and the day."""
_TIME_OF_DAY = re.compile(r"\d:\d\d(:\d\d)?|T\d{4}(\d\d)?")
_END_OF_DAY = re.compile(r"(?<=[ T])24(?=:00(?!:?0?[1-9]))")
_ZONE = re.compile(r":\d\d(?:[.,]\d+)?(?: ?[AP]M)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$|T\d{6}(?:Z|[-+]\d+)$")
_OFFSET = re.compile(r"[:.]\d+ ?[-+](?!00:?00)\d\d:?\d\d$")
_ROUND_BY_CHANCE = 4
"""If more times than this are all whole minutes, their zero seconds are only padding."""


def is_date(text: str) -> bool:
    """Whether a text looks like a date, with or without a time of day."""
    return len(text) <= LONGEST and _DATE.search(text) is not None


def has_time_of_day(text: str) -> bool:
    return _TIME_OF_DAY.search(text) is not None


def as_dates(cells: pd.Series) -> pd.Series:
    """A column in which dates that are written as one number, too large to be seconds, are ISO 8601.

    >>> as_dates(pd.Series(["1772438400500", ""])).tolist(), as_dates(pd.Series(["20260302080000"]))[0]
    (['2026-03-02T08:00:00.500000Z', ''], '20260302T080000')
    """
    sample = list(islice(filter(None, cells), SAMPLE))
    if 2 * sum(1 for text in sample if _PACKED.fullmatch(text)) >= len(sample) > 0:
        return cells.str.replace(
            _PACKED, lambda m: f"{m[0][:8]}T{m[4]}" if m[4] else m.expand(r"\1-\2-\3"), regex=True
        )
    if 2 * sum(1 for text in sample if _UNIX.fullmatch(text)) >= len(sample) > 0:
        numbers = cells[cells.str.fullmatch(_UNIX)].astype("float64")
        stamps = (
            (numbers.to_numpy() * 10 ** (15 - np.log10(numbers.to_numpy()) // 1))
            .round()
            .astype("datetime64[us]")
        )
        cells = cells.astype(object)
        cells[numbers.index] = np.datetime_as_string(stamps, timezone="UTC").astype(object)
    return cells


@lru_cache(maxsize=4096)
def _day(fields: tuple[str, ...], order: DateOrder) -> str:
    """A local date in ISO 8601; empty if there is no such day."""
    year, month, day = (int(fields[group - 1]) for group in _FIELDS[order])
    try:
        return date(year + 2000 * (year < 100), month, day).isoformat()
    except ValueError:
        return ""


def date_orders(cells: pd.Series, given: DateOrder | None) -> list[DateOrder]:
    """The orders that fit the most dates, if they give different ones. ISO 8601 needs none.

    >>> date_orders(pd.Series(["01/02/2026", "13/02/2026"]), None), date_orders(pd.Series(["1/2/2026"]), None)
    (['day_first'], ['day_first', 'month_first'])
    """
    dates = list(filter(None, map(_LOCAL_DATE.match, {text[:11] for text in cells.tolist()})))
    days = {order: [_day(found.groups(), order) for found in dates] for order in _FIELDS}
    if not dates or (given and (given != "year_first" or any(days[given]))):
        return [given] if dates and given else []
    marks = {found[2] for found in dates}
    this_year = date.today().year
    first, last = (
        all(this_year - 10 <= 2000 + int(one[at]) <= this_year + 1 for one in dates) for at in (1, 4)
    )
    # A short year comes first as readily as last between dashes, and else only if it is far likelier so.
    if not (first >= last if marks == {"-"} else first > last):
        del days["year_first"]
    fits = {order: sum(map(bool, own)) for order, own in days.items()}
    best = {tuple(days[order]): order for order in reversed(days) if fits[order] == max(fits.values())}
    orders = [order for order in days if order in best.values()]
    if marks == {"."} and "day_first" in orders:  # Nobody writes 01.02.2026 with the month first.
        orders = [order for order in orders if order != "month_first"]
    contradict = fits[orders[0]] < sum(map(any, zip(*days.values(), strict=True)))
    return orders[:1] if contradict else orders


def day_numbers(cells: pd.Series, order: DateOrder) -> pd.Series:
    """The number of each cell's day; NaN where it has none."""
    codes, heads = pd.factorize(cells.str[:11])
    days = pd.to_datetime([_as_iso(head, order)[:10] for head in heads], format="ISO8601", errors="coerce")
    return pd.Series(days.to_julian_date().to_numpy(float)[codes], cells.index)


def read_clock(cells: pd.Series, order: DateOrder | None, zone: str, faults: RowFaults) -> pd.Series:
    """A column of clock times, in the zone; NaT where a cell is empty or refused."""
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct, dtype=object).mask(distinct.isin(["now", "today"]), "")  # pandas takes those
    times = _parsed(texts[:0] if order else texts, "ISO8601").reindex(texts.index)
    texts[times.isna()] = [_as_iso(text, order or "day_first") for text in texts[times.isna()].tolist()]
    times = times.fillna(_parsed(texts[times.isna()], "ISO8601"))
    unread = texts[times.isna()]
    worded = unread[unread.str.contains(r"[A-Za-z]{2}") & unread.str.contains(r"\b\d{4}\b")]
    times = times.fillna(_parsed(worded, "mixed"))
    times = times.where(times.dt.year.between(*_YEARS))

    def refuse(wrong: pd.Series, complaint: str) -> None:
        faults.refuse(wrong.take(codes) & (cells != "").to_numpy(), cells, complaint)

    hint = f", or like the others with the {order.replace('_', ' ')}" if order else ""
    refuse(times.isna(), f"{{}} is not a date and time. Write it as 2026-01-31 14:05:00{hint}.")
    if zone != "UTC" or any(_OFFSET.search(text, 12) for text in texts.tolist()):
        local = times.notna() & np.array([not _ZONE.search(text, 12) for text in texts.tolist()], bool)
        if zone == "UTC":  # Beside 11:00+01:00, a plain 10:30 is more likely local time than the default.
            fewer = local if 2 * local.sum() <= times.count() else ~local
            complaint = "some times name a zone and others do not, and {} is of the rarer kind."
            refuse(fewer, f"{complaint} Give all an offset, or set read.time_zone.")
        zoned = times[local].dt.tz_localize(None).dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        times[local] = zoned.dt.tz_convert("UTC")
        complaint = "{} falls in the hour in which the clocks change. Add its offset, such as +01:00."
        refuse(local & times.isna(), complaint)
    return times.dt.tz_convert(zone).take(codes).set_axis(cells.index)


def _parsed(texts: pd.Series, form: str) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(texts, format=form, utc=True, errors="coerce", cache=False).dt.as_unit("us")


def _as_iso(text: str, order: DateOrder) -> str:
    """A date and time in ISO 8601, or nearer to it.

    >>> _as_iso("28.02.26 24:00:00", "day_first"), _as_iso("2026-01-01 10:00:00,5 GMT+1", "day_first")
    ('2026-03-01 00:00:00', '2026-01-01 10:00:00.5+01:00')
    """
    if len(text) > LONGEST or not (text[:1].isdigit() or _DATE.search(text)):
        return ""
    if found := _LOCAL_DATE.match(text):
        day = _day(found.groups(), order)
        text = f"{day} {text[found.end() :].lstrip(' ,T')}".strip() if day else ""
    if text.endswith(NEXT_DAY) or ("24:00" in text and _END_OF_DAY.search(text)):
        with suppress(ValueError, OverflowError):
            after = date.fromisoformat(text[:10].replace("/", "-")) + timedelta(days=1)
            text = f"{after}{_END_OF_DAY.sub('00', text[10:].removesuffix(NEXT_DAY))}"
    if "GMT" in text or "UTC" in text:  # pandas takes GMT+1 to be an hour behind, as POSIX does.
        text = re.sub(r" ?(?:GMT|UTC)([-+])(\d\d?):?(\d\d)?(?: \(.*\))?$", _as_offset, text)
    return re.sub(r"(:\d\d),(\d)", r"\1.\2", text) if "," in text else text


def _as_offset(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2]:>02}:{found[3] or '00'}"


def clock_blur(cells: pd.Series, times: pd.Series, cases: np.ndarray) -> np.ndarray:
    """How much later than written each of a log's clock times may be: a day, a minute, or no later."""
    wall = times.dt.tz_localize(None)
    of_day = (wall - wall.dt.normalize()).dt.total_seconds().to_numpy()
    is_round = of_day % 60 == 0
    is_padded = is_round.sum() == times.count() and times.nunique() > _ROUND_BY_CHANCE
    blur, asked = np.full(len(cells), 60.0 * is_padded), of_day == 0 if is_padded else is_round
    found = [_TIME_OF_DAY.search(text) for text in cells[asked].tolist()]
    written = [DAY_S if not one else 0 if any(one.groups()) else 60 for one in found]
    blur[asked] = np.maximum(blur[asked], written)
    # Databases and spreadsheets write a bare date as midnight. Work at midnight has other times near it.
    if (midnight := of_day == 0).any():
        at_night = np.isin(cases, cases[~midnight & (abs(of_day - DAY_S / 2) >= 11 * 3600)])
        midnight[midnight] = ~cells[midnight].str.contains(_END_OF_DAY).to_numpy(bool)
        blur[midnight & ~at_night] = DAY_S
    return blur
