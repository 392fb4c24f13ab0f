"""Commands that rename and merge a project's steps."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepmine_eventlog.errors import InputError

if TYPE_CHECKING:
    from stepmine.nightly.deployment import Deployment

app = typer.Typer()
steps = typer.Typer(no_args_is_help=True, help="Rename or merge a project's steps.")
app.add_typer(steps, name="steps")

Folder = Annotated[
    Path | None, typer.Option("--project", metavar="DIR", help="By default, the one you are in.")
]
Station = Annotated[str | None, typer.Option(metavar="NAME", help="In a plant, whose step it is.")]


@steps.command()
def rename(old: str, new: str, project: Folder = None, station: Station = None) -> None:
    """Rename a step in the labels, references, reviews and Months. If NEW is a step, merge the two."""
    from stepmine.report.wording import counted
    from stepmine.serve.steps.renaming import rename_step

    done = rename_step(_station(project, station), old, new)
    changed = f"{counted(len(done.labels), 'label')} and {counted(len(done.references), 'reference')}"
    print(f"{done} That changed {changed}. The model needs no new training.")
    print("To take it back, run `stepmine steps undo`.")


@steps.command()
def undo(project: Folder = None, station: Station = None) -> None:
    """Take back the latest renaming or merge."""
    from stepmine.serve.steps.renaming import undo_renaming

    print(f"Undone: {undo_renaming(_station(project, station))}")


def _station(folder: Path | None, name: str | None) -> "Deployment":
    from stepmine.nightly.deployment import Deployment
    from stepmine.settings.project import find_project
    from stepmine_eventlog.names import listed

    found = None if folder else find_project([])
    project = Deployment.open(found.folder if found else folder or Path())
    stations = {name: project.whole.station(name)} if name else project.stations()
    originals = {one.original.name: one for one in stations.values()}
    if len(originals) > 1:
        raise InputError(
            f"{project.folder}: each station has its own steps. Give --station: {listed(originals)}."
        )
    return next(iter(originals.values()))
