"""The history folder: one small JSON file of figures for each night."""

import hashlib
import json
import logging
import os
from collections import Counter
from datetime import date
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Literal
from urllib.parse import quote

from stepmine.findings.cases import Findings
from stepmine.findings.reviewed import Tally, tally
from stepmine.report.times.timing import checked_steps, cycle_times
from stepmine.report.wording import VERDICTS
from stepmine.storage.places import locate
from stepmine.storage.records import write_record
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record

logger = logging.getLogger(__name__)


class NightFigures(Record):
    """A night's figures. A figure is None where no case gave it."""

    format: Literal[1] = 1
    name: str
    source: str
    """A hash of the videos or the log, by which a night that is checked again is known."""
    model: str | None
    reference: str
    verdicts: dict[str, int]
    unlike: int = 0
    fitness: float | None = None
    ged_nar: float | None = None
    cycle_s: float | None = None
    confidence: float | None = None
    reviews: Tally = Tally()
    report: str | None = None
    """Its report's folder, seen from the history folder, so that old clips can be found and removed."""

    @property
    def checked(self) -> int:
        return sum(self.verdicts.values()) - self.verdicts.get("unchecked", 0)

    @property
    def conforming(self) -> float | None:
        """The share of the checked cases that conform."""
        return self.verdicts.get("conforms", 0) / self.checked if self.checked else None

    @property
    def confirmed(self) -> float | None:
        return self.reviews.confirmed

    def changes_since(self, earlier: "NightFigures") -> list[str]:
        """Which of "model" and "reference" differ."""
        return [part for part in ("model", "reference") if getattr(self, part) != getattr(earlier, part)]


def read_history(folder: Path) -> list[NightFigures]:
    """Every night, by name. A file that cannot be read costs its own point of the trend."""
    nights = []
    for path in folder.glob("[!.]*.json"):
        try:
            nights.append(NightFigures.parse(path.read_bytes(), path))
        except InputError as error:
            logger.warning(f"The trend leaves out {error}")
    return sorted(nights, key=lambda night: night.name)


def write_night(night: NightFigures, folder: Path, report: Path) -> None:
    """Add a night to the history, or replace the one of its name."""
    entry = night.model_copy(update={"report": os.path.relpath(report.resolve(), folder.resolve())})
    write_record(entry, locate(folder / f"{quote(night.name, safe='')}.json"), indent=2)


def sum_up(findings: Findings, known: list[NightFigures]) -> NightFigures:
    """The figures of a check, under its own name or else one that fits among the `known` nights."""
    verdicts = Counter(str(case.verdict) for case in findings.cases)
    fitness = [c.fitness for c in findings.cases if c.fitness is not None and c.verdict != "unchecked"]
    cycles = cycle_times(checked_steps(findings))
    source = _fingerprint(findings)
    return NightFigures(
        name=findings.night or _name(source if findings.cases else None, known),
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
    )


def _name(source: str | None, known: list[NightFigures]) -> str:
    """The night on which the same videos were checked before; else today, numbered if that is taken."""
    for night in reversed(known):
        if night.source == source:
            return night.name
    today, taken = date.today().isoformat(), {night.name for night in known}
    names = (today if number == 1 else f"{today}.{number:02}" for number in count(1))
    return next(name for name in names if name not in taken)


def _fingerprint(findings: Findings) -> str:
    if findings.manifest:
        content = json.dumps(sorted((r.name, r.video.sha256 or "") for r in findings.manifest.recordings))
    else:
        columns = findings.log.events.filter(["case_id", "activity", "start_s", "start_time"])
        content = columns.to_json(orient="values", date_format="iso")
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _confidence(findings: Findings) -> float | None:
    """The recogniser's own mean confidence, so without the steps that people gave."""
    events = findings.log.events
    if "confidence" not in events:
        return None
    corrected = [case.case_id for case in findings.cases if case.corrected]
    own = events.loc[~events["case_id"].isin(corrected), "confidence"].dropna()
    return float(own.mean()) if len(own) else None
