"""What the Nights page lists."""

from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.records import Failure, Outcome, Training
from stepmine.nightly.store import Night
from stepmine_eventlog.files.records import DamagedRecordError


@dataclass(frozen=True)
class NightRow:
    """A night that published a report, or failed, or did one after the other."""

    name: str
    at: datetime
    """When it was due, in `airflow.time_zone`."""
    scheduled: bool
    """False for a trial: a run that was started by hand."""
    run_id: str | None
    """Of the run in Airflow."""
    outcome: Outcome | None
    """None if it has no report."""
    failure: Failure | None
    stations: dict[str, "NightRow"] = field(default_factory=dict)


def night_rows(deployment: Deployment, first: int = 0, count: int = 60) -> tuple[list[NightRow], bool]:
    """Some of the nights, the latest first, and whether there are earlier ones."""
    zone, nights = ZoneInfo(deployment.settings.airflow.time_zone), deployment.store.ended_nights()
    rows = [row for night in nights[first : first + count] if (row := night_row(night, zone))]
    return rows, len(nights) > first + count


def night_row(night: Night, zone: tzinfo) -> NightRow | None:
    """None for a night that has not ended."""
    try:
        outcome, failure = night.outcome(), night.failure()
    except DamagedRecordError as error:
        file = night.outcome_file.stat() or night.failure_file.stat()
        at = datetime.fromtimestamp(file.modified_s if file else 0, zone)
        outcome, failure = None, Failure(at=at, scheduled=True, task="publish", cause=str(error))
    if (end := failure or outcome) is None:
        return None
    row = NightRow(night.name, end.at.astimezone(zone), end.scheduled, end.run_id, outcome, failure)
    ends = outcome.stations if outcome and not failure else {}
    stations = {name: replace(row, outcome=own.outcome, failure=own.failure) for name, own in ends.items()}
    return replace(row, stations=stations)


def trainings(deployment: Deployment) -> list[Training]:
    """What became of each model that was compared with the current one, the latest first."""
    zone = ZoneInfo(deployment.settings.airflow.time_zone)
    stores = [own.store for own in ({deployment.name: deployment} | deployment.stations()).values()]
    files = [
        file for store in stores for file in store.trainings.files() if not file.relative.startswith(".")
    ]
    found = [training for file in files if (training := Training.read_if_sound(file.location))]
    local = [training.model_copy(update={"at": training.at.astimezone(zone)}) for training in found]
    return sorted(local, key=lambda training: training.at, reverse=True)
