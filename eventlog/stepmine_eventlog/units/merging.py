"""Several exports as one. They often overlap, and a later one may say more about the same unit."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stepmine_eventlog.labels import label_files
from stepmine_eventlog.names import caseless_key
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import bare
from stepmine_eventlog.units.export import Units, read_units

_NAMES_A_UNIT = re.compile(r"seri[ae]|barcode|^(?:sn|sernr|vin|sfc|unit|unitid)$")


def read_exports(place: Path | None, settings: ReadSettings) -> Units | None:
    """An export, or a folder's exports as one. None if there is none."""
    if place is None or (place.is_dir() and not any(place.glob("[!.]*"))):
        return None
    return merged([read_units(path, settings, alone=path == place) for path in label_files(place)], place)


def merged(exports: Sequence[Units], source: Path | None = None) -> Units:
    """One or more exports as one, with the rows numbered anew.

    Rows of different exports are one unit if they give it the same name at the same station, and their times
    overlap. The export that reaches furthest in time then counts or, of equal ones, the one given last.
    """
    by_age = sorted(exports, key=lambda one: one.times["end"].max().timestamp() if len(one.times) else 0)
    spelling = {bare(name) or name: name for export in by_age for name in export.columns}
    tables = [_respelled(export.columns, spelling) for export in by_age]
    columns = pd.concat(tables, ignore_index=True).fillna("")
    times = pd.concat([export.times.assign(age=age) for age, export in enumerate(by_age)], ignore_index=True)
    kept = ~pd.concat([times, columns], axis=1, ignore_index=True).duplicated()
    if len(exports) > 1 and len(times):
        kept &= _is_latest(times, _unit_names(columns, tables))
    readings = tuple(reading for export in exports for reading in export.readings)
    return Units(source or exports[0].source, times[kept].drop(columns="age"), columns[kept], readings)


def _respelled(columns: pd.DataFrame, spelling: dict[str, str]) -> pd.DataFrame:
    """`Serial` in one export and `serial` in the next are one column."""
    names = [spelling[bare(name) or name] for name in columns]
    return columns.set_axis(names, axis=1) if len(set(names)) == len(names) else columns


def _unit_names(columns: pd.DataFrame, tables: Sequence[pd.DataFrame]) -> pd.Series:
    """The cells that name the units: a serial number, or else the column that best tells them apart."""

    def rank(name: str) -> tuple[bool, int]:
        distinct = sum(table[name].nunique() for table in tables if name in table)
        return _NAMES_A_UNIT.search(bare(name)) is not None, distinct

    return columns[max(columns, key=rank)] if len(columns.columns) else pd.Series("", columns.index)


def _is_latest(times: pd.DataFrame, names: pd.Series) -> pd.Series:
    """Which rows come from the latest export that has their unit."""
    stations = times["station"].map({name: caseless_key(name) for name in times["station"].unique()})
    rows = times.assign(unit=times.groupby([names, stations]).ngroup()).sort_values(["unit", "start"])
    before = rows.assign(end=rows.groupby("unit")["end"].cummax()).groupby("unit").shift()
    goes_on = (rows["start"] == before["start"]) | (rows["start"] < before["end"])
    return (rows["age"] == rows["age"].groupby((~goes_on).cumsum()).transform("max")).sort_index()
