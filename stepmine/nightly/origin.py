"""What a stored report was made from, and the gate for its pictures."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from stepmine.checking.results import Gathered
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.records import VideoStatuses
from stepmine.nightly.store import Night
from stepmine.pictures.gate import Gate
from stepmine.pictures.homes import of_model
from stepmine.recordings.manifest import Manifest
from stepmine.recordings.run import MANIFEST
from stepmine.settings import Settings
from stepmine.settings.forgotten import FORGOTTEN, Forgotten
from stepmine.storage.places import Location, StoredFile, locate
from stepmine.storage.records import read_record
from stepmine_ml.settings import Region

RUN = "run"


@dataclass(frozen=True)
class ReportOrigin:
    """What a report was made from. Each part is read when it is first needed."""

    project: Deployment
    folder: Location
    night: Night | None

    @cached_property
    def statuses(self) -> VideoStatuses | None:
        return self.night.statuses() if self.night else None

    def stages(self) -> Location:
        return self.night / self.statuses.check if self.night and self.statuses else self.folder

    @cached_property
    def gathered(self) -> StoredFile | None:
        return (self.stages() / Gathered.path(Path()).as_posix()).stat()

    @property
    def manifest(self) -> Manifest | None:
        return _filmed(self.gathered)[0] if self.gathered else None

    @property
    def recording_names(self) -> dict[str, str]:
        """By case."""
        return _filmed(self.gathered)[1] if self.gathered else {}

    @cached_property
    def planned(self) -> StoredFile | None:
        return (self.night.plan_file if self.night else self.project.locate(RUN) / MANIFEST).stat()

    @property
    def read_s(self) -> float:
        """When its videos were read. Reviews write the report anew, so its own files do not tell."""
        return min((file.modified_s for file in (self.planned, self.gathered) if file), default=0.0)

    def gate(self, earlier: tuple[Region, ...] = ()) -> Gate:
        """A region that is new since the report may have been drawn for its view, or for today's model's."""
        return Gate(self._settings(), (self._of_run, of_model(locate(self.project.model))), earlier)

    def _settings(self) -> Settings:
        """What was forgotten may have been asked for in another copy of the project."""
        stored = read_record(Forgotten, self.project.store.top / FORGOTTEN) if self.night else None
        return self.project.settings.with_forgotten(stored)

    def _of_run(self, station: str | None, region: Region | None) -> np.ndarray:
        if self.night and self.statuses:
            return of_model(self.night / self.statuses.run)(station, region)
        elsewhere = [locate(self.manifest.written_in)] if self.manifest and self.manifest.written_in else []
        return of_model(*elsewhere, self.project.locate(RUN))(station, region)


@lru_cache(8)
def _filmed(stage: StoredFile) -> tuple[Manifest | None, dict[str, str]]:
    content = json.loads(stage.location.read_bytes())
    manifest = content.get("manifest") and Manifest.parse(
        json.dumps(content["manifest"]).encode(), stage.location
    )
    return manifest, {case["case_id"]: case.get("recording") or case["case_id"] for case in content["cases"]}
