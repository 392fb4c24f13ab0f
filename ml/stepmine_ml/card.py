"""A model's card: what `card.json` holds."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from stepmine_eventlog.files.records import Record
from stepmine_ml.scoring import Scores
from stepmine_ml.settings import TrainSettings

_MISSED_MARGINS = -6.5, -1.0
"""From a video with no sign of a fault to one that needs a look with any model."""


class TrainingVideo(BaseModel):
    """A video that a model learnt from."""

    name: str
    sha256: str
    person: str


class Catch(BaseModel):
    """The faults of one kind that were planted at one step of the held-out videos, and those caught."""

    edit: Literal["skip", "swap", "repeat", "redo"]
    step: str
    planted: int
    caught: int
    margins: list[float] = []
    """For each of them, by how many nats its evidence exceeded what good cases often reach."""

    def estimated_margins(self) -> list[float]:
        """Stand-ins for a card of 0.2.0, which only counted the faults.

        The missed ones are spread evenly over the margins that could pass, so a model that missed more
        clears fewer cases. The caught ones lie above those.
        """
        missed = np.linspace(*_MISSED_MARGINS, self.planted - self.caught + 2)[1:-1]
        return [*missed.tolist(), *[0.0] * self.caught]


class Habit(BaseModel):
    """A step that many unlabelled cycles lack. Those cycles were not learnt from."""

    step: str
    videos: list[str]
    """For each such cycle, the name of its recording."""
    of_cycles: int


class _StoredSettings(BaseModel):
    """Its fields are what reading the weights depends on. Any other setting is kept for the record."""

    model_config = ConfigDict(extra="allow", frozen=True)

    def needed(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in type(self).model_fields}
        return {
            name: value.needed() if isinstance(value, _StoredSettings) else value
            for name, value in values.items()
        }


class _Fast(_StoredSettings):
    fps: float
    folds: int


class _Paper(_StoredSettings):
    width: float
    side: int
    clip_frames: int
    fps: float
    time_stride: int
    batch: int
    thresholds: list[float]
    tolerances: list[float]


class TrainedWith(_StoredSettings):
    """The settings of a training, as they were then."""

    engine: str
    seed: int
    fast: _Fast
    paper: _Paper

    @classmethod
    def of(cls, settings: TrainSettings) -> "TrainedWith":
        return cls.model_validate(settings.model_dump())

    def for_reading(self) -> TrainSettings:
        """Today's settings that build the same networks."""
        return TrainSettings.model_validate(self.needed())


class Card(Record):
    """The content of `card.json`."""

    remedy = "Copy the model again, or make it with `stepmine train`."

    format: Literal[2] = 2
    id: str = ""
    """A hash of everything else in the folder."""
    engine: str
    engine_version: int
    """Which networks the weights belong to."""
    features: str
    """The name of the `Preparation` whose arrays the weights expect."""
    steps: list[str]
    fps: float
    settings: TrainedWith
    training_data_sha256: str
    videos: list[TrainingVideo]
    unlabelled: list[TrainingVideo] = []
    viewed: list[TrainingVideo] = []
    """The videos of which the scene has thumbnails, where those are not the labelled ones."""
    aligned_cycles: int = 0
    """How many cycles of the unlabelled videos were labelled by alignment, and learnt from."""
    habits: list[Habit] = []
    least_likeness: float
    pictures_per_s: float | None = None
    """New pictures a second in the training videos, at most `fps`."""
    cross_validated: Scores | None
    """None for a model of one video."""
    catches: list[Catch] = []
    files: dict[str, str] = {}
    """The SHA-256 of the other files."""

    @property
    def catch_rates(self) -> dict[str, float]:
        """For each step that was left out of a held-out video, the share of those faults that was caught."""
        return {one.step: one.caught / one.planted for one in self.catches if one.edit == "skip"}

    @property
    def planted_margins(self) -> dict[str, list[float]]:
        """By step, those of all kinds of fault."""
        return {
            step: [
                margin
                for one in self.catches
                if one.step == step
                for margin in one.margins or one.estimated_margins()
            ]
            for step in self.steps
        }

    @classmethod
    def upgrade(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        side = content["settings"]["paper"]["side"]
        features = {"fast": "fast-2", "paper": f"paper-1-{side}"}[content["engine"]]
        return content | {"engine_version": 1, "features": features}
