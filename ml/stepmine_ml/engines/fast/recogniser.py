"""The default engine's ensemble: a network for each stream and each fold of the training videos."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import cast

import numpy as np
import torch
from joblib import Parallel, delayed
from torch import Tensor, nn
from tqdm import tqdm

from stepmine_ml.engines.fast.network import PHASES, Network
from stepmine_ml.engines.fast.novelty import Novelty, shapes_of
from stepmine_ml.engines.fast.playing import cut_together
from stepmine_ml.engines.fast.preparation import CHANNELS, GRIDS
from stepmine_ml.engines.fast.reading import Reading, measure_scale
from stepmine_ml.engines.fast.repeats import count_repeats
from stepmine_ml.engines.fast.streams import STREAMS
from stepmine_ml.engines.fast.training import train_network
from stepmine_ml.engines.fast.voting import (
    RESTART_COSTS,
    SWITCH_COSTS,
    learn_decoding,
    learn_restart_cost,
    learn_votes,
    vote,
)
from stepmine_ml.engines.fast.waiting import Calm
from stepmine_ml.engines.interface import Arrays, Example, Recognition
from stepmine_ml.engines.segments import IDLE, IGNORED, decode_steps
from stepmine_ml.engines.training_loop import split_folds
from stepmine_ml.preprocessing.prepared import chunks_of
from stepmine_ml.runtime.cores import usable_cores
from stepmine_ml.runtime.threads import one_thread
from stepmine_ml.settings import TrainSettings
from stepmine_ml.training.edits import Splice
from stepmine_ml.training.planting import plan_faults

_WAITING, _BUSY_AT_NO_STEP = -1.0, 0.1
"""However they look, the one speaks against unknown work, and the other a little for it."""


@dataclass(frozen=True)
class _Outputs:
    """What some folds' networks make of a video."""

    log_probabilities: np.ndarray
    """Streams x frames x classes, as the mean over the folds."""
    phases: np.ndarray
    """Frames x classes x phases: the probability of each phase, given the class."""
    strangeness: np.ndarray


class Ensemble(nn.Module):
    """Each network runs on one thread: the cores train networks, or read videos, side by side."""

    scale: Tensor
    votes: Tensor
    """How much each stream counts in this scene."""
    switch_cost: Tensor
    favour: Tensor
    restart_cost: Tensor
    usual_frames: Tensor
    """How long each class lasts."""

    def __init__(self, settings: TrainSettings, classes: int, version: int) -> None:
        super().__init__()
        self._settings, self._classes, self._version = settings, classes, version
        self._folds, self._streams = range(settings.fast.folds), STREAMS[version]
        self._sharp_frames = 4 * PHASES if version > 2 else 1
        self._fold_of: dict[int, int] = {}
        self._networks = {
            (name, fold): Network(stream, classes)
            for name, stream in self._streams.items()
            for fold in self._folds
        }
        self.networks = nn.ModuleDict(
            {f"{name}-{fold}": network for (name, fold), network in self._networks.items()}
        )
        self.register_buffer("scale", torch.ones(2, len(GRIDS), CHANNELS))
        self.register_buffer("votes", torch.full((len(self._streams),), 1 / len(self._streams)))
        self.register_buffer("switch_cost", torch.tensor(SWITCH_COSTS[0]))
        self.novelty = nn.ModuleList(Novelty() for _ in self._folds if version > 1)
        self.register_buffer("favour", torch.ones(classes), persistent=version > 1)
        if version > 1:
            self.register_buffer("restart_cost", torch.tensor(RESTART_COSTS[0]))
            self.register_buffer("usual_frames", torch.ones(classes))
            self.calm = Calm()

    def _readings(self) -> dict[str, Reading]:
        return {name: Reading(stream, self.scale.cpu().numpy()) for name, stream in self._streams.items()}

    def fit(self, examples: Sequence[Example]) -> dict[int, Recognition]:
        self.scale.copy_(torch.from_numpy(measure_scale(examples)))
        with one_thread():
            self.calm.fit(examples)
        starts, ends, classes = np.concatenate([example.segments for example in examples]).T
        for step in np.unique(classes[classes > IDLE]):
            self.usual_frames[step] = float(np.median((ends - starts)[classes == step]))
        folds = split_folds(examples, len(self._folds))
        self._fold_of = {i: fold for fold in self._folds for i in folds[fold]}
        taught = [[example for i, example in enumerate(examples) if i not in fold] for fold in folds]
        frames = sum(int((example.classes != IGNORED).sum()) for example in examples)
        steps = self._settings.fast.steps or int(np.clip(7 * np.sqrt(frames), 100, 2500))
        self._train_networks(taught, steps)
        return self._learn_from_held_out(examples)

    def _train_networks(self, taught: list[list[Example]], steps: int) -> None:
        with one_thread():
            for novelty, examples in zip(self.novelty, taught, strict=True):
                cast(Novelty, novelty).fit(examples)
        readings = self._readings()
        jobs = (
            delayed(train_network)(
                network,
                readings[name],
                taught[fold],
                steps * self._streams[name].passes,
                (self._settings.seed, fold, list(self._streams).index(name), steps),
            )
            for (name, fold), network in self._networks.items()
        )
        # Processes take seconds to start, and each would want its own share of a GPU's memory.
        light = self.scale.is_cuda or steps * len(self._networks) < 1000
        workers = min(usable_cores(), len(self._networks))
        trained = Parallel(workers, "threading" if light else "loky", return_as="generator")(jobs)
        progress = tqdm(trained, "Training", len(self._networks), unit="network")
        for weights, network in zip(progress, self._networks.values(), strict=True):
            network.load_state_dict(weights)
            network.eval()

    def _learn_from_held_out(self, examples: Sequence[Example]) -> dict[int, Recognition]:
        """The votes and the costs that suit the held-out videos, and what is then found in those."""
        if not self._fold_of:
            return {}
        outputs = {i: self._outputs(chunks_of(examples[i].arrays), [f]) for i, f in self._fold_of.items()}
        votes = learn_votes([(one.log_probabilities, examples[i].classes) for i, one in outputs.items()])
        self.votes.copy_(torch.from_numpy(votes))
        voted = [(vote(one.log_probabilities, votes), examples[i].segments) for i, one in outputs.items()]
        cost, favour = learn_decoding(voted)
        self.switch_cost.fill_(cost)
        self.favour.copy_(torch.from_numpy(favour))
        # Labels with no step twice in a row would teach never to count one twice.
        planted = plan_faults({i: examples[i] for i in outputs}, "repeat")
        seen = [(self._uncounted(one), examples[i].segments) for i, one in outputs.items()]
        seen += [(self._uncounted(self._edit_outputs(examples, p.pieces)), p.segments) for p in planted]
        self.restart_cost.fill_(learn_restart_cost(seen, self.usual_frames.cpu().numpy(), self._sharp_frames))
        return {i: self._conclude(one) for i, one in outputs.items()}

    def recognise(self, chunks: Iterable[Arrays]) -> Recognition:
        return self._conclude(self._outputs(chunks, self._folds))

    def recognise_edit(self, examples: Sequence[Example], pieces: Sequence[Splice]) -> Recognition:
        return self._conclude(self._edit_outputs(examples, pieces))

    def _edit_outputs(self, examples: Sequence[Example], pieces: Sequence[Splice]) -> _Outputs:
        arrays = cut_together([example.arrays for example in examples], pieces)
        fold = self._fold_of.get(pieces[0].video)
        return self._outputs(chunks_of(arrays), self._folds if fold is None else [fold])

    @one_thread()
    @torch.inference_mode()
    def _outputs(self, chunks: Iterable[Arrays], folds: Sequence[int]) -> _Outputs:
        readings, device = self._readings(), self.scale.device
        codes: dict[tuple[str, int], list[Tensor]] = {member: [] for member in product(readings, folds)}
        shapes, movement, frames = [], [], 0
        for chunk in chunks:
            distinct, rows = _without_repeats(chunk)
            for name, reading in readings.items():
                cells = reading.plain(distinct).to(device)
                for fold in folds:
                    codes[name, fold].append(self._networks[name, fold].encode(cells).half()[rows])
            if self.novelty:
                shapes.append(shapes_of(distinct["scene"])[rows])
                movement.append(self.calm.movement(distinct["scene"])[rows])
            frames += len(rows)

        by_stream = torch.zeros(len(readings), frames, self._classes, device=device)
        phases = torch.zeros(frames, self._classes, PHASES, device=device)
        strangeness = torch.zeros(frames, 2, device=device)
        for (number, (name, stream)), fold in product(enumerate(self._streams.items()), folds):
            for part, logits in self._networks[name, fold].classify(
                torch.cat(codes.pop((name, fold))).float()
            ):
                by_stream[number, part] += logits[:, 0].logsumexp(-1).log_softmax(1) / len(folds)
                phases[part] += logits[:, 0] / (len(readings) * len(folds))
                if stream.both_ways:
                    strangeness[part, 0] += logits.logsumexp((2, 3)).diff()[:, 0] / len(folds)
        if self.novelty:
            whole, working = torch.cat(shapes).to(device), by_stream.sum(0).argmax(1) != IDLE
            strangeness[:, 1] = torch.stack([self.novelty[fold](whole, working) for fold in folds]).mean(0)
            calm = self.calm(torch.cat(movement))
            strangeness[calm & ~working] = strangeness[calm & ~working].clip(max=_WAITING)
            strangeness[~calm & ~working, 1] = strangeness[~calm & ~working, 1].clip(min=_BUSY_AT_NO_STEP)
        return _Outputs(*(array.cpu().numpy() for array in (by_stream, phases.softmax(2), strangeness)))

    def _uncounted(self, outputs: _Outputs) -> Recognition:
        """With steps of one kind in a row still as one."""
        probabilities = vote(outputs.log_probabilities, self.votes.cpu().numpy())
        steps = decode_steps(probabilities, float(self.switch_cost), self.favour.cpu().numpy())
        if self._version == 1:  # its held-out videos have no more than this to calibrate verdicts by
            return Recognition(probabilities, steps)
        return Recognition(probabilities, steps, outputs.phases, outputs.strangeness)

    def _conclude(self, outputs: _Outputs) -> Recognition:
        found = self._uncounted(outputs)
        if found.progress is None:
            return found
        usual, cost = self.usual_frames.cpu().numpy(), float(self.restart_cost)
        return replace(found, steps=count_repeats(found, usual, cost, self._sharp_frames))


def _without_repeats(chunk: Arrays) -> tuple[Arrays, Tensor]:
    """The frames that differ from the one before, and for each frame its row among those."""
    changes = [(grid[1:] != grid[:-1]).any(axis=(1, 2, 3)) for grid in chunk.values()]
    is_new = np.append(True, np.any(changes, axis=0))
    return {view: grid[is_new] for view, grid in chunk.items()}, torch.from_numpy(is_new.cumsum() - 1)


def recogniser(settings: TrainSettings, classes: int, version: int) -> Ensemble:
    return Ensemble(settings, classes, version)
