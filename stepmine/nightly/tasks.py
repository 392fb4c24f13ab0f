"""The tasks of a night, for a project of one station or of several. A station that fails costs no other."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.planning.plan import plan_night, stored
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.publishing.failures import noting_failure
from stepmine.nightly.records import PlantPlan, Start, Task, VideoStatuses
from stepmine.nightly.store import Night
from stepmine.storage.places import Location
from stepmine_eventlog.errors import InputError, StepmineError

log = logging.getLogger(__name__)


def find(
    deployment: Deployment, name: str, at: datetime, form: Form | None, run_id: str | None = None
) -> int:
    """Plan the night. Gives the number of batches."""
    night, start = deployment.store.night(name), Start(at=at, scheduled=form is None, run_id=run_id)
    with noting_failure(night, start, "find"):
        if not (stations := _stations(deployment, form or Form())):
            night.plant_file.delete()
            return len(plan_night(deployment, name, at, form, run_id).plan.batches)
        batches = dict.fromkeys(stations, 0)

        def plan(station: str) -> None:
            own = stations[station]
            # Each task takes seconds to start, so the stations share the night's batches.
            most = max(2, own.settings.airflow.max_batches // len(stations))
            own = replace(own, settings=own.settings.changed("airflow", max_batches=most))
            with noting_failure(night.at_station(station), start, "find"):
                batches[station] = len(plan_night(own, name, at, form, run_id).plan.batches)

        if len(causes := _each(stations, plan)) == len(stations):
            raise InputError(" ".join(causes))
        PlantPlan(**dict(start), settings=stored(deployment.settings), batches=batches).write(
            night.plant_file
        )
        return sum(batches.values())


def batch_of(night: Night, number: int) -> tuple[Night, int]:
    """The station's night and its own number for a batch, as a plant counts on from station to station."""
    if night.plant is None:
        return night, number
    numbers = [(station, own) for station, count in night.plant.batches.items() for own in range(count)]
    if not 0 <= number < len(numbers):
        raise InputError(f"Night {night.name} has {len(numbers)} batches, and none is {number}.")
    station, own = numbers[number]
    return night.at_station(station), own


def run(night: Night, task: Task) -> None:
    """One of the tasks between recognition and publishing."""
    if night.plant is None:
        _run(night, night.plan, task)
    else:
        _each(night.plant.batches, lambda station: _run(night.at_station(station), night.start, task))


def check_station(night: Night, station: str) -> None:
    """All that follows recognition, for one station of a plant."""
    if night.plant is None or station not in night.plant.batches:
        log.info('The station "%s" has no part in this run.', station)
        return
    for task in ("gather", "noise", "compare", "publish"):
        _run(night.at_station(station), night.plant, task)


def publish(night: Night) -> Location:
    """Publish the report, which for a plant covers its stations' own. Gives the page's address."""
    from stepmine.api.stages import PAGE
    from stepmine.nightly.publishing.plant_index import publish_cover

    if night.plant is None:
        _run(night, night.plan, "publish")
    else:
        waiting = [name for name in night.plant.batches if not _is_published(night.at_station(name))]
        _each(waiting, lambda station: _run(night.at_station(station), night.start, "publish"))
        with noting_failure(night, night.plant, "publish"):
            publish_cover(night)
    return night.report / PAGE


def _run(night: Night, start: Start, task: Task) -> None:
    from stepmine.nightly.running import checking

    with noting_failure(night, start, task):
        if task == "gather":
            checking.gather(night)
        elif task == "publish":
            checking.publish(night)
        else:
            checking.run_stages(night, *(["noise"] if task == "noise" else ["discover", "compare"]))


def _is_published(night: Night) -> bool:
    with suppress(StepmineError):
        gathered = VideoStatuses.read(night.gathered_videos)
        return gathered is not None and gathered == night.statuses() and not night.failure_file.exists()
    return False


def _each(stations: Iterable[str], work: Callable[[str], None]) -> list[str]:
    """Work on each station, whatever becomes of the others. Gives a sentence for each that failed."""
    causes = []
    for station in stations:
        try:
            work(station)
        except Exception as error:
            causes.append(f"{station}: {error}")
            log.error(causes[-1], exc_info=not isinstance(error, StepmineError | OSError))
    return causes


def _stations(deployment: Deployment, form: Form) -> dict[str, Deployment]:
    if form.station:
        return {form.station: deployment.station(form.station)}
    if deployment.settings.stations and (form.videos or form.model or form.reference):
        raise InputError("Videos, a model and a reference belong to one station. Name the station too.")
    return deployment.stations()
