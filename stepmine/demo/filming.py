"""Writes the drawn videos and their true labels."""

import csv
import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np
from tqdm import tqdm

from stepmine.demo import figure, scenery
from stepmine.demo.acting import Performance
from stepmine.demo.cases import Script
from stepmine.recordings.h264 import x264_options
from stepmine_eventlog.files.atomic import whole_file

FPS = 10
_RESET_FRAMES = 3 * FPS

Light = Callable[[float], np.ndarray]
"""Gives the matrix that colours the picture at a time in seconds."""


@dataclass(frozen=True)
class Take:
    """One case as it is acted."""

    worker: figure.Worker
    performance: Performance
    chance: Random
    resets: bool
    """Whether the things then fade back to their places, ready for the next case."""

    @classmethod
    def of(cls, case: Script, seed: int = 0, resets: bool = False) -> "Take":
        chance, worker = Random(f"{seed} {case.name}"), figure.WORKERS[case.worker]
        return cls(worker, Performance(case.steps, worker.pace, chance), chance, resets)

    @property
    def frames(self) -> int:
        return math.ceil(self.performance.duration_s * FPS) + self.resets * _RESET_FRAMES

    def picture(self, frame: int) -> np.ndarray:
        picture = figure.draw(self.worker, self.performance.pose(frame / FPS))
        if self.resets and (faded := 1 - (self.frames - frame) / _RESET_FRAMES) > 0:
            return cv2.addWeighted(
                picture, 1 - faded, figure.draw(self.worker, self.performance.pose(0)), faded, 0
            )
        return picture


def film(
    cases: Sequence[Script],
    folder: Path,
    labels: Path,
    seed: int = 0,
    width: int = scenery.WIDTH,
    resets: bool = False,
) -> None:
    """Draw each case as `folder/NAME.mp4`, and write their labels. A file that exists is left as it is."""

    def one(case: Script) -> list[tuple[str, ...]]:
        take, video = Take.of(case, seed, resets), folder / f"{case.name}.mp4"
        if not video.exists():
            write_video(map(take.picture, range(take.frames)), light_of(take.chance), video, width)
        return [
            (video.name, step, f"{start_s:.1f}", f"{end_s:.1f}", f"worker {case.worker + 1}")
            for step, start_s, end_s in take.performance.steps
        ]

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        progress = tqdm(pool.map(one, cases), "Drawing", len(cases), unit="video", disable=None)
        rows = [row for video in progress for row in video]
    if not labels.exists():
        with whole_file(labels) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            header = ("video", "activity", "start_s", "end_s", "person")
            csv.writer(file, lineterminator="\n").writerows([header, *rows])


def light_of(chance: Random) -> Light:
    brightness, warmth, cloud = chance.uniform(0.84, 1.02), chance.uniform(-0.04, 0.04), chance.uniform(0, 7)
    light = np.diag([1 + warmth, 1, 1 - warmth]) * brightness
    return lambda time_s: light * (1 + 0.015 * math.sin(cloud + time_s / 5))


def write_video(pictures: Iterable[np.ndarray], light: Light, path: Path, width: int) -> None:
    size = width, width * scenery.HEIGHT // scenery.WIDTH
    with whole_file(path) as draft, av.open(draft, "w", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate=FPS, options=x264_options(crf=22))
        stream.width, stream.height = size
        for index, picture in enumerate(pictures):
            picture = cv2.transform(
                cv2.resize(picture, size, interpolation=cv2.INTER_AREA), light(index / FPS)
            )
            planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())
