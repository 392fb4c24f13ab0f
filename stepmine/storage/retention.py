"""Removes old clips and intermediate frames. Only files with the names that stepmine gives are touched."""

import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path, PurePath

from stepmine.storage.places import Location, locate

CLIPS = "clips"
"""The folder of a report that holds its clips."""

# A name that starts with a dot is a draft, left by a command that was killed.
_CLIP_NAME = re.compile(r"(clip-[0-9a-f]{20}|\.[0-9a-f]{32})\.(mp4|jpg)")
_FRAMES_NAME = re.compile(r"\.?[0-9a-f]{32}\.frames")
_DAY_S = 86400

Place = str | Path | Location


def is_clip(name: str) -> bool:
    """Whether a file in a report's clips folder is one that stepmine wrote: a clip, or its still."""
    return _CLIP_NAME.fullmatch(name) is not None


def is_frames(name: str) -> bool:
    """Whether a file holds a video's prepared frames."""
    return _FRAMES_NAME.fullmatch(name) is not None


def is_past(made_s: float, days: int | None) -> bool:
    """Whether something of this time has been kept for its days. None keeps it for ever."""
    return days is not None and (days == 0 or made_s < time.time() - days * _DAY_S)


def remove_old_clips(place: Place, days: int | None, own_days: Mapping[str, int | None] | None = None) -> int:
    """Remove the clips older than `days` at any depth of a folder or S3 prefix, and count them.

    `own_days` has other limits for reports whose folders have these names.
    """
    limits = own_days or {}
    if days is None and not any(limits.values()):
        return 0

    def limit(path: PurePath) -> int | None:
        is_ours = path.parent.name == CLIPS and is_clip(path.name)
        return limits.get(path.parent.parent.name, days) if is_ours else None

    return sum(file.name.endswith(".mp4") for file in _remove_old(place, limit))


def remove_old_frames(place: Place, days: int | None, below: str = "prepared") -> int:
    """The same for prepared frames. By default `place` is a work folder, whose results need no listing."""
    if days is None:
        return 0
    return len(_remove_old(locate(place) / below, lambda path: days if is_frames(path.name) else None))


def _remove_old(place: Place, limit: Callable[[PurePath], int | None]) -> list[Location]:
    """`limit` gives the days that a file is kept for, or None."""
    files = locate(place).files()
    old = [file.location for file in files if is_past(file.modified_s, limit(PurePath(str(file.location))))]
    for file in old:
        file.delete()
    return old
