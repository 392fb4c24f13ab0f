"""Trains the paper's two networks, and reads videos with them."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from stepmine_ml.engines.interface import Arrays, Example, Recognition
from stepmine_ml.engines.paper import networks
from stepmine_ml.engines.paper.clips import ClipSampler, as_input, windows
from stepmine_ml.engines.paper.inflation import start_from
from stepmine_ml.engines.paper.proposals import locate
from stepmine_ml.engines.paper.settings import PaperSettings
from stepmine_ml.engines.segments import IDLE, IGNORED
from stepmine_ml.engines.training_loop import fit_network, split_folds
from stepmine_ml.preprocessing.prepared import chunks_of
from stepmine_ml.runtime.device import mixed_precision
from stepmine_ml.settings import TrainSettings
from stepmine_ml.training.edits import Splice

_MOST_PASSES = 20
_FEWEST_UPDATES = 60
_FEWEST_HELD_OUT = 5
_LOCATOR_BATCH = 64
_SHORTEST_S = 0.4


def recogniser(settings: TrainSettings, classes: int, version: int = 1) -> "PaperRecogniser":
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        return PaperRecogniser(
            networks.two_streams(classes - 1, settings.paper), settings.paper, settings.seed
        )


class PaperRecogniser(nn.Module):
    """A frame's probability of a step is that of action, from the locator, times the namer's of that step."""

    def __init__(self, namer: nn.Module, settings: PaperSettings, seed: int) -> None:
        super().__init__()
        self.locator, self.namer = networks.locator(settings), namer
        self._settings, self._seed = settings, seed

    @property
    def _device(self) -> torch.device:
        return next(self.parameters()).device

    def fit(self, examples: Sequence[Example]) -> dict[int, Recognition]:
        settings = self._settings
        if settings.checkpoint is not None:
            start_from(self.namer, Path(settings.checkpoint))
        held_out = choose_held_out(examples)
        training = [example for index, example in enumerate(examples) if index not in held_out]
        passes = _MOST_PASSES * sum(len(example.classes) for example in training)
        enough = max(math.ceil(passes / settings.batch / settings.clip_frames), _FEWEST_UPDATES)
        sampler = ClipSampler(training, self._seed)
        updates = min(settings.updates, enough)
        self.fit_locator(sampler, 2 * updates)
        self.fit_namer(sampler, updates)
        return {index: self.recognise(chunks_of(examples[index].arrays)) for index in held_out}

    def recognise_edit(self, examples: Sequence[Example], pieces: Sequence[Splice]) -> None:
        """Reading hundreds of edited videos would take these networks far longer than their training."""

    def fit_locator(self, sampler: ClipSampler, updates: int) -> None:
        def next_loss() -> Tensor:
            clips, classes = sampler.anywhere(_LOCATOR_BATCH)
            _, target, flow = as_input(clips, self._device)
            action = np.where(classes == IGNORED, -1, classes > IDLE)
            return networks.cross_entropy(self._action_logits(target, flow)[None], self._tensor(action))

        self._fit(self.locator, next_loss, updates, "Learning to find action")

    def fit_namer(self, sampler: ClipSampler, updates: int) -> None:
        def next_loss() -> Tensor:
            clips, classes = sampler.around_steps(self._settings.batch, self._settings.clip_frames)
            rgb, _, flow = as_input(clips, self._device)
            steps = self._tensor(np.maximum(classes - 1, -1))
            return networks.cross_entropy(self._step_logits(rgb, flow), steps)

        self._fit(self.namer, next_loss, updates, "Learning the steps")

    def recognise(self, chunks: Iterable[Arrays]) -> Recognition:
        settings = self._settings
        clips, hop = windows(chunks, settings.clip_frames), settings.clip_frames // 2
        answers, frames = [], 0
        while batch := list(islice(clips, settings.batch)):
            answers.append(self._probabilities(np.stack([clip for clip, _ in batch])))
            frames = batch[-1][1]
        by_clip = np.concatenate(answers)
        # A clip knows least about its ends, so each frame fades from one clip's answer to the next's.
        fade = (np.arange(hop, dtype=np.float32)[:, None] + 0.5) / hop
        probabilities = np.concatenate(by_clip[:-1, hop:] * (1 - fade) + by_clip[1:, :hop] * fade)[:frames]
        return Recognition(probabilities, find_steps(probabilities, settings))

    @torch.inference_mode()
    def _probabilities(self, clips: np.ndarray) -> np.ndarray:
        """Batch x time x classes."""
        rgb, target, flow = as_input(clips, self._device)
        background, action = self._action_logits(target, flow).softmax(1).split(1, dim=1)
        steps = networks.fuse(self._step_logits(rgb, flow))
        return torch.cat([background, action * steps], dim=1).transpose(1, 2).cpu().numpy()

    def _step_logits(self, rgb: Tensor, flow: Tensor) -> Tensor:
        with mixed_precision(self._device, self._settings.depth):
            return self.namer(rgb, flow)

    def _action_logits(self, target: Tensor, flow: Tensor) -> Tensor:
        """Batch x 2 x time, from each frame alone."""
        frames = torch.cat([target, flow], dim=1).transpose(1, 2).flatten(0, 1)
        return self.locator(frames).view(len(target), -1, 2).transpose(1, 2)

    def _tensor(self, classes: np.ndarray) -> Tensor:
        return torch.as_tensor(classes, dtype=torch.long, device=self._device)

    def _fit(self, network: nn.Module, next_loss: Callable[[], Tensor], updates: int, title: str) -> None:
        torch.manual_seed(self._seed)
        with tqdm(desc=title, total=updates, unit="update", mininterval=2) as progress:
            rate = self._settings.learning_rate
            fit_network(network, next_loss, updates, learning_rate=rate, on_step=progress.update)


def find_steps(probabilities: np.ndarray, settings: PaperSettings) -> np.ndarray:
    return locate(probabilities, settings.thresholds, settings.tolerances, round(_SHORTEST_S * settings.fps))


def choose_held_out(examples: Sequence[Example]) -> list[int]:
    """About a fifth of the people, whose videos score the model; nobody whose steps the rest never do."""

    def steps(indices: Iterable[int]) -> set[int]:
        return {step for index in indices for step in np.unique(examples[index].classes) if step > IDLE}

    everyone = set(range(len(examples)))
    # The smallest fold that can calibrate verdicts comes first, then the larger, then the smaller.
    folds = sorted(
        filter(None, split_folds(examples, 5)),
        key=lambda fold: (len(fold) < _FEWEST_HELD_OUT, abs(len(fold) - _FEWEST_HELD_OUT)),
    )
    return next((fold for fold in folds if steps(fold) <= steps(everyone - set(fold))), [])
