"""From the rows that a reader found to steps in order."""

import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from stepmine_eventlog.names import one_spelling, step_key, writable
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import ATTRIBUTES, IGNORE, OTHER, CaseColumns, EventLog
from stepmine_eventlog.tables.lifecycle import join_lifecycles
from stepmine_eventlog.tables.row_locations import place_of, refuse_row
from stepmine_eventlog.tables.times import (
    date_orders,
    has_dates,
    read_clock,
    read_numbers,
    refuse_first,
    refuse_serial_dates,
)
from stepmine_eventlog.tables.values import one_a_case, steps_back
from stepmine_eventlog.video_names import case_names

logger = logging.getLogger(__name__)

FrameTimes = Callable[[str], np.ndarray]
"""Gives the time in seconds of each frame of a video, named as the labels name it."""

_EDGES = ("start", "end")
_SECONDS = "a time. Write seconds as 65.5, 1:05.5 or 00:01:05.500"
_COLUMNS = (
    *("case_id", "activity", "start_s", "end_s", "confidence", "video", "person", "resource"),
    *("start_time", "end_time", "station", "sha256", "reviewed", "decisions", "source", "row"),
)


def read_times(
    rows: pd.DataFrame, source: Path, settings: ReadSettings, frame_times: FrameTimes | None
) -> pd.DataFrame:
    """Turn a file's columns of text into `start_s`, `end_s`, clock times, and `order` to sort by.

    A cell that was empty stays NaN.
    """
    place = place_of(source)
    rows = rows.set_axis(rows["row"].to_numpy())
    if "confidence" in rows:
        rows["confidence"] = read_numbers(
            rows["confidence"], place, "a confidence. Write a number from 0 to 1", ""
        )
    dated = {edge: rows[edge] for edge in _EDGES if edge in rows and has_dates(rows[edge])}
    unitless = [edge for edge in _EDGES if f"{edge}_s" not in rows and edge in rows and edge not in dated]
    for edge in _EDGES:
        if edge in unitless:
            refuse_serial_dates(rows[edge], place)
            rows[f"{edge}_s"] = rows[edge]
        if f"{edge}_s" in rows:
            rows[f"{edge}_s"] = read_numbers(rows[f"{edge}_s"], place, _SECONDS)
        elif f"{edge}_ms" in rows:
            rows[f"{edge}_s"] = (
                read_numbers(rows[f"{edge}_ms"], place, "a number of milliseconds", "ms") / 1000
            )
        elif f"{edge}_frame" in rows:
            frames = read_numbers(rows[f"{edge}_frame"], place, "a frame number", "frames")
            complaint = '"{}" is not a frame number. Frames are whole numbers from 0.'
            refuse_first((frames < 0) | (frames % 1 > 0), rows[f"{edge}_frame"], place, complaint)
            rows[f"{edge}_s"] = _frame_seconds(frames, rows, settings, frame_times)
            rows["order"] = rows["order"].fillna(frames) if "order" in rows else frames
        else:
            rows[f"{edge}_s"] = np.nan
    seconds = rows["start_s"].fillna(rows["end_s"])
    if seconds.notna().any() or "order" not in rows:
        rows["order"] = seconds
    if unitless:
        _refuse_midnight(rows, rows[unitless[0]], place)
    if dated:
        _read_clocks(rows, dated, place, settings)
    return rows.reset_index(drop=True)


def _refuse_midnight(rows: pd.DataFrame, cells: pd.Series, place: str) -> None:
    """Times of day that pass midnight would put a case's last steps first."""
    if "case_id" not in rows or not cells.head(100).str.contains(":").any():
        return
    with_seconds = (cells.str.count(":") > 1).any() or cells.str.contains("[mM]").any()
    hours = rows["order"] / (3600 if with_seconds else 60)
    gaps = hours.sort_values().groupby(rows["case_id"]).diff().reindex(rows.index)
    if hours.max() < 24 and (with_seconds or steps_back(hours, rows["case_id"]).any()):
        complaint = '"{}" may be the evening before its case\'s other steps. Add a column `date`.'
        refuse_first(gaps > 12, cells, place, complaint)


def _read_clocks(rows: pd.DataFrame, dated: dict[str, pd.Series], place: str, settings: ReadSettings) -> None:
    cases = pd.factorize(rows["case_id" if "case_id" in rows else "video"])[0]
    readings = []
    for day_first in date_orders(pd.concat(dated.values()), place, settings):
        read = {edge: read_clock(cells, place, day_first, settings) for edge, cells in dated.items()}
        start, end = read[next(iter(read))], read[next(reversed(read))]
        clock = pd.DataFrame({"start_time": start.fillna(end), "end_time": end.fillna(start)})
        origin = clock["start_time"].groupby(cases).transform("min")
        for edge in _EDGES:
            seconds = (clock[f"{edge}_time"] - origin).dt.total_seconds()
            clock[f"{edge}_s"] = rows[f"{edge}_s"].where(rows["order"].notna(), seconds)
        readings.append(clock.assign(order=rows["order"].fillna(clock["start_s"])))
    first, last = readings[0], readings[-1]
    kept = list(first)
    if first is not last:
        cells = next(iter(dated.values()))
        doubt = 'dates such as "{}" can be read day first or month first'
        remedy = "Set read.date_order to day_first or month_first in the settings (--params)."
        ranks = [reading["order"].groupby(cases).rank(method="first").fillna(0) for reading in readings]
        refuse_first(
            ranks[0] != ranks[1], cells, place, f"{doubt}, which changes the order of steps. {remedy}"
        )
        differ = first["start_time"].notna() & (first["start_time"] != last["start_time"])
        logger.warning(
            "%s %s: %s. The order of steps is the same either way, so only the dates are left out. %s",
            *(place, differ.idxmax(), doubt.format(cells.iloc[differ.argmax()]), remedy),
        )
        kept = [
            "order",
            *(["start_s", "end_s"] if first.filter(like="_s").equals(last.filter(like="_s")) else []),
        ]
    for column in kept:
        rows[column] = first[column]


def _frame_seconds(
    frames: pd.Series, rows: pd.DataFrame, settings: ReadSettings, frame_times: FrameTimes | None
) -> np.ndarray:
    numbers = frames.to_numpy()
    if settings.fps:
        return numbers / settings.fps
    seconds = np.full(len(numbers), np.nan)
    if frame_times is not None:
        for video, at in rows.groupby("video" if "video" in rows else "case_id", sort=False).indices.items():
            if video and len(times := frame_times(video)):
                # Frames past the last go on at its rate, so that a later check can say by how much.
                beyond = np.maximum(numbers[at] - (len(times) - 1), 0) * np.diff(times[-2:]).sum()
                seconds[at] = np.interp(numbers[at], np.arange(len(times)), times) + beyond
    return seconds


def assemble(rows: pd.DataFrame) -> EventLog:
    """Put timed rows, which know their `source`, in order. A row with no activity is an empty case."""
    by_video = "case_id" not in rows
    key = rows["video" if by_video else "case_id"]
    if "station" in rows:
        rows["station"] = _as_most_often_typed(rows["station"])
    if by_video:
        rows["case_id"] = key.map(case_names(key.unique()))
        if "station" in rows and (at_station := rows["station"] != "").any():
            rows.loc[at_station, "case_id"] += " @ " + rows["station"][at_station]
    first: dict[str, str] = {}  # An accent may be typed as one character or as two.
    typed = rows["case_id"].unique()
    same = {case: first.setdefault(normalize("NFC", case), writable(case)) for case in typed}
    rows["case_id"] = rows["case_id"].map(same)
    refuse_row(rows, key == "", f"the {'video' if by_video else 'case'} is empty. Fill it in on every row.")
    spelling = one_spelling(rows["activity"].tolist())
    rows["activity"] = rows["activity"].map(spelling)
    codes, cases = pd.factorize(rows["case_id"])
    rows["case"] = codes
    case_columns = _case_columns(rows, cases.tolist())
    nameless = rows["activity"] == ""
    if nameless.any():
        alone = np.bincount(codes)[codes] == 1
        # A case without steps has no value where only steps have one.
        of_steps = [name for name in rows if name.startswith(OTHER) and _own(name) not in case_columns]
        filled = (rows[of_steps] != "").any(axis=1) | rows.filter(["order", "confidence"]).notna().any(axis=1)
        wrong = nameless & (filled | ~alone)
        refuse_row(rows, wrong, "the activity is empty. Name the step, or remove the row.")
        rows = rows[~nameless]
    rows = rows[[name for name in rows if not name.startswith(OTHER)]]
    timed = rows["order"].notna()
    if not timed.all():
        wrong = ~timed & timed.groupby(rows["case"]).transform("any") & ~is_ignore(rows["activity"])
        complaint = '"{activity}" has no time, though other steps of "{case_id}" have. Fill it in.'
        refuse_row(rows, wrong, complaint)
    rows = _in_order(rows)
    if "lifecycle" in rows:
        rows = join_lifecycles(rows)
    return EventLog(
        rows[[column for column in _COLUMNS if column in rows]], tuple(cases.tolist()), case_columns
    )


def _as_most_often_typed(names: pd.Series) -> pd.Series:
    chosen: dict[str, str] = {}
    common = Counter(names.tolist()).most_common()
    return names.map({name: chosen.setdefault(step_key(name), name) for name, _ in common})


def _own(name: str) -> str:
    return name.removeprefix(OTHER).removeprefix("case:")


def _case_columns(rows: pd.DataFrame, cases: list[str]) -> CaseColumns:
    """The attributes of traces, and the other columns in which no case has two values."""
    columns: dict[str, dict[str, str]] = {}
    for name in rows:
        if name.startswith(OTHER) and (values := one_a_case(rows[name], rows["case"].to_numpy())):
            columns.setdefault(_own(name), {cases[number]: value for number, value in values.items()})
    if ATTRIBUTES in rows:
        firsts = rows.drop_duplicates("case")
        for case, attributes in zip(firsts["case_id"].tolist(), firsts[ATTRIBUTES].tolist(), strict=True):
            for name, value in (attributes or {}).items():
                columns.setdefault(name, {})[case] = value
    return columns


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.take(np.lexsort((rows["order"].to_numpy(), rows["case"].to_numpy()))).reset_index(drop=True)


def is_ignore(activities: pd.Series) -> pd.Series:
    """Which rows mark time to leave out."""
    return activities.isin([name for name in activities.unique() if step_key(name) == IGNORE])
