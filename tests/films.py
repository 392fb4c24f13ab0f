"""Writes video files for tests, awkward ones included."""

from fractions import Fraction

import av
import numpy as np

from benchmarks.disturbances import moved
from stepmine_ml.camera.picture import View
from stepmine_ml.camera.pose import Pose
from stepmine_ml.engines.interface import Preparation
from stepmine_ml.preprocessing.decoding import decode
from stepmine_ml.preprocessing.frame_analysis import DecodingJob

_SMALL = View((160, 120))


def write_film(
    path,
    pictures,
    times=None,
    *,
    fps=10,
    codec="libx264",
    pix_fmt="yuv420p",
    rotation=0,
    mirrored=False,
    pixel_aspect=None,
    tags=None,
    format=None,
    options=None,
    muxer=None,
):
    """Write RGB pictures, at `fps` or at the given times in seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pictures = list(pictures)
    rate = Fraction(fps).limit_denominator(1001)
    quiet = {
        "libx264": {"preset": "veryfast"},
        "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
        "libvpx": {"deadline": "realtime"},
    }
    with av.open(f"file:{path}", "w", format=format, container_options=muxer or {}) as container:
        stream = container.add_stream(codec, rate, options=quiet.get(codec, {}) | (options or {}))
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        if codec not in ("libx264", "libx265"):
            stream.codec_context.bit_rate = 2_000_000
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        container.metadata.update(tags or {})
        tick = stream.codec_context.time_base = 1 / rate if times is None else Fraction(1, 30000)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = index if times is None else round(times[index] / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def remux(source, path, change, format=None):
    """Copy a film's packets. `change(number, packet)` may alter one, or give False to leave it out."""
    with av.open(str(source)) as original, av.open(str(path), "w", format=format) as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        for number, packet in enumerate(p for p in original.demux(video=0) if p.size):
            if packet.dts is not None and change(number, packet) is not False:
                packet.stream = stream
                copy.mux(packet)
    return path


def pictures_of(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def facts_of(path, view=_SMALL, scene=None, threads=1):
    """What reading a film through tells of it, with no engine."""
    nothing = Preparation("nothing", 5, view.size, lambda: lambda pictures: {})
    *_, (facts,) = decode(DecodingJob(path, nothing, (view,), threads, scene))
    return facts


def flashing(times, at_s, size=(48, 64)):
    """Dark pictures, but for 0.2 s from `at_s`."""
    return [
        np.full((*size, 3), 230 if at_s - 1e-6 <= time < at_s + 0.2 - 1e-6 else 20, np.uint8)
        for time in times
    ]


def scenery(size=(120, 160), seed=0):
    """A picture with edges all over."""
    random = np.random.default_rng(seed)
    picture = np.full((*size, 3), 110, np.uint8)
    for _ in range(40):
        top, left = random.integers(0, size)
        height, width = random.integers(size[0] // 12, size[0] // 3, 2)
        picture[top : top + height, left : left + width] = random.integers(30, 190)
    return picture


def circling(times, size=(120, 160)):
    """A white square that goes round the `scenery` once in 9 s, and never rests."""
    background, side = scenery(size), size[0] // 5
    for time in times:
        picture, turn = background.copy(), 2 * np.pi * time / 9
        top, left = ((np.array(size) - side) * (0.5 + 0.45 * np.array([np.sin(turn), np.cos(turn)]))).astype(
            int
        )
        picture[top : top + side, left : left + side] = 255
        yield picture


def bumped(pictures, right=0.0, down=0.0, turn_degrees=0.0, zoom=1.0):
    """As a camera shows them that was moved; the turn is clockwise."""
    return [moved(picture, Pose(right, down, turn_degrees, zoom)) for picture in pictures]


def noisy(count, size=(48, 64)):
    """Pictures that compress badly, so that a share of the bytes is a share of the time."""
    return np.random.default_rng(0).integers(0, 255, (count, *size, 3), np.uint8)
