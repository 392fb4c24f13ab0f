"""Commands that remove pictures and names from what stepmine stored."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from stepmine.cli.options import Params

app = typer.Typer()


@app.command()
def tidy(
    places: Annotated[list[str], typer.Argument(help="Folders or s3:// prefixes, searched at any depth.")],
    params: Params = None,
    days: Annotated[int | None, typer.Option(min=0, help="In place of report.keep_days.")] = None,
) -> None:
    """Remove old clips, intermediate frames and people's names. Your own files are never touched."""
    from stepmine.api.arguments import project_for
    from stepmine.forgetting import tidy as tidying
    from stepmine.report.wording import counted
    from stepmine.storage.places import locate

    project = project_for(params, *places)
    done = tidying.tidy(
        [locate(place) for place in places], project.whole.settings if project else None, days
    )
    print(f"Removed {counted(done.clips, 'clip')} and {counted(done.frames, 'file')} of frames.")
    if done.with_names:
        print(f"Cleared {counted(done.with_names, 'file')} of names.")
    if done.damaged:
        raise typer.Exit(1)


Time = Annotated[str | None, typer.Option(metavar="DAY|TIME", help="In read.time_zone. A day counts whole.")]


@app.command()
def forget(
    videos: Annotated[
        list[str] | None,
        typer.Argument(help="Files, folders or s3:// addresses; or names, if they are gone."),
    ] = None,
    since: Time = None,
    until: Time = None,
    station: Annotated[str | None, typer.Option(help="Keeps the period to this station.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="A header of the units or the log. Repeatable.")
    ] = None,
    project: Annotated[Path, typer.Option(metavar="DIR", help="The project's folder.")] = Path(),
    also: Annotated[
        list[str] | None, typer.Option(metavar="DIR|s3://", help="A further place to search. Repeatable.")
    ] = None,
    every_file: Annotated[bool, typer.Option("--list", help="Name every video and file.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go on and erase. This cannot be undone.")] = False,
) -> None:
    """Erase the pictures and names of videos or a period, or a column, from all that stepmine stored.

    It shows first what it would erase. Every case keeps its verdict.
    """
    from stepmine.forgetting.forget import Forgetting
    from stepmine.forgetting.holdings import Holdings
    from stepmine.forgetting.request import Request, period_of
    from stepmine.nightly.deployment import Deployment
    from stepmine.storage.places import locate

    whole = Deployment.open(project).whole
    period = period_of(since, until, station, whole.settings.read.time_zone)
    holdings = Holdings(whole, [locate(place) for place in also or ()])
    forgetting = Forgetting(holdings, Request.of(holdings, videos or [], period, column or []))
    print(*forgetting.preview(every_file), "", sep="\n")
    if not (yes or (sys.stdin.isatty() and typer.confirm("Erase this for good?", err=True))):
        print("Nothing was erased. To go on, run this again with --yes.")
        return
    tally = forgetting.erase()
    print(*forgetting.receipt(tally, every_file), sep="\n")
    if tally.damaged:
        raise typer.Exit(1)
