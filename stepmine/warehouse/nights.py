"""Questions about a period of nights."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from datetime import date
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Any
from weakref import finalize

import pandas as pd

from stepmine.settings import Settings
from stepmine.storage.places import Location, locate
from stepmine.warehouse.database import connect, quoted
from stepmine.warehouse.layout import Table, nights_behind, table_files
from stepmine.warehouse.publish import OWN, SHARED, TYPES, write_tables
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed, tidy

GROUPS = ("station", "shift", "variant")
"""What figures can be given by. People are never among these."""
MOST_FOUND = 200


class Nights:
    """The scheduled nights of a storage, from the day `since` to the day `until`. It writes nothing there."""

    def __init__(
        self, storage: Location, settings: Settings, since: date | None = None, until: date | None = None
    ) -> None:
        if since and until and since > until:
            raise InputError(f"The period ends on {until}, before it starts on {since}. Swap the two.")
        self._storage, self._period = storage, (since or date.min, until or date.max)
        self._stack = ExitStack()
        finalize(self, self._stack.close)
        self._database = self._stack.enter_context(connect(settings.shifts))
        self._scratch = locate(self._stack.enter_context(TemporaryDirectory(prefix="stepmine-")))
        self._views: set[Table] = set()
        for night, outcome in nights_behind(storage):
            write_tables(storage, night, outcome, settings, into=self._scratch)

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each case, with the columns of `cases.csv`, its clock time, shift and report."""
        return self._query("FROM cases ORDER BY night, start_time, case_id", "cases")

    @cached_property
    def deviations(self) -> pd.DataFrame:
        """A row for each deviation or doubtful moment. The case's `verdict` tells the two apart."""
        return self._query("FROM deviations", "deviations")

    @cached_property
    def steps(self) -> pd.DataFrame:
        """A row for each step."""
        return self._query("FROM steps", "steps")

    def find(self, text: str) -> pd.DataFrame:
        """The latest cases with this name or unit's value, in any letter case; or else that contain it."""
        if not (wanted := tidy(text).lower()):
            raise InputError("There is no text to find. Give a serial number, or a case's name.")
        every = self._query("FROM cases LIMIT 0", "cases")
        searched = ["case_id", "variant", *_unit_columns(every)]
        for test in ("lower({}) = $1", "contains(lower({}), $1)"):
            condition = " OR ".join(test.format(quoted(name)) for name in searched)
            latest = f"ORDER BY night DESC, start_time DESC, case_id LIMIT {MOST_FOUND}"
            found = self._database.execute(f"FROM cases WHERE {condition} {latest}", [wanted]).df()
            if len(found):
                break
        return found.assign(report=[str(self._storage / page) for page in found["report"]])

    def commonest_deviations(self, by: Sequence[str] = GROUPS) -> pd.DataFrame:
        """How many of each group's checked cases have each deviation, the commonest first."""
        groups = _columns(by)
        same = "".join(f" AND d.{name} IS NOT DISTINCT FROM c.{name}" for name in by)
        return self._query(
            f"""
            WITH once AS (SELECT DISTINCT {groups} kind, activity, night, station AS place, case_id
                          FROM deviations WHERE verdict = 'deviates'),
                 d AS (SELECT {groups} kind, activity, count(*) AS cases FROM once GROUP BY ALL),
                 c AS (SELECT {groups} count(*) AS checked
                       FROM cases WHERE verdict != 'unchecked' GROUP BY ALL)
            SELECT d.*, checked, round(d.cases / checked, 4) AS share FROM d JOIN c ON true {same}
            ORDER BY d.cases DESC, {"".join(f"d.{name}, " for name in by)} kind, activity
            """,
            "cases",
            "deviations",
        )

    def cycle_times(self, by: Sequence[str] = GROUPS) -> pd.DataFrame:
        """Each group's cases by verdict, and the median and 90th percentile of the checked ones' seconds."""
        counts = (
            f"count(*) FILTER (verdict = '{verdict}') AS {verdict}"
            for verdict in ("conforms", "deviates", "unsure", "unchecked")
        )
        times = (
            f"round(quantile_cont(cycle_s, {share}) FILTER (verdict != 'unchecked'), 1) AS {name}"
            for name, share in (("median_s", 0.5), ("p90_s", 0.9))
        )
        figures = ", ".join(["count(*) AS cases", *counts, *times])
        return self._query(f"SELECT {_columns(by)} {figures} FROM cases GROUP BY ALL ORDER BY ALL", "cases")

    def _query(self, sql: str, *tables: Table) -> pd.DataFrame:
        for table in set(tables) - self._views:
            self._add_view(table)
        return self._database.sql(sql).df()

    def _add_view(self, table: Table) -> None:
        files = table_files(self._storage, table) | table_files(self._scratch, table)
        paths = [glob.escape(str(self._stack.enter_context(file.reading()))) for file in files.values()]
        if paths:
            rows = self._database.read_parquet(paths, union_by_name=True, hive_partitioning=False)
        else:
            nothing = (
                f"NULL::{TYPES.get(name, 'VARCHAR')} AS {quoted(name)}" for name in (*SHARED, *OWN[table])
            )
            rows = self._database.sql(f"SELECT {', '.join(nothing)} LIMIT 0")
        # A night from before the shifts were set gets them as they are now.
        rows = rows.filter("day BETWEEN DATE '{}' AND DATE '{}'".format(*self._period))
        rows.select("* REPLACE (coalesce(shift, shift_at(local_time)) AS shift)").create_view(table)
        self._views.add(table)


def _columns(by: Sequence[str]) -> str:
    if set(by) - set(GROUPS) or len(set(by)) < len(by):
        raise InputError(f"Figures go by {listed(GROUPS)}, each once, and not by {listed(by)}.")
    return "".join(f"{name}, " for name in by)


def about_unit(case: Mapping[str, Any]) -> str:
    """When and where a found case was, and its unit's columns, for display."""
    when = (
        f"{case['day']:%Y-%m-%d}" if pd.isna(case["local_time"]) else f"{case['local_time']:%Y-%m-%d %H:%M}"
    )
    named = (*GROUPS, *_unit_columns(case))
    return ", ".join([when, *(f"{name} {case[name]}" for name in named if pd.notna(case[name]))])


def _unit_columns(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if name not in (*SHARED, *OWN["cases"])]
