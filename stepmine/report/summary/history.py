"""Sums a check up as the figures of one night, and adds it to the history."""

import os
from collections import Counter
from pathlib import Path
from statistics import fmean

from stepmine.findings.cases import Findings
from stepmine.findings.reviewed import tally
from stepmine.history.nights import History, NightFigures, name_among, short_hash, source_of
from stepmine.history.scores import NightScores
from stepmine.report.times.timing import checked_steps, cycle_times
from stepmine.report.wording import VERDICTS
from stepmine.storage.places import locate


def sum_up(findings: Findings, known: list[NightFigures]) -> NightFigures:
    """The figures of a check, under its own name or else one that fits among the `known` nights."""
    verdicts = Counter(str(case.verdict) for case in findings.cases)
    fitness = [c.fitness for c in findings.cases if c.fitness is not None and c.verdict != "unchecked"]
    cycles = cycle_times(checked_steps(findings))
    source = _fingerprint(findings)
    return NightFigures(
        name=findings.night or name_among(known, source if findings.cases else None),
        source=source,
        model=findings.provenance.model,
        reference=findings.provenance.reference_sha256,
        verdicts={verdict: verdicts[verdict] for verdict in VERDICTS},
        unlike=sum(case.has_problem("unlike") for case in findings.cases),
        fitness=fmean(fitness) if fitness else None,
        ged_nar=findings.comparison.ged_nar.fitness if fitness else None,
        cycle_s=float(cycles.median()) if (cycles > 0).any() else None,
        confidence=_confidence(findings),
        reviews=tally(findings.cases),
        readings=findings.standing.readings,
    )


def write_night(night: NightFigures, findings: Findings, history: Path, report: Path) -> None:
    """Add a night and its cases' scores to the history, or replace the one of its name."""
    standing, scores = findings.standing, None
    if findings.manifest and standing.basis.norms:
        recordings = findings.manifest.recordings
        scores = NightScores.of(night.name, findings.cases, recordings, standing.basis, standing.shared)
    entry = night.model_copy(update={"report": os.path.relpath(report.resolve(), history.resolve())})
    History(locate(history)).add(entry, scores)


def _fingerprint(findings: Findings) -> str:
    if findings.manifest:
        return source_of(findings.manifest)
    columns = findings.log.events.filter(["case_id", "activity", "start_s", "start_time"])
    return short_hash(columns.to_json(orient="values", date_format="iso"))


def _confidence(findings: Findings) -> float | None:
    """The recogniser's own mean confidence, so without the steps that people gave."""
    events = findings.log.events
    if "confidence" not in events:
        return None
    corrected = [case.case_id for case in findings.cases if case.corrected]
    own = events.loc[~events["case_id"].isin(corrected), "confidence"].dropna()
    return float(own.mean()) if len(own) else None
