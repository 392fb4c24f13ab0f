"""How well pieces of a video pass for each step, by their phases.

Each phase counts once, however long it lasts: a network's frames are far from independent, so their number
says little. But a step that was never done has no piece in which all its phases show in turn.
"""

import numpy as np

from stepmine_conformance.evidence.tuning import Tuning


def phase_scores(phases: np.ndarray, firsts: np.ndarray, stops: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Nats, by piece and class. `phases` is frames x classes x phases, and each is due in an equal part."""
    count = len(tuning.phase_weights)
    scores = np.zeros((*firsts.shape, phases.shape[1]), np.float32)
    for phase, weight in enumerate(tuning.phase_weights):
        first, stop = (firsts + (stops - firsts) * edge // count for edge in (phase, phase + 1))
        stop = np.maximum(stop, first + 1)
        mean = sums(phases[:, :, phase], first, stop) / (stop - first)[..., None].astype(np.float32)
        scores += weight * np.log(mean + tuning.floor)
    return scores


def sums(per_frame: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Of frames x classes, by piece and class."""
    total = np.vstack([np.zeros(per_frame.shape[1]), np.cumsum(per_frame, axis=0, dtype=float)])
    return (total.take(stops, axis=0) - total.take(firsts, axis=0)).astype(np.float32)
