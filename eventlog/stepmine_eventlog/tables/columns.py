"""The names that people and tools give to the columns of a table."""

import re
import unicodedata
from collections.abc import Sequence

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.sheets import Column, Sheet

EDGES = ("start", "end")

_UNITS = {
    "s": ("s", "sec", "secs", "seconds", "ss msec", "mm ss", "m ss"),
    "ms": ("ms", "msec", "millis", "milliseconds"),
    "frame": ("frame", "frames"),
    "min": ("min", "mins", "minutes"),
    "h": ("h", "hr", "hrs", "hours"),
    "hh:mm": ("hh mm", "h mm"),
    "": ("hh mm ss", "hh mm ss ms", ""),
}
"""How a column's name may end, for each unit."""


def _joined(firsts: Sequence[str], seconds: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{first} {second}".strip() for second in seconds for first in firsts)


_STARTS = ("start", "begin", "from", "onset")
_ENDS = ("end", "stop", "to", "offset", "complete", "finish")
_ANY_TIME = ("time", "timestamp", "date time", "")
_TIMES = {
    "start": (*_joined(_STARTS, _ANY_TIME), "started at", "time start", "started"),
    "end": (
        *_joined(_ENDS, _ANY_TIME),
        *("ended at", "completed at", "finished at", "time end", "completed", "finished", "ended"),
    ),
    "time": ("time:timestamp", "timestamp", "event time", "date time", "time"),
}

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
    **{f"{e}_{unit}".rstrip("_"): _joined(_TIMES[e], ends) for e in EDGES for unit, ends in _UNITS.items()},
    # `Time (s)` may be how long a step took, so it comes after the others, and `Time (min)` is not read.
    "time": (*_joined(_TIMES["time"], _UNITS[""]), "seconds"),
    **{f"time_{unit}": _joined(_TIMES["time"], _UNITS[unit]) for unit in ("hh:mm", "s", "ms")},
    "start_date": _joined(_STARTS, ["date"]),
    "end_date": _joined(_ENDS, ["date"]),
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
NAMES["start_frame"] += ("frame start", "first frame")
NAMES["end_frame"] += ("frame end", "last frame")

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


_ROLES = list(NAMES)


def is_time(role: str) -> bool:
    return role.startswith((*_TIMES, "date"))


def unit_in(name: str) -> str:
    """The unit that a column's name gives, if any.

    >>> [unit_in(name) for name in ("Start (s)", "Beginn [min]", "endFrame", "Start (hh:mm:ss)", "Begins at")]
    ['s', 'min', 'frame', '', '']
    """
    if (known := _RANKS.get(bare(name))) and is_time(known[0]):
        return known[0].partition("_")[2].removesuffix("date")
    words = " " + re.sub(r"[\W_]+", " ", name.casefold()).strip()
    fitting = [(len(end), unit) for unit, ends in _UNITS.items() for end in ends if words.endswith(f" {end}")]
    return max(fitting, default=(0, ""))[1]


def roles_of(header: Sequence[str], settings: ReadSettings) -> dict[str, list[int]]:
    """Where in a row the columns are whose names fit each role, the best name first.

    The role of a time ends in its unit, if its name or the settings give one.

    >>> roles_of(["Label", "Case ID", "Cost", "Action label"], ReadSettings())
    {'case_id': [1], 'activity': [3, 0]}
    """
    given = {bare(name): (str(role), -1) for role, name in settings.columns.items()}
    ignored = {"", *map(bare, settings.ignore_columns)}
    usual_unit = "s" if settings.time_unit == "mm:ss" else settings.time_unit or ""
    known = []
    for place, name in enumerate(header):
        if (key := bare(name)) not in ignored and (found := given.get(key) or _RANKS.get(key)):
            role = f"{found[0]}_{unit_in(name) or usual_unit}".rstrip("_") if found[0] in _TIMES else found[0]
            known.append((found, role, place))
    roles: dict[str, list[int]] = {}
    for _, role, place in sorted(known, key=lambda one: (_ROLES.index(one[0][0]), one[0][1], one[2])):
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


def is_given(name: str, settings: ReadSettings) -> bool:
    """Whether the settings name this column."""
    return bare(name) in map(bare, settings.columns.values())


def is_loose(name: str, settings: ReadSettings) -> bool:
    """Whether a column's name leaves it to the values what it is."""
    return bare(name) in _LOOSE and not is_given(name, settings)
