"""Reading a log, in whichever format it comes."""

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
from stepmine_eventlog.table import EventLog
from stepmine_eventlog.tables.assemble import FrameTimes, assemble, is_ignore, read_times
from stepmine_eventlog.tables.lifecycle import with_lifecycle
from stepmine_eventlog.tables.sheets import Lacks, Sheet, read_text_table
from stepmine_eventlog.tables.step_tables import lacks, step_rows
from stepmine_eventlog.tables.workbooks import read_workbook

TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
ENDINGS = (*TABLE_ENDINGS, ".xes", ".eaf", ".json")


def read_log(path: Path, settings: ReadSettings = ReadSettings()) -> EventLog:
    """Read a log, or labels as a log, in which each video is a case and `ignore` is no step.

    A step with only a start or only an end takes no time. With clock times alone, seconds count from the
    case's first step.
    """
    return log_of(read_rows(path, settings), keep_ignored=ending_of(path) == ".xes")


def log_of(rows: pd.DataFrame, keep_ignored: bool = False) -> EventLog:
    """The log that some timed rows make."""
    log = assemble(rows)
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


def read_rows(path: Path, settings: ReadSettings, frame_times: FrameTimes | None = None) -> pd.DataFrame:
    """One file's rows in the file's order, with their times read."""
    return timed_rows(text_rows(path, settings), path, settings, frame_times)


def text_rows(path: Path, settings: ReadSettings) -> pd.DataFrame:
    """One file's rows as text, under the known names of its columns."""
    limits.check_bytes(path, require_file(path), limits.MAX_LOG_BYTES)
    match ending_of(path):
        case ending if ending in (*TABLE_ENDINGS, ""):
            rows = step_rows(read_sheet(path, settings, partial(lacks, settings=settings)), settings)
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
    return rows


def timed_rows(
    rows: pd.DataFrame, source: Path, settings: ReadSettings, frame_times: FrameTimes | None = None
) -> pd.DataFrame:
    """Rows of text, with their times read and their source named."""
    return with_lifecycle(read_times(rows, source, settings, frame_times).assign(source=str(source)))


def read_sheet(path: Path, settings: ReadSettings, lacks: Lacks) -> Sheet:
    """The table in a workbook, or else in a text file."""
    if ending_of(path) in (".xlsx", ".xlsm"):
        return read_workbook(path, settings.sheet, lacks)
    return read_text_table(path, settings.encoding, lacks)
