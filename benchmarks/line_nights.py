"""A line's nights in a row: six stations judge their cases, and one reviewer works through the queue.

Each case of a pool is weighed once. All that depends on earlier nights is then worked out as `check` does
it, by the same functions, but without files.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from benchmarks.line_pools import Pool
from stepmine.api.stages import Chain
from stepmine.checking.assessors.likelihood import after_reviews
from stepmine.checking.assessors.order import OrderAssessor
from stepmine.checking.job import Job
from stepmine.checking.results import Compared, Gathered, Judged, findings_of
from stepmine.checking.steps import AlignedSteps
from stepmine.findings.cases import CaseResult
from stepmine.findings.norms import Basis, Norm
from stepmine.findings.stretches import Stretches
from stepmine.history.lessons import MOST_CASES, Lessons
from stepmine.history.norms import choose_norm, fit_curves, scores_in
from stepmine.history.scores import Footage, NightScores, ScoredCase
from stepmine.history.shared import shared_deviations
from stepmine.queue.cases import queue_cases
from stepmine.queue.planning import plan_queue
from stepmine.settings import Settings
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.decision import decide

STATIONS, CASES, FAULT_RATE, WRONG = 6, 600, 0.005, 0.02
SETTINGS = Settings().changed("check", noise_rates=[])


class Judge:
    """The cases of a pool, ready to be judged under any norm."""

    def __init__(self, pool: Pool) -> None:
        chain = Chain(Job(pool.run.folder, pool.reference, SETTINGS))
        gathered, net = chain.result(Gathered), chain.job.references.any
        self.findings = findings_of(
            gathered, chain.result(Compared), Judged(cases=[], alignments=[], notes=[])
        )
        self.stretches = Stretches(self.findings, SETTINGS.report.clip_seconds)
        self.cases, self.fault_s = (
            {c.case_id: c for c in gathered.cases},
            pool.truth["fault_s"].dropna().to_dict(),
        )
        assessor = OrderAssessor(pool.run, gathered, net, SETTINGS.check, Lessons(pool.run.manifest, []))
        steps = AlignedSteps(gathered.log(), gathered.cases, net)
        self.weighed = {c.case_id: assessor.weigh(c, steps) for c in gathered.cases if not c.problems}
        self.scorer = assessor.scorer

    def result(self, name: str, basis: Basis, norm: Norm) -> CaseResult:
        case, found = self.cases[name], Assessment(blind_spots=self.cases[name].problems)
        if weighed := self.weighed.get(name):
            found = after_reviews(Assessment.of_order(self.scorer.judge(weighed)), basis, norm)
        made = decide(found)
        said = {"verdict": made.verdict, "p_deviates": made.p_deviates, "findings": made.findings}
        return CaseResult.model_construct(**vars(case), **said, assessment=found)

    def shown(self, case: CaseResult) -> list[bool]:
        """For each of a case's findings, whether its clip shows the moment of a real fault."""
        at_s = self.fault_s.get(case.case_id)
        clips = (at_s is not None and self.stretches.of(case, found) for found in case.deviations)
        return [bool(clip and clip.start_s <= at_s <= clip.end_s) for clip in clips]


@dataclass
class Station:
    """A station's history, the latest night first."""

    nights: list[NightScores] = field(default_factory=list)

    def judged(self, judge: Judge, names: Sequence[str]) -> tuple[list[CaseResult], Basis]:
        earlier = self.nights[: -(-MOST_CASES // CASES)]
        basis = Basis(of_order=fit_curves(earlier)[0])
        norm = choose_norm(earlier, Norm(station=None, order=""), basis.of_order)
        judge.scorer.calibration = judge.scorer.calibrated(scores_in(norm, earlier))
        results = {name: judge.result(name, basis, norm) for name in set(names)}
        return [results[name] for name in names], basis.model_copy(update={"norms": (norm,)})

    def keep(self, results: Sequence[CaseResult], basis: Basis, decisions: dict[int, bool]) -> None:
        night = f"{len(self.nights):03}"
        weighed = {n: found for n, case in enumerate(results) if (found := case.assessment).was_weighed}
        cells = tuple(sorted({cell for found in weighed.values() for cell in found.scores}))
        cases = tuple(
            ScoredCase(
                (Footage(f"{night}-{number}", 0, 0),),
                None,
                "",
                tuple(map(found.scores.get, cells)),
                found.strength,
                (top.kind, top.activity) if (top := found.strongest) else None,
                decisions.get(number),
            )
            for number, found in weighed.items()
        )
        shared = tuple(shared_deviations(results))
        kept = NightScores.model_construct(night=night, basis=basis, cells=cells, cases=cases, shared=shared)
        self.nights.insert(0, kept)


def run_line(
    judge: Judge, nights: Iterable[Sequence[Sequence[str]]], random: np.random.Generator, reviews: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each night names the cases of each station. Gives a row for each case, and one for each finding."""
    stations, cases, findings = [Station() for _ in range(STATIONS)], [], []
    for night, of_stations in enumerate(nights, 1):
        judged = [station.judged(judge, names) for station, names in zip(stations, of_stations, strict=True)]
        offered = [
            one for number, (own, _) in enumerate(judged) for one in _offered(judge, own, number, random)
        ]
        queued = {
            (int(item.case.station), int(item.case.case_id)): item
            for item in plan_queue(offered, SETTINGS.check.review_minutes).items
        }
        for number, (station, (results, basis)) in enumerate(zip(stations, judged, strict=True)):
            decisions = {}
            for at, case in enumerate(results):
                is_fault, shown, item = (
                    case.case_id in judge.fault_s,
                    judge.shown(case),
                    queued.get((number, at)),
                )
                is_spot_check = bool(item and item.is_spot_check)
                is_seen = bool(item) and (any(shown) or (is_spot_check and is_fault))
                if item and reviews:
                    decisions[at] = is_seen != (random.random() < WRONG)
                row = night, number, case.case_id, is_fault, case.verdict, case.p_deviates
                cases.append((*row, bool(item), is_spot_check, any(shown), is_seen))
                findings += [
                    (night, found.confidence, basis.of_order.is_backed, is_real)
                    for found, is_real in zip(case.deviations, shown, strict=True)
                ]
            station.keep(results, basis, decisions)
    columns = [
        "night",
        "station",
        "name",
        "is_fault",
        "verdict",
        "p",
        "is_queued",
        "is_spot_check",
        "is_in_clip",
        "is_seen",
    ]
    return (
        pd.DataFrame(cases, columns=columns),
        pd.DataFrame(findings, columns=["night", "p", "is_stated", "is_real"]),
    )


def _offered(judge: Judge, results: list[CaseResult], station: int, random: np.random.Generator) -> Iterator:
    """The queue's cases, named by their positions. Footage that comes again is drawn anew for spot checks."""
    distinct = list({case.case_id: case for case in results}.values())
    described = {c.case_id: c for c in queue_cases(replace(judge.findings, cases=distinct), SETTINGS).cases}
    for at, case in enumerate(results):
        if one := described.get(case.case_id):
            yield replace(one, station=str(station), case_id=str(at), lot=random.random())
