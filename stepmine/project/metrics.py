"""The few figures and tables that `dvc metrics` and `dvc plots` show."""

import json
from pathlib import Path

import pandas as pd

from stepmine.checking.results import load_findings
from stepmine.findings.tables import summarise
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.write import write_table
from stepmine_ml.model import Model
from stepmine_ml.scoring import Scores


def write_metrics(report: Path, model: Path, evaluation: Path | None, out: Path) -> None:
    """Write `scores.json`, `steps.csv`, `verdicts.csv` and `noise.csv`."""
    validated, findings = Model.open(model).card.cross_validated, load_findings(report)
    evaluated = evaluation and Scores.model_validate_json(evaluation.read_bytes())
    summary, comparison = summarise(findings), findings.comparison
    figures = {
        **summary["verdicts"],
        "fitness": summary["alignment"]["mean_fitness"],
        "ged_nar": comparison.ged_nar.fitness,
    }
    for name, scores in (("validation", validated), ("test", evaluated)):
        if scores:
            figures[name] = {"accuracy": scores.accuracy, "edit": scores.edit, "f1_50": scores.f1["50"]}
    with whole_file(out / "scores.json") as draft:
        draft.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")

    steps = (
        [(name, step.precision, step.recall) for name, step in validated.steps.items()] if validated else []
    )
    noisy = [(spread.rate, spread.mean.fitness) for spread in comparison.noisy_baseline]
    tables = {
        "steps.csv": pd.DataFrame(steps, columns=["step", "precision", "recall"]),
        "verdicts.csv": pd.DataFrame(summary["verdicts"].items(), columns=["verdict", "cases"]),
        "noise.csv": pd.DataFrame([(0.0, comparison.ged_nar.fitness), *noisy], columns=["rate", "ged_nar"]),
    }
    for name, table in tables.items():
        write_table(table, out / name)
