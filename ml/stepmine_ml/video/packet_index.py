"""Reads a video's packets once, without decoding them, so that every later reading keeps the same time."""

import math
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from stepmine_ml.video.container import (
    Source,
    VideoError,
    is_stamped,
    open_video,
    refuse_overlong,
    refuse_oversized,
    stated_end_s,
    states_length,
)
from stepmine_ml.video.timestamps import SLACK_S, mended

_MOST_REORDERED = 16
"""The most B-frames in a row that H.264 and H.265 encoders write."""
_BLOCK_BYTES = 4096


@dataclass(frozen=True)
class PacketIndex:
    """When each packet of a video is due. The arrays go by the order of decoding.

    They are empty in a `stated_timeline`.
    """

    stamps_s: np.ndarray
    keys: np.ndarray
    """The numbers of the key frames."""
    as_stated: bool
    """Whether these are the file's own times of showing, by which FFmpeg can seek."""
    period_s: float
    origin_s: float
    """The stamp that is time 0."""
    promised_s: float
    """How long the video lasts if all its packets can be decoded, and its header is right."""
    holes_s: tuple[float, ...] = ()
    """Where time and bytes were both passed over. A camera that merely pauses writes no bytes."""

    @cached_property
    def _times_s(self) -> np.ndarray:
        known_s = np.sort(self.stamps_s[~np.isnan(self.stamps_s)])
        return np.append(known_s, known_s[-1] + SLACK_S) - self.origin_s

    def next_after(self, time_s: float) -> float:
        """The time of the frame that follows the one at a time."""
        if not len(self.stamps_s):
            return time_s + self.period_s
        return self._times_s[min(int(self._times_s.searchsorted(time_s + 1e-6)), len(self._times_s) - 1)]

    def packets(self, container: InputContainer, stream: VideoStream, from_s: float) -> Iterator[av.Packet]:
        """The packets from a key frame at or before a time, with these stamps."""
        tick_s, target_s = float(stream.time_base or 1), self.origin_s + from_s
        if not is_stamped(container):  # a key frame is shown some frames after it is decoded
            target_s -= _MOST_REORDERED * self.period_s
        first = self.keys[self.stamps_s[self.keys] <= target_s].max(initial=0) if from_s > 0 else 0
        if self.as_stated:
            if first:
                _seek(container, stream, round(self.stamps_s[first] / tick_s))
            elif from_s > 0 and not len(self.stamps_s):
                _seek(container, stream, round(target_s / tick_s))
            yield from _demux(container, stream)
            return
        for number, (packet, stamp_s) in enumerate(
            zip(_demux(container, stream), self.stamps_s, strict=False)
        ):
            if number >= first:
                packet.pts = packet.dts = None if math.isnan(stamp_s) else round(stamp_s / tick_s)
                packet.duration = 0
                yield packet


def _seek(container: InputContainer, stream: VideoStream, stamp: int) -> None:
    """Move to a key frame at or before a stamp. MPEG-TS lands anywhere, so look where it did."""
    stamped = is_stamped(container)
    earliest = (stream.start_time or 0) - stamped * round(SLACK_S / (stream.time_base or 1))
    for back_s in (0, 1, 5, 30, 2**20):
        target = max(stamp - round(back_s / (stream.time_base or 1)), earliest)
        container.seek(target, stream=stream)
        landed = next((p.pts if stamped else p.dts for p in _demux(container, stream) if p.is_keyframe), None)
        if landed is not None and landed <= stamp:
            break
    container.seek(target, stream=stream)


def _demux(container: InputContainer, *streams: VideoStream) -> Iterator[av.Packet]:
    """The packets of these streams, or else of all."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(*streams) if packet.size)


def stated_timeline(source: Source) -> PacketIndex | None:
    """What the header and the first frame say, which is quick to read and right for a sound file.

    None for a file that has no stamps or no length.
    """
    with open_video(source) as (container, stream):
        stamped, tick_s = is_stamped(container), float(stream.time_base or 0)
        end_s = stated_end_s(container, stream)
        stamps = (
            _first_stamp(stream, packet, stamped) for packet in chain(_demux(container, stream), [None])
        )
        first = next((stamp for stamp in stamps if stamp is not None), None)
        if end_s is None or first is None:
            return None
        period_s, origin_s = _period_s(np.zeros(0), stream), first * tick_s
    return PacketIndex(np.zeros(0), np.zeros(0, int), True, period_s, origin_s, end_s - origin_s)


def timeline_of(source: Source) -> PacketIndex:
    """Those of the last few files are remembered, since clips are cut one by one."""
    if isinstance(source, Path) and source.is_file():
        found = source.stat()
        return _remembered(source, (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
    return _read(source)


@lru_cache(8)
def _remembered(path: Path, version: tuple[int, ...]) -> PacketIndex:
    return _read(path)


def _read(source: Source) -> PacketIndex:
    with open_video(source) as (container, stream):
        stamped, tick_s = is_stamped(container), float(stream.time_base or 0)
        ticks, keys, first, last_s = array("d"), array("q"), None, -math.inf
        holes, read_to = [], math.inf
        for packet in _demux(container):
            stamp, number = packet.pts if stamped else packet.dts, len(ticks)
            is_picture = packet.stream_index == stream.index
            # Some headers give only the length of the whole file, in which the sound may last longer.
            if stamp is not None and (is_picture or stamped):
                until_s = (stamp + (packet.duration or 0)) * float(packet.time_base)
                if packet.pos is not None:
                    if until_s > last_s + SLACK_S and packet.pos > read_to + _BLOCK_BYTES and number:
                        holes.append(number - 1)
                    read_to = packet.pos + 2 * packet.size  # with room for the container's own bytes
                last_s = max(last_s, until_s)
            if not is_picture:
                continue
            # An edit list hides the packets that are marked as discarded. Others may be built on them.
            ticks.append(math.nan if stamp is None or packet.is_discard else stamp)
            if (
                packet.is_keyframe or (number == 0 and _is_listed_as_key(stream, packet))
            ) and not packet.is_discard:
                keys.append(number)
            if first is None:
                packet.pts = packet.dts = number  # so that the first frame tells whose stamp it bears
                first = _first_stamp(stream, packet, stamped)
        if first is None and (first := _first_stamp(stream, None, stamped)) is None:
            raise VideoError("No frame of the file can be decoded. Copy the recording from the camera again.")
        stated_s = np.array(ticks) * tick_s
        period_s = _period_s(stated_s, stream)
        reordered = _MOST_REORDERED if stamped and stream.codec_context.has_b_frames else 0
        end_s = stated_end_s(container, stream) if states_length(container) else None
        overstated_s = max(0.0, end_s - last_s) if end_s else 0.0
    if np.isnan(stated_s).all():
        stamps_s, overstated_s = np.arange(len(stated_s)) * period_s, 0.0
    else:
        stamps_s = mended(stated_s, period_s, reordered, set(keys))
    origin_s = _stamp_near(stamps_s, first, period_s)
    # A stream may begin between key frames. But after a key frame, what cannot be decoded was lost.
    if keys and stamps_s[keys[0]] < origin_s - max(SLACK_S, 4 * period_s):
        origin_s = stamps_s[keys[0]]
    promised_s = float(np.nanmax(stamps_s) + overstated_s - origin_s)
    refuse_overlong(promised_s)
    as_stated = stamped and np.array_equal(stamps_s, stated_s, equal_nan=True)
    holes_s = tuple((stamps_s[holes] - origin_s).tolist())
    return PacketIndex(
        stamps_s, np.array(keys, int), as_stated, period_s, float(origin_s), promised_s, holes_s
    )


def _is_listed_as_key(stream: VideoStream, first: av.Packet) -> bool:
    """The container's index still knows a key frame whose bytes are ruined."""
    entry = next(iter(stream.index_entries), None)
    return entry is not None and entry.is_keyframe and entry.timestamp == first.dts


def _first_stamp(stream: VideoStream, packet: av.Packet | None, stamped: bool) -> int | None:
    """The stamp of the first frame that decoding a packet gives, if it gives any."""
    with suppress(av.FFmpegError):
        for frame in stream.codec_context.decode(packet):
            refuse_oversized(frame.width, frame.height)
            return (frame.pts if stamped else frame.dts) or 0
    return None


def _period_s(stamps_s: np.ndarray, stream: VideoStream) -> float:
    """The usual time between frames. One wrong stamp is enough to spoil the rate that a file states."""
    steps_s = np.diff(np.sort(stamps_s))
    steps_s = steps_s[steps_s > 0.002]
    stated_s = 1 / float(stream.guessed_rate or stream.average_rate or 25)
    usual_s = float(np.median(steps_s)) if len(steps_s) > 2 else stated_s
    return stated_s if math.isclose(stated_s, usual_s, rel_tol=0.1) else usual_s


def _stamp_near(stamps_s: np.ndarray, number: int, period_s: float) -> float:
    """A packet's stamp; or, if it has none, a frame's time before the nearest that follows."""
    if not math.isnan(stamps_s[number]):
        return stamps_s[number]
    return np.nanmin(np.append(stamps_s[number:], np.nanmax(stamps_s))) - period_s
