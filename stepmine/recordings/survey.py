"""What the names and headers of some videos say about their cameras and times. Nothing is decoded."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from stepmine.recordings.cameras import File, grouped
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.seams import Seam
from stepmine.recordings.timeline_notes import clock_notes
from stepmine.recordings.timelines import Placement, Timeline, place
from stepmine.recordings.videos import Video
from stepmine.storage.places import UnreachableError, cause_of
from stepmine_eventlog.settings import ReadSettings
from stepmine_ml.video.container import VideoError, open_video, stated_length_s, stated_start

_READERS = 8


@dataclass(frozen=True)
class SurveyedVideo:
    """A video, as a check would place it."""

    video: str
    camera: str | None
    start: datetime | None
    duration_s: float | None
    time_from: str | None
    seam: str | None
    """The kind of the seam before it, or `overlap` for one that the check will cut."""
    gap_s: float | None
    """Since the end of the file before it; negative where the two overlap."""
    problem: str | None


@dataclass(frozen=True)
class Survey:
    cameras: list[list[SurveyedVideo]]
    """Each camera's videos, in order."""
    others: list[SurveyedVideo]
    """Those that state no time or no length, or cannot be read."""
    notes: list[str]


def survey(videos: Sequence[Video], settings: ReadSettings) -> Survey:
    with ThreadPoolExecutor(_READERS) as pool:
        headers = list(pool.map(_by_header, videos))
    problems = {recording.name: problem for recording, problem in headers}
    placement, zone = place([recording for recording, _ in headers], settings), ZoneInfo(settings.time_zone)

    def surveyed(timeline: Timeline) -> list[SurveyedVideo]:
        return [
            _surveyed(recording, timeline.camera, seam, placement, zone, problems[recording.name])
            for recording, seam in zip(timeline.files, [timeline.before, *timeline.seams], strict=True)
        ]

    placed = sorted((t for t in placement.timelines if t.placed), key=lambda t: _order(t.placed[0]))
    cameras = sorted(grouped(placed, lambda timeline: timeline.camera), key=lambda own: own[0].camera or "")
    return Survey(
        [[video for timeline in own for video in surveyed(timeline)] for own in cameras],
        [video for timeline in placement.timelines if not timeline.placed for video in surveyed(timeline)],
        clock_notes(placement, zone),
    )


def _by_header(video: Video) -> tuple[Recording, str | None]:
    started_at = length_s = problem = None
    try:
        with video.location.opened() as source, open_video(source) as (container, stream):
            started_at, length_s = stated_start(container, stream), stated_length_s(container, stream)
    except VideoError as error:
        problem = str(error)
    except (OSError, UnreachableError) as error:
        problem = f"The file cannot be opened ({cause_of(error)})."
    part = Part(video=video, duration_s=length_s and round(length_s, 3))
    return Recording(name=video.name, parts=(part,), started_at=started_at), problem


def _order(file: File) -> tuple[bool, float]:
    return not file.reading.is_set, file.start_s


def _surveyed(
    recording: Recording,
    camera: str | None,
    seam: Seam | None,
    placement: Placement,
    zone: ZoneInfo,
    problem: str | None,
) -> SurveyedVideo:
    start, file = placement.start_of(recording.name), placement.files.get(recording.name)
    # Whether a file repeats the one before it, or the clock was set back, only their pictures tell.
    overlaps = seam and (seam.repeated_s or (seam.kind in ("lossy", "set_back") and seam.gap_s < 0))
    return SurveyedVideo(
        video=recording.video.address,
        camera=camera,
        start=start and start.astimezone(zone),
        duration_s=recording.duration_s,
        time_from=file.reading.source if file else None,
        seam=None if seam is None else "overlap" if overlaps else seam.kind,
        gap_s=round(seam.gap_s, 3) if seam and seam.kind not in ("clash", "unset") else None,
        problem=problem,
    )
