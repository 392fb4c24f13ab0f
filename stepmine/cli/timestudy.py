"""The commands for time studies."""

from pathlib import Path
from typing import Annotated

import typer

import stepmine
from stepmine.cli.options import Params, Videos
from stepmine.cli.warehouse import Day

app = typer.Typer()

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the page and its tables.")]


@app.command()
def cycles(
    videos: Videos,
    out: Out,
    about: Annotated[
        str | None, typer.Option(metavar="TIME", help="Roughly how long a cycle is: 20s.")
    ] = None,
    params: Params = None,
) -> None:
    """Find the cycles and their times in raw footage, with no labels."""
    found = stepmine.cycles(videos, about=about, params=params)
    print(found, found.write(out), sep="\n")


@app.command()
def study(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A run, a log, a project or its storage.")],
    out: Out,
    reference: Annotated[Path | None, typer.Option(metavar="FILE", help="Nights need none.")] = None,
    takt: Annotated[str | None, typer.Option(metavar="TIME", help="What a unit may take: 60s.")] = None,
    compare: Annotated[
        str | None, typer.Option(metavar="WHAT", help="A day; shift, revision or variant; or early,late.")
    ] = None,
    breaks: Annotated[str | None, typer.Option(metavar="TIME", help="A longer gap is a break.")] = None,
    since: Day = None,
    until: Day = None,
    split: Annotated[bool | None, typer.Option(help="As for `check`.")] = None,
    corrections: Annotated[Path | None, typer.Option(metavar="FILE|FOLDER", help="As for `check`.")] = None,
    params: Params = None,
) -> None:
    """Study the times of steps and stations, and the balance of the line."""
    found = stepmine.study(
        source,
        reference,
        takt=takt,
        compare=compare,
        breaks=breaks,
        since=since,
        until=until,
        split=split,
        corrections=corrections,
        params=params,
    )
    print(found, found.write(out), sep="\n")
