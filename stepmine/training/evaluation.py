"""The stage that scores a run against labels."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stepmine.recordings.matching import Matcher
from stepmine.recordings.renamed import renamed_run
from stepmine.recordings.run import Run
from stepmine.settings import Settings
from stepmine.training.labelling import load_labels, with_cases, without_idle_clips
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.labels import refuse_outside
from stepmine_eventlog.names import listed, step_key
from stepmine_eventlog.table import IGNORE
from stepmine_ml.engines.segments import IGNORED
from stepmine_ml.scoring import Pair, Scores, score
from stepmine_ml.training.label_errors import suspect_labels

log = logging.getLogger(__name__)


def evaluate(run: Run, label_paths: Sequence[Path], settings: Settings = Settings()) -> Scores:
    """Score the run's videos that have labels. One that could not be read counts as all missed."""
    run, recordings = renamed_run(run, settings.check.renames), run.manifest.recordings
    labels = load_labels(label_paths, Matcher(r.video for r in recordings), settings.read)
    labels = with_cases(labels, recordings, settings.check.renames)
    if labels.empty:
        raise InputError(
            f"{label_paths[0]}: no label is about any video of {run.folder}. Check the videos' names."
        )
    # What is left of a damaged video is shorter than the video that was labelled.
    whole_s = {r.name: r.duration_s for r in recordings if all(p.kind != "damaged" for p in r.problems)}
    timed = labels[np.isfinite(labels["end_s"])]
    refuse_outside(timed.assign(duration_s=timed["case_id"].map(whole_s).astype(float)))
    labelled = set(labels["case_id"])
    if unlabelled := [r.name for r in recordings if r.name not in labelled]:
        log.warning("These videos have no labels, and are not scored: %s.", listed(unlabelled))
    trained_on = {video.sha256 for video in run.model.card.videos}
    if seen := [r.name for r in recordings if r.name in labelled and r.video.sha256 in trained_on]:
        log.warning("The model was trained on %s, so these scores flatter it.", listed(seen))

    labels, events = without_idle_clips(labels), run.log().events
    names: dict[str, str] = {}
    for name in [*run.manifest.model.steps, *labels["activity"].unique(), *events["activity"].unique()]:
        names.setdefault(step_key(name), name)
    names.pop(IGNORE, None)
    classes = {key: k for k, key in enumerate(names, 1)} | {IGNORE: IGNORED}

    def by_case(rows: pd.DataFrame, *more: str) -> dict[str, np.ndarray]:
        rows = rows.assign(step=[classes[step_key(name)] for name in rows["activity"]]).sort_values(
            "start_s", kind="stable"
        )
        return {
            str(case): part[["start_s", "end_s", "step", *more]].to_numpy(float)
            for case, part in rows.groupby("case_id")
        }

    lengths = labels["case_id"].map({r.name: r.duration_s or 1.0 for r in recordings})
    truth = by_case(labels.assign(end_s=labels["end_s"].mask(np.isinf(labels["end_s"]), lengths)))
    found = by_case(events, "confidence") if len(events) else {}
    pairs = [
        Pair(truth.get(case, np.zeros((0, 3))), found.get(case, np.zeros((0, 4))))
        for case in sorted(labelled)
    ]
    scores, fps = score(pairs, list(names.values())), run.manifest.model.fps
    seen_in = {
        (r.video.file_name, r.station): (np.rint(truth[r.name] * [fps, fps, 1]).astype(int), recognition)
        for r in recordings
        if r.name in truth and (recognition := run.recognition(r.name))
    }
    scores.suspect_labels = suspect_labels(seen_in, list(names.values()), fps)
    return scores
