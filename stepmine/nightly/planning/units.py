"""The units that a night goes by. It keeps its own copy, as exports come late and are rotated out.

The copy is a table of text with the columns `start`, `end` and `station`, and then the exports' own.
"""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pandas as pd
from pydantic import TypeAdapter

from stepmine.findings.tables import read_written
from stepmine.nightly.planning.inputs import UNITS, unpack_inputs
from stepmine.nightly.records import Period
from stepmine.nightly.store import Night
from stepmine.nightly.succession import successors
from stepmine.privacy.columns import lasting_columns, unit_names
from stepmine.privacy.erasure import UNIT_TIMES, units_without_forgotten
from stepmine.settings import Settings
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.formats.xes import iso_times
from stepmine_eventlog.labels import label_files
from stepmine_eventlog.names import caseless_key
from stepmine_eventlog.table import TableReading
from stepmine_eventlog.units.export import Units, read_units
from stepmine_eventlog.units.merging import merged
from stepmine_eventlog.write import write_table

_IS_EXPORTED = "in_todays_exports"
"""A stored column that marks the rows which earlier nights have not been offered yet."""
_MARGIN = timedelta(days=1)
"""A night keeps units so far from its own times, by which a camera's clock may be off."""


@dataclass(frozen=True)
class Exports:
    """The exports that lie in a place today."""

    table: pd.DataFrame | None
    """None if none could be read."""
    readings: list[dict[str, Any]]
    unreadable: dict[str, str]
    """The cause, by the file's name."""

    @classmethod
    def read(cls, place: Path | None, settings: Settings) -> Self:
        if place and not place.exists():
            raise InputError(f"{place}: there is no such file or folder. Mount it, or correct check.units.")
        files: list[Path] = []
        with suppress(InputError):  # a folder that has none yet
            files = label_files(place) if place else []
        exports, unreadable = [], {}
        for file in files:
            try:
                exports.append(read_units(file, settings.read))
            except (InputError, OSError) as error:
                unreadable[file.name] = str(error)
        if not exports:
            return cls(None, [], unreadable)
        units = merged(exports)
        return cls(_as_table(units), [asdict(reading) for reading in units.readings], unreadable)


def export_notes(unreadable: Mapping[str, str]) -> list[str]:
    return [f"An export of units was left out. {cause}" for cause in unreadable.values()]


def plan_units(
    night: Night, today: pd.DataFrame | None, earlier: Iterable[Night], settings: Settings
) -> None:
    """Store today's units, with those that this night and the `earlier` ones had for its videos."""
    table = None
    for one in (*earlier, night):
        with suppress(InputError):  # its files are damaged, and this may be the run that mends them
            _take_out_of_archive(one)
            table = updated(
                table, stored_units(one) if one.store == night.store else _renamed(one, settings), settings
            )
    if (table := updated(table, today, settings)) is not None:
        marks = False if today is None else _keys(table).isin(_keys(today))
        save_units(night, table.assign(**{_IS_EXPORTED: marks}), settings)


def _renamed(night: Night, today: Settings) -> pd.DataFrame | None:
    """The units of a former station's night, as those of the work places that have taken over."""
    if (table := stored_units(night)) is None:
        return None
    renamed = successors(night.plan.settings.camera, today.camera)
    names = {caseless_key(old): new for old, new in renamed.items() if old and new and old != new}
    return (
        table.assign(station=[names.get(caseless_key(name), name) for name in table["station"]])
        if names
        else table
    )


def stored_units(night: Night) -> pd.DataFrame | None:
    """None for a night without any export. Nothing is written."""
    if (table := _read(night)) is not None:
        return table.drop(columns=_IS_EXPORTED, errors="ignore")
    with _archive_with_exports(night) as folder:
        return folder and Exports.read(folder / UNITS, night.settings).table


def exported_units(night: Night) -> pd.DataFrame | None:
    """The rows of the exports that the night found, until `trim_units` is called."""
    table = _read(night)
    if table is None or _IS_EXPORTED not in table:
        return None
    return table[table.pop(_IS_EXPORTED) == str(True)]


def save_units(night: Night, table: pd.DataFrame, settings: Settings) -> None:
    marks = table.filter([_IS_EXPORTED])
    _write(night, units_without_forgotten(table.drop(columns=marks.columns), settings).join(marks))


def trim_units(night: Night, periods: Sequence[Period]) -> None:
    """Keep only the units near the night's own times, so that the storage does not grow with the exports."""
    if (table := _read(night)) is not None:
        table = table.drop(columns=_IS_EXPORTED, errors="ignore")
        _write(night, by_time(table)([(start - _MARGIN, end + _MARGIN) for start, end in periods]))


def rewrite_units(night: Night, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
    """Change the stored table, if the night has one."""
    _take_out_of_archive(night)
    if (table := _read(night)) is not None:
        marks = table.filter([_IS_EXPORTED])
        if not (changed := change(table.drop(columns=marks.columns)).join(marks)).equals(table):
            _write(night, changed)


def updated(
    earlier: pd.DataFrame | None, newer: pd.DataFrame | None, settings: Settings
) -> pd.DataFrame | None:
    """The newer rows, and those earlier ones that they neither repeat nor correct.

    A correction is at the same station. It has the same start or end, or gives the unit the same length at a
    time nearby, as after a change of the export's time zone.
    """
    if earlier is None or newer is None:
        return newer if earlier is None else earlier
    old, new = (_facts(table, settings) for table in (earlier, newer))
    added = new[~_keys(newer).isin(_keys(earlier))]
    is_gone = _is_in(old, new, "start") | _is_in(old, new, "end")
    moved = old.reset_index().merge(added[added["name"] != ""], on=["station", "name", "length"])
    is_gone |= old.index.isin(moved.loc[(moved["start_x"] - moved["start_y"]).abs() < _MARGIN, "index"])
    if is_gone.all():
        return newer
    return _as_table(merged([as_units(earlier[~is_gone], settings), as_units(newer, settings)]))


def has_news(known: pd.DataFrame | None, offered: pd.DataFrame, settings: Settings) -> bool:
    """Whether a unit is new, or has other times or another name. A change of its status is no news."""
    columns = lasting_columns(offered, settings)
    return bool(len(offered)) and (
        known is None or not _keys(offered, columns).isin(_keys(known, columns)).all()
    )


def by_time(table: pd.DataFrame) -> Callable[[Sequence[Period]], pd.DataFrame]:
    """Gives a function that picks the rows which touch some periods. The times are parsed only once."""
    starts, ends = _times(table["start"]), _times(table["end"])

    def within(periods: Sequence[Period]) -> pd.DataFrame:
        found = pd.Series(False, table.index)
        for start, end in periods:
            found |= (ends >= start) & (starts <= end)
        return table[found]

    return within


def as_units(table: pd.DataFrame, settings: Settings, readings: Sequence[dict[str, Any]] = ()) -> Units:
    """The table as a check takes it."""
    times = {edge: _times(table[edge]).dt.tz_convert(settings.read.time_zone) for edge in ("start", "end")}
    return Units(
        Path(UNITS),
        pd.DataFrame(times | {"station": table["station"]}),
        table.drop(columns=list(UNIT_TIMES)),
        TypeAdapter(tuple[TableReading, ...]).validate_python(readings),
    )


def _as_table(units: Units) -> pd.DataFrame:
    times = {edge: iso_times(units.times[edge].dt.tz_convert("UTC")) for edge in ("start", "end")}
    own = units.columns.rename(columns=lambda name: f"unit_{name}" if name in UNIT_TIMES else name)
    return (
        pd.DataFrame(times | {"station": units.times["station"]}).join(own).astype(str).reset_index(drop=True)
    )


def _times(texts: pd.Series) -> pd.Series:
    return pd.to_datetime(texts, utc=True, format="ISO8601")


def _keys(table: pd.DataFrame, columns: Sequence[str] = ()) -> pd.MultiIndex:
    cells = table.reindex(columns=list(dict.fromkeys([*UNIT_TIMES, *columns])), fill_value="")
    return pd.MultiIndex.from_frame(cells.assign(start=_times(cells["start"]), end=_times(cells["end"])))


def _facts(table: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    start, end = _times(table["start"]), _times(table["end"])
    stations = table["station"].map({name: caseless_key(name) for name in table["station"].unique()})
    names = unit_names(table.drop(columns=list(UNIT_TIMES)), settings)
    return pd.DataFrame(
        {"station": stations, "name": names, "start": start, "end": end, "length": end - start}
    )


def _is_in(rows: pd.DataFrame, others: pd.DataFrame, edge: str) -> pd.Series:
    mine, theirs = (pd.MultiIndex.from_frame(table[["station", edge]]) for table in (rows, others))
    return pd.Series(mine.isin(theirs), rows.index)


def _read(night: Night) -> pd.DataFrame | None:
    if not night.units.exists():
        return None
    with night.units.reading() as path:
        return read_written(path)


def _write(night: Night, table: pd.DataFrame) -> None:
    with night.units.writing() as draft:
        write_table(table, draft)


def _take_out_of_archive(night: Night) -> None:
    with _archive_with_exports(night) as folder:
        if folder is None:
            return
        if (table := stored_units(night)) is not None and not night.units.exists():
            save_units(night, table, night.settings)
        with night.inputs.writing() as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in folder.rglob("*"):
                if not path.is_relative_to(folder / UNITS):
                    archive.write(path, path.relative_to(folder))


@contextmanager
def _archive_with_exports(night: Night) -> Iterator[Path | None]:
    """Earlier releases kept whole exports among a night's inputs. Gives those inputs, unpacked."""
    with TemporaryDirectory(prefix="stepmine-") as scratch:
        if night.inputs.exists():
            unpack_inputs(night, Path(scratch))
        yield Path(scratch) if Path(scratch, UNITS).is_dir() else None
