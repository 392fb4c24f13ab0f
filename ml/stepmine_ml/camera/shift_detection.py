"""Finds the stretches of a video in which the camera was out of place."""

import math
from collections import deque

import cv2
import numpy as np

from stepmine_ml.camera.pose import Bump, Pose
from stepmine_ml.camera.registration import Registration
from stepmine_ml.camera.scene import Scene
from stepmine_ml.engines.segments import best_path, runs
from stepmine_ml.light.change import ChangeSignal
from stepmine_ml.video.container import VideoError

SURVEY_S = 2.0
_WINDOW = 3
"""Surveys whose median, the scene without those who move in it, is searched for a pose."""
_NOISE, _UNCHANGED = 12, 0.02
"""A survey has changed if this share of it differs by so many grey levels."""
_MOST_POSES, _LEAST_DISTANCE = 16, 0.012
_LEAST_MATCH, _SURE_MATCH = (0.5, 0.65), 0.92
"""A pose must reach nearly the usual likeness, within these bounds. Above the last, none is sought."""
_BETTER = 0.03
"""By this much a new pose must beat those found already."""
_FIRST_SEARCHES, _SEARCH_EVERY = 4, 10
_GAINS = {0.35: 0.3, 0.6: 0.055}
"""How much likeness a pose must add, by how alike the training videos are. If their camera wandered, so
that no place is its own, the model is used to that."""
_GAIN_IF_FAR = 0.15
"""The same for a pose that is not slight, which counts only where the camera was steady."""


class BumpedError(VideoError):
    """The camera was out of place, so the video must be read again with each view's bumps."""

    @property
    def bumps(self) -> list[tuple[Bump, ...]]:
        return self.args[0]


def _is_unchanged(before: np.ndarray, after: np.ndarray) -> bool:
    return bool(np.mean(cv2.absdiff(before, after) > _NOISE) < _UNCHANGED)


class Tracker:
    """Is shown the surveys of a video in turn, and scores each under the poses found so far."""

    def __init__(self, scene: Scene, registration: Registration) -> None:
        self._registration = registration
        self._usual = scene.usual_likeness
        self._least = float(np.clip(0.95 * self._usual, *_LEAST_MATCH))
        self._gain = float(np.interp(self._usual, list(_GAINS), list(_GAINS.values())))
        self._poses = [Pose()]
        self._recent: deque[np.ndarray] = deque(maxlen=2 * _WINDOW)
        self._searched: np.ndarray | None = None
        self._levels: list[float] = []
        self._times_s: list[float] = []
        self._repeats: list[int] = []
        self._likeness: list[np.ndarray] = []

    def add(self, time_s: float, survey: np.ndarray, is_last: bool = False) -> None:
        self._times_s.append(time_s)
        is_repeat = bool(self._recent) and _is_unchanged(self._recent[-1], survey)
        self._repeats.append(self._repeats[-1] + 1 if is_repeat else 1)
        self._recent.append(survey)
        self._likeness.append(self._registration.likeness(survey, self._poses))
        if is_last or len(self._times_s) % _WINDOW == 0:
            self._search(np.median(list(self._recent)[-_WINDOW:], axis=0).astype(np.uint8))
        if is_last:  # a bump just before the end is in no median
            self._search(survey)

    def _search(self, median: np.ndarray) -> None:
        registration = self._registration
        if self._searched is not None and _is_unchanged(self._searched, median):
            return
        self._searched = median
        known = registration.likeness(median, self._poses)
        if self._is_worth_searching(float(known.max())):
            pose = registration.search(median)
            likeness = registration.likeness(median, [*self._poses, pose])
            is_new = all(registration.distance(pose, other) > _LEAST_DISTANCE for other in self._poses)
            if (
                is_new
                and self._scores(likeness, [*self._poses, pose])[-1] > 0
                and likeness[-1] > known.max() + _BETTER
            ):
                self._poses.append(pose)
                self._likeness[-len(self._recent) :] = [
                    registration.likeness(s, self._poses) for s in self._recent
                ]
                return
        if self._scores(known, self._poses).argmax() == 0:
            registration.remember(median, self._least)

    def _is_worth_searching(self, likeness: float) -> bool:
        """A bump lowers the likeness. Without a fall, only the first medians and a few others are tried."""
        levels = self._levels
        has_fallen = len(levels) < _FIRST_SEARCHES or likeness < np.median(levels[-_SEARCH_EVERY:]) - _BETTER
        levels.append(likeness)
        is_due = has_fallen or len(levels) % _SEARCH_EVERY == 0
        return is_due and likeness < _SURE_MATCH and len(self._poses) <= _MOST_POSES

    def _scores(self, likeness: np.ndarray, poses: list[Pose]) -> np.ndarray:
        """The evidence for each pose against none. A picture that matches under no pose gives none."""
        if likeness.max() < self._least:
            return np.zeros(len(likeness))
        is_odd = self._usual > max(_GAINS) and likeness[0] < self._usual
        far = _GAIN_IF_FAR if is_odd else 1
        needed = [0, *(self._gain if pose.is_slight else far for pose in poses[1 : len(likeness)])]
        return likeness - likeness[0] - needed

    def bumps(self, changes: ChangeSignal) -> tuple[Bump, ...]:
        """Each begins and ends with the greatest of the `changes` near the survey that shows it."""
        scores = np.full((len(self._likeness), len(self._poses)), -1.0)
        for row, likeness in zip(scores, self._likeness, strict=True):
            row[: len(likeness)] = self._scores(likeness, self._poses)
        scores /= np.array(self._repeats)[:, None]  # a picture at rest is no new evidence each time
        scores[-1] *= _WINDOW + 1  # no later survey can bear the last one out
        # The less alike the training videos are, the more likeness wavers, and the more a change must gain.
        stretches = runs(best_path(np.exp(scores), switch_cost=max(0.1, 1 - self._usual))).tolist()
        times_s, moved = np.array(changes.times_s), np.array(changes.moved)
        edges_s = [0.0]
        for first, _, _ in stretches[1:]:
            from_s = max(edges_s[-1], self._times_s[first - 1] - SURVEY_S / 2)
            near = (times_s > from_s) & (times_s <= self._times_s[first] + SURVEY_S / 2)
            edges_s.append(float(times_s[np.where(near, moved, -1).argmax()]) if near.any() else from_s)
        edges_s.append(math.ceil(times_s[-1]) + 1.0)
        return tuple(
            Bump(edges_s[number], edges_s[number + 1], self._poses[pose])
            for number, (_, _, pose) in enumerate(stretches)
            if pose
        )
