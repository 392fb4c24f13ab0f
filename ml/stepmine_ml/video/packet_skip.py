"""Leaves out the frames that come after the last sample before a key frame: nothing is built on them."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

import av
from av.bitstream import BitStreamFilterContext
from av.video.stream import VideoStream

_FRESH_STARTS = {"h264": rb"\x00\x00\x01[\x25\x45\x65]", "hevc": rb"\x00\x00\x01[\x26\x28]\x01"}
"""How an IDR picture begins. The key frames of an open group or a gradual refresh need earlier frames."""
_MOST_HELD = 100

Other = TypeVar("Other")


def without_tails(
    stream: VideoStream, feed: Iterable[av.Packet | Other], is_wanted: Callable[[av.Packet], bool]
) -> Iterator[av.Packet | Other]:
    """The feed, less each run of unwanted packets after which the decoder starts afresh."""
    held: list[av.Packet] = []
    for item in feed:
        if isinstance(item, av.Packet):
            if held and item.is_keyframe and _starts_afresh(stream, item):
                held = []
            if len(held) < _MOST_HELD and not is_wanted(item):
                held.append(item)
                continue
        yield from (*held, item)
        held = []
    yield from held


def _starts_afresh(stream: VideoStream, packet: av.Packet) -> bool:
    if (codec := stream.codec_context.name) in _FRESH_STARTS:
        with suppress(av.FFmpegError):
            marked = BitStreamFilterContext(f"{codec}_mp4toannexb", stream).filter(av.Packet(bytes(packet)))
            return any(re.search(_FRESH_STARTS[codec], bytes(one)) for one in marked)
    return False
