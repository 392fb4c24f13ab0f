"""What a report was made from, opened so that its verdicts can follow their reviews."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Protocol

from stepmine.api.stages import Destination
from stepmine.checking.job import Job
from stepmine.checking.results import Compared, Gathered, Judged
from stepmine.nightly.running.reopening import reopened
from stepmine.project.last_check import job_of_report
from stepmine.project.plant import report_plant
from stepmine.serve.reports import Served
from stepmine.storage.places import Location, locate
from stepmine.storage.retention import CLIPS


class ReportInputs(Protocol):
    """A published night gives these from a passing copy, and a project's own report from its folder."""

    @property
    def job(self) -> Job: ...

    @property
    def destination(self) -> Destination: ...

    @property
    def clips(self) -> Collection[str]: ...

    def is_current(self) -> bool:
        """False once someone else has made the report anew."""

    def publish(self) -> None:
        """Called when the destination has been rewritten."""


def reviews_of(served: Served) -> Location:
    """Where the entries go that are made on a report."""
    project = served.project
    return project.store.reviews / served.night.name if served.night else project.locate("corrections")


def opened(served: Served) -> AbstractContextManager[ReportInputs]:
    return reopened(served.project, served.night) if served.night else nullcontext(_OwnReport(served))


class _OwnReport:
    def __init__(self, served: Served) -> None:
        project, self._plant = served.project, served.project.whole
        folder, out = project.folder, Path(str(served.folder))
        history, self._stamp = folder / "history", self._stamp_of(out)
        self.destination = Destination(
            out,
            history if history.is_dir() else None,
            shares_queue=project.layout.has_index,
            keeps_queue=True,
        )
        self.job = job_of_report(project, reviews_of(served))
        self.clips = {f"{CLIPS}/{file.relative}" for file in (served.folder / CLIPS).files()}

    def is_current(self) -> bool:
        return self._stamp == self._stamp_of(self.destination.out)

    def publish(self) -> None:
        self._stamp = self._stamp_of(self.destination.out)
        report_plant(self._plant)

    @staticmethod
    def _stamp_of(out: Path) -> object:
        return [locate(kind.path(out)).stat() for kind in (Gathered, Compared, Judged)]
