"""Commands that rewrite logs."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from stepmine.cli.options import Params

app = typer.Typer()


@app.command()
def noise(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A log or labels file, or a run folder.")],
    rate: Annotated[float, typer.Option(help="Faults for each step of the log, from 0 to 1.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The noisy log: .csv, .xes or .xes.gz.")],
    seed: Annotated[int, typer.Option(help="The same seed gives the same log.")] = 0,
    kind: Annotated[
        list[str] | None,
        typer.Option(help="Only this kind: drop, insert, swap, wrong_label or cut_short. May be repeated."),
    ] = None,
    params: Params = None,
) -> None:
    """Add controlled noise to a log."""
    from stepmine.api.arguments import settings_for
    from stepmine.recordings.run import Run
    from stepmine.storage.outputs import own_file
    from stepmine_eventlog.errors import InputError
    from stepmine_eventlog.noise import KINDS, add_noise
    from stepmine_eventlog.read import announce, read_log
    from stepmine_eventlog.write import write_log

    if out.resolve() in (log.resolve(), log.resolve() / "events.csv"):
        raise InputError(f"{out}: the noisy log would replace the log itself. Give --out another file.")
    clean = Run.open(log).log() if log.is_dir() else read_log(log, settings_for(params, log).read)
    announce(clean.readings)
    with own_file(out) as draft:
        write_log(add_noise(clean, rate, seed, kind or KINDS), draft)
    print(out)


@app.command()
def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="What `recognize` wrote.")],
    to: Annotated[Literal["elan", "label-studio"], typer.Option(help="The labelling tool.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tool's files.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that were changed since.")] = False,
) -> None:
    """Write recognised steps for ELAN or Label Studio, to be corrected there."""
    from stepmine.recognition.export import export_run
    from stepmine.recordings.run import Run

    for path in export_run(Run.open(run), to, out, force):
        print(path)
