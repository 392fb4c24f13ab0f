"""Takes changes of light and a sensor's noise out of a video's pictures, before any engine sees them.

A video in steady light, with the training's exposure and little noise, passes through untouched. So one
correction serves the models of every release.
"""

import cv2
import numpy as np

from stepmine_ml.engines.interface import FramePair
from stepmine_ml.light.change import Change, ChangeSignal, noise_in
from stepmine_ml.light.estimation import BRIGHTEST, DARKEST, Light, magnitude
from stepmine_ml.light.exposure import UsualExposure

_ADAPTATION_S = 10.0
"""A light that has changed for good becomes the steady one in about this time, too slowly to be motion."""
_QUIET, _SLIGHT = 0.5, 4.0
"""The grey levels of noise, and of a lasting change of light, that are not worth taking out."""
_NOISE_TIMES, _WINDOW = 1.3, 7
"""A movement stands out from the noise by this factor, over so many pixels of the halved picture."""
_DARK = 16
"""Keeps the share by which a dark pixel changes within bounds."""
_AVERAGING = 0.25
"""The weight of a new picture where nothing moves."""


class LightCorrection:
    """Follows the light of one view from sample to sample, and undoes it."""

    def __init__(self, signal: ChangeSignal, fps: float, usual: UsualExposure | None) -> None:
        self._signal, self._usual, self._adaptation = signal, usual, 1 / (_ADAPTATION_S * fps)
        self._light: Light | None = None
        """Takes the steady picture to the filmed one. None while they are the same."""
        self._filmed: np.ndarray | None = None
        self._last: np.ndarray | None = None
        """The latest picture, as it was filmed and as it was corrected."""

    def __call__(self, picture: np.ndarray, change: Change) -> FramePair:
        """Takes the signal's latest sample."""
        self._light = self._followed(change)
        if self._light is None and self._signal.noise < _QUIET:
            before, after = picture if self._filmed is None else self._filmed, picture
        else:
            steady = picture if self._light is None else self._undone(self._light, picture)
            before, after = _without_noise(steady if self._last is None else self._last, steady)
        self._filmed, self._last = picture, after
        return FramePair(before, after, self._signal.is_at_rest)

    def _followed(self, change: Change) -> Light | None:
        cells = self._signal.cells
        exposure = self._usual.light_in(cells) if self._usual else (1, 0)
        is_usual = exposure == (1, 0)
        # Nothing ties a wholly new picture to the one before, as when the lights come on in a dark hall.
        if self._last is None or 2 * self._signal.moved[-1] > cells[..., 0].size:
            return None if is_usual else Light.even(*exposure)
        if is_usual and change.light is None and self._light is None:
            return None
        light = self._light or Light.even()
        light = light if change.light is None else light.then(change.light)
        light = Light(
            *(part + self._adaptation * (aim - part) for part, aim in zip(light, exposure, strict=True))
        )
        is_over = is_usual and change.light is None and magnitude(light.on(cells) - cells).mean() < _SLIGHT
        return None if is_over else light

    def _undone(self, light: Light, picture: np.ndarray) -> np.ndarray:
        """A clipped pixel only bounds its level, so it keeps the last one if that lies within the bound."""
        steady = cv2.convertScaleAbs(cv2.threshold(light.inverse().on(picture), 0, 0, cv2.THRESH_TOZERO)[1])
        last = picture if self._last is None else self._last
        cv2.copyTo(cv2.min(steady, last), (picture <= DARKEST).view(np.uint8), steady)
        cv2.copyTo(cv2.max(steady, last), (picture >= BRIGHTEST).view(np.uint8), steady)
        return steady


def _halved_grey(picture: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _without_noise(last: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two pictures that differ only where something moved. Elsewhere, both are the mean of recent ones.

    This is a Wiener filter over time. The noise is what a usual part of the picture differs by.
    """
    old, now = _halved_grey(last), _halved_grey(new)
    difference, level = now - old, old + _DARK
    # Flicker may have finer or sharper bands than the cells in which the light was estimated.
    shares = np.sort(difference[:, ::4] / level[:, ::4])
    without_bands = difference - shares[:, [shares.shape[1] // 2]] * level
    powers = (cv2.blur(one * one, (_WINDOW, _WINDOW)) for one in (difference, without_bands))
    power = cv2.min(*powers) + 1e-6
    noise = _NOISE_TIMES**2 * noise_in(power[::3, ::3], now[::3, ::3]) + 0.1
    moved = cv2.resize(np.maximum(1 - noise / power, 0), new.shape[1::-1])
    averaged = _AVERAGING * (1 - moved)
    before, after = (cv2.blendLinear(new, last, share, 1 - share) for share in (averaged, averaged + moved))
    return before, after
