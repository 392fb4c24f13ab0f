"""Whether steps in a row are counted right, at any pace, by a model that only ever saw three of them.

python -m benchmarks.repeats DATA_FOLDER WORK

One suturing cycle, up to the needle's transfer, is the step "Stitch". People B to E train, with the three
that each of their conforming videos has. People F to I are judged, on two to five, each played at 0.7 to
1.4 times its speed. A fourth and a fifth are the second and third again.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.commands import stepmine
from benchmarks.figures import share
from benchmarks.procedures import procedure
from benchmarks.splicing import FPS, Stretch, splice

CYCLE = ["Position needle", "Push needle through", "Pull suture", "Transfer needle"]
PASSED_OVER = ["Reach for needle", "Move to centre", "Orient needle", "Tighten suture"]


def plain_videos(labels: pd.DataFrame) -> Iterator[tuple[str, str, list[int]]]:
    """Each video of three whole cycles, its person, and the frames at which those start and end."""
    for video, rows in labels.groupby("video"):
        rows = rows[~rows["activity"].isin(PASSED_OVER)]
        if rows["activity"].tolist()[:12] == CYCLE * 3:
            edges_s = [rows["start_s"].iloc[0], *rows["end_s"].iloc[[3, 7, 11]]]
            yield video, rows["person"].iloc[0], [round(edge_s * FPS) for edge_s in edges_s]


def main(data: Path, work: Path) -> None:
    suturing, folder = procedure("suturing", data, work), work / "repeats"
    labels, counts, random = [], {}, np.random.default_rng(0)
    for video, person, edges in plain_videos(suturing.rows()):
        path, name = str(suturing.videos / video), Path(video).stem
        if person in "BCDE":
            splice(folder / f"train/{name}.mp4", [Stretch(path, 0, edges[3])])
            for step, first, stop in zip(["Prepare", *["Stitch"] * 3], [0, *edges], edges, strict=False):
                labels.append((name, step, first / FPS, stop / FPS, person))
            continue
        for count in range(2, 6):
            speeds = np.exp(random.uniform(np.log(0.7), np.log(1.4), count))
            stitches = [
                Stretch(path, *edges[n : n + 2], s) for n, s in zip([0, 1, 2, 1, 2], speeds, strict=False)
            ]
            splice(folder / f"videos/{name}-{count}.mp4", [Stretch(path, 0, edges[0]), *stitches])
            counts[f"{name}-{count}"] = count
    columns = ["video", "activity", "start_s", "end_s", "person"]
    pd.DataFrame(labels, columns=columns).to_csv(folder / "labels.csv", index=False)
    if not (folder / "model/card.json").exists():
        stepmine("train", folder / "train", "--labels", folder / "labels.csv", "--out", folder / "model")
    stepmine("recognize", folder / "videos", "--model", folder / "model", "--out", folder / "run")
    events, truth = pd.read_csv(folder / "run/events.csv"), pd.Series(counts, name="true")
    found = events.query("activity == 'Stitch'").groupby("case_id").size().reindex(truth.index, fill_value=0)
    print(f"The right count: {share(found == truth)}\n\n{pd.crosstab(truth, found.rename('counted'))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
