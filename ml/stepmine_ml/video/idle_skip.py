"""Decodes key frames alone while nothing happens in a picture.

The frames between two key frames are passed over only if the picture has been still for a while, both
key frames show that same picture, no work in the training videos was brief enough to fit between them,
and the frames between are as large as those before them, since a movement takes bytes.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import cast

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from stepmine_ml.light.change import REST_S
from stepmine_ml.video.display import Display, attach_display

_HINT_S = 3.0
"""What has been seen lags behind what has been read, by less than the difference."""
_LONGEST_S, _FEWEST, _MOST = 4.1, 10, 500
"""The time from one key frame to the next, and the packets, of a group that may be passed over."""
_RUN, _SPREAD, _SPARE_BYTES = 8, 1.2, 24
"""So many frames in a row may be this many times larger or smaller than before, and so many bytes."""

Group = list[av.Packet]


class Rest:
    """`shows_still` tells whether a frame, at a time, shows the picture that every view has been showing."""

    def __init__(self, shows_still: Callable[[av.VideoFrame, float], bool], briefest_work_s: float) -> None:
        self._shows_still, self._longest_s = shows_still, min(_LONGEST_S, briefest_work_s)
        self._sizes: list[tuple[float, np.ndarray]] = []
        """For the groups of the last `REST_S`: the time, and the bytes of each run of frames."""
        self._since_s = self._seen_s = 0.0
        self._display = Display()
        self._passed_over = (math.inf, math.inf)
        self._probed: tuple[av.Packet, av.VideoFrame | None] | None = None

    def see(self, time_s: float, still_since_s: float, display: Display) -> None:
        """Is told of every sample."""
        self._seen_s, self._since_s, self._display = time_s, still_since_s, display

    def was_decoded(self, time_s: float) -> bool:
        """Whether the latest sample, at this time, shows a frame of its own."""
        return not self._passed_over[0] < time_s < self._passed_over[1]

    def thinned(
        self, stream: VideoStream, packets: Iterable[av.Packet], due_s: Callable[[av.Packet], float]
    ) -> Iterator[av.Packet | av.VideoFrame | None]:
        """Packets to decode, or the key frame of a group that is passed over. At None, drain the decoder."""
        probe = cast(VideoCodecContext, av.CodecContext.create(stream.codec_context.name, "r"))
        probe.extradata, probe.thread_count = stream.codec_context.extradata, 1
        for group, following in pairwise(chain(_groups(packets), [[]])):
            is_usual = len(group) >= _FEWEST and self._has_usual_sizes(group, due_s(group[0]))
            is_quiet = is_usual and self._seen_s - self._since_s >= _HINT_S
            if is_quiet and _is_closed(group) and _is_closed(following):
                from_s, to_s = due_s(group[0]), due_s(following[0])
                key = self._key(probe, group[0], from_s) if to_s - from_s < self._longest_s else None
                if key is not None and self._key(probe, following[0], to_s) is not None:
                    yield None
                    if from_s - self._since_s >= REST_S:
                        runs_on = self._passed_over[1] == from_s
                        self._passed_over = (self._passed_over[0] if runs_on else from_s, to_s)
                        yield key
                        continue
            yield from group

    def _has_usual_sizes(self, group: Group, time_s: float) -> bool:
        """Whether its frames are as large as those at the same places in the groups before."""
        new = np.convolve([packet.size + _SPARE_BYTES for packet in group[1:]], np.ones(_RUN), "valid")
        self._sizes = [(at_s, sizes) for at_s, sizes in self._sizes if at_s >= time_s - REST_S]
        places = np.arange(len(new))
        old = np.array([sizes.take(places, mode="clip") for _, sizes in self._sizes])
        self._sizes.append((time_s, new))
        return len(old) > 0 and bool(((new < _SPREAD * old.max(0)) & (old.min(0) < _SPREAD * new)).all())

    def _key(self, probe: VideoCodecContext, packet: av.Packet, time_s: float) -> av.VideoFrame | None:
        """A key frame, if it shows the still picture."""
        if self._probed is None or self._probed[0] is not packet:
            self._probed = packet, None
            with suppress(av.FFmpegError, ValueError):
                (frame,) = [*probe.decode(packet), *probe.decode(None)]
                attach_display(frame, self._display)
                self._probed = packet, None if frame.is_corrupt else frame
            probe.flush_buffers()
        key = self._probed[1]
        return key if key is not None and self._shows_still(key, time_s) else None


def _groups(packets: Iterable[av.Packet]) -> Iterator[Group]:
    group: Group = []
    for packet in packets:
        if group and (packet.is_keyframe or len(group) == _MOST):
            yield group
            group = []
        group.append(packet)
    yield group


def _is_closed(group: Group) -> bool:
    """Whether it is sound, and can be decoded without the group before."""
    stamps = [packet.pts for packet in group if packet.pts is not None and not packet.is_corrupt]
    return _FEWEST <= len(group) == len(stamps) and group[0].is_keyframe and stamps[0] == min(stamps)
