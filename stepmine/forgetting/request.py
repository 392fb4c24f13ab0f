"""Turns what the user asked to forget into the hashes, periods and columns that stepmine goes by."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from stepmine.forgetting.holdings import SEAM, Holdings, SeenVideo
from stepmine.privacy.columns import column_key
from stepmine.recordings.matching import Matcher
from stepmine.recordings.videos import Video, is_video, name_videos
from stepmine.settings.forgotten import Forgotten, Period
from stepmine.storage.places import locate
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import caseless_key, listed, tidy

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Request:
    """What is to be forgotten."""

    forgotten: Forgotten
    videos: list[Video]
    period: Period | None
    undated: list[Video]
    """Checked videos that a period cannot reach, as they have neither a clock time nor a night."""

    @classmethod
    def of(
        cls, holdings: Holdings, names: Sequence[str], period: Period | None, columns: Sequence[str]
    ) -> "Request":
        if not (names or period or columns):
            raise InputError("There is nothing to forget. Name videos, or give --until or --column.")
        if not all(map(column_key, columns)):
            raise InputError(f"{listed(columns)}: a column's header has letters or digits. Correct --column.")
        seen = holdings.videos if names or period else []
        known = {one.station for one in seen if one.station} | set(holdings.project.settings.stations)
        if period and period.station and caseless_key(period.station) not in map(caseless_key, known):
            others = f" Use one of {listed(sorted(known))}." if known else " Leave --station out."
            raise InputError(f'There is no station "{period.station}".{others}')
        videos = [video for name in names for video in _named(name, seen)]
        timed = {one.video.sha256 for one in seen if one.times}
        dated = timed | {one.video.sha256 for one in seen if one.night_at}
        if period:
            videos += [one.video for one in seen if _is_in(period, one, one.video.sha256 in timed)]
        hashes = frozenset(video.sha256 for video in videos if video.sha256)
        times = [
            Period(start=start, end=end, station=one.station)
            for one in seen
            for start, end in ((*one.times, *one.work) if one.video.sha256 in hashes else ())
            if not (period and not period.station and period.start <= start and end <= period.end)
        ]
        forgotten = Forgotten(
            videos=hashes,
            periods=_merged([*filter(None, [period]), *times]),
            columns=frozenset(map(tidy, columns)),
        )
        checked = (one.video for one in seen if period and one.video.address != one.video.name)
        undated = [video for video in checked if video.sha256 not in dated and video.sha256 not in hashes]
        return cls(forgotten, _each_once(videos), period, _each_once(undated))


def period_of(since: str | None, until: str | None, station: str | None, zone: str) -> Period | None:
    """A day given as `until` counts whole. A time without an offset is in `zone`.

    >>> period = period_of("2027-03-01 14:00", "2027-03-01", None, "Europe/Berlin")
    >>> period.start.isoformat(), period.end.isoformat()
    ('2027-03-01T13:00:00+00:00', '2027-03-01T23:00:00+00:00')
    """
    if until is None:
        if since or station:
            raise InputError("--since and --station belong to a period, which needs an end. Add --until.")
        return None
    start, end = _time(since, zone, 0) if since else _EARLIEST, _time(until, zone, 1)
    if end <= start:
        raise InputError(f"The period ends at {until}, and starts at {since or start.year}. Correct the two.")
    return Period(start=start, end=end, station=station)


def _time(text: str, zone: str, days_on: int) -> datetime:
    try:
        is_day = len(text.strip()) <= len(date.max.isoformat())
        time = datetime.fromisoformat(text.strip()) + timedelta(days_on * is_day)
        return time.replace(tzinfo=time.tzinfo or ZoneInfo(zone), fold=days_on).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f'"{text}" is not a time. Write it as 2027-03-01 or "2027-03-01 14:00".') from None


def _is_in(period: Period, seen: SeenVideo, has_clock: bool) -> bool:
    """A video without a clock time counts under its night, as in the tables."""
    times = seen.times if has_clock else [(seen.night_at,) * 2] if seen.night_at else []
    return any(period.overlaps(start, end, seen.station) for start, end in times)


def _named(name: str, seen: Sequence[SeenVideo]) -> list[Video]:
    """A file or folder that is still there counts by its content, and also by what had its place before."""
    place = locate(name)
    files = [place] if place.exists() else [f.location for f in place.files() if is_video(f.relative)]
    there = [v.model_copy(update={"sha256": v.location.sha256()}) for v in name_videos(map(str, files))]
    known = [one.video for one in seen]
    before = [
        video for video in known if video.address == str(place) or video.address.startswith(f"{place}/")
    ]
    if found := there + before or Matcher(known).select(name, ""):
        return found
    raise InputError(f"{name}: there is no such video, and stepmine has stored none of this name. Check it.")


def _each_once(videos: Iterable[Video]) -> list[Video]:
    return sorted({video.sha256: video for video in reversed(list(videos))}.values(), key=lambda v: v.address)


def _merged(periods: Iterable[Period]) -> tuple[Period, ...]:
    """A recorder's files follow each other, so a month of them takes few periods."""
    by_station: dict[str | None, list[Period]] = defaultdict(list)
    for period in sorted(periods, key=lambda period: period.start):
        own = by_station[period.station]
        if own and period.start <= own[-1].end + 4 * SEAM:
            own[-1] = own[-1].model_copy(update={"end": max(own[-1].end, period.end)})
        else:
            own.append(period)
    return tuple(period for own in by_station.values() for period in own)
