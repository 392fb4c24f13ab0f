"""The findings as tables for other programs, and as `summary.json`."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

import pandas as pd

from stepmine.findings.cases import CaseResult, Findings
from stepmine.findings.norm_words import drift_words, shared_words
from stepmine.findings.norms import JUDGED_AGAINST
from stepmine_conformance.results import Verdict
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.table import BLURS, EventLog
from stepmine_eventlog.tables.formulas import unshield

CASE_COLUMNS = (
    *("case_id", "verdict", "reason", "p_deviates", "alignment_cost", "fitness"),
    *("video", "station", "start_s", "end_s", "corrected", "machine_verdict", "not_covered"),
    *("review_outcome", "spot_check", "revision"),
)
DEVIATION_COLUMNS = ("kind", "activity", "at_s", "confidence", "until_s", "detail")


def case_table(cases: Sequence[CaseResult]) -> pd.DataFrame:
    """The content of `cases.csv`, with the units' columns last."""
    rows = [[getattr(case, name) for name in CASE_COLUMNS] for case in cases]
    numbers = dict.fromkeys(("p_deviates", "fitness", "start_s", "end_s"), "float64")
    table = pd.DataFrame(rows, columns=CASE_COLUMNS).astype(numbers | {"alignment_cost": "Int64"})
    table["not_covered"] = table["not_covered"].map("; ".join).astype("str")
    return table.join(pd.DataFrame([case.unit for case in cases]).fillna(""))


def unmatched_table(units: Sequence[Mapping[str, str]]) -> pd.DataFrame:
    """The content of `unmatched-units.csv`."""
    return pd.DataFrame(units) if units else pd.DataFrame(columns=["start", "end", "station"])


def deviation_table(cases: Sequence[CaseResult]) -> pd.DataFrame:
    """The content of `deviations.csv`."""
    rows = [
        [case.case_id, *(getattr(deviation, name) for name in DEVIATION_COLUMNS)]
        for case in cases
        for deviation in case.deviations
    ]
    numbers = dict.fromkeys(("at_s", "confidence", "until_s"), "float64")
    return pd.DataFrame(rows, columns=["case_id", *DEVIATION_COLUMNS]).astype(numbers)


def step_table(log: EventLog) -> pd.DataFrame:
    """The steps of `steps.csv`, which has no columns of seconds where no step has a time."""
    untimed = len(log.events) and log.events[["start_s", "end_s"]].isna().all(axis=None)
    return log.events.drop(columns=[*BLURS, *(["start_s", "end_s"] if untimed else [])], errors="ignore")


def read_written(path: Path) -> pd.DataFrame:
    """One of a report's CSV files, with every cell as the text that it was given."""
    try:
        table = pd.read_csv(path, dtype=str, na_filter=False).rename(columns=unshield)
    except ValueError as error:
        raise InputError(f"{path}: it is damaged ({error}). Run its check again.") from None
    return table.apply(
        lambda cells: cells.map(unshield) if cells.str.contains("'", regex=False).any() else cells
    )


def summarise(findings: Findings) -> dict[str, Any]:
    """The content of `summary.json`."""
    verdicts, standing = [case.verdict for case in findings.cases], findings.standing
    checked = [case for case in findings.cases if case.verdict != "unchecked"]
    return {
        "format": 1,
        "cases": len(verdicts),
        "verdicts": {verdict: verdicts.count(verdict) for verdict in get_args(Verdict)},
        "critical_alarms": dict(_critical_alarms(findings)),
        "alignment": {
            "total_cost": sum(case.alignment_cost or 0 for case in checked),
            "mean_fitness": fmean(case.fitness or 0 for case in checked) if checked else None,
        },
        **findings.comparison.model_dump(mode="json", include={"ged_nar", "noisy_baseline", "baseline_log"}),
        "differences": findings.comparison.model_dump(
            mode="json", include={side: {"nodes", "edges"} for side in ("only_reference", "only_discovered")}
        ),
        "notes": findings.notes,
        "shared": [{**one.model_dump(), "words": shared_words(one)} for one in standing.shared],
        "drift": [
            {
                "station": own[0].station,
                "signals": [one.model_dump(exclude={"station"}) for one in own],
                "words": drift_words(own),
            }
            for own in standing.drift_by_station
        ],
        JUDGED_AGAINST: standing.basis.model_dump(mode="json") if findings.manifest else None,
        "produced_by": findings.provenance.model_dump(mode="json"),
    }


def _critical_alarms(findings: Findings) -> Counter[str]:
    deviating = (case for case in findings.cases if case.verdict == "deviates")
    return Counter(
        step
        for case in deviating
        for step in findings.critical_steps(case)
        if any(deviation.activity == step for deviation in case.deviations)
    )


def news_in(summary: Mapping[str, Any]) -> list[str]:
    """The sentences about shared deviations and drift in a `summary.json` of any release."""
    return [one["words"] for key in ("shared", "drift") for one in summary.get(key, ())]


def write_summary(findings: Findings, path: Path) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps(summarise(findings), indent=2) + "\n", encoding="utf-8")
