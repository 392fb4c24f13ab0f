"""Finds work that no label names, such as another task or a step being undone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stepmine_conformance.evidence.cells import SIGNS
from stepmine_conformance.evidence.frames import Frames
from stepmine_conformance.evidence.grammar import Grammar
from stepmine_conformance.evidence.lattice import lattice_of
from stepmine_conformance.evidence.paths import fitting_nats
from stepmine_conformance.evidence.profile import Profile

_PRIOR_NATS = -6.0
_MOST_EXCESS = 2.0
"""However strange a moment is, it takes seconds of such to make a piece of work."""
_FRINGE = 0.25
"""A stretch loses the ends that are less strange than this share of its strangest frame."""
_WEAK_NATS, _MOST_WEIGHED = -3.0, 8
"""Each stretch takes a pass over the whole case. Only the strongest get one, and the rest count as weak."""


class Strange(NamedTuple):
    """A stretch of frames over which one sign adds up."""

    nats: float
    sign: int
    first: int
    stop: int


def unknown_nats(frames: Frames, whole_nats: float, grammar: Grammar, profile: Profile) -> np.ndarray:
    """Frames x signs: the weight of the stretch that ends with each frame.

    `whole_nats` are the `fitting_nats` of all the frames.

    Unknown work interrupts the procedure. The worse the case fits the reference without a stretch, the surer
    it is that the work went on there, and that a bystander, a thing put down or a bump is what was strange.
    """
    gains, tuning = _gains(frames, profile), profile.tuning
    weighed = np.full(gains.shape, -np.inf)
    for rank, (nats, sign, first, stop) in enumerate(sorted(_stretches(gains), reverse=True)):
        if nats > _WEAK_NATS and rank < _MOST_WEIGHED:
            rest = frames[np.r_[:first, stop : len(frames)]]
            without = fitting_nats(lattice_of(rest, profile), grammar) if len(rest) else -np.inf
            needed = tuning.needed_weight * max(0, whole_nats - without)
            weighed[stop - 1, sign] = nats - needed
        else:
            weighed[stop - 1, sign] = min(nats, _WEAK_NATS)
    return weighed


def unknown_stretches(frames: Frames, profile: Profile) -> Iterator[Strange]:
    return _stretches(_gains(frames, profile))


def _gains(frames: Frames, profile: Profile) -> np.ndarray:
    """Frames x signs: the nats that each frame adds to a stretch."""
    if (of_work := frames.strangeness_of_work()) is None or profile.strangeness is None:
        return np.zeros((len(frames), len(SIGNS)))
    usual, high = profile.strangeness
    working = frames.in_steps()
    least = np.where(working[:, None], profile.tuning.least_strange, 0)
    # A worker or a light that is strange throughout is no fault.
    strange_from = np.maximum(high + (np.median(of_work, axis=0) - usual).clip(0), least)
    excess = (frames.strangeness - strange_from) / (high - usual + 1e-3)
    # Unknown work often passes for idle time, but what is done before or after the case is no part of it.
    inside = np.logical_or.accumulate(working) & np.logical_or.accumulate(working[::-1])[::-1]
    excess = np.where(inside[:, None], excess.clip(-_MOST_EXCESS, _MOST_EXCESS), -_MOST_EXCESS)
    return excess * profile.tuning.unknown_weight / profile.typical_frames


def _stretches(gains: np.ndarray) -> Iterator[Strange]:
    for sign, own in enumerate(gains.T):
        edges = np.flatnonzero(np.diff(_gained(own) > 0, prepend=False, append=False))
        for first, end in edges.reshape(-1, 2).tolist():
            core = _gained(own[first:end] - _FRINGE * own[first:end].max())
            length = int(core.argmax()) + 1
            start, stop = first + int(np.flatnonzero(np.append(0, core[:length]) <= 0)[-1]), first + length
            yield Strange(float(own[start:stop].sum()) + _PRIOR_NATS, sign, start, stop)


def _gained(gains: np.ndarray) -> np.ndarray:
    """The greatest sum of a stretch that ends with each frame, or 0.

    >>> _gained(np.array([-1, 2, -1, 3, -9, 1])).tolist()
    [0.0, 2.0, 1.0, 4.0, 0.0, 1.0]
    """
    total = np.cumsum(np.append(0, gains), dtype=float)
    return (total - np.minimum.accumulate(total))[1:]
