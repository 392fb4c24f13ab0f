"""The tasks of a night. A station that fails costs no other."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import cast

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.order import OF_EACH_BATCH, OF_EACH_STATION, NightTask, after_batches
from stepmine.nightly.planning.plan import plan_night, stored
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.publishing.failures import failure_words, noting_failure
from stepmine.nightly.records import PlantPlan, Start, Task, VideoStatuses
from stepmine.nightly.store import Night, night_name
from stepmine.settings.layout import Layout
from stepmine.settings.project import PARAMS
from stepmine.storage.places import Location
from stepmine_eventlog.errors import InputError, StepmineError

log = logging.getLogger(__name__)


def run_night(deployment: Deployment, at: datetime, form: Form | None = None) -> Night:
    """Run the DAG's tasks in this process: a scheduled night, or with a `form` a run by hand."""
    name = night_name(at, None if form is None else "run_night")
    batches = find(deployment, name, at, form)
    night = deployment.store.night(name)
    for number in range(batches):
        run_batch(night, number)
    finish(night)
    return night


def run_batch(night: Night, number: int) -> None:
    """Run the tasks of one batch."""
    for task in OF_EACH_BATCH:
        _perform(night, task, number)


def finish(night: Night) -> None:
    """Run the tasks that follow the batches."""
    for step in after_batches(night.layout):
        for task in step.tasks:
            _perform(night, task)


def _perform(night: Night, task: NightTask, batch: int = 0) -> None:
    match task.command:
        case "preprocess":
            preprocess(night, batch)
        case "recognize":
            recognize(night, batch)
        case "check":
            _each([task.station], partial(check_station, night))
        case "publish":
            publish(night)
        case command:
            run(night, command)


def find(
    deployment: Deployment, name: str, at: datetime, form: Form | None, run_id: str | None = None
) -> int:
    """Plan the night. Gives the number of batches."""
    night, start = deployment.store.night(name), Start(at=at, scheduled=form is None, run_id=run_id)
    with noting_failure(night, start, "find"):
        stations, former = _stations(deployment, form or Form()), []
        if published := _published_with(night):
            former = [name for name in published if name not in stations]
            if not (stations := {name: own for name, own in stations.items() if name in published}):
                raise InputError(
                    f"The night {name} was published for other stations than {PARAMS} has now, so it stays "
                    "as it is. To check its videos again, start a run by hand."
                )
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
        settings = stored(deployment.settings)
        night.save_plant(PlantPlan(**dict(start), settings=settings, batches=batches, former=former))
        return sum(batches.values())


def preprocess(night: Night, batch: int) -> None:
    from stepmine.nightly.running.recognising import preprocess_batch

    preprocess_batch(*batch_of(night, batch))


def recognize(night: Night, batch: int, need_gpu: bool = False) -> None:
    from stepmine.nightly.running.recognising import recognize_batch

    recognize_batch(*batch_of(night, batch), need_gpu)


def batch_of(night: Night, number: int) -> tuple[Night, int]:
    """The station's night and its own number for a batch, as a plant counts on from station to station."""
    numbers = [(station, own) for station, count in night.plant.batches.items() for own in range(count)]
    if not 0 <= number < len(numbers):
        raise InputError(f"Night {night.name} has {len(numbers)} batches, and none is {number}.")
    station, own = numbers[number]
    return night.at_station(station), own


def run(night: Night, task: Task) -> None:
    """One of the tasks between recognition and publishing, for every station."""
    _each(night.layout.stations, lambda station: _run(night, station, task))


def check_station(night: Night, station: str) -> None:
    """All that follows recognition, for one station."""
    if station not in night.layout.stations:
        log.info('The station "%s" has no part in this run.', station)
        return
    for task in OF_EACH_STATION:
        _run(night, station, task.command)


def publish(night: Night) -> Location:
    """Publish the stations' reports that are still to do, and what covers them. Gives the page's address."""
    from stepmine.api.stages import PAGE
    from stepmine.nightly.publishing.whole_night import publish_whole_night
    from stepmine.nightly.running.catching_up import catch_up

    layout = night.layout
    # A station with a task of its own has published there.
    waiting = [s for s in layout.stations if not (layout.has_index and _is_published(night.at_station(s)))]
    _each(waiting, lambda station: _run(night, station, "publish"))
    with noting_failure(night, night.plant, "publish"):
        publish_whole_night(night)
        catch_up(night)
    return night.report / PAGE


def _run(night: Night, station: str, command: str) -> None:
    from stepmine.nightly.running.checking import TASKS

    own, task = night.at_station(station), cast(Task, command)
    with noting_failure(own, night.plant, task):
        TASKS[task](own)


def _published_with(night: Night) -> list[str]:
    """The stations that the night was planned for, if any of them has published."""
    with suppress(InputError):  # it was never planned
        stations = night.plant.stations
        if any(night.at_station(name).outcome_file.exists() for name in stations):
            return stations
    return []


def _is_published(night: Night) -> bool:
    with suppress(StepmineError):
        gathered = VideoStatuses.read(night.gathered_videos)
        return gathered is not None and gathered == night.statuses() and not night.failure_file.exists()
    return False


def _each(stations: Iterable[str], work: Callable[[str], None]) -> list[str]:
    """Work on each station, whatever becomes of the others. Gives a sentence for each that failed.

    Without a page of the plant that could name the failure, it is the task's own.
    """
    causes = []
    for station in stations:
        try:
            work(station)
        except Exception as error:
            if not Layout.of([station]).has_index:
                raise
            causes.append(f"{station}: {failure_words(error)}")
            log.error(causes[-1], exc_info=not isinstance(error, StepmineError | OSError))
    return causes


def _stations(deployment: Deployment, form: Form) -> dict[str, Deployment]:
    if form.station:
        return {form.station: deployment.station(form.station)}
    if not deployment.is_station and (form.videos or form.model or form.reference):
        raise InputError("Videos, a model and a reference belong to one station. Name the station too.")
    return deployment.stations()
