"""Takes the demo from nothing to its report, through the same stages as DVC but without it."""

import logging
from pathlib import Path
from typing import Literal

import stepmine
from stepmine.demo.project import SETTINGS, create_demo
from stepmine.recordings.videos import find_videos

logger = logging.getLogger(__name__)


def run_demo(folder: Path, engine: Literal["fast", "paper"] | None = None) -> Path:
    """Make the demo's project, or take up the one in `folder` as it has been edited. Gives the report."""
    logger.info("1/4 Drawing a kitchen in which people lay a table, in %s", folder)
    create_demo(folder, SETTINGS.changed("train", engine=engine))
    params, data, corrections = folder / "params.yaml", folder / "data", folder / "corrections"

    logger.info("2/4 Training on %d labelled videos", len(find_videos([data / "train"])))
    model = stepmine.train(
        data / "train",
        labels=data / "labels.csv",
        out=folder / "model",
        engine=engine,
        corrections=corrections,
        params=params,
    )

    logger.info("3/4 Recognising the steps in %d other videos", len(find_videos([data / "videos"])))
    run = stepmine.recognize(data / "videos", model=model, out=folder / "run", params=params)
    scores = stepmine.evaluate(run, labels=data / "true-labels.csv", params=params)
    logger.info("    %.0f%% of the labelled time is right. %s", scores.accuracy, SETTINGS.report.notice)

    logger.info("4/4 Checking them against reference.yaml")
    result = stepmine.check(
        run, folder / "reference.yaml", corrections=corrections, history=folder / "history", params=params
    )
    for case in result.cases.sort_values("case_id").itertuples():
        reason = "" if case.verdict == "conforms" else f": {case.reason}"
        logger.info("    %s %s%s", case.case_id, case.verdict, reason)
    return result.write(folder / "report").resolve()
