"""Training, recognition and the demo, each as a whole process beside the last release's in the same run.

python -m benchmarks.release DATA_FOLDER WORK_FOLDER

Run it in a clone, as the release is taken from git. Each version recognises with the model that it trained.
"""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.commands import released, stepmine
from benchmarks.table import header, row

TAUGHT = "BCDE"
"""The people whose videos train. Those of the others are recognised."""


def print_rows(data: Path, work: Path) -> None:
    versions = {"released": released(work / "release"), "current": stepmine}
    videos, labels = sorted((data / "suturing/videos").iterdir()), data / "suturing/labels.csv"
    taught = [video for video in videos if video.name[0] in TAUGHT]
    others = [video for video in videos if video not in taught]

    def compare(what: str, arguments: Callable[[Path], tuple[object, ...]]) -> None:
        theirs, ours = (run(*arguments(work / name)).wall_s for name, run in versions.items())
        row(what, f"0.2.0 {theirs:.1f} s", f"{ours:.1f} s", f"{ours / theirs:.2f} of its time")

    for name in versions:
        shutil.rmtree(work / name, ignore_errors=True)
    compare(
        f"`train`, {len(taught)} suturing videos",
        lambda own: ("train", *taught, "--labels", labels, "--out", own / "trained/model"),
    )
    compare(
        f"`recognize`, {len(others)} others at 640x480",
        lambda own: ("recognize", *others, "--model", own / "trained/model", "--out", own / "judged/run"),
    )
    compare("`stepmine demo`", lambda own: ("demo", own / "demo"))


if __name__ == "__main__":
    header()
    print_rows(*(Path(argument).absolute() for argument in sys.argv[1:3]))
