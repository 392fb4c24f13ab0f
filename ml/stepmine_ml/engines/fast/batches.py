"""Draws the default engine's training batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from stepmine_ml.engines.fast.network import PHASES
from stepmine_ml.engines.fast.reading import Reading
from stepmine_ml.engines.interface import Arrays, Example
from stepmine_ml.engines.segments import IDLE, IGNORED
from stepmine_ml.training.edits import Splice

_BATCH_FRAMES = 512
_EDITS = {"skip": 0.12, "jump": 0.1, "repeat": 0.12, "change_video": 0.1, "wait": 0.04}
"""The chance of each edit where a step ends."""
_CUT_INSIDE = 0.12
"""The chance that a step goes on in another video. A cut must not be what gives a fault away."""
_WAIT_INSIDE = 0.25
"""The share of those that go on in their own video instead, after a wait."""
_TURN_BACK, _TURN_FORWARDS = 0.15, 0.6
"""The chances that play turns round where a step ends, for a stream that learns both ways."""
_BACKWARDS = _TURN_BACK / (_TURN_BACK + _TURN_FORWARDS)
"""The share of steps that it sees backwards. With half of them, it would read those played forwards worse."""


def phases_of(example: Example) -> np.ndarray:
    """For each frame, its class times `PHASES` plus how far its step has come. Idle and ignored ones stay."""
    parts = np.zeros(len(example.classes), int)
    for start, end, _ in example.segments.astype(int):
        parts[start:end] = np.linspace(0, PHASES, len(parts[start:end]), endpoint=False)
    return np.where(example.classes > IDLE, example.classes * PHASES + parts, example.classes)


class Batches:
    """Draws windows of labelled frames in which the steps come at any pace and in any order.

    A network that only ever saw the usual order would fill in a skipped step, and overlook a repeated one.
    """

    def __init__(self, examples: Sequence[Example], reading: Reading, random: np.random.Generator) -> None:
        self._examples, self._reading, self._random = examples, reading, random
        self._phases = [phases_of(example) for example in examples]
        self._stretches: list[Splice] = []
        """Every step, and every gap between steps, video after video. Ignored time is left out."""
        for video, example in enumerate(examples):
            edges = np.union1d(example.segments[:, :2], [0, len(example.classes)]).astype(int).tolist()
            self._stretches += [
                Splice(video, *pair) for pair in pairwise(edges) if example.classes[pair[0]] != IGNORED
            ]
        self._stretches = self._stretches or [Splice(0, 0, len(examples[0].classes))]
        self._classes = [int(examples[piece.video].classes[piece.first]) for piece in self._stretches]
        self._alike = defaultdict(list)
        for number, step in enumerate(self._classes):
            self._alike[step].append(number)
        self._ends = np.cumsum([piece.stop - piece.first for piece in self._stretches])
        lengths = [len(example.classes) for example in examples]
        # Windows are no longer than the videos, so that a network of short clips knows their ends.
        self._window = int(np.clip(0.7 * np.median(lengths), 8, max(64, 2 ** (reading.stream.layers + 1))))

    def draw(self) -> tuple[Tensor, Tensor, Tensor]:
        """Frames x cells x channels; and as windows x frames their `phases_of`, and which run backwards."""
        windows = _BATCH_FRAMES // self._window
        cells, phases, backwards = (
            torch.from_numpy(np.concatenate(part))
            for part in zip(*(self._draw_window() for _ in range(windows)), strict=True)
        )
        return cells, phases.view(windows, -1), backwards.view(windows, -1)

    def _draw_window(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        shown: list[tuple[Arrays, np.ndarray, Splice]] = []
        phases, backwards, left = [], [], self._window
        pace, pieces = self._random.uniform(-0.3, 0.3), self._pieces()
        while left:
            piece = replace(next(pieces), speed=np.exp(pace + self._random.uniform(-0.2, 0.2)))
            frames = piece.frames()
            frames = frames[0 if shown else self._random.integers(len(frames)) :][:left]
            shown.append((self._examples[piece.video].arrays, frames, piece))
            # A picture that stays as it is shows idle time, though the labelled videos may never pause.
            still = piece.play == "still"
            phases.append(np.full(len(frames), IDLE) if still else self._phases[piece.video][frames])
            backwards.append(np.full(len(frames), int(piece.play == "backwards")))
            left -= len(frames)
        return self._reading.varied(shown, self._random), np.concatenate(phases), np.concatenate(backwards)

    def _pieces(self) -> Iterator[Splice]:
        """Goes through the videos step by step from a random frame, and now and then departs from them."""
        random, stretches = self._random, self._stretches
        at = int(np.searchsorted(self._ends, random.integers(self._ends[-1]), "right"))
        edits, chances = [*_EDITS, "none"], np.cumsum(list(_EDITS.values()))
        backwards = self._reading.stream.both_ways and random.random() < _BACKWARDS
        while True:
            piece, step = stretches[at], self._classes[at]
            if backwards:
                piece = replace(piece, play="backwards")
            elif step > IDLE and random.random() < _CUT_INSIDE:
                share = random.uniform(0.2, 0.8)
                part = replace(piece, stop=piece.first + 1 + int(share * (piece.stop - piece.first)))
                yield part
                if random.random() < _WAIT_INSIDE:
                    yield from self._wait_after(part)
                else:
                    at = self._another(step)
                piece = stretches[at]
                piece = replace(piece, first=piece.first + int(share * (piece.stop - piece.first)))
            yield piece
            edit = edits[np.searchsorted(chances, random.random())]
            if edit == "wait":
                yield from self._wait_after(piece)
            if self._reading.stream.both_ways and random.random() < (
                _TURN_FORWARDS if backwards else _TURN_BACK
            ):
                backwards = not backwards
            elif edit == "repeat":
                at = self._another(step) if random.random() < 0.5 else at
            elif edit == "jump":
                at = int(random.integers(len(stretches)))
            else:
                at = (at + (1 + (edit == "skip")) * (-1 if backwards else 1)) % len(stretches)
                at = self._another(self._classes[at]) if edit == "change_video" else at

    def _wait_after(self, piece: Splice) -> Iterator[Splice]:
        if self._window >= 24:  # in a shorter one, a wait cannot be told from a step that holds still
            yield Splice(piece.video, piece.stop - 1, piece.stop + int(self._random.integers(8, 48)), "still")

    def _another(self, step: int) -> int:
        alike = self._alike[step]
        return alike[self._random.integers(len(alike))]
