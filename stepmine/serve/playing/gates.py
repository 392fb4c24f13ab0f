"""The gates for a station's pictures in the app: of its training videos, and of its reports."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from fastapi import HTTPException

from stepmine.checking.results import Gathered
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.records import VideoStatuses
from stepmine.nightly.store import Night
from stepmine.pictures.gate import Gate
from stepmine.pictures.homes import of_model, of_videos
from stepmine.pictures.withheld import WithheldError
from stepmine.recordings.manifest import Manifest
from stepmine.settings import Settings
from stepmine.settings.forgotten import FORGOTTEN, Forgotten
from stepmine.storage.places import Location, StoredFile, locate
from stepmine.storage.records import read_record
from stepmine_ml.model import CARD
from stepmine_ml.settings import Region

RUN = "run"


def refusing_withheld() -> Iterator[None]:
    """A dependency of the routes that give pictures, which answers for the gate."""
    try:
        yield
    except WithheldError as error:
        raise HTTPException(403 if error.reason == "switched_off" else 410, str(error)) from None


def training_gate(project: Deployment, videos: Sequence[Location]) -> Gate:
    """Regions lie as they do for the station's model or, until it has one, in most of these videos."""
    model = locate(project.model)
    return Gate(project.settings, (of_model(model) if (model / CARD).exists() else of_videos(videos),))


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
        return _manifest(self.gathered) if self.gathered else None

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
def _manifest(stage: StoredFile) -> Manifest | None:
    content = json.loads(stage.location.read_bytes()).get("manifest")
    return content and Manifest.parse(json.dumps(content).encode(), stage.location)
