"""The public calls that check a log and compare models."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from stepmine.api.arguments import Params, PathLike, project_for, settings_for
from stepmine.api.stages import Chain, Destination
from stepmine.checking.job import Job
from stepmine.checking.mining import compare_nets
from stepmine.checking.results import Gathered
from stepmine.findings import tables
from stepmine.findings.cases import Comparison
from stepmine.queue.cases import queue_cases
from stepmine.queue.table import queue_table
from stepmine.settings import Settings
from stepmine_conformance.reference.read import read_model, respell
from stepmine_eventlog.tables.dataframes import read_frame

_CASES_SHOWN = 10


class Result:
    """What `check` found. Nothing is written until `write` is called."""

    def __init__(self, job: Job) -> None:
        self._chain = Chain(job)
        self._history = job.history if isinstance(job.history, Path) else None
        self._findings = self._chain.findings()

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each case, the most pressing first, with the columns of `cases.csv`."""
        return tables.case_table(self._findings.cases)

    @cached_property
    def deviations(self) -> pd.DataFrame:
        """A row for each deviation or doubtful moment, with the columns of `deviations.csv`."""
        return tables.deviation_table(self._findings.cases)

    @cached_property
    def queue(self) -> pd.DataFrame:
        """The cases to watch within `check.review_minutes`, with the columns of `queue.csv`."""
        return queue_table(queue_cases(self._findings, self._chain.job.settings).queue)

    @cached_property
    def steps(self) -> pd.DataFrame:
        """The steps as they were judged, with the columns of `steps.csv`."""
        return tables.step_table(self._chain.result(Gathered).log())

    @cached_property
    def unmatched_units(self) -> pd.DataFrame:
        """The units that no case matches."""
        return tables.unmatched_table(self._findings.unmatched_units or [])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        return tables.summarise(self._findings)

    def write(self, out: PathLike, *, history: PathLike | None = None, night: str | None = None) -> Path:
        """Write the report and its tables into the folder `out`, and give the page's path.

        The night is added to the `history` that `check` was given. With another one, or another `night`,
        the cases are first judged against that, and this result changes with them.
        """
        job = self._chain.job
        folder, night = Path(history) if history else self._history, night or job.night
        if folder and (folder, night) != (job.history, job.night):
            self._chain = self._chain.against(folder, night)
            self._findings = self._chain.findings()
            for name in ("cases", "deviations", "queue", "summary"):
                vars(self).pop(name, None)
        return self._chain.write(Destination(Path(out), folder, night))

    def __str__(self) -> str:
        summary = self.summary
        verdicts = ", ".join(f"{verdict} {count:,}" for verdict, count in summary["verdicts"].items())
        lines = [f"Cases: {summary['cases']:,} ({verdicts})"]
        if (fitness := summary["alignment"]["mean_fitness"]) is not None:
            lines += [f"Alignment fitness: {fitness:.4f}", f"GED_NAR: {summary['ged_nar']['fitness']:.4f}"]
        return "\n".join(lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        flagged = self.cases.loc[self.cases["verdict"] != "conforms", ["case_id", "verdict", "reason"]]
        table = flagged.head(_CASES_SHOWN).to_html(index=False, border=0) if len(flagged) else ""
        lines = Markup("<br>").join([*str(self).splitlines(), *self._findings.notes])
        return f"<p>{lines}</p>{table}"


def check(
    source: PathLike | pd.DataFrame,
    reference: PathLike,
    *,
    split: bool | None = None,
    corrections: PathLike | None = None,
    baseline_log: PathLike | None = None,
    units: PathLike | None = None,
    variants: PathLike | None = None,
    history: PathLike | None = None,
    night: str | None = None,
    params: Params = None,
) -> Result:
    """Check each case against the reference, which is a YAML, PNML or BPMN file.

    `source` is a run or its folder, a log's path, or a DataFrame with stepmine's columns or pm4py's.
    `split` cuts each recording into cases, and `corrections` override the recogniser. A `baseline_log` is
    scored in place of the noisy logs. `units` is a manufacturing system's export, and `variants` a folder
    with a reference for each variant. The nights before `night` in the folder `history` set the thresholds.
    Bad input raises `InputError`; a deviation is a result.
    """
    job = job_for(source, reference, split, corrections, baseline_log, params, units, variants)
    return Result(replace(job, history=None if history is None else Path(history), night=night))


def job_for(
    source: PathLike | pd.DataFrame,
    reference: PathLike,
    split: bool | None = None,
    corrections: PathLike | None = None,
    baseline_log: PathLike | None = None,
    params: Params = None,
    units: PathLike | None = None,
    variants: PathLike | None = None,
) -> Job:
    """The job that `check`'s arguments describe."""
    path = None if isinstance(source, pd.DataFrame) else Path(source)
    project = project_for(params, path, reference)
    settings = (project.settings if project else Settings()).changed("check", split=split)
    return Job(
        path or read_frame(source, settings.read),
        Path(reference),
        settings,
        None if baseline_log is None else Path(baseline_log),
        None if corrections is None else Path(corrections),
        units=Path(units) if units else project.units() if project else None,
        variants=Path(variants) if variants else project.variants() if project else None,
        split_option=bool(split),
    )


def compare(a: PathLike, b: PathLike, *, params: Params = None) -> Comparison:
    """GED_NAR of two process models, as `ged_nar`, and the steps and edges that only one has.

    `a` stands for the reference in the result, and `b` for the discovered model.
    """
    first = read_model(Path(a))
    return compare_nets(first, respell(read_model(Path(b)), first.steps), settings_for(params, a).check)
