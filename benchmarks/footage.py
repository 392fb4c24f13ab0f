"""Makes large videos out of a small one. Each piece is encoded once, and repeated without encoding."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from stepmine_eventlog.files.atomic import whole_file

FPS = 30


def frames_of(video: Path) -> list[av.VideoFrame]:
    with av.open(video) as container:
        return list(container.decode(video=0))


def resting(frame: av.VideoFrame, count: int) -> Iterable[av.VideoFrame]:
    """A still picture with a sensor's noise."""
    picture = frame.to_ndarray(format="yuv420p")
    noise = np.random.default_rng(0).normal(0, 2, (31, *picture.shape))
    grainy = np.clip(picture + noise + 0.5, 0, 255).astype(np.uint8)
    return (av.VideoFrame.from_ndarray(grainy[i % len(grainy)], "yuv420p") for i in range(count))


def encode(
    out: Path, frames: Iterable[av.VideoFrame], size: tuple[int, int], bit_rate: int, b_frames: int = 3
) -> Path:
    if not out.exists():
        with whole_file(out) as draft, av.open(draft, "w") as container:
            stream = container.add_stream(
                "libx264", FPS, {"preset": "veryfast", "bf": str(b_frames), "g": "60"}
            )
            (stream.width, stream.height), stream.bit_rate = size, bit_rate
            for number, frame in enumerate(frames):
                frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, FPS), 0
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    return out


def join(out: Path, pieces: Sequence[Path]) -> Path:
    """Pieces of one encoding, end to end. The title makes each file's content its own."""
    if not out.exists():
        with whole_file(out) as draft, av.open(draft, "w") as joined:
            joined.metadata["title"] = out.name
            stream, offset = None, 0
            for piece in pieces:
                with av.open(piece) as source:
                    video = source.streams.video[0]
                    stream = stream or joined.add_stream_from_template(video)
                    for packet in (packet for packet in source.demux(video) if packet.size):
                        packet.pts, packet.dts, packet.stream = (
                            packet.pts + offset,
                            packet.dts + offset,
                            stream,
                        )
                        joined.mux(packet)
                    offset += video.duration
    return out
