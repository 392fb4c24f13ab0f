"""The stage that has each case assessed against its reference, and decided."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import pandas as pd
from tqdm import tqdm

from stepmine.checking.assessors.coverage import assess_coverage
from stepmine.checking.assessors.likelihood import after_reviews
from stepmine.checking.assessors.names import question_of_names
from stepmine.checking.assessors.order import OrderAssessor
from stepmine.checking.assessors.timing import assess_timing, doubted_at_seams
from stepmine.checking.assessors.variants import OtherVariants
from stepmine.checking.incremental import EarlierResults
from stepmine.checking.job import Job
from stepmine.checking.results import Gathered, Judged
from stepmine.checking.reviewed import RecognisedSteps
from stepmine.checking.source import Source
from stepmine.checking.steps import AlignedSteps
from stepmine.findings.cases import Case, CaseResult
from stepmine.findings.norms import Standing
from stepmine.findings.problem_words import problem_words
from stepmine.findings.verdict_words import verdict_words
from stepmine.history.drift import readings_of
from stepmine.history.lessons import Lessons
from stepmine.history.nights import History
from stepmine.history.norms import order_of
from stepmine.history.shared import shared_deviations
from stepmine.recordings.joined import JoinedRun
from stepmine.recordings.problems import Problem
from stepmine.reviews.overlay import Span
from stepmine.storage.places import locate
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.decision import decide
from stepmine.verdicts.review import Review
from stepmine_conformance.results import Deviation, Move
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.table import EventLog

logger = logging.getLogger(__name__)

ORDER = ("deviates", "unsure", "unchecked", "conforms")
_Numbers = dict[tuple[Move, ...], int]
"""The number of each distinct alignment."""


def judge(
    job: Job, gathered: Gathered, source: Callable[[], Source], earlier: EarlierResults | None = None
) -> Judged:
    """Judge a plain log by its alignments, and a run by its frame probabilities.

    A plain log's `source` is read again only if a review changed its steps. With the `earlier` results of
    the same check, only the cases that have changed since are judged.
    """
    if (job.run_folder is None) != (gathered.manifest is None):
        raise InputError(
            f"{job.shown(job.source)}: another source was validated. Run `stepmine stage validate` again."
        )
    log, earlier = gathered.log(), earlier or EarlierResults()
    numbers: _Numbers = {}
    results = earlier.unchanged(gathered.cases, log, numbers)
    changed = [case for case in gathered.cases if case.case_id not in results]
    by_reference = defaultdict(list)
    for case in changed:
        by_reference[case.reference_name].append(case)
    lessons = _lessons(job, gathered, earlier)
    judges = {
        name: _Judge(job, gathered, log, own, source, earlier, lessons) for name, own in by_reference.items()
    }
    for case in tqdm(changed, "Judging", unit="case", delay=2, disable=None):
        results[case.case_id] = judges[case.reference_name].result(case, numbers)
    cases = sorted((results[case.case_id] for case in gathered.cases), key=_urgency)

    orders = [one.order for one in judges.values() if one.order]
    notes = [*gathered.notes, *earlier.notes, *(note for order in orders for note in order.notes)]
    notes += [problem_words([one.question]) for one in judges.values() if one.question]
    notes += lessons.notes if lessons else []
    if count := sum(case.alignment is None and not case.problems for case in cases):
        notes.append(
            f"{count:,} of the cases could not be aligned: the reference allows too many orders of steps."
        )
    for note in dict.fromkeys(notes):
        if not earlier.has_said(note):
            logger.warning(note)
    return Judged(
        cases=cases,
        alignments=[list(moves) for moves in numbers],
        notes=list(dict.fromkeys([*job.notes, *notes])),
        catch_rates=earlier.catch_rates | {s: rate for one in orders for s, rate in one.catch_rates.items()},
        standing=_standing(job, gathered, cases, orders, lessons, earlier) if lessons else Standing(),
    )


def _lessons(job: Job, gathered: Gathered, earlier: EarlierResults) -> Lessons | None:
    if gathered.manifest is None:
        return None
    history, reviews = (locate(place) if place else None for place in (job.history, job.corrections))
    recorded = earlier.standing.basis if earlier.standing else job.basis
    return Lessons(
        gathered.manifest,
        gathered.cases,
        History(history) if history else None,
        job.night,
        recorded,
        reviews,
        job.renames,
    )


def _standing(
    job: Job,
    gathered: Gathered,
    cases: list[CaseResult],
    orders: list[OrderAssessor],
    lessons: Lessons,
    earlier: EarlierResults,
) -> Standing:
    """A review changes no reading, and so no drift."""
    used = [norm for order in orders for norm in order.norms.values()]
    norms = {
        (n.station, n.reference): n
        for n in (*(earlier.standing.basis.norms if earlier.standing else ()), *used)
    }
    basis, shared = (
        lessons.basis.model_copy(update={"norms": tuple(norms.values())}),
        tuple(shared_deviations(cases)),
    )
    if earlier.standing:
        return earlier.standing.model_copy(update={"basis": basis, "shared": shared})
    assert gathered.manifest
    order = order_of(job.references.any, gathered.manifest.model.steps)
    readings = readings_of(cases, gathered.log().events, gathered.manifest.recordings, order)
    # A shared deviation raises the scores, and has been named already.
    explained = {(one.station, "scores") for one in shared}
    drift = (one for one in lessons.drift(readings) if (one.station, one.signal) not in explained)
    return Standing(basis=basis, shared=shared, readings=tuple(readings), drift=tuple(drift))


def _urgency(case: CaseResult) -> tuple[int, float]:
    return ORDER.index(case.verdict), -(case.p_deviates or 0)


class _Judge:
    """Judges some cases of one variant and revision. Cases without a variant may follow any reference."""

    def __init__(
        self,
        job: Job,
        gathered: Gathered,
        log: EventLog,
        cases: list[Case],
        source: Callable[[], Source],
        earlier: EarlierResults,
        lessons: Lessons | None,
    ) -> None:
        self._job, self._manifest, self._source, self._earlier = job, gathered.manifest, source, earlier
        self._net = job.references.of(cases[0].variant, cases[0].revision)
        self._other_variants = OtherVariants(job.references, cases[0].variant)
        steps = gathered.manifest.model.steps if gathered.manifest else ()
        self.question = question_of_names(self._net, job.references.any, steps)
        self._steps = AlignedSteps(log, cases, self._net)
        self.order: OrderAssessor | None = None
        self._lessons = lessons
        if gathered.manifest and lessons and (run := source().run):
            joined = JoinedRun(run.folder, gathered.manifest, run)
            self.order = OrderAssessor(joined, gathered, self._net, job.settings.check, lessons)

    def result(self, case: Case, numbers: _Numbers) -> CaseResult:
        """The case with its verdict. Its alignment is added to `numbers`."""
        alignment = self._steps.alignment(case) if not case.problems or self._steps.trace(case) else None
        review = None
        if case.problems or self.question or alignment is None:
            cause = self.question or Problem(kind="too_many_orders")
            assessment = Assessment(blind_spots=case.problems or (cause,))
        else:
            review = self._review(case)
            assessment = self._assess(case, review)
        machine = decide(assessment)
        decision = decide(assessment, review) if review else machine
        return CaseResult(
            **dict(case),
            assessment=assessment if self.order or case.corrected else None,
            machine_verdict=machine.verdict,
            not_covered=self.order.not_covered if self.order else (),
            verdict=decision.verdict,
            reason=f"{verdict_words(decision)} {self._job.remarks.get(case.video or '', '')}".strip(),
            p_deviates=decision.p_deviates,
            findings=decision.findings,
            alignment=numbers.setdefault(alignment.moves, len(numbers)) if alignment else None,
            alignment_cost=alignment.cost if alignment else None,
            fitness=alignment.fitness if alignment else None,
        )

    def _assess(self, case: Case, review: Review | None) -> Assessment:
        """What the assessors see in the steps as they were before any review."""
        if review and self.order and (not review.recognised or (review.said.was_hindered and case.reviewed)):
            return Assessment(blind_spots=(Problem(kind="nothing_seen"),))
        if known := self._earlier.assessment(case):
            return known
        steps = (
            self._aligned(case, review.recognised) if review and review.said.changes_steps else self._steps
        )
        if self.order is None or self._lessons is None:
            return Assessment(tuple(self._faults(case, steps))) + self._coverage(case, steps)
        found = self.order.assess(case, steps)
        if steps.time_rules and found.was_weighed:
            found += assess_timing(case, steps, self.order.timing_errors, found)
        if found.was_weighed:
            found = after_reviews(found, self._lessons.basis, self.order.norms[case.station])
        found = self._other_variants.as_one_alarm(doubted_at_seams(found, case, steps), steps.trace(case))
        return found + self._coverage(case, steps)

    def _faults(self, case: Case, steps: AlignedSteps) -> list[Deviation]:
        """If the steps are taken as true."""
        return self._other_variants.as_one(steps.deviations(case), steps.trace(case))

    def _coverage(self, case: Case, steps: AlignedSteps) -> Assessment:
        return assess_coverage(case, steps, self._job.references, is_filmed=self.order is not None)

    def _review(self, case: Case) -> Review | None:
        if case.review is None or not case.corrected:
            return None
        given = list(map(Span, self._steps.trace(case), *self._steps.times(case).tolist()))

        def faults_of(spans: Sequence[Span]) -> list[Deviation]:
            return self._faults(case, self._steps if spans is given else self._aligned(case, spans))

        return Review(
            said=case.review,
            recognised=self._recognised.of(case) if case.review.changes_steps else given,
            steps=given,
            faults_of=faults_of,
            steps_are_true=case.reviewed or self.order is None,
            blind_spots=self._coverage(case, self._steps).blind_spots,
        )

    @cached_property
    def _recognised(self) -> RecognisedSteps:
        return RecognisedSteps(self._source(), self._manifest, self._net, self._job.renames)

    def _aligned(self, case: Case, spans: Sequence[Span]) -> AlignedSteps:
        rows = [(case.case_id, span.activity, span.start_s, span.end_s) for span in spans]
        events = pd.DataFrame(rows, columns=["case_id", "activity", "start_s", "end_s"])
        return AlignedSteps(EventLog(events, (case.case_id,)), [case], self._net)
