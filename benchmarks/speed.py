"""The speed table: whole processes, nothing reused, each beside its baseline in the same run.

The model is trained on the suturing videos, unless --model names one. The videos made are kept in --work.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
import pandas as pd

from benchmarks import airflow_overhead, api, checking, footage, release, waiting
from benchmarks.commands import Done, python, stepmine
from benchmarks.table import header, row
from stepmine.recordings.run import Run

DECODE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for frame in container.decode(video=0): pass
"""
PLAIN_PREPROCESSING = """
import sys, av, cv2, numpy as np
knn, before = cv2.createBackgroundSubtractorKNN(detectShadows=False), None
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for number, frame in enumerate(container.decode(video=0)):
        if number % 6 == 0:  # the frames that stepmine looks at
            grey = frame.to_ndarray(format="rgb24").max(axis=2)
            mask = cv2.medianBlur(knn.apply(grey), 3)
            target = grey & cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
            before = target if before is None else before
            cv2.calcOpticalFlowFarneback(before, target, None, 0.5, 3, 15, 3, 5, 1.2, 0)
            before = target
"""
SOURCE = "D002.avi"
SMALL, LARGE = ((640, 480), 800_000), ((1920, 1080), 4_000_000)


def _times(done: Done) -> str:
    return f"{done.wall_s:.1f} s ({done.cpu_s:.1f} s of CPU)"


def _ratios(done: Done, baseline: Done) -> str:
    return f"{done.wall_s / baseline.wall_s:.2f} of its time ({done.cpu_s / baseline.cpu_s:.2f} of its CPU)"


@dataclass
class Benchmarks:
    data: Path
    work: Path
    model: Path
    minutes: int

    def __post_init__(self) -> None:
        self.videos, self.run = self.data / "suturing/videos", self.work / "out/run"
        self.frames = footage.frames_of(self.videos / SOURCE)
        self.frames = self.frames[: len(self.frames) // 6 * 6]  # every repeat is then sampled alike

    @property
    def piece(self) -> Path:
        return footage.encode(self.work / "busy-piece.mp4", self.frames, *SMALL)

    def recognize(self, videos: Path, *options: object) -> Done:
        shutil.rmtree(self.run.parent, ignore_errors=True)
        return stepmine("recognize", videos, "--model", self.model, "--out", self.run, *options)

    def recorded_s(self) -> float:
        return sum(recording.duration_s for recording in Run.open(self.run).manifest.recordings)

    def per_core(self, done: Done) -> str:
        return f"{self.recorded_s() / done.cpu_s:.0f} hours a core-hour"

    def steps(self) -> int:
        return len(pd.read_csv(self.run / "events.csv"))

    def _large(self, name: str, frames: Iterable[av.VideoFrame], b_frames: int = 0) -> Path:
        return footage.encode(self.work / f"hd-piece-{name}.mp4", frames, *LARGE, b_frames)

    def _joined(self, name: str, pieces: list[Path]) -> Path:
        """Pieces of 20 s in turn, to the length that was asked for."""
        return footage.join(
            self.work / f"hd-{name}-{self.minutes}.mp4", list(islice(cycle(pieces), 3 * self.minutes))
        )

    def full_hd(self) -> None:
        frames = self.frames[600:1200]
        busy, rest = (
            self._large("busy", frames),
            self._large("rest", footage.resting(frames[-1], len(frames))),
        )
        for name, pieces in (
            ("without B-frames, busy", [busy]),
            ("without B-frames, 80% at rest", [busy, *[rest] * 4]),
            ("with B-frames, busy", [self._large("b-frames", frames, 3)]),
        ):
            video = self._joined(pieces[-1].stem.removeprefix("hd-piece-"), pieces)
            plain, ours = python("-c", DECODE, video), self.recognize(video)
            steps = self.steps() / (3 * self.minutes / len(pieces))
            row(
                f"`recognize`, {self.minutes} minutes of 1080p H.264 {name}",
                f"PyAV decoding {_times(plain)}",
                f"{_times(ours)}; {self.per_core(ours)}; {steps:.1f} steps in 20 s of work",
                _ratios(ours, plain),
            )

    def stations(self) -> None:
        def tiled(number: int) -> av.VideoFrame:
            a, b, c, d = (self.frames[number + 400 * i].to_ndarray(format="rgb24") for i in range(4))
            return av.VideoFrame.from_ndarray(np.vstack([np.hstack([a, b]), np.hstack([c, d])]), "rgb24")

        video = self._joined("tiled", [self._large("tiled", map(tiled, range(600)))])
        corners = [(left, top) for left in (0, 0.5) for top in (0, 0.5)]
        done = []
        for count in (1, 4):
            stations = {
                f"{left} {top}": {"left": left, "top": top, "right": left + 0.5, "bottom": top + 0.5}
                for left, top in corners[:count]
            }
            (self.work / "stations.yaml").write_text(json.dumps({"camera": {"stations": stations}}))
            done.append(self.recognize(video, "--params", self.work / "stations.yaml"))
        one, four = done
        row(
            f"`recognize`, four stations in {self.minutes} minutes of 1080p",
            f"one station {_times(one)}",
            _times(four),
            _ratios(four, one),
        )

    def suturing(self) -> None:
        ours = self.recognize(self.videos)
        times = self.recorded_s() / ours.wall_s
        measured = f"{ours.wall_s:.1f} s, {ours.peak_mb:.0f} MB; {self.per_core(ours)}"
        row(
            "`recognize`, the suturing videos",
            f"real time {self.recorded_s():.0f} s",
            measured,
            f"{times:.0f} times",
        )
        shutil.copytree(self.run, self.work / "suturing-run", dirs_exist_ok=True)

    def long_and_idle(self) -> None:
        for number in range(30):
            footage.join(self.work / f"short/{number}.mp4", [self.piece])
        short = self.recognize(self.work / "short").wall_s
        long = self.recognize(footage.join(self.work / "long.mp4", [self.piece] * 30)).wall_s
        each = self.steps() / 30
        row(
            "`recognize`, one video of 37 minutes",
            f"30 short ones {short:.1f} s",
            f"{long:.1f} s",
            f"{long / short:.2f} of their time",
        )
        rest = footage.encode(
            self.work / "idle-piece.mp4", footage.resting(self.frames[-1], len(self.frames)), *SMALL
        )
        idle = self.recognize(footage.join(self.work / "idle.mp4", ([self.piece] + [rest] * 4) * 6)).wall_s
        kept = self.steps() / 6
        row(
            "`recognize`, the same length 80% idle",
            f"busy {long:.1f} s, {each:.1f} steps a case",
            f"{idle:.1f} s, {kept:.1f} steps a case",
            f"{idle / long:.2f} of its time",
        )

    def eight_hours(self) -> None:
        tenth, whole = (
            self.recognize(footage.join(self.work / f"shift-{n}.mp4", [self.piece] * n)) for n in (39, 390)
        )
        row(
            "`recognize`, 8 hours at 640x480",
            f"a tenth {tenth.wall_s:.0f} s, {tenth.peak_mb:.0f} MB",
            f"{whole.wall_s:.0f} s, {whole.peak_mb:.0f} MB",
            f"{whole.wall_s / tenth.wall_s:.1f} times its time",
        )
        done = stepmine(
            "check",
            self.run,
            "--split",
            "--reference",
            self.data / "suturing/reference.yaml",
            "--out",
            self.run.with_name("report"),
        )
        cases = len(pd.read_csv(self.run.with_name("report") / "cases.csv"))
        row(
            "`check --split` of it, 390 cases",
            "",
            f"{done.wall_s:.0f} s, {done.peak_mb:.0f} MB, {cases} cases",
            "",
        )

    def paper_preprocessing(self) -> None:
        model, video = self.work / "paper/model", self.videos / SOURCE
        if not model.exists():  # only its settings matter here
            (self.work / "paper.yaml").write_text("train: {engine: paper, paper: {updates: 1}}")
            stepmine(
                "train",
                video,
                "--labels",
                self.data / "suturing/labels.csv",
                "--out",
                model,
                "--params",
                self.work / "paper.yaml",
            )
        shutil.rmtree(self.run.parent, ignore_errors=True)
        plain = python("-c", PLAIN_PREPROCESSING, video).wall_s
        ours = stepmine("preprocess", video, "--model", model, "--out", self.run).wall_s
        row(
            "The paper's preprocessing, 74 s at 640x480",
            f"plain calls {plain:.1f} s",
            f"{ours:.1f} s",
            f"{plain / ours:.0f} times",
        )

    def start_and_dvc(self) -> None:
        took = min(stepmine("--help").wall_s for _ in range(3))
        row("`stepmine --help`", "", f"{took:.2f} s", "")
        project = self.work / "project"
        shutil.rmtree(project, ignore_errors=True)
        stepmine("init", project)
        (project / "params.yaml").write_text(
            (project / "params.yaml").read_text().replace("steps: null", "steps: 30")
        )
        labels = pd.read_csv(self.data / "suturing/labels.csv").query("video.str.startswith('D')")
        labels.to_csv(project / "data/labels.csv", index=False)
        for name in set(labels["video"]):
            shutil.copyfile(self.videos / name, project / "data/train" / name)
        shutil.copyfile(self.data / "suturing/reference.yaml", project / "reference.yaml")
        piece = footage.encode(self.work / "brief-piece.mp4", self.frames[:150], *SMALL)
        for number in range(100):
            footage.join(project / f"data/videos/{number}.mp4", [piece])
        python("-m", "dvc", "repro", cwd=project)
        took = python("-m", "dvc", "repro", cwd=project).wall_s
        row("`dvc repro`, nothing changed", "", f"{took:.1f} s", "")
        footage.join(project / "data/videos/new.mp4", [piece])
        done = python("-m", "dvc", "repro", cwd=project)
        said = next(line for line in done.messages.splitlines() if line.startswith("Recognised"))
        row("`dvc repro`, one video added to 100", "", f"{done.wall_s:.0f} s. {said}", "")

    def checking(self) -> None:
        run = self.work / "suturing-run"
        checking.print_rows(self.data, run if run.exists() else None)

    def waiting(self) -> None:
        waiting.print_rows(self.data, self.work / "waiting")

    def release(self) -> None:
        release.print_rows(self.data, self.work / "against-release")

    def interfaces(self) -> None:
        if not (demo := self.work / "demo").exists():
            stepmine("demo", demo)
        api.print_rows(demo)
        for size in (20, 2_000):
            airflow_overhead.print_rows(demo, size, stations=20)


PARTS = (
    "full_hd",
    "stations",
    "suturing",
    "long_and_idle",
    "paper_preprocessing",
    "checking",
    "waiting",
    "release",
    "interfaces",
    "start_and_dvc",
    "eight_hours",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--minutes", type=int, default=10, choices=(5, 10), help="Of each 1080p video.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (given.work or Path(temporary)).absolute()
        model = given.model or work / "model"
        header()
        if not model.exists():
            others = [
                video for video in (given.data / "suturing/videos").iterdir() if video.name[0] != SOURCE[0]
            ]
            done = stepmine(
                "train", *sorted(others), "--labels", given.data / "suturing/labels.csv", "--out", model
            )
            row(f"`train`, {len(others)} suturing videos", "", f"{done.wall_s:.0f} s", "")
        benchmarks = Benchmarks(given.data.absolute(), work, model, given.minutes)
        for part in given.only:
            getattr(benchmarks, part)()
