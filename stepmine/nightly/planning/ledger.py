"""Which scheduled night holds each video.

The ledger says only who took a video. Whether that night dealt with it is read from what the night
published, so no crash can leave the two at odds. Only a scheduled `find` writes the ledger. It first
enters what published nights judged and the ledger lacks, so losing the ledger judges no video again.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Any, Literal, Self

from pydantic import BaseModel

from stepmine.nightly.planning.cameras import heads_of
from stepmine.nightly.records import NightlyRecord, Upload
from stepmine.nightly.store import Night, Store
from stepmine.nightly.succession import follows
from stepmine.recordings.open_end import OpenEnd
from stepmine.storage.places import UnreachableError, cause_of, locate
from stepmine_eventlog.errors import InputError
from stepmine_ml.settings import CameraSettings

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
    """The content of `ledger.json`. It names nights by their keys, as `Store.key_of` gives them."""

    remedy = "Run the night again from its start, which rebuilds it."

    format: Literal[3] = 3  # type: ignore[assignment]
    videos: list[LedgerEntry] = []
    cameras: str | None = None
    """The place in which videos were last found."""
    unreadable: dict[str, str] = {}
    """The night that lists it as a case, for each file or folder that cannot be read."""
    resumed_by: dict[str, str] = {}
    """The night that goes on with a night's open cases."""
    entered: dict[str, tuple[int, float]] = {}
    """The published nights whose videos are entered, with the size and time that their outcomes had."""

    @classmethod
    def upgrade(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 goes by name, and so forgets a video once another has its name."""
        if version > 1:
            return content
        videos = [
            entry | {"name": name, "taken": dict.fromkeys(entry["nights"], entry["judged_as"])}
            for name, entry in content["videos"].items()
        ]
        return {"videos": videos}


class Ledger:
    """The ledger of one storage. Changes stay in memory until `save`."""

    def __init__(self, store: Store, stored: Entries) -> None:
        self._store, self._entered, self._had_videos = store, stored.entered, bool(stored.videos)
        self._entries, self._cameras, self._listed_by = stored.videos, stored.cameras, stored.unreadable
        self._resumed_by = stored.resumed_by
        self._statuses = cache(lambda night: store.night_of(night).statuses())
        self._present: dict[str, LedgerEntry] = {}
        self._takes = {take: entry for entry in self._entries for take in entry.taken.items()}
        self.unreadable: dict[str, str] = {}
        """The files that `observe` could not read, with the cause."""

    @classmethod
    def as_saved(cls, store: Store) -> Self:
        """For the tasks after `find`."""
        if (stored := Entries.read(store.ledger)) is None:
            raise InputError(f"{store.ledger}: there is no such file. {Entries.remedy}")
        return cls(store, stored)

    @classmethod
    def completed(
        cls, store: Store, former: Sequence[Store], place: str, camera: CameraSettings, today: date
    ) -> Self:
        """For `find`: with all that this station's published nights judged, and those of former stations.

        `place` is where the station's videos lie today.
        """
        ledger = cls(store, Entries.read_if_sound(store.ledger) or Entries())
        # A ledger of an earlier release lists no nights, but knew all of them up to its latest.
        known_until = "" if ledger._entered else max((night for night, _ in ledger._takes), default="")
        for own in (store, *former):
            for file in own.published.files():
                with suppress(InputError):  # a stray file, or a damaged plan
                    night = own.night(file.relative.removesuffix(".json"))
                    if ledger._entered.get(key := store.key_of(night)) != (file.size, file.modified_s):
                        if own != store or night.name > known_until:
                            ledger._enter(night, place, camera, today)
                        ledger._entered[key] = file.size, file.modified_s
        return ledger

    def _enter(self, night: Night, place: str, camera: CameraSettings, today: date) -> None:
        key, plan = self._store.key_of(night), night.plan
        statuses = self._statuses(key) if plan.scheduled else None
        if not statuses or not (night.store == self._store or follows(self._store, camera, night)):
            return
        lacking = [v for v in plan.new_videos if statuses.sha256(v.name) and (key, v.name) not in self._takes]
        # A claim without a result may be to one of these very videos. If it is not, the video is due anyway.
        if sizes := {video.size for video in lacking}:
            for void in [e for e in self._entries if e.stamp[0] in sizes and not self._sha256(e)]:
                for take in void.taken.items():
                    self._takes.pop(take, None)
                self._entries.remove(void)
        for video in lacking:
            top = place if video.address.startswith(f"{place}/") else plan.cameras
            name = video.address.removeprefix(f"{top}/")
            entry = LedgerEntry(name=name, stamp=video.stamp, last_seen=today, taken={key: video.name})
            self._entries.append(entry)
            self._takes[key, video.name] = entry
        self._listed_by = dict.fromkeys(plan.unreadable, key) | self._listed_by
        if plan.new_videos and plan.cameras == place:
            self._cameras = place
        for earlier in statuses.resumed:
            self._resumed_by[self._store.key_of(night.store.night_of(earlier))] = key

    def save(self) -> None:
        entries = [entry for entry in self._entries if entry.taken]
        Entries(
            videos=entries,
            cameras=self._cameras,
            unreadable=self._listed_by,
            resumed_by=self._resumed_by,
            entered=self._entered,
        ).write(self._store.ledger)

    def has_known(self, cameras: str) -> bool:
        """Whether that place ever held a video."""
        return self._cameras == cameras or (self._cameras is None and self._had_videos)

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
        tries = [(self._statuses(night), name) for night, name in [*entry.taken.items()][entry.excused :]]
        return sum(said is not None and name not in said.excused for said, name in tries) <= take_up_nights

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

    def has_let_go(self, video: Upload, night: str) -> bool:
        """Whether the night may no longer judge a video of its plan."""
        if entry := self._takes.get((night, video.name)):
            return entry.holder != night
        statuses = self._statuses(night)  # the ledger was rebuilt, or the video left long ago
        return not (statuses and statuses.sha256(video.name))

    def holder_of(self, video: Upload, night: str) -> str | None:
        """The name of the night that holds a video of this night's plan now, if that is known."""
        alike = (entry for entry in self._entries if entry.stamp == video.stamp)
        entry = self._takes.get((night, video.name)) or next(alike, None)
        return self._store.night_of(entry.holder).name if entry and entry.holder else None

    def first_to_list(self, unreadable: Sequence[str], night: str) -> list[str]:
        """Those of these names that no other night's report has listed, and that are now this night's to."""
        listed = {name: other for name, other in self._listed_by.items() if self._statuses(other)}
        self._listed_by = {name: listed.get(name, night) for name in unreadable}
        return [name for name in unreadable if self._listed_by[name] == night]

    def inherited(self, place: str) -> set[Store]:
        """The former stations whose videos are this station's now, which lie in `place`."""
        nights = {self._store.night_of(entry.holder) for entry in self._entries if entry.holder}
        here = {entry.holder for entry in self._present.values()}
        return {
            night.store
            for night in nights
            if night.store != self._store
            and (self._store.key_of(night) in here or night.plan.cameras == place)
        }

    def take_open_ends(self, night: str, place: str) -> None:
        """Give the night all open cases that no published night has gone on with."""
        stores = {self._store, *self.inherited(place)}
        for earlier in sorted({entry.holder for entry in self._entries if entry.holder} - {night}):
            statuses, later = self._statuses(earlier), self._resumed_by.get(earlier)
            is_own = self._store.night_of(earlier).store in stores
            if is_own and statuses and statuses.open_ends and not (later and self._statuses(later)):
                self._resumed_by[earlier] = night

    def keep_open_ends(self, night: str, earlier: Iterable[str]) -> None:
        """Enter again where a night was planned to go on, if the ledger was lost since."""
        self._resumed_by = dict.fromkeys(earlier, night) | self._resumed_by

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
