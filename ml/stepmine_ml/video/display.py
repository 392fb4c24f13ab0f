"""How a player shows a stream's frames: turned, mirrored, and stretched where pixels are not square."""

from typing import NamedTuple, Self

import numpy as np
from av import VideoFrame
from av.video.stream import VideoStream


class Display(NamedTuple):
    """The picture is first transposed, then flipped."""

    transposed: bool = False
    flipped_across: bool = False
    flipped_down: bool = False
    pixel_aspect: float = 1.0
    """A stored pixel's width over its height."""

    @classmethod
    def of(cls, frame: VideoFrame, stream: VideoStream) -> Self:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        # It takes the point (x, y) to (ax + cy, bx + dy).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        transposed = abs(b) > abs(a)
        across, down = (c, b) if transposed else (a, d)
        return cls(transposed, across < 0, down < 0, float(stream.sample_aspect_ratio or 1))

    def size(self, frame: VideoFrame) -> tuple[int, int]:
        """Width and height as shown."""
        size = max(1, round(frame.width * self.pixel_aspect)), frame.height
        return (size[1], size[0]) if self.transposed else size

    def upright(self, picture: np.ndarray) -> np.ndarray:
        picture = picture.swapaxes(0, 1) if self.transposed else picture
        return picture[:: -1 if self.flipped_down else 1, :: -1 if self.flipped_across else 1]


def attach_display(frame: VideoFrame, display: Display) -> None:
    """PyAV's frames do not tell the shape of their pixels, so the `Sampler` does."""
    if display != Display():
        frame.opaque = Display(*display)  # PyAV 17 loses an object that two frames share


def display_of(frame: VideoFrame) -> Display:
    return frame.opaque if isinstance(frame.opaque, Display) else Display()
