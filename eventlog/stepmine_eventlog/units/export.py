"""The units that a manufacturing system built, from its export."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files import limits
from stepmine_eventlog.files.documents import require_file
from stepmine_eventlog.read import read_sheet
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import TableReading
from stepmine_eventlog.tables.columns import candidates, roles_of
from stepmine_eventlog.tables.footers import idle_rows, repeated_headers
from stepmine_eventlog.tables.sheets import Sheet
from stepmine_eventlog.tables.time_columns import TimeColumns
from stepmine_eventlog.tables.times import date_orders, is_date, read_clock, refuse_first, refuse_serial_dates
from stepmine_eventlog.tables.values import refuse_spoiled


@dataclass(frozen=True)
class Units:
    """An export. Both tables go by the file's row numbers."""

    source: Path
    times: pd.DataFrame
    """`start` and `end`, equal for a unit with one time, and `station`, which may be empty."""
    columns: pd.DataFrame
    """The other columns, as typed."""
    readings: tuple[TableReading, ...] = ()
    """How each file was read, and which of its rows were passed over."""


def read_units(path: Path, settings: ReadSettings = ReadSettings()) -> Units:
    """Read a table with a row for each unit, and clock times."""
    limits.check_bytes(path, require_file(path), limits.MAX_LOG_BYTES)
    sheet = _without_footers(read_sheet(path, settings, partial(_lacks, settings=settings)), settings)
    found = candidates(sheet, settings)
    rows, place = sheet.columns[0].cells.index, f"{path}, row"
    chosen = TimeColumns(sheet, rows.to_series(), False, settings).choose(found, ())
    clocks = {times.edge: times.cells for times in chosen if times.shape == "clock"}
    if len(rows) and not clocks:
        for times in chosen:
            refuse_serial_dates(times.cells, place)
        raise InputError(
            f"{path}, row {rows[0]}: a unit needs a date and a time of day, under `start` and `end` or under "
            "`time`. Write them as 2026-01-31 14:05:00."
        )
    station = found["station"][0] if "station" in found else None
    used = {station and station.name, *(name for times in chosen for name in times.made_of)}
    if not len(rows):
        used |= {column.name for role in ("start", "end", "time") for column in found.get(role, [])[:1]}
    columns = {name: cells for name, cells in sheet.columns if name not in used}
    for cells in columns.values():
        refuse_spoiled(cells, place, errors=False)
    times = _clock_times(clocks or {"end": pd.Series([], rows, object)}, place, settings)
    return Units(path, times.assign(station=station.cells if station else ""), pd.DataFrame(columns, rows))


def _lacks(row: Sequence[str], settings: ReadSettings) -> list[str]:
    """A line above the table, such as `From,2026-03-01`, names a time too, but it also holds one."""
    timed = any(role.startswith(("start", "end", "time", "date")) for role in roles_of(row, settings))
    heads = timed and sum(bool(cell.strip()) for cell in row) > 1 and not any(map(is_date, row))
    return [] if heads else ['"start" and "end", or "time"']


def _without_footers(sheet: Sheet, settings: ReadSettings) -> Sheet:
    found = candidates(sheet, settings)
    clocks = [
        column.cells
        for role in ("start", "end", "time", "time_ms", "date", "start_date", "end_date")
        for column in found.get(role, [])
    ]
    names = sheet.columns[0].cells
    if not clocks:
        return sheet
    any_time = pd.concat(clocks, axis=1).max(axis=1).astype(object) if len(names) else names
    again = repeated_headers(sheet, any_time, partial(_lacks, settings=settings), settings)
    return sheet.without(idle_rows(sheet, names, any_time, ()).union(again))


def _clock_times(clocks: dict[str, pd.Series], place: str, settings: ReadSettings) -> pd.DataFrame:
    first = next(iter(clocks.values()))
    day_first, *other = date_orders(pd.concat(clocks.values()), place, settings)
    if other:
        complaint = (
            'dates such as "{}" can be read day first or month first. '
            "Set read.date_order to day_first or month_first in the settings (--params)."
        )
        refuse_first(first != "", first, place, complaint)
    read = [read_clock(cells, place, day_first, settings) for cells in clocks.values()]
    start, end = read[0].fillna(read[-1]), read[-1].fillna(read[0])
    refuse_first(start.isna(), first, place, "this unit has no time. Fill it in, or remove the row.")
    refuse_first(end < start, first, place, 'this unit ends before it starts at "{}". Correct the times.')
    return pd.DataFrame({"start": start, "end": end})
