"""Opens a published night again, so that reviews can change its verdicts without any recognition."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from stepmine.api.stages import Destination
from stepmine.checking.job import Job
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.publishing.publish import upload_report
from stepmine.nightly.publishing.whole_night import follow_stations
from stepmine.nightly.running.catching_up import follow_reviews
from stepmine.nightly.running.workspace import Workspace, published_workspace
from stepmine.nightly.store import Night
from stepmine.privacy.expiry import REMOVED
from stepmine.settings.forgotten import FORGOTTEN
from stepmine.storage.retention import CLIPS
from stepmine_eventlog.errors import InputError


@dataclass
class Reopened:
    """A local copy of a night's own run and stages, with the reviews and privacy settings of today."""

    _here: Workspace
    _station: Deployment
    _edition: object
    clips: set[str]
    """The paths, below the report, of the clips and stills that it still has."""

    @property
    def job(self) -> Job:
        return self._here.job

    @property
    def destination(self) -> Destination:
        return self._here.destination

    def is_current(self) -> bool:
        """False once something else has published the night."""
        return _edition(self._here.night) == self._edition

    def publish(self) -> None:
        """Publish the destination's files as they are now. No clip is removed."""
        night = self._here.night
        upload_report(self._here, "review")
        self._edition = _edition(night)
        follow_stations(night.whole)
        if not night.plan.scheduled:
            follow_reviews(self._station, night.plan.at)


@contextmanager
def reopened(deployment: Deployment, night: Night) -> Iterator[Reopened]:
    """For a plant, give a station's deployment and its night."""
    if (statuses := night.statuses()) is None:
        raise InputError(f"Night {night.name} has published no report.")
    edition = _edition(night)
    with published_workspace(night, statuses, deployment.settings) as here:
        clips = {f"{CLIPS}/{file.relative}" for file in (night.report / CLIPS).files()}
        yield Reopened(here.with_corrections_of(deployment), deployment, edition, clips)


def _edition(night: Night) -> object:
    """Changes with each publication, and when names are removed, which a local copy would bring back."""
    return night.outcome_file.read_bytes(), (night / REMOVED).stat(), (night.store.top / FORGOTTEN).stat()
