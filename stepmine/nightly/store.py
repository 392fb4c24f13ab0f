"""Where each thing lies in the nightly storage."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from stepmine.nightly.records import Failure, FinishedBatch, Outcome, Plan, PlantPlan, VideoStatuses
from stepmine.settings import Settings
from stepmine.settings.forgotten import FORGOTTEN, Forgotten
from stepmine.settings.layout import STATIONS, UNNAMED, Layout, home_of
from stepmine.storage.places import Location
from stepmine.storage.records import read_record
from stepmine_eventlog.errors import InputError

FINISHED, JOINED = "finished.json", "joined"
_NAME = r"\w[\w-]{0,99}"


def night_name(at: datetime, manual_run_id: str | None = None) -> str:
    """A name that is the same each time that a run is repeated, and sorts by time.

    >>> night_name(datetime(2027, 3, 4, 2, 0))
    '2027-03-04_0200'
    >>> night_name(datetime(2027, 3, 4, 9, 41), "any text")
    '2027-03-04_0941_manual_06c83e'
    """
    name = f"{at:%Y-%m-%d_%H%M}"
    if manual_run_id is None:
        return name
    return f"{name}_manual_{hashlib.sha256(manual_run_id.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Store:
    """The folder or S3 prefix that the tasks share."""

    top: Location
    """What `airflow.storage` names."""
    station: str = UNNAMED

    @property
    def root(self) -> Location:
        """A station has a storage of its own, but for its reports, which lie within the plant's."""
        return self.top / home_of(self.station)

    @property
    def ledger(self) -> Location:
        return self.root / "ledger.json"

    @property
    def work(self) -> Location:
        return self.root / "work"

    @property
    def runs(self) -> Location:
        return self.root / "runs"

    @property
    def history(self) -> Location:
        return self.root / "history"

    @property
    def reports(self) -> Location:
        return self.top / "reports"

    @property
    def published(self) -> Location:
        return self.root / "published"

    @property
    def failed(self) -> Location:
        return self.root / "failed"

    @property
    def trainings(self) -> Location:
        return self.root / "trainings"

    @property
    def reviews(self) -> Location:
        return self.root / "reviews"

    @property
    def models(self) -> Location:
        return self.root / "models"

    def forgotten(self) -> Forgotten | None:
        return read_record(Forgotten, self.top / FORGOTTEN)

    def night(self, name: str) -> "Night":
        if not re.fullmatch(_NAME, name, re.ASCII):
            raise InputError(f'"{name}" cannot name a night. Use letters, digits, "-" and "_".')
        return Night(self, name)

    def key_of(self, night: "Night") -> str:
        """How this station's records name a night, which may be one of a former station."""
        return night.name if night.store == self else f"{night.name}@{night.store.station}"

    def night_of(self, key: str) -> "Night":
        name, is_anothers, station = key.partition("@")
        return self.night(name).at_station(station if is_anothers else self.station)

    def of_all_stations(self) -> list["Store"]:
        """The unnamed station's storage, and that of each station that any night had."""
        return [Store(self.top, name) for name in (UNNAMED, *(self.top / STATIONS).folders())]

    def planned_nights(self) -> list["Night"]:
        return [Night(self, name) for name in self.runs.folders()]

    def published_nights(self) -> list["Night"]:
        """Every night that has a report, the latest first."""
        return self._nights_in(self.published)

    def ended_nights(self) -> list["Night"]:
        """Every night that has a report or has failed, the latest first."""
        return self._nights_in(self.published, self.failed)

    def _nights_in(self, *folders: Location) -> list["Night"]:
        files = [file.relative for folder in folders for file in folder.files()]
        names = {
            name.removesuffix(".json") for name in files if re.fullmatch(rf"{_NAME}\.json", name, re.ASCII)
        }
        return [Night(self, name) for name in sorted(names, reverse=True)]


@dataclass(frozen=True)
class Night:
    """One scheduled or manual run."""

    store: Store
    name: str
    kept_in: str = ""
    """The folder of its plan and inputs, if those are not the latest."""

    def __truediv__(self, part: str) -> Location:
        return self.store.runs / self.name / part

    def at_station(self, name: str) -> "Night":
        return Night(Store(self.store.top, name), self.name)

    @property
    def whole(self) -> "Night":
        """The night of all stations."""
        return self.at_station(UNNAMED)

    def later_nights(self) -> list["Night"]:
        return [night for night in self.store.planned_nights() if night.name > self.name]

    def with_plan_kept(self, statuses: VideoStatuses) -> "Night":
        return Night(self.store, self.name, statuses.folder or f"{JOINED}/first/")

    def as_published(self) -> "Night":
        """The night with the plan and the inputs that its report was made from."""
        kept = self.with_plan_kept(statuses) if (statuses := self.statuses()) else self
        return kept if kept.plan_file.exists() else self

    @property
    def plant_file(self) -> Location:
        return self.whole / "stations.json"

    @cached_property
    def plant(self) -> PlantPlan:
        """The plan of all stations. That of the unnamed station needs no file of its own."""
        if plant := PlantPlan.read(self.plant_file):
            return plant
        plan = self.whole.plan
        start = plan.model_dump(include={"at", "scheduled", "run_id"})
        return PlantPlan(**start, settings=plan.stored_settings, batches={UNNAMED: len(plan.batches)})

    def save_plant(self, plant: PlantPlan) -> None:
        if Layout.of(plant.stations).has_index:
            plant.write(self.plant_file)
        else:
            self.plant_file.delete()

    @property
    def layout(self) -> Layout:
        return Layout.of(self.plant.batches)

    @property
    def plan_file(self) -> Location:
        return self / f"{self.kept_in}plan.json"

    @property
    def inputs(self) -> Location:
        return self / f"{self.kept_in}inputs.zip"

    @property
    def units(self) -> Location:
        return self / "units.csv"

    @property
    def gathered_videos(self) -> Location:
        return self / "gathered.json"

    @property
    def published_videos(self) -> Location:
        """`gathered_videos` as it was for the published report."""
        return self / "published.json"

    @cached_property
    def plan(self) -> Plan:
        plan = Plan.read(self.plan_file)
        if plan is None:
            raise InputError(
                f'{self.store.root}: no night "{self.name}" was planned. Run `stepmine night find` first.'
            )
        return plan

    @property
    def settings(self) -> Settings:
        """Those of its plan, with all that has been forgotten by now."""
        return self.plan.settings.with_forgotten(self.store.forgotten())

    def batch(self, number: int) -> Location:
        """The folder for a batch's results, which is another one once its videos or model change."""
        if not 0 <= number < len(self.plan.batches):
            raise InputError(f"Night {self.name} has {len(self.plan.batches)} batches, and none is {number}.")
        return self / "batches" / self.plan.fingerprint(number)

    def finished(self, number: int) -> FinishedBatch | None:
        return FinishedBatch.read_if_sound(self.batch(number) / FINISHED)

    @property
    def report(self) -> Location:
        return self.store.reports / self.name / self.store.station

    @property
    def outcome_file(self) -> Location:
        return self.store.published / f"{self.name}.json"

    def outcome(self) -> Outcome | None:
        """How the night ended, or None if it published nothing."""
        return Outcome.read(self.outcome_file)

    def statuses(self) -> VideoStatuses | None:
        """What the published report made of each video; None if there is no report."""
        if not self.outcome_file.exists():
            return None
        statuses = VideoStatuses.read_if_sound(self.published_videos)
        if statuses and statuses.model:
            return statuses
        outcome = Outcome.read_if_sound(self.outcome_file)
        return (statuses or self._statuses_by_plan(outcome)).model_copy(
            update={"model": outcome and outcome.model}
        )

    def _statuses_by_plan(self, outcome: Outcome | None) -> VideoStatuses:
        """Without the record, the night still holds its videos, though a moved one is no longer known."""
        unfinished = outcome.unfinished if outcome else []
        plan = Plan.read_if_sound(self.plan_file)
        judged = {v.name: "unknown" for v in (plan.videos if plan else ()) if v.name not in unfinished}
        return VideoStatuses(judged=judged, unfinished=unfinished, failed=0)

    @property
    def failure_file(self) -> Location:
        return self.store.failed / f"{self.name}.json"

    def failure(self) -> Failure | None:
        return Failure.read(self.failure_file)
