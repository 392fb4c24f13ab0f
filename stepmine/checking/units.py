"""Gives each case its unit's columns and its variant."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd

from stepmine.checking.cutting import Cut
from stepmine.checking.job import Job
from stepmine.findings.cases import Case
from stepmine.findings.tables import CASE_COLUMNS
from stepmine.privacy.columns import CANDIDATES, MATCH, VARIANT, unit_names
from stepmine.recordings.cameras import grouped
from stepmine.recordings.clock_offset import better_offset_s
from stepmine.recordings.open_end import LONGEST_GAP
from stepmine.recordings.timeline_notes import span_words
from stepmine_eventlog.blur import is_timed_within_day
from stepmine_eventlog.formats.xes import iso_times
from stepmine_eventlog.names import caseless_key, step_key
from stepmine_eventlog.table import CaseColumns, TableReading
from stepmine_eventlog.units.export import Units
from stepmine_eventlog.units.matching import CaseTime, in_seconds, match_units
from stepmine_eventlog.units.merging import read_exports

_MOST_OFFSETS = 3


@dataclass(frozen=True)
class WithUnits:
    cases: list[Case]
    unmatched: list[dict[str, str]] | None = None
    """The units that no case matches; None without an export."""
    notes: list[str] = field(default_factory=list)
    readings: tuple[TableReading, ...] = ()
    """How each export was read."""


def with_units(cut: Cut, own_columns: CaseColumns, job: Job) -> WithUnits:
    """`own_columns` are a plain log's, by the name that its cases have there. A unit's columns go first."""
    about = {
        case.case_id: {
            n: texts[case.recording or ""] for n, texts in own_columns.items() if case.recording in texts
        }
        for case in cut.cases
    }
    unmatched, notes = None, []
    units = job.units if isinstance(job.units, Units) else read_exports(job.units, job.settings.read)
    if units:
        times = _case_times(cut)
        offsets = list(_clock_offsets(cut, times, units))
        moved = [_moved(case, offset_s) for cases, offset_s in offsets for case in cases]
        guessed = {name for name, file in cut.placement.files.items() if file.is_guessed}
        doubted = {c.case_id for c in moved} | {c.case_id for c in cut.cases if c.recording in guessed}
        matching, names = match_units(times, units, doubted), unit_names(units.columns, job.settings)
        unclear = dict(matching.unclear)
        for case_id, row in match_units(moved, units).matched.items() if moved else ():
            unclear[case_id] = row, *unclear.get(case_id, ())
        for name, texts in matching.case_columns.items():
            for case_id, text in texts.items():
                about[case_id][name] = text
        for case_id, columns in about.items():
            rows = unclear.get(case_id, ())
            columns[MATCH] = "matched" if case_id in matching.matched else "unclear" if rows else "none"
            if candidates := [name for name in dict.fromkeys(names[row] for row in rows) if name]:
                columns[CANDIDATES] = ", ".join(candidates)
        unmatched = _left_over(units, matching.unmatched, cut, times, job)
        notes = [_offset_note(*offset) for offset in offsets[:_MOST_OFFSETS]]
        notes += _notes(times, len(matching.matched), len(unclear), len(unmatched))
    cases = [_described(case, about[case.case_id], job) for case in cut.cases]
    return WithUnits(cases, unmatched, notes, units.readings if units else ())


def _clock_offsets(
    cut: Cut, times: Sequence[CaseTime], units: Units
) -> Iterator[tuple[list[CaseTime], float]]:
    """The cases whose clock seems to be off, and by how much: a station's, a camera's, or since a jump."""
    clocks: dict[str, tuple[str | None, str]] = {}
    jumps_s: dict[str, list[float]] = {}
    for timeline in (timeline for timeline in cut.placement.timelines if timeline.placed):
        seams = [timeline.before, *timeline.seams, timeline.after]
        jumps = [number for number, seam in enumerate(timeline.seams, 1) if seam.kind == "set_back"]
        for first, stop in pairwise([0, *jumps, len(timeline.files)]):
            files, ends = timeline.files[first:stop], ((seams[first], -1), (seams[stop], 1))
            jumps_s[files[0].name] = [
                sign * seam.gap_s for seam, sign in ends if seam and seam.kind in ("set_back", "clash")
            ]
            clocks |= {file.name: (timeline.camera, files[0].name) for file in files}
    filmed = [
        (time, (time.station, *clocks[case.recording]))
        for case, time in zip(cut.cases, times, strict=True)
        if case.recording in clocks and time.start
    ]
    booked = {
        station: in_seconds(_at(units.times, [station] if station else []))
        for station in {time.station for time, _ in filmed}
    }
    tried: set[tuple[str, int]] = set()
    found: set[str] = set()
    for depth in (1, 2, 3):
        for group in grouped(filmed, lambda pair, depth=depth: pair[1][:depth]):  # type: ignore[misc]
            cases = [time for time, _ in group if time.case_id not in found]
            suspected_s = jumps_s[group[0][1][2]] if depth == 3 else []
            if cases and ((key := (cases[0].case_id, len(cases))) not in tried or suspected_s):
                tried.add(key)
                spans = np.array([[t.timestamp() for t in (case.start, case.end) if t] for case in cases])
                if offset_s := better_offset_s(spans, booked[cases[0].station], suspected_s):
                    found |= {case.case_id for case in cases}
                    yield cases, offset_s


def _moved(case: CaseTime, by_s: float) -> CaseTime:
    start, end = (time and time.astimezone(UTC) + timedelta(seconds=by_s) for time in (case.start, case.end))
    return case._replace(start=start, end=end)


def _offset_note(cases: Sequence[CaseTime], offset_s: float) -> str:
    return (
        f"{len(cases):,} of the cases, from {cases[0].case_id} on, fit the units far better if filmed "
        f"{span_words(offset_s)} {'later' if offset_s > 0 else 'earlier'} than their camera's clock says, so "
        "they get no unit. Check that clock, read.file_name_zone and read.time_zone, or add "
        f"{offset_s:.0f} to read.clock_offset_s."
    )


def _case_times(cut: Cut) -> list[CaseTime]:
    """From the first step to the last or, where no step was seen, the case's stretch of video."""
    events = cut.log.events[is_timed_within_day(cut.log.events)]
    clocks = events.reindex(columns=["case_id", "start_time", "end_time"]).dropna().groupby("case_id")
    starts, ends = clocks["start_time"].min().to_dict(), clocks["end_time"].max().to_dict()

    def timed(case: Case) -> CaseTime:
        length = timedelta(seconds=(case.end_s or 0) - (case.start_s or 0))
        start = case.started_at and case.started_at.astimezone(UTC)
        end = start and start + length
        return CaseTime(
            case.case_id, case.station, starts.get(case.case_id, start), ends.get(case.case_id, end)
        )

    return [timed(case) for case in cut.cases]


def _left_over(
    units: Units, rows: Sequence[int], cut: Cut, cases: Sequence[CaseTime], job: Job
) -> list[dict[str, str]]:
    """An export that serves many nights or stations also holds units that are no concern of this check."""
    times = units.times.loc[list(rows)]
    if job.more_to_come or isinstance(job.units, Units) or units.source.is_dir():
        known = [time for case in cases for time in (case.start, case.end) if time]
        if job.due_at:  # the last hour's files may not have come yet
            known += [job.settings.airflow.run_before(job.due_at), job.due_at - LONGEST_GAP]
        times = times[(times["end"] >= min(known)) & (times["start"] <= max(known))] if known else times[:0]
    for case in (case for case in cut.waiting if case.start):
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
