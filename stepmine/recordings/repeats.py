"""Tells whether two files that overlap by the clock show the same work.

A recorder with pre-roll repeats the end of a file in the next. A clock that is set back gives the same
overlap, but then the two files show different moments, and cutting one would lose work.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stepmine.recordings.run import Run
from stepmine_ml.engines.interface import Recognition

_SEARCH_S = 1.0
"""Names give whole seconds, so the true overlap may differ from theirs by this much."""
_EDGE_S = 1.0
"""So near a file's edge, a movement is seen only in part."""
_WINDOW_S, _LEAST_AGREEMENT = 2.0, 0.8
"""Throughout a repeat, what was recognised in the two files agrees this well over any stretch this long."""
_BEYOND_CHANCE = 0.1


class Repeat(NamedTuple):
    at_s: float
    """The moment of the earlier file at which the later one starts."""
    is_distinct: bool
    """False where any two moments of the overlap look alike, as in a pause or one long movement."""


Compare = Callable[[str, str, float], Repeat | None]
"""Takes two recordings' names, and the moment of the first at which the clock says that the second starts."""


def comparer(run: Run) -> Compare:
    found = lru_cache(8)(run.recognition)

    def compare(earlier: str, later: str, at_s: float) -> Repeat | None:
        first, second = found(earlier), found(later)
        return repeat_in(first, second, at_s, run.manifest.model.fps) if first and second else None

    return compare


def repeat_in(earlier: Recognition, later: Recognition, at_s: float, fps: float) -> Repeat | None:
    """None if the two show different work."""
    named, reach = round(at_s * fps), round(_SEARCH_S * fps)
    first = max(named - reach, 0)
    ours = _roots(earlier, slice(first, named + reach + len(later.probabilities)))
    theirs = _roots(later, slice(len(ours)))

    def shared(start: int) -> tuple[np.ndarray, np.ndarray]:
        count = min(len(ours) - (start - first), len(theirs))
        edge = min(round(_EDGE_S * fps), count // 4)
        return ours[start - first :][edge : count - edge], theirs[edge : count - edge]

    starts = sorted(range(first, min(named + reach + 1, first + len(ours))), key=lambda at: abs(at - named))
    agreements = {start: np.einsum("ij,ij->i", *shared(start)) for start in starts}
    if not agreements:
        return None
    best = max(starts, key=lambda start: agreements[start].mean())
    window = min(round(_WINDOW_S * fps), len(agreements[best]))
    if np.convolve(agreements[best], np.ones(window) / window, "valid").min() < _LEAST_AGREEMENT:
        return None
    by_chance = np.dot(*(frames.mean(axis=0) for frames in shared(best)))
    is_distinct = bool(agreements[best].mean() - by_chance >= _BEYOND_CHANCE)
    return Repeat(best / fps if is_distinct else at_s, is_distinct)


def _roots(found: Recognition, frames: slice) -> np.ndarray:
    """For each frame, the roots of the probabilities of idle and of each step's phases.

    The product of two such rows is their Bhattacharyya coefficient, which is 1 where they are equal.
    """
    probabilities = found.probabilities[frames].astype(np.float32)
    if found.progress is not None:
        phases = probabilities[:, 1:, None] * found.progress[frames, 1:]
        probabilities = np.hstack(
            [probabilities[:, :1], phases.reshape(len(phases), np.prod(phases.shape[1:]))]
        )
    return np.sqrt(probabilities)
