"""Tells one step from several of its kind in a row, by how often all its phases come in turn."""

from itertools import groupby

import numpy as np

from stepmine_ml.engines.interface import Recognition

_PACES = np.geomspace(1 / 4, 5, 32)
"""The lengths that are tried, as shares of the usual one."""
_FEWEST_FRAMES = 3
_BRIEFEST_FRAMES = 10
"""A stretch that is shorter still owes no less, as a few frames show their phases in turn by chance."""
_FLOOR = 0.05
"""Keeps one phase from vetoing a repetition."""


def repetitions(
    progress: np.ndarray, usual_frames: float, cost: float, sharp_frames: int = 1
) -> list[tuple[int, int]]:
    """The stretches that show all the phases in turn. Frames outside them are fragments, and do not count.

    A stretch must show its phases better than chance would, by `cost` nats each. One that is shorter than
    `sharp_frames` blurs its phases, and owes that much less.

    >>> repetitions(np.eye(3)[[2, 2, 0, 0, 1, 1, 2, 2, 0, 1, 2]], usual_frames=4, cost=0.5)
    [(2, 8), (8, 11)]
    """
    count = len(progress)
    lengths = np.unique(np.rint(usual_frames * _PACES).clip(_FEWEST_FRAMES).astype(int))[::-1]
    gains = _shown(progress, lengths) - cost * (lengths.clip(_BRIEFEST_FRAMES) / sharp_frames).clip(max=1)
    best, chosen = np.zeros(count + 1), {}
    since = 0
    for stop in np.flatnonzero(gains.max(axis=1) > 0).tolist():
        best[since : stop + 1] = best[since]
        totals, since = best[(stop - lengths).clip(0)] + gains[stop], stop
        if totals.max() > best[stop]:
            best[stop], chosen[stop] = totals.max(), stop - int(lengths[totals.argmax()])
    found = [(count, count)]
    for stop, first in reversed(chosen.items()):
        found += [(first, stop)] * (stop <= found[-1][0])
    return found[:0:-1]


def _shown(progress: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """By a stretch's stop and length: the mean log odds of each phase in its own part, against chance."""
    count, phases = progress.shape
    totals = np.vstack([np.zeros(phases), np.cumsum(progress, axis=0, dtype=float)])
    firsts = np.arange(count + 1)[:, None] - lengths
    nats = np.where(firsts < 0, -np.inf, 0)
    for phase, total in enumerate(totals.T):
        low = lengths * phase // phases
        high = np.maximum(lengths * (phase + 1) // phases, low + 1)
        sums = total.take(firsts + high, mode="clip") - total.take(firsts + low, mode="clip")
        nats += np.log(sums * (phases / (high - low)) + _FLOOR) / phases
    return nats


def count_repeats(found: Recognition, usual_frames: np.ndarray, cost: float, sharp_frames: int) -> np.ndarray:
    """The steps found, cut where one starts again, and joined where one only paused."""
    assert found.progress is not None
    counted = []
    for step, group in groupby(found.steps[:, :3].astype(int).tolist(), key=lambda row: row[2]):
        frames = np.concatenate([np.arange(start, end) for start, end, _ in group])
        cuts: list[int] = []
        for first, stop in repetitions(found.progress[frames, step], usual_frames[step], cost, sharp_frames)[
            1:
        ]:
            # It starts after the longest pause near its first frame, if there is one.
            near = np.arange(
                max([first - (stop - first) // 3, *cuts, 0]) + 1, first + (stop - first) // 3 + 1
            )
            gaps = frames[near] - frames[near - 1]
            cuts.append(int(near[gaps.argmax()]) if gaps.max() > 1 else first)
        for once in np.split(frames, cuts):
            counted.append(
                (once[0], once[-1] + 1, step, found.probabilities[once, step].mean(dtype=np.float64))
            )
    return np.array(counted, float).reshape(-1, 4)
