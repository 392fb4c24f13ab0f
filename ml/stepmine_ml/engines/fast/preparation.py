"""What the default engine sees of a frame: the whole scene, and a close-up of where the work is.

Each is a small grid of cells, and each cell holds the bytes that `CHANNELS` names.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from stepmine_ml.engines.fast.focus import Focus
from stepmine_ml.engines.interface import Arrays, FramePair, Preparation
from stepmine_ml.engines.motion import OpticalFlow, grey
from stepmine_ml.settings import TrainSettings

FLOW, CHANGE, EDGES, COLOUR = range(4), range(4, 6), range(6, 10), range(10, 13)
"""Flow right, down, left and up; getting lighter and darker; edges in four directions; RGB."""
CHANNELS = COLOUR.stop
FLOW_BACK = range(CHANNELS, CHANNELS + len(FLOW))
"""Only for training: the flow to the frame before. It is not just the opposite of `FLOW`, as it starts where
that ends. A network that was shown the opposite would learn this flaw, and miss work that is truly undone."""
GRIDS = {"scene": (12, 16), "close": (12, 12)}

_FRAME = (320, 240)
_SCENE = (160, 120)
_CLOSE = 60


def preparation(settings: TrainSettings) -> Preparation:
    both_ways = Preparation("fast-2-both-ways", settings.fast.fps, _FRAME, partial(Viewer, both_ways=True))
    return Preparation("fast-2", settings.fast.fps, _FRAME, Viewer, both_ways)


class Viewer:
    """Turns the successive chunks of one video into arrays with a row for each frame."""

    def __init__(self, both_ways: bool = False) -> None:
        self._focus, self._channels = Focus(), FLOW_BACK.stop if both_ways else CHANNELS
        self._scene = _Describer(OpticalFlow(finest_scale=1), gain=2.0)
        self._close = _Describer(OpticalFlow(finest_scale=0), gain=5.0)

    def __call__(self, pairs: Sequence[FramePair]) -> Arrays:
        scene, close = (np.zeros((len(pairs), *grid, self._channels), np.uint8) for grid in GRIDS.values())
        greys: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        for i, (before, after, is_at_rest) in enumerate(pairs):
            if i and is_at_rest and np.array_equal(after, pairs[i - 1].after):
                continue
            is_known = i - 1 in greys and before is pairs[i - 1].after
            greys[i] = greys[i - 1][1] if is_known else grey(_small(before)), grey(small := _small(after))
            self._scene(small, *greys[i], scene[i], is_at_rest)
        for i, square in zip(greys, self._focus(list(greys.values())), strict=True):
            before, after = _cut(pairs[i].before, square), _cut(pairs[i].after, square)
            self._close(after, grey(before), grey(after), close[i], pairs[i].is_at_rest)
        for i in np.setdiff1d(range(len(pairs)), list(greys)):  # a key frame stands in for these
            for cells in (scene, close):
                cells[i, ..., CHANGE.stop : CHANNELS] = cells[i - 1, ..., CHANGE.stop : CHANNELS]
        return {"scene": scene, "close": close}


def _small(frame: np.ndarray) -> np.ndarray:
    return cv2.resize(frame, _SCENE, interpolation=cv2.INTER_AREA)


def _cut(frame: np.ndarray, square: np.ndarray) -> np.ndarray:
    side = round(square[2] * _FRAME[1])
    left = min(max(round(square[0] * _FRAME[0] - side / 2), 0), _FRAME[0] - side)
    top = min(max(round(square[1] * _FRAME[1] - side / 2), 0), _FRAME[1] - side)
    double = cv2.resize(frame[top : top + side, left : left + side], (2 * _CLOSE, 2 * _CLOSE))
    return cv2.resize(double, (_CLOSE, _CLOSE), interpolation=cv2.INTER_AREA)


class _Describer:
    """Fills the grids of one view, frame after frame."""

    def __init__(self, flow: OpticalFlow, gain: float) -> None:
        self._flow, self._gain = flow, gain

    def __call__(
        self, picture: np.ndarray, before: np.ndarray, after: np.ndarray, cells: np.ndarray, is_at_rest: bool
    ) -> None:
        """Roots and arcsinh put a twitch and a sweep on one scale of bytes."""

        def pooled(values: np.ndarray) -> np.ndarray:
            return cv2.resize(values, cells.shape[1::-1], interpolation=cv2.INTER_AREA)

        def both_signs(values: np.ndarray) -> np.ndarray:
            size, net = pooled(np.abs(values)), pooled(values)
            return np.maximum(np.dstack([size + net, size - net]), 0) / 2

        change = cv2.subtract(after, before, dtype=cv2.CV_32F)
        nearby = cv2.blur(np.abs(change), (5, 5))
        if not is_at_rest and nearby.max() > 1:
            # On a blank wall flow is only noise, so it fades where the picture hardly changed.
            visible = np.clip(nearby / 2 - 0.5, 0, 1)
            gain = cv2.merge([visible * self._gain] * 2)
            for channels, pair in ((FLOW, (before, after)), (FLOW_BACK, (after, before))):
                if channels.stop <= cells.shape[2]:
                    motion = np.arcsinh(self._flow(*pair) * gain)
                    cells[..., channels] = np.minimum(both_signs(motion) * 60 + 0.5, 255)
        cells[..., CHANGE] = np.sqrt(both_signs(change)) * 15.9
        across, down = cv2.spatialGradient(after)
        slopes = [(across, 0.5), (down, 0.5), (across + down, 0.35), (across - down, 0.35)]
        cells[..., EDGES] = (
            np.sqrt(pooled(cv2.merge([cv2.convertScaleAbs(s, alpha=a) for s, a in slopes])), dtype=np.float32)
            * 15.9
        )
        cells[..., COLOUR] = pooled(picture)
