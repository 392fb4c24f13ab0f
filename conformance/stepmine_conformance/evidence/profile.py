"""What labelled videos teach about each step: how long it takes, and how the recogniser sees it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from stepmine_conformance.evidence.frames import IDLE, Frames, Labelled
from stepmine_conformance.evidence.pieces import phase_scores, sums
from stepmine_conformance.evidence.tuning import Tuning

WINDOW_STEPS = 4
"""The recogniser's sureness is averaged over the time of this many steps."""
MOST_SURENESS = 1.5
LOW_CONFIDENCE_SHARE, LOW_CONFIDENCE_BELOW = 0.1, 0.6
"""Confidence is low where sureness falls to half that of all but this share of the videos, or of this."""
STRANGE_FROM = 0.9
"""Work is strange beyond this quantile of the labelled work."""
MOST_PACE = 2.0
TAILS = 4
"""The degrees of freedom of Student's t, which all spreads follow."""
LEAST_LENGTH_SPREAD = 0.3
POOLING = 4
"""How many examples of a step weigh as much as what all steps share."""


class Profile:
    """Scores, in nats, how well a stretch of frames passes for each step."""

    def __init__(self, videos: Sequence[Labelled], classes: int, tuning: Tuning) -> None:
        self.classes, self.tuning = classes, tuning
        strange = [signs for video in videos if (signs := video.frames.strangeness_of_work()) is not None]
        self.strangeness = (
            np.quantile(np.concatenate(strange), [0.5, STRANGE_FROM], axis=0) if strange else None
        )
        """For each sign of unknown work, its median and where it starts to be strange."""
        self.has_phases = any(video.frames.progress is not None for video in videos)
        self.follows = np.zeros((classes, classes))
        """How often one step came right after another. Idle stands for the video's start and end."""
        looks = np.eye(classes) / 100
        measures = [np.zeros((0, 4))]
        for video in videos:
            seen = video.frames.probabilities
            firsts, stops, own = np.array(video.steps, int).reshape(-1, 3).T
            firsts, stops = firsts.clip(max=len(seen) - 1), stops.clip(max=len(seen))
            means = sums(np.column_stack([seen, seen.max(axis=1)]), firsts, stops) / (stops - firsts)[:, None]
            np.add.at(looks, own, means[:, :-1])
            np.add.at(self.follows, (np.append(IDLE, own), np.append(own, IDLE)), 1)
            shown = phase_scores(video.frames.phases(), firsts, stops, tuning)[np.arange(len(own)), own]
            measures.append(np.column_stack([own, stops - firsts, means[:, -1], shown]))
        steps, lengths, tops, scores = np.concatenate(measures).T.tolist()
        looks /= looks.sum(axis=1, keepdims=True)
        self.clarity = looks.diagonal()
        """The mean probability that the recogniser gives each class while it is being done."""
        borrowed = (1 - self.clarity / tuning.faint_below).clip(0)
        self._mistakes = (borrowed * looks.T).astype(np.float32)
        self.typical_frames = float(np.median(lengths or [15]))
        counts: list[float] = [len(video.steps) for video in videos if video.steps]
        self.usual_steps = float(np.mean(counts or [np.inf]))
        self.usual_score = float(np.median(scores or [0]))
        """What a step that is truly done gets for its phases."""
        self._usual_top = float(np.average(tops, weights=lengths)) if tops else 1.0
        self._length = _Spread(steps, np.log(lengths), classes, np.log(15), LEAST_LENGTH_SPREAD)
        lowest = [self.sureness(video.frames.probabilities).min() for video in videos]
        self._least_sureness = 0.5 * min(
            float(np.quantile(lowest or [1], LOW_CONFIDENCE_SHARE)), LOW_CONFIDENCE_BELOW
        )

    @property
    def longest_frames(self) -> float:
        """A length that hardly any step exceeds."""
        return float(np.exp(self._length.middle + 2 * self._length.spread)[1:].max())

    def allowing_for_mistakes(self, frames: Frames) -> Frames:
        """What a faint step is usually taken for is no evidence against it."""
        return replace(frames, probabilities=frames.probabilities + frames.probabilities @ self._mistakes)

    def sureness(self, probabilities: np.ndarray) -> np.ndarray:
        """How much the frames around each one count: 1 where the recogniser is as sure of itself as usual."""
        top = uniform_filter1d(probabilities.max(axis=1), int(WINDOW_STEPS * self.typical_frames) + 1)
        return np.square(top / self._usual_top).clip(max=MOST_SURENESS)

    def has_low_confidence(self, frames: Frames) -> bool:
        """Whether the recogniser is so unsure for a stretch that a deviation there could pass unseen."""
        return bool(self.sureness(frames.probabilities).min() < self._least_sureness)

    def pace(self, probabilities: np.ndarray) -> float:
        """How many times as long as usual this worker takes, by the steps that stand out."""
        lengths, steps = stretches(uniform_filter1d(probabilities, int(self.typical_frames / 3) + 1, axis=0))
        excess = (np.log(lengths) - self._length.middle[steps])[steps != IDLE]
        excess = excess[excess > -np.log(2 * MOST_PACE)]
        return float(np.clip(np.exp(np.median([0, 0, *excess])), 1 / MOST_PACE, MOST_PACE))

    def length_scores(self, longest: int, pace: float) -> np.ndarray:
        """By length in frames, from 0, and class."""
        logs = np.log(np.arange(longest + 1, dtype=np.float32).clip(1))[:, None]
        usual, tuning = self._length.middle, self.tuning
        paced = logs - np.float32(np.log(pace))
        choices = (np.minimum(logs, usual) + np.log(self._length.spread)) / 2
        # A step that drags on could be cut in two at ever more places, and must not count as two for that.
        choices += (paced - usual - np.float32(np.log(MOST_PACE))).clip(0)
        return (
            tuning.step_credit
            - choices
            - tuning.short_weight * self._length.surprise(np.minimum(paced, usual))
        )


def stretches(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length and class of each run of frames with one likeliest class."""
    likeliest = probabilities.argmax(axis=1)
    changes = np.flatnonzero(np.diff(likeliest, prepend=-1, append=-1))
    return np.diff(changes), likeliest[changes[:-1]]


class _Spread:
    """The middle and spread of a measure for each class. Rare classes borrow the spread of the others."""

    def __init__(
        self, steps: list[float], values: np.ndarray, classes: int, usual: float, least: float
    ) -> None:
        of = np.array(steps, int)
        counts = np.bincount(of, minlength=classes)
        overall = values.mean() if len(values) else usual
        middle = np.where(counts, np.bincount(of, values, classes) / counts.clip(1), overall)
        squares, freedom = np.bincount(of, (values - middle[of]) ** 2, classes), (counts - 1).clip(0)
        shared = (squares.sum() + POOLING * 0.5**2) / (freedom.sum() + POOLING)
        self.middle = middle.astype(np.float32)
        self.spread = (
            np.sqrt((squares + POOLING * shared) / (freedom + POOLING)).clip(least).astype(np.float32)
        )

    def surprise(self, values: np.ndarray) -> np.ndarray:
        return (TAILS + 1) / 2 * np.log1p(np.square((values - self.middle) / self.spread) / TAILS)
