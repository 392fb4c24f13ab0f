"""Cuts H.264 clips and their stills out of a recording's videos, with the private regions blanked."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import groupby, islice, repeat
from pathlib import Path

import av
import cv2
import numpy as np

from stepmine.recordings.h264 import x264_options
from stepmine.recordings.recording import Part
from stepmine.storage.places import locate
from stepmine.storage.retention import CLIPS
from stepmine_eventlog.files.atomic import whole_file
from stepmine_ml.camera.picture import Camera, View
from stepmine_ml.settings import Region
from stepmine_ml.video.container import VideoError
from stepmine_ml.video.reader import Sampler

_FPS = 12
_LONGER_SIDE = 512

_Frame = tuple[Part, av.VideoFrame]


@dataclass(frozen=True)
class Stretch:
    """What a clip shows, in seconds of its recording."""

    start_s: float
    end_s: float
    still_s: float
    speed: int = 1


@dataclass(frozen=True)
class Clip:
    """A stretch of a recording, as the report shows it."""

    parts: tuple[Part, ...]
    """The videos that the stretch touches."""
    stretch: Stretch
    region: Region | None = None
    blank: tuple[Region, ...] = ()

    @property
    def address(self) -> str:
        """Its path below the report. Any change to what it shows gives another name, and nothing else does.

        A night that is published again finds its clips by these names, also when their videos are gone.
        """
        stretch, video = self.stretch, self.parts[0].video
        shown: tuple = (
            video.sha256 or video.address,
            stretch.start_s,
            stretch.end_s,
            self.region,
            self.blank,
        )
        if stretch.speed > 1 or self.parts[-1].offset_s:
            shown += (stretch.speed, [(part.video.sha256, part.offset_s) for part in self.parts])
        shown += tuple(part.bumps for part in self.parts if part.bumps)
        return _named(shown, "mp4")

    @property
    def still(self) -> str:
        """The path of one picture from it, for print."""
        return _named((self.address, self.stretch.still_s), "jpg")


def _named(content: tuple, ending: str) -> str:
    return f"{CLIPS}/clip-{hashlib.sha256(repr(content).encode()).hexdigest()[:20]}.{ending}"


def cut_clips(clips: Sequence[Clip], out: Path) -> None:
    """Write clips of the same videos below `out`. Each video is fetched once."""
    with ExitStack() as fetched:
        videos = [(fetched.enter_context(_unchanged(part)), part) for part in clips[0].parts]
        ordered = sorted(clips, key=lambda clip: (clip.stretch.speed, clip.stretch.start_s))
        for speed, alike in groupby(ordered, lambda clip: clip.stretch.speed):
            for group in _passes(*videos[0], list(alike)):
                from_s, fps = group[0].stretch.start_s, _FPS / speed
                _write(group, _frames(videos, from_s, fps), from_s, fps, out)


@contextmanager
def _unchanged(part: Part) -> Iterator[Path]:
    """A video's file. Cameras reuse file names, and a clip of another night would be false evidence."""
    with locate(part.video.address).reading() as path:
        try:
            if part.video.sha256 and locate(path).sha256() != part.video.sha256:
                raise VideoError("The file has changed since it was recognised. Recognise it again.")
        except OSError as error:
            raise VideoError(
                f"The file cannot be opened ({error.strerror}). Check that it is there."
            ) from error
        yield path


def _passes(video: Path, part: Part, clips: list[Clip]) -> list[list[Clip]]:
    """The clips, grouped where reading on beats seeking."""
    groups = [clips[:1]]
    for clip in clips[1:]:
        sampler = Sampler(video, _FPS, max(0, clip.stretch.start_s - part.offset_s))
        lands_s, _ = next(sampler.timed_frames(every=True))
        if part.offset_s + lands_s > groups[-1][-1].stretch.end_s:
            groups.append([])
        groups[-1].append(clip)
    return groups


def _frames(videos: list[tuple[Path, Part]], from_s: float, fps: float) -> Iterator[_Frame]:
    """The frames on show from a time of the recording on. Between two videos the picture stands still."""
    count, shown = 0, None
    firsts = [max(0, round((part.offset_s - from_s) * fps)) for _, part in videos]
    for (path, part), first, stop in zip(videos, firsts, [*firsts[1:], None], strict=True):
        frames = Sampler(path, fps, max(0, from_s - part.offset_s))
        for frame in islice(frames, None if stop is None else stop - first):
            yield from repeat(shown or (part, frame), first - count)
            yield (shown := (part, frame))
            count = max(count, first) + 1


def _write(clips: list[Clip], frames: Iterator[_Frame], from_s: float, fps: float, out: Path) -> None:
    """Encode the clips as one pass over the frames goes by them."""

    def number(time_s: float) -> int:
        return round((time_s - from_s) * fps)

    spans = {clip: range(number(clip.stretch.start_s), number(clip.stretch.end_s)) for clip in clips}
    writers: dict[Clip, _ClipWriter] = {}
    with ExitStack() as unfinished:
        for at, frame in enumerate(islice(frames, max(span.stop for span in spans.values()))):
            for clip, span in spans.items():
                if at not in span:
                    continue
                if at == span.start:
                    writers[clip] = unfinished.enter_context(_ClipWriter(clip, out))
                writers[clip].add(*frame, as_still=at <= max(span.start, number(clip.stretch.still_s)))
                if at == span[-1]:
                    writers.pop(clip).close()


class _ClipWriter(ExitStack):
    """Encodes one clip a frame at a time. Its two files appear when it closes without an error."""

    def __init__(self, clip: Clip, out: Path) -> None:
        super().__init__()
        self._clip, self._out = clip, out
        self._cameras = {
            p: Camera(View(_LONGER_SIDE, clip.region, clip.blank, bumps=p.bumps)) for p in clip.parts
        }
        self._stream: av.VideoStream | None = None
        self._still = np.empty(0)

    def add(self, part: Part, frame: av.VideoFrame, as_still: bool) -> None:
        picture = self._cameras[part](frame)
        self._stream = stream = self._stream or self._open(*picture.shape[:2])
        stream.container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))  # type: ignore[attr-defined]
        if as_still:
            self._still = picture

    def _open(self, height: int, width: int) -> av.VideoStream:
        video, still = (
            self.enter_context(whole_file(self._out / name))
            for name in (self._clip.address, self._clip.still)
        )
        container = self.enter_context(av.open(video, "w", format="mp4", options={"movflags": "+faststart"}))
        stream = container.add_stream("libx264", _FPS, x264_options(crf=25))
        stream.height, stream.width, stream.pix_fmt = height, width, "yuv420p"

        @self.callback
        def finish() -> None:
            container.mux(stream.encode())
            _, jpeg = cv2.imencode(".jpg", self._still[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 80))
            still.write_bytes(jpeg.tobytes())

        return stream
