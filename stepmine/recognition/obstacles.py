"""What in a video keeps a model from judging it, as problems."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from stepmine.recordings.problems import Problem
from stepmine_ml.camera.freeze_detection import LEAST_RATE
from stepmine_ml.camera.picture import View
from stepmine_ml.camera.scene import Scene
from stepmine_ml.camera.scene_similarity import unlike_stretches
from stepmine_ml.model import Model
from stepmine_ml.preprocessing.prepared import VideoFacts
from stepmine_ml.settings import Region
from stepmine_ml.video.idle_skip import STILL_S

_MOST_HIDDEN = 0.06
"""The share of the work that private regions may hide, if they were added after the training."""
_OFTEN = 0.15


def scene_of(model: Model) -> Scene:
    fps = model.card.fps
    lengths = [
        length for video in model.held_out() for length in _work_lengths(video.segments, STILL_S * fps)
    ]
    return Scene(model.scene(), model.card.least_likeness, min(lengths, default=0) / fps)


def _work_lengths(segments: np.ndarray, rest: float) -> list[int]:
    """The frames in each stretch of labels that has no idle time of `rest` frames in it.

    >>> _work_lengths(np.array([[0, 10, 1], [12, 30, 2], [80, 84, 1]]), rest=40)
    [30, 4]
    """
    steps = segments[segments[:, 2] > 0]
    stretches = np.split(steps, np.flatnonzero(steps[1:, 0] - steps[:-1, 1] >= rest) + 1)
    return [int(stretch[-1, 1] - stretch[0, 0]) for stretch in stretches if len(stretch)]


class Obstacles:
    """Holds videos against what a model was trained on."""

    def __init__(self, model: Model) -> None:
        self._model, self.scene = model, scene_of(model)

    def in_video(self, facts: VideoFacts, view: View, steps: np.ndarray) -> Iterator[Problem]:
        """`steps` are those of its `Recognition`."""
        card, scene = self._model.card, self.scene
        for start_s, end_s in facts.lost:
            yield Problem(kind="damaged", start_s=start_s, end_s=end_s)
        for unseen in facts.unseen:
            start_s, end_s = unseen.start_s, min(unseen.end_s, facts.duration_s)
            if any(from_s <= start_s + 1 and end_s - 1 <= to_s for from_s, to_s in facts.lost):
                continue
            if unseen.kind == "few_pictures":
                if unseen.pictures_per_s < LEAST_RATE * (card.pictures_per_s or card.fps):
                    rate = f"{unseen.pictures_per_s:.1f}".removesuffix(".0")
                    yield Problem(kind="few_pictures", start_s=start_s, end_s=end_s, detail=rate)
            elif unseen.kind == "missing":
                yield Problem(kind="pictures_missing", start_s=start_s, end_s=end_s)
            elif unseen.kind == "frozen" or not self._was_done(steps[steps[:, 0] < start_s * card.fps]):
                yield Problem(kind="frozen", start_s=start_s, end_s=end_s)
        for bump in (bump for bump in facts.bumps if not bump.pose.is_slight):
            yield Problem(kind="unlike", start_s=bump.start_s, end_s=min(bump.end_s, facts.duration_s))
        for start_s, end_s in unlike_stretches(
            facts.thumbnails, scene.thumbnails, scene.least_likeness, facts.duration_s, scene.reblanked(view)
        ):
            yield Problem(kind="unlike", start_s=start_s, end_s=end_s)

    def in_settings(self, blank: Mapping[str, Region], station: Region | None) -> Iterator[Problem]:
        hidden = {name: self.scene.work_under(region, station) for name, region in blank.items()}
        if sum(hidden.values()) > _MOST_HIDDEN:
            names = [f'"{name}"' for name, share in hidden.items() if share > _MOST_HIDDEN / len(hidden)]
            yield Problem(kind="work_blanked", detail=" and ".join(names))

    def _was_done(self, steps: np.ndarray) -> bool:
        """Editors pad a video with its last picture. After the last step, that hides nothing."""
        return len(steps) > 0 and int(steps[-1, 2]) in self._last_steps

    @cached_property
    def _last_steps(self) -> set[int]:
        """The classes with which labelled videos of several steps often end."""
        labels = [video.segments[video.segments[:, 2] > 0, 2] for video in self._model.held_out()]
        counts = Counter(int(classes[-1]) for classes in labels if len(classes) > 1)
        return {step for step, count in counts.items() if count >= _OFTEN * counts.total()}
