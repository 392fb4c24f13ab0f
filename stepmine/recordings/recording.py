"""One station's timeline."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel

from stepmine.recordings.problems import Problem
from stepmine.recordings.videos import Video
from stepmine_eventlog.names import tidy
from stepmine_ml.camera.appearance import Appearance
from stepmine_ml.camera.pose import Bump
from stepmine_ml.settings import CameraSettings, Region


class Part(BaseModel, frozen=True):
    """A video's place in a recording."""

    video: Video
    offset_s: float = 0.0
    duration_s: float | None = None
    """None for a video that could not be read."""
    bumps: tuple[Bump, ...] = ()
    """Where the camera was out of place, in the video's own time. Recognition undid them."""
    appearance: Appearance | None = None


class Recording(BaseModel, frozen=True):
    """What one station did, in one video or in a recorder's consecutive files."""

    name: str
    """Also the name of its case, unless it is cut into several."""
    parts: tuple[Part, ...]
    station: str | None = None
    region: Region | None = None
    started_at: datetime | None = None
    """Clock time of the first frame, where the video's metadata has it."""
    problems: tuple[Problem, ...] = ()

    @property
    def video(self) -> Video:
        """The first video, which is the only one of a run's recording."""
        return self.parts[0].video

    @property
    def duration_s(self) -> float | None:
        last = self.parts[-1]
        return None if last.duration_s is None else last.offset_s + last.duration_s

    @property
    def shown(self) -> list[tuple[Part, float]]:
        """Each part, with the time at which the next takes over. The rest of it is repeated in the next."""
        return list(zip(self.parts, [*(part.offset_s for part in self.parts[1:]), math.inf], strict=True))

    @property
    def is_unlike(self) -> bool:
        """Whether the picture is somewhere unlike the training videos."""
        return any(problem.kind == "unlike" for problem in self.problems)

    def with_video(self, **changes: Any) -> Self:
        """The same recording of one video, with a new `address` or `sha256`."""
        (part,) = self.parts
        video = part.video.model_copy(update=changes)
        return self.model_copy(update={"parts": (part.model_copy(update={"video": video}),)})

    def with_times(
        self,
        duration_s: float,
        started_at: datetime | None,
        bumps: tuple[Bump, ...] = (),
        appearance: Appearance | None = None,
    ) -> Self:
        """The same recording of one video, once that has been read through."""
        part = Part(video=self.video, duration_s=duration_s, bumps=bumps, appearance=appearance)
        return self.model_copy(update={"parts": (part,), "started_at": started_at})

    def with_problems(self, problems: Iterable[Problem]) -> Self:
        return self.model_copy(update={"problems": (*self.problems, *problems)})


def recordings_of(videos: Iterable[Video], camera: CameraSettings) -> list[Recording]:
    """For each video, a recording of each station, or one of the whole picture."""
    recordings = []
    for video in videos:
        text = video.address.encode(errors="replace").decode()
        whole = Recording(name=video.name, parts=(Part(video=video),))
        if text != video.address:
            whole = whole.with_video(address=text).with_problems([Problem(kind="name_not_text")])
        recordings += [
            whole.model_copy(
                update={"name": f"{video.name} @ {tidy(name)}", "station": tidy(name), "region": region}
            )
            for name, region in camera.stations.items()
        ] or [whole]
    return recordings
