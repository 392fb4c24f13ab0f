"""Reads and writes the video files in which edits are planted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.disturbances import DISTURBANCES
from stepmine_eventlog.files.atomic import whole_file

SIZE = (320, 240)
"""What the default engine shrinks every picture to."""
SOURCE_FPS, FPS = 15, 5


@dataclass(frozen=True)
class Stretch:
    """Frames of a video, at `FPS`. A negative speed plays them backwards, and 0 holds the first."""

    video: str
    first: int
    stop: int | None
    speed: float = 1.0
    disturbance: str | None = None
    """One of `DISTURBANCES`."""


@lru_cache(maxsize=4)
def pictures_of(video: Path) -> list[np.ndarray]:
    """The video's pictures at `SIZE`, as YUV planes, `SOURCE_FPS` to a second."""
    with av.open(video) as container:
        rate, pictures = round(container.streams.video[0].average_rate), []
        for number, frame in enumerate(container.decode(video=0), 1):
            while len(pictures) * rate < number * SOURCE_FPS:
                pictures.append(frame.reformat(*SIZE, "yuv420p", interpolation="AREA").to_ndarray())
        return pictures


def write_video(out: Path, pictures: Sequence[np.ndarray], fps: int) -> None:
    with whole_file(out) as draft, av.open(draft, "w", format="mp4") as container:
        stream = container.add_stream("libx264", fps, {"preset": "ultrafast", "crf": "16", "threads": "1"})
        stream.width, stream.height = SIZE
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "yuv420p")))
        container.mux(stream.encode())


def splice(out: Path, stretches: Sequence[Stretch]) -> Path:
    """A video of the stretches, at `FPS`. One that is there already is kept."""
    if not out.exists():
        out.parent.mkdir(parents=True, exist_ok=True)
        write_video(out, [picture for stretch in stretches for picture in _played(stretch)], FPS)
    return out


def _played(stretch: Stretch) -> list[np.ndarray]:
    pictures, stride = pictures_of(Path(stretch.video)), SOURCE_FPS // FPS
    first, stop = stretch.first * stride, len(pictures) if stretch.stop is None else stretch.stop * stride
    if not stretch.speed:
        return [pictures[first]] * ((stop - first) // stride)
    shown = np.arange(first, min(stop, len(pictures)), stride * abs(stretch.speed)).astype(int)
    played = [pictures[number] for number in (shown if stretch.speed > 0 else shown[::-1])]
    if stretch.disturbance is None:
        return played
    disturb = DISTURBANCES[stretch.disturbance]
    coloured = (cv2.cvtColor(picture, cv2.COLOR_YUV2RGB_I420) for picture in played)
    return [cv2.cvtColor(disturb(rgb, n / FPS), cv2.COLOR_RGB2YUV_I420) for n, rgb in enumerate(coloured)]
