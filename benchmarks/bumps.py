"""Moves the camera in suturing videos, and measures what is undone.

Give a model that was trained without the people D, H and I.
"""

import argparse
import tempfile
from pathlib import Path

import av
import numpy as np

import stepmine
from benchmarks.disturbances import moved
from benchmarks.table import row
from stepmine.recordings.h264 import x264_options
from stepmine_ml.camera.pose import Pose
from stepmine_ml.video.reader import read_frames

VIDEOS = ("D002", "D004", "H003", "H005", "I002", "I004")
SIZE, FPS = (320, 240), 5
MOVES = {
    "Not moved": (Pose(), 0),
    "Shifted 5% left": (Pose(right=-0.05), 0),
    "Shifted 10% right and 10% up": (Pose(right=0.1, down=-0.1), 0),
    "Shifted 10% down, after 30 s": (Pose(down=0.1), 30),
    "Turned 6°": (Pose(turn_degrees=6), 0),
    "10% larger": (Pose(zoom=1.1), 0),
}


def write(path: Path, pictures: list[np.ndarray]) -> None:
    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS, x264_options(crf=18) | {"bf": "0"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def main(data: Path, model: Path, work: Path) -> None:
    for name in (name for name in VIDEOS if not (work / f"{len(MOVES) - 1}/{name}.avi").exists()):
        pictures = list(read_frames(data / f"suturing/videos/{name}.avi", FPS, SIZE))
        for number, (pose, from_s) in enumerate(MOVES.values()):
            first = from_s * FPS
            write(
                work / f"{number}/{name}.avi", pictures[:first] + [moved(p, pose) for p in pictures[first:]]
            )
    row("Camera", "Noticed", "Unchecked", "Frame accuracy")
    row(*["---"] * 4)
    for number, move in enumerate(MOVES):
        run = stepmine.recognize(work / str(number), model=model, out=work / f"run-{number}")
        recordings = run.manifest.recordings
        scores = stepmine.evaluate(run, labels=data / "suturing/labels-corrected.csv")
        noticed = sum(bool(recording.parts[0].bumps) for recording in recordings)
        unchecked = sum(bool(recording.problems) for recording in recordings)
        row(move, f"{noticed} of {len(VIDEOS)}", unchecked, f"{scores.accuracy:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("--work", type=Path, help="Keep the videos here.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(given.data, given.model, given.work or Path(temporary))
