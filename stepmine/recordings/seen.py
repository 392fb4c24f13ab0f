"""What a recogniser found, in the form in which verdicts weigh it."""

import numpy as np

from stepmine_conformance.evidence.frames import Frames, Labelled
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.model import HeldOut


def frames_of(found: Recognition) -> Frames:
    strangeness = None if found.strangeness is None else found.strangeness.astype(np.float32)
    return Frames(found.probabilities.astype(np.float32), found.progress, strangeness)


def labelled_of(video: HeldOut) -> Labelled:
    return Labelled(video.person, frames_of(video.found), video.segments)
