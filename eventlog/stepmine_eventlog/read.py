"""Reading a log, in whichever format it comes."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files import limits
from stepmine_eventlog.files.documents import read_json, require_file
from stepmine_eventlog.formats.elan import read_elan
from stepmine_eventlog.formats.label_studio import read_label_studio
from stepmine_eventlog.formats.via import is_via, read_via
from stepmine_eventlog.formats.xes import read_xes
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import EventLog, TableReading
from stepmine_eventlog.tables.assemble import assemble, is_ignore
from stepmine_eventlog.tables.columns import EDGES
from stepmine_eventlog.tables.dates import as_dates
from stepmine_eventlog.tables.lifecycle import with_lifecycle
from stepmine_eventlog.tables.resolver import Resolver
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.schema import TableSchema
from stepmine_eventlog.tables.sheets import Lacks, Sheet, read_text_table
from stepmine_eventlog.tables.step_tables import lacks, step_table
from stepmine_eventlog.tables.time_columns import Edges, TimeColumn
from stepmine_eventlog.tables.timed_rows import FrameTimes, TextTable, read_times
from stepmine_eventlog.tables.workbooks import read_workbook

logger = logging.getLogger(__name__)

TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
ENDINGS = (*TABLE_ENDINGS, ".xes", ".eaf", ".json")


def read_log(path: Path, settings: ReadSettings = ReadSettings()) -> EventLog:
    """Read a log, or labels as a log, in which each video is a case and `ignore` is no step.

    A step with only a start or only an end takes no time. With clock times alone, seconds count from the
    case's first step.
    """
    return log_of(text_table(path, settings), settings, keep_ignored=ending_of(path) == ".xes")


def announce(readings: Iterable[TableReading]) -> None:
    """Say on standard error how tables were read. The readers do not, as some calls read a file often."""
    for reading in readings:
        logger.info(reading)
        for note in reading.notes():
            logger.warning(note)


def log_of(table: TextTable, settings: ReadSettings, keep_ignored: bool = False) -> EventLog:
    """The log that one table makes."""
    log = assemble(timed_rows(table, settings), [table])
    events = log.events.drop(columns="reviewed", errors="ignore")
    if not keep_ignored:
        events = events[~is_ignore(events["activity"])].reset_index(drop=True)
    start, end = events["start_s"], events["end_s"]
    return replace(log, events=events.assign(start_s=start.fillna(end), end_s=end.fillna(start)))


def ending_of(path: Path) -> str:
    """The ending that gives a file's format.

    >>> ending_of(Path("Sepsis.XES.gz"))
    '.xes'
    """
    return Path(path.name.lower().removesuffix(".gz")).suffix


def text_table(path: Path, settings: ReadSettings) -> TextTable:
    """One file's rows as text, under the known names of its columns, and its schema."""
    limits.check_bytes(path, require_file(path), limits.MAX_LOG_BYTES)
    match ending_of(path):
        case ending if ending in (*TABLE_ENDINGS, ""):
            return step_table(read_sheet(path, settings, partial(lacks, settings=settings)), settings)
        case ".xes":
            rows = read_xes(path)
        case ".eaf":
            rows = read_elan(path, settings)
        case ".json":
            content = read_json(path)
            rows = (read_via if is_via(content) else read_label_studio)(content, path, settings)
        case ending:
            raise InputError(
                f"{path}: {ending} files are not read as labels or logs. "
                f"Save it as one of {', '.join(ENDINGS)}."
            )
    return _of_fixed_format(rows, path, settings)


def _of_fixed_format(rows: pd.DataFrame, path: Path, settings: ReadSettings) -> TextTable:
    """The format has settled the columns: `start` and `end` are clock times, and others name their unit."""
    offsets: Edges = {}
    clock: Edges = {}
    for name in [name for name in rows if name.startswith(EDGES)]:
        edge, _, unit = name.partition("_")
        cells = rows.pop(name).set_axis(rows["row"].to_numpy())
        if unit:
            offsets[edge] = TimeColumn(edge, "", cells, "number", unit)
        else:
            clock[edge] = TimeColumn(edge, "", as_dates(cells), "clock")
    cases = rows["case_id" if "case_id" in rows else "video"].set_axis(rows["row"].to_numpy())
    offsets, clock = ({edge: times[edge] for edge in EDGES if edge in times} for times in (offsets, clock))
    return TextTable(
        rows, Resolver(path, cases, settings).of_times(TableSchema({}, offsets, clock)), RowFaults(path)
    )


def timed_rows(
    table: TextTable, settings: ReadSettings, frame_times: FrameTimes | None = None
) -> pd.DataFrame:
    """A table's rows in the file's order, with their times read and their source named."""
    return with_lifecycle(read_times(table, settings, frame_times))


def read_sheet(path: Path, settings: ReadSettings, lacks: Lacks, faults: RowFaults | None = None) -> Sheet:
    """The table in a workbook, or else in a text file."""
    if ending_of(path) in (".xlsx", ".xlsm"):
        return read_workbook(faults or RowFaults(path), settings.sheet, lacks)
    return read_text_table(faults or RowFaults(path), settings.encoding, lacks)
