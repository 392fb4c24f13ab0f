"""All that a check found, as the report takes it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from stepmine.findings.norms import Standing
from stepmine.recordings.manifest import Manifest
from stepmine.recordings.problems import Problem, ProblemKind
from stepmine.reviews.of_case import CaseReview
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.findings import Finding
from stepmine_conformance.results import Deviation, GedNar, Move, Verdict
from stepmine_eventlog.table import EventLog, TableReading

ReviewOutcome = Literal["", "confirmed", "dismissed", "confirmed_unseen", "dismissed_unseen", "reported"]


def reference_name(variant: str | None, revision: str | None) -> str:
    """
    >>> reference_name("large", "B"), reference_name(None, "B"), reference_name("large", None)
    ('large, revision B', 'Revision B', 'large')
    """
    if revision is None:
        return variant or ""
    return f"{variant}, revision {revision}" if variant else f"Revision {revision}"


class Case(BaseModel, frozen=True):
    """A case as it goes into judging: where it was filmed, its unit, and what people said about it."""

    case_id: str
    recording: str | None = None
    """The name of its recording, which differs from its own after a split."""
    video: str | None = None
    station: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    """Its window in the video. Steps and deviations count from the video's start, not the window's."""
    started_at: datetime | None = None
    """Clock time of `start_s`."""
    lossy_seams_s: tuple[float, ...] = ()
    """Where the recorder lost a few seconds between two of its files."""
    unit: dict[str, str] = {}
    """The columns of its unit, or a plain log's own columns about it."""
    variant: str | None = None
    """The variant whose reference it is checked against."""
    revision: str | None = None
    """The revision of that reference which was in force at its time."""
    problems: tuple[Problem, ...] = ()
    """What keeps it from being judged."""
    corrected: bool = False
    """Whether a review is in force for it."""
    reviewed: bool = False
    """Whether people have watched all of it, so that its steps are true."""
    review: CaseReview | None = None
    known_by: str | None = None
    """The hash by which reviews name a plain log's case."""

    @property
    def reference_name(self) -> str:
        """Tells its reference from the others of a check. It is empty where there is only one."""
        return reference_name(self.variant, self.revision)

    def has_problem(self, kind: ProblemKind) -> bool:
        return any(problem.kind == kind for problem in self.problems)


class CaseResult(Case, frozen=True):
    """A case with its verdict."""

    assessment: Assessment | None = None
    """What the assessors saw in a filmed or reviewed case, kept so that a review need not weigh it again."""
    machine_verdict: Verdict | None = None
    """The verdict without any review."""
    not_covered: tuple[str, ...] = ()
    """The steps that `conforms` does not vouch for: not filmed, not learnt, or mostly not caught."""
    verdict: Verdict = "unchecked"
    reason: str = ""
    """For display only."""
    p_deviates: float | None = None
    alignment_cost: int | None = None
    fitness: float | None = None
    alignment: int | None = None
    """An index into `Findings.alignments`; cases with the same steps share one."""
    findings: tuple[Finding, ...] = ()
    """What it lists, in the order of time, with what reviewers dismissed."""

    @property
    def deviations(self) -> list[Deviation]:
        """Its rows of `deviations.csv`."""
        return [finding.deviation for finding in self.findings if finding.state != "dismissed"]

    @property
    def spot_check(self) -> bool:
        """Whether it was watched because it was drawn at random."""
        return self.review is not None and any(entry.spot_check for entry in self.review.in_force)

    @property
    def review_outcome(self) -> ReviewOutcome:
        """What people made of the machine's verdict. Empty while that stands unsettled or unopposed.

        It is `unseen` if it was settled with the rest of a recurring alarm, and `reported` if someone found
        a fault that the machine had not, and nobody has confirmed that yet.
        """
        if self.review is None:
            return ""
        unseen = {entry.id for entry in self.review.in_force if entry.unseen}
        decided = {(f.state, unseen.issuperset(f.decided_by)) for f in self.findings if f.decided_by}
        if self.verdict == "deviates":
            if self.reviewed or ("confirmed", False) in decided:
                return "confirmed"
            if ("confirmed", True) in decided:
                return "confirmed_unseen"
            return "" if self.machine_verdict == "deviates" else "reported"
        if self.machine_verdict in ("deviates", "unsure") and self.verdict != self.machine_verdict:
            return "dismissed_unseen" if ("dismissed", True) in decided and not self.reviewed else "dismissed"
        return ""


class Graph(BaseModel):
    """A model's steps and their direct successions."""

    nodes: list[str]
    edges: list[tuple[str, str]]
    first: list[str] = []
    last: list[str] = []
    """The steps that can open and close a case. They are for drawing; GED_NAR ignores them."""


class Spread(BaseModel):
    """GED_NAR of the models mined from the log with noise at one rate, over several seeds."""

    rate: float
    seeds: int
    mean: GedNar
    std: GedNar


class Limit(BaseModel):
    """The ends of one of the reference's time rules."""

    of: Literal["case", "step", "wait"]
    step: str = ""
    seconds: list[float]


class Comparison(BaseModel):
    """The reference beside the model that was discovered from the log."""

    reference: Graph
    discovered: Graph
    only_reference: Graph
    only_discovered: Graph
    ged_nar: GedNar
    noisy_baseline: list[Spread]
    """Empty where a baseline log stands in for it."""
    baseline_log: GedNar | None = None
    blocks: list[Graph] = []
    """The reference's groups of steps in any order, each with the order that holds within it."""
    limits: list[Limit] = []
    critical: list[str] = []
    """The steps that the reference lists as critical."""


class Provenance(BaseModel):
    """What produced the findings."""

    version: str
    source: str
    """The run or log."""
    model: str | None
    """The id of the model; None for a plain log."""
    model_revision: str | None = None
    reference: str
    reference_name: str
    reference_sha256: str
    baseline_log: str | None = None
    units: str | None = None
    variants: str | None = None
    split_option: bool | None = None
    """Whether `--split` was given. Earlier releases did not keep this."""
    corrections: list[str] = []
    tables: list[TableReading] = []
    """How the logs and the units' exports were read."""
    settings: dict[str, Any]
    """The section `check`, as it was then."""


@dataclass(frozen=True)
class Findings:
    """The result of every stage before the report."""

    manifest: Manifest | None
    """None for a plain log."""
    log: EventLog
    """The steps that were judged: after corrections and the split, in the reference's spelling."""
    cases: list[CaseResult]
    """Deviating cases first, then unsure ones by how much a look would help, unchecked, conforming."""
    alignments: list[list[Move]]
    comparison: Comparison
    provenance: Provenance
    notes: list[str]
    """Sentences about the whole check, such as that too few labelled videos back the verdicts."""
    night: str | None = None
    variants: dict[str, Comparison] = field(default_factory=dict)
    """Each variant's and revision's, by `reference_name`. `comparison` then allows them all."""
    unmatched_units: list[dict[str, str]] | None = None
    """The units that no case matches; None without an export."""
    catch_rates: dict[str, float] = field(default_factory=dict)
    """For each step, the share of the skips that were planted in training and caught."""
    standing: Standing = field(default_factory=Standing)

    def critical_steps(self, case: CaseResult) -> list[str]:
        """Those of the reference that the case was checked against."""
        return self.variants.get(case.reference_name, self.comparison).critical

    def moves(self, case: CaseResult) -> list[Move]:
        """The case's steps against the nearest way through the reference; empty if it has no alignment."""
        return [] if case.alignment is None else self.alignments[case.alignment]
