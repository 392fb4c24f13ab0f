"""The Petri net that every reference and every discovered model becomes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stepmine_conformance.spans import DurationRange

MAX_TRANSITIONS = 5_000
MAX_TOKENS = 255
"""In one place."""

VALUES = ("value_adding", "necessary", "waste")

Trace = tuple[str, ...]
"""The names of a case's steps, in order."""


@dataclass(frozen=True)
class Transition:
    """A step, or a silent move. A place is named once for each token that it gives or gets."""

    id: str
    label: str | None
    """The step's name; None for a silent move."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    takes: DurationRange | None = None
    """How long the step lasts here. On a silent move, the wait between the steps on either side of it."""


class TimeRule(NamedTuple):
    """How long a step lasts, or the wait for it `after` another. Without a step, how long the case lasts."""

    span: DurationRange
    step: str | None = None
    after: str | None = None

    def __str__(self) -> str:
        """The rule as a sentence without its full stop.

        >>> print(TimeRule(DurationRange(20), "Press", after="Glue"))
        The wait between "Glue" and "Press" lasts at least 20 s
        """
        subject = f'"{self.step}"' if self.step else "A case"
        if self.after:
            subject = f'The wait between "{self.after}" and {subject}'
        return f"{subject} lasts {self.span}"


class Rounds(NamedTuple):
    """A block that is repeated a stated number of times."""

    counted: tuple[str, ...]
    """The steps that each round has exactly once."""
    steps: tuple[str, ...]
    """All the steps in and between its rounds."""


@dataclass(frozen=True)
class Net:
    """A procedure: a case fits if its steps take the tokens from `initial` to exactly `final`."""

    name: str
    transitions: tuple[Transition, ...]
    initial: tuple[str, ...]
    final: tuple[str, ...]
    allow_anywhere: tuple[str, ...] = ()
    """Harmless steps, which may also happen at any time, any number of times."""
    not_filmed: tuple[str, ...] = ()
    """Steps of the procedure that no camera sees, spelled as in `steps`."""
    critical: tuple[str, ...] = ()
    """Steps whose deviations matter most. They change no verdict, only who hears of one and how soon."""
    time_rules: tuple[TimeRule, ...] = ()
    """Those that hold wherever their steps stand. The transitions have those of one place."""
    rounds: tuple[Rounds, ...] = ()
    counts: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """For pictures: each step of a block with `times`, and that count in words, such as "2 to 5"."""
    values: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """For time studies: some steps, each with one of the `VALUES`."""
    revision: str | None = field(default=None, compare=False)
    valid_from: datetime | None = field(default=None, compare=False)
    """When this revision comes into force. Without a zone, it is the time on the plant's clocks."""
    files: tuple[Path, ...] = field(default=(), compare=False)
    """The file that it was read from, and then the model that this file names."""
    place_names: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What to call a place in a message, where its id would say nothing."""

    @property
    def places(self) -> tuple[str, ...]:
        """Every place, in order of first use."""
        used = (place for t in self.transitions for place in (*t.inputs, *t.outputs))
        return tuple(dict.fromkeys((*self.initial, *used, *self.final)))

    @property
    def steps(self) -> tuple[str, ...]:
        """The names of the visible transitions, each once."""
        return tuple(dict.fromkeys(t.label for t in self.transitions if t.label is not None))

    def steps_around(self, silent: Transition) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The steps that may be the last before a silent move, and those that may be the first after it."""
        return self._nearest(silent, "inputs", "outputs"), self._nearest(silent, "outputs", "inputs")

    def _nearest(self, silent: Transition, out: str, into: str) -> tuple[str, ...]:
        places, steps = list(getattr(silent, out)), dict[str, None]()
        seen = set(places)
        for place in places:
            for transition in self._by_place[into, place]:
                if transition.label is not None:
                    steps[transition.label] = None
                else:
                    places += [new for new in getattr(transition, out) if new not in seen]
                    seen.update(getattr(transition, out))
        return tuple(steps)

    @cached_property
    def _by_place(self) -> dict[tuple[str, str], list[Transition]]:
        touching = defaultdict(list)
        for transition in self.transitions:
            for side in ("inputs", "outputs"):
                for place in getattr(transition, side):
                    touching[side, place].append(transition)
        return touching
