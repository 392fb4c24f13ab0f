"""Cuts clips and their stills out of a recording's videos."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import groupby, islice, repeat
from pathlib import Path

import av

from stepmine.findings.stretches import Stretch
from stepmine.pictures.encoding import CLIP_FPS, clip_encoder, encoded
from stepmine.pictures.gate import Gate, GatedCamera, Shown
from stepmine.pictures.stored import Stamp
from stepmine.pictures.withheld import Reason
from stepmine.recordings.recording import Part, Recording
from stepmine.storage.places import locate
from stepmine.storage.retention import CLIPS
from stepmine_eventlog.files.atomic import whole_file
from stepmine_ml.settings import Region
from stepmine_ml.video.container import VideoError
from stepmine_ml.video.reader import Sampler

_LONGER_SIDE = 512

_Frame = tuple[Part, av.VideoFrame]


@dataclass(frozen=True)
class Clip:
    """A stretch of a recording, as the report shows it."""

    recording: Recording
    """It has only the videos that the stretch touches."""
    stretch: Stretch
    gate: Gate = field(compare=False)
    blank: tuple[Region, ...] = ()
    """The private regions that its name stands for."""

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.recording.parts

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
            self.recording.region,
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


def cut_clips(clips: Sequence[Clip], out: Path) -> dict[Clip, Reason]:
    """Write clips of the same videos below `out`, and give those of which every picture is withheld.

    Each video is fetched once.
    """
    withheld: dict[Clip, Reason] = {}
    with ExitStack() as fetched:
        videos = [(fetched.enter_context(_unchanged(part)), part) for part in clips[0].parts]
        ordered = sorted(clips, key=lambda clip: (clip.stretch.speed, clip.stretch.start_s))
        for speed, alike in groupby(ordered, lambda clip: clip.stretch.speed):
            for group in _passes(*videos[0], list(alike)):
                from_s, fps = group[0].stretch.start_s, CLIP_FPS / speed
                withheld |= _write(group, _frames(videos, from_s, fps), from_s, fps, out)
    return withheld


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
        sampler = Sampler(video, CLIP_FPS, max(0, clip.stretch.start_s - part.offset_s))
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


def _write(
    clips: list[Clip], frames: Iterator[_Frame], from_s: float, fps: float, out: Path
) -> dict[Clip, Reason]:
    """Encode the clips as one pass over the frames goes by them."""

    def number(time_s: float) -> int:
        return round((time_s - from_s) * fps)

    spans = {clip: range(number(clip.stretch.start_s), number(clip.stretch.end_s)) for clip in clips}
    with ExitStack() as unfinished:
        writers = [(unfinished.enter_context(_ClipWriter(c, out)), c, span) for c, span in spans.items()]
        for at, frame in enumerate(islice(frames, max(span.stop for span in spans.values()))):
            for writer, clip, span in writers:
                if at in span:
                    writer.add(*frame, as_still=at <= max(span.start, number(clip.stretch.still_s)))
                    if at == span[-1]:
                        writer.close()
    return {clip: reason for writer, clip, _ in writers if (reason := writer.still and writer.still.withheld)}


class _ClipWriter(ExitStack):
    """Encodes one clip a frame at a time. Its two files appear when it closes without an error."""

    def __init__(self, clip: Clip, out: Path) -> None:
        super().__init__()
        self._clip, self._out = clip, out
        self._cameras = {p: GatedCamera(clip.gate, clip.recording, p, _LONGER_SIDE) for p in clip.parts}
        self._encode: Callable[[Shown], None] | None = None
        self.still: Shown | None = None
        """It is withheld only if every picture is."""

    def add(self, part: Part, frame: av.VideoFrame, as_still: bool) -> None:
        shown = self._cameras[part](frame)
        self._encode = self._encode or self._open(*shown.pixels.shape[:2])
        self._encode(shown)
        if self.still is None or self.still.withheld or (as_still and not shown.withheld):
            self.still = shown

    def _open(self, height: int, width: int) -> Callable[[Shown], None]:
        clip, station, region = self._clip, self._clip.recording.station, self._clip.recording.region
        video, still = (self.enter_context(whole_file(self._out / n)) for n in (clip.address, clip.still))
        stamp = Stamp(station=station, region=region, hidden=clip.gate.hidden(station, region))

        @self.callback
        def finish() -> None:
            assert self.still
            still.write_bytes(encoded(self.still))
            stamp.add_to(still)
            stamp.add_to(video)

        return self.enter_context(clip_encoder(video, height, width))
