"""Commands that help to write a reference."""

from pathlib import Path
from typing import Annotated

import typer

from stepmine.cli.options import Params

app = typer.Typer()


@app.command()
def draft(
    labels: Annotated[list[Path], typer.Argument(metavar="LABELS...", help="Labels or logs of good runs.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The YAML file to write, instead of printing it.")
    ] = None,
    leave_out: Annotated[
        float,
        typer.Option(
            min=0, max=1, help="Leave out what at most this share of runs did; at 0 every run fits."
        ),
    ] = 0.2,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it is there.")] = False,
    params: Params = None,
) -> None:
    """Draft a reference from what most runs did, as YAML to edit, and name the odd runs."""
    from stepmine.api.arguments import settings_for
    from stepmine.api.references import draft_from_labels

    text = draft_from_labels(labels, out, leave_out, force, settings_for(params, *labels).read)
    print(out or text.rstrip())


@app.command()
def draw(
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help="A YAML, PNML or BPMN file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The SVG picture. By default, REFERENCE.svg.")
    ] = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Labels whose step names should match. May be repeated."),
    ] = None,
    params: Params = None,
) -> None:
    """Draw a reference, and say what is wrong with it."""
    from stepmine.api.arguments import settings_for
    from stepmine.api.references import draw_reference

    picture = out or reference.with_name(f"{reference.name}.svg")
    settings = settings_for(params, reference)
    for line in draw_reference(reference, picture, labels or [], settings.read, settings.check.renames):
        print(line)
