"""A drawn station whose cases are hard to judge: brief steps, hidden hands and changing light."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pandas as pd
import yaml

from benchmarks.splicing import FPS, write_video
from stepmine.demo import figure
from stepmine.demo.acting import Performance
from stepmine.demo.cases import ENTER, LEAVE, OPEN
from stepmine.demo.filming import Take

TAKE_RAG, PUT_RAG, TAKE_CUP, PUT_CUP = "Take the rag", "Put the rag", "Take the cup", "Put the cup"
STEPS = (ENTER, TAKE_RAG, PUT_RAG, OPEN, TAKE_CUP, PUT_CUP, LEAVE)
FAULTS = (
    (ENTER, TAKE_RAG, PUT_RAG, TAKE_CUP, PUT_CUP, LEAVE),
    (ENTER, TAKE_RAG, OPEN, TAKE_CUP, PUT_CUP, LEAVE),
    (ENTER, TAKE_RAG, PUT_RAG, OPEN, TAKE_CUP, LEAVE),
    (ENTER, OPEN, TAKE_CUP, PUT_CUP, LEAVE),
    (ENTER, OPEN, TAKE_RAG, PUT_RAG, TAKE_CUP, PUT_CUP, LEAVE),
    (ENTER, TAKE_RAG, OPEN, PUT_RAG, TAKE_CUP, PUT_CUP, LEAVE),
    (ENTER, TAKE_RAG, PUT_RAG, OPEN, OPEN, TAKE_CUP, PUT_CUP, LEAVE),
)
WORKERS = 4
PACE = 1.3, 1.7
"""Times the demo's, so that a step takes about a second."""
HIDDEN_SHARE, HIDDEN_S = 0.15, (0.4, 1.6)
LIGHT_SHARE = 0.3

Change = Callable[[np.ndarray, float], np.ndarray]
"""Takes an RGB picture, and how far the change has come, from 0 to 1."""


@dataclass(frozen=True)
class Cycle:
    """One video to draw. All that happens in it follows from its name."""

    name: str
    steps: tuple[str, ...] = STEPS
    change: str | None = None
    amount: float = 0.0

    def take(self) -> Take:
        chance = Random(self.name)
        worker = figure.WORKERS[chance.randrange(WORKERS)]
        pace = worker.pace * chance.uniform(*PACE) * (1 + 0.5 * self.amount * (self.change == "haste"))
        performance = Performance(self.steps, pace, chance)
        return Take(worker, performance, chance, resets=False)

    @property
    def worker(self) -> int:
        return Random(self.name).randrange(WORKERS)

    @property
    def fault_s(self) -> float | None:
        """When it first departs from the procedure."""
        done = self.take().performance.steps if self.steps != STEPS else []
        return next(
            (start_s for (step, start_s, _), due in zip(done, STEPS, strict=False) if step != due), None
        )


def _dimmed(picture: np.ndarray, amount: float) -> np.ndarray:
    """A lamp loses half of its light."""
    return cv2.convertScaleAbs(picture, alpha=1 - amount / 2)


def _fogged(picture: np.ndarray, amount: float) -> np.ndarray:
    """A film of oil grows on the lens."""
    return cv2.addWeighted(picture, 1 - 0.8 * amount, cv2.blur(picture, (25, 25)), 0.8 * amount, 0)


CHANGES: dict[str, Change] = {"lamp": _dimmed, "lens": _fogged, "haste": lambda picture, _: picture}
"""What may slowly change at a station. Under `haste` the workers become half as fast again."""


def pictures(case: Cycle) -> Iterator[np.ndarray]:
    """The case as its camera sees it, in RGB."""
    take = case.take()
    chance, acted = take.chance, take.performance
    hidden_from_s = chance.uniform(0, acted.duration_s) if chance.random() < HIDDEN_SHARE else math.inf
    hidden_s = chance.uniform(*HIDDEN_S)
    light, warmth = chance.uniform(0.75, 1.05), chance.uniform(-0.05, 0.05)
    light_after = light * chance.uniform(0.6, 1.15) if chance.random() < LIGHT_SHARE else light
    light_from_s, light_s = chance.uniform(0, acted.duration_s), chance.choice([0.01, 1, 4])
    for time_s in np.arange(0, acted.duration_s, 1 / FPS):
        pose = acted.pose(time_s)
        # The cupboard starts shut in every case, so that nothing but the step itself shows its skip.
        picture = figure.draw(take.worker, pose if OPEN in case.steps else replace(pose, door=0))
        if 0 <= (passed := (time_s - hidden_from_s) / hidden_s) <= 1:
            _colleague(picture, pose.feet + pose.right + 30 * (passed - 0.5))
        gain = np.interp(time_s, [light_from_s, light_from_s + light_s], [light, light_after])
        picture = cv2.transform(picture, np.diag([1 + warmth, 1, 1 - warmth]) * gain)
        yield CHANGES[case.change](picture, case.amount) if case.change else picture


def _colleague(picture: np.ndarray, at: complex) -> None:
    """Someone steps between the camera and the worker's hands."""
    x, y = round(at.real), round(at.imag)
    cv2.ellipse(picture, (x, y + 45), (34, 80), 0, 0, 360, (70, 62, 88), cv2.FILLED)
    cv2.circle(picture, (x, y - 48), 17, (60, 42, 30), cv2.FILLED)


def film(cases: Sequence[Cycle], folder: Path) -> list[Path]:
    """Write each case as a video file. One that is there already is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{case.name}.mp4" for case in cases]
    for case, path in zip(cases, paths, strict=True):
        if not path.exists():
            write_video(path, [cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420) for rgb in pictures(case)], FPS)
    return paths


def labels(cases: Sequence[Cycle]) -> pd.DataFrame:
    rows = [
        (f"{case.name}.mp4", step, round(start_s, 1), round(end_s, 1), f"worker {case.worker}")
        for case in cases
        for step, start_s, end_s in case.take().performance.steps
    ]
    return pd.DataFrame(rows, columns=["video", "activity", "start_s", "end_s", "person"])


def write_reference(path: Path) -> Path:
    path.write_text(yaml.safe_dump({"name": "Rag and cup", "steps": list(STEPS)}))
    return path
