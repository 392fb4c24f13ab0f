"""Commands that train and score a model."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import stepmine
from stepmine.cli.options import AsJson, DeviceOption, Params, Videos, Work

app = typer.Typer()

_LABELS = typer.Option("--labels", metavar="FILE", help="A label file or folder. May be given several times.")


@app.command()
def train(
    videos: Videos,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model folder to write.")],
    labels: Annotated[list[Path] | None, _LABELS] = None,
    unlabelled: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VIDEOS", help="More videos of the station, without labels. May be given several times."
        ),
    ] = None,
    reference: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The unlabelled videos are aligned with it. [default: the labels' order]"
        ),
    ] = None,
    engine: Annotated[Literal["fast", "paper"] | None, typer.Option(help="[default: fast]")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, metavar="N", help="[default: 0]")] = None,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Saved reviews. What was watched or decided is learnt from."),
    ] = None,
    params: Params = None,
    work: Work = None,
    device: DeviceOption = "auto",
) -> None:
    """Train a model on labelled videos, or without --labels on one folder of clips a step."""
    from stepmine.training.score_table import catch_table, labelling_advice, score_table, unlabelled_report

    model = stepmine.train(
        videos,
        labels=labels,
        unlabelled=unlabelled,
        reference=reference,
        out=out,
        engine=engine,
        seed=seed,
        corrections=corrections,
        params=params,
        work=work,
        device=device,
    )
    if scores := model.card.cross_validated:
        print(f"Cross-validated scores\n\n{score_table(scores)}\n\n{labelling_advice(scores)}\n")
        if model.card.catches:
            print(f"{catch_table(model.card.catches)}\n")
    else:
        print("One video leaves nothing to validate on. Label more videos to get scores and firm verdicts.")
    if model.card.unlabelled:
        print(f"{unlabelled_report(model.card)}\n")
    print(out)


@app.command()
def evaluate(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `recognize` wrote.")],
    labels: Annotated[list[Path], _LABELS],
    as_json: AsJson = False,
    params: Params = None,
) -> None:
    """Score a run against labels."""
    from stepmine.training.score_table import score_table

    scores = stepmine.evaluate(run, labels=labels, params=params)
    print(scores.model_dump_json(indent=2) if as_json else score_table(scores))
