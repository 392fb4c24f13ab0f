"""The ways in which the default engine looks at a video. Each has networks of its own."""

from dataclasses import dataclass, replace

from stepmine_ml.engines.fast.preparation import CHANGE, COLOUR, EDGES, FLOW


@dataclass(frozen=True)
class Stream:
    """Which cells a network reads, and how."""

    views: tuple[str, ...]
    channels: int
    """It reads the channels up to this one."""
    convolutional: bool
    """Whether it finds local patterns in its one view, which tells apart objects wherever they are."""
    layers: int
    """Dilated layers over time: n of them see 2**n frames to either side."""
    both_ways: bool = False
    """Whether it also learns each step played backwards, and so tells when one is being undone."""
    passes: int = 1
    """It trains so many times as long as usual, which pays where each update is cheap."""


_MOTION = Stream(("scene",), CHANGE.stop, convolutional=False, layers=6)
_LAYOUT = Stream(("scene", "close"), EDGES.stop, convolutional=False, layers=5)
_OBJECTS = Stream(("close",), COLOUR.stop, convolutional=True, layers=5)
_MOVES = Stream(("scene",), CHANGE.stop, convolutional=True, layers=5)

STREAMS = {
    1: {
        "motion": _MOTION,
        "gesture": Stream(("close",), FLOW.stop, convolutional=False, layers=5),
        "layout": _LAYOUT,
        "objects": _OBJECTS,
        "shapes": Stream(("scene",), EDGES.stop, convolutional=True, layers=5),
    },
    2: {
        "motion": _MOTION,
        "direction": Stream(("scene", "close"), CHANGE.stop, convolutional=False, layers=5, both_ways=True),
        "layout": _LAYOUT,
        "objects": _OBJECTS,
        "moves": _MOVES,
    },
    3: {"motion": replace(_MOTION, both_ways=True, passes=2), "objects": _OBJECTS, "moves": _MOVES},
}
"""By the engine's version."""
