"""All that stepmine stored for a project, and the videos and cases that it knows of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TypeVar

from stepmine.checking.results import Gathered
from stepmine.forgetting.tidy import storages_among
from stepmine.history.nights import History
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.retention import NightFiles, stored_runs
from stepmine.pictures.shown import SHOWN, ShownVideos
from stepmine.privacy.erasure import case_times, parts_shown
from stepmine.privacy.stored import GATHERED, StoredFolder, folders_among
from stepmine.recognition.preprocess import INDEX
from stepmine.recordings.manifest import Manifest, Recordings
from stepmine.recordings.recording import Recording
from stepmine.recordings.run import MANIFEST
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.storage.places import Location, StoredFile, locate
from stepmine_eventlog.clock import clock_reading
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_ml.card import Card
from stepmine_ml.model import CARD

R = TypeVar("R", bound=Record)

SEAM = timedelta(seconds=0.5)
"""Names give times to the second, so a file's neighbours may seem to reach this far into it."""
_OF_OTHER_TOOLS = (".git", ".dvc", ".airflow", ".venv")


@dataclass(frozen=True)
class SeenVideo:
    """A video as one stored file knows it."""

    video: Video
    station: str | None = None
    times: tuple[tuple[datetime, datetime], ...] = ()
    """Its start and end by the clock. There are two readings in the hour that autumn repeats."""
    night_at: datetime | None = None
    work: tuple[tuple[datetime, datetime], ...] = ()
    """The times of the cases that it shows, which may reach into the files before and after it."""


class Holdings:
    """The project's folder, its nightly storage, the reports that its history names, and further places."""

    def __init__(self, project: Deployment, further: Sequence[Location] = ()) -> None:
        self.project, top = project, locate(project.folder)
        histories = [own.folder / "history" for own in project.stations().values()]
        reports = [
            (f / night.report).resolve()
            for f in histories
            for night in History(locate(f)).nights()
            if night.report
        ]
        given = dict.fromkeys([project.store.top, *further, *map(locate, reports)])
        self.places = [top, *(place for place in given if not top.holds(place))]
        searched = [top / name for name in top.folders() if name not in _OF_OTHER_TOOLS] + self.places[1:]
        listings = [place.listing() for place in searched]
        files = list({file.location: file for one in listings for file in one.files}.values())
        self.folders = folders_among(files)
        self.stores = storages_among(files)
        self.nights = [stored for store in self.stores for stored in stored_runs(store)]
        self.unreadable = {
            place / name for place, one in zip(searched, listings, strict=True) for name in one.unreadable
        }
        """The files and folders that could not be looked into."""

    def night_of(self, folder: StoredFolder) -> NightFiles | None:
        """The night that keeps this run or these stages' files."""
        return next(filter(None, (self._night_by_file.get(f.location) for f in folder.files.values())), None)

    @cached_property
    def _night_by_file(self) -> dict[Location, NightFiles]:
        return {file.location: stored for stored in self.nights for file in stored.files}

    def settings_of(self, folder: StoredFolder) -> Settings:
        """Those by which its videos' clocks were read."""
        if stored := self.night_of(folder):
            with suppress(InputError):
                return stored.night.plan.settings
        held = (own for own in self.project.stations().values() if locate(own.folder).holds(folder.place))
        return next(held, self.project).settings

    def checks(self) -> Iterator[tuple[StoredFolder, Gathered]]:
        """Each is read anew, as a year of them would not fit into memory."""
        for folder in self.folders:
            if (file := folder.files.get(GATHERED)) and (gathered := self._read(Gathered, file)):
                yield folder, gathered

    def recordings(self, folder: StoredFolder) -> list[Recording] | None:
        """Those that a run or a preprocessed folder lists; None for any other folder."""
        if folder.is_run and MANIFEST in folder.files:
            listed: Recordings | None = self._read(Manifest, folder.files[MANIFEST])
        else:
            listed = self._read(Recordings, folder.files[INDEX]) if INDEX in folder.files else None
        return listed.recordings if listed else None

    def shown(self, folder: StoredFolder) -> ShownVideos:
        """What the clips of a time study show."""
        return (SHOWN in folder.files and self._read(ShownVideos, folder.files[SHOWN])) or ShownVideos()

    def training_videos(self, folder: StoredFolder) -> list[Video]:
        """Those that the card of a model or of a run lists."""
        with suppress(InputError, KeyError):
            file = folder.files[CARD].location
            card = Card.parse(file.read_bytes(), file)
            named = ((one.name.partition(" @ ")[0], one.sha256) for one in (*card.videos, *card.unlabelled))
            return [Video(address=name, name=name, sha256=sha256) for name, sha256 in named]
        return []

    @cached_property
    def videos(self) -> list[SeenVideo]:
        seen: list[SeenVideo] = []
        for folder in self.folders:
            seen += map(SeenVideo, self.training_videos(folder))
            if recordings := self.recordings(folder) or self.shown(folder).recordings:
                settings, night_at = self.settings_of(folder), self._night_at(folder)
                seen += [SeenVideo(r.video, r.station, _times(r, settings), night_at) for r in recordings]
        for _, gathered in self.checks():
            seen += _videos_of_check(gathered)
        return [one for one in dict.fromkeys(seen) if one.video.sha256]

    def _night_at(self, folder: StoredFolder) -> datetime | None:
        with suppress(InputError):
            return stored.night.plan.at if (stored := self.night_of(folder)) else None
        return None

    def _read(self, kind: type[R], file: StoredFile) -> R | None:
        try:
            return kind.parse(file.location.read_bytes(), file.location)
        except InputError:
            self.unreadable.add(file.location)
            return None


def _videos_of_check(gathered: Gathered) -> Iterator[SeenVideo]:
    """A case's time is the one that its report shows, and it tells that of its recording's files."""
    if gathered.manifest is None:
        return
    recordings = {recording.name: recording for recording in gathered.manifest.recordings}
    origins: dict[str, datetime] = {}
    work: dict[tuple[str, Video], list[tuple[datetime, datetime]]] = defaultdict(list)
    for case, (start, end, _) in zip(
        gathered.cases, case_times(gathered.cases, gathered.log().events).to_numpy(), strict=True
    ):
        if case.started_at and (recording := recordings.get(case.recording or case.case_id)):
            origins[recording.name] = case.started_at.astimezone(UTC) - timedelta(seconds=case.start_s or 0)
            for part in parts_shown(recording, case.start_s, case.end_s):
                work[recording.name, part.video] += _span(
                    start.to_pydatetime(), (end - start).total_seconds()
                )
    for name, recording in recordings.items():
        for part in recording.parts:
            began = origins[name] + timedelta(seconds=part.offset_s) if name in origins else None
            times = _span(began, part.duration_s) if began else ()
            yield SeenVideo(part.video, recording.station, times, work=tuple(work[name, part.video]))


def _times(recording: Recording, settings: Settings) -> tuple[tuple[datetime, datetime], ...]:
    reading = clock_reading(recording.video.address, recording.started_at, settings.read)
    starts = (datetime.fromtimestamp(s, UTC) for s in (reading.times_s if reading and reading.is_set else ()))
    return tuple(span for start in starts for span in _span(start, recording.duration_s))


def _span(start: datetime, duration_s: float | None) -> tuple[tuple[datetime, datetime], ...]:
    return ((start + SEAM, start + max(timedelta(seconds=duration_s or 0) - SEAM, 2 * SEAM)),)
