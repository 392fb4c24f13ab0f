"""Turns prepared grids into a network's input, as they are or varied for training."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from stepmine_ml.engines.fast.playing import pace_gain, played
from stepmine_ml.engines.fast.preparation import CHANGE, CHANNELS, COLOUR, EDGES, FLOW, GRIDS
from stepmine_ml.engines.fast.streams import Stream
from stepmine_ml.engines.interface import Arrays, Example
from stepmine_ml.training.edits import Splice

_GROUPS = np.repeat(range(4), [len(FLOW), len(CHANGE), len(EDGES), len(COLOUR)])
_UNSTEADY = 0.3
"""The share of training windows that show what a correction of the light leaves behind."""
_MOST_NOISE = 0.5 * (4 * 15.9) ** 2
"""Half a grey level of change, in the square of a stream's cells."""


def _view_cells(grid: np.ndarray, stream: Stream, down: int = 0, right: int = 0) -> np.ndarray:
    """A stream's cells of frames, shifted. All but convolutional streams take the sums of 2 x 2 cells."""
    height, width = grid.shape[1:3]
    rows, columns = (
        np.clip(np.arange(height) + down, 0, height - 1),
        np.clip(np.arange(width) + right, 0, width - 1),
    )
    places = rows[:, None] * width + columns
    flat = grid.reshape(len(grid), height * width, -1)
    if stream.convolutional:
        return flat.take(places.ravel(), axis=1).astype(np.int16) * 4
    corners = places.reshape(height // 2, 2, width // 2, 2).transpose(1, 3, 0, 2).reshape(4, -1)
    return flat.take(corners, axis=1).sum(axis=1, dtype=np.int16)


def _vary_light(cells: np.ndarray, random: np.random.Generator) -> None:
    """Now and then, add noise to a window's frames or filter theirs away, and let a shadow roll over them."""
    if random.random() >= _UNSTEADY:
        return
    change, looks = cells[..., CHANGE.start : CHANGE.stop], cells[..., CHANGE.stop :]
    noise = random.uniform(-1, 1) * _MOST_NOISE * random.exponential(size=(len(cells), 1, 1))
    np.sqrt(np.maximum(change * change + noise.astype(np.float32), 0), out=change)
    if looks.size:
        in_time = random.uniform(0, 0.5) * np.arange(len(cells), dtype=np.float32)[:, None, None]
        in_place = np.linspace(0, random.uniform(0, 20), cells.shape[1], dtype=np.float32)[:, None]
        looks *= 1 + random.uniform(0, 0.15) * np.sin(in_time + in_place + random.uniform(0, 2 * np.pi))


class Reading:
    """One stream's standardised input. `scale` holds each view's mean and spread for each channel."""

    def __init__(self, stream: Stream, scale: np.ndarray) -> None:
        self.stream = stream
        counts = [
            GRIDS[view][0] * GRIDS[view][1] // (1 if stream.convolutional else 4) for view in stream.views
        ]
        self._mean, self._spread = 4 * np.repeat(
            scale[:, [list(GRIDS).index(view) for view in stream.views]], counts, axis=1
        )

    def plain(self, arrays: Arrays) -> Tensor:
        cells = np.concatenate([_view_cells(arrays[view], self.stream) for view in self.stream.views], axis=1)
        used = slice(self.stream.channels)
        values = np.ascontiguousarray(cells[..., used]).astype(np.float32)
        values *= (1 / self._spread)[:, used].astype(np.float32)
        values -= (self._mean / self._spread)[:, used].astype(np.float32)
        return torch.from_numpy(values)

    def varied(
        self, shown: Sequence[tuple[Arrays, np.ndarray, Splice]], random: np.random.Generator
    ) -> np.ndarray:
        """Frames of some pieces, one after the other, as another camera or light might give them."""
        stream, parts = self.stream, []
        for view in stream.views:
            grid = np.concatenate([played(arrays[view][frames], piece) for arrays, frames, piece in shown])
            parts.append(_view_cells(grid, stream, *random.integers(-1, 2, 2)))
        gain = np.exp(random.normal(0, 0.15, 4))
        if stream.channels > CHANGE.stop:  # no one kind of channel may be relied on
            gain *= random.random(4) > 0.15
        offset = np.zeros(CHANNELS)
        offset[COLOUR] = random.normal(0, 0.3) + random.normal(0, 0.08, 3)
        used = slice(stream.channels)
        values = np.concatenate(parts, axis=1)[..., used].astype(np.float32)
        _vary_light(values, random.spawn(1)[0])
        kept = (random.random(values.shape[1:]) > 0.1) / 0.9
        factor = (gain[_GROUPS] / self._spread)[:, used] * kept
        first = 0
        for _, frames, piece in shown:
            values[first : first + len(frames)] *= (factor * pace_gain(piece)[used]).astype(np.float32)
            first += len(frames)
        values += (offset[used] * kept - factor * self._mean[:, used]).astype(np.float32)
        return values


def measure_scale(examples: Sequence[Example]) -> np.ndarray:
    """Mean and spread x views x channels."""
    samples = [
        np.concatenate([e.arrays[view][:: 1 + len(e.classes) // 50, ..., :CHANNELS] for e in examples])
        for view in GRIDS
    ]
    return np.array([[s.mean((0, 1, 2)) for s in samples], [s.std((0, 1, 2)) + 1 for s in samples]])
