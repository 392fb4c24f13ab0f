"""A project whose cameras the test fills, with the nightly tasks called in this process."""

import csv
import itertools
import json
import shutil
from datetime import UTC, datetime, timedelta

import yaml

from stepmine.nightly import tasks
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.store import night_name
from tests.films import pictures_of, write_film
from tests.recorder import START


def configure(project, **sections):
    """Change some keys of some sections of params.yaml."""
    params = yaml.safe_load((project / "params.yaml").read_text())
    for name, values in sections.items():
        params[name] = params.get(name, {}) | values
    (project / "params.yaml").write_text(yaml.safe_dump(params))


def add_stations(project, *names):
    """Make a plant of a project. Each station has its model and reference, and a folder in `cameras`."""
    for name in names:
        shutil.copytree(project / "model", project / "stations" / name / "model")
        shutil.copy(project / "reference.yaml", project / "stations" / name)
        (project / "cameras" / name).mkdir(parents=True)
    configure(project, stations={name: {"videos": f"cameras/{name}"} for name in names})


def cases(report):
    """The rows of a report's cases.csv, by case."""
    rows = csv.DictReader((report / "cases.csv").read_bytes().decode("utf-8-sig").splitlines())
    return {row["case_id"]: row for row in rows}


def verdicts(report):
    return {case: row["verdict"] for case, row in cases(report).items()}


def notes(report):
    return " ".join(json.loads((report / "summary.json").read_bytes())["notes"])


def film_shift(project, likes, cuts_s, folder):
    """The project's videos one after the other, as a recorder's files that are named by their clock time."""
    pictures = [p for like in likes for p in pictures_of(project / f"data/videos/{like}.mp4")]
    edges = [0, *(cut_s * 10 for cut_s in cuts_s), len(pictures)]
    return [
        write_film(
            folder / f"cam_{START + timedelta(seconds=first // 10):%Y%m%d_%H%M%S}.mp4",
            pictures[first:stop],
            options={"crf": "12"},
        )
        for first, stop in itertools.pairwise(edges)
    ]


class Plant:
    def __init__(self, folder, model):
        self.folder, self.cameras = folder, folder / "cameras"
        self.cameras.mkdir()
        shutil.copytree(model, folder / "model")
        configure(folder, airflow={"videos": "cameras"})
        self._days = (datetime(2027, 3, 1, 2, tzinfo=UTC) + timedelta(days=n) for n in itertools.count())

    @property
    def deployment(self):
        return Deployment.open(self.folder)

    def film(self, name, like="good-1"):
        target = self.cameras / f"{name}.mp4"
        target.parent.mkdir(exist_ok=True)
        return shutil.copyfile(self.folder / f"data/videos/{like}.mp4", target)

    def pass_days(self, count):
        for _ in range(count):
            next(self._days)

    def plan(self, form=None, again=None):
        at = again.plant.at if again else next(self._days)
        name = again.name if again else night_name(at, None if form is None else "by hand")
        tasks.find(self.deployment, name, at, form)
        return self.deployment.store.night(name)

    def recognise(self, night, failing=()):
        """Run the tasks of every batch but those with a `failing` case."""
        for number in range(sum(night.plant.batches.values())):
            own, batch = tasks.batch_of(night, number)
            if not any(video.case_id in failing for video in own.plan.batches[batch]):
                tasks.run_batch(night, number)

    def finish(self, night):
        tasks.finish(night)
        return night

    def night(self, form=None, again=None, failing=()):
        night = self.plan(form, again)
        self.recognise(night, failing)
        return self.finish(night)
