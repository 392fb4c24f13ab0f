"""Finds the labels that are likeliest to be wrong, by what a recogniser that never learnt them sees."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from stepmine_ml.engines.interface import Recognition
from stepmine_ml.engines.segments import IDLE, paint, runs

MOST_SUSPECTS = 50
_FLOOR = 0.02
_LEAST_NATS = 0.5


class SuspectLabel(BaseModel):
    """A stretch in which another step is seen than the labels name."""

    video: str
    station: str | None = None
    start_s: float
    end_s: float
    label: str
    """Empty where the stretch has none."""
    seen: str
    confidence: float
    """The mean probability of the step seen."""


def suspect_labels(
    videos: Mapping[tuple[str, str | None], tuple[np.ndarray, Recognition]], steps: Sequence[str], fps: float
) -> list[SuspectLabel]:
    """The likeliest first. `videos` has labels and what was found, by video and station.

    Frames speak against a label, and so does the order: a slip of the pen makes a sequence of steps that
    other videos do not have, whereas the recogniser's slips make one themselves.
    """
    follows = np.full((len(steps) + 1, len(steps) + 1), 0.3)
    for labels, _ in videos.values():
        trace = [IDLE, *labels[labels[:, 2] > IDLE, 2], IDLE]
        np.add.at(follows, (trace[:-1], trace[1:]), 1)
    usualness = np.log(follows / follows.sum(axis=1, keepdims=True))
    lengths = [end - start for labels, _ in videos.values() for start, end, step in labels if step > IDLE]
    typical = float(np.median(lengths or [1]))

    def order(classes: np.ndarray) -> float:
        trace = runs(np.concatenate([[IDLE], classes[classes > IDLE], [IDLE]]))[:, 2]
        return float(usualness[trace[:-1], trace[1:]].sum())

    ranked, names = [], ["", *steps]
    for (video, station), (labels, found) in videos.items():
        frames = len(found.probabilities)
        told, seen = paint(labels, frames), paint(found.steps[:, :3], frames)
        nats = np.log(found.probabilities.astype(np.float32) + _FLOOR)
        stretches = runs(told)
        for start, end, _ in runs(told * len(names) + seen):
            label, step = told[start], seen[start]
            if step in (IDLE, label) or not IDLE <= label < nats.shape[1]:
                continue
            near = slice(max(0, start - int(20 * typical)), end + int(20 * typical))
            mended = told[near].copy()
            # Nobody would leave a sliver of the old label beside the new one.
            low, high, _ = stretches[np.searchsorted(stretches[:, 1], start, "right")]
            low, high = (
                edge if abs(edge - own) < typical / 4 else own for edge, own in ((low, start), (high, end))
            )
            mended[low - near.start : high - near.start] = step
            against = (nats[start:end, step] - nats[start:end, label]).mean() * np.sqrt(
                (end - start) / typical
            )
            if against > _LEAST_NATS:
                suspect = SuspectLabel(
                    video=video,
                    station=station,
                    start_s=round(start / fps, 3),
                    end_s=round(end / fps, 3),
                    label=names[label],
                    seen=names[step],
                    confidence=round(float(found.probabilities[start:end, step].mean()), 3),
                )
                ranked.append((against + order(mended) - order(told[near]), suspect))
    return [suspect for _, suspect in sorted(ranked, key=lambda pair: -pair[0])[:MOST_SUSPECTS]]
