"""Decodes a stretch of a recording into JPEG pictures as it is asked for. None is kept."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from stepmine.pictures.encoding import encoded
from stepmine.pictures.gate import Gate, GatedCamera
from stepmine.pictures.opening import length_of, sampled
from stepmine.recordings.recording import Part, Recording
from stepmine.report.clips.cutting import cut_clips
from stepmine.timestudy.shots import Shot, clip_of
from stepmine_eventlog.errors import InputError

_LONGER_SIDE = 960
_ROUNDING_S = 0.006
"""Labels are rounded to hundredths, and one that was set on a frame must lead back to that frame."""


class Picture(NamedTuple):
    time_s: float
    jpeg: bytes
    """Empty at the recording's end, which is then `time_s`."""


@dataclass(frozen=True)
class Footage:
    """A recording, as it may be shown."""

    recording: Recording
    gate: Gate
    vouch: Callable[[Part], None] = lambda part: None
    """Raises unless the part's file is still the video that is meant."""

    def measure(self, at_s: float = 0.0) -> tuple[float, float]:
        """The recording's length, and the usual time between frames at a time."""
        part, _ = self._parts_from(at_s)[0]
        self.gate.admit(sha256=part.video.sha256)
        self.vouch(part)
        duration_s, period_s = length_of(part.video.location)
        return self.recording.duration_s or part.offset_s + duration_s, period_s

    def pictures(self, from_s: float, fps: float) -> Iterator[Picture | None]:
        """The frame on show at `from_s`, then at most `fps` frames to a second, each once.

        None comes for each frame that is passed over, so that the caller can give up at any time.
        """
        from_s, end_s = from_s + _ROUNDING_S, 0.0
        for part, until_s in self._parts_from(from_s):
            self.vouch(part)
            camera = GatedCamera(self.gate, self.recording, part, _LONGER_SIDE)
            due_s = start_s = max(0.0, from_s - part.offset_s)
            with sampled(part.video.location, fps, start_s) as sampler:
                frames = sampler.timed_frames(every=False)
                shown = next(frames, None)
                while shown and part.offset_s + shown[0] < until_s:
                    following = next(frames, None)
                    if following is None or following[0] > due_s:
                        yield Picture(part.offset_s + shown[0], encoded(camera(shown[1])))
                        due_s += math.ceil(((following or shown)[0] - due_s) * fps) / fps
                    else:
                        yield None
                    shown = following
                end_s = part.offset_s + sampler.duration_s
        yield Picture(end_s, b"")

    def clip(self, shot: Shot) -> bytes:
        clip = clip_of(shot, self.recording, self.gate)
        for part in clip.parts:
            self.vouch(part)
        with TemporaryDirectory(prefix="stepmine-") as folder:
            cut_clips([clip], Path(folder))
            if not Path(folder, clip.address).exists():
                raise InputError("The video has no picture at that time.")
            return Path(folder, clip.address).read_bytes()

    def _parts_from(self, time_s: float) -> list[tuple[Part, float]]:
        return [(part, until_s) for part, until_s in self.recording.shown if until_s > time_s]
