"""What is done with each sample of a video while it is decoded."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from itertools import chain, pairwise, takewhile
from pathlib import Path

import cv2
import numpy as np
from av import VideoFrame

from stepmine_ml.camera.freeze_detection import Unseen, find_freezes
from stepmine_ml.camera.picture import Camera, Shrinker, View, blank_out
from stepmine_ml.camera.registration import SURVEY_SIZE, Registration
from stepmine_ml.camera.scene import Scene
from stepmine_ml.camera.scene_similarity import THUMBNAIL_S, thumbnail
from stepmine_ml.camera.shift_detection import SURVEY_S, BumpedError, Tracker
from stepmine_ml.engines.interface import Arrays, FramePair, Preparation
from stepmine_ml.light.change import ChangeSignal, cells_of
from stepmine_ml.light.correction import LightCorrection
from stepmine_ml.light.exposure import UsualExposure, poor_stretches
from stepmine_ml.video.display import display_of
from stepmine_ml.video.reader import Sampler


@dataclass(frozen=True)
class DecodingJob:
    """A video to read, and how. It is decoded once for all the views."""

    path: Path
    preparation: Preparation
    views: tuple[View, ...]
    threads: int
    scene: Scene | None = None
    """Where the camera should be. Unless the views have their bumps already, these are looked for."""


class FrameAnalyser:
    """Follows one view through a video."""

    def __init__(self, job: DecodingJob, view: View, shrinker: Shrinker) -> None:
        self._job, self._camera = job, Camera(view, shrinker)
        self._prepare = job.preparation.start()
        self._pairs: list[FramePair] = []
        self.thumbnails: list[np.ndarray] = []
        self.grey_levels: list[float] = []
        """Of each thumbnail's picture, before its light is corrected."""
        self.changes = ChangeSignal()
        self._exposure = UsualExposure(job.scene, job.scene.reblanked(view)) if job.scene else None
        self._correct = LightCorrection(self.changes, job.preparation.fps, self._exposure)
        self._is_poor = bytearray()

    def see(self, index: int, frame: VideoFrame, decoded: bool) -> None:
        picture, fps = self._camera(frame), self._job.preparation.fps
        change = self.changes.add(index / fps, picture, frame.time if decoded else None)
        self._pairs.append(pair := self._correct(picture, change))
        if self._exposure:
            self._is_poor.append(self._exposure.is_too_poor(self.changes.cells, self.changes.noise))
        while index >= len(self.thumbnails) * THUMBNAIL_S * fps:
            self.thumbnails.append(thumbnail(cv2.cvtColor(pair.after, cv2.COLOR_RGB2GRAY)))
            self.grey_levels.append(float(self.changes.cells.mean()))

    def shows_still_picture(self, frame: VideoFrame, time_s: float) -> bool:
        return self.changes.shows_still_picture(cells_of(self._camera(frame, time_s)))

    def chunk(self, beside: Executor) -> Future[Arrays]:
        pairs, self._pairs = self._pairs, []
        return beside.submit(self._prepare, pairs)

    def unseen(self) -> Iterator[Unseen | None]:
        """Once the video has been read through. None is a sign of life."""
        fps = self._job.preparation.fps
        yield from (Unseen("poor_light", *stretch) for stretch in poor_stretches(self._is_poor, fps))
        yield from find_freezes(self.changes, fps, self._look)

    def _look(self, from_s: float, to_s: float) -> list[tuple[float, np.ndarray]]:
        """Decode a moment again, at its full rate."""
        shown: list[tuple[float, np.ndarray]] = []
        sampler = Sampler(self._job.path, 1, max(0, from_s), self._job.threads)
        frames = takewhile(lambda pair: pair[0] <= to_s + 0.002, sampler.timed_frames(every=True))
        for (time_s, frame), (next_s, _) in pairwise(chain(frames, [(math.inf, None)])):
            if frame is not None and next_s > from_s + 0.002:
                shown.append((time_s, cells_of(self._camera(frame, time_s))))
        return shown


class ShiftDetector:
    """Looks for bumps in each view, if the job asks for that."""

    def __init__(self, job: DecodingJob, shrinker: Shrinker) -> None:
        self._job, self._shrink = job, shrinker
        self._scene = None if any(view.bumps for view in job.views) else job.scene
        self._trackers: list[Tracker] = []
        self._due_s = 0.0

    def see(self, time_s: float, frame: VideoFrame, is_last: bool = False) -> None:
        if self._scene is None or (time_s < self._due_s and not is_last):
            return
        self._due_s += SURVEY_S
        views, (width, height) = self._job.views, display_of(frame).size(frame)
        self._trackers = self._trackers or [
            Tracker(self._scene, Registration(self._scene, view, width / height)) for view in views
        ]
        survey = cv2.cvtColor(self._shrink(frame, SURVEY_SIZE), cv2.COLOR_RGB2GRAY)
        blank_out(survey, {region for view in views for region in view.blank})
        for tracker in self._trackers:
            tracker.add(time_s, survey, is_last)

    def refuse_bumped(self, watchers: list[FrameAnalyser]) -> None:
        bumps = [tracker.bumps(one.changes) for tracker, one in zip(self._trackers, watchers, strict=False)]
        if any(bumps):
            raise BumpedError(bumps)
