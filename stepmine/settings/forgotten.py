"""What `stepmine forget` erased. It travels with the settings, so that no stage brings any of it back."""

from datetime import datetime
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, field_serializer

from stepmine_eventlog.files.records import Record
from stepmine_eventlog.names import caseless_key

FORGOTTEN = "forgotten.json"
"""The file lies beside `params.yaml`, and a copy at the top of the nightly storage."""


class Period(BaseModel, frozen=True):
    """A stretch of clock time, at one station or at all."""

    start: AwareDatetime
    end: AwareDatetime
    station: str | None = None

    def overlaps(self, start: datetime, end: datetime, station: str | None = None) -> bool:
        """Something of no known station may be at any. Two stretches that only touch do not overlap."""
        is_here = not (self.station and station) or caseless_key(self.station) == caseless_key(station)
        return is_here and start < self.end and (end > self.start or start == self.start)


class Forgotten(Record):
    """It only ever grows, and holds no name or picture itself."""

    format: Literal[1] = 1
    videos: frozenset[str] = frozenset()
    """The SHA-256 of each video of which no picture may be stored or shown."""
    periods: tuple[Period, ...] = ()
    """The times whose cases and units have no names. They include the times of `videos`."""
    columns: frozenset[str] = frozenset()

    @field_serializer("videos", "columns")
    def _in_order(self, texts: frozenset[str]) -> list[str]:
        return sorted(texts)

    def __bool__(self) -> bool:
        return bool(self.videos or self.periods or self.columns)

    def __or__(self, other: "Forgotten") -> Self:
        return type(self)(
            videos=self.videos | other.videos,
            periods=tuple(dict.fromkeys((*self.periods, *other.periods))),
            columns=self.columns | other.columns,
        )

    def covers(self, start: datetime, end: datetime, station: str | None = None) -> bool:
        """Whether any of this time is forgotten."""
        return any(period.overlaps(start, end, station) for period in self.periods)
