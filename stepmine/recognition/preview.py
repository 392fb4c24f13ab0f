"""Draws the paper's preprocessing stages for each video."""

import logging
from collections.abc import Iterable
from itertools import chain, islice

from stepmine.pictures.encoding import encoded
from stepmine.pictures.gate import Gate, GatedCamera, Shown
from stepmine.pictures.homes import of_model
from stepmine.pictures.withheld import WithheldError
from stepmine.recordings.recording import Recording
from stepmine.settings import Settings
from stepmine.storage.places import Location, locate
from stepmine_ml.engines.paper.preview import preview
from stepmine_ml.model import Model
from stepmine_ml.video.reader import Sampler

logger = logging.getLogger(__name__)

_FPS, _SIDE, _FIRST_S = 5, 224, 120


def write_previews(recordings: Iterable[Recording], settings: Settings, model: Model, out: Location) -> None:
    """Write CASE.png into `out` for each recording that can be read, from its first two minutes."""
    gate = Gate(settings, (of_model(locate(model.folder)),))
    for recording in recordings:
        target = out / f"{recording.name}.png"
        target.delete()  # an earlier one may show what is private now
        try:
            if not recording.problems:
                target.write_bytes(encoded(_sheet(recording, gate), ".png"))
        except WithheldError as error:
            logger.warning("%s: it gets no preview. %s", recording.name, error)


def _sheet(recording: Recording, gate: Gate) -> Shown:
    camera = GatedCamera(gate, recording, recording.parts[0], _SIDE)
    with recording.video.location.reading() as path:
        gated = map(camera, islice(Sampler(path, _FPS), _FPS * _FIRST_S))
        pictures = (shown.pixels for shown in gated if not shown.withheld)
        if (first := next(pictures, None)) is None:
            raise WithheldError("unplaced")
        return Shown(preview(chain([first], pictures)))
