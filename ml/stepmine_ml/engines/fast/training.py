"""Trains one network of the default engine. It may run in a process of its own."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stepmine_ml.engines.fast.batches import Batches
from stepmine_ml.engines.fast.network import PHASES, Dropout, Network
from stepmine_ml.engines.fast.reading import Reading
from stepmine_ml.engines.interface import Example
from stepmine_ml.engines.segments import IGNORED
from stepmine_ml.engines.training_loop import fit_network
from stepmine_ml.runtime.threads import one_thread

_DROPOUT = 0.3


@one_thread()
def train_network(
    network: Network, reading: Reading, examples: Sequence[Example], steps: int, seed: Sequence[int]
) -> dict[str, Tensor]:
    """The trained weights. One thread does the sums, so that the number of cores cannot change them."""
    device, random = next(network.parameters()).device, np.random.default_rng(seed)
    batches, dropout = Batches(examples, reading, random), _dropout(random, device)

    def next_loss() -> Tensor:
        cells, phases, backwards = (part.to(device) for part in batches.draw())
        codes = network.encode(cells).unflatten(0, phases.shape)
        logits = network.head(network.in_context(codes, dropout)).flatten(0, 1)
        phases, backwards = phases.flatten(), backwards.flatten()
        played = logits[torch.arange(len(logits)), backwards]
        loss = (_surprise(played.flatten(1), phases) + _surprise(played.logsumexp(2), phases // PHASES)) / 2
        return loss + _surprise(logits.logsumexp((2, 3)), backwards) if reading.stream.both_ways else loss

    fit_network(network, next_loss, steps, learning_rate=4e-3)
    return network.state_dict()


def _surprise(logits: Tensor, targets: Tensor) -> Tensor:
    """A mean over all frames: one over those that count would be NaN for a batch that is all ignored."""
    total = functional.cross_entropy(
        logits, targets, ignore_index=IGNORED, label_smoothing=0.05, reduction="sum"
    )
    return total / len(targets)


def _dropout(random: np.random.Generator, device: torch.device) -> Dropout:
    """Masks are cut from one long draw, which is quicker than drawing each."""
    bank = torch.from_numpy((random.random(1 << 19) > _DROPOUT) / (1 - _DROPOUT)).float().to(device)

    def drop(values: Tensor) -> Tensor:
        first = int(random.integers(len(bank) - values.numel()))
        return values * bank[first : first + values.numel()].view(values.shape)

    return drop
