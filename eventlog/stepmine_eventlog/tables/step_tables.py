"""A table of steps, under the known names of its columns."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import OTHER
from stepmine_eventlog.tables.columns import candidates, is_given, is_loose, roles_of
from stepmine_eventlog.tables.decimal_separator import settle_marks
from stepmine_eventlog.tables.footers import idle_rows, repeated_headers
from stepmine_eventlog.tables.lifecycle import phases_of
from stepmine_eventlog.tables.sheets import Column, Sheet
from stepmine_eventlog.tables.time_columns import TimeColumns
from stepmine_eventlog.tables.values import refuse_spoiled, shape_of

_TIMES = ("start", "end", "time", "date")


def lacks(row: Sequence[str], settings: ReadSettings) -> list[str]:
    """The columns that a row lacks to head a table of steps."""
    roles = roles_of(row, settings)
    needs = {'"case_id" or "video"': ("case_id", "video"), '"activity"': ("activity",)}
    return [name for name, any_of in needs.items() if roles.keys().isdisjoint(any_of)]


def step_rows(sheet: Sheet, settings: ReadSettings) -> pd.DataFrame:
    """The rows as text, numbered by `row`. A column without a role has `OTHER` before its name."""
    sheet = _without_footers(sheet, settings)
    found = candidates(sheet, settings)
    chosen = _choose(found, settings)
    key = "case_id" if "case_id" in chosen else "video"
    cases = chosen[key].cells
    for role in (key, "activity"):
        refuse_spoiled(chosen[role].cells, f"{sheet.path}, row")

    named = {column.name for columns in found.values() for column in columns}
    unnamed = [column for column in sheet.columns if column.name not in named]
    times = TimeColumns(sheet, cases, key == "video", settings).choose(found, unnamed)
    rows = {"row": cases.index.to_series(), **{role: column.cells for role, column in chosen.items()}}
    rows |= {one.edge + one.unit: one.cells for one in times if one.shape in ("clock", "date")}
    for unit in dict.fromkeys(one.unit for one in times):
        if alike := [one for one in times if one.unit == unit and one.shape not in ("clock", "date")]:
            settled = settle_marks([one.cells for one in alike], unit in ("", "_s"), cases, sheet, settings)
            rows |= {one.edge + unit: cells for one, cells in zip(alike, settled, strict=True)}
    used = {*(column.name for column in chosen.values()), *(name for one in times for name in one.made_of)}
    # A second name of the case, the step or the worker says nothing new, and may be private.
    used |= {one.name for role in ("case_id", "person", "resource") for one in found.get(role, [])}
    for name, cells in sheet.columns:
        if name not in used:
            rows.setdefault(OTHER + name, cells)
    return pd.DataFrame(rows, copy=False).reset_index(drop=True)


def _without_footers(sheet: Sheet, settings: ReadSettings) -> Sheet:
    found = candidates(sheet, settings)
    chosen = _choose(found, settings)
    cases, steps = (chosen.get("case_id") or chosen["video"]).cells, chosen["activity"].cells
    times = [column.cells for role in found if role.startswith(_TIMES) for column in found[role]]
    again = repeated_headers(sheet, steps, partial(lacks, settings=settings), settings)
    return sheet.without(idle_rows(sheet, cases, steps, times).union(again))


def _choose(found: dict[str, list[Column]], settings: ReadSettings) -> dict[str, Column]:
    """For each role but the times, the best-named column whose values fit."""
    chosen = {}
    for role, columns in found.items():
        if not role.startswith(_TIMES):
            chosen[role] = next((one for one in columns if _fits(role, one, settings)), columns[0])
    if "confidence" in chosen and not _fits("confidence", chosen["confidence"], settings):
        del chosen["confidence"]
    if {"case_id", "video"} <= chosen.keys():
        for role, other in (("video", "case_id"), ("case_id", "video")):
            if other in chosen and not _fits(role, chosen[role], settings):
                del chosen[role]
    return chosen


def _fits(role: str, column: Column, settings: ReadSettings) -> bool:
    if is_given(column, settings):
        return True
    shape = shape_of(column.cells)
    if role == "confidence":
        return shape != "text" or column.cells.str.contains(r"\d").any()
    if shape == "empty":
        return column.cells.empty
    if not is_loose(column, settings):
        return True
    if role == "activity":
        return shape == "text" and phases_of(column.cells[column.cells != ""]).isna().any()
    return shape != "flag"
