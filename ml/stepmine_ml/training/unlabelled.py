"""Footage without labels: one video, or several of a recorder's files that follow each other."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stepmine_ml.card import TrainingVideo
from stepmine_ml.engines.interface import Arrays
from stepmine_ml.preprocessing.prepared import CHUNK_FRAMES, Prepared


@dataclass(frozen=True)
class UnlabelledVideo:
    """A prepared video, and its place among the frames of its recording."""

    video: TrainingVideo
    file: Prepared
    first: int
    stop: int

    def arrays(self, first: int, stop: int) -> Arrays:
        """Its share of these frames. Its last frame is shown again if the next file starts a little late."""
        own = range(max(first, self.first) - self.first, min(stop, self.stop) - self.first)
        mapped = self.file.mapped()
        if own.stop <= len(self.file):
            return {name: rows[own.start : own.stop] for name, rows in mapped.items()}
        return {name: rows[np.minimum(own, len(rows) - 1)] for name, rows in mapped.items()}


@dataclass(frozen=True)
class UnlabelledRecording:
    """What one station did in videos between which nothing was lost."""

    parts: tuple[UnlabelledVideo, ...]
    station: str

    def __len__(self) -> int:
        return self.parts[-1].stop

    @property
    def name(self) -> str:
        return self.parts[0].video.name

    def part_at(self, frame: int) -> UnlabelledVideo:
        return self.parts[bisect_right(self.parts, frame, key=lambda part: part.first) - 1]

    def arrays(self, first: int, stop: int) -> Arrays:
        """Frames that lie in one file stay on disk."""
        pieces = [part.arrays(first, stop) for part in self.parts if part.first < stop and first < part.stop]
        if len(pieces) == 1:
            return pieces[0]
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

    def chunks(self) -> Iterator[Arrays]:
        return (self.arrays(first, first + CHUNK_FRAMES) for first in range(0, len(self), CHUNK_FRAMES))
