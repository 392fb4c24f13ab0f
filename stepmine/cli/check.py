"""Commands that check a log against the reference."""

import json
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

import stepmine
from stepmine.cli.options import AsJson, Params

app = typer.Typer()

Stage = Literal["validate", "noise", "discover", "compare", "judge", "report"]
Source = Annotated[
    Path, typer.Argument(metavar="RUN|LOG", help="What `recognize` wrote, or a CSV or XES log.")
]
Reference = Annotated[Path, typer.Option(metavar="FILE", help="The procedure, as YAML, PNML or BPMN.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report and its tables.")]
Split = Annotated[bool, typer.Option("--split", help="Cut each recording into cases.")]
BaselineLog = Annotated[
    Path | None, typer.Option(metavar="LOG", help="A real system's log, to compare in place of noisy logs.")
]
Corrections = Annotated[
    Path | None, typer.Option(metavar="FILE|FOLDER", help="Labels that override the recogniser.")
]
Units = Annotated[
    Path | None, typer.Option(metavar="FILE|FOLDER", help="A manufacturing system's export, matched by time.")
]
Variants = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A reference for each variant, named after it.")
]
History = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The earlier nights, which set thresholds and trends.")
]
Night = Annotated[str | None, typer.Option(metavar="NAME", help="This night's name.  [default: today]")]


@app.command()
def check(
    source: Source,
    reference: Reference,
    out: Out,
    split: Split = False,
    baseline_log: BaselineLog = None,
    corrections: Corrections = None,
    units: Units = None,
    variants: Variants = None,
    history: History = None,
    night: Night = None,
    params: Params = None,
) -> None:
    """Check a run or a log against the reference, and write the report."""
    from stepmine_eventlog.validate import VALIDATOR

    with VALIDATOR.started():
        for needed_later in ("pm4py", "stepmine.report.write"):
            import_module(needed_later)
        result = stepmine.check(
            source,
            reference,
            split=split or None,
            corrections=corrections,
            baseline_log=baseline_log,
            units=units,
            variants=variants,
            history=history,
            night=night,
            params=params,
        )
    page = result.write(out)
    print(result, page, sep="\n")


@app.command()
def stage(
    name: Annotated[Stage, typer.Argument(help="The stage to run.")],
    source: Source,
    reference: Reference,
    out: Out,
    split: Split = False,
    baseline_log: BaselineLog = None,
    corrections: Corrections = None,
    units: Units = None,
    variants: Variants = None,
    history: History = None,
    night: Night = None,
    params: Params = None,
) -> None:
    """Run one stage of `check`, as DVC and Airflow do."""
    from stepmine.api.checking import job_for
    from stepmine.api.stages import Destination, run_stage
    from stepmine.project.tracked import require_tracked

    job = job_for(source, reference, split or None, corrections, baseline_log, params, units, variants)
    if name == "validate":
        require_tracked(
            job.units, job.variants, *(file for file in job.references.files if file != job.reference)
        )
    run_stage(name, replace(job, history=history, night=night), Destination(out, history, night))
    if name == "report":
        print(out / "report.html")


@app.command()
def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="A model, as YAML, PNML or BPMN.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another.")],
    as_json: AsJson = False,
    params: Params = None,
) -> None:
    """Print GED_NAR of two process models, and where they differ."""
    comparison = stepmine.compare(a, b, params=params)
    score = comparison.ged_nar
    if as_json:
        print(json.dumps(asdict(score)))
        return
    print(f"GED_NAR {score.fitness:.4f} (F_GED {score.f_ged:.4f}, F_NAR {score.f_nar:.4f})")
    for path, only in ((a, comparison.only_reference), (b, comparison.only_discovered)):
        if lines := [*only.nodes, *map(" -> ".join, only.edges)]:
            print(f"Only in {path}:", *lines, sep="\n  ")
