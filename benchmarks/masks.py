"""Paints a private region in real videos, moves the camera, and counts what the gate lets through.

Each person's fifth suturing video is masked, against thumbnails of all the others.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.bumps import MOVES
from benchmarks.table import row
from stepmine.pictures.gate import masked
from stepmine.pictures.homes import of_videos
from stepmine.storage.places import locate
from stepmine_ml.camera.masking import Masker
from stepmine_ml.camera.pose import Pose
from stepmine_ml.settings import Region
from stepmine_ml.video.reader import read_frames
from tests.leaks import filmed, leaks, painted, wandering

SIZE, FPS, SECONDS = (256, 192), 2, 45


def poses_of(way: str, count: int, random: np.random.Generator) -> list[Pose]:
    if way in MOVES:
        pose, from_s = MOVES[way]
        return [pose if number >= from_s * FPS else Pose() for number in range(count)]
    return wandering(random, count)


def main(data: Path) -> None:
    cv2.setNumThreads(1)
    videos = sorted((data / "suturing/videos").glob("*.avi"))
    tested = [list(read_frames(v, FPS, SIZE, end_s=SECONDS)) for v in videos if v.stem.endswith("5")]
    training = (of_videos([locate(v)])(None, None) for v in videos if not v.stem.endswith("5"))
    thumbnails = np.concatenate(list(training))
    row("Camera", "Pictures", "Leak", "Withheld", "Black (the region is 4%)", "CPU a picture")
    row(*["---"] * 6)
    for number, way in enumerate([*MOVES, "Jumps, pans and shakes at random"]):
        random, shown, spent_s = np.random.default_rng([3, number]), [], 0.0
        for pictures in tested:
            left, top = random.uniform(0.02, 0.78, 2)
            region = Region(left=left, top=top, right=left + 0.2, bottom=top + 0.2)
            maskers = [Masker(thumbnails, None, [region])]
            moved = filmed(painted(pictures, region), poses_of(way, len(pictures), random))
            started_s = time.process_time()
            shown += [masked(picture, maskers, picture) for picture in moved]
            spent_s += time.process_time() - started_s
        passed = [one.pixels for one in shown if not one.withheld]
        black = np.mean([(picture.max(axis=2) == 0).mean() for picture in passed])
        figures = (
            f"{1 - len(passed) / len(shown):.1%}",
            f"{black:.0%}",
            f"{1000 * spent_s / len(shown):.1f} ms",
        )
        row(way, len(shown), sum(map(leaks, passed)), *figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    main(parser.parse_args().data)
