"""Finds where a video has no new pictures: a gap in its time, one picture repeated, or too low a rate.

A still picture that goes on from where it was is a pause. One that ends in a jump hides something.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import cv2
import numpy as np

from stepmine_ml.engines.segments import runs
from stepmine_ml.light.change import Change, ChangeSignal
from stepmine_ml.light.estimation import CELLS, magnitude

_CLOCK_CELLS, _JUMP_CELLS = 6, 20
"""So many cells may change for a clock drawn on the picture; so many must, for a jump."""
_GRAIN = 0.15
"""A sensor's noise changes a pixel by more grey levels than this, on average. A repeat does not."""
_LEAST_S, _LEAST_AFTER_REST_S = 0.9, 1.9
"""The shortest still that counts: begun in mid-movement or by a gap in time, and begun at rest."""
_NEARBY_S, _NEARBY_SAMPLES = 0.45, 2.25
"""The frames beside a still are those within the longer of these."""
LEAST_RATE = 0.7
"""New pictures, as a share of those looked at."""
_SLOWEST_S = 3.0
_LEAST_STUTTERS, _LEAST_REPEATS = 3, 7

UnseenKind = Literal["missing", "frozen", "maybe_frozen", "frozen_ending", "few_pictures", "poor_light"]


@dataclass(frozen=True)
class Unseen:
    """A stretch without new pictures, with too few, or with pictures that show nothing.

    One that is `maybe_frozen` ends in a change that could be a jump, or the next frame of a quick movement.
    """

    kind: UnseenKind
    start_s: float
    end_s: float
    pictures_per_s: float = 0.0


Look = Callable[[float, float], list[tuple[float, np.ndarray]]]
"""Gives the time and the cells of every frame that is on show between two times."""


def find_freezes(signal: ChangeSignal, fps: float, look: Look | None) -> Iterator[Unseen | None]:
    """The stretches of a whole video, with None after each still that turned out to be a pause.

    Without a second `look`, a pause that ends abruptly cannot be told from a jump, and counts as one.
    """
    moved, grain, times_s = np.array(signal.moved), np.array(signal.grain), signal.times_s
    # Samples `first` to `last` show the picture that came with sample `first - 1`.
    holds = [(a, b - 1) for a, b, still in runs((moved <= _CLOCK_CELLS).astype(int)).tolist() if still]
    slow = list(_stutters(holds, moved, grain, fps))
    yield from slow
    for first, last in holds:
        start_s, end_s = max(0, first - 1) / fps, (last + 1) / fps
        if end_s - start_s < _LEAST_S or any(s.start_s <= start_s and end_s <= s.end_s for s in slow):
            continue
        is_repeated, is_long = _is_repeated(grain[first : last + 1]), end_s - start_s >= _LEAST_AFTER_REST_S
        is_abrupt = first > 1 and moved[first - 2] > _CLOCK_CELLS and moved[first - 1] >= _JUMP_CELLS
        if last + 1 == len(moved):
            if is_repeated and is_abrupt and is_long:
                yield Unseen("frozen_ending", start_s, end_s)
            continue
        is_gap = times_s[last + 1] - times_s[last] > _LEAST_S + 1 / fps
        if is_gap or (is_repeated and (is_abrupt or is_long) and moved[last + 1] >= _JUMP_CELLS):
            jump = _Ending(look, start_s, end_s, fps, is_gap, signal.noise) if look else None
            start_s = times_s[last] if is_gap else start_s
            if jump is None or jump.cells_beyond(times=2, reach=4) >= 2 * _JUMP_CELLS:
                yield Unseen("missing" if is_gap else "frozen", start_s, end_s)
            else:
                is_doubtful = jump.cells_beyond(times=1, reach=1) >= _JUMP_CELLS
                yield Unseen("maybe_frozen", start_s, end_s) if is_doubtful else None


def _stutters(
    holds: list[tuple[int, int]], moved: np.ndarray, grain: np.ndarray, fps: float
) -> Iterator[Unseen]:
    """Where the picture changes, is repeated, and changes again, over and over."""
    chains: list[list[tuple[int, int]]] = []
    for first, last in holds:
        if first == 0 or last + 1 == len(grain) or last - first >= _SLOWEST_S * fps:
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
        spacings = np.diff(np.flatnonzero(moved[first : stop + 1] > _CLOCK_CELLS))
        share = 1 / spacings[spacings <= np.median(spacings) + 1].mean()
        if share < LEAST_RATE:
            yield Unseen("few_pictures", first / fps, stop / fps, float(share * fps))


def _is_repeated(grain: np.ndarray) -> bool:
    known = grain[~np.isnan(grain)]
    return len(known) > 0 and bool(np.median(known) < _GRAIN)


class _Ending:
    """The change that ends a still, beside those from frame to frame before and after the still.

    A movement that only paused goes on in the same places, and changes them by about as much.
    """

    def __init__(
        self, look: Look, start_s: float, end_s: float, fps: float, is_gap: bool, noise: float
    ) -> None:
        period_s, nearby_s = 1 / fps, max(_NEARBY_S, _NEARBY_SAMPLES / fps)
        opening, closing = (
            look(start_s - period_s - nearby_s, start_s),
            look(end_s - period_s, end_s + nearby_s),
        )
        entering, before = _greatest(opening, start_s - period_s, start_s, noise)
        leaving, after = _greatest(closing, end_s - period_s, end_s, noise)
        # AVI puts a gap a frame or two after its place, and a recorder may fill a freeze with one colour.
        if is_gap or any(2 * change.moved(noise) > CELLS[0] * CELLS[1] for change in entering):
            leaving += entering
        else:
            before += entering
        nothing = np.zeros(CELLS[::-1], np.float32)
        self._nearby = np.max([nothing, *map(_spread, before + after)], axis=0)
        self._jump = np.max([nothing, *(_spread(one) - one.threshold(noise) for one in leaving)], axis=0)

    def cells_beyond(self, times: float, reach: int) -> int:
        """The cells that change so many times as much as any within `reach` of them does nearby."""
        usual = cv2.dilate(self._nearby, np.ones((2 * reach + 1,) * 2, np.uint8))
        return int(np.count_nonzero(self._jump > times * usual))


def _greatest(
    frames: list[tuple[float, np.ndarray]], from_s: float, to_s: float, noise: float
) -> tuple[list[Change], list[Change]]:
    """The greatest change to a frame between two times, if there is one, and all the other changes."""
    changes = {time_s: Change.between(a, b) for (_, a), (time_s, b) in pairwise(frames)}
    between = [time_s for time_s in changes if from_s < time_s <= to_s + 0.002]
    greatest = sorted(between, key=lambda time_s: changes[time_s].moved(noise))[-1:]
    return [changes.pop(time_s) for time_s in greatest], list(changes.values())


def _spread(change: Change) -> np.ndarray:
    """A blurred change grows with the distance that a thing has moved."""
    return magnitude(cv2.GaussianBlur(change.unexplained, (0, 0), 1.5))
