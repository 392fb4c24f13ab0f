"""What the paper's networks see of each frame (its section 3.1.1)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from stepmine_ml.engines.interface import Arrays, FramePair, Preparation
from stepmine_ml.engines.motion import Masks, MotionMask, OpticalFlow, grey
from stepmine_ml.settings import TrainSettings

RGB, TARGET, FLOW = slice(0, 3), slice(3, 4), slice(4, 6)
"""The channels of a prepared frame. Flow is stored around 128."""
_HALF_FLOW = 0.02
"""The shift, as a share of the picture, that uses half of the flow's range."""


def preparation(settings: TrainSettings) -> Preparation:
    side, fps = settings.paper.side, settings.paper.fps
    working = max(side, 128)  # in a smaller picture the opening erases fingers and tools
    return Preparation(f"paper-1-{side}", fps, (working, working), partial(_start, side))


def _start(side: int) -> Callable[[Sequence[FramePair]], Arrays]:
    preprocess = Preprocessor()
    return lambda pairs: {"frames": np.stack([pack(preprocess(pair.after), side) for pair in pairs])}


class Stages(NamedTuple):
    """One frame after each stage."""

    picture: np.ndarray
    grey: np.ndarray
    masks: Masks
    target: np.ndarray
    """The grey picture where the opened mask is, and black elsewhere."""
    flow: np.ndarray
    """From the previous frame's target to this one's, in pixels."""


class Preprocessor:
    """Takes the successive RGB pictures of one video through the stages."""

    def __init__(self) -> None:
        self._mask, self._flow = MotionMask(), OpticalFlow()
        self._before: np.ndarray | None = None

    def __call__(self, picture: np.ndarray) -> Stages:
        shades = grey(picture)
        masks = self._mask(shades)
        target = cv2.bitwise_and(shades, masks.opened)
        before, self._before = target if self._before is None else self._before, target
        flow = self._flow(before, target)
        # The estimate spreads into the black background, where nothing shows whether it is right.
        return Stages(picture, shades, masks, target, cv2.copyTo(flow, cv2.max(before, target)))


def pack(stages: Stages, side: int) -> np.ndarray:
    """A prepared frame: side x side x 6 bytes."""
    picture, target, flow = (
        cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA)
        for part in (stages.picture, stages.target, stages.flow)
    )
    shift = flow / stages.picture.shape[1]
    squeezed = 128.5 + 127 * shift / (np.abs(shift) + _HALF_FLOW)
    return np.dstack([picture, target, squeezed.astype(np.uint8)])
