"""A model whose steps have other names now. Steps that were merged count as one class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from stepmine_eventlog.names import Renames, step_key
from stepmine_ml.card import Catch
from stepmine_ml.engines.interface import Arrays, Example, Recogniser, Recognition
from stepmine_ml.model import HeldOut, Model
from stepmine_ml.settings import Device
from stepmine_ml.training.edits import Splice


def renamed_model(model: Model, renames: Renames) -> Model:
    """The model itself, if none of its steps is concerned."""
    if all(renames(step) == step for step in model.card.steps):
        return model
    spelled: dict[str, str] = {}
    names = {old: spelled.setdefault(step_key(renames(old)), renames(old)) for old in model.card.steps}
    steps, catches = list(spelled.values()), dict[tuple[str, str], Catch]()
    for one in model.card.catches:
        own = one.model_copy(update={"step": names[one.step]})
        if other := catches.get((own.edit, own.step)):
            counts = {
                key: getattr(own, key) + getattr(other, key) for key in ("planted", "caught", "margins")
            }
            own = own.model_copy(update=counts)
        catches[own.edit, own.step] = own
    card = model.card.model_copy(update={"steps": steps, "catches": list(catches.values())})
    return RenamedModel(model.folder, card, model, (0, *(steps.index(name) + 1 for name in names.values())))


@dataclass(frozen=True, repr=False)
class RenamedModel(Model):
    """Its card has today's names, and all that it gives has their classes."""

    trained: Model
    classes: tuple[int, ...]
    """For idle and each class that was trained, today's."""

    def held_out(self) -> list[HeldOut]:
        return [
            replace(video, found=self.merged(video.found), segments=self.with_classes(video.segments))
            for video in self.trained.held_out()
        ]

    def recogniser(self, device: Device) -> Recogniser:
        return cast(Recogniser, _Merging(self.trained.recogniser(device), self))

    def with_classes(self, steps: np.ndarray) -> np.ndarray:
        """Rows of first frame, frame after the last and class. Time to leave out keeps its class."""
        steps, classes = steps.copy(), steps[:, 2].astype(int)
        steps[:, 2] = np.where(classes > 0, np.take(self.classes, classes), classes)
        return steps

    def merged(self, found: Recognition) -> Recognition:
        if len(self.card.steps) == len(self.trained.card.steps):
            return found
        shares, progress = found.probabilities.astype(np.float32), found.progress
        if progress is not None:
            weights = (shares + 1e-6)[:, :, None]
            progress = (self._members @ (weights * progress)) / (self._members @ weights)
        return Recognition(
            shares @ self._members.T, self.with_classes(found.steps), progress, found.strangeness
        )

    @cached_property
    def _members(self) -> np.ndarray:
        """Today's classes by the trained ones."""
        return np.eye(len(self.card.steps) + 1, dtype=np.float32)[:, list(self.classes)]


@dataclass(frozen=True)
class _Merging:
    """The networks of a renamed model. They recognise, and are not trained."""

    trained: Recogniser
    model: RenamedModel

    def recognise(self, chunks: Iterable[Arrays]) -> Recognition:
        return self.model.merged(self.trained.recognise(chunks))

    def recognise_edit(self, examples: Sequence[Example], pieces: Sequence[Splice]) -> Recognition | None:
        found = self.trained.recognise_edit(examples, pieces)
        return found and self.model.merged(found)
