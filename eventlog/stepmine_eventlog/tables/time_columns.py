"""The columns of a table that may give its times, each graded by its name and its values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from rapidfuzz.distance import Prefix

from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import EDGES, bare, is_given, is_loose, is_time, unit_in
from stepmine_eventlog.tables.dates import DAY_S, NEXT_DAY, as_dates, date_orders, read_clock
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.sheets import Column, Sheet
from stepmine_eventlog.tables.times import SAMPLE, parse_times
from stepmine_eventlog.tables.values import MIDNIGHT, Shape, one_a_case, shape_of, without_blanks

_MEANT_AS_TIME = re.compile(r"^\W*\d|\d:\d")


class Grade(IntEnum):
    """How surely a column holds the steps' times."""

    WEAK = 0
    """It may as well hold counts, places or flags, or it has only dates or one time for each case."""
    LIKELY = 1
    STATED = 2
    """Its name gives an edge and a unit, as `start_s` does."""
    SET = 3
    """The settings name it."""


class TimeColumn(NamedTuple):
    """A column that may hold times."""

    edge: str
    """`start`, `end` or `time`; empty if its name says nothing about times."""
    name: str
    cells: pd.Series
    shape: Shape
    unit: str = ""
    """Empty if neither its name nor the settings give one."""
    is_loose: bool = True
    """Whether its name often heads something else."""
    grade: Grade = Grade.WEAK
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


class TimeColumns:
    """One table's candidates. The times of `labels` count from their video's start, whatever day that was."""

    def __init__(
        self,
        sheet: Sheet,
        found: Mapping[str, list[Column]],
        cases: pd.Series,
        labels: bool,
        settings: ReadSettings,
    ) -> None:
        self._sheet, self._found, self._labels, self._settings = sheet, found, labels, settings
        named = list(self._named())
        named = named if labels else self._with_dates(named)
        self.named = [one._replace(grade=self._grade(one, named, cases)) for one in named]

    def _named(self) -> Iterator[TimeColumn]:
        # Datavyu writes an ordinal, an onset and an offset, and counts milliseconds.
        has_ordinal = any(bare(column.name).endswith("ordinal") for column in self._sheet.columns)
        for role in filter(is_time, self._found):
            edge, _, unit = ("time_date" if role == "date" else role).partition("_")
            for name, cells in self._found[role]:
                cells = without_blanks(cells)
                cells = as_dates(cells) if edge == "time" or not unit_in(name) else cells
                one = TimeColumn(edge, name, cells, shape_of(cells), unit, is_loose(name, self._settings))
                if (
                    not unit_in(name)
                    and unit not in ("s", "h")
                    and (one.shape == "stopwatch") != (unit == "hh:mm")
                ):
                    one = one._replace(unit="")  # The settings' unit is meant for another table.
                if has_ordinal and one.shape == "number" and bare(name).endswith(("onset", "offset")):
                    one = one._replace(unit=unit or "ms")
                if one.shape in ("flag", "text") and (one.is_loose or bare(name) in (*EDGES, "begin")):
                    fits = is_given(name, self._settings) or bool(
                        _MEANT_AS_TIME.search(next(filter(None, cells)))
                    )
                else:
                    fits = one.is_dated or (one.shape != "empty" and unit != "date")
                if fits:
                    yield one

    def unnamed(self) -> list[TimeColumn]:
        """The columns that have no role, and `date` or `day` where that holds none."""
        taken = [one.name for role, own in self._found.items() if not role.endswith("date") for one in own]
        left_out = set(map(bare, (*taken, *self._settings.ignore_columns)))
        others = [
            (name, without_blanks(cells)) for name, cells in self._sheet.columns if bare(name) not in left_out
        ]
        return [TimeColumn("", name, cells, shape_of(cells)) for name, cells in others]

    def _with_dates(self, named: list[TimeColumn]) -> list[TimeColumn]:
        """Each time of day joined to its date: the one named for it, or one with a name like its own."""
        days = {one.edge: one for one in reversed(named) if one.shape == "date"}
        starts: dict[str, pd.Series] = {}

        def dated(one: TimeColumn) -> TimeColumn:
            if one.shape != "stopwatch" or (unit_in(one.name) or one.unit) not in ("", "hh:mm"):
                return one
            others = [other._replace(cells=as_dates(other.cells)) for other in self.unnamed()]
            shared = {
                other.name: Prefix.normalized_similarity(bare(one.name), bare(other.name)) for other in others
            }
            alike = [
                other for other in others if shared[other.name] >= 0.5 and shape_of(other.cells) == "date"
            ]
            likest = max(alike, key=lambda other: shared[other.name], default=None)
            if not (day := days.get(one.edge) or likest or days.get("time") or days.get("start")):
                return one
            dates, of_day_s = day.cells.str.removesuffix(MIDNIGHT), parse_times(one.cells, "hh:mm")
            cells = (dates + " " + one.cells).mask((dates == "") & (of_day_s == 0), "")
            if one.edge == "start":
                starts[day.name] = of_day_s
            elif day.name in starts:  # With one date for both, an end in the morning follows the evening.
                cells = cells.mask(starts[day.name] - of_day_s > DAY_S / 2, cells + NEXT_DAY)
            cells = cells.mask(one.cells == "", dates if day.edge == one.edge else "")
            return one._replace(cells=cells.astype(object).rename(one.name), shape="clock", day=day.name)

        return list(map(dated, named))

    def _grade(self, one: TimeColumn, named: Sequence[TimeColumn], cases: pd.Series) -> Grade:
        numbers = [other for other in named if other.edge in EDGES and not other.is_dated]
        is_paired = one.edge in EDGES and not one.is_dated and len({other.edge for other in numbers}) == 2
        if one.shape == "date":
            return Grade.WEAK
        if is_given(one.name, self._settings):
            return Grade.SET
        if one.edge in EDGES and not one.is_dated and unit_in(one.name):
            return Grade.STATED
        if one.shape in ("flag", "text"):
            return Grade(not one.is_loose and (is_paired or bare(one.name) not in (*EDGES, "begin")))
        if one.shape == "number" and one.is_loose:
            fractions = (other.seconds(self._settings, SAMPLE) % 1 > 0 for other in numbers)
            return Grade(is_paired and (self._labels or any(map(any, fractions))))
        singles = [other for other in named if other.edge == "time" != one.edge and not other.is_loose]
        codes = pd.factorize(cases if singles else cases[:0])[0]
        varies = any(one_a_case(other.cells, codes) is None for other in singles)
        return Grade(not varies or one_a_case(one.cells, codes) is None)

    def best(self, *, dated: bool | None = None) -> Edges:
        """The start and the end, or else the one time, that rank highest. With `dated`, only of that kind."""
        columns = [one for one in self.named if dated in (None, one.is_dated)]
        starts, ends = ([one for one in columns if one.edge in (edge, "time")] for edge in EDGES)
        choices = [{"start": start, "end": end} for start, end in product(starts, ends)]
        choices += [{"start" if one.edge == "start" else "end": one} for one in columns]

        def rank(edges: Edges) -> tuple[int, ...]:
            grades, own = [one.grade for one in edges.values()], [one.edge for one in edges.values()]
            is_dated = all(one.is_dated for one in edges.values())
            return max(grades), own == list(EDGES), len(edges), min(grades), is_dated, own != ["end"]

        return next(filter(self._fit, sorted(choices, key=rank, reverse=True)), {})

    def _fit(self, edges: Edges) -> bool:
        """A clear start and end go together. Any other two of one kind must give most steps a length."""
        start, end = edges.get("start"), edges.get("end")
        if all(one.is_loose and one.shape == "flag" for one in edges.values()):
            return False
        if not (start and end):
            return True
        if start.is_dated != end.is_dated or (start.is_dated and start.shape != end.shape):
            return False
        if "time" in (start.edge, end.edge):
            # A single time stands in for an edge unless one of the two is weak, or alone is set.
            grades = {start.grade, end.grade}
            if start.edge == end.edge or Grade.WEAK in grades or (Grade.SET in grades and len(grades) > 1):
                return False
        elif start.is_loose == end.is_loose and min(start.grade, end.grade) > Grade.WEAK:
            return True
        lengths = (end.seconds(self._settings, SAMPLE) - start.seconds(self._settings, SAMPLE)).dropna()
        return lengths.empty or 2 * (lengths >= 0).sum() > len(lengths)
