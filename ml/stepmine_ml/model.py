"""The model folder: a JSON card, the weights, and what calibrates verdicts. Opening it needs no torch."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_files
from stepmine_ml.card import Card
from stepmine_ml.engines.interface import (
    VERSIONS,
    Preparation,
    Recogniser,
    Recognition,
    preparation_of,
    recogniser_of,
)
from stepmine_ml.engines.segments import decode_steps
from stepmine_ml.settings import Device, TrainSettings

CARD, WEIGHTS, CALIBRATION = "card.json", "weights.safetensors", "calibration.safetensors"


@dataclass(frozen=True)
class HeldOut:
    """A labelled video or an aligned cycle, as seen by a network that did not train on it."""

    person: str
    found: Recognition
    segments: np.ndarray
    """Its labels, one a row: first frame, frame after the last, and class (-1 for `ignore`)."""
    is_labelled: bool = True
    """False where the labels come from alignment, so that their times are the recogniser's own."""


@dataclass(frozen=True, repr=False)
class Model:
    """An open model folder. It serves wherever its path does."""

    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Model":
        """Open what `train` wrote."""
        folder = Path(folder)
        if not (card := folder / CARD).is_file():
            raise InputError(
                f"{folder}: this is not a model, for it has no {CARD}. Make one with `stepmine train`."
            )
        return cls(folder, Card.parse(card.read_bytes(), card))

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Model({str(self.folder)!r}, {self.card.engine} engine, {len(self.card.steps)} steps)"

    def preparation(self) -> Preparation:
        """The CPU half that gives what the weights expect."""
        preparation = preparation_of(self._settings())
        if preparation.name != self.card.features:
            raise self._too_new(f'the features "{self.card.features}"')
        return preparation

    def _settings(self) -> TrainSettings:
        card = self.card
        if card.engine_version > VERSIONS.get(card.engine, 0):
            raise self._too_new(f'version {card.engine_version} of the engine "{card.engine}"')
        return card.settings.for_reading()

    def _too_new(self, need: str) -> InputError:
        return InputError(f"{self.folder}: it needs {need}, which this version lacks. Upgrade stepmine.")

    def content(self, name: str) -> bytes:
        content = (self.folder / name).read_bytes()
        if _sha256(content) != self.card.files.get(name):
            raise InputError(
                f"{self.folder / name}: it is damaged, or belongs to another model. Copy the folder again."
            )
        return content

    def scene(self) -> np.ndarray:
        """Thumbnails of the training videos."""
        return safetensors.numpy.load(self.content(CALIBRATION))["scene"]

    def held_out(self) -> list[HeldOut]:
        arrays = safetensors.numpy.load(self.content(CALIBRATION))
        by_video: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
        for key, array in arrays.items():
            prefix, _, name = key.partition(".")
            if prefix.isdigit():
                by_video[int(prefix)][name] = array
        videos = []
        for number, own in sorted(by_video.items()):
            if "steps" not in own:  # the first release did not keep them
                own["steps"] = decode_steps(own["probabilities"], switch_cost=4)
            is_labelled = number < len(self.card.videos)
            person = self.card.videos[number].person if is_labelled else ""
            videos.append(HeldOut(person, Recognition.from_arrays(own), own["segments"], is_labelled))
        return videos

    def recogniser(self, device: Device) -> Recogniser:
        import safetensors.torch

        from stepmine_ml.runtime.device import choose_device

        recogniser = recogniser_of(self._settings(), len(self.card.steps) + 1, self.card.engine_version)
        recogniser.load_state_dict(safetensors.torch.load(self.content(WEIGHTS)))
        return recogniser.to(choose_device(device)).eval()


def save_model(
    folder: Path, card: Card, recogniser: Recogniser, scene: np.ndarray, held_out: Sequence[HeldOut | None]
) -> Model:
    """Write a model. `held_out` goes by the card's videos, and then has the aligned cycles."""
    import safetensors.torch

    arrays = {"scene": scene}
    for i, video in enumerate(held_out):
        if video is not None:
            arrays |= {f"{i}.{name}": array for name, array in video.found.arrays().items()}
            arrays[f"{i}.segments"] = np.ascontiguousarray(video.segments, np.int64)
    weights = {name: tensor.cpu().contiguous() for name, tensor in recogniser.state_dict().items()}
    contents = {WEIGHTS: safetensors.torch.save(weights), CALIBRATION: safetensors.numpy.save(arrays)}
    card = card.model_copy(update={"files": {name: _sha256(content) for name, content in contents.items()}})
    card = card.model_copy(update={"id": _sha256(card.model_dump_json().encode())[:16]})
    contents[CARD] = card.model_dump_json(indent=2).encode()
    with whole_files(folder, contents) as drafts:
        for name, content in contents.items():
            drafts[name].write_bytes(content)
    return Model(folder, card)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
