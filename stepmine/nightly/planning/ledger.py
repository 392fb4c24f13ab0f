"""Which scheduled night holds each video.

The ledger says only who took a video. Whether that night dealt with it is read from what the night
published, so no crash can leave the two at odds. Only a scheduled `find` writes the ledger.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

from stepmine.nightly.planning.cameras import heads_of
from stepmine.nightly.records import NightlyRecord, Upload
from stepmine.nightly.store import Store
from stepmine.recordings.timelines import OpenEnd
from stepmine.storage.places import UnreachableError, cause_of, locate

MEMORY = timedelta(days=90)
"""How long a video is remembered once it has left the cameras' folder."""


class LedgerEntry(BaseModel):
    """One video's content."""

    name: str
    stamp: tuple[int, float]
    """Its name and stamp when it was last seen."""
    last_seen: date
    head: str | None = None
    """A hash of its first bytes, which tells files of one size apart without fetching them."""
    taken: dict[str, str] = {}
    """The nights that took it, in order, with its name in each. Only the last may judge it."""
    excused: int = 0
    """How many of those came before the file last changed, and so count as no try."""

    @property
    def holder(self) -> str | None:
        return next(reversed(self.taken), None)


class Entries(NightlyRecord):
    """The content of `ledger.json`."""

    remedy = "Restore it from a backup. If you delete it, every video is judged anew."

    format: Literal[2] = 2  # type: ignore[assignment]
    videos: list[LedgerEntry] = []
    cameras: str | None = None
    """The place in which videos were last found."""
    unreadable: dict[str, str] = {}
    """The night that lists it as a case, for each file or folder that cannot be read."""
    resumed_by: dict[str, str] = {}
    """The night that goes on with a night's open cases."""

    @classmethod
    def upgrade(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 goes by name, and so forgets a video once another has its name."""
        videos = [
            entry | {"name": name, "taken": dict.fromkeys(entry["nights"], entry["judged_as"])}
            for name, entry in content["videos"].items()
        ]
        return {"videos": videos}


class Ledger:
    """The ledger of one storage. Changes stay in memory until `save`."""

    def __init__(self, store: Store) -> None:
        self._store, stored = store, Entries.read(store.ledger) or Entries()
        self._entries, self._cameras, self._listed_by = stored.videos, stored.cameras, stored.unreadable
        self._resumed_by = stored.resumed_by
        self._statuses = cache(lambda night: store.night(night).statuses())
        self._present: dict[str, LedgerEntry] = {}
        self._takes = {take: entry for entry in self._entries for take in entry.taken.items()}
        self.unreadable: dict[str, str] = {}
        """The files that `observe` could not read, with the cause."""

    def save(self) -> None:
        entries = [entry for entry in self._entries if entry.taken]
        Entries(
            videos=entries, cameras=self._cameras, unreadable=self._listed_by, resumed_by=self._resumed_by
        ).write(self._store.ledger)

    def has_known(self, cameras: str) -> bool:
        """Whether that place ever held a video."""
        return self._cameras == cameras or (self._cameras is None and bool(self._entries))

    def observe(self, cameras: str | None, listing: Sequence[Upload], today: date) -> None:
        """Note what is in the folder, and which videos were only touched, copied anew or moved.

        `cameras` is the folder, if it holds any video.
        """
        self._cameras = cameras or self._cameras
        known = {(entry.name, entry.stamp): entry for entry in self._entries}
        self._present = {v.name: known.pop((v.name, v.stamp)) for v in listing if (v.name, v.stamp) in known}
        departed: dict[tuple[int, str | None], dict[str | None, list[LedgerEntry]]] = defaultdict(dict)
        for entry in (entry for entry in known.values() if today - entry.last_seen <= MEMORY):
            departed[entry.stamp[0], entry.head].setdefault(self._sha256(entry), []).append(entry)

        open_videos = [v for v in listing if not self._sha256(self._present.get(v.name))]
        heads, self.unreadable = heads_of(open_videos)
        unknown = [v for v in open_videos if v.name in heads and v.name not in self._present]
        # Of several files with one content, the one that kept its name is the one that is known.
        named = {(entry.name, entry.stamp[0], entry.head) for entry in known.values()}
        for video in sorted(unknown, key=lambda v: (v.name, v.size, heads[v.name]) not in named):
            head = heads[video.name]
            try:
                moved = _same_content(video, departed[video.size, head], departed[video.size, None])
            except (OSError, UnreachableError) as error:
                self.unreadable[video.name] = cause_of(error)
                continue
            entry = moved or LedgerEntry(name=video.name, stamp=video.stamp, last_seen=today)
            entry.name, entry.stamp, entry.head = video.name, video.stamp, head
            entry.excused = len(entry.taken)
            self._present[video.name] = entry

        gone = [entry for alike in departed.values() for same in alike.values() for entry in same]
        self._entries = [*gone, *self._present.values()]
        for entry in self._present.values():
            entry.last_seen = max(today, entry.last_seen)

    def is_due(self, video: Upload, take_up_nights: int) -> bool:
        """Whether the next scheduled night must take this video."""
        entry = self._present.get(video.name)
        if entry is None or video.name in self.unreadable or self._sha256(entry):
            return False
        # A night that published nothing uses up no try: its videos have been in no report yet.
        return (
            sum(self._statuses(night) is not None for night in [*entry.taken][entry.excused :])
            <= take_up_nights
        )

    def take(self, video: Upload, night: str, known_as: str | None = None) -> None:
        entry, name = self._present[video.name], known_as or video.name
        entry.taken.pop(night, None)
        entry.taken[night] = name
        self._takes[night, name] = entry

    def nights(self, video: Upload) -> list[str]:
        """The nights that took a video of the listing. The last one holds it."""
        return list(self._present[video.name].taken) if video.name in self._present else []

    def held_by(self, night: str) -> dict[str, str]:
        """Each video that the night holds and that is still there: its name now, by its name in the night."""
        return {e.taken[night]: name for name, e in self._present.items() if e.holder == night}

    def handed_on_to(self, name: str, night: str) -> str | None:
        """The later night that took up a video which `night` had left unfinished."""
        entry = self._takes.get((night, name))
        return entry.holder if entry and entry.holder != night else None

    def first_to_list(self, unreadable: Sequence[str], night: str) -> list[str]:
        """Those of these names that no other night's report has listed, and that are now this night's to."""
        listed = {name: other for name, other in self._listed_by.items() if self._statuses(other)}
        self._listed_by = {name: listed.get(name, night) for name in unreadable}
        return [name for name in unreadable if self._listed_by[name] == night]

    def take_open_ends(self, night: str) -> None:
        """Give the night all open cases that no published night has gone on with."""
        for earlier in sorted({entry.holder for entry in self._entries if entry.holder} - {night}):
            statuses, later = self._statuses(earlier), self._resumed_by.get(earlier)
            if statuses and statuses.open_ends and not (later and self._statuses(later)):
                self._resumed_by[earlier] = night

    def open_ends_for(self, night: str) -> dict[str, list[OpenEnd]]:
        """Where the night goes on, by the nights that left off there."""
        earlier = [name for name, later in self._resumed_by.items() if later == night]
        return {name: statuses.open_ends for name in earlier if (statuses := self._statuses(name))}

    def resumed_by(self, night: str) -> str | None:
        return self._resumed_by.get(night)

    def _sha256(self, entry: LedgerEntry | None) -> str | None:
        """None unless a published night has dealt with the video."""
        if entry is None or entry.holder is None or (statuses := self._statuses(entry.holder)) is None:
            return None
        return statuses.sha256(entry.taken[entry.holder])


def _same_content(video: Upload, *candidates: dict[str | None, list[LedgerEntry]]) -> LedgerEntry | None:
    """Remove and give the candidate, by hash, that is this video. Unjudged ones go by their first bytes."""
    if not any(candidates):
        return None
    any_judged = any(sha256 for group in candidates for sha256 in group)
    for sha256 in (locate(video.address).sha256(), None) if any_judged else (None,):
        for group in candidates if sha256 else candidates[:1]:
            if sha256 in group:
                entry = group[sha256].pop()
                if not group[sha256]:
                    del group[sha256]
                return entry
    return None
