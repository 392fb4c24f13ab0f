"""Blacks out regions of the scene in each picture of a video, wherever the camera has taken them."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from stepmine_ml.camera.alignment import UNMOVED, Match, Outline, distance, searched
from stepmine_ml.camera.home_view import LEAST_LIKENESS, HomeView
from stepmine_ml.camera.picture import WHOLE, placing
from stepmine_ml.camera.pose import to_pixels
from stepmine_ml.camera.scene import coverage, grown
from stepmine_ml.camera.scene_similarity import THUMBNAIL_SIZE, thumbnail
from stepmine_ml.camera.tracking import KeyPicture
from stepmine_ml.settings import Region

TRACKED_SIDE = 256
"""The longer side of the pictures in which the camera is followed."""
_BLACK = 2
_STILL = 0.003
"""A smaller move, as a share of the picture, is noise. The masks do not tremble with it."""
_BLEED_PIXELS = 2
_MARGINS = {0.4: 0.12, 0.6: 0.04, 0.8: 0.008}
"""By the likeness of a match, how far it was seen to be off in drawn and real videos."""
_LEAST_LINK, _LINK_COST = 0.6, 0.01
"""The likeness at which one key picture places the next, and what each such link takes from the match."""


def surroundings(station: Region | None) -> tuple[Region, ...]:
    """The strips of the picture that lie outside a station.

    >>> surroundings(Region(left=0, top=0, right=0.4, bottom=1))
    (Region(left=0.4, top=0.0, right=1.0, bottom=1.0),)
    """
    own = station or WHOLE
    strips = [(0, 0, own.left, 1), (own.right, 0, 1, 1), (0, 0, 1, own.top), (0, own.bottom, 1, 1)]
    return tuple(Region(left=a, top=b, right=c, bottom=d) for a, b, c, d in strips if a < c and b < d)


def _margin(match: Match) -> float:
    """How far a match may be off, as a share of the picture: more if it is poor, or the move is large."""
    return float(np.interp(match.likeness, list(_MARGINS), list(_MARGINS.values()))) + 0.05 * distance(
        match.move
    )


class Masker:
    """Is shown a station's pictures in turn. Regions are in shares of the camera's whole picture.

    A key picture is placed against the training videos. Each later picture is compared with that one, which
    shows a move far more exactly, and becomes the key picture itself when the two no longer match.
    """

    def __init__(self, thumbnails: np.ndarray, station: Region | None, hidden: Sequence[Region]) -> None:
        self._thumbnails, self._station, self._hidden = thumbnails, station or WHOLE, tuple(hidden)
        self._key: KeyPicture | None = None
        self._key_outline: Outline | None = None
        self._matches: list[Match] = []
        self._wander = 0.0
        self._last: np.ndarray | None = None

    def mask(self, picture: np.ndarray, grey: np.ndarray, whole: np.ndarray | None = None) -> bool:
        """Black out the regions in `picture`. It must not be shown if this gives False.

        `grey` is the same picture at `TRACKED_SIDE`, and `whole` the camera's whole one, where that is at
        hand. The camera is followed in the latter, as a worker may fill most of a station.
        """
        tracked, placed = (grey, UNMOVED) if whole is None else (whole, placing(self._station))
        move = self._key.move_to(tracked) if self._key else None
        move = None if move is None else np.linalg.inv(placed) @ move @ placed
        if move is None:
            small = thumbnail(grey)
            outline = Outline(small, ~grown(small <= _BLACK, 1))
            if not (matches := self._placed(outline, round(grey.shape[1] / grey.shape[0], 2))):
                return False
            self._key, self._key_outline, self._matches = KeyPicture(tracked), outline, matches
        if move is None or distance(move) < _STILL:
            move = UNMOVED
        before, self._last = self._last, move @ self._matches[0].move
        # A picture that is taken while the camera moves is blurred along the way.
        smear = 0 if before is None else distance(self._last, before)
        self._paint(picture, UNMOVED, 0)
        for match in self._matches:
            moved = match._replace(move=move @ match.move)
            self._paint(picture, moved.move, _margin(moved) + self._wander + smear)
        return True

    def _placed(self, outline: Outline, aspect: float) -> list[Match]:
        """By the training videos, and by way of the last key picture. Where the two disagree, both count."""
        home = _home_view(self._thumbnails.tobytes(), self._station, self._hidden, aspect)
        found, self._wander = home.moves(outline), home.wander or 0.0
        if self._key_outline:
            (link,) = searched([self._key_outline], outline, aspect)
            if link.likeness >= _LEAST_LINK:
                found += [
                    Match(link.move @ match.move, min(link.likeness, match.likeness) - _LINK_COST)
                    for match in self._matches
                ]
        distinct: list[Match] = []
        for match in sorted(found, key=lambda match: -match.likeness):
            is_new = all(distance(match.move, other.move) > _margin(other) for other in distinct)
            if is_new and match.likeness >= LEAST_LIKENESS:
                distinct.append(match)
        return distinct

    def _paint(self, picture: np.ndarray, move: np.ndarray, margin: float) -> None:
        own, (height, width) = self._station, picture.shape[:2]
        for region in self._hidden:
            across = _edges(region.left, region.right, own.left, own.right, margin + _BLEED_PIXELS / width)
            down = _edges(region.top, region.bottom, own.top, own.bottom, margin + _BLEED_PIXELS / height)
            corners = np.array([(across[x], down[y], 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])
            points = (to_pixels(width, height) @ move @ corners.T)[:2].T
            cv2.fillConvexPoly(picture, points.round().astype(np.int32), (0, 0, 0))


def _edges(low: float, high: float, own_low: float, own_high: float, margin: float) -> np.ndarray:
    """A region's two edges in shares of a station.

    A region that reaches the picture's edge stands for what lies beyond it too, which a move brings in.
    """
    edges = (np.array([low or -np.inf, high if high < 1 else np.inf]) - own_low) / (own_high - own_low)
    return (edges + np.array([-margin, margin])).clip(-2, 3)


@lru_cache(32)
def _home_view(content: bytes, station: Region, hidden: tuple[Region, ...], aspect: float) -> HomeView:
    thumbnails = np.frombuffer(content, np.uint8).reshape(-1, *THUMBNAIL_SIZE[::-1])
    unseen = thumbnails.max(axis=0, initial=0) <= _BLACK
    for region in hidden:
        unseen |= coverage(region, station) > 1e-6
    return HomeView(thumbnails, ~grown(unseen, 1), aspect)
