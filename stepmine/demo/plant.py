"""The second demo: a plant of two stations, with recorders, units, and several nights."""

import logging
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

import stepmine
from stepmine.api.stages import PAGE
from stepmine.demo import scenery
from stepmine.demo.cases import Script
from stepmine.demo.filming import film
from stepmine.demo.plant_cases import (
    AT_ITS_SECOND_STATION,
    FAULTS,
    LEARNT_AFTER_NIGHT,
    NEW_AT,
    NEW_FROM_SESSION,
    NEW_WORKER,
    NIGHTS,
    PASSES_BOTH,
    SESSIONS,
    STATIONS,
    TAKT,
    TRIAL,
    TRIAL_STATION,
)
from stepmine.demo.project import SETTINGS, claim_demo
from stepmine.demo.recorder import NAME, Session
from stepmine.demo.reviewer import review_queue
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.models.promotion import promote
from stepmine.nightly.models.recent import videos_to_learn_from
from stepmine.nightly.models.registry import keep_model
from stepmine.nightly.tasks import run_night
from stepmine.project.folder import create_project
from stepmine.project.pipeline import plant_pipeline_text
from stepmine.project.plant import train_station
from stepmine.settings import Settings
from stepmine_eventlog.write import write_table

logger = logging.getLogger(__name__)

PLANT = Settings.model_validate(
    {
        "read": {"file_name_time": NAME},
        "check": {"split": True},
        "report": {"title": "The drawn plant", "notice": SETTINGS.report.notice},
        "airflow": {"settle_minutes": 0, "max_batches": 2},
        "shifts": {"early": "06:00-14:00", "late": "14:00-22:00", "night": "22:00-06:00"},
    }
).with_stations({name: f"stations/{name}/data/videos" for name in STATIONS})


def run_plant_demo(folder: Path, settings: Settings = PLANT, width: int = scenery.WIDTH) -> Path:
    """Make the plant's project, or take up the one in `folder`. Gives the last night's report."""
    logger.info("1/3 Drawing a plant of %d stations, in %s", len(STATIONS), folder)
    first_day = claim_demo(folder, ".stepmine-plant-demo") - timedelta(days=NIGHTS)
    midnight = datetime.combine(first_day, time(), UTC)
    sessions = {name: _sessions(name, midnight) for name in STATIONS}
    create_project(folder, settings, plant_pipeline_text(), _references())
    units = _units(sessions)
    faults = {(unit.station, unit.serial): unit.fault for unit in units.dropna().itertuples()}
    if not (export := folder / "units/export.csv").exists():
        write_table(units.drop(columns="fault"), export)
    plant = Deployment.open(folder)

    for name, station in plant.stations().items():
        logger.info("2/3 Training the model of the station %s", name)
        data = station.folder / "data"
        film(STATIONS[name].training, data / "train", data / "labels.csv", width=width, resets=True)
        train_station(plant, name)
    sheet = _run_trial(plant.station(TRIAL_STATION), width)

    for day in range(1, NIGHTS + 1):
        at = midnight + timedelta(days=day, hours=settings.airflow.hours[0])
        logger.info("3/3 Checking the night of %s", at.date())
        for name, station in plant.stations().items():
            for session in sessions[name]:
                session.record(station.folder / "data/videos", name, at, width)
        night = run_night(plant, at)
        if day < NIGHTS:  # the last morning's queue is the user's
            review_queue(night, faults)
        if day == LEARNT_AFTER_NIGHT:
            _learn_from_nights(plant.station(NEW_AT))
    last_day = first_day + timedelta(days=NIGHTS - 1)
    study = stepmine.study(folder, takt=TAKT, compare=str(last_day)).write(folder / "study")
    logger.info("The sheet of an acceptance trial is %s, and a time study is %s.", sheet, study)
    logger.info(
        "In %s, try `stepmine find SN-%04d`, `stepmine summarize --out sums` and `stepmine serve`, "
        "which plays the queue.",
        folder,
        PASSES_BOTH,
    )
    return Path(str(night.report / PAGE))


def _learn_from_nights(station: Deployment) -> None:
    """Do what the DAG `train_model` does, but without git."""
    if station.store.trainings.files():  # the demo has run here before
        return
    logger.info("3/3 Learning the new worker at %s from its nights, without new labels", NEW_AT)
    with TemporaryDirectory(prefix="stepmine-") as folder:
        stepmine.train(
            station.folder / "data/train",
            labels=station.folder / "data/labels.csv",
            unlabelled=videos_to_learn_from(station),
            reference=station.folder / "reference.yaml",
            out=folder,
            params=station,
        )
        version = keep_model(station.store, Path(folder))
    logger.info("%s", promote(station, version.id).sentence)


def _run_trial(station: Deployment, width: int) -> Path:
    folder = station.folder / "trial"
    scripts = [Script(f"staged-{n + 1}", n % 7, steps) for n, (steps, _) in enumerate(TRIAL)]
    film(scripts, folder / "videos", folder / "labels.csv", width=width, resets=True)
    truth = [
        (f"{script.name}.mp4", "deviates" if fault else "conforms", *(fault or ("", "")))
        for script, (_, fault) in zip(scripts, TRIAL, strict=True)
    ]
    write_table(pd.DataFrame(truth, columns=["video", "verdict", "kind", "step"]), folder / "truth.csv")
    run = stepmine.recognize(
        folder / "videos", model=station.folder / "model", out=folder / "run", params=station
    )
    reference = station.folder / "reference.yaml"
    return stepmine.trial(run, reference, truth=folder / "truth.csv", split=False, params=station).write(
        folder
    )


def _references() -> dict[str, str]:
    return {
        f"stations/{name}/{file}.yaml": yaml.safe_dump(reference, sort_keys=False)
        for name, station in STATIONS.items()
        for file, reference in {
            "reference": station.reference,
            **{f"variants/{v}": r for v, r in station.variants.items()},
        }.items()
    }


def _sessions(station: str, midnight: datetime) -> list[Session]:
    def worker(session: int, unit: int) -> int:
        return NEW_WORKER if station == NEW_AT and session >= NEW_FROM_SESSION else (session + unit) % 7

    return [
        Session(
            midnight + start,
            [Script(f"{station} {n} {at}", worker(n, at), steps) for at, (_, steps) in enumerate(units)],
        )
        for n, (start, units) in enumerate(zip(SESSIONS, STATIONS[station].sessions, strict=True))
    ]


def _units(sessions: dict[str, list[Session]]) -> pd.DataFrame:
    """What a manufacturing system would export, and each unit's `fault`.

    One more unit was booked at a time when nobody worked.
    """
    rows = []
    for name, station in STATIONS.items():
        for number, (session, units) in enumerate(zip(sessions[name], station.sessions, strict=True)):
            for (at, take), (variant, steps) in zip(session.takes(), units, strict=True):
                rows.append(
                    (
                        at,
                        at + timedelta(seconds=round(take.performance.duration_s)),
                        name,
                        f"WO-{101 + number}",
                        variant,
                        FAULTS.get((variant, steps)),
                    )
                )
    booked = sessions["laying"][-1].start - timedelta(hours=2)
    rows.append((booked, booked + timedelta(seconds=25), "laying", "WO-105", "tea", None))
    units = pd.DataFrame(sorted(rows), columns=["start", "end", "station", "work_order", "variant", "fault"])
    units.insert(3, "serial", [f"SN-{number + 1:04}" for number in range(len(units))])
    of_the_unit = ["serial", "work_order"]
    units.loc[AT_ITS_SECOND_STATION - 1, of_the_unit] = units.loc[PASSES_BOTH - 1, of_the_unit]
    return units
