"""Turns a list of steps into movement. Places are pixels of a 320 by 240 picture, written as x + yj."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from random import Random

from stepmine.demo.cases import ENTER, LEAVE, OPEN

WAIT = "Wait"
"""In a list of steps, a few seconds in which the worker shifts from foot to foot. It is no step."""
SHELVED = {
    "board": 62 + 94j,
    "rag": 102 + 88j,
    "plate": 150 + 96j,
    "cup": 192 + 60j,
    "fork": 240 + 84j,
    "spoon": 270 + 84j,
    "knife": 300 + 84j,
}
LAID = {
    "board": 78 + 203j,
    "rag": 120 + 203j,
    "fork": 156 + 203j,
    "plate": 186 + 203j,
    "knife": 218 + 205j,
    "cup": 238 + 187j,
    "spoon": 262 + 203j,
}
_HANDLE_SHUT, _HANDLE_OPEN = 178 + 64j, 222 + 66j
_AT_COUNTER, _AT_TABLE = 180j, 218j
_HANGING = (-19 - 46j, 19 - 46j)
_CARRYING = (-23 - 68j, 23 - 68j)


@dataclass(frozen=True)
class Posture:
    """Where everything is at one moment."""

    feet: complex
    left: complex
    right: complex
    """The hands, by their side of the picture, measured from the feet."""
    bend: float
    door: float
    """The cupboard's door, from 0 (shut) to 1."""
    lying: dict[str, complex]
    held: dict[str, str]
    """For each thing that is carried, the hand that has it."""
    stride: float = 0.0
    """How briskly the legs move, from 0 to 1."""


class Performance:
    """One worker's way through the steps, with the time that each took."""

    def __init__(self, steps: tuple[str, ...], pace: float, chance: Random) -> None:
        self._pace, self._chance = pace, chance
        self._now = Posture(-30 + 196j, *_HANGING, 0, float(OPEN not in steps), dict(SHELVED), {})
        self._starts: list[float] = []
        self._moves: list[tuple[float, Posture, Posture]] = []
        self.duration_s = 0.0
        self.steps: list[tuple[str, float, float]] = []
        """Each step's name, start and end in seconds."""
        self._move(chance.uniform(0.5, 1.0))
        for step in steps:
            if step == WAIT:
                for sway in (3, -3) * 4:
                    self._move(0.9 * pace, feet=self._now.feet + sway)
            else:
                self._do(step)
        self._move(chance.uniform(0.6, 1.0))

    def pose(self, time_s: float) -> Posture:
        index = bisect_right(self._starts, time_s) - 1
        length_s, a, b = self._moves[index]
        done = min((time_s - self._starts[index]) / length_s, 1)
        eased = done * done * (3 - 2 * done)
        return replace(
            a,
            feet=a.feet + (b.feet - a.feet) * eased,
            left=a.left + (b.left - a.left) * eased,
            right=a.right + (b.right - a.right) * eased,
            bend=a.bend + (b.bend - a.bend) * eased,
            door=a.door + (b.door - a.door) * eased,
            stride=min(abs(b.feet - a.feet) / length_s * done * (1 - done) / 12, 1),
        )

    def _do(self, step: str) -> None:
        things = [word for word in step.replace(",", "").split() if word in SHELVED]
        taking = step.startswith("Take")
        places = {
            thing: (SHELVED if taking else LAID)[thing] + self._scatter(0 if taking else 2)
            for thing in things
        }
        # Two things are handled at once, one in each hand; three, one after the other.
        grips = [dict(zip(("left", "right"), things, strict=True))] if len(things) == 2 else []
        grips = grips or [{"right": thing} for thing in things]
        stands = [self._stand(grip, places, _AT_COUNTER if taking else _AT_TABLE) for grip in grips]

        if step == OPEN:
            self._walk(172 + _AT_COUNTER + self._scatter(3))
            if self._now.door:
                self._move(0.7, door=0.0)  # it swings shut again
        elif stands:
            self._walk(stands[0])
        start_s = self.duration_s
        if step == ENTER:
            self._move(1.6, feet=44 + 192j + self._scatter(4))
        elif step == LEAVE:
            self._move(2.0, feet=352 + 204j)
        elif step == OPEN:
            self._move(0.6, right=_HANDLE_SHUT - self._now.feet)
            self._move(0.7, feet=self._now.feet + 18, right=_HANDLE_OPEN - self._now.feet - 18, door=1.0)
            self._move(0.4, right=_HANGING[1])
        for grip, feet in zip(grips, stands, strict=True):
            self._handle(grip, places, feet, taking, hurry=0.7 if len(grips) > 1 else 1.0)
        self.steps.append((step, start_s, self.duration_s))

    def _stand(self, grip: dict[str, str], places: dict[str, complex], lane: complex) -> complex:
        middle = sum(places[thing].real for thing in grip.values()) / len(grip)
        return middle - (30 if len(grip) == 1 else 0) + lane + self._scatter(3)

    def _handle(
        self, grip: dict[str, str], places: dict[str, complex], feet: complex, taking: bool, hurry: float
    ) -> None:
        reach = {hand: places[thing] - feet for hand, thing in grip.items()}
        self._move(0.7 * hurry, feet=feet, bend=0.0 if taking else 1.0, **reach)
        self._move(0.25 * hurry)
        lying, held = dict(self._now.lying), dict(self._now.held)
        for hand, thing in grip.items():
            if taking:
                del lying[thing]
                held[thing] = hand
            else:
                del held[thing]
                lying[thing] = places[thing]
        self._now = replace(self._now, lying=lying, held=held)
        rest = {
            hand: (_CARRYING if hand in held.values() else _HANGING)[side]
            for side, hand in enumerate(("left", "right"))
        }
        self._move(0.65 * hurry, bend=0.0, **rest)

    def _walk(self, feet: complex) -> None:
        self._move(0.4 + abs(feet - self._now.feet) / 190, feet=feet)
        if self._chance.random() < 0.15:
            self._move(self._chance.uniform(0.3, 0.9))

    def _move(self, length_s: float, **changes: complex) -> None:
        length_s *= self._chance.uniform(0.92, 1.12) / self._pace
        after = replace(self._now, **changes)  # type: ignore[arg-type]
        self._starts.append(self.duration_s)
        self._moves.append((length_s, self._now, after))
        self._now = after
        self.duration_s += length_s

    def _scatter(self, pixels: float) -> complex:
        return complex(self._chance.uniform(-pixels, pixels), self._chance.uniform(-pixels, pixels) / 2)
