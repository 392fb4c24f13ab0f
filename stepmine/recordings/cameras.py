"""Tells from their names and times which files one camera wrote."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from stepmine.recordings.recording import Recording
from stepmine_eventlog.clock import ClockReading

NAMES_ROUND_S = 1.5
"""Names give whole seconds, so files this far apart may still have lost no frame."""
FOLLOWS_WITHIN_S = 5.0
"""A file that starts this soon after the end of another may go on from it."""
_MOST_PRE_ROLL = 0.45
"""Files that share more of their length were filmed at once, as by two cameras."""

_TIME = "\0"
"""Stands for a field of the time in a path."""
# In a file's name, a number may also be hexadecimal, as sizes and flags are.
_NUMBER = re.compile(r"((?<![^\W_])(?:(?=[a-f]*\d)[\da-f]{4,}|[a-f]{6,})(?![^\W_]|.*/)|\d+)", re.IGNORECASE)
# Dahua says in brackets what set a recording off, Reolink marks summer time, and many give the end's time.
_NO_CAMERA = re.compile(
    rf"\[[A-Z]\]|DST(?={_TIME})|(?<={_TIME})[-_](\d{{8}}[-_T]?)?\d\d([-.]?\d\d){{2}}(?!\d)"
)
# Recorders and people number cameras in these places; any other number may count files.
_CAMERA = re.compile(
    r"(?<![a-z])(?:cam(?:era)?|ch(?:annel)?|line|station)[-_ ]?\d{1,3}(?!\d)"
    rf"|(?:\d{{1,3}}\.){{3}}\d+_\d+(?=_{_TIME})|/[AD]\d\d(?=_{_TIME})|/\d+/dav/",
    re.IGNORECASE,
)
_CHAPTER = re.compile(r"(?<![^/])G(?:OPR|(?P<kind>[HXSP])(?P<chapter>\d\d))(?P<take>\d{4})(?=\.\w+$)")

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class File:
    """A recording of one video, at its time by the camera's clock."""

    recording: Recording
    reading: ClockReading
    start_s: float
    """In Unix time."""
    is_guessed: bool = False
    """Whether another time would fit what is known just as well."""
    is_settled: bool = False
    """Whether the files before it have given it its start."""

    @property
    def is_ambiguous(self) -> bool:
        """Whether it may still lie in either pass of the hour that is repeated in autumn."""
        return len(self.reading.times_s) > 1 and not self.is_settled

    @property
    def name(self) -> str:
        return self.recording.name

    @cached_property
    def length_s(self) -> float:
        return self.recording.duration_s or 0.0

    @cached_property
    def end_s(self) -> float:
        return self.start_s + self.length_s

    @cached_property
    def path(self) -> str:
        """Its address without what changes from file to file for a known reason."""
        return _CHAPTER.sub(r"G*\g<take>", _NO_CAMERA.sub("", _TIME.join(self.reading.around)))

    @cached_property
    def pieces(self) -> list[str]:
        """The path's text and numbers, in turn."""
        return _NUMBER.split(self.path)


def in_order(files: Iterable[File]) -> list[File]:
    return sorted(files, key=lambda file: (file.start_s, file.name))


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def with_chapters_in_turn(files: Iterable[File]) -> list[File]:
    """A GoPro gives each chapter of a long take the time at which the first began."""
    placed = []
    for take in grouped(files, lambda f: (f.path, f.recording.station) if _chapter(f) else f.name):
        before = None
        for file in sorted(take, key=_chapter):
            if before is None:
                is_guessed = _chapter(file) > 1 and not file.is_settled
                file = replace(file, is_guessed=True) if is_guessed else file
            elif abs(file.reading.times_s[0] - before.reading.times_s[0]) <= NAMES_ROUND_S:
                absent = _chapter(file) - _chapter(before) - 1
                file = replace(
                    file,
                    start_s=before.end_s + absent * before.length_s,
                    is_guessed=before.is_guessed or absent != 0 or not before.length_s,
                    is_settled=True,
                )
            placed.append(before := file)
    return placed


def may_lie_at(file: File, start_s: float) -> bool:
    """Whether the file's own time allows this start."""
    return start_s in file.reading.times_s or _chapter(file) > 1


def _chapter(file: File) -> int:
    """From 1; 0 for any other file. Early models name the first GOPR and the second GP01."""
    if (named := _CHAPTER.search(file.recording.video.address.replace("\\", "/"))) is None:
        return 0
    return int(named["chapter"] or 0) + (named["kind"] in (None, "P"))


def by_camera(files: Iterable[File]) -> list[list[File]]:
    """Each camera's files of each station, in the order of their times.

    One camera's files have paths that differ only in their numbers, or in the text after their time if they
    follow each other. Files that were filmed at once are told apart by a number.
    """

    def shape(file: File) -> Hashable:
        return file.recording.station, *file.pieces[::2], *_CAMERA.findall(file.path)

    def up_to_time(file: File) -> Hashable:
        head, _, tail = file.path.rpartition(_TIME)
        is_named_by_time = head and "/" not in tail
        text = _NUMBER.sub("0", head) if is_named_by_time else shape(file)
        return file.recording.station, text, *_CAMERA.findall(file.path)

    cameras = []
    for alike in grouped(in_order(files), up_to_time):
        once = [file for file in alike if not file.is_ambiguous]
        turns = [follows(a, b, NAMES_ROUND_S) for a, b in pairwise(once) if shape(a) != shape(b)]
        if 10 * _clashes(once) < len(once) and 2 * sum(turns) > len(turns):
            cameras.append(alike)
        else:
            cameras += [camera for same in grouped(alike, shape) for camera in _told_apart(same)]
    return cameras


def camera_name(files: Sequence[File]) -> str:
    """The path of a camera's files, with * for what changes."""
    pieces = [
        texts[0] if len(set(texts)) == 1 else "*" for texts in zip(*(f.pieces for f in files), strict=False)
    ]
    name = re.sub(r"\*([-_.]?\*)+", "*", "".join(pieces).replace(_TIME, "*"))
    return f"{name} @ {station}" if (station := files[0].recording.station) else name


def _told_apart(files: list[File]) -> list[list[File]]:
    """A number names the camera if it parts the files that clash, and keeps together those that follow."""
    if not (clashes := _clashes(files)):
        return [files]
    seams = _seams(files)

    def helps(groups: list[list[File]]) -> bool:
        broken = seams - sum(map(_seams, groups))
        return len(groups) > 1 and 2 * broken <= seams and clashes - sum(map(_clashes, groups)) > broken

    ways = (
        grouped(files, lambda file, at=at: file.pieces[at])  # type: ignore[misc]
        for at in range(1, len(files[0].pieces), 2)
    )
    best = min(filter(helps, ways), key=len, default=None)
    return [camera for group in best for camera in _told_apart(group)] if best else [files]


def _earliest_follower_s(file: File) -> float:
    return file.end_s - max(_MOST_PRE_ROLL * file.length_s, NAMES_ROUND_S)


def follows(before: File, after: File, within_s: float) -> bool:
    return _earliest_follower_s(before) <= after.start_s <= before.end_s + within_s


def _clashes(files: Sequence[File]) -> int:
    return sum(after.start_s < _earliest_follower_s(before) for before, after in pairwise(files))


def _seams(files: Sequence[File]) -> int:
    """How many files have another that follows them. Each follows only one."""
    starts_s, taken, count = [file.start_s for file in files], 0, 0
    for number, file in sorted(enumerate(files), key=lambda pair: pair[1].end_s):
        first = max(bisect_left(starts_s, _earliest_follower_s(file)), taken, number + 1)
        if first < bisect_right(starts_s, file.end_s + FOLLOWS_WITHIN_S):
            taken, count = first + 1, count + 1
    return count
