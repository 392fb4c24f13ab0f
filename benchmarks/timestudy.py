"""Time studies on people who were not tuned on: cycles and step times against the labels, and their cost.

python -m benchmarks.timestudy DATA WORK [cycles] [steps] [shift]
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.commands import stepmine
from benchmarks.footage import encode, frames_of, join
from benchmarks.procedures import Procedure, procedure
from benchmarks.splicing import Stretch, splice
from benchmarks.table import row

LEFT_OUT = list("FGHI")
ENOUGH_EXAMPLES, SHIFT_S = 20, 8 * 3600


def true_seconds(rows: pd.DataFrame, stitches: bool) -> list[float]:
    """A cycle is a whole video, or a stitch: from one handing over of the needle to the next."""
    seconds = []
    for _, own in rows.groupby("video"):
        ends = own.loc[own["activity"] == "Transfer needle", "end_s"].tolist() if stitches else []
        seconds += np.diff(sorted({own["start_s"].min(), *ends, own["end_s"].max()})).tolist()
    return seconds


def footage(data: Path, work: Path) -> Iterator[tuple[str, Procedure, Sequence[str]]]:
    suturing, hands, gestures = (procedure(name, data, work) for name in ("suturing", "hands", "gestures"))
    for person in LEFT_OUT:
        yield f"Suturing, {person}", suturing, [person]
    yield "Suturing, F to I", suturing, LEFT_OUT
    yield "Hands, washes 6 to 10", hands, [f"wash{number:02}" for number in range(6, 11)]
    yield "Gestures, people 11 to 20", gestures, gestures.groups["People 11 to 20"]


def cycles(data: Path, work: Path) -> None:
    row("Joined into one video", "By the labels", "With `--about`", "Without")
    row(*["---"] * 4)
    for name, of, people in footage(data, work):
        rows = of.rows().loc[lambda rows, people=people: rows["person"].isin(people)]
        stretches = [Stretch(str(of.videos / video), 0, None) for video in rows["video"].unique()]
        video, truth = splice(work / f"{name}.mp4", stretches), true_seconds(rows, of.name == "suturing")
        found = [truth]
        for options in (("--about", f"{5 * round(np.median(truth) / 5)}s"), ()):
            stepmine("cycles", video, "--out", work / "cycles", *options)
            found.append(pd.read_csv(work / "cycles/cycles.csv")["cycle_s"].tolist())
        row(name, *(f"{len(own)} of {np.median(own):.1f} s" if own else "no cycle" for own in found))


def suturing_model(data: Path, work: Path) -> tuple[Procedure, Path, list[Path]]:
    """The procedure, a model of its other people, and the videos of those who are left out."""
    of, model = procedure("suturing", data, work), work / "suturing-model"
    videos = of.rows().drop_duplicates("video")
    judged, taught = (
        [of.videos / name for name in videos.loc[videos["person"].isin(LEFT_OUT) == is_out, "video"]]
        for is_out in (True, False)
    )
    if not (model / "card.json").exists():
        stepmine("train", *taught, "--labels", of.labels, "--out", model)
    return of, model, judged


def steps(data: Path, work: Path) -> None:
    of, model, videos = suturing_model(data, work)
    stepmine("recognize", *videos, "--model", model, "--out", work / "run")
    stepmine("study", work / "run", "--reference", of.reference, "--out", work / "study")
    rows = of.rows().loc[lambda rows: rows["person"].isin(LEFT_OUT)]
    truth = (rows["end_s"] - rows["start_s"]).groupby(rows["activity"]).agg(["count", "median"])
    found = pd.read_csv(work / "study/step-times.csv").set_index("activity")
    row("Step", "By the labels", "By `study`", "Difference")
    row(*["---"] * 4)
    for name, count, median_s in truth[truth["count"] >= ENOUGH_EXAMPLES].itertuples():
        own_count, own_s = found.loc[name, ["count", "median_s"]]
        row(
            name,
            f"{count} of {median_s:.1f} s",
            f"{own_count} of {own_s:.1f} s",
            f"{own_s / median_s - 1:+.0%}",
        )


def shift(data: Path, work: Path) -> None:
    of, model, videos = suturing_model(data, work)
    videos = videos[::4]
    pieces = [encode(work / f"{one.stem}.mp4", frames_of(one), (640, 480), 500_000, 0) for one in videos]
    seconds = of.rows().groupby("video")["end_s"].max()[[one.name for one in videos]].sum()
    video = join(work / "shift.mp4", pieces * round(SHIFT_S / seconds))
    baseline = stepmine("recognize", video, "--model", model, "--out", work / "shift-run")
    done = stepmine("cycles", video, "--out", work / "shift-cycles")
    figures = (f"{one.wall_s:.0f} s, {one.peak_mb:.0f} MB" for one in (baseline, done))
    row("`recognize` and `cycles`, 8 hours", *figures, f"{done.wall_s / baseline.wall_s:.2f} of its time")
    print(done.output)


if __name__ == "__main__":
    data, work = (Path(folder).absolute() for folder in sys.argv[1:3])
    for part in (cycles, steps, shift):
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            part(data, work)
