"""What lies in the cameras' folder."""

import hashlib
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.records import Upload
from stepmine.recordings.videos import is_hidden, is_video
from stepmine.storage.places import Local, Location, UnreachableError, cause_of, locate
from stepmine_eventlog.errors import InputError

_HEAD_BYTES = 1 << 16
_READERS = 8


@dataclass(frozen=True)
class Cameras:
    """One listing. Names are paths below the place."""

    place: Location
    videos: list[Upload]
    unreadable: dict[str, str]
    """Folders and links, with the cause."""
    misnamed: list[str]
    """Videos whose names are not text, which no report can hold."""

    @classmethod
    def of(cls, deployment: Deployment) -> "Cameras":
        place, own = deployment.locate(deployment.settings.airflow.videos), deployment.store.top
        if isinstance(place, Local) and not place.path.is_dir():
            raise InputError(f"{place}: there is no such folder. Mount it, or correct airflow.videos.")
        listing, own_is_inside = place.listing(), place.holds(own)
        files = [
            f for f in listing.files if is_video(f.relative) and not (own_is_inside and own.holds(f.location))
        ]
        videos = [
            Upload(name=f.relative, address=str(f.location), case_id="", size=f.size, modified_s=f.modified_s)
            for f in files
            if _as_text(f.relative) == f.relative
        ]
        unreadable = {_as_text(n): cause for n, cause in listing.unreadable.items() if not is_hidden(n)}
        misnamed = [text for file in files if (text := _as_text(file.relative)) != file.relative]
        return cls(place, videos, unreadable, misnamed)

    def settled(self, minutes: float) -> list[Upload]:
        """The videos that nothing has written to for so long."""
        now = time.time()
        # A time far ahead comes from a camera's wrong clock, and is no reason to wait for it.
        return [video for video in self.videos if abs(now - video.modified_s) >= minutes * 60]


def heads_of(videos: Sequence[Upload]) -> tuple[dict[str, str], dict[str, str]]:
    """By name, a hash of each video's first bytes, and the cause for those that cannot be read."""
    heads: dict[str, str] = {}
    causes: dict[str, str] = {}

    def read(share: Sequence[Upload]) -> None:
        for video in share:
            try:
                head = locate(video.address).read_range(0, _HEAD_BYTES) if video.size else b""
                heads[video.name] = hashlib.sha256(head).hexdigest()[:16]
            except (OSError, UnreachableError) as error:
                causes[video.name] = cause_of(error)

    with ThreadPoolExecutor(_READERS) as pool:
        list(pool.map(read, (videos[first::_READERS] for first in range(_READERS))))
    return heads, dict(sorted(causes.items()))


def stamp_now(video: Upload) -> tuple[int, float] | None:
    """None for a file that is gone, or that cannot be reached."""
    try:
        file = locate(video.address).stat()
    except PermissionError:
        return None
    return None if file is None else (file.size, file.modified_s)


def _as_text(name: str) -> str:
    return name.encode(errors="replace").decode()
