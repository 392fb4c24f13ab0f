"""One stream's network: an encoder of single frames, then dilated convolutions over time."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from stepmine_ml.engines.fast.preparation import GRIDS
from stepmine_ml.engines.fast.streams import Stream

WIDTH = 64
PHASES = 6
"""A step is learnt as so many equal parts of its length, since its start and end look nothing alike."""
_PLACE_GAIN = 3
_HEAD_FRAMES = 4096
Dropout = Callable[[Tensor], Tensor]


def _keep_all(values: Tensor) -> Tensor:
    return values


class _Patterns(nn.Module):
    """Finds local patterns in one view, and tells how much of each there is, on average and at most."""

    def __init__(self, grid: tuple[int, int], channels: int) -> None:
        super().__init__()
        self._grid = grid
        self.find = nn.Sequential(nn.Conv2d(channels, 32, 2, 2), nn.ReLU(True), nn.Conv2d(32, WIDTH, 3))
        self.places = nn.Parameter(torch.zeros(grid[0] // 2 - 2, grid[1] // 2 - 2, WIDTH))
        """Lets a pattern count in some places only. It starts out counting everywhere."""

    def forward(self, cells: Tensor) -> Tensor:
        found = self.find(cells.unflatten(1, self._grid).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        found = (found + _PLACE_GAIN * self.places).relu_().flatten(1, 2)
        return torch.cat([found.mean(1), found.max(1).values], dim=1)


class Network(nn.Module):
    """Works on frames in the last but one dimension, as that keeps every layer one matrix product."""

    def __init__(self, stream: Stream, classes: int) -> None:
        super().__init__()
        grids = [GRIDS[view] for view in stream.views]
        features = sum(height * width for height, width in grids) // 4 * stream.channels
        first = (
            _Patterns(grids[0], stream.channels)
            if stream.convolutional
            else nn.Sequential(nn.Flatten(), nn.Linear(features, 2 * WIDTH), nn.ReLU(True))
        )
        self.encode = nn.Sequential(first, nn.Linear(2 * WIDTH, WIDTH), nn.LayerNorm(WIDTH))
        """Frames x cells x channels, as `Reading` gives them, to frames x WIDTH."""
        self.dilated = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in range(stream.layers))
        self.mixing = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(stream.layers))
        shape = (1 + stream.both_ways, classes, PHASES)
        self.head = nn.Sequential(nn.Linear(WIDTH, math.prod(shape)), nn.Unflatten(-1, shape))
        """Gives logits by direction (forwards first), class and phase."""

    def classify(self, codes: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """A video's frames x WIDTH to the head's logits, a stretch of frames at a time."""
        hidden = self.in_context(codes[None])[0]
        for first in range(0, len(hidden), _HEAD_FRAMES):
            frames = slice(first, first + _HEAD_FRAMES)
            yield frames, self.head(hidden[frames])

    def in_context(self, codes: Tensor, dropout: Dropout = _keep_all) -> Tensor:
        """Windows x frames x WIDTH, each frame joined with those around it. `head` reads these."""
        hidden = dropout(codes)
        for layer, (dilated, mixing) in enumerate(zip(self.dilated, self.mixing, strict=True)):
            reach = 2**layer
            padded = functional.pad(hidden, (0, 0, reach, reach))
            around = torch.cat([padded[:, : -2 * reach], hidden, padded[:, 2 * reach :]], dim=2)
            hidden = hidden + mixing(dropout(dilated(around).relu_()))
        return hidden
