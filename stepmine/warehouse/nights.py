"""Questions about a period of nights."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date
from functools import cached_property
from weakref import finalize

import duckdb
import numpy as np
import pandas as pd

from stepmine.findings.escapes import USUAL_CLAIM, escape_table
from stepmine.findings.reviewed import Tally
from stepmine.privacy.columns import CANDIDATES, MATCH, lasting_columns, unit_columns
from stepmine.settings import Settings
from stepmine.settings.forgotten import FORGOTTEN, Forgotten
from stepmine.settings.project import Project
from stepmine.storage.places import Location
from stepmine.storage.records import read_record
from stepmine.warehouse.database import connect, parquet_rows, quoted, todays_name
from stepmine.warehouse.finding import MOST_FOUND, caveats, find_rows
from stepmine.warehouse.layout import Table
from stepmine.warehouse.local_tables import LocalTables
from stepmine.warehouse.schema import OWN, SHARED, TYPES, spellings
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed, tidy

logger = logging.getLogger(__name__)

GROUPS = ("station", "shift", "variant")
"""What figures can be given by. People are never among these."""


class Nights:
    """The scheduled nights of a storage, from the day `since` to the day `until`.

    Tables that are absent, damaged or behind are built again from the reports. Nothing is written to the
    storage, unless `repair` asks to store those. Without `settings`, all columns that were stored are shown.
    """

    def __init__(
        self,
        storage: Location,
        settings: Settings | None,
        since: date | None = None,
        until: date | None = None,
        repair: bool = False,
    ) -> None:
        if since and until and since > until:
            raise InputError(f"The period ends on {until}, before it starts on {since}. Swap the two.")
        self._storage, self._period = storage, (since or date.min, until or date.max)
        self._has_settings = settings is not None
        self._settings = (settings or Settings()).with_forgotten(read_record(Forgotten, storage / FORGOTTEN))
        self.project: Project | None = None
        """The project whose storage it is, where that is known."""
        stack = ExitStack()
        finalize(self, stack.close)
        self._database = stack.enter_context(connect(self._settings.shifts))
        self._tables = LocalTables(storage, self._settings, self._period, stack, repair)
        self._rows: dict[Table, duckdb.DuckDBPyRelation] = {}

    @property
    def gaps(self) -> list[str]:
        """A sentence for each night that the answers so far lack, in whole or in part."""
        return self._tables.gaps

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

    def find(self, text: str, limit: int | None = MOST_FOUND) -> pd.DataFrame:
        """The latest rows with this name or unit's value, in any letter case; or else those that contain it.

        `match` says which, as `exact` or `partial`. `found_as` is `case`, `candidate` (the case may have
        built this unit), `booking` (no case matches it) or `withdrawn` (only an earlier edition had the
        case). `found_in_all` counts the rows beyond `limit` too.
        """
        if not (wanted := tidy(text).lower()):
            raise InputError("There is no text to find. Give a serial number, or a case's name.")
        if limit is not None and limit < 1:
            raise InputError(f"The limit is {limit}. Give 1 or more.")
        names = [
            name
            for name in self._add_views("cases", "units", more=[CANDIDATES])
            if name not in (MATCH, CANDIDATES)
        ]
        best_first = list(dict.fromkeys([*unit_columns(names, self._settings), *names]))
        found = find_rows(self._database, wanted, best_first, limit)
        for caveat in caveats(found, text) if len(found) else ():
            logger.warning(caveat)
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

    def escapes(self, by: Sequence[str] = (), claim: float = USUAL_CLAIM) -> pd.DataFrame:
        """Each group's share of alarms confirmed and of faults that escape, with exact 95% intervals.

        `more_checks` is how many further spot checks must find nothing to show that less than `claim` of
        the faults escape. `more_checks_per_case` is the same for faults in under 1% of the passed cases.
        """
        if not 0 < claim < 1:
            raise InputError(f"The claim is {claim}. Give a share between 0 and 1, such as 0.1 for 10%.")
        # The nights of earlier releases have none of these three columns.
        kinds = (
            "coalesce(machine_verdict, verdict), coalesce(review_outcome, ''), coalesce(spot_check, false)"
        )
        self._add_views("cases")
        counts = self._database.sql(
            f"SELECT {_columns(by)} {kinds}, count(*) FROM cases GROUP BY ALL ORDER BY ALL"
        )
        groups: dict[tuple[str, ...], dict[tuple[str, str, bool], int]] = {}
        for *group, verdict, outcome, is_drawn, count in counts.fetchall():
            groups.setdefault(tuple(group), {})[verdict, outcome, is_drawn] = count
        figures = escape_table([Tally.of(own) for own in groups.values()], claim)
        return pd.DataFrame([*map(list, groups)], figures.index, list(by)).join(figures)

    def timed_work(self, about: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For time studies: the cases with these columns as text, and steps whose `case` is a position."""
        self._add_views("cases")
        self._add_views("steps")
        key = "hash(night, station, case_id) AS key"
        texts = ", ".join(f"coalesce({name}::VARCHAR, '') AS {name}" for name in about)
        clock = "epoch(start_time) AS clock_s, start_s, hash(night, video) AS recording"
        cases = self._database.sql(f"SELECT {texts}, {key}, {clock} FROM cases").df()
        is_clocked = cases["clock_s"].notna()
        cases["timeline"] = pd.factorize(cases["recording"].where(~is_clocked, 0))[0]
        # An enum arrives as categories, and spares millions of strings.
        self._database.sql(
            "CREATE OR REPLACE TYPE step AS ENUM (SELECT DISTINCT activity FROM steps ORDER BY 1)"
        )
        steps = self._database.sql(
            f"SELECT {key}, activity::step AS activity, start_s, end_s FROM steps"
        ).df()
        firsts = np.flatnonzero(steps["key"] != steps["key"].shift(fill_value=0))
        positions = pd.Index(cases["key"]).get_indexer(steps["key"].to_numpy()[firsts])
        steps["case"] = positions.repeat(np.diff(firsts, append=len(steps)))
        first_s = pd.Series(steps["start_s"].to_numpy()[firsts], positions)
        return cases.assign(at_s=cases["clock_s"].fillna(first_s).fillna(cases["start_s"])), steps

    def _query(self, sql: str, *tables: Table) -> pd.DataFrame:
        self._add_views(*tables)
        return self._database.sql(sql).df()

    def _add_views(self, *tables: Table, more: Sequence[str] = ()) -> list[str]:
        """Gives the units' columns. All these views have them, each once however its nights spelt it."""
        for table in set(tables) - self._rows.keys():
            paths = self._tables.paths(table)
            nothing = "SELECT NULL AS night LIMIT 0"
            self._rows[table] = parquet_rows(self._database, paths) if paths else self._database.sql(nothing)
        units = spellings([*(name for table in tables for name in self._rows[table].columns), *more])
        shown = lasting_columns(units, self._settings) if self._has_settings else list(units)
        for table in tables:
            rows = self._rows[table]
            sources = {name: [name] for name in (*SHARED, *OWN[table])} | {
                name: units[name] for name in shown
            }
            typed = {
                name: f"coalesce({''.join(f'{quoted(one)}, ' for one in alike if one in rows.columns)}NULL)"
                f"::{TYPES.get(name, 'VARCHAR')}"
                for name, alike in sources.items()
            }
            # A night from before the shifts were set gets them as they are now.
            typed["shift"] = f"coalesce({typed['shift']}, shift_at({typed['local_time']}))"
            if "activity" in typed:
                typed["activity"] = todays_name(typed["activity"], typed["station"], self._settings)
            rows = rows.select(", ".join(f"{sql} AS {quoted(name)}" for name, sql in typed.items()))
            rows.filter("day BETWEEN DATE '{}' AND DATE '{}'".format(*self._period)).create_view(table)
        return shown


FIGURES = {
    "commonest-deviations": Nights.commonest_deviations,
    "cycle-times": Nights.cycle_times,
    "escapes": Nights.escapes,
}
"""By the name of their CSV file."""


def _columns(by: Sequence[str]) -> str:
    if set(by) - set(GROUPS) or len(set(by)) < len(by):
        raise InputError(f"Figures go by {listed(GROUPS)}, each once, and not by {listed(by)}.")
    return "".join(f"{name}, " for name in by)
