"""The one chain of a check's stages. Python, the command line, DVC and Airflow all come through here."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from stepmine.checking.gather import gather, with_cases
from stepmine.checking.incremental import EarlierResults, refuse_changed_inputs
from stepmine.checking.job import Job
from stepmine.checking.judge import judge
from stepmine.checking.mining import compare_models, discover_models, make_noisy_logs
from stepmine.checking.references import allowing_any
from stepmine.checking.results import Compared, Discovered, Gathered, Judged, Noised, StageResult, findings_of
from stepmine.checking.source import Source
from stepmine.findings import tables
from stepmine.findings.cases import Findings, reference_name
from stepmine.queue.cases import QUEUE_CASES, QueueCases, queue_cases
from stepmine.queue.table import QUEUE_TABLE, queue_table
from stepmine.storage.outputs import claim_folder
from stepmine.storage.places import locate
from stepmine.storage.records import read_record, write_record
from stepmine_conformance.net import Net
from stepmine_conformance.reference.pnml import write_pnml
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.write import write_log, write_table

S = TypeVar("S", bound=StageResult)

PAGE, SUMMARY, UNMATCHED = "report.html", "summary.json", "unmatched-units.csv"
_OUTPUTS = (
    "events.xes",
    "steps.csv",
    "discovered.pnml",
    "cases.csv",
    "deviations.csv",
    UNMATCHED,
    QUEUE_CASES,
    QUEUE_TABLE,
    SUMMARY,
    PAGE,
)


@dataclass(frozen=True)
class Destination:
    """Where a check's files go."""

    out: Path
    history: Path | None = None
    night: str | None = None
    shares_queue: bool = False
    """Whether it is the report of a plant's station."""
    keeps_queue: bool = False
    """Whether the report there is only brought up to date, so that what was settled stays in its queue."""


@dataclass(frozen=True)
class _Done:
    """A stage's result, and a writer for each file that it adds to the report's folder."""

    result: StageResult
    files: Mapping[str, Callable[[Path], None]] = field(default_factory=dict)

    def write(self, out: Path) -> None:
        self.result.save(out)
        for name, write in self.files.items():
            write(out / name)


class Chain:
    """Gives each stage's result: worked out once or, with `earlier`, as that folder holds it."""

    def __init__(self, job: Job, earlier: Path | None = None) -> None:
        self.job, self._folder = job, earlier
        self.source = cache(partial(Source.open, job))
        self.before_reviews: Chain | None = None
        """The chain that this one brings up to date with the reviews."""
        self._done: dict[type[StageResult], _Done] = {}

    def result(self, kind: type[S]) -> S:
        if kind not in self._done:
            self._done[kind] = _Done(kind.load(self._folder)) if self._folder else _STAGES[kind](self)
        result = self._done[kind].result
        assert isinstance(result, kind)
        return result

    def has(self, kind: type[StageResult]) -> bool:
        """Whether a stage's result is at hand, or in the folder."""
        return kind in self._done or (self._folder is not None and kind.path(self._folder).exists())

    def findings(self, night: str | None = None) -> Findings:
        return findings_of(self.result(Gathered), self.result(Compared), self.result(Judged), night)

    def with_reviews(self) -> "Chain":
        """The same check with the reviews as they are now.

        The log is not validated or mined again, and only the cases that changed are judged.
        """
        refuse_changed_inputs(self.job, self.source(), self.result(Gathered))
        chain = Chain(self.job)
        chain.source, chain.before_reviews = self.source, self
        chain._done[Compared] = _Done(self.result(Compared))
        chain.result(Judged)
        chain.before_reviews = None
        return chain

    def against(self, history: Path, night: str | None) -> "Chain":
        """The same check with another history, so that only the verdicts are worked out anew."""
        chain = Chain(replace(self.job, history=history, night=night))
        chain.source = self.source
        chain._done = {kind: done for kind, done in self._done.items() if kind is not Judged}
        return chain

    def write(self, to: Destination, kept_clips: Collection[str] | None = None) -> Path:
        """Write the stages' files and the report. Nothing is written before all is worked out.

        With `kept_clips`, the report keeps those clips and gets no others.
        """
        self.findings()
        _claim(self.job, to.out)
        for kind in _STAGES:
            if kind in self._done:
                self._done[kind].write(to.out)
        return self.report(to, kept_clips)

    def report(self, to: Destination, kept_clips: Collection[str] | None = None) -> Path:
        from stepmine.report.write import write_report

        findings = self.findings(to.night)
        tables.write_summary(findings, to.out / SUMMARY)
        offered = self.queue_cases(findings, to)
        write_record(offered, locate(to.out / QUEUE_CASES))
        if not offered.is_shared:
            write_table(queue_table(offered.queue), to.out / QUEUE_TABLE)
        settings, run = self.job.settings, self.job.run_folder
        return write_report(findings, to.out, settings, to.history, kept_clips, run, offered)

    def queue_cases(self, findings: Findings, to: Destination) -> QueueCases:
        before = read_record(QueueCases, locate(to.out / QUEUE_CASES)) if to.keeps_queue else None
        settled = before.settled_before if before else None
        return queue_cases(findings, self.job.settings, settled, to.shares_queue)


def run_stage(name: str, job: Job, to: Destination) -> None:
    """Run one stage on what the earlier ones left in the destination."""
    _claim(job, to.out)
    chain = Chain(job, earlier=to.out)
    if name == "report":
        chain.report(to)
    else:
        (stage,) = (stage for kind, stage in _STAGES.items() if kind.stage == name)
        stage(chain).write(to.out)


def _validate(chain: Chain) -> _Done:
    if before := chain.before_reviews:
        gathered = with_cases(before.result(Gathered), chain.job, chain.source())
    else:
        gathered = gather(chain.job, chain.source())
    files = dict.fromkeys(("events.xes", "steps.csv"), partial(write_log, gathered.log()))
    return _Done(gathered, files | {UNMATCHED: partial(_write_unmatched, gathered.unmatched_units)})


def _write_unmatched(units: list[dict[str, str]] | None, path: Path) -> None:
    if units is None:
        path.unlink(missing_ok=True)
    else:
        write_table(tables.unmatched_table(units), path)


def _noise(chain: Chain) -> _Done:
    return _Done(make_noisy_logs(chain.result(Gathered), chain.job.settings.check))


def _discover(chain: Chain) -> _Done:
    net, discovered = discover_models(chain.result(Gathered), chain.result(Noised), chain.job.settings.check)
    return _Done(discovered, {"discovered.pnml": partial(write_pnml, net)})


def _compare(chain: Chain) -> _Done:
    """A revision counts if it judged a case, or is the latest of a reference that judged none."""
    discovered, references, settings = (
        chain.result(Discovered),
        chain.job.references,
        chain.job.settings.check,
    )
    used, nets = {case.reference_name for case in chain.result(Gathered).cases}, dict[str, Net]()
    for variant, revisions in (("", references.usual), *references.variants.items()):
        named = {reference_name(variant, net.revision): net for net in revisions}
        nets |= {name: net for name, net in named.items() if name in used} or dict([*named.items()][:1])
    variants = {name: compare_models(discovered, net, settings) for name, net in nets.items() if name}
    whole = compare_models(discovered, allowing_any(list(nets.values())), settings)
    return _Done(Compared(comparison=whole, variants=variants))


def _judge(chain: Chain) -> _Done:
    before, earlier = chain.before_reviews, None
    if before and before.has(Judged):
        earlier = EarlierResults(before.result(Gathered), before.result(Judged))
    judged = judge(chain.job, chain.result(Gathered), chain.source, earlier)
    files = {
        "cases.csv": partial(write_table, tables.case_table(judged.cases)),
        "deviations.csv": partial(write_table, tables.deviation_table(judged.cases)),
    }
    return _Done(judged, files)


_STAGES: dict[type[StageResult], Callable[[Chain], _Done]] = {
    Gathered: _validate,
    Noised: _noise,
    Discovered: _discover,
    Compared: _compare,
    Judged: _judge,
}


def _claim(job: Job, out: Path) -> None:
    outputs = {(out / name).resolve() for name in _OUTPUTS}
    for path in (job.source, job.reference, job.baseline_log, job.corrections, job.units):
        if isinstance(path, Path) and path.resolve() in outputs:
            raise InputError(f"{path}: the check would write over this input. Give --out another folder.")
    # DVC removes a stage's own files before it runs, so any stage's file shows whose the folder is.
    claim_folder(out, _OUTPUTS, "a report", is_ours=any(kind.path(out).is_file() for kind in _STAGES))
