"""The evidence for each kind of fault at each moment of a video, before calibration."""

import numpy as np
from scipy.ndimage import convolve1d

from stepmine_conformance.evidence.frames import Frames
from stepmine_conformance.evidence.grammar import KINDS, Grammar
from stepmine_conformance.evidence.lattice import Lattice
from stepmine_conformance.evidence.paths import fault_odds
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.evidence.unknown import unknown_nats


def weights_of(frames: Frames, lattice: Lattice, grammar: Grammar, profile: Profile) -> np.ndarray:
    """Nats, as frames x `KINDS` and then signs of unknown work. A faulty step weighs around its end."""
    odds = np.zeros((len(frames), len(KINDS)))
    odds[lattice.cuts[1:] - 1], whole_nats = fault_odds(lattice, grammar)
    near = convolve1d(odds, np.ones(int(profile.typical_frames / 2) | 1), axis=0, mode="constant")
    return np.hstack([np.log(near + 1e-30), unknown_nats(frames, whole_nats, grammar, profile)])
