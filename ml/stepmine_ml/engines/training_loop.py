"""The training loop, and the validation split, that all networks share."""

from collections import Counter
from collections.abc import Callable, Sequence

import torch
from torch import nn

from stepmine_eventlog.errors import InputError
from stepmine_ml.engines.interface import Example
from stepmine_ml.engines.segments import IGNORED


def fit_network(
    network: nn.Module,
    next_loss: Callable[[], torch.Tensor],
    steps: int,
    *,
    learning_rate: float,
    weight_decay: float = 0.05,
    on_step: Callable[[], object] = lambda: None,
) -> None:
    """Take `steps` steps of AdamW on a one-cycle schedule. `next_loss` draws a batch and gives its loss."""
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, max(steps, 20), pct_start=0.15)
    network.train()
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        next_loss().backward()
        # Clipping would turn an infinite gradient into none, and the network would stop learning unnoticed.
        if not nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True).isfinite():
            raise InputError(
                f"Training broke down in update {step}: the gradient is not finite. "
                "If you raised the learning rate or named a checkpoint, check those."
            )
        optimiser.step()
        schedule.step()
        on_step()
    network.eval()


def split_folds(examples: Sequence[Example], count: int) -> list[list[int]]:
    """Deal the examples' indices into `count` folds of like length, keeping each group together.

    With fewer groups than folds, some folds are empty; with one group, all are.
    """
    labelled = [int((example.classes != IGNORED).sum()) for example in examples]
    frames: Counter[str] = Counter()
    for example, length in zip(examples, labelled, strict=True):
        frames[example.group] += length
    folds: list[list[int]] = [[] for _ in range(count)]
    for group, _ in frames.most_common() if len(frames) > 1 else []:
        shortest = min(folds, key=lambda fold: sum(labelled[i] for i in fold))
        shortest.extend(i for i, example in enumerate(examples) if example.group == group)
    return folds
