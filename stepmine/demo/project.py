"""The demo as a project folder."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from stepmine.demo import cases, scenery
from stepmine.demo.filming import film
from stepmine.project.folder import create_project
from stepmine.project.pipeline import pipeline_text
from stepmine.settings import Settings
from stepmine_eventlog.errors import InputError

REFERENCE = Path(__file__).with_name("reference.yaml")
SETTINGS = Settings.model_validate(
    {
        "report": {
            "title": "Laying the table",
            "notice": "These videos are drawn. They show how stepmine works, and prove nothing about its "
            "accuracy on real footage.",
        },
        "airflow": {
            "settle_minutes": 0,
            "training": {"held_out_videos": "data/videos", "held_out_labels": "data/true-labels.csv"},
        },
    }
)


def draw_samples(
    data: Path,
    training: Sequence[cases.Script] = cases.TRAINING,
    to_check: Sequence[cases.Script] = cases.TO_CHECK,
    width: int = scenery.WIDTH,
) -> None:
    """Fill a project's data folder. Only `evaluate` reads the true labels of the videos to check."""
    film(training, data / "train", data / "labels.csv", width=width)
    film(to_check, data / "videos", data / "true-labels.csv", width=width)


def claim_demo(folder: Path, mark_name: str) -> date:
    """Take a folder that is new, or holds this same demo. Gives the day on which it was first made."""
    mark = folder / mark_name
    if not mark.exists():
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(
                f"{folder} already holds something else. Name a new or empty folder for the demo."
            )
        folder.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return date.fromtimestamp(mark.stat().st_mtime)


def create_demo(folder: Path, settings: Settings = SETTINGS) -> None:
    """Make the demo's project and draw its videos, or add what an earlier demo in this folder lacks."""
    claim_demo(folder, ".stepmine-demo")
    reference = REFERENCE.read_text(encoding="utf-8")
    create_project(folder, settings, pipeline_text(demo=True), {"reference.yaml": reference})
    draw_samples(folder / "data")
