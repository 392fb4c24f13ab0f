"""Finds the pose of the camera under which a small grey picture is most like the training scene.

It climbs the likeness by which a bump is judged. OpenCV's ECC climbs another, and notices fewer bumps.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, replace
from itertools import product

import cv2
import numpy as np

from stepmine_ml.camera.picture import WHOLE, View, blank_out, placing
from stepmine_ml.camera.pose import Pose, to_pixels
from stepmine_ml.camera.scene import Scene, grown
from stepmine_ml.camera.scene_similarity import THUMBNAIL_SIZE, edges

SURVEY_SIZE = (96, 72)
"""A survey shows the whole picture, since a station may have moved to any part of it."""
_REACH, _MOST_SHIFTS = 0.16, 12
"""How far shifts are tried each way, and in how many steps at most."""
_LEARNING = 0.1
_TURNS, _ZOOMS = (-6, 0, 6), (0.92, 1, 1.09)
_FIRST_STEPS, _FINEST_SHIFT, _MOST_CLIMBS = (0.016, 0.016, 2.4, 0.04), 0.002, 30


class Registration:
    """Tells how like the training scene a station is in a survey, if the camera had some pose."""

    def __init__(self, scene: Scene, view: View, aspect: float) -> None:
        self._aspect, self._station = aspect, view.region or WHOLE
        self._ignored = grown(scene.blanked, 2)
        self._known = edges(np.concatenate([scene.thumbnails, scene.thumbnails[:1]]), self._ignored)
        """The last row is kept for what `remember` is shown."""
        self._own = np.zeros_like(self._known[0])
        self._visible = np.full(SURVEY_SIZE[::-1], 255, np.uint8)
        blank_out(self._visible, view.blank)
        station = self._station
        self._sides = station.right - station.left, station.bottom - station.top
        self._from_pixels = placing(station) @ np.linalg.inv(to_pixels(*SURVEY_SIZE))

    def _thumbnail(self, survey: np.ndarray, pose: Pose) -> np.ndarray:
        matrix = to_pixels(*SURVEY_SIZE) @ pose.matrix(self._aspect) @ self._from_pixels
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        station = cv2.warpAffine(
            survey, matrix[:2], SURVEY_SIZE, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return cv2.resize(station, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)

    def _edges(self, survey: np.ndarray, poses: Sequence[Pose]) -> np.ndarray:
        """A private region is black in the same place whatever the pose, so its edges are left out."""
        ignored = self._ignored
        if not self._visible.all():
            ignored = ignored | np.stack(
                [grown(self._thumbnail(self._visible, pose) < 250, 1) for pose in poses]
            )
        return edges(np.stack([self._thumbnail(survey, pose) for pose in poses]), ignored)

    def likeness(self, survey: np.ndarray, poses: Sequence[Pose]) -> np.ndarray:
        return (self._edges(survey, poses) @ self._known.T).max(axis=1)

    def remember(self, survey: np.ndarray, least: float) -> None:
        """Mix a survey into the video's own picture of the scene, if it is this like the training.

        A bump shows far more plainly against that than against other videos.
        """
        own = self._edges(survey, [Pose()])
        if (own @ self._known[:-1].T).max() >= least:
            self._own += (own[0] - self._own) * _LEARNING
            self._known[-1] = self._own / np.linalg.norm(self._own)

    def search(self, survey: np.ndarray) -> Pose:
        """Try every shift, about a thumbnail's pixel apart; turn and zoom the best three; then climb."""
        across, down = (
            np.linspace(-_REACH, _REACH, 2 * min(_MOST_SHIFTS, math.ceil(0.75 * _REACH * pixels / side)) + 1)
            for side, pixels in zip(self._sides, THUMBNAIL_SIZE, strict=True)
        )
        shifts = [Pose(*shift) for shift in product(across.tolist(), down.tolist())]
        best = [shifts[index] for index in np.argsort(-self.likeness(survey, shifts))[:3]]
        tried = [
            replace(pose, turn_degrees=turn, zoom=zoom) for pose, turn, zoom in product(best, _TURNS, _ZOOMS)
        ]
        pose, steps = tried[self.likeness(survey, tried).argmax()], np.diag(_FIRST_STEPS)
        for _ in range(_MOST_CLIMBS):
            near = [pose, *(Pose(*(step + astuple(pose)).round(4).tolist()) for step in (*steps, *-steps))]
            if better := self.likeness(survey, near).argmax():
                pose = near[better]
            elif (steps := steps / 2)[0, 0] < _FINEST_SHIFT:
                break
        return pose

    def distance(self, pose: Pose, other: Pose) -> float:
        """The farthest that a corner of the station lies apart in two poses, as a share of the picture."""
        station = self._station
        corners = np.array(
            [(x, y, 1) for x in (station.left, station.right) for y in (station.top, station.bottom)]
        )
        return float(np.abs((pose.matrix(self._aspect) - other.matrix(self._aspect)) @ corners.T).max())
