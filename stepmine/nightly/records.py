"""What the tasks of a night tell each other, as JSON files in the storage."""

import hashlib
import logging
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from stepmine.recordings.open_end import LONGEST_GAP, OpenEnd
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.storage.records import read_record, write_record
from stepmine.version import __version__
from stepmine_eventlog.files.records import DamagedRecordError, Record

log = logging.getLogger(__name__)


class NightlyRecord(Record):
    remedy = "Restore it, or run one version of stepmine in Airflow and in the pods."

    format: Literal[1] = 1

    @classmethod
    def read(cls, place: Location) -> Self | None:
        return read_record(cls, place)

    @classmethod
    def read_if_sound(cls, place: Location) -> Self | None:
        """For a record that can be done without: a damaged one counts as missing."""
        try:
            return cls.read(place)
        except DamagedRecordError as error:
            log.warning("Passed over: %s", error)
            return None

    def write(self, place: Location) -> None:
        write_record(self, place)


class Upload(BaseModel, frozen=True):
    """A video as the listing showed it."""

    name: str
    """Its path below the cameras' folder. A night knows it by this name even after a move."""
    address: str
    case_id: str
    size: int
    modified_s: float
    carried_from: str | None = None
    """The key of the earlier night that took it, if this one only goes on with a case that began in it."""

    @property
    def stamp(self) -> tuple[int, float]:
        """What changes when the file is written to."""
        return self.size, self.modified_s

    @property
    def video(self) -> Video:
        return Video(address=self.address, name=self.case_id)


class ModelVersion(NightlyRecord):
    """Weights that the storage holds."""

    id: str
    revision: str | None
    """The git revision whose `dvc.lock` names them; None for a model that DVC does not track."""

    def __str__(self) -> str:
        return self.revision or self.id


Task = Literal["find", "gather", "noise", "compare", "publish"]
"""The tasks without which a night publishes nothing, in order."""


Period = tuple[datetime, datetime]


class Start(NightlyRecord):
    """How a night was started."""

    at: datetime
    scheduled: bool
    run_id: str | None = None
    """Airflow's name for the run."""


class _Planned(Start):
    model_config = ConfigDict(serialize_by_alias=True)

    stored_settings: dict[str, Any] = Field(alias="settings")

    @cached_property
    def settings(self) -> Settings:
        """The night's settings, less any that have been retired since."""
        return Settings.model_validate(self.stored_settings, extra="ignore")


class PlantPlan(_Planned):
    """A night of all stations, each of which has a `Plan` of its own."""

    batches: dict[str, int]
    """How many each station has."""
    former: list[str] = []
    """Stations that had left the settings when the night ran again. Their reports stay as they were."""

    @property
    def stations(self) -> list[str]:
        return [*self.batches, *self.former]


class Plan(_Planned):
    """All that a night's tasks need, so that they never read the project folder."""

    format: Literal[2] = 2  # type: ignore[assignment]
    model: ModelVersion
    reference: str
    """Its name in the night's `inputs.zip`, which holds the corrections too."""
    variants: str | None = None
    """The folder there with the variants' references."""
    batches: list[list[Upload]]
    resumed: dict[str, list[OpenEnd]] = {}
    """Where it goes on from earlier nights, by their keys."""
    cameras: str = ""
    unreadable: dict[str, str] = {}
    """Files and folders below `cameras` that the report lists as `unchecked`, with the cause."""
    notes: list[str] = []
    """Sentences for the report."""
    exports: list[dict[str, Any]] = []
    """How each export of units was read."""
    unreadable_exports: dict[str, str] = {}
    """The cause, by the file's name."""

    @property
    def periods(self) -> list[Period]:
        """The time in which a scheduled night should have filmed every unit."""
        return [(self.settings.airflow.run_before(self.at), self.at - LONGEST_GAP)] if self.scheduled else []

    @property
    def videos(self) -> list[Upload]:
        return [video for batch in self.batches for video in batch]

    @property
    def new_videos(self) -> list[Upload]:
        return [video for video in self.videos if not video.carried_from]

    def fingerprint(self, batch: int) -> str:
        """Changes with anything that could change what is recognised in a batch."""
        parts = [__version__, self.model.id, self.settings.camera.model_dump_json()]
        parts += [video.model_dump_json() for video in self.batches[batch]]
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


class FinishedBatch(NightlyRecord):
    """Written last by a recognition task."""

    changed: list[str]
    """Videos that were written to or removed after the night was planned."""
    may_pass: bool = False
    """Whether a video had a problem that another try may not have."""


class VideoStatuses(NightlyRecord):
    """What became of each video of a night."""

    judged: dict[str, str]
    """The sha256 of each video that the night dealt with, by name."""
    unfinished: list[str]
    """Videos that the report lists as `unchecked` and that a later night may take up."""
    failed: int
    """How many of those met a failed task or a dead decoder."""
    excused: list[str] = []
    """Those of them that met an error in stepmine itself, and so have used up no try."""
    no_verdict: list[str] = []
    """Judged videos that were too damaged to give a verdict."""
    kept: list[str] = []
    """The addresses of videos whose recognition is that of an earlier run of the night."""
    notes: list[str] = []
    """Sentences for the report."""
    unreadable_exports: dict[str, str] = {}
    periods: list[Period] = []
    """The times whose units concern the night: those of its plan, and of its cases."""
    more_to_come: bool = False
    resumed: dict[str, list[OpenEnd]] = {}
    open_ends: list[OpenEnd] = []
    """Where the next night is to go on."""
    model: ModelVersion | None = None
    folder: str = ""
    """Holds the joined run and the stages' files. Each `gather` has its own, to spare the published one."""

    @property
    def run(self) -> str:
        return f"{self.folder}run"

    @property
    def check(self) -> str:
        return f"{self.folder}check"

    def sha256(self, name: str) -> str | None:
        """None for a video that the night has not dealt with."""
        return self.judged.get(name)

    def gave_verdict(self, name: str) -> bool:
        return name in self.judged and name not in self._no_verdict

    @cached_property
    def _no_verdict(self) -> set[str]:
        return set(self.no_verdict)


class Failure(Start):
    """Why the latest run of a night published nothing."""

    task: Task
    cause: str
    """For display only."""


class QueueLength(BaseModel, frozen=True):
    """How much a night asks to have watched."""

    cases: int
    seconds: float


class Outcome(Start):
    """Written last by `publish`: a night counts from the moment that this file exists."""

    model: ModelVersion | None
    """None for a plant, whose figures are the sums of its stations'."""
    videos: int
    verdicts: dict[str, int]
    unfinished: list[str]
    failed: int
    unreadable: list[str] = []
    """Files and folders that no earlier night had found unreadable."""
    unreadable_exports: list[str] = []
    unfilmed_units: int = 0
    """How many units were booked that no case matches."""
    critical_alarms: dict[str, int] = {}
    """For each critical step that has any, the number of cases that deviate in it."""
    queue: QueueLength | None = None
    news: list[str] = []
    """Sentences about shared deviations and drift, for display only."""
    stations: dict[str, "StationEnd"] = {}
    edition: str = ""
    """Differs each time that a station's night is published."""


class StationEnd(BaseModel, frozen=True):
    """What became of one station of a plant."""

    outcome: Outcome | None
    failure: Failure | None


class HeldOutScores(BaseModel, frozen=True):
    """How a model does on videos that it never saw."""

    f1: float | None = None
    """At IoU 0.5, in percent. It is measured only where no faults can be planted."""
    caught: float | None = None
    """The share of the faults planted in them that it calls `deviates`."""


class Training(NightlyRecord):
    """Whether a new model became current, and why."""

    at: datetime
    station: str | None = None
    new: ModelVersion
    old: ModelVersion | None = None
    promoted: bool
    new_scores: HeldOutScores | None = None
    old_scores: HeldOutScores | None = None
    """None where the two were not compared."""
    sentence: str
    """For display only."""
