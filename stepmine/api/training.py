"""The public calls that train and score a model."""

import json
import os
from pathlib import Path
from typing import Literal

from stepmine.api.arguments import Params, PathLike, Places, places, project_for, settings_for
from stepmine.checking.references import References
from stepmine.recordings.run import MANIFEST, Run
from stepmine.recordings.videos import Video, find_videos, holds_video, name_videos
from stepmine.settings import Settings
from stepmine.storage.finished import work_folder
from stepmine.storage.outputs import claim_folder
from stepmine.storage.places import locate
from stepmine.training import evaluation
from stepmine.training import train as training
from stepmine_ml.model import CALIBRATION, CARD, WEIGHTS, Model
from stepmine_ml.scoring import Scores
from stepmine_ml.settings import Device


def train(
    videos: Places,
    *,
    labels: Places | None = None,
    unlabelled: Places | None = None,
    reference: PathLike | None = None,
    out: PathLike,
    engine: Literal["fast", "paper"] | None = None,
    seed: int | None = None,
    corrections: PathLike | None = None,
    params: Params = None,
    work: PathLike | None = None,
    device: Device = "auto",
) -> Model:
    """Train a model on labelled videos, and write it to the folder `out`.

    Without `labels`, each video is a clip of the step that its folder is named after. What reviewers
    watched, by the `corrections`, joins the labels. `unlabelled` videos of the same station are labelled by
    aligning them with the `reference`, or without one with the order of the labels. They teach the model its
    workers, and calibrate its verdicts. `engine` and `seed` override the settings.
    """
    out = Path(out)
    project = project_for(params, *places(videos), out)
    settings = (project.settings if project else Settings()).changed("train", engine=engine, seed=seed)
    variants = project.variants() if project else None
    net = (
        None if reference is None else References.read(Path(reference), variants, settings.check.renames).any
    )
    is_model = (out / CALIBRATION).is_file() and not (out / MANIFEST).exists()
    claim_folder(out, (CARD, WEIGHTS, CALIBRATION), "a model", is_model)
    return training.train(
        find_videos(places(videos)),
        [Path(path) for path in places(labels)],
        out,
        settings,
        work_folder(None if work is None else places(work)[0], out),
        [] if corrections is None else [Path(corrections)],
        device,
        _unlabelled_videos(places(unlabelled)),
        net,
        original=project.original.settings if project and project.original is not project else None,
    )


def _unlabelled_videos(given: list[str]) -> list[Video]:
    """A project's folder for them may still be empty, and a night's video may be gone by now."""

    def is_empty(place: str) -> bool:
        return Path(place).is_dir() and not holds_video(locate(place))

    addresses = [video.address for video in find_videos(place for place in given if not is_empty(place))]
    if listing := os.environ.get(training.UNLABELLED_VARIABLE):
        addresses += json.loads(Path(listing).read_bytes())
    return name_videos(addresses)


def evaluate(run: PathLike, *, labels: Places, params: Params = None) -> Scores:
    """Score the steps of a run, or of its folder, against labels. Scores are in per cent."""
    paths = [Path(path) for path in places(labels)]
    return evaluation.evaluate(Run.open(run), paths, settings_for(params, run))
