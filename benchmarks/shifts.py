"""Ten suturing videos joined into one recording: does `check --split` find the ten cases and their verdicts?
And does it find the same when a recorder cuts that recording into files, in one night or in two?

python -m benchmarks.shifts DATA_FOLDER MODEL [WORK_FOLDER]

The videos are the first ten that the model did not train on. In each pause the last picture stays, with a
sensor's noise: without that it would be a frozen camera.
"""

import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import groupby
from operator import eq
from pathlib import Path
from random import Random

import av
import numpy as np
import pandas as pd

from benchmarks.commands import stepmine
from stepmine import open_nights
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.tasks import run_night
from stepmine.project.folder import create_project
from stepmine.project.pipeline import pipeline_text
from stepmine.settings import Settings
from stepmine_eventlog.files.atomic import whole_file
from stepmine_ml.model import Model

PAUSES_S = (5, 20, 2, 60, 10, 0, 120, 3, 30, 8)
"""After each video."""
FPS = 30
FILES, DRAWS = 12, 2
"""The recording is cut into so many files, at random whole seconds, so many times."""
START = datetime(2027, 3, 4, 1, 50, tzinfo=UTC)
NAME = "%Y%m%d_%H%M%S"
SETTINGS = Settings.model_validate(
    {"read": {"file_name_time": NAME}, "check": {"split": True}, "airflow": {"settle_minutes": 0}}
)


def join(videos: list[Path], out: Path) -> None:
    with whole_file(out) as draft, av.open(draft, "w") as shift:
        stream = shift.add_stream("libx264", FPS, {"preset": "ultrafast", "crf": "20", "g": str(FPS)})
        stream.width, stream.height = 640, 480
        count, random = 0, np.random.default_rng(0)

        def write(frame: av.VideoFrame) -> None:
            nonlocal count
            frame.pts, frame.time_base, frame.pict_type = count, Fraction(1, FPS), 0
            shift.mux(stream.encode(frame))
            count += 1

        for video, pause_s in zip(videos, PAUSES_S, strict=False):
            with av.open(video) as source:
                for frame in source.decode(video=0):
                    write(frame)
            last = frame.to_ndarray(format="yuv420p")
            grainy = (last + random.normal(0, 3, (FPS, *last.shape))).clip(0, 255).astype(np.uint8)
            for number in range(pause_s * FPS):
                write(av.VideoFrame.from_ndarray(grainy[number % FPS], format="yuv420p"))
        shift.mux(stream.encode())


def record(shift: Path, folder: Path, seed: int) -> list[Path]:
    """Copy the recording's packets into files that are named by their clock time."""
    folder.mkdir(parents=True, exist_ok=True)
    with av.open(shift) as source:
        video = source.streams.video[0]
        starts_s = [0, *sorted(Random(seed).sample(range(1, video.frames // FPS), FILES - 1))]
        packets = (packet for packet in source.demux(video) if packet.size)
        for start_s, own in groupby(packets, lambda p: max(s for s in starts_s if s <= p.pts * p.time_base)):
            with av.open(folder / f"cam_{START + timedelta(seconds=start_s):{NAME}}.mp4", "w") as file:
                stream = file.add_stream_from_template(video)
                for packet in own:
                    packet.pts = packet.dts = packet.pts - int(start_s / packet.time_base)
                    packet.stream = stream
                    file.mux(packet)
    return sorted(folder.glob("*.mp4"))


def verdicts_of_nights(nights: list[list[Path]], model: Path, reference: Path, folder: Path) -> list[str]:
    """In the order of the cases' clock times, after the nightly tasks have taken each night's files."""
    create_project(folder, SETTINGS, pipeline_text(), {"reference.yaml": reference.read_text()})
    shutil.copytree(model, folder / "model")
    project = Deployment.open(folder)
    for day, files in enumerate(nights):
        for file in files:
            shutil.copy(file, folder / "data/videos")
        run_night(project, START + timedelta(days=day, minutes=10))
    return open_nights(folder).cases.sort_values("start_time").dropna(subset="start_time")["verdict"].tolist()


def check(videos: list[Path], model: Path, reference: Path, folder: Path, *options: str) -> pd.DataFrame:
    """Each case's verdict, and the span of its steps."""
    stepmine("recognize", *videos, "--model", model, "--out", folder / "run")
    stepmine("check", folder / "run", "--reference", reference, "--out", folder / "report", *options)
    steps = pd.read_csv(folder / "report/steps.csv").groupby("case_id")
    spans = steps.agg(start_s=("start_s", "min"), end_s=("end_s", "max"))
    return pd.read_csv(folder / "report/cases.csv")[["case_id", "verdict"]].join(spans, on="case_id")


def main(data: Path, model: Path, work: Path) -> None:
    trained_on = {Path(video.name).stem for video in Model.open(model).card.videos}
    videos = [video for video in sorted(data.glob("suturing/videos/*.avi")) if video.stem not in trained_on]
    videos = videos[: len(PAUSES_S)]
    shift = work / f"{videos[0].stem}-{videos[-1].stem}.mp4"
    if not shift.exists():
        join(videos, shift)
    reference = data / "suturing/reference.yaml"
    apart = check(videos, model, reference, work / "apart").set_index("case_id")
    joined = check([shift], model, reference, work / "joined", "--split")

    print(
        "| Video | From s | To s | Alone | CaseResult | From s | To s | In the shift |\n" + "|---" * 8 + "|"
    )
    start_s, matches, used = 0.0, 0, set()
    for video, pause_s in zip(videos, PAUSES_S, strict=False):
        with av.open(video) as source:
            end_s = start_s + source.streams.video[0].frames / FPS
        shared_s = joined["end_s"].clip(upper=end_s) - joined["start_s"].clip(lower=start_s)
        case, alone = joined.loc[shared_s.idxmax()], apart.loc[video.stem, "verdict"]
        matches += case["verdict"] == alone and case["case_id"] not in used
        used.add(case["case_id"])
        print(
            f"| {video.stem} | {start_s:.0f} | {end_s:.0f} | {alone} | {case['case_id']} | "
            f"{case['start_s']:.0f} | {case['end_s']:.0f} | {case['verdict']} |"
        )
        start_s = end_s + pause_s
    print(f"\n{len(joined)} cases from {len(videos)} videos; {matches} verdicts match.")

    uncut = joined.dropna().sort_values("start_s")["verdict"].tolist()
    print(
        f"\n| Draw | Nights | Cases | Verdicts as in the uncut recording, of {len(uncut)} |\n"
        + "|---" * 4
        + "|"
    )
    for seed in range(DRAWS):
        files = record(shift, work / f"files-{seed}", seed)
        for nights in ([files, []], [files[: FILES // 2], files[FILES // 2 :], []]):
            with tempfile.TemporaryDirectory() as folder:
                found = verdicts_of_nights(nights, model, reference, Path(folder))
            print(f"| {seed} | {len(nights) - 1} | {len(found)} | {sum(map(eq, found, uncut))} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(*(Path(argument) for argument in [*sys.argv[1:], scratch][:3]))
