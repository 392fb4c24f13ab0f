"""Plans the edits that are planted in conforming videos: faults, and harmless ones."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.disturbances import DISTURBANCES
from benchmarks.procedures import Procedure
from benchmarks.splicing import FPS, Stretch
from stepmine_conformance.automaton import automaton_of
from stepmine_conformance.reference.read import read_reference

FAULTS = ("skip", "swap", "repeat", "redo", "other task")
HARMLESS = ("none", "other video", "wait", "slow")
WAIT_S, OTHER_TASK_S, SLOWER = 6, 10, 1.6
BRIEF_S = 2, 3


@dataclass(frozen=True)
class Edit:
    """A case to judge. Its kind is "real" for an unedited video that deviates by its labels."""

    name: str
    video: str
    person: str
    kind: str
    steps: tuple[str, ...]
    stretches: tuple[Stretch, ...]


def _steps(procedure: Procedure, people: Sequence[str] | None = None) -> pd.DataFrame:
    rows = procedure.rows()
    rows = rows.assign(
        path=[str(procedure.videos / video) for video in rows["video"]],
        first=(rows["start_s"] * FPS).round().astype(int),
        stop=(rows["end_s"] * FPS).round().astype(int),
    )
    return rows[rows["person"].isin(people)] if people else rows


def plan_edits(procedure: Procedure, people: Sequence[str], other: Procedure, rounds: int) -> Iterator[Edit]:
    """Each round plants two skips and one edit of every other kind, at random steps, in each video.

    Each video is also disturbed in each way once, from a moment in its middle half.
    """
    labels, foreign = _steps(procedure, people), _steps(other).groupby("path")["stop"].max()
    for video, rows in labels.groupby("video"):
        yield from _edits_of(procedure, video, rows, labels, foreign, rounds)


def habit_edits(procedure: Procedure, people: Sequence[str]) -> Iterator[Edit]:
    """These people's videos without any instance of one step: the briefest of those that every video has."""
    labels = _steps(procedure)
    by_step = labels.assign(frames=labels["stop"] - labels["first"]).groupby("activity")
    everywhere = by_step["video"].nunique() == labels["video"].nunique()
    step = by_step["frames"].median()[everywhere].idxmin()
    for video, rows in labels[labels["person"].isin(people)].groupby("video"):
        edges = [0, *rows.loc[rows["activity"] == step, ["first", "stop"]].to_numpy().ravel().tolist(), None]
        stretches = tuple(
            Stretch(rows["path"].iloc[0], *pair) for pair in zip(edges[::2], edges[1::2], strict=True)
        )
        yield Edit(
            f"{video.rpartition('.')[0]}-habit", video, rows["person"].iloc[0], "habit", (step,), stretches
        )


def counting_edits(procedure: Procedure, people: Sequence[str]) -> Iterator[Edit]:
    """A step of 2 to 3 s is done two to five times in a row, as screws are, each time at another pace.

    The repetitions are that person's other brief instances of the step, as far as there are any.
    """
    labels = _steps(procedure, people)
    brief = labels[((labels["stop"] - labels["first"]) / FPS).between(*BRIEF_S)]
    for video, rows in brief.groupby("video"):
        random = np.random.default_rng(zlib.crc32(f"{video} count".encode()))
        for count in random.permutation(range(2, 6))[:2].tolist():
            row = rows.iloc[random.integers(len(rows))]
            alike = brief[(brief["person"] == row["person"]) & (brief["activity"] == row["activity"])]
            drawn = alike.iloc[np.resize(random.permutation(len(alike)), count)]
            middle = [
                Stretch(one.path, one.first, one.stop, float(np.exp(random.uniform(-0.15, 0.15))))
                for one in drawn.itertuples()
            ]
            stretches = (
                Stretch(row["path"], 0, row["first"]),
                *middle,
                Stretch(row["path"], row["stop"], None),
            )
            name = f"{video.rpartition('.')[0]}-count-{count}"
            yield Edit(name, video, row["person"], "count", (row["activity"],) * count, stretches)


def _edits_of(
    procedure: Procedure,
    video: str,
    rows: pd.DataFrame,
    labels: pd.DataFrame,
    foreign: pd.Series,
    rounds: int,
) -> Iterator[Edit]:
    trace, path, person = rows["activity"].tolist(), rows["path"].iloc[0], rows["person"].iloc[0]
    spans, accepts = (
        rows[["first", "stop"]].to_numpy().tolist(),
        automaton_of(read_reference(procedure.reference_of(video))).accepts,
    )
    stem = video.rpartition(".")[0]
    yield Edit(stem, video, person, "none" if accepts(trace) else "real", (), (Stretch(path, 0, None),))
    if not accepts(trace):
        return

    def own(n: int, speed: float = 1.0) -> Stretch:
        return Stretch(path, *spans[n], speed)

    def waiting(n: int) -> list[Stretch]:
        """A step's first frame may be the last before a cut, and a held picture that jumps is a freeze."""
        first, held, stop = spans[n][0], spans[n][0] + 1, spans[n][1]
        pause = Stretch(path, held, held + WAIT_S * FPS, 0)
        return [Stretch(path, first, held), pause, Stretch(path, held, stop)]

    kin = labels[
        (labels["video"] != video) & (labels["video"].str[: procedure.kin] == video[: procedure.kin])
    ]
    every = range(len(trace))
    places = {
        "skip": [n for n in every if not accepts(trace[:n] + trace[n + 1 :])],
        "swap": [n for n in every[:-1] if not accepts([*trace[:n], trace[n + 1], trace[n], *trace[n + 2 :]])],
        "repeat": [n for n in every if not accepts(trace[: n + 1] + trace[n:])],
        "other video": [n for n in every if trace[n] in set(kin["activity"])],
        "wait": every[1:],
    }
    for kind in DISTURBANCES:
        first = zlib.crc32(f"{video} {kind}".encode()) % (spans[-1][1] // 2) + spans[-1][1] // 4
        stretches = (Stretch(path, 0, first), Stretch(path, first, None, disturbance=kind))
        yield Edit(f"{stem}-{kind}", video, person, kind, (), stretches)
    for kind in (*FAULTS, *HARMLESS[1:]):
        random = np.random.default_rng(zlib.crc32(f"{video} {kind}".encode()))
        for n in random.permutation(places.get(kind, every))[: rounds * (1 + (kind == "skip"))].tolist():
            (first, stop), steps = spans[n], trace[n : n + 1 + (kind == "swap")]
            if kind == "swap":
                middle, stop = [own(n + 1), own(n)], spans[n + 1][1]
            elif kind == "other video":
                row = kin[kin["activity"] == trace[n]].sample(random_state=n).iloc[0]
                middle = [Stretch(row["path"], row["first"], row["stop"])]
            elif kind == "other task":
                source = foreign.index[zlib.crc32(person.encode()) % len(foreign)]
                start = int(random.integers(foreign[source] // 4, foreign[source] // 2))
                middle = [Stretch(source, start, start + OTHER_TASK_S * FPS), own(n)]
            else:
                middle = {
                    "skip": [],
                    "repeat": [own(n), own(n)],
                    "redo": [own(n), own(n, -1), own(n)],
                    "wait": waiting(n),
                    "slow": [own(n, 1 / SLOWER)],
                }[kind]
            stretches = (Stretch(path, 0, first), *middle, Stretch(path, stop, None))
            yield Edit(f"{stem}-{kind.replace(' ', '-')}-{n}", video, person, kind, tuple(steps), stretches)
