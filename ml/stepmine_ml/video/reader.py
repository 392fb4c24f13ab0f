"""Decodes a video by timestamp, as a stream."""

import math
from collections.abc import Generator, Iterable, Iterator
from datetime import datetime
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.stream import VideoStream

from stepmine_ml.camera.picture import Camera, View
from stepmine_ml.settings import Region
from stepmine_ml.video.container import (
    Source,
    is_stamped,
    open_video,
    refuse_oversized,
    size_of,
    stated_start,
)
from stepmine_ml.video.damage import Damage
from stepmine_ml.video.display import Display, attach_display
from stepmine_ml.video.idle_skip import Rest
from stepmine_ml.video.packet_index import PacketIndex, timeline_of
from stepmine_ml.video.packet_skip import without_tails
from stepmine_ml.video.timestamps import SLACK_S

_TICK_S = 0.002
"""Containers round timestamps, Matroska to a millisecond."""
_SEEKS_BACK_S = (0, 2, 8, 32)
_MICROSECOND = Fraction(1, 1_000_000)


class Sampler:
    """The frames on show at `start_s + i / fps`, with time 0 at the video's first frame.

    Each frame bears its `time` on that clock, and its `Display`. Once the video has been read
    through, `duration_s` and `lost` say how much of it there was. With a `rest`, key frames stand in for
    the others while nothing happens.
    """

    def __init__(
        self,
        source: Source,
        fps: float,
        start_s: float = 0.0,
        threads: int = 0,
        timeline: PacketIndex | None = None,
        rest: Rest | None = None,
    ) -> None:
        self._source, self._fps, self._start_s, self._threads = source, fps, start_s, threads
        self._timeline = timeline or timeline_of(source)
        self._damage, self._rest = Damage(), rest
        self.started_at: datetime | None = None
        self.duration_s = 0.0

    @property
    def lost(self) -> list[tuple[float, float]]:
        """The stretches, in seconds, that could not be decoded."""
        return self._damage.lost

    def __iter__(self) -> Iterator[av.VideoFrame]:
        shown, count = None, 0
        for time_s, frame in self.timed_frames(every=False):
            shown = shown or frame  # it stands in for a lost beginning
            while count < self._samples_before(time_s):
                yield shown
                count += 1
            shown = frame
        if shown is not None:
            yield from [shown] * (self._samples_before(self.duration_s) - count)

    def _samples_before(self, time_s: float) -> int:
        return math.ceil((time_s - self._start_s - _TICK_S) * self._fps)

    def timed_frames(self, every: bool) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames with their times. Unless `every` is asked for, some that no sample shows are left out."""
        # With intra refresh, a picture is whole only some seconds after its key frame, so start earlier.
        for back_s in _SEEKS_BACK_S:
            self._damage, from_s = Damage(), max(self._start_s - back_s, 0.0)
            for hole_s in self._timeline.holes_s:
                self._damage.mark(hole_s)
            frames = self._frames_from(from_s, every)
            first = next(frames, None)
            if not from_s or back_s == _SEEKS_BACK_S[-1] or (first and first[0] <= self._start_s + _TICK_S):
                yield from chain([first] if first else [], frames)
                return
            frames.close()

    def _frames_from(self, from_s: float, every: bool) -> Generator[tuple[float, av.VideoFrame], None, None]:
        timeline, period_s = self._timeline, self._timeline.period_s
        with open_video(self._source) as (container, stream):
            self.started_at = stated_start(container, stream)
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = self._threads
            stamped, tick_s = is_stamped(container), float(stream.time_base or 0)
            packets = self._inspected(timeline.packets(container, stream, from_s), tick_s)
            feed: Iterable[av.Packet | av.VideoFrame | None] = packets
            if self._rest and timeline.as_stated:
                feed = self._rest.thinned(stream, packets, partial(self._due_s, tick_s=tick_s))
            if skip := stamped and not every:
                feed = without_tails(stream, feed, partial(self._may_be_shown, tick_s=tick_s))
            time_s, display = -period_s, None
            for frame in self._decode(stream, feed, skip):
                refuse_oversized(frame.width, frame.height)
                stamp = frame.pts if stamped else frame.dts
                time_s = (
                    time_s + period_s if stamp is None else max(time_s, stamp * tick_s - timeline.origin_s)
                )
                if display is None:
                    display = Display.of(frame, stream)
                    if time_s > self._start_s + SLACK_S:
                        self._damage.mark(self._start_s)
                self._damage.decoded(frame, time_s)
                self.duration_s = time_s + ((stamped and frame.duration * tick_s) or period_s)
                frame.time_base, frame.pts = _MICROSECOND, round(time_s * 1e6)
                attach_display(frame, display)
                yield time_s, frame
        self._damage.finish(self.duration_s, timeline.promised_s, size_of(self._source))

    def _inspected(self, packets: Iterable[av.Packet], tick_s: float) -> Iterator[av.Packet]:
        for packet in packets:
            self._damage.read(packet, self._due_s(packet, tick_s))
            yield packet

    def _due_s(self, packet: av.Packet, tick_s: float) -> float:
        return self.duration_s if packet.pts is None else packet.pts * tick_s - self._timeline.origin_s

    def _decode(
        self, stream: VideoStream, feed: Iterable[av.Packet | av.VideoFrame | None], skip: bool
    ) -> Iterator[av.VideoFrame]:
        """At None, and at the end, the decoder gives the frames that it holds back."""
        decoder, tick_s = stream.codec_context, float(stream.time_base or 0)
        for packet in chain(feed, [None]):
            if isinstance(packet, av.VideoFrame):
                yield packet
                continue
            if packet is not None and skip:
                decoder.skip_frame = "DEFAULT" if self._may_be_shown(packet, tick_s) else "NONREF"
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                if self.duration_s:
                    self._damage.mark(self.duration_s)
            if packet is None:
                decoder.flush_buffers()

    def _may_be_shown(self, packet: av.Packet, tick_s: float) -> bool:
        """A frame that no sample shows, and that no other frame is built on, need not be decoded."""
        if packet.pts is None:
            return True
        from_s = self._due_s(packet, tick_s)
        to_s = self._timeline.next_after(from_s) + _TICK_S
        return self._samples_before(to_s) > max(0, self._samples_before(from_s))


def read_frames(
    path: Path,
    fps: float,
    size: tuple[int, int] | int,
    *,
    start_s: float = 0.0,
    end_s: float = math.inf,
    region: Region | None = None,
    blank: Iterable[Region] = (),
) -> Iterator[np.ndarray]:
    """Upright RGB pictures of a stretch of a video, `fps` to a second. See `View` for `size`."""
    camera = Camera(View(size, region, tuple(blank)))
    for index, frame in enumerate(Sampler(path, fps, start_s)):
        if start_s + index / fps >= end_s:
            return
        yield camera(frame)


def frame_times(path: Path) -> np.ndarray:
    """The time of every frame, in seconds from the first."""
    return np.array([time_s for time_s, _ in Sampler(path, 1).timed_frames(every=True)])
