"""Commands for Airflow."""

import signal
import sys
import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from stepmine.nightly.deployment import Deployment
    from stepmine.nightly.store import Night

app = typer.Typer()
night = typer.Typer(
    help="The tasks of the nightly DAG, in order. Each can be run again.", no_args_is_help=True
)
model = typer.Typer(help="The versions of the model, and which one the nights use.", no_args_is_help=True)
app.add_typer(night, name="night")
app.add_typer(model, name="model")

Name = Annotated[str, typer.Argument(metavar="NIGHT", help="Its name, such as 2027-03-04_0200.")]
Project = Annotated[Path, typer.Option(metavar="DIR", help="The project folder.")]
Station = Annotated[
    Path, typer.Option("--project", metavar="DIR", help="The project folder, or a station's.")
]
Storage = Annotated[str, typer.Option(metavar="DIR|s3://", help="What airflow.storage names.")]
Batch = Annotated[int, typer.Option(help="The batch's number, from 0.")]
Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="By when a video was written.")]
Version = Annotated[str, typer.Argument(help="A git tag or commit, or a model's id.")]
HERE = Path()


def _open(project: Path) -> "Deployment":
    from stepmine.nightly.deployment import Deployment

    return Deployment.open(project)


def _station(project: Path) -> "Deployment":
    from stepmine_eventlog.errors import InputError

    if not (deployment := _open(project)).is_station:
        folder = next(iter(deployment.stations().values())).folder
        raise InputError(f"{project}: each station has its own model. Name one, as in --project {folder}.")
    return deployment


def _night(storage: str, name: str) -> "Night":
    from stepmine.nightly.store import Store
    from stepmine.storage.places import locate

    return Store(locate(storage)).night(name)


@night.callback()
@model.callback()
def _end_on_sigterm() -> None:
    # Exiting, unlike being killed, removes the drafts and scratch folders and stops the child processes.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


@app.command()
def airflow(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="The default is the demo's.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8080,
) -> None:
    """Run a local Airflow with this project's DAGs, until Ctrl-C."""
    from stepmine.nightly.local_airflow import USER, demo_project, local_airflow, require_airflow

    require_airflow()
    _end_on_sigterm()
    signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))
    deployment = _open(folder or demo_project())
    print("Starting Airflow...", file=sys.stderr)
    with local_airflow(deployment, port) as server:
        print(f"Airflow is at {server.url}\nUser: {USER}\nPassword: {server.password}", flush=True)
        while True:
            time.sleep(1)
            server.watch()


@night.command()
def find(
    name: Name,
    project: Project = HERE,
    at: Annotated[str | None, typer.Option(metavar="ISO-TIME", help="When the night was due.")] = None,
    scheduled: Annotated[bool, typer.Option("--scheduled", help="Take the new videos for good.")] = False,
    video: Annotated[list[str] | None, typer.Option(help="A name, folder or pattern.")] = None,
    since: Day = None,
    until: Day = None,
    model: Annotated[str | None, typer.Option(help="In place of the current model.")] = None,
    reference: Annotated[str | None, typer.Option(help="In place of airflow.reference.")] = None,
    noise_rate: Annotated[str | None, typer.Option(metavar="RATE", help="Such as 0.1 or 10%.")] = None,
    station: Annotated[str | None, typer.Option(help="This station of a plant alone.")] = None,
    run_id: Annotated[str | None, typer.Option(help="Airflow's name for the run, for links to it.")] = None,
) -> None:
    """Find the videos and plan the night. Prints the number of batches."""
    from stepmine.nightly import tasks
    from stepmine.nightly.planning.run_options import Form, noise_rate_of

    days = since and since.date(), until and until.date()
    rate = None if noise_rate is None else noise_rate_of(noise_rate)
    form = Form(tuple(video or ()), *days, model, reference, rate, station)
    if scheduled and form != Form():
        raise typer.BadParameter(
            "a scheduled night takes the new videos as the settings say", param_hint="--scheduled"
        )
    try:
        due = datetime.fromisoformat(at) if at else datetime.now().astimezone()
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--at") from None
    print(tasks.find(_open(project), name, due.astimezone(due.tzinfo), None if scheduled else form, run_id))


@night.command()
def preprocess(name: Name, storage: Storage, batch: Batch) -> None:
    """Do the CPU half of recognition for one batch."""
    from stepmine.nightly import tasks

    tasks.preprocess(_night(storage, name), batch)


@night.command()
def recognize(
    name: Name,
    storage: Storage,
    batch: Batch,
    need_gpu: Annotated[bool, typer.Option("--need-gpu", help="Fail rather than use the CPU.")] = False,
) -> None:
    """Recognise the steps of one batch."""
    from stepmine.nightly import tasks

    tasks.recognize(_night(storage, name), batch, need_gpu)


@night.command()
def gather(name: Name, storage: Storage) -> None:
    """Join the batches into one event log, and validate it."""
    from stepmine.nightly import tasks

    tasks.run(_night(storage, name), "gather")


@night.command()
def noise(name: Name, storage: Storage) -> None:
    """Make the noisy baseline."""
    from stepmine.nightly import tasks

    tasks.run(_night(storage, name), "noise")


@night.command()
def compare(name: Name, storage: Storage) -> None:
    """Discover the process model, and compare it with the reference."""
    from stepmine.nightly import tasks

    tasks.run(_night(storage, name), "compare")


@night.command()
def check(name: Name, storage: Storage, station: Annotated[str, typer.Option(help="Its name.")]) -> None:
    """Do all from `gather` on for one station of a plant. `publish` then adds the plant's page."""
    from stepmine.nightly import tasks

    tasks.check_station(_night(storage, name), station)


@night.command()
def publish(name: Name, storage: Storage) -> None:
    """Judge the cases and publish the report. Prints its address."""
    from stepmine.nightly import tasks

    print(tasks.publish(_night(storage, name)))


@model.command("list")
def list_versions(project: Station = HERE) -> None:
    """List the versions, the oldest first, with a star at the current one and how each was compared."""
    from stepmine.nightly.models.registry import current_model, kept_models
    from stepmine.nightly.publishing.overview import trainings

    deployment = _station(project)
    current, compared = current_model(deployment.store), trainings(deployment)[::-1]
    for version in kept_models(deployment.store):
        shown = current if current and current.id == version.id else version
        print(f"{'*' if shown is current else ' '} {shown.id} {shown.revision or ''}")
        for training in (training for training in compared if training.new.id == version.id):
            print(f"    {training.at:%Y-%m-%d %H:%M %Z}: {training.sentence}")
    if current is None:
        print("No version was made current, so the nights use the project's model/.", file=sys.stderr)


@model.command()
def use(version: Version, project: Station = HERE) -> None:
    """Make a version current without comparing it, as when going back."""
    from stepmine.nightly.models.registry import choose_model, make_current

    deployment = _station(project)
    chosen = choose_model(deployment, version)
    make_current(deployment.store, chosen)
    print(f"{chosen} is now current.")


@model.command()
def train(
    tag: Annotated[str, typer.Argument(help="The git tag to give it.")], project: Station = HERE
) -> None:
    """Train through DVC, push data and weights, and tag the result."""
    from stepmine.nightly.models.promotion import train_version

    print(train_version(_station(project), tag))


@model.command()
def promote(version: Version, project: Station = HERE) -> None:
    """Make a version current if it catches as many faults in recent cases as the current one."""
    from stepmine.nightly.models import promotion

    print(promotion.promote(_station(project), version).sentence)
