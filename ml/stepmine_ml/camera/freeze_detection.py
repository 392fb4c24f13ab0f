"""Finds where a video has no new pictures: a gap in its time, one picture repeated, or too low a rate.

A still picture that goes on from where it was is a pause. One that ends in a jump hides something.
"""

import math
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import cv2
import numpy as np

from stepmine_ml.engines.segments import runs

_CELLS = (64, 48)
_NOISE = 12
"""Grey levels by which a key frame may change a cell of a picture that is only repeated."""
_CLOCK_CELLS, _JUMP_CELLS = 6, 20
"""So many cells may change for a clock drawn on the picture; so many must, for a jump."""
_GRAIN = 0.15
"""A sensor's noise changes a pixel by more grey levels than this, on average. A repeat does not."""
_LEAST_S, _LEAST_AFTER_REST_S = 0.9, 1.9
"""The shortest still that counts: begun in mid-movement or by a gap in time, and begun at rest."""
_NEARBY_S, _NEARBY_FRAMES = 0.25, 6
"""What counts as nearby: whichever is longer."""
_JUMP_RATIO = 1.5
"""A jump is this many times the greatest change from one frame to the next nearby."""
_TOO_FAST = 1.5
"""Amid more change than this, a jump cannot be told from the next frame."""
LEAST_RATE = 0.7
"""New pictures, as a share of those looked at."""
_SLOWEST_S = 3.0
_LEAST_STUTTERS, _LEAST_REPEATS = 3, 7


@dataclass(frozen=True)
class Unseen:
    """A stretch without new pictures, or with too few."""

    kind: Literal["missing", "frozen", "frozen_ending", "few_pictures"]
    start_s: float
    end_s: float
    pictures_per_s: float = 0.0


Look = Callable[[float, float], list[tuple[float, np.ndarray]]]
"""Gives the time and the `cells` of every frame that is on show between two times."""


def cells(grey: np.ndarray) -> np.ndarray:
    return cv2.resize(grey, _CELLS, interpolation=cv2.INTER_AREA)


class Changes:
    """Is shown the samples of one view in turn, and keeps how each differs from the one before."""

    def __init__(self, fps: float, frame_s: float = 0.0) -> None:
        """`fps` is that of the samples, and `frame_s` the time between the video's own frames."""
        self._fps, self._frame_s = fps, frame_s
        self._last: tuple[np.ndarray, np.ndarray] | None = None
        self.times_s, self.moved, self._grain = array("d"), array("d"), array("d")
        """For each sample: the time of its frame, the cells that changed, and the mean change of a pixel."""

    def add(self, time_s: float, grey: np.ndarray, decoded: bool = True) -> np.ndarray:
        """Gives the sample's `cells`. One that was not `decoded` says nothing of whether it was a repeat."""
        small = cells(grey)
        before, small_before = self._last or (grey, small)
        self._last = grey, small
        self.times_s.append(time_s)
        self.moved.append(int(np.count_nonzero(cv2.absdiff(small, small_before) > _NOISE)))
        self._grain.append(cv2.norm(grey, before, cv2.NORM_L1) / grey.size if decoded else math.nan)
        return small

    def unseen(self, look: Look | None) -> Iterator[Unseen | None]:
        """The stretches, with None after each still that turned out to be a pause.

        Without a second `look`, a pause that ends abruptly cannot be told from a jump, and counts as one.
        """
        moved, grain = np.array(self.moved), np.array(self._grain)
        # Samples `first` to `last` show the picture that came with sample `first - 1`.
        holds = [(a, b - 1) for a, b, still in runs((moved <= _CLOCK_CELLS).astype(int)).tolist() if still]
        slow = list(self._slow(holds, grain))
        yield from slow
        for first, last in holds:
            start_s, end_s = max(0, first - 1) / self._fps, (last + 1) / self._fps
            if end_s - start_s < _LEAST_S or any(s.start_s <= start_s and end_s <= s.end_s for s in slow):
                continue
            is_repeated, is_long = (
                _is_repeated(grain[first : last + 1]),
                end_s - start_s >= _LEAST_AFTER_REST_S,
            )
            is_abrupt = first > 1 and moved[first - 2] > _CLOCK_CELLS and moved[first - 1] >= _JUMP_CELLS
            if last + 1 == len(moved):
                if is_repeated and is_abrupt and is_long:
                    yield Unseen("frozen_ending", start_s, end_s)
            elif self.times_s[last + 1] - self.times_s[last] > _LEAST_S + 1 / self._fps:
                jumps = look is None or self._jumps(look, start_s, end_s, is_gap=True)
                yield Unseen("missing", self.times_s[last], end_s) if jumps else None
            elif is_repeated and (is_abrupt or is_long) and moved[last + 1] >= _JUMP_CELLS:
                jumps = look is None or self._jumps(look, start_s, end_s, is_gap=False)
                yield Unseen("frozen", start_s, end_s) if jumps else None

    def _slow(self, holds: list[tuple[int, int]], grain: np.ndarray) -> Iterator[Unseen]:
        """Where the picture stutters: it changes, is repeated, and changes again, over and over."""
        chains: list[list[tuple[int, int]]] = []
        for first, last in holds:
            if first == 0 or last + 1 == len(grain) or last - first >= _SLOWEST_S * self._fps:
                continue
            if np.median(grain[first : last + 1]) > max(_GRAIN, 0.2 * grain[last + 1]):
                continue
            if not chains or first - chains[-1][-1][1] > 3:
                chains.append([])
            chains[-1].append((first, last))
        for chain in chains:
            if len(chain) < _LEAST_STUTTERS or sum(b - a + 1 for a, b in chain) < _LEAST_REPEATS:
                continue
            first, stop = chain[0][0] - 1, chain[-1][1] + 1
            spacings = np.diff(np.flatnonzero(np.array(self.moved[first : stop + 1]) > _CLOCK_CELLS))
            share = 1 / spacings[spacings <= np.median(spacings) + 1].mean()
            if share < LEAST_RATE:
                yield Unseen("few_pictures", first / self._fps, stop / self._fps, float(share * self._fps))

    def _jumps(self, look: Look, start_s: float, end_s: float, is_gap: bool) -> bool:
        """Whether the change that ends a still is unlike those from one frame to the next around it."""
        period_s = 1 / self._fps
        nearby_s = max(_NEARBY_S, _NEARBY_FRAMES * self._frame_s)
        closing = look(end_s - period_s, end_s + nearby_s)
        leaving, after = _split(closing, end_s - period_s, end_s)
        if not is_gap and not _stands_out(leaving, after):
            return False
        entering, before = _split(look(start_s - period_s - nearby_s, start_s), start_s - period_s, start_s)
        if is_gap:
            if len(closing) > 1 and _change(closing[0][1], closing[1][1])[0] > _TOO_FAST:
                return True
            leaving = np.maximum(leaving, entering)  # AVI puts a gap a frame or two after its place
        return _stands_out(leaving, [*before, *after])


def _stands_out(change: np.ndarray, nearby: list[np.ndarray]) -> bool:
    return math.sqrt(np.prod(change / (np.max([*nearby, np.zeros(2)], axis=0) + 0.03))) > _JUMP_RATIO


def _is_repeated(grain: np.ndarray) -> bool:
    known = grain[~np.isnan(grain)]
    return len(known) > 0 and bool(np.median(known) < _GRAIN)


def _split(
    frames: list[tuple[float, np.ndarray]], from_s: float, to_s: float
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The greatest change to a frame between two times, and all the other changes."""
    changes = {time_s: _change(a, b) for (_, a), (time_s, b) in pairwise(frames)}
    between = [time_s for time_s in changes if from_s < time_s <= to_s + 0.002]
    greatest = changes.pop(max(between, key=lambda time_s: changes[time_s][0])) if between else np.zeros(2)
    return greatest, list(changes.values())


def _change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """In grey levels beyond noise and a change of light: of cells, and blurred, which grows with distance."""
    old, new = before.astype(np.float32) + 1, after.astype(np.float32) + 1
    gain = np.clip(np.median(new / old), 0.25, 4)
    difference = (new - gain * old) / max(gain, 1)
    difference -= np.median(difference)
    blurred = cv2.GaussianBlur(difference, (0, 0), 3)
    return np.array([np.maximum(np.abs(d) - noise, 0).mean() for d, noise in ((difference, 6), (blurred, 1))])
