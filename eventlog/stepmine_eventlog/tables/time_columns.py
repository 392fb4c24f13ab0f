"""Which columns of a table give its times. Each is graded by its name and its values, and the best count."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from rapidfuzz.distance import Prefix

from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import EDGES, bare, is_given, is_loose, unit_in
from stepmine_eventlog.tables.dates import DAY_S, NEXT_DAY, date_orders, number_as_date, read_clock
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.sheets import Column, Sheet
from stepmine_eventlog.tables.times import parse_times
from stepmine_eventlog.tables.values import MIDNIGHT, SAMPLE, Shape, one_a_case, shape_of, without_blanks

_DAYS = {"start_date": "start", "end_date": "end", "date": "time"}
_MEANT_AS_TIME = re.compile(r"^\W*\d|\d:\d")


class Grade(IntEnum):
    """How surely a column holds the steps' times."""

    WEAK = 0
    """It may as well hold counts, places or flags, or it has only dates."""
    LIKELY = 1
    STATED = 2
    """Its name gives an edge and a unit, as `start_s` does."""
    SET = 3
    """The settings name it."""


class TimeColumn(NamedTuple):
    """A column that may hold times."""

    edge: str
    """`start`, `end` or `time`."""
    name: str
    cells: pd.Series
    shape: Shape
    unit: str = ""
    """Empty if neither its name nor the settings give one."""
    grade: Grade = Grade.WEAK
    is_loose: bool = True
    """Whether its name often heads something else."""
    day: str = ""
    """The column whose dates are joined to its times of day."""

    @property
    def is_dated(self) -> bool:
        return self.shape in ("clock", "date")

    def seconds(self, settings: ReadSettings, most: int | None = None) -> pd.Series:
        """Its times as numbers to compare; NaN where they cannot be read."""
        cells = self.cells.iloc[:most]
        if not self.is_dated:
            return parse_times(cells, self.unit or "s")
        order = next(iter(date_orders(cells, settings.date_order)), None)
        clock = read_clock(cells, order, settings.time_zone, RowFaults(Path(), lenient=True))
        return (clock - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


Edges = dict[str, TimeColumn]
"""A `start`, an `end`, or both. A single time is an end."""


def time_columns(
    sheet: Sheet, found: Mapping[str, list[Column]], labels: bool, settings: ReadSettings
) -> list[TimeColumn]:
    """Every column whose name says that it may hold times, unless its values say otherwise.

    The times of `labels` count from their video's start, whatever day that was.
    """
    columns = list(_named(sheet, found, settings))
    if not labels:
        columns = _with_dates(columns, sheet, found)
    numbers = {one.edge: one for one in columns if not one.is_dated}
    pair = [numbers[edge] for edge in EDGES] if numbers.keys() >= set(EDGES) else []
    in_earnest = bool(pair) and (labels or any((one.seconds(settings, SAMPLE) % 1 > 0).any() for one in pair))

    def grade(one: TimeColumn) -> Grade:
        if is_given(one.name, settings) and one.shape != "date":
            return Grade.SET
        if (
            one.edge != "time"
            and not one.is_dated
            and (unit_in(one.name) or (labels and pair and not one.is_loose))
        ):
            return Grade.STATED
        if one.shape == "number":
            return Grade(in_earnest or not one.is_loose)
        if one.shape in ("flag", "text"):
            return Grade(not one.is_loose and bool(pair or not _is_edge_word(one.name)))
        return Grade(one.shape != "date")

    return [one._replace(grade=grade(one)) for one in columns]


def _is_edge_word(name: str) -> bool:
    return bare(name) in ("start", "begin", "end")


def _named(sheet: Sheet, found: Mapping[str, list[Column]], settings: ReadSettings) -> Iterator[TimeColumn]:
    # Datavyu writes an ordinal, an onset and an offset, and counts milliseconds.
    has_ordinal = any(bare(column.name).endswith("ordinal") for column in sheet.columns)
    for role, columns in found.items():
        edge, _, unit = role.partition("_")
        for name, cells in columns if role in _DAYS or edge in _DAYS.values() else ():
            cells = as_dates(cells) if edge == "time" or not unit_in(name) else without_blanks(cells)
            one = TimeColumn(
                _DAYS.get(role, edge), name, cells, shape_of(cells), unit, is_loose=is_loose(name, settings)
            )
            if (
                one.shape == "number"
                and not unit
                and has_ordinal
                and bare(name).endswith(("onset", "offset"))
            ):
                one = one._replace(unit="ms")
            is_word = one.shape in ("flag", "text") and (one.is_loose or _is_edge_word(name))
            if (
                is_word
                and not is_given(name, settings)
                and not _MEANT_AS_TIME.search(cells[cells != ""].iloc[0])
            ):
                continue
            if one.is_dated or (one.shape != "empty" and role not in _DAYS):
                yield one


def as_dates(cells: pd.Series) -> pd.Series:
    """With dates that are written as numbers in ISO 8601, if at least half of the first cells are such."""
    cells = without_blanks(cells)
    sample = cells[cells != ""].head(SAMPLE).tolist()
    if not sample or 2 * sum(number_as_date(text) != text for text in sample) < len(sample):
        return cells
    return cells.map({text: number_as_date(text) for text in cells.unique()}).astype(object)


def unnamed_columns(sheet: Sheet, found: Mapping[str, list[Column]]) -> list[TimeColumn]:
    """The columns whose names say nothing about times, with the shape of their values."""
    named = {column.name for role, columns in found.items() if role not in _DAYS for column in columns}
    others = [(name, without_blanks(cells)) for name, cells in sheet.columns if name not in named]
    return [TimeColumn("time", name, cells, shape_of(cells)) for name, cells in others]


def _with_dates(
    columns: list[TimeColumn], sheet: Sheet, found: Mapping[str, list[Column]]
) -> list[TimeColumn]:
    """Each time of day joined to its date: the one named for it, or one with a name like its own."""
    of_day = [
        one
        for one in columns
        if one.shape == "stopwatch" and (unit_in(one.name) or one.unit) in ("", "hh:mm")
    ]
    if not of_day:
        return columns
    named = {one.edge: one for one in reversed(columns) if one.shape == "date"}
    others = [one._replace(cells=as_dates(one.cells)) for one in unnamed_columns(sheet, found)]
    others = [one for one in others if shape_of(one.cells) == "date"]
    joined: dict[str, TimeColumn] = {}
    starts: dict[str, pd.Series] = {}
    for one in sorted(of_day, key=lambda one: one.edge != "start"):

        def shared(other: TimeColumn, name: str = bare(one.name)) -> int:
            return Prefix.similarity(name, bare(other.name))

        alike = max(
            (day for day in others if 2 * shared(day) >= len(bare(one.name))), key=shared, default=None
        )
        if not (day := named.get(one.edge) or alike or named.get("time") or named.get("start")):
            continue
        dates, hours = day.cells.str.removesuffix(MIDNIGHT), parse_times(one.cells, "hh:mm")
        cells = (dates + " " + one.cells).mask((dates == "") & (hours == 0), "")
        if (
            day.name in starts
        ):  # With one date for both, an end in the morning follows a start in the evening.
            cells = cells.mask(starts[day.name] - hours > DAY_S / 2, cells + NEXT_DAY)
        cells = cells.mask(one.cells == "", dates if day.edge == one.edge else "")
        starts |= {day.name: hours} if one.edge == "start" else {}
        joined[one.name] = one._replace(
            cells=cells.astype(object).rename(one.name), shape="clock", day=day.name
        )
    return [joined.get(one.name, one) for one in columns]


def best_edges(columns: Sequence[TimeColumn], cases: pd.Series, settings: ReadSettings) -> Edges:
    """The start and the end among columns that all have dates, or all have none.

    A single time stands in for an edge that is missing, has a lower grade, or only varies from case to case.
    """
    ranked = sorted(columns, key=lambda one: -one.grade)
    best = {one.edge: one for one in reversed(ranked)}
    if (time := best.get("time")) and time.grade > Grade.WEAK:
        codes = pd.factorize(cases)[0]
        varies = len(best) > 1 and one_a_case(time.cells, codes) is None
        best = {
            edge: one
            for edge, one in best.items()
            if one.grade >= time.grade
            and (one.grade > Grade.LIKELY or not varies or one_a_case(one.cells, codes) is None)
        }
    for edges in (("start", "end"), ("time", "end"), ("start", "time")):
        if best.keys() >= set(edges) and _are_a_pair(best[edges[0]], best[edges[1]], settings):
            return {"start": best[edges[0]], "end": best[edges[1]]}
    one = max(
        (best[edge] for edge in ("start", "time", "end") if edge in best),
        key=lambda one: one.grade,
        default=None,
    )
    return {"start" if one.edge == "start" else "end": one} if one else {}


def _are_a_pair(start: TimeColumn, end: TimeColumn, settings: ReadSettings) -> bool:
    """Two columns that are clearly a start and an end are. Any others must give most steps a length."""
    if single := next((one for one in (start, end) if one.edge == "time"), None):
        if single.is_loose or single.shape == "date":
            return False
    elif start.is_loose == end.is_loose and (min(start.grade, end.grade) > Grade.WEAK or not start.is_loose):
        return True
    lengths = (end.seconds(settings, SAMPLE) - start.seconds(settings, SAMPLE)).dropna()
    return lengths.empty or 2 * (lengths >= 0).sum() > len(lengths)
