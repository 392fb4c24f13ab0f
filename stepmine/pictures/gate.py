"""Decides whether a picture may be shown, and masks it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import cv2
import numpy as np
from av import VideoFrame

from stepmine.pictures.homes import Home
from stepmine.pictures.withheld import Reason, WithheldError, card
from stepmine.recordings.recording import Part, Recording
from stepmine.settings import Settings
from stepmine_eventlog.names import tidy
from stepmine_ml.camera.masking import TRACKED_SIDE, Masker, surroundings
from stepmine_ml.camera.picture import Camera, Shrinker, View
from stepmine_ml.settings import Region

_DAY_S = 86400


class Shown(NamedTuple):
    """A picture that has passed the gate, as height x width x RGB."""

    pixels: np.ndarray
    withheld: Reason | None = None
    """Why the pixels are only a card that says so."""

    def withheld_as(self, reason: Reason) -> "Shown":
        return Shown(card(reason, *self.pixels.shape[:2]), reason)


@dataclass(frozen=True)
class Gate:
    """Holds pictures to a station's settings of today, whenever they were filmed."""

    settings: Settings
    homes: tuple[Home, ...]
    """The regions are masked as they lie in each of these."""
    earlier: tuple[Region, ...] = ()
    """The private regions with which the videos were recognised. They stay private."""

    @property
    def private(self) -> tuple[Region, ...]:
        return tuple(dict.fromkeys((*self.earlier, *self.settings.camera.blank.values())))

    def hidden(self, station: str | None, region: Region | None) -> tuple[Region, ...]:
        """All that a station's picture must not show, if it is cut to `region`."""
        today = {tidy(name): own for name, own in self.settings.camera.stations.items()}.get(station or "")
        return tuple(dict.fromkeys((*self.private, *surroundings(region), *surroundings(today))))

    def has_expired(self, made_s: float) -> bool:
        days = self.settings.report.keep_days
        return days is not None and time.time() - made_s > days * _DAY_S

    def admit(self, made_s: float | None = None, sha256: str | None = None) -> None:
        """Raise unless pictures may be shown at all, of a report of that time and of that video."""
        if not self.settings.report.clips:
            raise WithheldError("switched_off")
        if made_s is not None and self.has_expired(made_s):
            raise WithheldError("expired")
        if sha256 in self.settings.forgotten.videos:
            raise WithheldError("forgotten")

    def maskers(self, station: str | None, region: Region | None) -> list[Masker]:
        """A picture must pass them all. There are none where nothing is hidden, so that costs nothing."""
        if not (hidden := self.hidden(station, region)):
            return []
        homes = [home(station, region) for home in self.homes]
        distinct = {thumbnails.tobytes(): thumbnails for thumbnails in homes if len(thumbnails)}
        return [Masker(one, region, hidden) for one in [*distinct.values()] or [np.empty(0, np.uint8)]]


def masked(picture: np.ndarray, maskers: Iterable[Masker], *unmasked: np.ndarray) -> Shown:
    """Mask `picture` in place. `unmasked` are the small pictures that `Masker.mask` takes, in colour."""
    greys, shown = [cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in unmasked], Shown(picture)
    return shown if all(masker.mask(picture, *greys) for masker in maskers) else shown.withheld_as("unplaced")


class GatedCamera:
    """Gives the frames of one of a recording's videos, in turn, as they may be shown."""

    def __init__(self, gate: Gate, recording: Recording, part: Part, longer_side: int) -> None:
        gate.admit(sha256=part.video.sha256)
        self._forgotten, self._station = gate.settings.forgotten, recording.station
        self._started_at = recording.started_at and recording.started_at + timedelta(seconds=part.offset_s)
        self._maskers, shrinker = gate.maskers(recording.station, recording.region), Shrinker()
        self._camera = Camera(View(longer_side, recording.region, gate.private, part.bumps), shrinker)
        regions = [recording.region, None] if surroundings(recording.region) else [None]
        self._unmasked = [Camera(View(TRACKED_SIDE, one, (), part.bumps), shrinker) for one in regions]

    def __call__(self, frame: VideoFrame) -> Shown:
        picture = self._camera(frame)
        if self._forgotten.periods and self._started_at and self._started_at.tzinfo:
            at = self._started_at + timedelta(seconds=frame.time)
            if self._forgotten.covers(at, at, self._station):
                return Shown(picture).withheld_as("forgotten")
        if not self._maskers:
            return Shown(picture)
        return masked(picture, self._maskers, *(camera(frame) for camera in self._unmasked))
