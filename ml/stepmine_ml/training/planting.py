"""Plans the faults that are planted in held-out videos, to see which of them a model would catch."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stepmine_ml.engines.interface import Example
from stepmine_ml.engines.segments import IDLE
from stepmine_ml.training.edits import Splice

Edit = Literal["skip", "swap", "repeat", "redo"]
BUDGET: dict[Edit, int] = {"skip": 200, "swap": 30, "repeat": 30, "redo": 30}
"""About how many faults of each kind are planted. Skips are stated for each step, so they need the most."""
MOST_STEPS = 40
"""A longer video is cut down to this many steps around the fault."""


@dataclass(frozen=True)
class Planted:
    """A video with one fault."""

    edit: Edit
    video: int
    labels: np.ndarray
    """The labels of the stretch that was edited, as they were, in frames from its start."""
    number: int
    """Which of those labels was edited. A swap is with the one after it."""
    pieces: tuple[Splice, ...]
    segments: np.ndarray
    """The labels after the edit. A step that runs backwards has none."""
    stretch: tuple[int, int]
    """The frames that the edit put in. For a skip, both ends are the place of the cut."""

    @property
    def step(self) -> int:
        return int(self.labels[self.number, 2])


def plan_all(examples: Mapping[int, Example]) -> list[Planted]:
    return [planted for edit in BUDGET for planted in plan_faults(examples, edit)]


def plan_faults(examples: Mapping[int, Example], edit: Edit) -> Iterator[Planted]:
    """Faults at every step, spread over the examples, which go by their index."""
    places: dict[int, list[tuple[int, int]]] = {}
    for video, example in examples.items():
        rows, steps = example.segments, example.segments[:, 2].tolist()
        # A clip of one step is no case, and labels that overlap cannot be cut apart.
        if len(steps) > 1 and (rows[1:, 0] >= rows[:-1, 1]).all():
            for number, step in enumerate(steps):
                low, high = _excerpt(number, len(steps))
                is_whole = min(steps[low:high]) > IDLE
                if is_whole and (edit != "swap" or steps[number + 1 : number + 2] not in ([], [step])):
                    places.setdefault(step, []).append((video, number))
    random = np.random.default_rng(list(BUDGET).index(edit))
    for _, choices in sorted(places.items()):
        for video, number in random.permutation(choices)[: max(1, BUDGET[edit] // len(places))].tolist():
            yield _plant(edit, video, examples[video].segments, len(examples[video].classes), number)


def _excerpt(number: int, count: int) -> tuple[int, int]:
    low = max(0, min(number - MOST_STEPS // 2, count - MOST_STEPS))
    return low, min(count, low + MOST_STEPS)


def _plant(edit: Edit, video: int, rows: np.ndarray, frames: int, number: int) -> Planted:
    low, high = _excerpt(number, len(rows))
    first, stop = int(rows[low, 0]) if low else 0, int(rows[high, 0]) if high < len(rows) else frames
    start, end, _ = rows[number].tolist()
    own = Splice(video, start, end)
    if edit == "swap":
        middle, end = (
            [Splice(video, *rows[number + 1, :2].tolist()), Splice(video, end, rows[number + 1, 0]), own],
            rows[number + 1, 1],
        )
    else:
        middle = {
            "skip": [],
            "repeat": [own, own],
            "redo": [own, Splice(video, start, end, "backwards"), own],
        }[edit]
    pieces = tuple(
        p for p in (Splice(video, first, start), *middle, Splice(video, end, stop)) if p.stop > p.first
    )
    segments, at = [], 0
    for piece in pieces:
        if piece.play == "forwards":
            inside = rows[(rows[:, 0] >= piece.first) & (rows[:, 1] <= piece.stop)]
            segments.append(inside + np.array([1, 1, 0]) * (at - piece.first))
        at += piece.stop - piece.first
    stretch = start - first, start - first + sum(piece.stop - piece.first for piece in middle)
    labels = rows[low:high] - np.array([first, first, 0])
    return Planted(edit, video, labels, number - low, pieces, np.concatenate(segments), stretch)
