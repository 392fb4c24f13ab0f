"""How far the shapes in a picture lie from the rest of its video, in ways that training never showed."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from stepmine_ml.engines.fast.preparation import EDGES, GRIDS
from stepmine_ml.engines.interface import Example

_SIZE = GRIDS["scene"][0] * GRIDS["scene"][1] // 4 * len(EDGES)
_SAMPLES, _FRAMES_AT_ONCE = 20_000, 4096
_USUAL_EDGE = 30
_SHRINKAGE = 0.2
"""Keeps what hardly changed in training from outweighing all else."""


def shapes_of(scene: np.ndarray) -> Tensor:
    """Each frame's edges as a row that a brighter or dimmer light leaves alone."""
    edges = torch.from_numpy(scene[..., EDGES]).float().permute(0, 3, 1, 2)
    edges = functional.avg_pool2d(edges, 2).flatten(1)
    return (edges * _USUAL_EDGE / (edges.mean(1, keepdim=True) + 1)).half()


class Novelty(nn.Module):
    """The log of a Mahalanobis distance from the video's own usual shapes.

    Beside the training's mean, a video with a new worker or set-up would be as far out as another task.
    A cell counts by how much work it saw in training, so that a bystander is not held against the worker.
    """

    whitening: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("whitening", torch.eye(_SIZE))

    def fit(self, examples: Sequence[Example]) -> None:
        stride = 1 + sum(len(example.classes) for example in examples) // _SAMPLES
        videos = [shapes_of(example.arrays["scene"][::stride]).double() for example in examples]
        changes = torch.cat([shapes - shapes.median(0).values for shapes in videos])
        work = changes.view(len(changes), len(EDGES), -1).square().mean((0, 1)).repeat(len(EDGES))
        weights = (work / (work.mean() + 1e-6)).clip(max=1).sqrt()
        variances, axes = torch.linalg.eigh((torch.cat(videos) * weights).T.cov(correction=0))
        self.whitening.copy_(weights[:, None] * axes / (variances + _SHRINKAGE * variances.mean() + 1).sqrt())

    def forward(self, shapes: Tensor, working: Tensor) -> Tensor:
        """For each frame of a whole video. What is usual is taken from those that are `working`, if any."""
        frames = (working | ~working.any()).nonzero()[:, 0]
        usual = shapes[frames[:: 1 + len(frames) // _FRAMES_AT_ONCE]].float().median(0).values
        parts = (((part - usual) @ self.whitening).square().mean(1) for part in shapes.split(_FRAMES_AT_ONCE))
        return (torch.cat(list(parts)) + 0.1).log()
