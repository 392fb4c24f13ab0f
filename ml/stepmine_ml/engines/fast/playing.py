"""What the prepared grids of a piece would be, had it been filmed as it is played."""

from collections.abc import Sequence

import numpy as np

from stepmine_ml.engines.fast.preparation import CHANGE, CHANNELS, FLOW, FLOW_BACK, GRIDS
from stepmine_ml.engines.interface import Arrays
from stepmine_ml.training.edits import Splice

_BACKWARDS = [*FLOW_BACK, *reversed(CHANGE), *range(CHANGE.stop, CHANNELS)]
"""The channel that stands in for each."""


def played(grid: np.ndarray, piece: Splice) -> np.ndarray:
    """The piece's frames of one view, before `pace_gain`."""
    return grid[..., _BACKWARDS] if piece.play == "backwards" else grid[..., :CHANNELS]


def pace_gain(piece: Splice) -> np.ndarray:
    """For each channel. Flow is stored as its arcsinh and change as its root, so both lag behind speed."""
    speed = 0 if piece.play == "still" else piece.speed
    gain = np.ones(CHANNELS)
    gain[FLOW], gain[CHANGE] = speed**0.7, speed**0.3
    return gain


def cut_together(videos: Sequence[Arrays], pieces: Sequence[Splice]) -> Arrays:
    """The arrays of the video that these pieces make."""

    def grid(piece: Splice, view: str) -> np.ndarray:
        frames, gain = played(videos[piece.video][view][piece.frames()], piece), pace_gain(piece)
        return frames if (gain == 1).all() else np.minimum(frames * gain, 255).astype(np.uint8)

    return {view: np.concatenate([grid(piece, view) for piece in pieces]) for view in GRIDS}
