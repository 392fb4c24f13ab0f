"""Commands that make a project folder."""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="[default: stepmine-demo, or stepmine-plant]")
    ] = None,
    engine: Annotated[Literal["fast", "paper"] | None, typer.Option(help="[default: fast]")] = None,
    plant: Annotated[
        bool, typer.Option("--plant", help="Two stations, with recorders and several nights.")
    ] = False,
) -> None:
    """Draw sample videos, train on some, check the others, and print the report's path."""
    if plant:
        from stepmine.demo.plant import PLANT, run_plant_demo

        print(run_plant_demo(folder or Path("stepmine-plant"), PLANT.changed("train", engine=engine)))
    else:
        from stepmine.demo.tour import run_demo

        print(run_demo(folder or Path("stepmine-demo"), engine))


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    station: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="For a plant: one of its stations. May be repeated."),
    ] = None,
) -> None:
    """Start a project for your own videos, ready for DVC and Airflow."""
    from stepmine.project.folder import init_project

    written = init_project(folder, station or [])
    print(f"Made a project in {folder}." if written else f"{folder} is a project already.")
    if (folder / "stations").is_dir():
        print("In each station's folder under stations/:")
    print(
        "  1. Put labelled videos into data/train, and their labels into data/labels.csv.\n"
        "  2. Put the videos to check into data/videos.\n"
        "  3. Write the procedure into reference.yaml.\n"
        f"  4. Run `dvc repro` in {folder}, and open report/report.html.\n"
        f"To label, train and check in the browser instead, run `stepmine serve {folder}`.\n"
        "Before either, name any private parts of the picture under camera.blank in params.yaml."
    )


@app.command(hidden=True)
def samples(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Draw the demo's videos and labels, and no more."""
    from stepmine.demo.project import draw_samples

    draw_samples(folder)


@app.command(hidden=True)
def measure(
    report: Annotated[Path, typer.Argument(metavar="DIR", help="What `check` wrote.")],
    model: Annotated[Path, typer.Option("--model", metavar="MODEL")],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    evaluation: Annotated[
        Path | None, typer.Option(metavar="FILE", help="What `evaluate --json` printed.")
    ] = None,
) -> None:
    """Write the figures and tables that DVC shows."""
    from stepmine.project.metrics import write_metrics

    write_metrics(report, model, evaluation, out)
