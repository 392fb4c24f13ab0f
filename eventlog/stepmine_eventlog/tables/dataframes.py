"""Reading a log from a DataFrame, by the same rules as from a file."""

from functools import partial
from pathlib import Path

import pandas as pd

from stepmine_eventlog.read import log_of
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import EventLog
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.sheets import no_header, sheet_of, top_rows
from stepmine_eventlog.tables.step_tables import lacks, step_table

FRAME = Path("DataFrame")
"""What messages call it. They count its rows as in a spreadsheet, with the header as row 1."""


def read_frame(frame: pd.DataFrame, settings: ReadSettings = ReadSettings()) -> EventLog:
    """Read a table with stepmine's columns or pm4py's.

    >>> read_frame(pd.DataFrame({"case:concept:name": [7, 7], "concept:name": ["Wet", "Dry"]})).traces()
    {'7': ('Wet', 'Dry')}
    """
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    cells = frame.astype(str).where(frame.notna(), "").to_numpy(object).tolist()
    header, lacking = [str(name) for name in frame.columns], partial(lacks, settings=settings)
    if lacking(top_rows([header])[0]):
        raise no_header(FRAME, [header], lacking)
    sheet = sheet_of([header, *cells], RowFaults(FRAME), lacking, separator="")
    return log_of(step_table(sheet, settings), settings)
