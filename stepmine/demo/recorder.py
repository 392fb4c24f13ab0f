"""Films one case after another, as a recorder does: in files of a fixed length, named by their clock time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count, islice
from pathlib import Path
from random import Random

from stepmine.demo.cases import Script
from stepmine.demo.filming import FPS, Take, light_of, write_video

FILE_S = 30
NAME = "%Y%m%d_%H%M%S"


@dataclass(frozen=True)
class Session:
    """Cases that follow each other at one station."""

    start: datetime
    cases: Sequence[Script]

    def takes(self) -> Iterator[tuple[datetime, Take]]:
        """Each case with the time at which its pictures start."""
        at = self.start
        for case in self.cases:
            yield at, (take := Take.of(case, resets=True))
            at += timedelta(seconds=take.frames / FPS)

    def record(self, folder: Path, camera: str, until: datetime, width: int) -> None:
        """Write the files that the recorder has closed by then. One that exists is left as it is."""
        takes = [take for _, take in self.takes()]
        moments = ((take, frame) for take in takes for frame in range(take.frames))
        light = light_of(Random(f"{camera} {self.start:%H%M}"))
        for number in count():
            start, frames = (
                self.start + timedelta(seconds=number * FILE_S),
                list(islice(moments, FILE_S * FPS)),
            )
            if not frames or start + timedelta(seconds=len(frames) / FPS) > until:
                return
            if not (path := folder / f"{camera}_{start:{NAME}}.mp4").exists():
                write_video((take.picture(frame) for take, frame in frames), light, path, width)
