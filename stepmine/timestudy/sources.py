"""Takes a study's cases and steps from a check or from the lasting tables, with the way to their videos."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from stepmine.checking.references import References
from stepmine.pictures.gate import Gate
from stepmine.recordings.manifest import Manifest
from stepmine.recordings.recording import Recording
from stepmine.report.clips.selection import gate_of
from stepmine.settings import Settings
from stepmine.settings.project import Project
from stepmine.settings.shifts import minutes_of
from stepmine.timestudy.shots import Filmed, Shot
from stepmine.warehouse.nights import Nights
from stepmine_eventlog.errors import InputError

if TYPE_CHECKING:
    from stepmine.checking.results import Gathered, Judged

_ABOUT_A_CASE = ["case_id", "station", "night", "day", "shift", "variant", "revision", "verdict"]


@dataclass(frozen=True)
class Timed:
    """As `stepmine.timestudy.work.by_station` takes them."""

    cases: pd.DataFrame
    steps: pd.DataFrame
    filmed: Filmed
    """A shot names its case in place of its recording."""
    values: Callable[[str], Mapping[str, str]]
    """For a station, what its references say that each step is worth."""
    notes: list[str]


def of_check(
    gathered: "Gathered", judged: "Judged", settings: Settings, run: Path | None, references: References
) -> Timed:
    events = gathered.log().events.reindex(columns=["case_id", "activity", "start_s", "end_s", "start_time"])
    columns = ["case_id", "station", "variant", "revision", "verdict", "recording"]
    cases = pd.DataFrame(
        [[getattr(case, name) or "" for name in columns] for case in judged.cases], columns=columns
    )
    first = events.drop_duplicates("case_id").set_index("case_id").reindex(cases["case_id"]).reset_index()
    clock = pd.to_datetime(first["start_time"], utc=True).fillna(
        pd.to_datetime(pd.Series([case.started_at for case in judged.cases]), utc=True)
    )
    local = clock.dt.tz_convert(settings.read.time_zone)
    shifts = {
        minute: name
        for name, hours in settings.shifts.items()
        for part in minutes_of(hours)
        for minute in part
    }
    cases = cases.assign(
        night="",
        day=local.dt.strftime("%Y-%m-%d").fillna(""),
        shift=(60 * local.dt.hour + local.dt.minute).map(lambda minute: shifts.get(minute, "")),
        timeline=pd.factorize(cases["recording"].where(clock.isna(), ""))[0],
        at_s=(clock - pd.Timestamp(0, tz="UTC"))
        .dt.total_seconds()
        .fillna(first["start_s"])
        .fillna(pd.Series([case.start_s for case in judged.cases], dtype=float)),
    )
    steps = events.assign(
        case=pd.Index(cases["case_id"]).get_indexer(events["case_id"]),
        activity=events["activity"].astype("category"),
    )
    manifest, recordings = gathered.manifest, dict(zip(cases["case_id"], cases["recording"], strict=True))

    def filmed(shot: Shot) -> tuple[Recording, Gate] | None:
        recording = _named(manifest, recordings[shot.recording])
        return (recording, gate_of(manifest, settings, run)) if manifest and recording else None

    return Timed(cases, steps, filmed, lambda _: dict(references.any.values), [])


def of_nights(nights: Nights, project: Project | None, reference: Path | None) -> Timed:
    """Without their project, the nights' private regions of today are not known, so no picture is shown."""
    cases, steps = nights.timed_work(_ABOUT_A_CASE)

    @cache
    def origin(night: str, station: str) -> tuple[Manifest | None, dict[str, str], Gate]:
        from stepmine.nightly.deployment import Deployment
        from stepmine.nightly.origin import ReportOrigin

        assert project
        whole = Deployment(project.whole.folder, project.whole.settings)
        own, stored = whole.of_report(night, station if whole.store.night(night).layout.has_index else "")
        found = ReportOrigin(own, stored.report, stored)
        gate = found.gate(tuple(found.manifest.camera.blank.values()) if found.manifest else ())
        gate.admit(found.read_s)
        return found.manifest, found.recording_names, gate

    def filmed(shot: Shot) -> tuple[Recording, Gate] | None:
        with suppress(InputError):  # the night's own files are gone
            if project:
                manifest, names, gate = origin(shot.night, shot.station)
                return (
                    (recording, gate) if (recording := _named(manifest, names.get(shot.recording))) else None
                )
        return None

    def values(station: str) -> dict[str, str]:
        own = project and project.whole.stations().get(station, project)
        path = reference or (own.reference if own and own.reference.is_file() else None)
        renames = (own.settings if own else Settings()).check.renames
        return (
            dict(References.read(path, own.variants() if own else None, renames).any.values) if path else {}
        )

    return Timed(cases, steps, filmed, values, nights.gaps)


def joined(checks: Sequence[Timed]) -> Timed:
    """The checks of several stations as one, for a page that finds their pictures by itself."""
    if not checks:
        raise InputError("Nothing has been checked yet. A time study needs recognised steps.")
    firsts = accumulate((len(one.cases) for one in checks), initial=0)
    steps = pd.concat(
        one.steps.assign(case=one.steps["case"] + first) for one, first in zip(checks, firsts, strict=False)
    )
    values = {station: one.values(station) for one in checks for station in one.cases["station"].unique()}
    cases = pd.concat((one.cases for one in checks), ignore_index=True)
    return Timed(cases, steps.astype({"activity": "category"}), lambda _: None, values.__getitem__, [])


def _named(manifest: Manifest | None, name: str | None) -> Recording | None:
    return next((one for one in manifest.recordings if one.name == name), None) if manifest else None
