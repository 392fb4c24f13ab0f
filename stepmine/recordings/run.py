"""The run folder: what `recognize` found, and all that `check` needs."""

import os
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from stepmine.recordings.manifest import Framing, Manifest, ModelIdentity
from stepmine.recordings.model_copy import without_people, without_thumbnails
from stepmine.recordings.recording import Recording
from stepmine.storage.outputs import claim_folder
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_files
from stepmine_eventlog.names import step_key
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.model import CALIBRATION, CARD, Model

if TYPE_CHECKING:
    import pandas as pd

    from stepmine_eventlog.table import EventLog

MANIFEST, EVENTS, FRAMES = "run.json", "events.csv", "frames.safetensors"
_FILES = (FRAMES, CARD, CALIBRATION, EVENTS, MANIFEST)


@dataclass(frozen=True, repr=False)
class Run:
    """An open run folder. It serves wherever its path does."""

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Run":
        """Open what `recognize` wrote."""
        folder = Path(folder)
        if not (file := folder / MANIFEST).is_file():
            raise InputError(
                f"{folder}: this is not a run, for it has no {MANIFEST}. Make one with `stepmine recognize`."
            )
        manifest = Manifest.parse(file.read_bytes(), file)
        recordings = [_moved_along(r, manifest.written_in, folder) for r in manifest.recordings]
        return cls(folder, manifest.model_copy(update={"recordings": recordings}))

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r}, {len(self.manifest.recordings)} recordings)"

    @property
    def model(self) -> Model:
        """The model that made it, without its weights."""
        return Model.open(self.folder)

    @property
    def steps(self) -> "pd.DataFrame":
        """The recognised steps, with the columns of `events.csv`."""
        found = {r.name: self._array("steps", r.name) for r in self.manifest.recordings}
        return _steps(self.manifest, found)

    def log(self) -> "EventLog":
        """The steps, with a case for every recording. A run whose files disagree is refused."""
        from stepmine_eventlog.read import read_log
        from stepmine_eventlog.table import EventLog

        steps, written = self.steps, read_log(self.folder / EVENTS).events
        if _plain(written) != _plain(steps):
            raise InputError(
                f"{self.folder / EVENTS}: the run is damaged, as this file is cut short or was edited. "
                "Run `stepmine recognize` again, and give any edits to `check` as --corrections."
            )
        return EventLog(steps, tuple(recording.name for recording in self.manifest.recordings))

    def recognition(self, name: str) -> Recognition | None:
        """What was found in a recording; None if its video could not be read."""
        file, kinds = self._frames
        arrays = {kind: file.get_tensor(f"{kind}/{name}") for kind in kinds.get(name, ())}
        return Recognition.from_arrays(arrays) if arrays else None

    def probabilities(self, name: str) -> np.ndarray | None:
        """A recording's frames by idle and the model's steps; None if its video could not be read."""
        found = self._array("probabilities", name)
        return None if found is None else found.astype(np.float32)

    def _array(self, kind: str, name: str) -> np.ndarray | None:
        file, kinds = self._frames
        return file.get_tensor(f"{kind}/{name}") if kind in kinds.get(name, ()) else None

    @cached_property
    def _frames(self) -> tuple[Any, dict[str, list[str]]]:
        """The open file, and the kinds of array that it holds for each recording."""
        try:
            file = safetensors.safe_open(self.folder / FRAMES, "numpy")
        except (safetensors.SafetensorError, FileNotFoundError) as error:
            raise InputError(
                f"{self.folder / FRAMES}: it cannot be read ({error}). Run `stepmine recognize` again."
            ) from None
        kinds = defaultdict(list)
        for kind, _, name in (key.partition("/") for key in file.keys()):  # noqa: SIM118
            kinds[name].append(kind)
        return file, dict(kinds)


def _steps(manifest: Manifest, found: Mapping[str, np.ndarray | None]) -> "pd.DataFrame":
    import pandas as pd

    model, rows = manifest.model, []
    for recording in manifest.recordings:
        steps, video = found.get(recording.name), recording.video.file_name
        for start, end, step, confidence in [] if steps is None else steps.tolist():
            start_s = round(start / model.fps, 3)
            end_s = min(round(end / model.fps, 3), recording.duration_s or 0)
            if end_s > start_s:
                activity = model.steps[int(step) - 1]
                rows.append((recording.name, activity, start_s, end_s, round(confidence, 3), video))
    numbers = dict.fromkeys(("start_s", "end_s", "confidence"), float)
    return pd.DataFrame(rows, columns=["case_id", "activity", *numbers, "video"]).astype(numbers)


def _plain(steps: "pd.DataFrame") -> list[tuple[Any, ...]]:
    keys = {name: step_key(name) for name in steps["activity"].unique()}
    numbers = steps.reindex(columns=["start_s", "end_s", "confidence"]).to_numpy(float).round(3).tolist()
    return sorted((keys[name], *row) for name, row in zip(steps["activity"].tolist(), numbers, strict=True))


def _moved_along(recording: Recording, written_in: str | None, folder: Path) -> Recording:
    path = Path(recording.video.address)
    if written_in is None or not path.is_absolute() or path.exists():
        return recording
    moved = (folder / os.path.relpath(path, written_in)).resolve()
    return recording.with_video(address=str(moved)) if moved.is_file() else recording


def claim_run_folder(out: Path) -> None:
    is_run = (out / FRAMES).is_file() or all((out / name).is_file() for name in (MANIFEST, CALIBRATION))
    claim_folder(out, _FILES, "a run", is_run)


def write_run(
    out: Path,
    model: Model,
    camera: Framing,
    recordings: Sequence[Recording],
    found: Mapping[str, Recognition],
    forgotten: Container[str] = (),
) -> Run:
    """Write a run folder. `found` goes by recording, and lacks those that could not be read.

    It gets no thumbnail of the training videos whose hashes are `forgotten`.
    """
    from stepmine_eventlog.write import write_table

    card = model.card
    identity = ModelIdentity(id=card.id, engine=card.engine, steps=card.steps, fps=card.fps)
    manifest = Manifest(
        model=identity, camera=camera, recordings=list(recordings), written_in=str(out.absolute())
    )
    arrays = {f"{kind}/{name}": array for name in found for kind, array in found[name].arrays().items()}
    card_copy, calibration = without_thumbnails(
        (model.folder / CARD).read_bytes(), (model.folder / CALIBRATION).read_bytes(), forgotten
    )
    with whole_files(out, _FILES) as drafts:
        drafts[CARD].write_bytes(without_people(card_copy))
        drafts[CALIBRATION].write_bytes(calibration)
        drafts[FRAMES].write_bytes(safetensors.numpy.save(arrays))
        write_table(_steps(manifest, {name: one.steps for name, one in found.items()}), drafts[EVENTS])
        drafts[MANIFEST].write_bytes(manifest.model_dump_json(indent=2).encode())
    return Run(out, manifest)
