"""Finds work that no label names, such as another task or a step being undone."""

from collections.abc import Iterator
from functools import cache
from heapq import nlargest

import numpy as np

from stepmine_conformance.evidence.frames import Frames
from stepmine_conformance.evidence.grammar import Grammar
from stepmine_conformance.evidence.lattice import Lattice, lattice_of
from stepmine_conformance.evidence.paths import fitting_nats
from stepmine_conformance.evidence.profile import Profile

_PRIOR_NATS = -6.0
_MOST_EXCESS = 2.0
"""However strange a moment is, it takes seconds of such to make a piece of work."""
_MOST_WEIGHED = 8
"""Each stretch takes a pass over the whole case. Weaker ones than these can make it `unsure` at most."""


def unknown_nats(frames: Frames, lattice: Lattice, grammar: Grammar, profile: Profile) -> np.ndarray:
    """Frames x signs: the weight of the strangest stretch that ends with each frame.

    Unknown work interrupts the procedure. The worse the case fits the reference without a stretch, the surer
    it is that the work went on there, and that a bystander, a thing put down or a bump is what was strange.
    """
    nats, tuning = _strange_nats(frames, profile), profile.tuning
    whole = cache(lambda: fitting_nats(lattice, grammar))
    weighed = nats.clip(max=tuning.even_odds_nats)
    for peak, sign, first, stop, end in nlargest(_MOST_WEIGHED, _rises(nats)):
        if peak > tuning.even_odds_nats:
            rest = frames[np.r_[:first, stop : len(frames)]]
            without = fitting_nats(lattice_of(rest, profile), grammar) if len(rest) else -np.inf
            needed = tuning.needed_weight * max(0, whole() - without)
            weighed[first:end, sign] = (nats[first:end, sign] - needed).clip(_PRIOR_NATS)
    return weighed


def _strange_nats(frames: Frames, profile: Profile) -> np.ndarray:
    if (of_work := frames.strangeness_of_work()) is None or profile.strangeness is None:
        return np.zeros((len(frames), 0))
    usual, high = profile.strangeness
    working = frames.in_steps()
    # A worker or a light that is strange throughout is no fault.
    strange_from = np.maximum(high + (np.median(of_work, axis=0) - usual).clip(0), 0)
    excess = (frames.strangeness - strange_from) / (high - usual + 1e-3)
    # Unknown work often passes for idle time, but what is done before or after the case is no part of it.
    inside = np.logical_or.accumulate(working) & np.logical_or.accumulate(working[::-1])[::-1]
    excess = np.where(inside[:, None], excess.clip(-_MOST_EXCESS, _MOST_EXCESS), -_MOST_EXCESS)
    total = np.cumsum(np.pad(excess, ((1, 0), (0, 0))), axis=0, dtype=float)
    gained = (total - np.minimum.accumulate(total))[1:]
    return gained * profile.tuning.unknown_weight / profile.typical_frames + _PRIOR_NATS


def unknown_stretches(frames: Frames, profile: Profile) -> Iterator[tuple[int, int, int]]:
    """Each stretch over which a sign adds up: the sign, the first frame, and the frame after the last."""
    for _, sign, first, stop, _ in _rises(_strange_nats(frames, profile)):
        yield sign, first, stop


def _rises(nats: np.ndarray) -> Iterator[tuple[float, int, int, int, int]]:
    """Each peak's weight and sign, and the frames at which it starts to rise, is past, and has died away."""
    for sign, own in enumerate(nats.T):
        edges = np.flatnonzero(np.diff(own > _PRIOR_NATS, prepend=False, append=False))
        for first, end in edges.reshape(-1, 2).tolist():
            peak = first + int(own[first:end].argmax())
            yield float(own[peak]), sign, first, peak + 1, end
