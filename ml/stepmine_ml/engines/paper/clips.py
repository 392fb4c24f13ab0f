"""Cuts prepared frames into the networks' input: at random for training, in order for recognition."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from stepmine_ml.engines.interface import Arrays, Example
from stepmine_ml.engines.paper.preparation import FLOW, RGB, TARGET
from stepmine_ml.engines.segments import IDLE


def as_input(clips: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """From batch x time x height x width x 6 bytes: colour, moving target and flow, channels second."""
    values = torch.from_numpy(clips).to(device).permute(0, 4, 1, 2, 3)
    # Colour runs from -1 to 1, as Inception-v1's checkpoints expect.
    return values[:, RGB] / 127.5 - 1, values[:, TARGET] / 127.5, (values[:, FLOW] - 128.0) / 32


class ClipSampler:
    """Draws training clips, each a little shifted, relit and changed in speed."""

    def __init__(self, examples: Sequence[Example], seed: int) -> None:
        self._examples = examples
        self._chance = np.random.default_rng(seed)
        self._steps = np.array(
            [
                (index, *segment)
                for index, example in enumerate(examples)
                for segment in example.segments.astype(int)
                if segment[2] > IDLE and segment[1] > segment[0]
            ]
        )
        lengths, classes = self._steps[:, 2] - self._steps[:, 1], self._steps[:, 3]
        # Between drawing by time, which starves rare steps, and by class, which repeats them too often.
        weights = lengths / np.sqrt(np.bincount(classes, lengths)[classes])
        self._step_shares = weights / weights.sum()
        frames = np.array([len(example.classes) for example in examples])
        self._video_shares = frames / frames.sum()

    def around_steps(self, count: int, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Clips whose middle is in a labelled step, and the class of each of their frames."""
        chosen = self._chance.choice(self._steps, count, p=self._step_shares)
        return self._cut(
            [(index, self._chance.integers(start, end)) for index, start, end, _ in chosen], length
        )

    def anywhere(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Clips of one frame, and their classes."""
        chosen = self._chance.choice(len(self._examples), count, p=self._video_shares)
        clips, classes = self._cut(
            [(i, self._chance.integers(len(self._examples[i].classes))) for i in chosen], 1
        )
        # Labelled videos may hold no pause, so one frame shows that a still picture is background.
        clips[0, ..., TARGET], clips[0, ..., FLOW], classes[0] = 0, 128, IDLE
        return clips, classes

    def _cut(self, middles: Sequence[tuple[int, np.integer]], length: int) -> tuple[np.ndarray, np.ndarray]:
        clips, classes = [], []
        for index, middle in middles:
            example = self._examples[index]
            offsets = (np.arange(length) - length // 2) * 1.25 ** self._chance.uniform(-1, 1)
            frames = (middle + offsets).round().astype(int).clip(0, len(example.classes) - 1)
            clips.append(self._vary(example.arrays["frames"][frames]))
            classes.append(example.classes[frames])
        return np.stack(clips), np.stack(classes)

    def _vary(self, clip: np.ndarray) -> np.ndarray:
        side = clip.shape[1]
        for axis, shift in enumerate(self._chance.integers(-(side // 24), side // 24 + 1, 2), start=1):
            clip = clip.take(np.arange(side) + shift, axis, mode="clip")
        light = self._chance.uniform(0.8, 1.2) * self._chance.uniform(0.94, 1.06, 3)
        clip[..., RGB] = np.minimum(clip[..., RGB] * light.astype(np.float32), 255)
        return clip


def windows(chunks: Iterable[Arrays], length: int) -> Iterator[tuple[np.ndarray, int]]:
    """Clips that overlap by half, so that each frame is in two, with the number of frames read so far.

    The first starts half a clip before the video. Beyond its ends, the end frames are repeated.
    """
    hop, read = length // 2, 0
    waiting: np.ndarray | None = None
    for chunk in chunks:
        frames = chunk["frames"]
        read += len(frames)
        waiting = np.concatenate([frames[:1].repeat(hop, 0) if waiting is None else waiting, frames])
        while len(waiting) >= length:
            yield waiting[:length], read
            waiting = waiting[hop:]
    if waiting is not None:
        for start in range(0, len(waiting), hop):
            yield waiting.take(np.arange(start, start + length), 0, mode="clip"), read
