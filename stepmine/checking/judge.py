"""The stage that aligns each case with its reference and gives it a verdict."""

import logging
from collections import defaultdict

from tqdm import tqdm

from stepmine.checking.evidence import Evidence
from stepmine.checking.job import Job
from stepmine.checking.results import Gathered, Judged
from stepmine.checking.reviewed import Reviser
from stepmine.checking.source import Source
from stepmine.checking.steps import AlignedSteps
from stepmine.checking.timed import with_lossy_seams, with_time_rules
from stepmine.findings.cases import Case, CaseResult
from stepmine.findings.problem_words import problem_words
from stepmine.recordings.joined import JoinedRun
from stepmine.recordings.problems import Problem
from stepmine.recordings.run import Run
from stepmine_conformance.results import Judgement, Move, certain
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.table import EventLog

logger = logging.getLogger(__name__)

ORDER = ("deviates", "unsure", "unchecked", "conforms")


def judge(job: Job, gathered: Gathered, source: Source | None = None) -> Judged:
    """Judge a plain log by its alignments, and a run by its frame probabilities.

    A case that already has the `machine`'s judgement keeps it, and only its reviews are applied.
    """
    run = source.run if source else Run.open(job.run_folder) if job.run_folder else None
    if (run is None) != (gathered.manifest is None):
        raise InputError(
            f"{job.shown(job.source)}: another source was validated. Run `stepmine stage validate` again."
        )
    joined = JoinedRun(run.folder, gathered.manifest, run) if run and gathered.manifest else None
    by_variant = defaultdict(list)
    for case in gathered.cases:
        by_variant[case.variant].append(case)
    log = gathered.log()
    judges = {
        variant: _Judge(job, gathered, log, cases, variant, joined, source)
        for variant, cases in by_variant.items()
    }
    numbers: dict[tuple[Move, ...], int] = {}
    progress = tqdm(gathered.cases, "Judging", unit="case", delay=2, disable=None)
    cases = sorted((judges[case.variant].judged(case, numbers) for case in progress), key=by_urgency)
    notes = list(dict.fromkeys([*gathered.notes, *(note for one in judges.values() for note in one.notes)]))
    if count := sum(case.has_problem("too_many_orders") for case in cases):
        notes.append(
            f"{count:,} of the cases could not be aligned: the reference allows too many orders of steps."
        )
    for note in notes:
        logger.warning(note)
    rates = {step: rate for one in judges.values() for step, rate in one.catch_rates.items()}
    return Judged(cases=cases, alignments=[list(moves) for moves in numbers], notes=notes, catch_rates=rates)


def by_urgency(case: CaseResult) -> tuple[int, float]:
    return ORDER.index(case.verdict), -(case.p_deviates or 0)


class _Judge:
    """Judges the cases of one variant. Without one they may follow any reference, and cannot conform."""

    def __init__(
        self,
        job: Job,
        gathered: Gathered,
        log: EventLog,
        cases: list[Case],
        variant: str | None,
        run: Run | None,
        source: Source | None,
    ) -> None:
        references = job.references
        net = references.variants[variant] if variant else references.any
        self._is_guess = variant is None and net is not references.usual
        self._steps = AlignedSteps(log, cases, net)
        self._evidence = Evidence(run, gathered, net, job.settings.check) if run else None
        self._reviser = Reviser(lambda: source or Source.open(job), gathered, net)

    @property
    def notes(self) -> list[str]:
        return self._evidence.notes if self._evidence else []

    @property
    def catch_rates(self) -> dict[str, float]:
        return self._evidence.catch_rates if self._evidence else {}

    def judged(self, case: Case, numbers: dict[tuple[Move, ...], int]) -> CaseResult:
        """The case with its verdict. Its alignment is added to `numbers`."""
        trace = self._steps.trace(case)
        found: dict[str, object] = {}
        if alignment := self._steps.alignments.get(trace) if trace or not case.problems else None:
            number = numbers.setdefault(alignment.moves, len(numbers))
            found = {"alignment": number, "alignment_cost": alignment.cost, "fitness": alignment.fitness}
        elif not case.problems:
            case = case.model_copy(update={"problems": (Problem(kind="too_many_orders"),)})
        own, judgement = self._reviser.judge(case, self._steps, self._verdict)
        if judgement.verdict == "conforms" and (problem := self._unearned(case)):
            judgement = Judgement("unchecked", problem_words([problem]))
            found["problems"] = (problem,)
        found |= {
            "not_covered": self._evidence.not_covered if self._evidence else (),
            "machine": own if self._evidence else None,
            "machine_verdict": "unchecked"
            if "problems" in found and own.verdict == "conforms"
            else own.verdict,
            "verdict": judgement.verdict,
            "reason": judgement.reason,
            "p_deviates": judgement.p_deviates,
            "deviations": list(judgement.deviations),
        }
        return CaseResult.model_validate(dict(case) | found)

    def _verdict(self, case: Case, steps: AlignedSteps) -> Judgement:
        """The verdict without any review."""
        if case.problems:
            return Judgement("unchecked", problem_words(case.problems))
        if self._evidence is None:
            return certain(steps.deviations(case))
        if case.machine:
            return case.machine
        judgement = self._evidence.judge(case, steps)
        if steps.time_rules:
            judgement = with_time_rules(judgement, case, steps, self._evidence.timing_errors)
        return with_lossy_seams(judgement, case, steps)

    def _unearned(self, case: Case) -> Problem | None:
        """What keeps a case in which nothing was found from conforming."""
        if self._is_guess:
            return Problem(kind="variant_unknown", detail=case.unit.get("variant", "not known"))
        if self._evidence is None and (untimed := self._steps.timing(case).unchecked):
            return Problem(kind="untimed", detail=str(untimed[0].rule))
        return None
