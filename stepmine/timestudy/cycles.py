"""The public call that finds cycle times in footage without labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from markupsafe import Markup
from pydantic import BaseModel

from stepmine.api.arguments import Params, PathLike, Places, places, settings_for
from stepmine.findings.problem_words import problem_words, warn_of_problems
from stepmine.pictures.gate import Gate
from stepmine.pictures.homes import of_videos
from stepmine.recordings.problems import Problem
from stepmine.recordings.recording import Recording, recordings_of
from stepmine.recordings.timelines import Timeline, place
from stepmine.recordings.videos import Video, find_videos
from stepmine.recordings.workers import Opened, for_each
from stepmine.report.templating import render
from stepmine.report.times.charts import histogram
from stepmine.report.times.timing import Distribution
from stepmine.report.wording import counted, duration
from stepmine.settings import Settings
from stepmine.timestudy.pages import on_disk
from stepmine.timestudy.shots import Addresses, Shot, write_folder
from stepmine_conformance.spans import parse_seconds
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_ml.cycles.features import pooled
from stepmine_ml.cycles.finding import LONGEST_S, SHORTEST_S, FoundCycle, find_cycles
from stepmine_ml.engines.interface import preparation_of
from stepmine_ml.preprocessing.prepared import VideoFacts
from stepmine_ml.settings import TrainSettings

_TO_LABEL = 5
_COLUMNS = ["video", "start_s", "end_s", "cycle_s", "idle_before_s", "station"]


class Cycle(BaseModel, frozen=True):
    """Its times count from the start of its recording, which is the video in which it begins."""

    recording: str
    video: str
    start_s: float
    end_s: float
    idle_before_s: float | None
    oddness: float

    @property
    def length_s(self) -> float:
        return round(self.end_s - self.start_s, 2)

    @property
    def shot(self) -> Shot:
        return Shot(self.recording, self.start_s, self.end_s)


class StationCycles(BaseModel, frozen=True):
    station: str
    periods_s: list[float]
    """Those that fit the footage, with the one that it was cut by first."""
    cycles: list[Cycle]
    filmed_s: float
    idle_s: float

    @property
    def seconds(self) -> pd.Series:
        return pd.Series([cycle.length_s for cycle in self.cycles], dtype=float)

    def examples(self) -> dict[str, Cycle]:
        """The fastest is one of the cycles that look usual, since an odd one may be a part of a cycle."""
        usual = sorted(self._usual(0.9), key=lambda cycle: cycle.length_s)
        oddest = max(self.cycles, key=lambda cycle: cycle.oddness)
        return {"Typical": usual[len(usual) // 2], "Fastest of the usual": usual[0], "Oddest": oddest}

    def to_label(self) -> list[Cycle]:
        """Usual cycles from all over the footage, so that they show different workers."""
        usual = self._usual(0.75) if len(self.cycles) > 2 * _TO_LABEL else self.cycles
        return [usual[at] for at in np.unique(np.linspace(0, len(usual) - 1, _TO_LABEL).round().astype(int))]

    def _usual(self, share: float) -> list[Cycle]:
        most = np.quantile([cycle.oddness for cycle in self.cycles], share)
        return [cycle for cycle in self.cycles if cycle.oddness <= most]

    def __str__(self) -> str:
        at = f"{self.station}: " if self.station else ""
        if not self.cycles:
            return f"{at}No cycle was found in {duration(self.filmed_s)} of footage."
        low, median, high = map(duration, self.seconds.quantile([0.1, 0.5, 0.9]))
        others = " or ".join(f"--about {seconds:.0f}s" for seconds in self.periods_s[1:])
        return (
            f"{at}{counted(len(self.cycles), 'cycle')}, with a median of {median}; eight in ten took "
            f"{low} to {high}. Idle: {duration(self.idle_s)} of {duration(self.filmed_s)}."
        ) + (f"\nOther periods fit too. To cut by one, give {others}." if others else "")


class FoundInFootage(Record):
    """It holds no picture. The app keeps it between visits."""

    remedy = "Delete it, and find the cycles again."

    format: Literal[1] = 1
    about_s: float | None
    stations: list[StationCycles]
    recordings: dict[str, Recording]
    notes: list[str]

    def table(self) -> pd.DataFrame:
        rows = [
            (c.video, c.start_s, c.end_s, c.length_s, c.idle_before_s, own.station)
            for own in self.stations
            for c in own.cycles
        ]
        return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[1:5], float))

    def content(self, address: Addresses, **more: object) -> Markup:
        charts = {
            one.station: histogram(Distribution("", one.seconds)) for one in self.stations if one.cycles
        }
        return Markup(render("cycles.html", found=self, charts=charts, address=address, **more))


class Cycles:
    """What `cycles` found. Nothing is written until `write` is called."""

    def __init__(self, found: FoundInFootage, settings: Settings) -> None:
        self.found, self._settings = found, settings

    @property
    def cycles(self) -> pd.DataFrame:
        """A row for each cycle, with the columns of `cycles.csv`."""
        return self.found.table()

    @property
    def periods_s(self) -> dict[str, list[float]]:
        """By station, the periods that fit. The first is the one that the footage was cut by."""
        return {own.station: own.periods_s for own in self.found.stations}

    def write(self, out: PathLike) -> Path:
        """Write `cycles.csv`, and the page `cycles.html` with its clips. Gives the page's path."""
        found, notice = self.found, self._settings.report.notice
        videos = list(dict.fromkeys(one.video.location for one in found.recordings.values()))
        gate = Gate(self._settings, (of_videos(videos),))
        shots = [cycle.shot for own in found.stations if own.cycles for cycle in own.examples().values()]
        return write_folder(
            Path(out),
            "cycles.html",
            lambda address: on_disk("Cycle times", found.content(address, in_app=False), notice),
            {"cycles": self.cycles},
            shots,
            lambda shot: (found.recordings[shot.recording], gate),
        )

    def __str__(self) -> str:
        return "\n".join(map(str, self.found.stations))

    __repr__ = __str__


def cycles(videos: Places, *, about: str | float | None = None, params: Params = None) -> Cycles:
    """Find the cycle that repeats in raw footage of one camera, with no labels and no model.

    `about` is roughly how long a cycle lasts, as seconds or as "20s". Without it, the period that fits best
    is taken, and others that fit are offered. At least three cycles must be in the footage.
    """
    about_s = None if about is None else parse_seconds(about, "cycle time")
    if about_s and not SHORTEST_S / 2 <= about_s <= LONGEST_S:
        raise InputError(
            f"Cycles of {duration(SHORTEST_S / 2)} to {duration(LONGEST_S)} can be found. Give such a time."
        )
    settings = settings_for(params, *places(videos))
    return Cycles(_search(find_videos(places(videos)), settings, about_s), settings)


def _search(videos: Sequence[Video], settings: Settings, about_s: float | None) -> FoundInFootage:
    def read(opened: Opened) -> tuple[np.ndarray, VideoFacts]:
        ends: list[VideoFacts] = []
        return pooled(opened.read(ends.append)), ends[0]

    preparation, features, files = preparation_of(TrainSettings()), {}, []
    for attempt in for_each(
        recordings_of(videos, settings.camera), preparation, settings.camera, read, "Reading"
    ):
        file = attempt.recording
        if attempt.result:
            features[file.name], facts = attempt.result
            lost = (Problem(kind="damaged", start_s=start_s, end_s=end_s) for start_s, end_s in facts.lost)
            file = file.with_times(facts.duration_s, facts.started_at).with_problems(lost)
        files.append(file)
    warn_of_problems(files)
    if not features:
        raise InputError("None of the videos can be read. See the reasons above.")
    by_station = defaultdict(list)
    for timeline in place([file for file in files if file.name in features], settings.read).timelines:
        by_station[timeline.files[0].station or ""].append(timeline)
    found = FoundInFootage(
        about_s=about_s,
        stations=[],
        recordings={},
        notes=[f"{file.name}: {problem_words(file.problems)}" for file in files if file.problems],
    )
    for station, timelines in by_station.items():
        frames = [_joined(timeline, features, preparation.fps) for timeline in timelines]
        own = find_cycles(frames, preparation.fps, about_s)
        filmed_s = sum(map(len, frames)) / preparation.fps
        cut = list(_placed(own.cycles, timelines, found.recordings))
        found.stations.append(
            StationCycles(
                station=station,
                periods_s=[round(period.seconds, 1) for period in own.periods],
                cycles=cut,
                filmed_s=filmed_s,
                idle_s=filmed_s - own.working_s,
            )
        )
    return found


def _joined(timeline: Timeline, features: dict[str, np.ndarray], fps: float) -> np.ndarray:
    """A row for each frame of the timeline. A file's last frame stands in until the next file starts."""
    lengths = np.diff(np.round(np.array(timeline.offsets_s) * fps).astype(int)).clip(1)
    files = (features.pop(file.name) for file in timeline.files)
    return np.concatenate(
        [rows.take(range(n), 0, mode="clip") for rows, n in zip(files, lengths, strict=True)]
    )


def _placed(
    found: Sequence[FoundCycle], timelines: Sequence[Timeline], recordings: dict[str, Recording]
) -> Iterator[Cycle]:
    """The cycles in their videos' own times. The recordings that they need are added to `recordings`."""
    for before, cycle in zip([None, *found], found, strict=False):
        timeline = timelines[cycle.recording]
        numbers = timeline.files_in(cycle.start_s, cycle.end_s)
        recording, offset_s = timeline.recording(numbers), timeline.offsets_s[numbers.start]
        if len(recording.parts) >= len(recordings.get(recording.name, recording).parts):
            recordings[recording.name] = recording
        idle_s = cycle.start_s - before.end_s if before and before.recording == cycle.recording else None
        yield Cycle(
            recording=recording.name,
            video=recording.video.file_name,
            start_s=round(cycle.start_s - offset_s, 2),
            end_s=round(min(cycle.end_s, timeline.offsets_s[-1]) - offset_s, 2),
            idle_before_s=idle_s and round(idle_s, 2),
            oddness=round(cycle.oddness, 3),
        )
