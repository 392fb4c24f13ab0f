"""Writing logs and tables. A file appears whole or not at all."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.formats.xes import iso_times, write_xes
from stepmine_eventlog.read import ending_of
from stepmine_eventlog.table import BLURS, EventLog
from stepmine_eventlog.tables.formulas import shield

_ROWS_AT_ONCE = 100_000
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
"""Every separator, as a spreadsheet goes by its language and not by the file."""


def write_log(log: EventLog, path: Path) -> None:
    """Write CSV or XES, by the file's ending. In CSV a case without steps is a row with no activity."""
    if ending_of(path) not in (".csv", ".tsv", ".xes"):
        raise InputError(
            f"{path}: logs are written as .csv, .tsv, .xes or .xes.gz. Use one of these endings."
        )
    if ending_of(path) == ".xes":
        with _text_file(path) as file:
            write_xes(log, file)
        return
    events = log.events.drop(columns=["source", "row", *BLURS], errors="ignore")
    if len(events) and events[["start_s", "end_s"]].isna().all(axis=None):
        events = events.drop(columns=["start_s", "end_s"])
    position = pd.Series(range(len(log.cases)), index=log.cases)
    empty = position.index.difference(events["case_id"].unique())
    if len(empty):
        events = pd.concat([events, pd.DataFrame({"case_id": empty})], ignore_index=True)
        events = events.sort_values("case_id", key=lambda cases: cases.map(position), kind="stable")
    write_table(events, path)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV in which text stays text in a spreadsheet, and clock times are ISO 8601."""
    separator = "\t" if ending_of(path) == ".tsv" else ","
    with _text_file(path) as file:
        file.write(separator.join(_cell(str(name)) for name in frame) + "\n")
        for at in range(0, len(frame), _ROWS_AT_ONCE):
            columns = [_cells(column) for _, column in frame.iloc[at : at + _ROWS_AT_ONCE].items()]
            file.writelines((separator.join(row) or '""') + "\n" for row in zip(*columns, strict=True))


def _cells(column: pd.Series) -> list[str]:
    if pd.api.types.is_datetime64_any_dtype(column):
        return iso_times(column).tolist()
    if pd.api.types.is_numeric_dtype(column):
        return np.where(column.isna(), "", column.astype(str).to_numpy(object)).tolist()
    values = column.astype(object).where(column.notna(), "").tolist()
    written = {text: _cell(text) for text in set(values) if isinstance(text, str)}
    return [written[value] if isinstance(value, str) else _quoted(str(value)) for value in values]


def _cell(text: str) -> str:
    return _quoted(shield(text))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


@contextmanager
def _text_file(path: Path) -> Iterator[IO[str]]:
    with whole_file(path) as draft, draft.open("wb") as raw:
        # No name and no date in a gzip header, so that the same log gives the same bytes.
        packed = gzip.GzipFile("", "wb", 6, raw, mtime=0) if path.suffix.lower() == ".gz" else raw
        with io.TextIOWrapper(packed, encoding="utf-8", errors="replace", newline="") as file:
            yield file
