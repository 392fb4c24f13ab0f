"""What a night was judged against, and how it stands beside the nights before it."""

from typing import Literal

from pydantic import BaseModel

from stepmine.verdicts.probability import Curve
from stepmine_conformance.results import Kind

Signal = Literal["brightness", "likeness", "confidence", "scores"]
JUDGED_AGAINST = "judged_against"
"""The key of the `Basis` in `summary.json`."""


class Dismissed(BaseModel, frozen=True):
    """A deviation that reviewers dismissed, so that evidence no stronger raises no alarm again."""

    kind: Kind
    activity: str
    up_to_nats: float
    p_at_most: float = 1.0
    """Below 1 while most cases share it, and then the share of those that reviewers confirmed."""


class Norm(BaseModel, frozen=True):
    """The earlier cases that set the thresholds of one station under one reference."""

    station: str | None
    reference: str = ""
    """As a case's `reference_name`."""
    order: str
    """A hash of the order of steps that the reference allows."""
    nights: dict[str, tuple[int, ...]] = {}
    """By the name of a night's scores in the history, the positions of the cases that were left out."""
    cases: int = 0
    dismissed: tuple[Dismissed, ...] = ()
    false_alarm_budget: float | None = None
    """The budget that was in force."""


class Basis(BaseModel, frozen=True):
    """All that verdicts took from earlier nights. The same basis gives the same verdicts."""

    model: str | None = None
    norms: tuple[Norm, ...] = ()
    of_order: Curve = Curve()
    of_timing: Curve = Curve()
    """The probabilities of faults in the order of steps, and of broken time rules."""


class Shared(BaseModel, frozen=True):
    """A deviation that most of a night's cases show."""

    station: str | None
    reference: str
    kind: Kind
    activity: str
    cases: int
    of_cases: int


class Reading(BaseModel, frozen=True):
    """One of a station's signals, over the cases or videos of one night."""

    station: str | None
    signal: Signal
    order: str = ""
    """Scores can be compared only under the same order of steps."""
    mean: float
    spread: float
    count: int


class Drift(BaseModel, frozen=True):
    """A signal that has left its usual range."""

    station: str | None
    signal: Signal
    now: float
    usual: float
    nights: int
    """How many nights in a row it has been outside, with this one."""


class Standing(BaseModel, frozen=True):
    """What a night took from the history, and what is unusual about it. A plain log has none of it."""

    basis: Basis = Basis()
    shared: tuple[Shared, ...] = ()
    readings: tuple[Reading, ...] = ()
    drift: tuple[Drift, ...] = ()

    @property
    def drift_by_station(self) -> list[list[Drift]]:
        stations = dict.fromkeys(one.station for one in self.drift)
        return [[one for one in self.drift if one.station == station] for station in stations]
