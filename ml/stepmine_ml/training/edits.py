"""Videos that are cut together from pieces of labelled ones, to train on and to plant faults in."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Splice:
    """A stretch of one video, and how it is played."""

    video: int
    first: int
    stop: int
    """The frame after its last."""
    play: Literal["forwards", "backwards", "still"] = "forwards"
    """Backwards, a step is being undone. A still piece holds its first frame."""
    speed: float = 1.0

    def frames(self) -> np.ndarray:
        """The frames of the video that are shown, in order.

        >>> Splice(0, 4, 7, "backwards", speed=0.5).frames().tolist()
        [6, 6, 5, 5, 4, 4]
        """
        count = max(1, round((self.stop - self.first) / self.speed))
        frames = np.linspace(self.first, self.stop, count, endpoint=False).astype(int)
        if self.play == "still":
            return np.full(count, self.first)
        return frames[::-1] if self.play == "backwards" else frames
