"""The evidence for each kind of fault at each moment of a video, before calibration."""

import numpy as np
from scipy.ndimage import convolve1d

from stepmine_conformance.evidence.frames import Frames
from stepmine_conformance.evidence.grammar import Grammar
from stepmine_conformance.evidence.lattice import Lattice
from stepmine_conformance.evidence.paths import fault_odds
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.evidence.unknown import unknown_nats

LEAST_NATS = -12.0
"""Weaker evidence is all alike."""
_NATS_PER_LENGTH = 2.0
"""A case that is e times as long as usual has as many more places for a false peak, and loses this much."""


def weights_of(
    frames: Frames, lattice: Lattice, grammar: Grammar, profile: Profile, steps: int
) -> np.ndarray:
    """Nats, as frames x cells, for a case of about so many `steps`. A faulty step weighs around its end."""
    odds = np.zeros((len(frames), grammar.cells))
    odds[lattice.cuts[1:] - 1], whole_nats = fault_odds(lattice, grammar)
    near = convolve1d(odds, np.ones(int(profile.typical_frames / 2) | 1), axis=0, mode="constant")
    nats = np.hstack([np.log(near + 1e-30), unknown_nats(frames, whole_nats, grammar, profile)])
    return (nats - _NATS_PER_LENGTH * np.log(max(1, steps / profile.usual_steps))).clip(LEAST_NATS)
