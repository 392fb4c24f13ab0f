"""Finds all that the tables say of a unit, and puts it into words."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import duckdb
import pandas as pd

from stepmine.privacy.columns import CANDIDATES, MATCH
from stepmine.warehouse.database import quoted
from stepmine.warehouse.schema import RESERVED
from stepmine_eventlog.units.matching import SLACK_S

MOST_FOUND = 200
_CANDIDATES = f"string_split(lower({CANDIDATES}), ', ')"
_TESTS = {
    "exact": ("lower({}) = $1", f"list_contains({_CANDIDATES}, $1)"),
    "partial": ("contains(lower({}), $1)", f"contains(lower({CANDIDATES}), $1)"),
}
"""For a column, and for the list of candidates."""
_FOUND_AS = {
    "candidate": "may be this unit",
    "booking": "booked, but no case matches",
    "withdrawn": "no longer in the report",
}
_REPLACED_BY = {"review": "a review", "run": "another run", "units": "a later export of units"}


def find_rows(
    database: duckdb.DuckDBPyConnection, wanted: str, columns: Sequence[str], limit: int | None
) -> pd.DataFrame:
    """From the views `cases` and `units`, which have the same `columns` that name a unit, the best first."""
    for match in _TESTS:
        rows = _query(database, wanted, match, columns)
        latest = f"FROM ({rows}) ORDER BY night DESC, start_time DESC, case_id LIMIT {limit or 'ALL'}"
        if len(found := database.execute(latest, [wanted]).df()):
            break
    total = len(found)
    if total == limit:
        ((total,),) = database.execute(f"SELECT count(*) FROM ({rows})", [wanted]).fetchall()
    earlier = [json.loads(text or "[]") for text in found["earlier_verdicts"].fillna("")]
    return found.assign(earlier_verdicts=pd.Series(earlier, dtype=object), match=match, found_in_all=total)


def _query(database: duckdb.DuckDBPyConnection, wanted: str, match: str, columns: Sequence[str]) -> str:
    """Several nights may list one booking, and it is left out if a case of any night may have built it."""
    in_column, in_candidates = _TESTS[match]
    tests = (in_column.format(quoted(name)) for name in dict.fromkeys(("case_id", "variant", *columns)))
    is_named = f"coalesce({' OR '.join(tests)}, false)"
    unit = f"lower(coalesce({', '.join([*map(quoted, columns), 'NULL'])}))"
    slack = f"to_seconds({SLACK_S})"
    # Most searches find no booking, and then the cases need not be read a second time.
    any_booking = f"FROM units WHERE case_id IS NULL AND {is_named} LIMIT 1"
    has_bookings = bool(database.execute(any_booking, [wanted]).fetchall())
    return f"""
        WITH filmed AS NOT MATERIALIZED (FROM cases WHERE {is_named} OR {in_candidates}),
        alone AS (FROM units WHERE {is_named} OR {in_candidates}),
        seen AS (
            SELECT night, station, start_time, end_time,
                unnest([{unit}] || coalesce({_CANDIDATES}, [])) AS one
            FROM filmed WHERE {has_bookings}),
        booked AS (
            SELECT DISTINCT ON ({unit}, lower(station), start_time) *, {unit} AS "the unit"
            FROM alone WHERE case_id IS NULL ORDER BY night DESC)
        SELECT *, if({is_named}, 'case', 'candidate') AS found_as FROM filmed
        UNION ALL BY NAME SELECT *, 'withdrawn' AS found_as FROM alone WHERE case_id IS NOT NULL
        UNION ALL BY NAME SELECT * EXCLUDE "the unit", 'booking' AS found_as FROM booked ANTI JOIN seen
        ON seen.one = "the unit" AND coalesce(lower(seen.station) = lower(booked.station), true)
        AND coalesce(
            seen.start_time <= booked.end_time + {slack} AND booked.start_time <= seen.end_time + {slack},
            seen.night = booked.night)
        """


def caveats(found: pd.DataFrame, text: str) -> list[str]:
    """What must be said so that nobody takes these rows for more than they are."""
    if found.empty:
        return [f'No case and no booked unit has "{text}".']
    total, said = found["found_in_all"].iloc[0], []
    if found["match"].iloc[0] == "partial":
        said.append(f'Nothing is called "{text}" exactly. These only contain it, and may be other units.')
    if total > len(found):
        said.append(f"The list is cut: these are the latest {len(found):,} of {total:,}.")
    return said


def marks(row: Mapping[str, Any]) -> list[str]:
    """How a found row falls short of being a case of just the unit that was asked for."""
    partial = ["partial match"] if row["match"] == "partial" else []
    return partial + ([_FOUND_AS[row["found_as"]]] if row["found_as"] in _FOUND_AS else [])


def about_unit(row: Mapping[str, Any]) -> str:
    """When and where a found row was, and its unit's columns."""
    when = f"{row['day']:%Y-%m-%d}" if pd.isna(row["local_time"]) else f"{row['local_time']:%Y-%m-%d %H:%M}"
    named = ("station", "shift", "variant", *(name for name in row if name not in (*RESERVED, MATCH)))
    return ", ".join([when, *(f"{name} {row[name]}" for name in named if pd.notna(row[name]))])


def history(row: Mapping[str, Any]) -> list[str]:
    """A sentence on what judged a found row, and one for each earlier verdict, the latest first."""
    said = [f"Judged by {judge}."] if (judge := _judge(row)) else []
    for earlier in reversed(row["earlier_verdicts"]):
        when = f" on {earlier['replaced_at'][:10]}" if earlier["replaced_at"] else ""
        cause = _REPLACED_BY[earlier["replaced_by"]]
        said.append(f"Earlier: {earlier['verdict']}, by {_judge(earlier)}; replaced by {cause}{when}.")
    return said


def _judge(row: Mapping[str, Any]) -> str:
    parts = []
    if pd.notna(row["model"]):
        revision = f" (revision {row['model_revision'][:12]})" if pd.notna(row["model_revision"]) else ""
        parts.append(f"model {row['model']}{revision}")
    if pd.notna(row["reference"]):
        revision = f"revision {row['revision']}, " if pd.notna(row.get("revision")) else ""
        parts.append(f"{row['reference']} ({revision}{row['reference_sha256'][:12]})")
    return " and ".join(parts)


def place_in_report(row: Mapping[str, Any]) -> str:
    """The part of the report's address that opens a found case, or else the list of cases."""
    return urlencode({"case": row["case_id"]}) if row["found_as"] in ("case", "candidate") else "cases"
