"""The light of a factory, put on a video: flicker, hunting exposure, daylight, lamps, shadows and dusk."""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np

Light = Callable[[np.ndarray, float], np.ndarray]
"""Takes an RGB picture as floats, and its time in seconds."""


def _places(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Across and down, from 0 to 1, in shapes that broadcast over the picture."""
    height, width = picture.shape[:2]
    return np.linspace(0, 1, width, dtype="f")[:, None], np.linspace(0, 1, height, dtype="f")[:, None, None]


def _wave(turns):
    return np.sin(2 * np.pi * turns, dtype="f")


def bands(depth: float, count: float, per_s: float) -> Light:
    """Mains flicker as a rolling shutter shows it."""
    return lambda picture, time_s: picture * (1 + depth * _wave(count * _places(picture)[1] + per_s * time_s))


def swing(period_s: float, levels: float = 0, gain: float = 0, during_s=(0, np.inf)) -> Light:
    """The whole picture gets lighter and darker, by grey levels or by a share."""

    def light(picture: np.ndarray, time_s: float) -> np.ndarray:
        phase = _wave(time_s / period_s) * (during_s[0] <= time_s <= during_s[1])
        return picture * (1 + gain * phase) + levels * phase

    return light


def switched(picture: np.ndarray, time_s: float) -> np.ndarray:
    return picture + 35 * min(max(time_s - 8, 0), 1)


def lamp(picture: np.ndarray, time_s: float) -> np.ndarray:
    """A warm lamp beside the work is switched on and off."""
    across, down = _places(picture)
    pool = np.exp(-((across - 0.35) ** 2) / 0.12) * np.exp(-((down - 0.4) ** 2) / 0.12)
    return picture * (1 + pool * np.float32([0.45, 0.4, 0.3]) * (time_s % 20 > 7))


def shadow(picture: np.ndarray, time_s: float) -> np.ndarray:
    """A soft shadow crosses the picture every 12 s."""
    across, down = _places(picture)
    return picture * (1 - 0.35 * np.exp(-((across + 0.3 * down + 0.5 - time_s % 12 / 5) ** 2) / 0.06))


def dim(share: float, noise: float) -> Light:
    """Less light, and a sensor's noise of so many grey levels."""

    def light(picture: np.ndarray, time_s: float) -> np.ndarray:
        cv2.setRNGSeed(round(1000 * time_s) + 1)
        return picture * share + cv2.randn(np.empty_like(picture), (0,) * 3, (noise,) * 3)

    return light


ORDINARY: dict[str, Light] = {
    "bands of 5%": bands(0.05, 3, 0.7),
    "fine bands of 12%": bands(0.12, 8, 1.9),
    "hunting brightness": swing(1.3, levels=18),
    "hunting gain": swing(0.9, gain=0.2),
    "hunting for 4 s": swing(1.3, levels=18, during_s=(7.8, 11.7)),
    "clouds": swing(15, levels=44),
    "switched on": switched,
    "local lamp": lamp,
    "passing shadow": shadow,
    "30% of the light": dim(0.3, 4.5),
}
TOO_POOR: dict[str, Light] = {"5% of the light": dim(0.05, 6), "washed out": lambda picture, _: picture * 6}


def lit(pictures: Iterable[np.ndarray], light: Light, fps: float) -> Iterator[np.ndarray]:
    for number, picture in enumerate(pictures):
        yield cv2.convertScaleAbs(np.maximum(light(picture.astype("f"), number / fps), 0))
