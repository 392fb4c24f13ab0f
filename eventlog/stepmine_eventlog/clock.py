"""The clock time at which a video starts, and of the steps that are timed from that start."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pandas as pd

from stepmine_eventlog.settings import TIME_FIELDS, ReadSettings
from stepmine_eventlog.table import EventLog

logger = logging.getLogger(__name__)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SET_YEARS = range(2001, 2101)
"""A camera that has lost the time starts again from 1970 or 2000."""
_UNIX_DIGITS = 10


class _Layout(NamedTuple):
    """How a make of recorder names its files."""

    make: str
    path: str
    """A regular expression that finds its paths."""
    pattern: str
    zone: str | None = None


_LAYOUTS = (
    _Layout("Frigate", r"\d{4}-\d\d-\d\d/\d\d/[^/]+/\d\d\.\d\d\.mp4$", "%Y-%m-%d/%H/*/%M.%S", "UTC"),
    _Layout("Reolink", r"(^|/)Rec[MS]\w\w_(DST)?\d{8}_\d{6}_\d{6}_[^/]*$", "%Y%m%d_%H%M%S"),
    _Layout("Dahua", r"\d{4}-\d\d-\d\d/(.*/)?[\d.]{8}-[\d.]{8}\[\w+\]\[\w+@[^/]*$", "%Y-%m-%d/*%H.%M.%S-"),
    _Layout("Hikvision", r"(^|/)(\d+\.){3}\d+_\d+_\d{17}(_[^/]*)?\.mp4$", "_%Y%m%d%H%M%S%f"),
    _Layout("Hikvision", r"(^|/)(ch|[AD])\d\d_\d{14}\.mp4$", "_%Y%m%d%H%M%S"),
    _Layout("MediaMTX", r"(^|/)\d{4}-\d\d-\d\d_(\d\d-){3}\d{6}\.(mp4|ts)$", "%Y-%m-%d_%H-%M-%S-%f"),
)


@dataclass(frozen=True)
class ClockReading:
    """What a video's name or metadata says of its start."""

    times_s: tuple[float, ...]
    """In Unix time. There are two for a local time in the hour that is repeated in autumn."""
    zone: tzinfo | None
    """The zone in which it was read; None where the time itself names one."""
    source: str
    """For display: `name`, `metadata`, or `name` with the recorder's make."""
    is_set: bool
    """False where the camera had lost the time. It still tells how its files follow each other."""
    around: tuple[str, ...]
    """The pieces of the path around the time's fields."""


def clock_reading(video: str, from_metadata: datetime | None, settings: ReadSettings) -> ClockReading | None:
    """By the settings' pattern for names, or else a known recorder's, or else by the video's metadata.

    >>> settings = ReadSettings(file_name_time="%Y%m%d_%H%M%S", time_zone="Europe/Berlin")
    >>> reading = clock_reading("cam2_20260701_060000.mp4", None, settings)
    >>> datetime.fromtimestamp(reading.times_s[0], UTC).isoformat()
    '2026-07-01T04:00:00+00:00'
    """
    path = video.replace("\\", "/")
    layout = next((layout for layout in _LAYOUTS if re.search(layout.path, path)), None)
    for pattern in (settings.file_name_time, layout and layout.pattern):
        if pattern and (named := _time_in(path, pattern)):
            zone = settings.file_name_zone or (layout and layout.zone) or settings.time_zone
            return _reading(*named, zone, f"name ({layout.make})" if layout else "name", settings)
    if settings.file_name_time:
        logger.warning(
            '%s: the name holds no time like "%s" (read.file_name_time), so %s.',
            *(video, settings.file_name_time),
            "the video's metadata is used" if from_metadata else "its steps have no clock time",
        )
    if from_metadata is None:
        return None
    zones = {"auto": from_metadata.tzinfo, "utc": from_metadata.tzinfo or UTC, "local": None}
    started = from_metadata.replace(tzinfo=zones[settings.metadata_time])
    return _reading(started, (path,), settings.time_zone, "metadata", settings)


def _reading(
    time: datetime, around: tuple[str, ...], zone_name: str, source: str, settings: ReadSettings
) -> ClockReading:
    zone = None if time.tzinfo else ZoneInfo(zone_name)
    first_s, second_s = (
        (time.replace(tzinfo=time.tzinfo or zone, fold=fold) - _EPOCH).total_seconds()
        + settings.clock_offset_s
        for fold in (0, 1)
    )
    times_s = (first_s, second_s) if second_s > first_s else (first_s,)
    return ClockReading(times_s, zone, source, time.year in _SET_YEARS, around)


@cache
def _expression(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    parts = re.findall(r"%.|.", pattern)
    fields = [part for part in parts if part in TIME_FIELDS]
    expression = "".join(
        f"({TIME_FIELDS[part]})" if part in fields else ".*?" if part == "*" else re.escape(part)
        for part in parts
    )
    return re.compile(rf"(?=(?:(?<!\d)|(?!\d)){expression})"), fields


def _time_in(path: str, pattern: str) -> tuple[datetime, tuple[str, ...]] | None:
    """The first time in the file's name, or else in its nearest folder's, and the text around its fields."""
    expression, fields = _expression(pattern)

    def rank(match: re.Match[str]) -> tuple[int, int]:
        folders = path.count("/", match.start())
        if "%s" not in fields or len(match[group := fields.index("%s") + 1]) >= _UNIX_DIGITS:
            return 0, folders
        # A short number is the Unix time of a clock that was not set, if it is the last before the ending.
        return 1 + (match.start(group) > path.rfind(".")), -match.start()

    for match in sorted(expression.finditer(path), key=rank):
        try:
            time = _parsed(dict(zip(fields, match.groups(), strict=True)))
        except ValueError:
            continue
        edges = [0, *(edge for group in range(len(fields)) for edge in match.span(group + 1)), len(path)]
        return time, tuple(path[first:stop] for first, stop in zip(edges[::2], edges[1::2], strict=True))
    return None


def _parsed(texts: Mapping[str, str]) -> datetime:
    if (digits := texts.get("%s")) is None:
        return datetime.strptime(" ".join(texts.values()), " ".join(texts))
    fraction = digits[_UNIX_DIGITS:] or texts.get("%f", "0")
    return _EPOCH + timedelta(seconds=float(f"{digits[:_UNIX_DIGITS]}.{fraction}"))


def with_clock_time(log: EventLog, starts: Mapping[str, datetime | None], settings: ReadSettings) -> EventLog:
    """Add `start_time` and `end_time` to the steps of the cases whose video's start is known."""
    known = {case: start for case, start in starts.items() if start is not None}
    if not known:
        return log
    origins = pd.to_datetime(pd.Series(known, dtype=object), utc=True).dt.tz_convert(settings.time_zone)
    origin = origins.reindex(log.events["case_id"]).set_axis(log.events.index)
    times = {
        f"{edge}_time": origin + pd.to_timedelta((log.events[f"{edge}_s"] * 1000).round(), unit="ms")
        for edge in ("start", "end")
    }
    return replace(log, events=log.events.assign(**times))
