"""Gives each case its unit's columns and its variant."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import pandas as pd

from stepmine.checking.cutting import Cut
from stepmine.checking.job import Job
from stepmine.findings.cases import Case
from stepmine.findings.tables import CASE_COLUMNS
from stepmine.recordings.timelines import LONGEST_GAP
from stepmine_eventlog.formats.xes import iso_times
from stepmine_eventlog.labels import label_files
from stepmine_eventlog.names import caseless_key, step_key
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import CaseColumns
from stepmine_eventlog.units.export import Units, read_units
from stepmine_eventlog.units.matching import CaseTime, match_units

VARIANT = "variant"
_MOST_CANDIDATES = 5


@dataclass(frozen=True)
class WithUnits:
    cases: list[Case]
    unmatched: list[dict[str, str]] | None = None
    """The units that no case matches; None without an export."""
    notes: list[str] = field(default_factory=list)


def with_units(cut: Cut, own_columns: CaseColumns, job: Job) -> WithUnits:
    """`own_columns` are a plain log's, by the name that its cases have there. A unit's columns go first."""
    about = {
        case.case_id: {
            n: texts[case.recording or ""] for n, texts in own_columns.items() if case.recording in texts
        }
        for case in cut.cases
    }
    unmatched, notes = None, []
    if units := _read_all(job.units, job.settings.read):
        times = _case_times(cut)
        matching = match_units(times, units)
        for name, texts in matching.case_columns.items():
            for case_id, text in texts.items():
                about[case_id][name] = text
        for case_id, columns in about.items():
            rows = matching.unclear.get(case_id, ())
            columns["unit_match"] = (
                "matched" if case_id in matching.matched else "unclear" if rows else "none"
            )
            if rows and len(units.columns.columns):
                columns["unit_candidates"] = ", ".join(
                    units.columns.iloc[:, 0][list(rows[:_MOST_CANDIDATES])]
                )
        unmatched = _left_over(units, matching.unmatched, cut, times, job)
        notes = _notes(times, len(matching.matched), len(matching.unclear), len(unmatched))
    cases = [_described(case, about[case.case_id], job) for case in cut.cases]
    return WithUnits(cases, unmatched, notes)


def _read_all(place: Path | None, settings: ReadSettings) -> Units | None:
    """A folder's exports as one. They often overlap, so a row that is in several counts once."""
    if place is None or (place.is_dir() and not any(place.glob("[!.]*"))):
        return None
    exports = [read_units(path, settings) for path in label_files(place)]
    times = pd.concat([export.times for export in exports], ignore_index=True)
    columns = pd.concat([export.columns for export in exports], ignore_index=True).fillna("")
    first = ~pd.concat([times, columns], axis=1, ignore_index=True).duplicated()
    return Units(place, times[first], columns.reindex(times.index)[first])


def _case_times(cut: Cut) -> list[CaseTime]:
    """From the first step to the last or, where no step was seen, the case's stretch of video."""
    clocks = cut.log.events.reindex(columns=["case_id", "start_time", "end_time"]).dropna().groupby("case_id")
    starts, ends = clocks["start_time"].min().to_dict(), clocks["end_time"].max().to_dict()

    def timed(case: Case) -> CaseTime:
        length = timedelta(seconds=(case.end_s or 0) - (case.start_s or 0))
        start, end = case.started_at, case.started_at and case.started_at + length
        return CaseTime(
            case.case_id, case.station, starts.get(case.case_id, start), ends.get(case.case_id, end)
        )

    return [timed(case) for case in cut.cases]


def _left_over(
    units: Units, rows: Sequence[int], cut: Cut, cases: Sequence[CaseTime], job: Job
) -> list[dict[str, str]]:
    """An export that serves many nights or stations also holds units that are no concern of this check."""
    times = units.times.loc[list(rows)]
    if job.more_to_come or units.source.is_dir():
        known = [time for case in cases for time in (case.start, case.end) if time]
        if job.due_at:  # the last hour's files may not have come yet
            known += [job.due_at - timedelta(days=1), job.due_at - LONGEST_GAP]
        times = times[(times["end"] >= min(known)) & (times["start"] <= max(known))] if known else times[:0]
    for case in cut.waiting:
        is_near = (times["end"] >= case.start) & (times["start"] <= case.end)
        times = times.drop(_at(times[is_near], [case.station] if case.station else []).index)
    times = _at(times, job.settings.camera.stations)
    table = times.assign(start=iso_times(times["start"]), end=iso_times(times["end"]))
    return table.join(
        units.columns.rename(columns=lambda name: f"unit_{name}" if name in table else name)
    ).to_dict("records")


def _at(times: pd.DataFrame, stations: Collection[str]) -> pd.DataFrame:
    """The units that may have been built at these stations. Without any, all."""
    keys = {caseless_key(name) for name in ("", *stations)}
    return times.loc[[not stations or caseless_key(name) in keys for name in times["station"]]]


def _notes(cases: Sequence[CaseTime], matched: int, unclear: int, left_over: int) -> list[str]:
    if cases and not any(case.start for case in cases):
        return ["No case has a clock time, so no unit can be matched. For videos, set read.file_name_time."]
    notes = []
    if cases and not matched:
        notes.append("No case matches a unit. Check the export's stations, the clocks and read.time_zone.")
    if unclear:
        notes.append(f"For {unclear:,} of the cases it is unclear which unit they built, so none is named.")
    if left_over:
        notes.append(f"No case matches {left_over:,} of the units. They are in unmatched-units.csv.")
    return notes


def _described(case: Case, columns: Mapping[str, str], job: Job) -> Case:
    def column(name: str) -> str:
        key = step_key(name)
        return VARIANT if key == VARIANT else f"unit_{name}" if key in CASE_COLUMNS else name

    if not (columns or job.references.variants):
        return case
    station = case.station or columns.get("station")
    unit = {column(name): text for name, text in columns.items() if name != "station"}
    return case.model_copy(
        update={"unit": unit, "station": station, "variant": job.references.variant(unit.get(VARIANT, ""))}
    )
