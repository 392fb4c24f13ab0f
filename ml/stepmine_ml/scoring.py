"""Scores recognised steps against labels, with the field's usual measures, in per cent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel
from rapidfuzz.distance import Levenshtein

from stepmine_ml.engines.segments import IDLE, IGNORED
from stepmine_ml.training.label_errors import SuspectLabel


@dataclass(frozen=True)
class Pair:
    """One video's steps, a row each, with times in one unit."""

    truth: np.ndarray
    """Start, end and class, which is `IGNORED` for time to leave out."""
    found: np.ndarray
    """Start, end, class and confidence."""


class StepScore(BaseModel):
    """How well one step's labelled and recognised segments match, at an IoU of 0.5."""

    labelled: int
    recognised: int
    precision: float
    recall: float


class Confusion(BaseModel):
    """The share of a step's labelled time that was taken for another step."""

    step: str
    taken_for: str
    share: float


class Scores(BaseModel):
    """Accuracy and edit score are means over videos; the rest is pooled over segments."""

    videos: int
    accuracy: float
    """Over labelled time."""
    accuracy_with_idle: float
    edit: float
    f1: dict[str, float]
    ap: dict[str, float]
    steps: dict[str, StepScore]
    confusions: list[Confusion]
    suspect_labels: list[SuspectLabel] = []
    """The likeliest errors first."""


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The time that each row of `a` shares with each row of `b`."""
    return np.maximum(np.minimum(a[:, None, 1], b[None, :, 1]) - np.maximum(a[:, None, 0], b[None, :, 0]), 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union in time, of each row of `a` with each row of `b`.

    >>> iou(np.array([[0, 4]]), np.array([[2, 6], [8, 9]])).round(2).tolist()
    [[0.33, 0.0]]
    """
    shared = overlap(a, b)
    return shared / np.maximum((a[:, 1] - a[:, 0])[:, None] + b[:, 1] - b[:, 0] - shared, 1e-9)


def hits(pair: Pair, threshold: float) -> np.ndarray:
    """Which found steps match a label of their class. Each label goes to the most confident one."""
    fit = iou(pair.found, pair.truth) * (pair.found[:, None, 2] == pair.truth[None, :, 2])
    matched = np.zeros(len(pair.found), bool)
    for row in np.argsort(-pair.found[:, 3], kind="stable"):
        if fit[row].max(initial=0) >= threshold - 1e-9:
            matched[row] = True
            fit[:, fit[row].argmax()] = 0
    return matched


def average_precision(confidence: np.ndarray, matched: np.ndarray, labelled: int) -> float:
    """The area under the interpolated precision-recall curve.

    >>> average_precision(np.array([0.9, 0.8, 0.7]), np.array([True, False, True]), labelled=2)
    83.33
    """
    matched = matched[np.argsort(-confidence, kind="stable")]
    precision = matched.cumsum() / np.arange(1, len(matched) + 1)
    return _percent(np.maximum.accumulate(precision[::-1])[::-1][matched].sum(), labelled)


def _percent(part: float, whole: float) -> float:
    return round(float(100 * part / whole), 2) if whole else 0.0


def _shared_time(pair: Pair, classes: int) -> np.ndarray:
    """Time by labelled and found class, up to the end of the last step."""
    edges = np.unique(np.concatenate([[0], pair.truth[:, :2].ravel(), pair.found[:, :2].ravel()]))
    truth, found = np.full((2, len(edges) - 1), IDLE)
    for painted, rows in ((truth, pair.truth), (found, pair.found)):
        for (first, last), step in zip(np.searchsorted(edges, rows[:, :2]), rows[:, 2], strict=True):
            painted[first:last] = step
    time, kept = np.zeros((classes, classes)), truth != IGNORED
    np.add.at(time, (truth[kept], found[kept]), np.diff(edges)[kept])
    return time


def _without_ignored(pair: Pair) -> Pair:
    ignored = pair.truth[:, 2] == IGNORED
    inside = overlap(pair.found, pair.truth[ignored]).sum(axis=1)
    return Pair(pair.truth[~ignored], pair.found[inside <= (pair.found[:, 1] - pair.found[:, 0]) / 2])


def score(pairs: Sequence[Pair], steps: Sequence[str]) -> Scores:
    """Score at least one video. Class k is `steps[k - 1]`."""
    times = np.array([_shared_time(pair, len(steps) + 1) for pair in pairs])
    pairs = [_without_ignored(pair) for pair in pairs]
    truth = np.concatenate([pair.truth[:, 2] for pair in pairs])
    found = np.concatenate([pair.found for pair in pairs])
    matched = {t: np.concatenate([hits(pair, t) for pair in pairs]) for t in (0.1, 0.25, 0.3, 0.5, 0.7)}
    labelled = {k: int((truth == k).sum()) for k in range(1, len(steps) + 1)}
    rows = {k: found[:, 2] == k for k in labelled}

    def mean(values: list[float]) -> float:
        return round(float(np.mean(values)), 2) if values else 0.0

    def edit(pair: Pair) -> float:
        traces = (part[:, 2].astype(int).tolist() for part in (pair.truth, pair.found))
        return 100 * Levenshtein.normalized_similarity(*traces)

    total = times.sum(axis=0)
    confusions = [
        Confusion(
            step=steps[k - 1], taken_for=steps[other - 1], share=_percent(total[k, other], total[k].sum())
        )
        for k in labelled
        for other in labelled
        if other != k and total[k, other] > 0.1 * total[k].sum()
    ]
    return Scores(
        videos=len(pairs),
        accuracy=mean([_percent(t[1:, 1:].trace(), t[1:].sum()) for t in times if t[1:].any()]),
        accuracy_with_idle=mean([_percent(t.trace(), t.sum()) for t in times if t.any()]),
        edit=mean([edit(pair) for pair in pairs]),
        f1={
            f"{t * 100:.0f}": _percent(2 * matched[t].sum(), len(truth) + len(found))
            for t in (0.1, 0.25, 0.5)
        },
        ap={
            str(t): mean(
                [
                    average_precision(found[rows[k], 3], matched[t][rows[k]], n)
                    for k, n in labelled.items()
                    if n
                ]
            )
            for t in (0.3, 0.5, 0.7)
        },
        steps={
            steps[k - 1]: StepScore(
                labelled=n,
                recognised=int(rows[k].sum()),
                precision=_percent(matched[0.5][rows[k]].sum(), rows[k].sum()),
                recall=_percent(matched[0.5][rows[k]].sum(), n),
            )
            for k, n in labelled.items()
        },
        confusions=sorted(confusions, key=lambda confusion: -confusion.share),
    )
