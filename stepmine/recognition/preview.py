"""Draws the paper's preprocessing stages for each video."""

from collections.abc import Iterable

import cv2

from stepmine.recordings.recording import Recording
from stepmine.storage.places import Location
from stepmine_ml.engines.paper.preview import preview
from stepmine_ml.settings import CameraSettings
from stepmine_ml.video.reader import read_frames

_FPS, _SIDE, _FIRST_S = 5, 224, 120


def write_previews(recordings: Iterable[Recording], camera: CameraSettings, out: Location) -> None:
    """Write CASE.png into `out` for each recording that can be read, from its first two minutes."""
    for recording in (recording for recording in recordings if not recording.problems):
        with recording.video.location.reading() as path:
            sheet = preview(
                read_frames(
                    path, _FPS, _SIDE, end_s=_FIRST_S, region=recording.region, blank=camera.blank.values()
                )
            )
        (out / f"{recording.name}.png").write_bytes(cv2.imencode(".png", sheet[..., ::-1])[1].tobytes())
