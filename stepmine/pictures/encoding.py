"""Encodes pictures that have passed the gate. No other module turns footage into a file or a response."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import av
import cv2

from stepmine.pictures.gate import Shown
from stepmine.recordings.h264 import x264_options

CLIP_FPS = 12
_JPEG_QUALITY = 80


def encoded(shown: Shown, kind: Literal[".jpg", ".png"] = ".jpg") -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY] if kind == ".jpg" else []
    return cv2.imencode(kind, cv2.cvtColor(shown.pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


@contextmanager
def clip_encoder(path: Path, height: int, width: int) -> Iterator[Callable[[Shown], None]]:
    """Gives a function that adds a picture to an H.264 clip."""
    with av.open(path, "w", format="mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", CLIP_FPS, x264_options(crf=25))
        codec = stream.codec_context
        codec.height, codec.width, codec.pix_fmt = height, width, "yuv420p"
        yield lambda shown: container.mux(stream.encode(av.VideoFrame.from_ndarray(shown.pixels, "rgb24")))
        container.mux(stream.encode())
