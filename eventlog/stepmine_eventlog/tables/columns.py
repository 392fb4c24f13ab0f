"""The names that people and tools give to the columns of a table."""

import re
import unicodedata
from collections.abc import Sequence

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.sheets import Column, Sheet

_STARTS = ("start", "begin", "from", "onset")
_ENDS = ("end", "stop", "to", "offset", "complete", "finish")
_SECONDS = ("s", "sec", "secs", "seconds", "time s", "time sec", "time seconds", "time ss msec")
_MILLISECONDS = ("ms", "msec", "time ms", "time msec")
_ANY_TIME = ("time", "timestamp", "date time", "time hh mm ss ms", "hh mm ss", "mm ss", "")


def _joined(firsts: Sequence[str], seconds: Sequence[str]) -> tuple[str, ...]:
    return tuple(first + second for second in seconds for first in firsts)


NAMES: dict[str, tuple[str, ...]] = {
    "case_id": ("case id", "case:concept:name", "case", "case name", "trace id", "trace", "observation id"),
    "video": (
        *("video", "video id", "video name", "video file", "video path", "file name", "file", "recording"),
        *("media file name", "media file path", "media file"),
    ),
    "activity": (
        *("activity", "concept:name", "activity name", "activity label", "action label", "action"),
        *("step name", "label", "step", "event name", "event", "task", "annotation", "behavior", "behaviour"),
    ),
    "start_s": _joined(_STARTS, _SECONDS),
    "end_s": _joined(_ENDS, _SECONDS),
    "start_ms": _joined(_STARTS, _MILLISECONDS),
    "end_ms": _joined(_ENDS, _MILLISECONDS),
    "start_frame": (*_joined(_STARTS, ["frame"]), "frame start", "first frame"),
    "end_frame": (*_joined(_ENDS, ["frame"]), "frame end", "last frame"),
    "start": (*_joined(_STARTS, _ANY_TIME), "started at", "time start", "started"),
    "end": (
        *_joined(_ENDS, _ANY_TIME),
        *("ended at", "completed at", "finished at", "time end", "completed", "finished", "ended"),
    ),
    "start_date": _joined(_STARTS, ["date"]),
    "end_date": _joined(_ENDS, ["date"]),
    "time": ("time:timestamp", "timestamp", "event time", "date time", "time", "time s", "seconds"),
    "time_ms": ("timestamp ms", "time ms"),
    "date": ("date", "day"),
    "lifecycle": ("lifecycle:transition", "lifecycle"),
    "instance": ("concept:instance", "activity instance", "activity instance id"),
    "confidence": ("confidence",),
    "person": ("person", "worker", "operator", "subject", "participant"),
    "resource": ("resource", "org:resource"),
    "station": ("station",),
    "sha256": ("sha256",),
    "reviewed": ("reviewed",),
    "decisions": ("decisions",),
}
"""Each column's names, the best first. Letter case, spaces and punctuation do not count."""

_LOOSE = {
    *("from", "to", "onset", "offset", "stop", "complete", "finish", "seconds"),
    *("started", "completed", "finished", "ended"),
    *("action", "label", "step", "event", "task", "annotation", "trace", "file", "recording"),
}
"""Words that often head something else: places, counts, flags."""
_PLURALS = {"starts": "start", "ends": "end", "stops": "stop", "offsets": "offset", "times": ""}
"""Whose s is no unit."""


def bare(name: str) -> str:
    """What all spellings of a column's name have in common."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    return _PLURALS.get(folded, re.sub(r"[\W_]+", "", folded))


_RANKS = {
    re.sub(r"\W", "", name): (role, rank) for role, names in NAMES.items() for rank, name in enumerate(names)
}


def roles_of(header: Sequence[str], settings: ReadSettings) -> dict[str, list[int]]:
    """Where in a row the columns are whose names fit each role, the best name first.

    >>> roles_of(["Label", "Case ID", "Cost", "Action label"], ReadSettings())
    {'activity': [3, 0], 'case_id': [1]}
    """
    given = {bare(name): (str(role), -1) for role, name in settings.columns.items()}
    known = [
        (found, place)
        for place, name in enumerate(map(bare, header))
        if name and (found := given.get(name) or _RANKS.get(name))
    ]
    roles: dict[str, list[int]] = {}
    for (role, _), place in sorted(known):
        roles.setdefault(role, []).append(place)
    return roles


def candidates(sheet: Sheet, settings: ReadSettings) -> dict[str, list[Column]]:
    """A sheet's columns by the role that their names fit, the best name first."""
    roles = roles_of([column.name for column in sheet.columns], settings)
    found = {role: [sheet.columns[place] for place in places] for role, places in roles.items()}
    for best, *others in found.values():
        if twins := sum(bare(other.name) == bare(best.name) for other in others):
            place = f"{sheet.path}, row {sheet.header_row}"
            raise InputError(f'{place}: there are {twins + 1} columns "{best.name}". Keep one.')
    return found


def is_given(column: Column, settings: ReadSettings) -> bool:
    """Whether the settings name this column."""
    return bare(column.name) in map(bare, settings.columns.values())


def is_loose(column: Column, settings: ReadSettings) -> bool:
    """Whether a column's name leaves it to the values what it is."""
    return bare(column.name) in _LOOSE and not is_given(column, settings)
