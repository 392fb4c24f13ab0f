"""The units that a manufacturing system built, from its export. A bad row costs only that row."""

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
from stepmine_eventlog.tables.columns import candidates, is_time, roles_of
from stepmine_eventlog.tables.dates import has_time_of_day, is_date, read_clock
from stepmine_eventlog.tables.footers import without_footers
from stepmine_eventlog.tables.resolver import Resolver
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.schema import TableSchema
from stepmine_eventlog.tables.values import refuse_spoiled, without_blanks

_NO_END = r"9999\D?12\D?31|(?:31\D12|12\D31)\D9999"
"""The last day of all, which databases write for an end that has not come."""
_NEEDS_A_CLOCK = (
    "a unit needs a date and a time of day, under `start` and `end` or under `time`. Write them as "
    "2026-01-31 14:05:00, or name their columns in read.columns."
)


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


def read_units(path: Path, settings: ReadSettings = ReadSettings(), *, alone: bool = True) -> Units:
    """Read a table with a row for each unit, and clock times.

    If it has bad rows and no good one, it is refused, unless it is not `alone` but one of several.
    """
    limits.check_bytes(path, require_file(path), limits.MAX_LOG_BYTES)
    settings = settings.model_copy(update={"time_unit": None})  # Its times are times of day.
    lacks, faults = partial(_lacks, settings=settings), RowFaults(path, lenient=True)
    sheet = read_sheet(path, settings, lacks, faults)
    found = candidates(sheet, settings)
    timed = [without_blanks(column.cells) for role in found if is_time(role) for column in found[role]]
    any_time = pd.concat(timed, axis=1).max(axis=1).astype(object)
    sheet = without_footers(sheet, sheet.columns[0].cells, any_time, (), lacks, settings)
    found, rows = candidates(sheet, settings), sheet.columns[0].cells.index
    station = found["station"][0] if "station" in found else None
    schema = Resolver(path, None, settings).of_sheet(
        sheet, found, {"station": station.name} if station else {}
    )
    if not schema.clock and (filled := rows[any_time[rows] != ""]).size:
        raise InputError(f"{path}, row {filled[0]}: {_NEEDS_A_CLOCK}")

    empty = {
        one.name
        for role in found
        if is_time(role)
        for one in found[role]
        if (without_blanks(one.cells) == "").all()
    }
    columns = {name: cells for name, cells in sheet.columns if name not in schema.names() | empty}
    for cells in columns.values():
        refuse_spoiled(cells, faults, errors=False)
    times = _clock_times(schema, rows, faults).assign(station=station.cells if station else "")
    good = ~rows.isin(faults.rows)
    if faults.first_fault and alone and not good.any():
        raise faults.first_fault
    reading = TableReading(str(path), str(schema), faults.passed_over())
    return Units(path, times[good], pd.DataFrame(columns, rows)[good], (reading,))


def _lacks(row: Sequence[str], settings: ReadSettings) -> list[str]:
    """A line above the table, such as `From,2026-03-01`, names a time too, but it also holds one."""
    timed = any(map(is_time, roles_of(row, settings)))
    heads = timed and sum(bool(cell.strip()) for cell in row) > 1 and not any(map(is_date, row))
    return [] if heads else ['"start" and "end", or "time"']


def _clock_times(schema: TableSchema, rows: pd.Index, faults: RowFaults) -> pd.DataFrame:
    columns = [column.cells for column in schema.clock.values()] or [pd.Series("", rows, object)]
    faults.pass_over(
        rows[(columns[0] == "") & (columns[-1] == "")], "this unit has no time yet.", is_fault=True
    )
    read = []
    for cells in columns:
        faults.pass_over(rows[cells.str.contains(_NO_END)], "this unit is still open.", is_fault=True)
        cells = cells.mask(rows.isin(faults.rows), "")
        read.append(read_clock(cells, schema.date_order, schema.time_zone, faults))
        faults.refuse((cells != "") & ~cells.map(has_time_of_day).astype(bool), cells, _NEEDS_A_CLOCK)
    start, end = read[0].fillna(read[-1]), read[-1].fillna(read[0])
    faults.refuse(end < start, columns[0], "this unit ends before it starts. Correct the times.")
    complaint = "this unit lasts over a year, so one of its times only stands for none. Empty that cell."
    faults.refuse(end - start > pd.Timedelta(days=366), columns[0], complaint)
    return pd.DataFrame({"start": start, "end": end})
