"""The command that runs the web app."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The project folder.")] = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
) -> None:
    """Label, train, check and review in the browser, until Ctrl-C. Prints the address to open."""
    from stepmine.serve import standalone

    with suppress(KeyboardInterrupt):
        standalone.serve(folder, port, lambda address: print(address, flush=True))
