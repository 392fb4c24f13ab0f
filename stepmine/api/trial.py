"""The public call that scores an acceptance trial."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from stepmine.acceptance.cycles import StagedCase, staged_cases
from stepmine.acceptance.record import TrialResult
from stepmine.acceptance.scoring import trial_figures
from stepmine.acceptance.truth import read_truth
from stepmine.api.arguments import Params, PathLike
from stepmine.api.checking import job_for
from stepmine.api.stages import Chain
from stepmine.checking.results import Gathered, Judged
from stepmine.recordings.run import Run
from stepmine.report.templating import render
from stepmine.report.wording import VERDICTS, counted, interval
from stepmine.storage.outputs import claim_folder, own_file
from stepmine.storage.places import locate
from stepmine_eventlog.names import listed

logger = logging.getLogger(__name__)


class Trial:
    """What `trial` found. Nothing is written until `write` is called."""

    def __init__(self, result: TrialResult, notice: str) -> None:
        self._result, self._notice = result, notice

    @property
    def summary(self) -> dict[str, Any]:
        """The content of `trial.json`."""
        return self._result.model_dump(mode="json")

    @property
    def cycles(self) -> pd.DataFrame:
        """A row for each cycle: what was staged, the verdict, and the `result`."""
        return pd.DataFrame(self.summary["cycles"])

    def write(self, out: PathLike) -> Path:
        """Write `trial.json` and the sheet `trial.html` into the folder `out`, and give the sheet's path."""
        sheet = render("trial.html", trial=self._result, notice=self._notice, verdicts=VERDICTS, path=Path)
        claim_folder(folder := Path(out), (), "a trial's result", is_ours=True)
        for name, text in (("trial.json", self._result.model_dump_json(indent=2)), ("trial.html", sheet)):
            with own_file(folder / name) as draft:
                draft.write_text(f"{text}\n", encoding="utf-8", errors="replace")
        return folder / "trial.html"

    def __str__(self) -> str:
        rates = ("Misses", self._result.misses, "faulty"), ("False alarms", self._result.false_alarms, "good")
        return "\n".join(
            f"{name}: {rate.count:,} of {counted(rate.of, f'{kind} cycle')} ({interval(rate.low, rate.high)})"
            for name, rate, kind in rates
        )

    __repr__ = __str__


def trial(
    run: PathLike,
    reference: PathLike,
    *,
    truth: PathLike,
    split: bool | None = None,
    units: PathLike | None = None,
    variants: PathLike | None = None,
    params: Params = None,
) -> Trial:
    """Judge cycles that were staged with known faults as `check` does, and count misses and false alarms.

    `truth` is a table of `video` and `verdict`, and perhaps `kind` and `step`. No review counts.
    """
    job = job_for(run, reference, split, params=params, units=units, variants=variants)
    if not job.references.variants:  # a trial needs units only to tell which reference a cycle follows
        job = replace(job, units=None)
    chain, net, table = Chain(job), job.references.any, Path(truth)
    opened = chain.source().run
    steps = (*(opened.manifest.model.steps if opened else ()), *net.allow_anywhere, *net.steps)
    rows = read_truth(table, steps, job.settings.read)
    gathered, judged = chain.result(Gathered), chain.result(Judged)
    staged = staged_cases(rows, judged.cases, gathered.manifest)
    others = sorted({case.case_id for case in judged.cases} - {one.case.case_id for one in staged})
    for caveat in (caveats := list(_caveats(staged, others, opened))):
        logger.warning(caveat)
    made = gathered.provenance
    result = TrialResult(
        day=date.today(),
        not_in_truth=others,
        notes=[*caveats, *judged.notes],
        run=made.source,
        truth=str(table),
        truth_sha256=locate(table).sha256(),
        **made.model_dump(
            include={"model", "reference", "reference_name", "reference_sha256", "settings", "version"}
        ),
        **trial_figures(staged, net),
    )
    return Trial(result, job.settings.report.notice)


def _caveats(staged: Sequence[StagedCase], others: list[str], run: Run | None) -> Iterator[str]:
    """What would make the figures look better than they are."""
    if others:
        yield f"The truth leaves out {counted(len(others), 'case')} of the run: {listed(others)}."
    learnt = {video.sha256 for video in run.model.card.videos if video.sha256} if run else set()
    if seen := [one.case.case_id for one in staged if any(video.sha256 in learnt for video in one.videos)]:
        yield f"The model was trained on {listed(seen)}, so this trial proves too much. Stage new cycles."
    footage = {
        one.case.case_id: (*(v.sha256 for v in one.videos), one.case.station, one.case.start_s)
        for one in staged
        if one.videos and one.videos[0].sha256
    }
    counts = Counter(footage.values())
    if copies := [name for name, shown in footage.items() if counts[shown] > 1]:
        yield f"Some videos are copies of each other, so the intervals are too narrow: {listed(copies)}."
