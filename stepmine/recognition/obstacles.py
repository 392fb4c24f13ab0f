"""What in a video keeps a model from judging it, as problems."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise

import numpy as np

from stepmine.recordings.problems import Problem
from stepmine_ml.camera.appearance import Appearance
from stepmine_ml.camera.freeze_detection import LEAST_RATE, Unseen
from stepmine_ml.camera.picture import View
from stepmine_ml.camera.scene import Scene
from stepmine_ml.camera.scene_similarity import likeness, unlike_stretches
from stepmine_ml.light.change import REST_S
from stepmine_ml.model import Model
from stepmine_ml.preprocessing.prepared import VideoFacts
from stepmine_ml.settings import Region

_MOST_HIDDEN = 0.06
"""The share of the work that private regions may hide, if they were added after the training."""
_OFTEN = 0.15
_EDGE = 0
"""Stands for the start and the end of a video among its steps."""
_AROUND_S = 2.0


def scene_of(model: Model) -> Scene:
    fps = model.card.fps
    lengths = [length for video in model.held_out() for length in _work_lengths(video.segments, REST_S * fps)]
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
        poor = [(one.start_s, one.end_s) for one in facts.unseen if one.kind == "poor_light"]
        for start_s, end_s in poor:
            yield Problem(kind="poor_light", start_s=start_s, end_s=min(end_s, facts.duration_s))
        for unseen in facts.unseen:
            start_s, end_s = unseen.start_s, min(unseen.end_s, facts.duration_s)
            if any(from_s <= start_s + 1 and end_s - 1 <= to_s for from_s, to_s in [*facts.lost, *poor]):
                continue
            if unseen.kind == "few_pictures":
                if unseen.pictures_per_s < LEAST_RATE * (card.pictures_per_s or card.fps):
                    rate = f"{unseen.pictures_per_s:.1f}".removesuffix(".0")
                    yield Problem(kind="few_pictures", start_s=start_s, end_s=end_s, detail=rate)
            elif unseen.kind == "missing":
                yield Problem(kind="pictures_missing", start_s=start_s, end_s=end_s)
            elif self._may_hide_work(unseen, steps):
                yield Problem(kind="frozen", start_s=start_s, end_s=end_s)
        for bump in (bump for bump in facts.bumps if not bump.pose.is_slight):
            yield Problem(kind="unlike", start_s=bump.start_s, end_s=min(bump.end_s, facts.duration_s))
        for start_s, end_s in unlike_stretches(
            facts.thumbnails, scene.thumbnails, scene.least_likeness, facts.duration_s, scene.reblanked(view)
        ):
            yield Problem(kind="unlike", start_s=start_s, end_s=end_s)

    def appearance(self, facts: VideoFacts, view: View) -> Appearance:
        """What is followed from night to night, so that a change is seen before it becomes an obstacle."""
        alike = likeness(facts.thumbnails, self.scene.thumbnails, self.scene.reblanked(view))
        return Appearance(round(float(np.median(alike)), 4), facts.brightness)

    def in_settings(self, blank: Mapping[str, Region], station: Region | None) -> Iterator[Problem]:
        hidden = {name: self.scene.work_under(region, station) for name, region in blank.items()}
        if sum(hidden.values()) > _MOST_HIDDEN:
            names = [f'"{name}"' for name, share in hidden.items() if share > _MOST_HIDDEN / len(hidden)]
            yield Problem(kind="work_blanked", detail=" and ".join(names))

    def _may_hide_work(self, still: Unseen, steps: np.ndarray) -> bool:
        """Whether a still picture is a freeze in which work may have been done, by the steps around it."""
        fps, classes = self._model.card.fps, [_EDGE, *steps[:, 2].astype(int).tolist(), _EDGE]
        if still.kind == "maybe_frozen":
            # It was a pause if the work goes on across it as it does in the labelled videos.
            first = np.count_nonzero(steps[:, 1] <= (still.start_s - _AROUND_S) * fps)
            last = np.count_nonzero(steps[:, 0] < (still.end_s + _AROUND_S) * fps) + 1
            pairs = pairwise(classes[first : last + 1])
            return not all(pair in self._successions or self._is_seam(*pair) for pair in pairs)
        begun = np.count_nonzero(steps[:, 0] < still.start_s * fps)
        before, after = classes[begun : begun + 2]
        if still.kind == "frozen_ending":  # editors pad a video with its last picture
            return not self._is_often(before, _EDGE)
        could_hold_a_case = still.end_s - still.start_s >= self.scene.briefest_work_s / 2
        return could_hold_a_case or not self._is_seam(before, after)

    def _is_seam(self, step: int, following: int) -> bool:
        """Whether one case ends between two steps and the next begins, as where videos were joined."""
        is_within_a_case = (step, following) in self._successions
        return self._is_often(step, _EDGE) and self._is_often(_EDGE, following) and not is_within_a_case

    def _is_often(self, step: int, following: int) -> bool:
        videos = sum(count for (first, _), count in self._successions.items() if first == _EDGE)
        return self._successions[step, following] >= max(1, _OFTEN * videos)

    @cached_property
    def _successions(self) -> Counter[tuple[int, int]]:
        """How often each class follows each other in the labelled videos of several steps."""
        labels = [video.segments[video.segments[:, 2] > 0, 2].tolist() for video in self._model.held_out()]
        return Counter(
            pair for steps in labels if len(steps) > 1 for pair in pairwise([_EDGE, *steps, _EDGE])
        )
