"""From a table's text to the times of its rows, by its schema."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import BLURS, TableReading
from stepmine_eventlog.tables.columns import EDGES
from stepmine_eventlog.tables.dates import clock_blur, read_clock
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.schema import TableSchema
from stepmine_eventlog.tables.times import SECONDS_IN, read_numbers, without_thousands
from stepmine_eventlog.tables.values import without_blanks

T = TypeVar("T")

FrameTimes = Callable[[str], np.ndarray]
"""Gives the time in seconds of each frame of a video, named as the labels name it."""

_EXPECTED = {
    "s": "a time. Write seconds as 65.5, 1:05.5 or 00:01:05.500",
    "ms": "a number of milliseconds",
    "frame": "a frame number",
}


@dataclass(frozen=True)
class TextTable:
    """One file's rows by their numbers, as text and without the times, which the schema holds."""

    rows: pd.DataFrame
    schema: TableSchema
    faults: RowFaults

    def reading(self) -> TableReading:
        return TableReading(str(self.faults.source), str(self.schema), self.faults.passed_over())


def read_times(table: TextTable, settings: ReadSettings, frame_times: FrameTimes | None) -> pd.DataFrame:
    """The rows with `start_s`, `end_s`, any clock times and `BLURS`, and `order` to sort by.

    A cell that was empty stays NaN.
    """
    schema, faults, at = table.schema, table.faults, table.rows.index
    rows = table.rows.assign(start_s=np.nan, end_s=np.nan, order=np.nan).set_axis(table.rows["row"].array)

    def own(cells: pd.Series) -> pd.Series:
        return cells.iloc[at].set_axis(rows.index)

    if "confidence" in rows:
        expected = "a confidence. Write a number from 0 to 1"
        rows["confidence"] = read_numbers(without_blanks(rows["confidence"]), "frame", expected, faults)
    blurs: dict[str, np.ndarray] = {}
    for edge, column in schema.offsets.items():
        cells = own(column.cells)
        if schema.decimal_mark and settings.decimal_mark:
            cells = without_thousands(cells, schema.decimal_mark)
        numbers = read_numbers(cells, column.unit, _EXPECTED.get(column.unit, "a time"), faults)
        rows[f"{edge}_s"] = numbers
        if column.unit == "frame":
            complaint = "{} is not a frame number. Frames are whole numbers from 0."
            faults.refuse((numbers < 0) | (numbers % 1 > 0), cells, complaint)
            rows[f"{edge}_s"] = _frame_seconds(numbers.to_numpy(), rows, settings, frame_times)
            rows["order"] = rows["order"].fillna(numbers)
    if (seconds := rows["start_s"].fillna(rows["end_s"])).notna().any():
        rows["order"] = seconds
        blurs = dict.fromkeys(schema.offsets, np.full(len(rows), _offset_blur(rows, schema)))
    if schema.clock:
        clock = {edge: own(column.cells) for edge, column in schema.clock.items()}
        blurs = _read_clocks(rows, clock, blurs, table)
    for edge in EDGES if len(blurs) == 2 else ():  # An empty start or end may be at any time.
        blurs[edge] = np.where(rows[f"{edge}_s"].isna() & rows["order"].notna(), np.inf, blurs[edge])
    if any(blur.any() for blur in blurs.values()):
        rows[BLURS[0]], rows[BLURS[1]] = _both(blurs)
    return rows.reset_index(drop=True).assign(source=str(faults.source))


def _both(edges: dict[str, T]) -> tuple[T, T]:
    """The start and the end, of which either stands in for the other."""
    values = list(edges.values())
    return values[0], values[-1]


def _offset_blur(rows: pd.DataFrame, schema: TableSchema) -> float:
    """Whole minutes or hours say nothing of the seconds. Seconds count as exact."""
    unit_s = min(SECONDS_IN.get(column.unit, 1) for column in schema.offsets.values())
    times = rows[["start_s", "end_s"]]
    return next((step for step in (3600, 60) if step <= unit_s and not (times % step > 0).any(axis=None)), 0)


def _read_clocks(
    rows: pd.DataFrame, cells: dict[str, pd.Series], blurs: dict[str, np.ndarray], table: TextTable
) -> dict[str, np.ndarray]:
    """Add the clock times, and seconds from the case's first step to the rows that have none of their own."""
    schema, cases = table.schema, pd.factorize(rows["case_id" if "case_id" in rows else "video"])[0]
    read = {
        edge: read_clock(own, schema.date_order, schema.time_zone, table.faults)
        for edge, own in cells.items()
    }
    every = clock_blur(pd.concat(cells.values()), pd.concat(read.values()), np.tile(cases, len(read)))
    coarse = dict(zip(read, np.split(every, len(read)), strict=True))
    start, end = _both(read)
    if "end" in coarse:  # An end that is only a date lies after a start on that day.
        end = end.mask((start - end).dt.total_seconds().between(0, coarse["end"], "neither"), start)
    clock = {"start": start.fillna(end), "end": end.fillna(start)}
    origin, is_timed = clock["start"].groupby(cases).transform("min"), rows["order"].notna()
    rows["order"] = rows["order"].fillna((clock["start"] - origin).dt.total_seconds())
    if schema.dates_give == "order":
        return blurs
    for edge, times in zip(EDGES, (start, end), strict=True):
        rows[f"{edge}_s"] = rows[f"{edge}_s"].where(is_timed, (times - origin).dt.total_seconds())
        if schema.dates_give == "clock":
            rows[f"{edge}_time"] = clock[edge]
    return blurs or coarse


def _frame_seconds(
    frames: np.ndarray, rows: pd.DataFrame, settings: ReadSettings, frame_times: FrameTimes | None
) -> np.ndarray:
    if settings.fps:
        return frames / settings.fps
    seconds = np.full(len(frames), np.nan)
    if frame_times is not None:
        for video, at in rows.groupby("video" if "video" in rows else "case_id", sort=False).indices.items():
            if video and len(times := frame_times(video)):
                # Frames past the last go on at its rate, so that a later check can say by how much.
                beyond = np.maximum(frames[at] - (len(times) - 1), 0) * np.diff(times[-2:]).sum()
                seconds[at] = np.interp(frames[at], np.arange(len(times)), times) + beyond
    return seconds
