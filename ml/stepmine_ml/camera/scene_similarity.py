"""Tells whether a picture is like the training videos, by where its edges lie and how they run."""

from collections.abc import Sequence

import cv2
import numpy as np

from stepmine_ml.engines.segments import runs

THUMBNAIL_S = 1.0
THUMBNAIL_SIZE = (32, 24)
LEAST_SHARE = 0.6
"""The least likeness that passes, as a share of that which 19 in 20 training pictures reach."""
_KEPT_PER_VIDEO = 6
_PASSING_S = 2.0
"""For this long, an odd picture among good ones is someone passing the lens."""


def thumbnail(grey: np.ndarray) -> np.ndarray:
    return cv2.resize(grey, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)


def edges(thumbnails: np.ndarray, ignored: np.ndarray | None = None) -> np.ndarray:
    """Vectors of length 1 that a change of light leaves alone; shorter for a picture with nothing in it."""
    slopes = np.stack([np.gradient(thumbnails.astype(np.float32), axis=axis) for axis in (1, 2)], axis=1)
    slopes /= np.sqrt(np.linalg.norm(slopes, axis=1, keepdims=True) + 1)
    if ignored is not None:
        slopes *= ~np.expand_dims(ignored, -3)
    flat = slopes.reshape(len(thumbnails), -1)
    return flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 10)


def likeness(thumbnails: np.ndarray, known: np.ndarray, ignored: np.ndarray | None = None) -> np.ndarray:
    """For each thumbnail, its correlation with the nearest known one: 1 is the same, 0 is unrelated."""
    templates = edges(known, ignored).T
    parts = (thumbnails[first : first + 1000] for first in range(0, len(thumbnails), 1000))
    return np.concatenate([(edges(part, ignored) @ templates).max(axis=1) for part in parts])


def learn_scene(videos: Sequence[np.ndarray], groups: Sequence[str]) -> tuple[np.ndarray, float]:
    """Thumbnails to remember, and the least likeness to accept: well below that between the groups."""
    kept = [video[np.unique(np.linspace(0, len(video) - 1, _KEPT_PER_VIDEO).astype(int))] for video in videos]
    known = np.concatenate(kept)
    owners = np.repeat(groups, [len(part) for part in kept])
    if len(set(groups)) == 1:
        return known, 0.4
    seen = np.concatenate([likeness(known[owners == g], known[owners != g]) for g in sorted(set(groups))])
    return known, round(LEAST_SHARE * float(np.quantile(seen, 0.05)), 3)


def unlike_stretches(
    thumbnails: np.ndarray,
    known: np.ndarray,
    least: float,
    duration_s: float,
    ignored: np.ndarray | None = None,
) -> list[tuple[float, float]]:
    """The stretches, in seconds, in which the picture is unlike the known ones but for `ignored` pixels."""
    unlike = runs((likeness(thumbnails, known, ignored) < least).astype(int))
    return [
        (float(first * THUMBNAIL_S), min(float(last * THUMBNAIL_S), duration_s))
        for first, last, odd in unlike
        if odd and ((last - first) * THUMBNAIL_S > _PASSING_S or last - first == len(thumbnails))
    ]
