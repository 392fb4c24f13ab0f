"""Prepared frames of format 1, which do not say where their video had no new pictures."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from stepmine_ml.camera.freeze_detection import find_freezes
from stepmine_ml.camera.scene_similarity import THUMBNAIL_S
from stepmine_ml.engines.fast.preparation import COLOUR
from stepmine_ml.engines.interface import Arrays
from stepmine_ml.engines.paper.preparation import RGB
from stepmine_ml.light.change import ChangeSignal
from stepmine_ml.preprocessing.prepared import Prepared, VideoFacts

_THUMBNAIL_S = 3.0


def read_released(file: Prepared, fps: float, on_end: Callable[[VideoFacts], object]) -> Iterator[Arrays]:
    """With its first two arguments, a `Reader`. Stills are looked for in the arrays' own small pictures."""
    yield from file.read(lambda facts: None)
    arrays = file.mapped()
    pictures = arrays["scene"][..., COLOUR] if "scene" in arrays else arrays["frames"][..., RGB]

    signal = ChangeSignal()
    for index, picture in enumerate(pictures):
        signal.add(index / fps, np.ascontiguousarray(picture), index / fps)
    thumbnails = file.facts.thumbnails.repeat(round(_THUMBNAIL_S / THUMBNAIL_S), axis=0)
    on_end(
        replace(
            file.facts,
            thumbnails=thumbnails,
            unseen=tuple(filter(None, find_freezes(signal, fps, look=None))),
        )
    )
