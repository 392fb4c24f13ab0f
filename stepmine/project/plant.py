"""The DVC stages of a project with several stations.

DVC stops at the first stage that fails. So a station whose input is wrong leaves the message in its stage's
output, the later stages hand it on, and the report names it.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Literal

from stepmine.api.arguments import Places
from stepmine.api.recognition import recognize
from stepmine.api.training import train
from stepmine.project.tracked import require_tracked
from stepmine.recordings.manifest import Framing
from stepmine.recordings.run import claim_run_folder, write_run
from stepmine.recordings.videos import holds_video
from stepmine.settings.layout import STATIONS, home_of
from stepmine.settings.project import Project
from stepmine.storage.outputs import claim_folder
from stepmine.storage.places import locate
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_ml.model import Model

logger = logging.getLogger(__name__)

_FAILURE = "failure.json"


class _Failure(Record):
    format: Literal[1] = 1
    message: str


def train_station(plant: Project, name: str) -> None:
    station = plant.station(name)
    folder, original = station.folder, station.original.folder
    with _noting_failure(folder / "model"):
        require_tracked(original / "data/train", original / "data/labels.csv")
        train_on_folders(
            station, original / "data/train", station.reference if station.reference.exists() else None
        )


def train_on_folders(station: Project, labelled: Places, reference: Path | None) -> Model:
    """Train a station's model from its own folders, with the labels of the station that it is like."""
    folder = station.folder
    places, corrections = (
        (folder / "data/train", folder / "data/unlabelled"),
        folder / station.settings.airflow.corrections,
    )
    return train(
        labelled,
        labels=station.original.folder / "data/labels.csv",
        unlabelled=[place for place in places if place.is_dir()],
        reference=reference,
        corrections=corrections if corrections.exists() else None,
        out=folder / "model",
        params=station,
    )


def recognize_station(plant: Project, name: str) -> None:
    """A camera that sent nothing gives a run without recordings."""
    station = plant.station(name)
    model, run, videos = station.model, station.folder / "run", station.settings.airflow.videos
    with _noting_failure(run):
        _hand_on_failure(station.folder / "model")
        if holds_video(locate(videos)):
            recognize(videos, model=model, out=run, params=station)
        else:
            claim_run_folder(run)
            write_run(run, Model.open(model), Framing.of(station.settings.camera), [], {})


def check_station(plant: Project, name: str, split: bool | None = None) -> None:
    from stepmine.api.checking import job_for
    from stepmine.api.stages import Chain, Destination

    station = plant.station(name)
    folder, out, own = station.folder, station.report, station.folder / station.settings.airflow.reference
    with _noting_failure(out):
        _hand_on_failure(folder / "run")
        job = job_for(
            folder / "run", station.reference, split, corrections=folder / "corrections", params=station
        )
        require_tracked(job.units, job.variants, *(set(job.references.files) - {own}))
        job = replace(job, history=(history := folder / "history"))
        Chain(job).write(Destination(out, history, shares_queue=plant.layout.has_index))


def report_plant(plant: Project) -> Path:
    """Write the page that leads to the stations' reports, if the project has one. Gives the first page."""
    from stepmine.report.plant import OUTPUTS, StationReport, write_plant_report

    out, reports = plant.report, []
    if not plant.layout.has_index:
        return out / "report.html"
    claim_folder(out, OUTPUTS, "a report", is_ours=(out / STATIONS).is_dir())
    for name, station in plant.stations().items():
        folder = station.report
        if failure := read_record(_Failure, locate(folder / _FAILURE)):
            reports.append(StationReport(name, failure=failure.message))
        elif (folder / "report.html").is_file():
            reports.append(StationReport(name, folder, f"{home_of(name)}report.html"))
        else:
            reports.append(StationReport(name, failure="It was not checked yet. Run `dvc repro`."))
    shown = plant.settings.report
    return write_plant_report(reports, out, shown.title, date.today().isoformat(), shown.notice)


@contextmanager
def _noting_failure(out: Path) -> Iterator[None]:
    (out / _FAILURE).unlink(missing_ok=True)
    try:
        yield
    except InputError as error:
        logger.error("%s", error)
        write_record(_Failure(message=str(error)), locate(out / _FAILURE), indent=2)


def _hand_on_failure(folder: Path) -> None:
    if failure := read_record(_Failure, locate(folder / _FAILURE)):
        raise InputError(failure.message)
