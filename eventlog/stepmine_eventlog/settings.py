"""How labels and logs are read."""

import re
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from stepmine_eventlog.section import Section

TIME_FIELDS = {
    "%Y": r"\d{4}",
    **dict.fromkeys(("%y", "%m", "%d", "%H", "%I", "%M", "%S"), r"\d\d"),
    "%j": r"\d{3}",
    "%f": r"\d{1,6}",
    "%s": r"\d{13}|\d{1,10}",
    "%p": "[AaPp][Mm]",
    "%z": r"Z|[-+]\d\d:?\d\d",
}
"""The strptime fields that a pattern for file names may use, and the text that each stands for."""


def _time_pattern(pattern: str) -> str:
    fields = re.findall("%.?", pattern)
    needs = () if "%s" in fields else ({"%Y", "%y"}, {"%m", "%j"}, {"%d", "%j"}, {"%H", "%I"})
    if len(fields) > len(set(fields) & set(TIME_FIELDS)) or any(need.isdisjoint(fields) for need in needs):
        raise ValueError(
            f"the pattern needs a date and an hour, as in %Y%m%d_%H%M%S, or %s, and may use each of "
            f"{' '.join(TIME_FIELDS)} once"
        )
    return pattern


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'"{name}" is not a time zone; use a name such as Europe/Berlin or UTC') from None
    return name


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f'"{name}" is not an encoding; use a name such as cp1252 or utf-16') from None
    return name


Column = Literal[
    "case_id", "video", "activity", "person", "resource", "station", "lifecycle", "confidence",
    "start", "end", "time", "start_date", "end_date", "date",
]  # fmt: skip
DateOrder = Literal["day_first", "month_first", "year_first"]
TimeZone = Annotated[str, AfterValidator(_known_zone)]


class ReadSettings(Section):
    """How labels and logs are read."""

    columns: dict[Column, str] = Field({})
    """The file's own name for a column, where it is none of the usual ones."""
    ignore_columns: tuple[str, ...] = ()
    """Columns that only look like times, or like another of the known columns, and are to have no role."""
    time_unit: Literal["s", "ms", "min", "h", "frame", "mm:ss", "hh:mm"] | None = None
    """The unit of times whose column's name gives none. Unless it is set, that is seconds."""
    date_order: DateOrder | None = None
    """How to read 01/02/2026 or 26-03-02. Needed only where the file itself does not show it."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read 1,250 or 1.250. Needed only where the file itself does not show it."""
    time_zone: TimeZone = "UTC"
    """The zone of clock times that name none, in logs and file names. Clock times are written in it."""
    file_name_time: Annotated[str, AfterValidator(_time_pattern)] | None = None
    """How a video's name gives the time at which it started, such as `%Y%m%d_%H%M%S`."""
    file_name_zone: TimeZone | None = None
    """The zone of the times in videos' names, where it is not `time_zone`. Frigate's are known to be UTC."""
    clock_offset_s: float = Field(0, ge=-1e9, le=1e9)
    """Seconds to add to the videos' clock times, for a camera whose clock is wrong."""
    metadata_time: Literal["auto", "utc", "local"] = "auto"
    """The clock of the start time in a video's metadata. `auto` is UTC, but for makes known to differ."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    """The encoding of CSV and TSV files."""
    sheet: str | None = None
    """The sheet to read, where several in a workbook hold such a table."""
    tiers: tuple[str, ...] = ()
    """The ELAN tiers, VIA attributes or Label Studio timelines that hold the steps, where there are more."""
    fps: float | None = Field(None, gt=0)
    """The rate at which labels count frames, where it is not the video's own."""
