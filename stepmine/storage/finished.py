"""The work folder, and the file in it that keeps one video's finished recognition."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy

from stepmine.storage.places import Location, locate
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_ml.camera.appearance import Appearance
from stepmine_ml.camera.pose import Bump
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.preprocessing.prepared import VideoFacts


class Facts(Record):
    """What was learnt of the video itself."""

    format: Literal[2] = 2
    duration_s: float
    started_at: datetime | None
    problems: list[dict[str, Any]]
    """Each with the fields of a `Problem`."""
    bumps: tuple[Bump, ...]
    appearance: Appearance | None = None


@dataclass(frozen=True)
class Finished:
    recognition: Recognition
    facts: Facts


def work_folder(work: str | Path | Location | None, out: Path) -> Location:
    """Where finished work is kept: by default beside the output, since DVC empties the output itself."""
    return locate(work or out.absolute().parent / ".stepmine-work")


def finished_at(work: Location, model_id: str, key: str) -> Location:
    return work / f"recognised/{model_id}/{key}.safetensors"


def save_finished(
    file: Location,
    found: Recognition,
    video: VideoFacts,
    problems: list[dict[str, Any]],
    appearance: Appearance,
) -> Finished:
    """Store a result, and give it as a later `load_finished` will."""
    facts = Facts(
        duration_s=round(video.duration_s, 3),
        started_at=video.started_at,
        problems=problems,
        bumps=video.bumps,
        appearance=appearance,
    )
    arrays = found.arrays() | {"facts": np.frombuffer(facts.model_dump_json().encode(), np.uint8)}
    file.write_bytes(safetensors.numpy.save(arrays))
    return Finished(Recognition.from_arrays(arrays), facts)


def load_finished(file: Location) -> Finished | None:
    """None if the work is still to do. So is work whose file is damaged, or of another format."""
    if not file.exists():
        return None
    try:
        arrays = safetensors.numpy.load(file.read_bytes())
        return Finished(Recognition.from_arrays(arrays), Facts.parse(arrays["facts"].tobytes(), file))
    except (safetensors.SafetensorError, KeyError, InputError):
        return None
