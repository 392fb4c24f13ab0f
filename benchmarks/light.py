"""How much of a video keeps its step, and whether it keeps its verdict, when the light changes.

Each video is filmed again at 320x240 and 10 frames a second under each light of `benchmarks.lighting`, and
compared with what the same program makes of the original. The copies are kept in WORK, and reused.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd

from benchmarks.lighting import ORDINARY, TOO_POOR, lit
from benchmarks.splicing import SIZE
from benchmarks.table import row
from stepmine_eventlog.files.atomic import whole_file
from stepmine_ml.video.reader import read_frames

FPS = 10
LIGHTS = {"unchanged": lambda picture, _: picture} | ORDINARY | TOO_POOR
VERDICTS = ("conforms", "unsure", "deviates", "unchecked")


def film_again(video: Path, work: Path) -> list[Path]:
    """A copy for each of `LIGHTS`, named by its number."""
    copies = [work / f"{video.stem}-light-{number}.mp4" for number in range(len(LIGHTS))]
    missing = {copy: light for copy, light in zip(copies, LIGHTS.values(), strict=True) if not copy.exists()}
    pictures = list(read_frames(video, FPS, SIZE)) if missing else []
    for copy, light in missing.items():
        with whole_file(copy) as draft, av.open(draft, "w", format="mp4") as container:
            stream = container.add_stream("libx264", FPS, {"preset": "veryfast", "crf": "20", "threads": "1"})
            stream.width, stream.height = SIZE
            for picture in lit(pictures, light, FPS):
                planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).astype(np.uint8)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
            container.mux(stream.encode())
    return copies


def same_share(events: pd.DataFrame, original: str, copy: str) -> float:
    """The share of the time, up to the original's last step, in which two cases agree."""
    times_s = np.arange(0.05, events.loc[events["case_id"] == original, "end_s"].max(), 0.1)
    steps = np.full((2, len(times_s)), "", object)
    for painted, case in zip(steps, (original, copy), strict=True):
        for event in events[events["case_id"] == case].itertuples():
            painted[(event.start_s <= times_s) & (times_s < event.end_s)] = event.activity
    return float(np.mean(steps[0] == steps[1]))


def print_table(videos: list[Path], model: Path, reference: Path, work: Path, program: list[str]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    copies = [film_again(video, work) for video in videos]
    with tempfile.TemporaryDirectory() as folder:
        run, report, params = (Path(folder) / name for name in ("run", "report", "params.yaml"))
        params.write_text("report: {clips: false}\ncheck: {noise_rates: []}")
        everything = [*videos, *(copy for own in copies for copy in own)]
        for command in (
            ["recognize", *everything, "--model", model, "--out", run],
            ["check", run, "--reference", reference, "--out", report, "--params", params],
        ):
            subprocess.run([*program, *map(str, command)], check=True, stdout=sys.stderr)
        events = pd.read_csv(run / "events.csv")
        verdicts = pd.read_csv(report / "cases.csv", index_col="case_id")["verdict"]

    before = verdicts[[video.stem for video in videos]].to_numpy()
    columns = ["Light", "Same step", "Least", *VERDICTS, "Newly `deviates`", "Newly `conforms`"]
    row(*columns)
    row(*["---"] * len(columns))
    row("original", "", "", *(np.sum(before == verdict) for verdict in VERDICTS), "", "")
    for name, files in zip(LIGHTS, zip(*copies, strict=True), strict=True):
        shares = [
            same_share(events, video.stem, copy.stem) for video, copy in zip(videos, files, strict=True)
        ]
        after = verdicts[[copy.stem for copy in files]].to_numpy()
        counts = [np.sum(after == verdict) for verdict in VERDICTS]
        newly = [np.sum((after == verdict) & (before != verdict)) for verdict in ("deviates", "conforms")]
        row(name, f"{np.mean(shares):.0%}", f"{min(shares):.0%}", *counts, *newly)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+", metavar="VIDEOS")
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--program", help="another installation's `stepmine` command")
    given = parser.parse_args()
    program = [given.program] if given.program else [sys.executable, "-m", "stepmine"]
    print_table(given.videos, given.model, given.reference, given.work, program)
