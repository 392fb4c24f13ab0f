"""A scratch folder in which the stages of `stepmine check` work on a night."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.api.stages import Destination, run_stage
from stepmine.checking.job import Job
from stepmine.nightly.planning.inputs import CORRECTIONS, UNITS, unpack_inputs
from stepmine.nightly.records import VideoStatuses
from stepmine.nightly.store import Night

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
        """Add the run, the stages' files and the history."""
        (self.night / self.statuses.run).download(self.run)
        (self.night / self.statuses.check).download(self.out)
        self.night.store.history.download(self.history)

    def run_stage(self, name: str) -> None:
        run_stage(name, self.job, self.destination)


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
            units=folder / UNITS if (folder / UNITS).is_dir() else None,
            variants=folder / plan.variants if plan.variants else None,
            more_to_come=statuses.more_to_come,
            due_at=plan.at if statuses.more_to_come else None,
            resumed=[end for ends in statuses.resumed.values() for end in ends],
            model_revision=(statuses.model or plan.model).revision,
            scratch=folder,
            notes=tuple(statuses.notes),
            remarks=dict.fromkeys(statuses.kept, _KEPT),
        )
        destination = Destination(folder / "reports" / night.name, folder / store.history.name, night.name)
        yield Workspace(night, statuses, job, destination, folder)
