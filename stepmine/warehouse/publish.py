"""Builds a night's Parquet tables, and stores those that are absent, damaged or behind."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from stepmine.privacy.columns import CANDIDATES, MATCH
from stepmine.settings import Settings
from stepmine.settings.forgotten import FORGOTTEN, Forgotten
from stepmine.storage.places import Location
from stepmine.storage.records import read_record
from stepmine.warehouse.database import connect, parquet_rows, quoted
from stepmine.warehouse.layout import (
    TABLES,
    Checksum,
    IndexedNight,
    Published,
    StoredNight,
    Table,
    TableIndex,
    outcome_file,
    sha256_of,
    stored_nights,
    table_file,
)
from stepmine.warehouse.rows import NightRows, read_reports, with_trusted_candidates
from stepmine.warehouse.schema import HISTORY, OWN, SHARED, TYPES
from stepmine_eventlog.errors import InputError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class BuiltNight:
    """A night's tables in a scratch folder."""

    name: str
    indexed: IndexedNight | None
    """None where they are not fit to be stored."""
    paths: dict[Table, Path] = field(default_factory=dict)
    gap: str = ""
    """A sentence, if they lack some of the night or are older than its report."""


def publish_tables(storage: Location, settings: Settings, night: str | None = None) -> list[str]:
    """Write the tables of a night that was just published, and of others that need it. Gives their names."""
    settings = settings.with_forgotten(read_record(Forgotten, storage / FORGOTTEN))
    written: dict[str, IndexedNight] = {}
    for stored in stored_nights(storage):
        if stored.name == night or needs_building(stored, settings):
            with TemporaryDirectory(prefix="stepmine-") as scratch:
                built = build(stored, settings, Path(scratch))
                written |= upload(built, storage)
            if built.gap:
                logger.warning(built.gap)
    if written:
        TableIndex.add(storage, written)
    return [name for name, indexed in written.items() if indexed.files]


def needs_building(night: StoredNight, settings: Settings) -> bool:
    return not night.is_whole or night.is_behind(settings)


def upload(built: BuiltNight, storage: Location) -> dict[str, IndexedNight]:
    """Store a night's files, and give what the index is to say of it."""
    if built.indexed is None:
        return {}
    for table, path in built.paths.items():
        table_file(storage, table, built.name).upload(path)
    # A review may have published the night again while its tables were being built.
    outcome = outcome_file(storage, built.name)
    if outcome.exists() and sha256_of(outcome.read_bytes()) != built.indexed.outcome_sha256:
        return {built.name: built.indexed.model_copy(update={"outcome_sha256": None})}
    return {built.name: built.indexed}


def build(night: StoredNight, settings: Settings, scratch: Path) -> BuiltNight:
    """From its reports or, where these are gone or damaged, from the tables that it has."""
    # The caller may have a night's own settings, or none, and so not know a column that was listed.
    listed = (*settings.report.unit_columns, *(night.indexed.kept if night.indexed else ()))
    settings = settings.changed("report", unit_columns=listed)
    content = night.outcome.location.read_bytes() if night.outcome else None
    sha256 = None if content is None else sha256_of(content)
    rows = NightRows(settings, faults=["It has no report."])
    if night.outcome and content is not None:
        try:
            outcome = Published.parse(content, night.outcome.location)
            if not outcome.scheduled:
                return BuiltNight(night.name, IndexedNight(outcome_sha256=sha256))
            rows = read_reports(night.storage, night.name, outcome, settings)
        except InputError as error:
            rows.faults = [str(error)]
    if not rows.faults:
        with suppress(duckdb.ConversionException):
            return _written(night.name, rows, sha256, scratch)
        rows = NightRows(settings, faults=[f"{night.storage}/reports/{night.name}: it is damaged."])
    causes = " ".join(rows.faults)
    if stored := _stored_rows(night, settings):
        lost = f"The night {night.name} lacks its table of {' and '.join(stored.faults)}. {causes}"
        old = f"The night {night.name} is as it was before its latest change. {causes}"
        gap = old if night.is_outdated else lost if stored.faults else ""
        return _written(night.name, stored, None if gap else sha256, scratch, gap)
    if night.outcome is None and night.indexed is None:
        return BuiltNight(night.name, None)
    share = "Some stations of the" if rows.parts["cases"] else "All cases of the"
    built = _written(night.name, rows, None, scratch, f"{share} night {night.name} are left out. {causes}")
    return BuiltNight(night.name, None, built.paths, built.gap)


def _stored_rows(night: StoredNight, settings: Settings) -> NightRows | None:
    """None if its cases cannot be read, or are a copy of another night's. `faults` names lost tables."""
    rows, tables = NightRows(settings), {}
    sums = night.indexed.files if night.indexed else {}
    with connect({}) as database:
        for table, file in night.files.items():
            with file.location.reading() as path, suppress(duckdb.Error, UnicodeError):
                found = parquet_rows(database, [path]).select("COLUMNS(*)::VARCHAR").df().fillna("")
                is_as_written = table not in sums or sums[table] == Checksum.of(path)
                if is_as_written and "night" in found and set(found["night"]) <= {night.name}:
                    # In the tables of 0.2.0, a column `model` or `reference` is a unit's.
                    own = {*SHARED, *OWN[table]} - set(() if "earlier_verdicts" in found else HISTORY)
                    tables[table] = rows.lasting(found, own)
    if "cases" not in tables:
        return None
    rows.faults = [table for table in sums or TABLES if table not in tables and (sums or table != "units")]
    is_trusted = night.indexed and not set(night.indexed.kept) - rows.kept - {MATCH, CANDIDATES}
    for table, found in tables.items():
        rows.parts[table].append(found if is_trusted else with_trusted_candidates(found, tables.values()))
    return rows


def _written(night: str, rows: NightRows, sha256: str | None, scratch: Path, gap: str = "") -> BuiltNight:
    paths = {table: scratch / f"{night}.{table}.parquet" for table in TABLES}
    with connect(rows.settings.shifts) as database:
        for table, path in paths.items():
            database.register("frame", frame := rows.table(table))
            columns = {name: f"CAST({quoted(name)} AS {TYPES.get(name, 'VARCHAR')})" for name in frame}
            columns["shift"] = f"coalesce({columns['shift']}, shift_at({columns['local_time']}))"
            typed = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in columns.items())
            database.sql(f"SELECT {typed} FROM frame").write_parquet(str(path), compression="zstd")
        days = parquet_rows(database, [paths["cases"], paths["units"]]).select("day").distinct().fetchall()
    indexed = IndexedNight(
        outcome_sha256=sha256,
        days=tuple(sorted(day for (day,) in days if day)),
        files={table: Checksum.of(path) for table, path in paths.items()},
        kept=tuple(sorted(rows.kept)),
        passed_over=tuple(sorted(rows.passed_over)),
    )
    return BuiltNight(night, indexed, paths, gap)
