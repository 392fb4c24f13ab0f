"""Decides which names go from a check's cases, steps and units, whether these are in memory or stored."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from stepmine.findings.cases import Case
from stepmine.privacy.columns import column_key, lasting_columns
from stepmine.recordings.recording import Part, Recording
from stepmine.settings import Settings
from stepmine.settings.forgotten import Forgotten
from stepmine_eventlog.names import caseless_key, listed
from stepmine_eventlog.tables.columns import roles_of
from stepmine_eventlog.units.matching import SLACK_S

UNIT_TIMES = ("start", "end", "station")
"""The first columns of a table of units. The export's own follow."""


@dataclass(frozen=True)
class Erasure:
    """A name is the value of any column that does not last. What the settings have forgotten always goes."""

    settings: Settings
    all_names: bool = False
    """Whether the names of every case go, as they do with the clips."""
    cases: Collection[str] = frozenset()
    """The cases whose names go."""
    _lasts: dict[str, bool] = field(default_factory=dict, repr=False)

    def lasts(self, column: str) -> bool:
        if column not in self._lasts:
            self._lasts[column] = bool(lasting_columns([column], self.settings))
        return self._lasts[column]

    def drops(self, column: str) -> bool:
        """Whether one of a unit's columns goes whole."""
        return column_key(column) in self._forgotten_keys or (self.all_names and not self.lasts(column))

    def of_case(self, case_id: str, unit: Mapping[str, str]) -> dict[str, str]:
        """What stays of a case's unit."""
        is_erased = case_id in self.cases
        return {n: text for n, text in unit.items() if not self.drops(n) and (self.lasts(n) or not is_erased)}

    def of_units(self, units: pd.DataFrame) -> pd.DataFrame:
        """What stays of a table of units, whose cells are text."""
        own = [name for name in units if name not in UNIT_TIMES]
        units = units.drop(columns=[name for name in own if self.drops(name)])
        names = [name for name in own if name in units and not self.lasts(name)]
        if names and self.settings.forgotten.periods:
            start, end = (
                pd.to_datetime(units[edge], utc=True, format="ISO8601") for edge in ("start", "end")
            )
            # A unit that has one time, as from a scan, lies a little before or after its case.
            slack = pd.to_timedelta((start == end) * SLACK_S, unit="s")
            rows = _within(self.settings.forgotten, start - slack, end + slack, units["station"])
            units.loc[rows, names] = ""
        return units

    def drops_role(self, role: str) -> bool:
        """Whether the steps' `person` or `resource` goes whole."""
        return self.all_names or role in self._forgotten_roles

    def of_steps(self, steps: pd.DataFrame, filmed: bool) -> pd.DataFrame:
        """What stays of a table of steps."""
        for role in roles_of_people(filmed):
            if role in steps and self.drops_role(role):
                steps = steps.drop(columns=role)
            elif role in steps and self.cases:
                steps = steps.assign(**{role: steps[role].mask(steps["case_id"].isin(self.cases), "")})
        return steps

    @cached_property
    def _forgotten_keys(self) -> set[str]:
        """A column that is named like one of stepmine's own is stored with `unit_` before it."""
        return {
            column_key(start + name) for name in self.settings.forgotten.columns for start in ("", "unit")
        }

    @cached_property
    def _forgotten_roles(self) -> Collection[str]:
        return roles_of(sorted(self.settings.forgotten.columns), self.settings.read)


def roles_of_people(filmed: bool) -> tuple[str, ...]:
    """The columns of steps that say who did them. The `resource` of a filmed step is its station."""
    return ("person",) if filmed else ("person", "resource")


def _within(forgotten: Forgotten, start: pd.Series, end: pd.Series, stations: pd.Series) -> pd.Series:
    """`Forgotten.covers`, for many stretches at once."""
    stations = stations.fillna("")
    keys = stations.map({name: caseless_key(name) for name in stations.unique()})
    found = pd.Series(False, start.index)
    for period in forgotten.periods:
        is_then = (start < period.end) & ((end > period.start) | (start == period.start))
        found |= is_then & keys.isin(["", caseless_key(period.station)]) if period.station else is_then
    return found


def case_times(cases: Sequence[Case], steps: pd.DataFrame) -> pd.DataFrame:
    """By case, its `start`, `end` and `station`: from first step to last, or else its stretch of video."""
    clocks = steps.reindex(columns=["start_time", "end_time"]).apply(pd.to_datetime, utc=True)
    clocks = clocks.groupby(steps["case_id"]).agg({"start_time": "min", "end_time": "max"})
    names = [case.case_id for case in cases]
    began = pd.Series(pd.to_datetime([case.started_at for case in cases], utc=True), names)
    lengths = pd.to_timedelta([(case.end_s or 0) - (case.start_s or 0) for case in cases], unit="s")
    start, end = (pd.to_datetime(clocks[edge].reindex(names), utc=True) for edge in clocks)
    start = start.combine_first(began)
    end = end.combine_first(began + lengths).combine_first(start)
    return pd.DataFrame(
        {"start": start, "end": end, "station": [case.station or "" for case in cases]}, names
    )


def parts_shown(recording: Recording, from_s: float | None, until_s: float | None) -> list[Part]:
    """The files that hold a stretch of a recording."""
    ends_s = [*(part.offset_s for part in recording.parts[1:]), float("inf")]
    return [
        part
        for part, end_s in zip(recording.parts, ends_s, strict=True)
        if end_s > (from_s or 0) and (until_s is None or part.offset_s < until_s or not part.offset_s)
    ]


def forgotten_cases(
    cases: Sequence[Case], steps: pd.DataFrame, recordings: Iterable[Recording], forgotten: Forgotten
) -> set[str]:
    """Those that a forgotten video shows, or that lie in a forgotten period."""
    found: set[str] = set()
    if forgotten.periods and cases:
        times = case_times(cases, steps)
        found |= set(times.index[_within(forgotten, times["start"], times["end"], times["station"])])
    touched = {r.name: r for r in recordings if any(p.video.sha256 in forgotten.videos for p in r.parts)}
    for case in cases:
        if recording := touched.get(case.recording or case.case_id):
            parts = parts_shown(recording, case.start_s, case.end_s)
            if any(part.video.sha256 in forgotten.videos for part in parts):
                found.add(case.case_id)
    return found


class Kept(NamedTuple):
    """A check's content without the names that it may no longer hold."""

    cases: list[Case]
    steps: pd.DataFrame
    unmatched_units: list[dict[str, str]] | None
    notes: list[str]


def without_names(
    cases: list[Case],
    steps: pd.DataFrame,
    unmatched_units: list[dict[str, str]] | None,
    recordings: Sequence[Recording] | None,
    settings: Settings,
    names_expired: bool,
) -> Kept:
    """Leave out what was forgotten or has expired, and note the columns that will not last.

    `recordings` is None for a plain log.
    """
    forgotten = settings.forgotten
    erasure = Erasure(settings, names_expired, forgotten_cases(cases, steps, recordings or (), forgotten))
    if forgotten or names_expired:
        cases = [case.model_copy(update={"unit": erasure.of_case(case.case_id, case.unit)}) for case in cases]
        steps = erasure.of_steps(steps, filmed=recordings is not None)
        unmatched_units = unmatched_units and erasure.of_units(pd.DataFrame(unmatched_units)).to_dict(
            "records"
        )
    columns = dict.fromkeys(name for case in cases for name in case.unit)
    columns |= dict.fromkeys(name for name in (unmatched_units or [{}])[0] if name not in UNIT_TIMES)
    others = [name for name in columns if not erasure.lasts(name)]
    return Kept(cases, steps, unmatched_units, [_note(others)] if others else [])


def _note(columns: list[str]) -> str:
    return (
        f"Columns that may name a person stay out of the lasting tables, and are removed with the clips: "
        f"{listed(columns)}. If one of them names the unit, add it to report.unit_columns."
    )


def units_without_forgotten(units: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """A table of units as it may be stored."""
    return Erasure(settings).of_units(units)
