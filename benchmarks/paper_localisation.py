"""The paper's table 2: how well its engine locates steps, with and without the tolerance.

python -m benchmarks.paper_localisation DATA_FOLDER [--work DIR]
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.paper_runs import Experiment, experiments, folders
from stepmine.recordings.run import Run
from stepmine.training.evaluation import evaluate
from stepmine_eventlog.labels import read_labels
from stepmine_ml.engines.paper.recogniser import find_steps
from stepmine_ml.model import Model
from stepmine_ml.scoring import Pair, average_precision, hits

OVERLAPS = (0.3, 0.5, 0.7)


def report(experiment: Experiment) -> None:
    run = Run.open(experiment.run)
    scores = evaluate(run, [experiment.labels])
    print(
        f"\n{experiment.name}, {scores.videos} videos, with step names: accuracy {scores.accuracy}, "
        f"edit {scores.edit}, F1 {scores.f1}, AP {scores.ap}\n"
    )
    print("| Grouped | Tolerance | " + " | ".join(f"IoU {t}: recall, precision, AP" for t in OVERLAPS) + " |")
    print("|---" * (2 + len(OVERLAPS)) + "|")
    settings = Model.open(run.folder).card.settings.for_reading().paper
    labels = read_labels([experiment.labels]).events
    for by_step in (True, False):
        for tolerances in (settings.tolerances, (1.0,)):
            pairs = []
            for recording in run.manifest.recordings:
                probabilities = run.probabilities(recording.name).astype(float)
                if not by_step:
                    probabilities = np.column_stack([probabilities[:, 0], 1 - probabilities[:, 0]])
                found = find_steps(probabilities, settings.model_copy(update={"tolerances": tolerances}))
                found[:, :2] /= settings.fps
                found[:, 2] = 1  # localisation alone: a step's name plays no part
                rows = labels[labels["video"] == Path(recording.video).name].assign(step=1)
                pairs.append(Pair(rows[["start_s", "end_s", "step"]].to_numpy(float), found))
            cells = ["action and steps" if by_step else "action alone", "no" if tolerances == (1,) else "yes"]
            print("| " + " | ".join([*cells, *(_figures(pairs, overlap) for overlap in OVERLAPS)]) + " |")


def _figures(pairs: list[Pair], overlap: float) -> str:
    matched = np.concatenate([hits(pair, overlap) for pair in pairs])
    labelled = sum(len(pair.truth) for pair in pairs)
    ap = average_precision(np.concatenate([pair.found[:, 3] for pair in pairs]), matched, labelled)
    return f"{100 * matched.sum() / labelled:.1f}, {100 * matched.mean():.1f}, {ap:.1f}"


if __name__ == "__main__":
    with folders(argparse.ArgumentParser(description=__doc__)) as arguments:
        for experiment in experiments(arguments.data, arguments.work):
            report(experiment)
    print("\nThe paper's AP, on other data (TUM Kitchen): 38.9, 23.9, 16.3")
