"""What the recogniser saw in a video, frame by frame."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d

IDLE = 0
PHASES = 6
_AT_REST = 0.7
"""The probability of idle from which a frame is part of a wait."""

Step = tuple[int, int, int]
"""First frame, frame after the last, and class."""


@dataclass(frozen=True)
class Frames:
    """Arrays with a row for each frame. Only the probabilities come from every model."""

    probabilities: np.ndarray
    """By class. Class 0 is idle."""
    progress: np.ndarray | None = None
    """By class and phase: how far the step has come, if it is that one."""
    strangeness: np.ndarray | None = None
    """By sign of work that no label names: motion that runs backwards, and strange shapes."""

    def __len__(self) -> int:
        return len(self.probabilities)

    def __getitem__(self, rows: slice | np.ndarray) -> "Frames":
        further = (None if array is None else array[rows] for array in (self.progress, self.strangeness))
        return Frames(self.probabilities[rows], *further)

    def phases(self) -> np.ndarray:
        """The probability of each class and phase. From a model without phases, all are as likely."""
        progress = np.full(PHASES, 1 / PHASES, np.float32) if self.progress is None else self.progress
        return self.probabilities[:, :, None] * progress

    def in_steps(self) -> np.ndarray:
        """Whether each frame is likelier to show some step than idle time."""
        return self.probabilities[:, IDLE] < 0.5

    def strangeness_of_work(self) -> np.ndarray | None:
        """That of the frames in steps, or of all if none is."""
        working = self.in_steps()
        return None if self.strangeness is None else self.strangeness[working | ~working.any()]

    def at_work(self) -> np.ndarray:
        """The numbers of the frames, with each wait cut down to its first and last.

        Without phases none is cut: a wait is then all that tells two steps of one kind from one.
        """
        if self.progress is None:
            return np.arange(len(self))
        return np.flatnonzero(minimum_filter1d(self.probabilities[:, IDLE], 3, mode="constant") < _AT_REST)


@dataclass(frozen=True)
class Labelled:
    """A labelled video, as seen by a network that did not train on it."""

    person: str
    frames: Frames
    segments: np.ndarray
    """One label a row: first frame, frame after the last, and class (-1 for time to leave out)."""

    @property
    def steps(self) -> list[Step]:
        return [(start, end, step) for start, end, step in self.segments.tolist() if step > IDLE]
