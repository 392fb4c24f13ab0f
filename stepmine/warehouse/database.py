"""DuckDB, in this process and without a network."""

import glob
from collections.abc import Iterable
from pathlib import Path

import duckdb

from stepmine.settings import Settings
from stepmine.settings.shifts import minutes_of


def connect(shifts: dict[str, str]) -> duckdb.DuckDBPyConnection:
    """A database in memory, in which `shift_at(local_time)` names a time's shift."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    choices = "".join(
        f" WHEN hour(t) * 60 + minute(t) BETWEEN {part.start} AND {part.stop - 1}"
        f" THEN {duckdb.ConstantExpression(name)}"
        for name, hours in shifts.items()
        for part in minutes_of(hours)
    )
    database.execute(f"CREATE MACRO shift_at(t) AS CASE WHEN t IS NULL THEN NULL::VARCHAR{choices} END")
    return database


def todays_name(activity: str, station: str, settings: Settings) -> str:
    """SQL for a step's name after all renamings, given the SQL for the stored name and for its station."""
    text, choices = duckdb.ConstantExpression, []
    for name in settings.stations or [""]:
        is_here = f"coalesce({station}, {text(name)}) = {text(name)}" if name else "true"
        for old, new in (settings.of_station(name) if name else settings).check.renamed_steps.items():
            is_named = f"lower({activity}) = lower({text(old)})" if old[1:] else f"{activity} = {text(old)}"
            choices.append(f"WHEN {is_here} AND {is_named} THEN {text(new)}")
    return f"CASE {' '.join(choices)} ELSE {activity} END" if choices else activity


def quoted(column: str) -> str:
    """A column's name as SQL, whatever it holds."""
    return '"' + column.replace('"', '""') + '"'


def parquet_rows(database: duckdb.DuckDBPyConnection, paths: Iterable[Path]) -> duckdb.DuckDBPyRelation:
    """The rows of these files, whatever their paths look like."""
    patterns = [glob.escape(str(path)) for path in paths]
    return database.read_parquet(patterns, union_by_name=True, hive_partitioning=False)
