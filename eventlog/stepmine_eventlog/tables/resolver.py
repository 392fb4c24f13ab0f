"""Works out a table's schema, once.

Each part comes from the header, the settings or the values. What stays open is asked in one message.
"""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import NAMES, bare, unit_in
from stepmine_eventlog.tables.dates import DAY_S, date_orders, day_numbers, has_time_of_day
from stepmine_eventlog.tables.row_locations import place_of
from stepmine_eventlog.tables.schema import TableSchema
from stepmine_eventlog.tables.sheets import Column, Sheet
from stepmine_eventlog.tables.time_columns import Edges, Grade, TimeColumn, TimeColumns
from stepmine_eventlog.tables.times import SAMPLE, TWO_WAYS, parse_times, shown_mark, without_thousands
from stepmine_eventlog.tables.values import steps_back

logger = logging.getLogger(__name__)

_HOURS_AND_MINUTES = re.compile(r"(?:[01]?\d|2[0-4]):[0-5]\d")
_SERIAL_DATE = re.compile(r"(?:3[6-9]|4\d|5[0-4])\d{3}(?:[.,]\d+)?")
"""The years 1998 to 2050, as a spreadsheet counts days."""
_LONG_LABEL_S = 600
"""If most labels would last longer than this, their times may be milliseconds."""


class Resolver:
    """Works out one table's schema. `cases` gives each row's case; an export of units has none."""

    def __init__(self, source: Path, cases: pd.Series | None, settings: ReadSettings) -> None:
        self._source, self._settings = source, settings
        self._is_export, self._cases = cases is None, pd.Series() if cases is None else cases
        self._questions: dict[str, str] = {}
        """By the remedy, so that a start and an end ask only once."""

    def of_sheet(
        self, sheet: Sheet, found: Mapping[str, list[Column]], columns: Mapping[str, str]
    ) -> TableSchema:
        """`found` has the candidates for each role, and `columns` those chosen for all but the times."""
        labels = "video" in columns and "case_id" not in columns
        cases = sheet.columns[0].cells.index.to_series() if self._is_export else self._cases
        times = TimeColumns(sheet, found, cases, labels, self._settings)
        best, clock = times.best(), times.best(dated=True)
        unsure = [one.cells for one in best.values() if not one.unit and not one.is_dated]
        if not labels and any(one.shape == "stopwatch" for one in best.values()):
            unsure += [column.cells for role in found if role.endswith("date") for column in found[role]]
        for cells in unsure:
            if all(map(_SERIAL_DATE.fullmatch, filter(None, cells))):
                remedy = "Format the column as a date or, if it holds seconds, set read.time_unit to s."
                self._ask(cells[cells != ""], "{} may be a date that lost its format.", remedy)
        if self._is_export or any(one.is_dated for one in best.values()):
            return self.of_times(TableSchema(columns, {}, clock))
        offsets = self._unless_contradicted(best, clock, times, labels)
        self._ask_for_unit(offsets, "video" in columns, labels)
        if not any(unit_in(one.name) and one.grade >= Grade.STATED for one in offsets.values()):
            clock = {}
        for one in () if offsets else times.named:
            logger.warning('%s: the column "%s" is not read as times.', self._source, one.name)
        offsets = {edge: one._replace(unit=one.unit or "s") for edge, one in offsets.items()}
        clock = {edge: one for edge, one in clock.items() if one.grade > Grade.WEAK}
        return self.of_times(
            TableSchema(columns, offsets, clock, self._decimal_mark(offsets, sheet.separator))
        )

    def of_times(self, schema: TableSchema) -> TableSchema:
        """Add the zone and the order of dates to a schema whose columns are known, or ask what is open."""
        if schema.clock:
            schema = self._with_date_order(replace(schema, time_zone=self._settings.time_zone))
        if self._questions:
            asked = "\n".join(f"{doubt} {remedy}" for remedy, doubt in self._questions.items())
            raise InputError(f"{asked} Settings go in params.yaml, or in the file given to --params.")
        return schema

    def _ask(self, cells: pd.Series, doubt: str, remedy: str) -> None:
        """Ask about the first of these cells, if there is any. In the doubt, {} stands for it."""
        if len(cells):
            self._questions.setdefault(remedy, self._placed(cells, doubt))

    def _placed(self, cells: pd.Series, doubt: str) -> str:
        return f"{place_of(self._source)} {cells.index[0]}: {doubt.replace('{}', listed(cells.iloc[:1]), 1)}"

    def _unless_contradicted(self, offsets: Edges, clock: Edges, times: TimeColumns, labels: bool) -> Edges:
        """Ask about any column that may hold the times as well as those in use, and gives another order."""
        used = max(offsets.values(), key=lambda one: one.grade, default=None)
        if not used or used.grade == Grade.WEAK:  # The rows' order is as good as these times.
            others = [one for one in times.unnamed() if one.shape == "clock" or _is_a_start(one)]
            rivals, used = [*list(offsets.values())[:1], *others], None
            if len(offsets) == 1 and rivals[0].is_loose:
                offsets = {}
        elif labels:
            rivals = [one for one in clock.values() if used.is_loose and used.grade == one.grade]
        else:
            rivals = list(clock.values()) if used.grade == Grade.LIKELY else []
            if used.shape == "stopwatch" and used.unit in ("", "hh:mm"):
                rivals += [o for o in times.unnamed() if o.shape == "date" or bare(o.name) in NAMES["date"]]
        rows = used.seconds(self._settings).sort_values(kind="stable").index if used and rivals else None
        for rival in rivals:
            seconds = rival.seconds(self._settings).reindex(rows)
            back = steps_back(seconds, self._cases)
            if used and not rival.edge:  # Times of day that leave out a change of date give wrong lengths.
                back |= steps_back(-seconds, self._cases)
            than = f'the column "{used.name}"' if used else "the order of the rows"
            self._ask(
                rival.cells[back.index[back]],
                f'the column "{rival.name}" may hold the steps\' times, and does not agree with {than}.',
                "Name the right columns in read.columns, as start and end or as time, and their dates as "
                f'start_date and end_date or as date; or list "{rival.name}" in read.ignore_columns.',
            )
        return offsets

    def _ask_for_unit(self, offsets: Edges, in_video: bool, labels: bool) -> None:
        """Times without a unit are seconds or mm:ss. Those that look otherwise are asked about."""
        times = list(offsets.values())
        if not times or times[0].unit not in ("", "hh:mm"):
            return
        first, is_open = times[0], not times[0].unit
        if is_open and labels and len(times) == 2 and all(one.shape != "stopwatch" for one in times):
            start, end = (one.seconds(self._settings, SAMPLE) for one in times)
            if (end - start).median() >= _LONG_LABEL_S and not (start % 1 > 0).any():
                remedy = "Set read.time_unit to s, ms or frame."
                self._ask(times[1].cells, "{} may be seconds, milliseconds or frames.", remedy)
        if first.shape != "stopwatch" or labels:
            return
        seconds = first.seconds(self._settings)
        texts = (text for one in times for text in one.cells if text)
        if is_open and not in_video and all(map(_HOURS_AND_MINUTES.fullmatch, texts)):
            late = seconds.groupby(self._cases).transform("min") >= 60  # A stopwatch starts with each case.
            doubt = "{} may be hours and minutes, or minutes and seconds."
            self._ask(first.cells[late & seconds.notna()], doubt, "Set read.time_unit to hh:mm or mm:ss.")
            seconds = seconds * 60 * steps_back(seconds, self._cases).any()
        gaps = seconds.sort_values().groupby(self._cases).diff().reindex(seconds.index)
        self._ask(
            first.cells[(gaps > DAY_S / 2) & (seconds.max() <= DAY_S)],
            "{} may be the evening before its case's other steps.",
            "Add a column `date`, name it in read.columns.date, or set read.time_unit to s.",
        )

    def _decimal_mark(self, offsets: Edges, separator: str) -> str:
        """The mark that the settings give or other numbers show, or else the usual one if it fits."""
        times = list(offsets.values())
        if self._settings.decimal_mark or not times:
            return (self._settings.decimal_mark or "") if times else ""
        texts = [text for one in times for text in one.cells.tolist()]
        marks = set(TWO_WAYS.findall("\n".join(texts)))
        shown = set(map(shown_mark, set(texts) if marks else texts[:SAMPLE])) - {""}
        if not marks or (marks == shown and len(marks) == 1):
            return shown.pop() if len(shown) == 1 else ""
        mark, other = sorted(",.", key=lambda one: one not in marks)
        in_seconds = all(one.unit not in ("ms", "frame") for one in times)
        is_usual = (mark == "." and (in_seconds or not separator)) or (in_seconds and separator == ";")
        fits = is_usual and marks | shown == {mark}
        if fits and self._is_in_order(times, mark) >= self._is_in_order(times, other):
            return mark
        for one in times:
            self._ask(
                one.cells[one.cells.str.match(TWO_WAYS)],
                "{} can be read in two ways, as its mark may stand for decimals or thousands.",
                'Set read.decimal_mark to "." or ",".',
            )
        return ""

    def _is_in_order(self, times: Sequence[TimeColumn], mark: str) -> bool:
        seconds = [parse_times(without_thousands(one.cells, mark), one.unit) for one in times]
        return not (steps_back(seconds[0], self._cases) | (seconds[-1] < seconds[0])).any()

    def _with_date_order(self, schema: TableSchema) -> TableSchema:
        """A log can do without its dates, if each order of their fields gives the same order of steps."""
        columns = [one.cells for one in schema.clock.values()]
        cells = pd.concat(columns)
        orders = date_orders(cells, self._settings.date_order)
        schema = replace(schema, date_order=next(iter(orders), None))
        if len(orders) < 2:
            return schema
        days = pd.DataFrame({order: day_numbers(cells, order).to_numpy() for order in orders})
        doubtful = cells[(days.max(axis=1) > days.min(axis=1)).to_numpy()]
        doubt = f"dates such as {{}} can be read {' or '.join(orders).replace('_', ' ')}."
        remedy = f"Set read.date_order to {' or '.join(orders)}."
        if not self._is_export:
            cases = np.tile(pd.factorize(self._cases)[0], len(columns))
            lengths, ranks = days - days.groupby(cases).transform("min"), days.groupby(cases).rank()
            same_lengths, same_order = (
                not (one.max(axis=1) > one.min(axis=1)).any() for one in (lengths, ranks)
            )
            if same_lengths or (same_order and not self._has_ties(columns[0])):
                harmless = "The order of steps is the same either way, so the dates are left out."
                logger.warning("%s %s %s", self._placed(doubtful, doubt), harmless, remedy)
                return replace(schema, dates_give="lengths" if same_lengths else "order")
        self._ask(doubtful, doubt, remedy)
        return schema

    def _has_ties(self, cells: pd.Series) -> bool:
        """Without its times, a log cannot say that two steps may stand in any order."""
        is_mixed = len(set(map(has_time_of_day, cells.unique()))) > 1
        return is_mixed or bool(pd.MultiIndex.from_arrays([self._cases, cells]).duplicated().any())


def _is_a_start(column: TimeColumn) -> bool:
    """Whether a column is a start in a form that is not read, such as `Start (ticks)`."""
    begins = bare(column.name).startswith(("start", "begin", "timestamp"))
    return begins and column.shape in ("number", "stopwatch", "date")
