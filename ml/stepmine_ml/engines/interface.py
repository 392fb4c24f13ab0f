"""What an engine provides, and the list of engines.

An engine has a CPU half, which needs no torch, and a network half. Decoding, the model folder, the run
folder and scoring are shared.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from stepmine_ml.settings import TrainSettings
from stepmine_ml.training.edits import Splice

if TYPE_CHECKING:
    import torch

VERSIONS = {"fast": 3, "paper": 1}
"""Each engine's version, raised when its weights change their meaning. Earlier ones stay readable."""

Arrays = dict[str, np.ndarray]
"""Named arrays, each with a row for every sampled frame."""


class FramePair(NamedTuple):
    """A sampled frame and the one before it, as RGB pictures in one light. They differ by what moved."""

    before: np.ndarray
    after: np.ndarray
    is_at_rest: bool = False
    """Whether nothing has moved for several seconds."""


def pairs_of(pictures: Sequence[np.ndarray] | np.ndarray) -> list[FramePair]:
    """The pairs of a whole video whose light needs no correction."""
    return [FramePair(before, after) for before, after in pairwise([pictures[0], *pictures])]


@dataclass(frozen=True)
class Preparation:
    """The CPU half. It is sent to decoding processes, so `start` must be picklable."""

    name: str
    """Changes whenever the arrays would, so that stale ones are not reused."""
    fps: float
    frame_size: tuple[int, int]
    start: Callable[[], Callable[[Sequence[FramePair]], Arrays]]
    """Begins a video: gives a function for its successive chunks."""
    for_training: "Preparation | None" = None
    """One that gives further arrays, if training needs any."""


@dataclass(frozen=True)
class Example:
    """A labelled video."""

    arrays: Arrays
    """Read-only, and mapped from disk."""
    segments: np.ndarray
    """One label a row: first frame, frame after the last, and class (from 1, or `IGNORED`)."""
    classes: np.ndarray
    """The class of each frame, with 0 for idle."""
    group: str
    """Videos of one group, usually a person, are never on both sides of a validation split."""


@dataclass(frozen=True)
class Recognition:
    """What a network half found in a video."""

    probabilities: np.ndarray
    """Frames by classes."""
    steps: np.ndarray
    """One a row, in order: first frame, frame after the last, class, confidence."""
    progress: np.ndarray | None = None
    """Frames by classes by phases: how far the step has come, if it is that one. Not every engine tells."""
    strangeness: np.ndarray | None = None
    """Frames by signs of work that no label names, each high where it shows. Not every engine tells."""

    def arrays(self) -> dict[str, np.ndarray]:
        """As it is stored."""
        return {
            name: np.ascontiguousarray(array, np.float64 if name == "steps" else np.float16)
            for name, array in vars(self).items()
            if array is not None
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Recognition":
        return cls(
            arrays["probabilities"], arrays["steps"], arrays.get("progress"), arrays.get("strangeness")
        )


class Recogniser(Protocol):
    """The network half: a torch module whose state holds all that it has learnt."""

    def fit(self, examples: Sequence[Example]) -> dict[int, Recognition]:
        """Train. Gives, by index, what was found in examples by networks that did not train on them."""

    def recognise_edit(self, examples: Sequence[Example], pieces: Sequence[Splice]) -> Recognition | None:
        """A video cut from one example, as seen by networks that did not train on it. None if too slow."""

    def recognise(self, chunks: Iterable[Arrays]) -> Recognition:
        """Read one video to its end. Several threads call this at once."""

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any]) -> Any: ...

    def to(self, device: "torch.device") -> Any: ...

    def eval(self) -> Any: ...


def preparation_of(settings: TrainSettings) -> Preparation:
    """The CPU half of the engine that the settings name."""
    return import_module(f"stepmine_ml.engines.{settings.engine}.preparation").preparation(settings)


def recogniser_of(settings: TrainSettings, classes: int, version: int | None = None) -> Recogniser:
    """Its untrained network half, for `classes` classes with idle. By default, of the latest version."""
    module = import_module(f"stepmine_ml.engines.{settings.engine}.recogniser")
    return module.recogniser(settings, classes, version or VERSIONS[settings.engine])
