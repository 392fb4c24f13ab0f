"""Tells waiting from work that no step fits, which a network takes for idle time too."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from stepmine_ml.engines.fast.preparation import FLOW, GRIDS
from stepmine_ml.engines.interface import Example
from stepmine_ml.engines.segments import IDLE

_CALMEST_WORK = 0.25
"""Waiting moves less than all but this share of the labelled work."""
_SMOOTHED_FRAMES = 5


class Calm(nn.Module):
    """Whether there is less movement, in the places of the labelled work, than that work had."""

    places: Tensor
    least: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("places", torch.ones(GRIDS["scene"]))
        self.register_buffer("least", torch.tensor(0.0))

    def fit(self, examples: Sequence[Example]) -> None:
        scenes = [(example.arrays["scene"], torch.from_numpy(example.classes > IDLE)) for example in examples]
        work = torch.stack([_flow(scene)[working].sum(0) for scene, working in scenes]).sum(0)
        self.places.copy_((work / (work.mean() + 1e-6)).clip(max=1))
        moved = torch.cat([_smoothed(self.movement(scene))[working] for scene, working in scenes])
        self.least.fill_(float(np.quantile(moved, _CALMEST_WORK)) if len(moved) else 0)

    def movement(self, scene: np.ndarray) -> Tensor:
        """Of each frame."""
        return (_flow(scene) * self.places.cpu()).mean((1, 2))

    def forward(self, movement: Tensor) -> Tensor:
        """For each frame of a whole video."""
        return _smoothed(movement).to(self.least.device) <= self.least


def _flow(scene: np.ndarray) -> Tensor:
    return torch.from_numpy(scene[..., : FLOW.stop].mean(axis=-1, dtype=np.float32))


def _smoothed(movement: Tensor) -> Tensor:
    return functional.avg_pool1d(movement[None], _SMOOTHED_FRAMES, 1, _SMOOTHED_FRAMES // 2)[0]
