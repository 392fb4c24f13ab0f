"""Tells waiting from work that no step fits, which a network takes for idle time too."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stepmine_ml.engine import Example
from stepmine_ml.fast.preparation import FLOW
from stepmine_ml.segments import IDLE

_CALMEST_WORK = 0.25
"""Waiting moves less than all but this share of the labelled work."""
_SMOOTHED_FRAMES = 5


def movement_of(scene: np.ndarray) -> np.ndarray:
    """Each frame's mean flow."""
    return scene[..., : FLOW.stop].mean(axis=(1, 2, 3), dtype=np.float32)


def least_movement(examples: Sequence[Example]) -> float:
    """Of work, as opposed to waiting."""
    work = np.concatenate([movement_of(e.arrays["scene"])[e.classes > IDLE] for e in examples])
    return float(np.quantile(work, _CALMEST_WORK)) if len(work) else 0.0


def is_calm(movement: np.ndarray, least: Tensor) -> Tensor:
    rows = torch.from_numpy(movement).to(least.device)[None]
    return functional.avg_pool1d(rows, _SMOOTHED_FRAMES, 1, _SMOOTHED_FRAMES // 2)[0] <= least
