"""Turns a decoded frame into the small, upright and blanked picture that is looked at."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter

from stepmine_ml.camera.pose import Bump, Pose, to_pixels
from stepmine_ml.settings import Region
from stepmine_ml.video.display import display_of

WHOLE = Region(left=0, top=0, right=1, bottom=1)
_HALVED_FROM = 1000
_DOUBT_S, _DOUBT = 5.0, 0.015
"""How far the time of a bump, and its size as a share of the picture, may be off."""


@dataclass(frozen=True)
class View:
    """A part of the picture, at a size. Regions lie where they did in the training videos."""

    size: tuple[int, int] | int
    """Width and height; or the longer side, for the picture's own shape with even sides."""
    region: Region | None = None
    blank: tuple[Region, ...] = ()
    bumps: tuple[Bump, ...] = field(default=(), repr=False)
    """To be undone."""


def placing(region: Region) -> np.ndarray:
    """The matrix that takes shares of a region to shares of the whole picture."""
    across, down = region.right - region.left, region.bottom - region.top
    return np.array([[across, 0, region.left], [0, down, region.top], [0, 0, 1]])


def _pixels(region: Region, picture: np.ndarray, margin: int = 0) -> tuple[slice, slice]:
    height, width = picture.shape[:2]
    return (
        slice(max(0, math.floor(region.top * height) - margin), math.ceil(region.bottom * height) + margin),
        slice(max(0, math.floor(region.left * width) - margin), math.ceil(region.right * width) + margin),
    )


def blank_out(picture: np.ndarray, regions: Iterable[Region]) -> None:
    """Black out regions, and the two pixels around them into which scaling has bled."""
    for region in regions:
        picture[_pixels(region, picture, margin=2)] = 0


def _blank_along(
    picture: np.ndarray, regions: Iterable[Region], poses: Sequence[Pose], aspect: float
) -> None:
    """Black out regions where they were drawn, where these poses have taken them, and on the way."""
    pixels = to_pixels(*picture.shape[1::-1])
    for region in regions:
        # A region that reaches an edge stands for what lies beyond it too, which a bump brings into view.
        across = region.left - _DOUBT if region.left else -1, region.right + _DOUBT if region.right < 1 else 2
        down = region.top - _DOUBT if region.top else -1, region.bottom + _DOUBT if region.bottom < 1 else 2
        corners = np.array([(x, y, 1) for x in across for y in down]).T
        points = np.hstack([pixels @ pose.matrix(aspect) @ corners for pose in (Pose(), *poses)])
        cv2.fillConvexPoly(picture, cv2.convexHull(points[:2].T.round().astype(np.int32)), (0, 0, 0))


def _may_be_halved(frame: VideoFrame, width: int, height: int) -> bool:
    is_plain = frame.format.name in ("yuv420p", "yuvj420p") and frame.width % 4 == frame.height % 4 == 0
    return is_plain and frame.height >= max(_HALVED_FROM, 2 * height) and frame.width >= 2 * width


def _halved(frame: VideoFrame) -> VideoFrame:
    """OpenCV averages 2 x 2 pixels several times as fast as FFmpeg's scaler passes over them."""
    half = VideoFrame(frame.width // 2, frame.height // 2, frame.format.name)
    half.colorspace, half.color_range = frame.colorspace, frame.color_range
    for planes in zip(frame.planes, half.planes, strict=True):
        source, target = (
            np.asarray(p, np.uint8).reshape(-1, p.line_size)[: p.height, : p.width] for p in planes
        )
        cv2.resize(source, target.shape[::-1], target, interpolation=cv2.INTER_AREA)
    return half


class Shrinker:
    """Gives a frame upright and at a size, as RGB. Cameras that share one share the picture too."""

    def __init__(self) -> None:
        self._scalers: dict[tuple[int, int], VideoReformatter] = {}
        self._frame: VideoFrame | None = None
        self._half: VideoFrame | None = None
        self._pictures: dict[tuple[int, int], np.ndarray] = {}

    def __call__(self, frame: VideoFrame, size: tuple[int, int]) -> np.ndarray:
        if frame is not self._frame:
            self._frame, self._pictures, self._half = frame, {}, None
        if size not in self._pictures:
            display = display_of(frame)
            width, height = size[::-1] if display.transposed else size
            scaler = self._scalers.setdefault(size, VideoReformatter())
            if _may_be_halved(frame, width, height):
                frame = self._half = self._half or _halved(frame)
            scaled = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
            self._pictures[size] = display.upright(scaled.to_ndarray())
        return self._pictures[size]


class Camera:
    """Gives one view of each frame that a `Sampler` gives, as height x width x RGB."""

    def __init__(self, view: View, shrinker: Shrinker | None = None) -> None:
        self._view, self._shrink = view, shrinker or Shrinker()

    def __call__(self, frame: VideoFrame, time_s: float | None = None) -> np.ndarray:
        """`time_s` is for a frame that does not bear its own."""
        region, size = self._view.region or WHOLE, self._view.size
        across, down = region.right - region.left, region.bottom - region.top
        full = display_of(frame).size(frame)
        if isinstance(size, int):
            scale = min(1.0, size / max(full[0] * across, full[1] * down)) / 2
            size = (2 * max(1, round(full[0] * across * scale)), 2 * max(1, round(full[1] * down * scale)))
        width, height = round(size[0] / across), round(size[1] / down)
        if self._view.region:  # a small region is enlarged after it is cut out, not before
            width, height = min(width, full[0]), min(height, full[1])
        picture = self._shrink(frame, (width, height))
        if self._view.blank or self._view.bumps or self._view.region is None:
            picture = picture.copy()
            blank_out(picture, self._view.blank)
        if self._view.bumps:
            picture = self._steadied(picture, frame.time if time_s is None else time_s, full[0] / full[1])
        if self._view.region is None:
            return picture
        return cv2.resize(picture[_pixels(region, picture)], size, interpolation=cv2.INTER_AREA)

    def _steadied(self, picture: np.ndarray, time_s: float, aspect: float) -> np.ndarray:
        near = [
            bump for bump in self._view.bumps if bump.start_s - _DOUBT_S <= time_s < bump.end_s + _DOUBT_S
        ]
        if near:
            _blank_along(picture, self._view.blank, [bump.pose for bump in near], aspect)
        pose = next((bump.pose for bump in near if bump.start_s <= time_s < bump.end_s), None)
        if pose is None:
            return picture
        size = picture.shape[1], picture.shape[0]
        matrix = to_pixels(*size) @ pose.matrix(aspect) @ np.linalg.inv(to_pixels(*size))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(picture, matrix[:2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        blank_out(picture, self._view.blank)
        return picture
