"""Where the gate learns the view for which regions were drawn: from a model, or else the training videos."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice

import cv2
import numpy as np
import safetensors.numpy

from stepmine.pictures.opening import length_of, sampled
from stepmine.storage.places import Location, StoredFile
from stepmine_eventlog.errors import StepmineError
from stepmine_ml.camera.home_view import PER_VIDEO
from stepmine_ml.camera.masking import TRACKED_SIDE
from stepmine_ml.camera.picture import Camera, View
from stepmine_ml.camera.scene_similarity import edges, thumbnail
from stepmine_ml.card import Card
from stepmine_ml.model import CALIBRATION, CARD
from stepmine_ml.settings import Region

Home = Callable[[str | None, Region | None], np.ndarray]
"""Gives thumbnails of a station, by its name and region. Without any, no picture of it can be masked."""

_MOST_VIDEOS = 9
_NONE = np.empty(0, np.uint8)


def of_model(*folders: Location) -> Home:
    """The thumbnails that a model keeps, from the first of these model or run folders that has them."""
    return partial(_of_model, folders)


def of_videos(videos: Sequence[Location]) -> Home:
    """Thumbnails of some of the videos, for a station that has no model yet."""
    return partial(_of_videos, videos)


def _of_model(folders: Sequence[Location], station: str | None, region: Region | None) -> np.ndarray:
    for folder in folders:
        if (file := (folder / CALIBRATION).stat()) and (found := _scene(file, folder / CARD)):
            thumbnails, names = found
            own = [name.endswith(f" @ {station}") for name in names]
            thumbnails = thumbnails[own] if any(own) else thumbnails
            return thumbnails[thumbnails.any(axis=(1, 2))]  # those of a forgotten video are black
    return _NONE


@lru_cache(16)
def _scene(calibration: StoredFile, card: Location) -> tuple[np.ndarray, list[str]] | None:
    """The thumbnails, and the recording of each. A model keeps equally many of each, in its card's order."""
    with suppress(StepmineError, OSError, KeyError, safetensors.SafetensorError):
        thumbnails = safetensors.numpy.load(calibration.location.read_bytes())["scene"]
        stored = Card.parse(card.read_bytes(), card)
        videos, count = stored.viewed or stored.videos, len(thumbnails)
        return thumbnails, [videos[number * len(videos) // count].name for number in range(count)]
    return None


def _of_videos(videos: Sequence[Location], station: str | None, region: Region | None) -> np.ndarray:
    return np.array([one for file in _some_of(videos) for one in _thumbnails(file, region)], np.uint8)


def usual_video(videos: Sequence[Location]) -> Location | None:
    """The one whose view is most like the others', so that regions are not drawn for a bumped camera."""
    views = {
        f.location: edges(np.array(own)).mean(axis=0)
        for f in _some_of(videos)
        if (own := _thumbnails(f, None))
    }
    return max(views, key=lambda video: sum(views[video] @ other for other in views.values()), default=None)


def _some_of(videos: Sequence[Location]) -> list[StoredFile]:
    numbers = np.linspace(0, len(videos) - 1, min(len(videos), _MOST_VIDEOS)).round().astype(int)
    return list(filter(None, (videos[number].stat() for number in numbers)))


@lru_cache(256)
def _thumbnails(video: StoredFile, region: Region | None) -> list[np.ndarray]:
    found, camera = [], Camera(View(TRACKED_SIDE, region))
    with suppress(StepmineError, OSError):  # a video that cannot be read has no vote
        for share in (np.arange(PER_VIDEO) + 0.5) / PER_VIDEO:
            with sampled(video.location, 1, share * length_of(video.location)[0]) as frames:
                found += [thumbnail(cv2.cvtColor(camera(f), cv2.COLOR_RGB2GRAY)) for f in islice(frames, 1)]
    return found
