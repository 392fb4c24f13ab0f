"""The command that scores an acceptance trial."""

from pathlib import Path
from typing import Annotated

import typer

import stepmine
from stepmine.cli.check import Reference, Units, Variants
from stepmine.cli.options import Params

app = typer.Typer()


@app.command()
def trial(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="What `recognize` wrote for the staged cycles.")],
    reference: Reference,
    truth: Annotated[
        Path, typer.Option(metavar="FILE", help="A table of video and verdict, and perhaps kind and step.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for trial.html and trial.json.")],
    split: Annotated[
        bool | None, typer.Option(help="Whether to cut each recording into cases.  [default: check.split]")
    ] = None,
    units: Units = None,
    variants: Variants = None,
    params: Params = None,
) -> None:
    """Count misses and false alarms on cycles with known faults, and write a sheet to sign."""
    result = stepmine.trial(
        run, reference, truth=truth, split=split, units=units, variants=variants, params=params
    )
    sheet = result.write(out)
    print(result, sheet, sep="\n")
