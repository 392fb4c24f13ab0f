"""Each case's scores, as the history keeps them. A case is known by its video's hash, and has no name."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, Self
from urllib.parse import quote

from stepmine.findings.cases import CaseResult
from stepmine.findings.norms import Basis, Shared
from stepmine.recordings.recording import Recording
from stepmine.verdicts.assessment import Assessment
from stepmine_conformance.evidence.weights import LEAST_NATS
from stepmine_conformance.results import TIME_KINDS, Deviation, Kind
from stepmine_eventlog.files.records import Record
from stepmine_eventlog.names import Renames

HASH_DIGITS = 16


class Footage(NamedTuple):
    """A stretch of one video, in its own time."""

    sha256: str
    """The first `HASH_DIGITS` of it."""
    from_s: float
    to_s: float


class ScoredCase(NamedTuple):
    """A case whose frames were weighed."""

    footage: tuple[Footage, ...]
    station: str | None
    order: str
    """As in its `Norm`."""
    nats: tuple[float | None, ...]
    """Its score in each of the night's `cells`."""
    strength: float
    strongest: tuple[Kind, str] | None = None
    """The kind and step of its strongest finding or doubt about the order of steps."""
    is_faulty: bool | None = None
    """What reviewers decided about the order of its steps."""
    is_unseen: bool = False
    """Whether they did so for a recurring alarm as a whole, without watching this case."""
    timings: tuple[tuple[float, bool], ...] = ()
    """The strength of each breach of a time rule that reviewers decided on, and whether it was real."""

    @property
    def identity(self) -> tuple[str, int, str | None]:
        return identity_of(self.footage, self.station)

    @property
    def top_nats(self) -> float:
        return max((nats for nats in self.nats if nats is not None), default=LEAST_NATS)


def identity_of(footage: Sequence[Footage], station: str | None) -> tuple[str, int, str | None]:
    """What is the same when a case is checked again."""
    return footage[0].sha256, round(footage[0].from_s), station


class NightScores(Record):
    """One night's scores with one model. Reviews change its decisions, and nothing changes its scores."""

    remedy = "Check that night again, or delete the file."

    format: Literal[1] = 1
    night: str
    basis: Basis
    """What this night was judged against."""
    cells: tuple[str, ...]
    cases: tuple[ScoredCase, ...]
    shared: tuple[Shared, ...] = ()

    @classmethod
    def of(
        cls,
        night: str,
        cases: Sequence[CaseResult],
        recordings: Sequence[Recording],
        basis: Basis,
        shared: Sequence[Shared],
    ) -> Self:
        filmed = {recording.name: recording for recording in recordings}
        orders = {(norm.station, norm.reference): norm.order for norm in basis.norms}
        weighed = [
            (case, found)
            for case in cases
            if (found := case.assessment)
            and found.strength is not None
            and (case.station, case.reference_name) in orders
        ]
        cells = sorted({cell for _, found in weighed for cell in found.scores})
        scored = [
            ScoredCase(
                footage_of(filmed[case.recording or case.case_id], case.start_s, case.end_s),
                case.station,
                orders[case.station, case.reference_name],
                tuple(map(found.scores.get, cells)),
                round(found.strength or 0, 3),
                (top.kind, top.activity) if (top := found.strongest) else None,
                _is_faulty(case, top),
                case.review_outcome.endswith("unseen"),
                tuple(_timings(case, found)),
            )
            for case, found in weighed
        ]
        scored.sort(key=lambda case: (case.footage, case.station or ""))
        return cls(night=night, basis=basis, cells=tuple(cells), cases=tuple(scored), shared=tuple(shared))

    @cached_property
    def file_name(self) -> str:
        """It changes with the scores, so that a night checked anew leaves what later nights relied on."""
        content = repr((self.basis.model, self.cells, [case[:4] for case in self.cases]))
        digest = hashlib.sha256(content.encode(errors="replace")).hexdigest()[:12]
        return f"{quote(self.night, safe='')}.{digest}.json"

    def scores(self, case: ScoredCase) -> dict[str, float]:
        return {cell: nats for cell, nats in zip(self.cells, case.nats, strict=True) if nats is not None}

    def renamed(self, renames: Renames) -> Self:
        """The same night, with today's names for the steps of its deviations. Its scores stay as stored."""
        if not renames:
            return self
        cases = (
            c._replace(strongest=c.strongest and (c.strongest[0], renames(c.strongest[1])))
            for c in self.cases
        )
        shared = (one.model_copy(update={"activity": renames(one.activity)}) for one in self.shared)
        return self.model_copy(update={"cases": tuple(cases), "shared": tuple(shared)})

    def shared_at(self, station: str | None, order: str) -> list[tuple[Kind, str]]:
        """The faults in the order of steps that most of these cases showed."""
        references = {
            norm.reference for norm in self.basis.norms if (norm.station, norm.order) == (station, order)
        }
        return [
            (one.kind, one.activity)
            for one in self.shared
            if one.station == station and one.reference in references and one.kind not in TIME_KINDS
        ]


def footage_of(recording: Recording, start_s: float | None, end_s: float | None) -> tuple[Footage, ...]:
    """The stretches of video that a window of a recording shows."""
    start_s, end_s = start_s or 0.0, end_s or recording.duration_s or 0.0
    shown = [pair for pair in recording.shown if pair[0].offset_s < end_s and start_s < pair[1]]
    return tuple(
        Footage(
            (part.video.sha256 or "")[:HASH_DIGITS],
            round(max(start_s - part.offset_s, 0.0), 1),
            round(min(end_s, until_s) - part.offset_s, 1),
        )
        for part, until_s in shown or recording.shown[:1]
    )


def _is_faulty(case: CaseResult, strongest: Deviation | None) -> bool | None:
    if not case.corrected:
        return None
    if any(one.confidence == 1 and one.kind not in TIME_KINDS for one in case.deviations):
        return True
    return False if case.reviewed or (strongest and _was_withdrawn(case, strongest)) else None


def _timings(case: CaseResult, found: Assessment) -> Iterator[tuple[float, bool]]:
    certain = {(one.kind, one.activity) for one in case.deviations if one.confidence == 1}
    for breach in found.listed if case.corrected else ():
        is_real = (breach.kind, breach.activity) in certain
        if breach.kind in TIME_KINDS and (is_real or _was_withdrawn(case, breach)):
            yield round(breach.strength or 0, 3), is_real


def _was_withdrawn(case: CaseResult, found: Deviation) -> bool:
    """Whether reviewers dismissed it, or gave steps that no longer show it."""
    named = found.kind, found.activity, found.at_s
    states = [
        one.state
        for one in case.findings
        if (one.deviation.kind, one.deviation.activity, one.deviation.at_s) == named
    ]
    return "dismissed" in states if states else case.reviewed or case.verdict != "deviates"
