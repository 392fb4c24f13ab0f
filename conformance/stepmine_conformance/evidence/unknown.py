"""Finds work that no label names, such as another task or a step being undone."""

from collections.abc import Iterator

import numpy as np

from stepmine_conformance.evidence.frames import IDLE, Frames
from stepmine_conformance.evidence.profile import Profile

_PRIOR_NATS = -6.0
_MOST_EXCESS = 2.0
"""However strange a moment is, it takes seconds of such to make a piece of work."""


def unknown_nats(frames: Frames, profile: Profile) -> np.ndarray:
    """Frames x signs: the weight of the strangest stretch that ends with each frame."""
    if frames.strangeness is None or profile.strangeness is None:
        return np.zeros((len(frames), 0))
    usual, high = profile.strangeness
    working = frames.probabilities[:, IDLE] < 0.5
    # A worker or a light that is strange throughout is no fault, and neither is any kind of waiting.
    own = np.median(frames.strangeness[working], axis=0) if working.any() else usual
    strange_from = np.maximum(high + (own - usual).clip(0), 0)
    excess = (frames.strangeness - strange_from) / (high - usual + 1e-3)
    excess = np.where(working[:, None], excess.clip(-_MOST_EXCESS, _MOST_EXCESS), -_MOST_EXCESS)
    total = np.cumsum(np.pad(excess, ((1, 0), (0, 0))), axis=0, dtype=float)
    gained = (total - np.minimum.accumulate(total))[1:]
    return gained * profile.tuning.unknown_weight / profile.typical_frames + _PRIOR_NATS


def unknown_stretches(frames: Frames, profile: Profile) -> Iterator[tuple[int, int, int]]:
    """Each stretch over which a sign adds up: the sign, the first frame, and the frame after the last."""
    for sign, nats in enumerate(unknown_nats(frames, profile).T):
        edges = np.flatnonzero(np.diff(nats > _PRIOR_NATS, prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2).tolist():
            yield sign, first, first + int(nats[first:stop].argmax()) + 1
