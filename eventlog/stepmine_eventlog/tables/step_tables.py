"""A table of steps, under the known names of its columns."""

import re
from collections.abc import Sequence
from functools import partial

import pandas as pd

from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import NO_STEP, OTHER
from stepmine_eventlog.tables.columns import bare, candidates, is_given, is_loose, is_time, roles_of
from stepmine_eventlog.tables.footers import without_footers
from stepmine_eventlog.tables.lifecycle import phases_of
from stepmine_eventlog.tables.resolver import Resolver
from stepmine_eventlog.tables.sheets import Column, Sheet
from stepmine_eventlog.tables.timed_rows import TextTable
from stepmine_eventlog.tables.values import refuse_spoiled, shape_of

_ROUTING = re.compile(
    r"(?:start|end|catch|throw|boundary)event$|.gateway$|^(?:sequenceflow|multiinstancebody)$"
)
"""The types under which process engines log the parts of a BPMN model that are no work."""


def lacks(row: Sequence[str], settings: ReadSettings) -> list[str]:
    """The columns that a row lacks to head a table of steps."""
    roles = roles_of(row, settings)
    needs = {'"case_id" or "video"': ("case_id", "video"), '"activity"': ("activity",)}
    return [name for name, any_of in needs.items() if roles.keys().isdisjoint(any_of)]


def step_table(sheet: Sheet, settings: ReadSettings) -> TextTable:
    """The rows as text, numbered by `row`. A column without a role has `OTHER` before its name."""
    found = candidates(sheet, settings)
    chosen = _choose(found, settings)
    times = [column.cells for role in found if is_time(role) for column in found[role]]
    names = (chosen.get("case_id") or chosen["video"]).cells
    sheet = without_footers(
        sheet, names, chosen["activity"].cells, times, partial(lacks, settings=settings), settings
    )
    if len(sheet.columns[0].cells) < len(names):
        found = candidates(sheet, settings)
        chosen = _choose(found, settings)

    key = "case_id" if "case_id" in chosen else "video"
    rows = _filled_down({role: column.cells for role, column in chosen.items()}, key)
    for role in (key, "activity"):
        refuse_spoiled(rows[role], sheet.faults)
    columns = {role: column.name for role, column in chosen.items()}
    schema = Resolver(sheet.path, rows[key], settings).of_sheet(sheet, found, columns)
    # A second name of the case, the step or the worker says nothing new, and may be private.
    used = schema.names() | {
        one.name for role in ("case_id", "person", "resource") for one in found.get(role, [])
    }
    others = {name: cells for name, cells in reversed(sheet.columns) if name not in used}
    rows |= {OTHER + name: others[name] for name, _ in sheet.columns if name in others}
    if (routing := _routing(rows["activity"], others)).any():
        sheet.faults.pass_over(
            routing.index[routing], "an event or a gateway of a process engine, and no step."
        )
        rows[NO_STEP] = routing
    table = pd.DataFrame({"row": rows[key].index.to_series(), **rows}, copy=False).reset_index(drop=True)
    return TextTable(table, schema, sheet.faults)


def _choose(found: dict[str, list[Column]], settings: ReadSettings) -> dict[str, Column]:
    """For each role but the times, the best-named column whose values fit."""
    chosen = {}
    for role, columns in found.items():
        if not is_time(role):
            chosen[role] = next((one for one in columns if _fits(role, one, settings)), columns[0])
    if "confidence" in chosen and not _fits("confidence", chosen["confidence"], settings):
        del chosen["confidence"]
    if {"case_id", "video"} <= chosen.keys():
        for role, other in (("video", "case_id"), ("case_id", "video")):
            if other in chosen and not _fits(role, chosen[role], settings):
                del chosen[role]
    return chosen


def _fits(role: str, column: Column, settings: ReadSettings) -> bool:
    if is_given(column.name, settings):
        return True
    shape = shape_of(column.cells)
    if role == "confidence":
        return shape != "text" or column.cells.str.contains(r"\d").any()
    if shape == "empty":
        return column.cells.empty
    if not is_loose(column.name, settings):
        return True
    if role == "activity":
        return shape == "text" and phases_of(column.cells[column.cells != ""]).isna().any()
    return shape != "flag"


def _filled_down(rows: dict[str, pd.Series], key: str) -> dict[str, pd.Series]:
    """Grouped exports and merged cells name each case on its first row only. One gap alone is a slip."""
    blank = rows[key] == ""
    if blank.sum() < 2 or rows[key][~blank].duplicated().any():
        return rows
    for role in rows.keys() & {"case_id", "video", "station"}:
        rows[role] = rows[role].mask(blank & (rows[role] == "")).ffill().fillna("").astype(object)
    return rows


def _routing(steps: pd.Series, others: dict[str, pd.Series]) -> pd.Series:
    """The rows whose type is a part of BPMN that is no work, or one that only nameless rows have."""
    routing = pd.Series(False, steps.index)
    for name, types in others.items():
        if "type" in bare(name):
            of_steps = {"", *types[steps != ""].unique()}
            routing |= types.isin(
                [one for one in types.unique() if one not in of_steps or _ROUTING.search(bare(one))]
            )
    return routing
