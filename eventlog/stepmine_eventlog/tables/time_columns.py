"""Which columns of a table give its times. A column counts only if its name and its values both fit."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import bare, is_given, is_loose
from stepmine_eventlog.tables.sheets import Column, Sheet
from stepmine_eventlog.tables.times import (
    SAMPLE,
    as_dates,
    date_orders,
    read_clock,
    refuse_serial_dates,
    rough_seconds,
)
from stepmine_eventlog.tables.values import MIDNIGHT, Shape, one_a_case, shape_of, steps_back

logger = logging.getLogger(__name__)

_ROLES = {
    "start": ("start_s", "start_ms", "start_frame", "start", "start_date"),
    "end": ("end_s", "end_ms", "end_frame", "end", "end_date"),
    "time": ("time", "time_ms", "date"),
}
_DAYS = ("start_date", "end_date", "date")
_EDGE_WORDS = ("start", "begin", "end")
_DATED = ("clock", "date")
_MEANT_AS_TIME = re.compile(r"^\W*\d|\d:\d")


class TimeColumn(NamedTuple):
    """A column whose name says that it may hold times."""

    edge: str
    """`start`, `end` or `time`."""
    unit: str
    """`_s`, `_ms` or `_frame`; empty if the name gives none."""
    name: str
    cells: pd.Series
    shape: Shape
    loose: bool
    """Whether the name often heads something else, such as places or counts."""
    made_of: tuple[str, ...]
    """The names of the table's columns that it stands for."""


Edges = dict[str, TimeColumn]
"""A `start`, an `end`, or both."""


class TimeColumns:
    """Chooses among one table's columns. `cases` gives each row's case; in labels that is its video."""

    def __init__(self, sheet: Sheet, cases: pd.Series, labels: bool, settings: ReadSettings) -> None:
        self.sheet, self.cases, self.labels, self.settings = sheet, cases, labels, settings

    def choose(self, found: Mapping[str, list[Column]], others: Sequence[Column]) -> list[TimeColumn]:
        """The seconds and the clock times, each as a `start`, an `end` or both. One time is an end."""
        named = self._with_dates(found)
        fitting = [times for times in named if self._may_be_times(times)]
        seconds = self._edges([times for times in fitting if times.shape not in _DATED])
        clock = self._edges([times for times in fitting if times.shape in _DATED])
        if seconds and clock:
            seconds, clock = self._rivals(seconds, clock)
        if not clock:
            seconds = self._unless_counts(seconds)
        chosen = [times._replace(edge=edge) for edges in (seconds, clock) for edge, times in edges.items()]
        if seconds and not (first := next(iter(seconds.values()))).unit:
            days = [column for column in found.get("date", []) if not self.labels]
            rivals = [t for t in fitting if t.edge == "time" and first.loose and t.shape != "date"]
            self._refuse_another_order(rivals + [t for t in _unnamed(days) if t.shape == "number"], first)
        if not chosen:
            self._refuse_another_order(t for t in _unnamed(others) if t.shape == "clock" or _starts(t))
        for times in named:
            if times.shape != "empty" and times.name not in {n for one in chosen for n in one.made_of}:
                level = logging.DEBUG if chosen else logging.WARNING
                logger.log(level, '%s: the column "%s" is not read as times.', self.sheet.path, times.name)
        return chosen

    def _with_dates(self, found: Mapping[str, list[Column]]) -> list[TimeColumn]:
        """Every candidate, the best first. A time of day is joined to the column that holds its date."""
        days = {
            role: column
            for role in _DAYS
            for column in found.get(role, [])[:1]
            if shape_of(as_dates(column.cells)) == "date"
        }
        named = []
        for edge, roles in _ROLES.items():
            day = days.get(f"{edge}_date") or days.get("date") or days.get("start_date")
            for role in roles:
                unit = "" if role.endswith("date") else role.removeprefix(edge)
                for column in found.get(role, []):
                    cells, made_of = column.cells if unit else as_dates(column.cells), [column.name]
                    shape = shape_of(cells)
                    # The times of labels count from the video's start, whatever day it was.
                    of_day = shape == "stopwatch" and not unit and not self.labels
                    if of_day and not day:
                        self._refuse_lost_dates(found)
                    elif of_day and day:
                        dates = as_dates(day.cells).str.removesuffix(MIDNIGHT)
                        cells, shape = (dates + " " + cells).where(cells != "", "").astype(object), "clock"
                        made_of.append(day.name)
                    if shape in _DATED or not role.endswith("date"):
                        loose = is_loose(column, self.settings)
                        named.append(TimeColumn(edge, unit, column.name, cells, shape, loose, tuple(made_of)))
        return named

    def _refuse_lost_dates(self, found: Mapping[str, list[Column]]) -> None:
        for role in _DAYS:
            for column in found.get(role, []):
                refuse_serial_dates(column.cells, f"{self.sheet.path}, row")

    def _may_be_times(self, times: TimeColumn) -> bool:
        """A column that can only be meant as times counts, so that its faults are named."""
        if times.shape == "empty":
            return False
        given = is_given(Column(times.name, times.cells), self.settings)
        if given or not (times.loose or bare(times.name) in _EDGE_WORDS):
            return True
        first = times.cells[times.cells != ""].iloc[0]
        return times.shape not in ("text", "flag") or _MEANT_AS_TIME.search(first) is not None

    def _edges(self, columns: Sequence[TimeColumn]) -> Edges:
        """The start and the end among columns that are all seconds, or all clock times."""
        best = sorted(columns, key=lambda times: times.shape in ("flag", "text", "date"))
        edges = {times.edge: times for times in reversed(best)}
        if (time := edges.pop("time", None)) and not (len(edges) == 2 and self.labels):
            edges = {edge: times for edge, times in edges.items() if not self._gives_way(times, time)}
            if not edges:
                return {"end": time}
            if "start" not in edges:
                return edges | {"start": time} if self._precedes(time, edges["end"]) else {"end": time}
            if "end" not in edges and not time.loose and self._precedes(edges["start"], time):
                return edges | {"end": time}
        if len(edges) == 2 and edges["start"].loose != edges["end"].loose:
            start, end = edges["start"], edges["end"]
            if not self._precedes(start, end):
                return {"end": end} if start.loose else {"start": start}
        return {edge: edges[edge] for edge in ("start", "end") if edge in edges}

    def _gives_way(self, times: TimeColumn, time: TimeColumn) -> bool:
        """Whether a start or an end says less about the steps than a single time does."""
        if times.unit or time.loose or time.shape == "date":
            return False
        if times.shape in ("flag", "text", "date") or (times.loose and times.shape == "number"):
            return True
        cases = pd.factorize(self.cases)[0]
        return one_a_case(times.cells, cases) is not None and one_a_case(time.cells, cases) is None

    def _rivals(self, seconds: Edges, clock: Edges) -> tuple[Edges, Edges]:
        """Of seconds and clock times in one table, those that count."""
        first, stamp = next(iter(seconds.values())), next(iter(clock.values()))
        if stamp.shape == "date" and not first.loose and first.shape != "flag":
            if not first.unit and not self.labels:
                self._refuse_another_order([stamp], first)
            return seconds, clock if first.unit and stamp.edge != "time" else {}
        if first.unit and (
            first.edge == "start" or (first.unit == "_s" and bare(first.name).startswith("end"))
        ):
            return seconds, clock
        if len(seconds) == 2 and self.labels and first.shape != "text":
            return seconds, {}
        if len(seconds) == 2 and not first.loose and first.shape in ("number", "stopwatch"):
            self._refuse_another_order([stamp], first)
            return seconds, {}
        return {}, clock

    def _unless_counts(self, seconds: Edges) -> Edges:
        """Whole numbers under `from` and `to` may be places, so they must not change the order of a log."""
        columns = list(seconds.values())
        if len(columns) == 1 and bare(columns[0].name) in _EDGE_WORDS and columns[0].shape == "flag":
            self._refuse_another_order(columns)
        if not all(times.loose and times.shape in ("number", "flag") for times in columns):
            return seconds
        if len(columns) == 2 and (self.labels or any((self._rough(t) % 1 > 0).any() for t in columns)):
            return seconds
        if all(times.shape == "flag" for times in columns):
            return {}
        self._refuse_another_order(columns[:1])
        lasting = len(columns) == 2 and not (self._rough(columns[1]) < self._rough(columns[0])).any()
        return seconds if lasting else {}

    def _precedes(self, start: TimeColumn, end: TimeColumn) -> bool:
        lengths = (self._rough(end, SAMPLE) - self._rough(start, SAMPLE)).dropna()
        return "_frame" in (start.unit, end.unit) or 2 * (lengths >= 0).sum() >= len(lengths)

    def _refuse_another_order(self, rivals: Iterable[TimeColumn], chosen: TimeColumn | None = None) -> None:
        """Refuse columns that may be the times, if they contradict the order that would be used."""
        order = self._rough(chosen).sort_values(kind="stable").index if chosen else self.cases.index
        for rival in rivals:
            back = steps_back(self._rough(rival)[order], self.cases)
            if back.any():
                used = f'the column "{chosen.name}"' if chosen else "the order of the rows"
                raise InputError(
                    f'{self.sheet.path}, row {back.idxmax()}: the column "{rival.name}" may hold the steps\' '
                    f"times, and gives another order than {used}. Call the times `start` and `end` or "
                    "`timestamp`, and remove the columns that only look like them."
                )

    def _rough(self, times: TimeColumn, most: int | None = None) -> pd.Series:
        """Seconds to compare; NaN where they cannot be read."""
        cells = times.cells.iloc[:most]
        if times.shape not in _DATED:
            return rough_seconds(cells) / (1000 if times.unit == "_ms" else 1)
        try:
            clock = read_clock(cells, "", date_orders(cells, "", self.settings)[0], self.settings)
        except InputError:
            return pd.Series(float("nan"), cells.index)
        return (clock - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _unnamed(columns: Iterable[Column]) -> list[TimeColumn]:
    return [TimeColumn("time", "", name, cells, shape_of(cells), True, ()) for name, cells in columns]


def _starts(times: TimeColumn) -> bool:
    """Whether a column is a start in a unit that is not read, such as `Start (min)`."""
    begins = bare(times.name).startswith(("start", "begin", "timestamp"))
    return begins and times.shape in ("number", "stopwatch", "date")
