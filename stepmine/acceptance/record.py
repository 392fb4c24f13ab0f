"""A trial's result, as `trial.json` holds it."""

from datetime import date
from typing import Any, Literal, Self

from pydantic import BaseModel

from stepmine.acceptance.truth import Staged
from stepmine.findings.shares import CONFIDENCE, exact_share
from stepmine_conformance.results import Kind, Verdict
from stepmine_eventlog.files.records import Record


class Rate(BaseModel, frozen=True):
    """So many of so many cycles, with the exact interval of that share."""

    count: int
    of: int
    share: float | None
    low: float
    high: float

    @classmethod
    def among(cls, outcomes: list[bool]) -> Self:
        share, low, high = exact_share(sum(outcomes), len(outcomes))
        return cls(count=sum(outcomes), of=len(outcomes), share=share, low=low, high=high)


class StagedFault(BaseModel, frozen=True):
    """Either part is None where the truth does not say."""

    kind: Kind | None
    step: str | None


class TrialCycle(BaseModel, frozen=True):
    """What was staged in one cycle, and what the machine said."""

    case_id: str
    video: str | None
    sha256: str | None
    truth: Staged
    faults: list[StagedFault]
    verdict: Verdict
    reason: str
    result: Literal["caught", "missed", "passed", "false_alarm", "doubted", "unchecked"]
    """The first two are of a faulty cycle, and the others of a good one."""


class StepResult(BaseModel, frozen=True):
    """How the faults in one step fared. `step` is None for those whose step the truth does not give."""

    step: str | None
    critical: bool
    kinds: list[Kind]
    misses: Rate
    named: int
    """The cycles whose alarm named this step, and the kind of fault if the truth gives one."""
    false_alarms: int
    """The good cycles whose alarm named it."""


class TrialResult(Record):
    """All that the sheet shows."""

    format: Literal[1] = 1
    day: date
    confidence: float = CONFIDENCE
    misses: Rate
    """Of the faulty cycles, those that raised no alarm: called `unsure`, `unchecked` or `conforms`."""
    called_conforming: Rate
    """Of the faulty cycles, those that nobody would have been asked to look at."""
    false_alarms: Rate
    """Of the good cycles that could be checked, those that were called `deviates`."""
    verdicts: dict[Staged, dict[Verdict, int]]
    """By what was staged, how many cycles got each verdict."""
    steps: list[StepResult]
    cycles: list[TrialCycle]
    not_in_truth: list[str]
    """The cases of the run that the truth does not list, and that count in no figure."""
    notes: list[str]
    model: str | None
    reference: str
    reference_name: str
    reference_sha256: str
    run: str
    truth: str
    truth_sha256: str
    settings: dict[str, Any]
    version: str
