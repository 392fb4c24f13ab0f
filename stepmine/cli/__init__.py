"""The command line. Commands import their work when they run, so that `--help` is quick."""

import atexit
import gc
import logging
import sys
import tempfile
import traceback
from typing import Annotated, NoReturn

import typer

from stepmine.cli import (
    check,
    logs,
    nightly,
    plant,
    project,
    recognition,
    references,
    report,
    serve,
    steps,
    timestudy,
    training,
    trial,
    videos,
    warehouse,
)
from stepmine.cli.group import OnceEach
from stepmine.version import __version__
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_eventlog.files.atomic import FULL_DISK, DiskFullError

app = typer.Typer(
    cls=OnceEach,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (
    project,
    videos,
    training,
    recognition,
    check,
    trial,
    logs,
    references,
    steps,
    report,
    plant,
    warehouse,
    timestudy,
    serve,
    nightly,
):
    app.add_typer(group.app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"stepmine {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Check videos of a manual procedure against the reference procedure."""


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    for package in ("stepmine", "stepmine_ml", "stepmine_conformance", "stepmine_eventlog"):
        logger = logging.getLogger(package)
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False


def _report_own_error() -> NoReturn:
    traceback.print_exc()
    sys.exit("This is an error within stepmine, and no fault of your files. Report it with the lines above.")


def main() -> None:
    """Run a command. Bad input exits with 2 and one message."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # steps have names in any script
    _log_to_stderr()
    # Searching the libraries' own objects for cycles, at import and at exit, is a third of a small check.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="stepmine")
    except StepmineError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        if error.errno in FULL_DISK:
            # Outputs name their own folder, so any other write was to a scratch file.
            folder = error.filename if isinstance(error, DiskFullError) else tempfile.gettempdir()
            sys.exit(f"{folder}: the disk that holds this folder is full. Free some space, and run again.")
        if error.filename is None:
            _report_own_error()
        print(f"{error.filename}: {error.strerror}. Check the path and its permissions.", file=sys.stderr)
        sys.exit(2)
    except Exception:
        _report_own_error()
