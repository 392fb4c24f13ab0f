"""What a changed reference would have made of the last nights. Nothing is stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from stepmine.checking.gather import with_cases
from stepmine.checking.job import Job
from stepmine.checking.judge import judge
from stepmine.checking.results import Gathered, Judged
from stepmine.checking.source import Source
from stepmine.findings.cases import CaseResult
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.running.workspace import published_workspace
from stepmine.project.last_check import job_of_report
from stepmine_conformance.results import Verdict

_NIGHTS, _EXAMPLES = 3, 3


class VerdictChange(BaseModel):
    """The cases that would go from one verdict to another."""

    before: Verdict | None
    """None for a case that only the new reference cuts out of its recording."""
    after: Verdict
    cases: int
    examples: list[str]


class Effect(BaseModel):
    reports: list[str] = []
    cases: int = 0
    changes: list[VerdictChange] = []


def effect_of(project: Deployment, reference: Path) -> Effect:
    """On the last nights of this station and of those that are like it, or else on their own reports."""
    effect, pairs = Effect(), list[tuple[Verdict | None, CaseResult]]()
    for station in project.whole.stations().values():
        for name, job, out in _last_checks(station) if station.original.name == project.name else ():
            settings = job.settings.changed("check", renamed_steps=station.settings.check.renamed_steps)
            before = {case.case_id: case.verdict for case in Judged.load(out).cases}
            after = _judged(replace(job, reference=reference, settings=settings), out)
            pairs += [(before.get(case.case_id), case) for case in after]
            effect.reports.append(f"{station.name} {name}".strip())
    effect.cases = len(pairs)
    for (old, new), count in Counter((old, case.verdict) for old, case in pairs).most_common():
        if old != new:
            alike = (f"{c.case_id}: {c.reason}" for was, c in pairs if (was, c.verdict) == (old, new))
            examples = list(islice(alike, _EXAMPLES))
            effect.changes.append(VerdictChange(before=old, after=new, cases=count, examples=examples))
    return effect


def _judged(job: Job, out: Path) -> list[CaseResult]:
    source = Source.open(job)
    return judge(job, with_cases(Gathered.load(out), job, source), lambda: source).cases


def _last_checks(station: Deployment) -> Iterator[tuple[str, Job, Path]]:
    """Each one's name, its job, and the folder of its stages, which lasts until the next is asked for."""
    ended = ((night, night.outcome()) for night in station.store.published_nights())
    nights = list(islice((night for night, outcome in ended if outcome and outcome.videos), _NIGHTS))
    for night in nights:
        if statuses := night.statuses():
            with published_workspace(night, statuses, station.settings) as here:
                yield night.name, here.with_corrections_of(station).job, here.out
    if not nights and Judged.path(station.report).exists():
        history = station.folder / "history"
        job = replace(
            job_of_report(station, station.locate("corrections")),
            history=history if history.is_dir() else None,
        )
        yield "the latest report", job, station.report
