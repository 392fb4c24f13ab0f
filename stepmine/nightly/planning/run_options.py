"""What someone who starts a run by hand may choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from stepmine.nightly.planning.cameras import Cameras
from stepmine.nightly.records import Upload
from stepmine.recordings.matching import Matcher
from stepmine_eventlog.errors import InputError


@dataclass(frozen=True)
class Form:
    """The trigger form's fields."""

    videos: Sequence[str] = ()
    since: date | None = None
    until: date | None = None
    model: str | None = None
    reference: str | None = None
    noise_rate: float | None = None
    station: str | None = None

    @property
    def chooses_videos(self) -> bool:
        return bool(self.videos or self.since or self.until)

    def chosen(self, cameras: Cameras, time_zone: str) -> list[Upload]:
        """The videos that it names and whose day fits. A name that gives none is refused."""
        first, last, zone = self.since or date.min, self.until or date.max, ZoneInfo(time_zone)
        if first > last:
            raise InputError(f"The date range ends on {last}, before it starts on {first}. Swap the two.")
        days = {v.address: datetime.fromtimestamp(v.modified_s, zone).date() for v in cameras.videos}
        dated = {address for address, day in days.items() if first <= day <= last}
        matcher, named = Matcher(upload.video for upload in cameras.videos), set()
        for pattern in self.videos:
            if not (found := [video.address for video in matcher.select(pattern, below=str(cameras.place))]):
                raise InputError(f'No video matches "{pattern}". Give its path below airflow.videos.')
            if dated.isdisjoint(found):
                raise InputError(
                    f'"{pattern}" was written on {days[found[0]]}, which is outside the dates. '
                    "Widen them, or leave them empty."
                )
            named.update(found)
        return [v for v in cameras.videos if v.address in dated and (v.address in named or not self.videos)]


def noise_rate_of(text: str) -> float:
    """
    >>> noise_rate_of("0.1"), noise_rate_of("30 %")
    (0.1, 0.3)
    """
    number, percent, rest = text.strip().partition("%")
    try:
        if not rest and 0 <= (rate := float(number) / (100 if percent else 1)) <= 1:
            return rate
    except ValueError:
        pass
    raise InputError(f'"{text}" is no noise rate. Give a share from 0 to 1, such as 0.1, or write 10%.')
