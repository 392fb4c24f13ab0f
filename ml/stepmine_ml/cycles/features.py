"""What the search for cycles sees of a video: a few hundred bytes a frame, and where the work pauses."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from stepmine_ml.engines.fast.preparation import CHANGE, EDGES, FLOW
from stepmine_ml.engines.interface import Arrays
from stepmine_ml.engines.segments import runs

_GROUPS = (("scene", FLOW), ("scene", CHANGE), ("close", FLOW), ("close", EDGES))
"""The whole scene's edges are left out, as they tell who works more than what is done."""
_WIDTHS = (192, 96, 144, 144)
_COMPONENTS, _MOST_FITTED, _ROWS_AT_ONCE = 40, 10_000, 10_000
_AT_REST = 0.1
"""A frame is at rest below this share of the movement that one working frame in twenty reaches."""
_SHORTEST_PAUSE_S, _BUSIEST_CELLS = 3.0, 6


def pooled(chunks: Iterable[Arrays]) -> np.ndarray:
    """A row of bytes for each frame of the default engine's arrays, with cells of twice the size."""

    def halved(cells: np.ndarray) -> np.ndarray:
        pairs = cells[:, ::2].astype(np.uint16) + cells[:, 1::2]
        return ((pairs[:, :, ::2] + pairs[:, :, 1::2] + 2) // 4).astype(np.uint8).reshape(len(cells), -1)

    rows = ([halved(chunk[view][..., own.start : own.stop]) for view, own in _GROUPS] for chunk in chunks)
    return np.concatenate([np.hstack(parts) for parts in rows])


class Working(NamedTuple):
    """The frames of some recordings in which work is done, end to end."""

    features: np.ndarray
    recording: np.ndarray
    frame: np.ndarray
    """For each row, the number of its recording, and its own number there."""

    @classmethod
    def of(cls, recordings: Sequence[np.ndarray], fps: float) -> "Working":
        movements = [_movement(rows, fps) for rows in recordings]
        moving = np.concatenate(movements)
        least = _AT_REST * np.quantile(moving[moving > 1], 0.95) if (moving > 1).any() else np.inf
        kept = []
        for movement in movements:
            is_kept = np.ones(len(movement), bool)
            for first, stop, is_moving in runs((movement > least).astype(int)):
                is_at_an_end = first == 0 or stop == len(movement)
                is_kept[first:stop] = is_moving or not (
                    is_at_an_end or stop - first >= _SHORTEST_PAUSE_S * fps
                )
            kept.append(np.flatnonzero(is_kept))
        return cls(
            np.concatenate([rows[own] for rows, own in zip(recordings, kept, strict=True)]),
            np.repeat(np.arange(len(kept)), [len(own) for own in kept]),
            np.concatenate(kept),
        )

    def paused(self) -> np.ndarray:
        """Before each row, the frames that were left out. They are endless where a recording starts."""
        return np.where(np.diff(self.recording, prepend=-1), np.inf, np.diff(self.frame, prepend=0) - 1)


def _movement(rows: np.ndarray, fps: float) -> np.ndarray:
    cells = rows[:, : _WIDTHS[0]].reshape(len(rows), -1, len(FLOW)).sum(axis=2, dtype=np.uint16)
    return uniform_filter1d(np.sort(cells)[:, -_BUSIEST_CELLS:].mean(axis=1), max(1, round(fps)))


def embedded(features: np.ndarray, period: float, frames_a_row: float) -> np.ndarray:
    """The principal components of what changes within a `period`, with a row for every so many frames."""

    def within_period(values: np.ndarray) -> np.ndarray:
        return values - uniform_filter1d(values, round(2 * period / frames_a_row), axis=0)

    def rows(first: int, stop: int) -> np.ndarray:
        edges = (np.arange(first, stop + 1) * frames_a_row).astype(int)
        sums = np.add.reduceat(features[edges[0] : edges[-1]], edges[:-1] - edges[0], dtype=np.float32)
        return uniform_filter1d(sums / np.diff(edges).astype(np.float32)[:, None], 3, axis=0)

    count = int(len(features) / frames_a_row)
    sample = np.concatenate([within_period(rows(*part)) for part in spread_over(count, _MOST_FITTED)])
    spreads = np.sqrt(np.add.reduceat(sample.var(axis=0), np.cumsum([0, *_WIDTHS[:-1]])) + 1e-6)
    sample /= (scale := np.repeat(spreads, _WIDTHS))
    variances, axes = (one[..., ::-1][..., :_COMPONENTS] for one in np.linalg.eigh(sample.T @ sample))
    # Half whitened, so that the strongest components lead and do not drown the others.
    basis = (axes / scale[:, None] / (variances.clip(0) + 1e-3 * variances[0] + 1e-9) ** 0.25).astype(
        np.float32
    )
    parts = (rows(first, min(first + _ROWS_AT_ONCE, count)) for first in range(0, count, _ROWS_AT_ONCE))
    found = within_period(np.concatenate([part @ basis for part in parts]))
    return found / (found.std() + 1e-9)


def spread_over(count: int, most: int, stretches: int = 5) -> list[tuple[int, int]]:
    """All of so many rows, or `most` of them in a few stretches.

    >>> spread_over(8, 10), spread_over(100, 10, 2)
    ([(0, 8)], [(0, 5), (95, 100)])
    """
    if count <= most:
        return [(0, count)]
    length = most // stretches
    return [
        (first, first + length) for first in np.linspace(0, count - length, stretches).astype(int).tolist()
    ]
