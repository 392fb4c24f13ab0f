"""The plant of the second demo: two stations, and who builds what there."""

from dataclasses import dataclass
from datetime import timedelta

from stepmine.demo.acting import WAIT
from stepmine.demo.cases import ENTER, LEAVE, OPEN, Script

Steps = tuple[str, ...]
Fault = tuple[str, str]
"""Its kind and its step."""


def _fetch(thing: str) -> Steps:
    return f"Take the {thing}", f"Put the {thing}"


_PLATE, _RAG = _fetch("plate"), _fetch("rag")


def _laid(thing: str, wait: Steps = (WAIT,), plate: Steps = _PLATE) -> Steps:
    return ENTER, *plate, *wait, *_fetch(thing), LEAVE


def _tested(times: int, rag: Steps = _RAG) -> Steps:
    return ENTER, *[OPEN] * times, *rag, LEAVE


def _laying_reference(thing: str) -> dict[str, object]:
    steps = [ENTER, *_PLATE, {"wait": "5s+"}, *_fetch(thing), LEAVE]
    return {
        "name": f"A plate, left to cool, and a {thing}",
        "lasts": "0s-1min",
        "steps": steps,
        "critical": [f"Take the {thing}"],
        "value_adding": ["Put the plate", f"Put the {thing}"],
        "necessary": ["Take the plate", f"Take the {thing}"],
        "waste": [ENTER, LEAVE],
    }


@dataclass(frozen=True)
class Station:
    reference: dict[str, object]
    variants: dict[str, dict[str, object]]
    labelled: tuple[Steps, ...]
    sessions: tuple[tuple[tuple[str, Steps], ...], ...]
    """For each of `SESSIONS`, the variant that was ordered and the steps that were done, unit by unit."""

    @property
    def training(self) -> list[Script]:
        return [Script(f"training-{n + 1:02}", n % 7, steps) for n, steps in enumerate(self.labelled)]


NIGHTS = 3
SESSIONS = tuple(
    timedelta(days=day, hours=hour, minutes=minute)
    for day in range(NIGHTS)
    for hour, minute in ((7, 0), (25, 59))[: 1 if day == NIGHTS - 1 else 2]
)
"""When work starts, from the first day's midnight. That of 01:59 still goes on when the night is checked."""

NEW_WORKER, NEW_AT, NEW_FROM_SESSION, LEARNT_AFTER_NIGHT = 7, "laying", 2, 2
"""A worker whom no labelled video shows takes over one station on the second day."""

PASSES_BOTH, AT_ITS_SECOND_STATION = 13, 32
"""Two bookings, counted from 1 in the order of time, that are of one unit. It deviates at the second."""

_TEA, _SOUP, _DOOR = ("tea", _laid("cup")), ("soup", _laid("spoon")), ("", _tested(3))
_TWICE, _WRONG_THING = ("", _tested(2)), ("soup", _laid("cup"))
_HASTY_TEA, _HASTY_SOUP = ("tea", _laid("cup", wait=())), ("soup", _laid("spoon", wait=()))
_SLOW_TEA, _SLOW_SOUP = ("tea", _laid("cup", (WAIT, WAIT))), ("soup", _laid("spoon", (WAIT, WAIT)))
"""Until the last day, the plate is left to cool for twice as long as it needs."""
TAKT = "25s"
FAULTS: dict[tuple[str, Steps], Fault] = {
    _TWICE: ("missing", OPEN),
    _WRONG_THING: ("missing", "Take the spoon"),
    _HASTY_TEA: ("too_soon", "Take the cup"),
    _HASTY_SOUP: ("too_soon", "Take the spoon"),
}
TRIAL_STATION = "doors"
TRIAL: tuple[tuple[Steps, Fault | None], ...] = (
    *[(_tested(3), None)] * 3,
    (_tested(2), ("missing", OPEN)),
    (_tested(4), ("repeated", OPEN)),
    (_tested(3, ()), ("missing", "Take the rag")),
)
"""The cycles that are staged for that station's acceptance trial."""
STATIONS = {
    "laying": Station(
        _laying_reference("cup"),
        {"tea": _laying_reference("cup"), "soup": _laying_reference("spoon")},
        (
            *[_laid("cup"), _laid("spoon")] * 8,
            _laid("cup", ()),
            _laid("spoon", ()),
            _laid("cup", (), ()),
            (ENTER, *_fetch("spoon"), WAIT, *_PLATE, LEAVE),
        ),
        (
            (_SLOW_TEA, _SLOW_SOUP, _SLOW_TEA),
            (_SLOW_SOUP, _SLOW_TEA, _SLOW_SOUP, _SLOW_TEA),
            (_SLOW_TEA, _HASTY_SOUP, _SLOW_SOUP),
            (_TEA, _TEA, _SOUP, _SOUP),
            (_WRONG_THING, _TEA, _HASTY_TEA),
        ),
    ),
    "doors": Station(
        {
            "name": "Try the door three times",
            "steps": [ENTER, {"repeat": OPEN, "times": 3}, *_RAG, LEAVE],
            "value_adding": [OPEN],
            "necessary": list(_RAG),
            "waste": [ENTER, LEAVE],
        },
        {},
        (*[_tested(3)] * 16, _tested(2), _tested(4), _tested(1), _tested(3, ())),
        (
            (_DOOR, _DOOR, _DOOR),
            (_DOOR, _TWICE, _DOOR, _DOOR),
            (_DOOR, _DOOR, _DOOR),
            (_DOOR, _DOOR, _DOOR, _TWICE),
            (_TWICE, _TWICE, _TWICE),  # with the one before, a recurring alarm
        ),
    ),
}
