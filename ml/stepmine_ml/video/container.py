"""Opens a video file safely, and says what its header holds."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from stepmine_eventlog.errors import InputError

MAX_PIXELS = 8192 * 8192
MAX_HOURS = 48

# Containers that hold their own pictures. Playlists and concat scripts would open other files.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dhav,dv,ivf,nut,h264,hevc,m4v,mpegvideo,mjpeg,yuv4mpegpipe"
)
_NO_TIMESTAMPS = cast(int, av.format.Flags.no_timestamps.value)
_CLOCK_MAY_RESTART = cast(int, av.format.Flags.ts_discont.value)
# Cameras write tags that are not UTF-8. PyAV 18 fails on them unless told not to; 19 has no such option.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


class VideoError(InputError):
    """A video cannot be read. The message is a sentence about "the file", to follow its name."""


Source = Path | BinaryIO
"""A video's file, or a stream of its bytes that can seek."""


def size_of(source: Source) -> int:
    """A stream is left at its start."""
    if isinstance(source, Path):
        return source.stat().st_size
    size = source.seek(0, os.SEEK_END)
    source.seek(0)
    return size


@contextmanager
def open_video(source: Source) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Open the picture stream of a file, and never any other file or address."""
    try:
        if size_of(source) == 0:
            raise VideoError("The file is empty. Copy it from the camera again.")
        container = av.open(
            f"file:{source.absolute()}" if isinstance(source, Path) else source,
            "r",
            container_options={"format_whitelist": _FORMATS, "protocol_whitelist": "file"},
            options={"max_pixels": str(MAX_PIXELS)},
            **_LENIENT_TAGS,
        )
    except av.FFmpegError as error:
        raise VideoError(
            f"The file is not a video that can be read ({error.strerror}): it is cut short, a playlist "
            "or another kind of file. Copy the recording from the camera again."
        ) from error
    except OSError as error:
        raise VideoError(f"The file cannot be opened ({error.strerror}). Check that it is there.") from error
    with container:
        stream = _film(container)
        if stream is None:
            raise VideoError("The file holds no picture, only sound or data. Export it with its picture.")
        if stream.codec_context is None:
            raise VideoError("The file's picture is in an unknown codec. Export it as H.264.")
        refuse_oversized(stream.codec_context.width, stream.codec_context.height)
        yield container, stream


def _film(container: InputContainer) -> VideoStream | None:
    """The first track that is no cover picture or preview. Those are far shorter than the film."""
    tracks = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
    lengths_s = [0 if s.frames == 1 else stated_length_s(container, s) or 0 for s in tracks]
    return next(
        (s for s, length in zip(tracks, lengths_s, strict=True) if 2 * length >= max(lengths_s)), None
    )


def refuse_oversized(width: int, height: int) -> None:
    """Some headers state no size, and a stream may change its own, so frames are checked too."""
    if width * height > MAX_PIXELS:
        raise VideoError(f"The picture is {width}x{height}, past the limit of 8192x8192. Scale it down.")


def refuse_overlong(duration_s: float) -> None:
    if duration_s > MAX_HOURS * 3600:
        raise VideoError(
            f"The video lasts {duration_s / 3600:.0f} hours, past the limit of {MAX_HOURS}. Cut it up."
        )


def is_stamped(container: InputContainer) -> bool:
    """AVI numbers its frames in the order of decoding, and raw streams have no times at all."""
    return container.format.name != "avi" and not container.format.flags & _NO_TIMESTAMPS


def stated_start(container: InputContainer, stream: VideoStream) -> datetime | None:
    """The start that the file states. It has no zone where the camera is known to write local time."""
    try:
        # Recent versions of FFmpeg join the values of a tag that a file has twice with a semicolon.
        started_at = datetime.fromisoformat(container.metadata.get("creation_time", "").partition(";")[0])
    except ValueError:
        return None
    if started_at.replace(tzinfo=None) <= datetime(1970, 1, 1):  # a program that knew no time
        return None
    if "com.android.version" in container.metadata:  # Android writes the time at which it closed the file
        started_at -= timedelta(seconds=stated_length_s(container, stream) or 0)
    return started_at.replace(tzinfo=None) if _writes_local_time(container, stream) else started_at


def _writes_local_time(container: InputContainer, stream: VideoStream) -> bool:
    """A GoPro calls its local time UTC. The HERO12, whose firmware is named H23, and later ones do not."""
    tags = " ".join([*container.metadata.values(), *stream.metadata.values()])
    generation = re.match(r"H(\d\d)\.", container.metadata.get("firmware", ""))
    return "gopro" in tags.lower() and not (generation and int(generation[1]) >= 23)


def states_length(container: InputContainer) -> bool:
    """MPEG-TS and raw streams do not, so FFmpeg guesses one."""
    return not container.format.flags & (_NO_TIMESTAMPS | _CLOCK_MAY_RESTART)


def stated_end_s(container: InputContainer, stream: VideoStream) -> float | None:
    """The timestamp at which the header says that the picture ends."""
    length_s = stated_length_s(container, stream)
    if length_s is None:
        return None
    return (stream.start_time or 0) * float(stream.time_base or 0) + length_s


def stated_length_s(container: InputContainer, stream: VideoStream) -> float | None:
    """How long the header says that the picture lasts."""
    tick_s = float(stream.time_base or 0)
    if container.format.name == "avi" and stream.frames:
        # The duration of a cut AVI is scaled down to the bytes that are left; its frame count is not.
        return stream.frames * tick_s
    # Matroska gives the time at which the picture, or else the whole file, ends.
    first_s = (stream.start_time or 0) * tick_s
    with suppress(ValueError):
        hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))
        return hours * 3600 + minutes * 60 + seconds - first_s
    if stream.duration:
        return stream.duration * tick_s
    return container.duration / av.time_base - first_s if container.duration else None
