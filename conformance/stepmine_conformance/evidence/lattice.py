"""Every way to cut a video into steps, with the weight of each piece."""

from dataclasses import dataclass

import numpy as np

from stepmine_conformance.evidence.frames import IDLE, Frames
from stepmine_conformance.evidence.pieces import phase_scores, sums
from stepmine_conformance.evidence.profile import Profile, stretches
from stepmine_eventlog.errors import LimitError

CHANGE_PER_CUT = 0.7
CUTS_PER_STEP = 3
MAX_CELLS = 20_000_000
TOO_LONG = "The case is too long to weigh. If the video holds many cases, use --split."


@dataclass(frozen=True)
class Lattice:
    """A video as short slices, and every run of slices as a piece that could be one step."""

    cuts: np.ndarray
    """The frames between the slices, with 0 and the video's end."""
    weights: np.ndarray
    """By a piece's last slice, its class, and its first slice: index -n is a piece of n slices."""


def lattice_of(seen: Frames, profile: Profile) -> Lattice:
    """Weigh each piece by its phases, its length, and the frames in it that show something else."""
    kept, tuning = seen.at_work(), profile.tuning
    working = profile.allowing_for_mistakes(seen[kept])
    probabilities, phases = working.probabilities, working.phases()
    cuts = _cuts(probabilities, phases, profile)
    slices = len(cuts) - 1
    seen_lengths, steps = stretches(probabilities)
    pace = profile.pace(probabilities)
    longest = max(profile.longest_frames * pace, 1.5 * seen_lengths[steps != IDLE].max(initial=0))
    reach = min(slices, int((np.arange(slices + 1) - np.searchsorted(cuts, cuts - longest)).max()) + 1)
    if slices * reach * profile.classes > MAX_CELLS:
        raise LimitError(TOO_LONG)
    firsts = cuts[(np.arange(1, slices + 1)[:, None] + np.arange(-reach, 0)).clip(0)]
    stops = cuts[1:, None]

    top = probabilities.max(axis=1, keepdims=True)
    frames = np.log((probabilities + tuning.floor) / (top + tuning.floor)) / profile.typical_frames
    scores = phase_scores(phases, firsts, stops, tuning) - profile.usual_score
    scores += profile.length_scores((stops - firsts).max(), pace)[stops - firsts]
    scores += tuning.frame_weight * sums(frames * top.clip(max=1) ** tuning.sure_power, firsts, stops)
    # A cut stands for all the frames near it at which the step could end.
    scores += np.log(np.gradient(cuts)[1:])[:, None, None]
    weights = np.exp(scores, dtype=float)
    weights[:, :, IDLE] = 0
    weights[:, -1, IDLE] = np.exp(tuning.idle_weight * np.add.reduceat(frames[:, IDLE], cuts[:-1]))
    return Lattice(np.append(kept, len(seen))[cuts], np.ascontiguousarray(weights.transpose(0, 2, 1)))


def _cuts(probabilities: np.ndarray, phases: np.ndarray, profile: Profile) -> np.ndarray:
    """Slices are short where the class changes or starts again, and none is longer than part of a step."""
    change = np.abs(np.diff(probabilities, axis=0)).sum(axis=1) / 2
    setback = -np.diff(phases.sum(axis=1) @ np.linspace(0, 1, phases.shape[2]))
    along = np.cumsum(np.maximum(change, setback) / CHANGE_PER_CUT + CUTS_PER_STEP / profile.typical_frames)
    return np.concatenate([[0], np.flatnonzero(np.diff(along // 1, prepend=0)) + 1, [len(probabilities)]])
