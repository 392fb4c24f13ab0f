"""A scratch folder in which the stages of `stepmine check` work on a night."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pandas as pd

from stepmine.api.stages import Destination, run_stage
from stepmine.checking.job import Job
from stepmine.history.nights import History
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.planning.inputs import CORRECTIONS, unpack_inputs
from stepmine.nightly.planning.units import as_units, export_notes, stored_units
from stepmine.nightly.records import VideoStatuses
from stepmine.nightly.store import Night
from stepmine.queue.cases import QUEUE_CASES
from stepmine.settings import Settings

_KEPT = "It keeps what this night found earlier, as its video could not be looked at again."


@dataclass(frozen=True)
class Workspace:
    night: Night
    statuses: VideoStatuses
    job: Job
    destination: Destination
    folder: Path

    @property
    def run(self) -> Path:
        assert isinstance(self.job.source, Path)
        return self.job.source

    @property
    def out(self) -> Path:
        return self.destination.out

    @property
    def history(self) -> Path:
        assert self.destination.history
        return self.destination.history

    def fetch(self) -> None:
        """Add the run, the stages' files and the history without its scores, which are read in place."""
        (self.night / self.statuses.run).download(self.run)
        (self.night / self.statuses.check).download(self.out)
        for file in History(self.night.store.history).entries():
            file.location.download(self.history / file.relative)

    def with_job(self, **changes: Any) -> Self:
        return replace(self, job=replace(self.job, **changes))

    def with_units(self, table: pd.DataFrame | None = None) -> Self:
        """With these units, or else the night's own. Only the stage `validate` needs any."""
        if table is None and (table := stored_units(self.night)) is None:
            return self
        return self.with_job(units=as_units(table, self.job.settings, self.night.plan.exports))

    def with_corrections_of(self, station: Deployment) -> Self:
        """With those of today. A former station's folder has moved, so its nights keep what they had."""
        corrections = station.folder / station.settings.airflow.corrections
        return (
            self.with_job(corrections=corrections if corrections.exists() else None)
            if station.is_station
            else self
        )

    def run_stage(self, name: str) -> None:
        run_stage(name, self.job, self.destination)


@contextmanager
def published_workspace(night: Night, statuses: VideoStatuses, today: Settings) -> Iterator[Workspace]:
    """It holds all that the night's report was made from, and has the privacy settings of today."""
    with workspace(night.as_published(), statuses) as here:
        here.fetch()
        (night.report / QUEUE_CASES).download(here.out / QUEUE_CASES)
        here = replace(here, destination=replace(here.destination, keeps_queue=True))
        settings = here.job.settings.changed("camera", blank=today.camera.blank).with_forgotten(
            today.forgotten
        )
        yield here.with_job(settings=settings.model_copy(update={"report": today.report})).with_units()


@contextmanager
def workspace(night: Night, statuses: VideoStatuses) -> Iterator[Workspace]:
    """It holds the night's inputs, and nothing else until `fetch`."""
    plan, store = night.plan, night.store
    with TemporaryDirectory(prefix="stepmine-") as scratch:
        folder = Path(scratch)
        unpack_inputs(night, folder)
        job = Job(
            source=folder / "run",
            reference=folder / plan.reference,
            settings=night.settings,
            corrections=folder / CORRECTIONS,
            reviews=store.reviews,
            variants=folder / plan.variants if plan.variants else None,
            more_to_come=statuses.more_to_come,
            due_at=plan.at if statuses.more_to_come else None,
            resumed=[end for ends in statuses.resumed.values() for end in ends],
            model_revision=(statuses.model or plan.model).revision,
            history=store.history,
            night=night.name,
            scratch=folder,
            notes=(*statuses.notes, *export_notes(statuses.unreadable_exports)),
            remarks=dict.fromkeys(statuses.kept, _KEPT),
        )
        out, history = folder / "reports" / night.name, folder / store.history.name
        destination = Destination(out, history, night.name, shares_queue=bool(store.station))
        yield Workspace(night, statuses, job, destination, folder)
