"""The workers, and the picture of one in the kitchen."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from stepmine.demo import scenery
from stepmine.demo.acting import Posture
from stepmine.demo.pen import Pen

_ARM_BONE = 24


@dataclass(frozen=True)
class Worker:
    skin: int
    hair: int
    shirt: int
    trousers: int
    height: float
    pace: float
    long_hair: bool


WORKERS = (
    Worker(0xF0C5A0, 0x5A3820, 0x3C7FA6, 0x2E3848, 1.00, 1.00, False),
    Worker(0x8D5A3B, 0x1E1A18, 0xD98452, 0x3B3B44, 0.95, 1.10, True),
    Worker(0xE3B088, 0x24201E, 0x6B7280, 0x2B3F63, 1.05, 0.92, False),
    Worker(0xF5D2B8, 0xC9923E, 0xA8577E, 0x30303A, 0.96, 1.04, True),
    Worker(0x6B4229, 0x16120F, 0x3F9A94, 0x4A4238, 1.04, 0.96, False),
    Worker(0xD9A273, 0x8C8C8C, 0x39466E, 0x55565C, 0.98, 0.90, False),
    Worker(0xF0C5A0, 0x9A4322, 0x7C8B45, 0x2E3848, 1.01, 1.12, True),
    Worker(0xB97F55, 0x2A1D16, 0x6A76B0, 0x3B3B44, 1.02, 1.02, True),
)


def draw(worker: Worker, pose: Posture) -> np.ndarray:
    """One frame, as RGB."""
    pen = Pen(scenery.room().copy())
    on_table = {name for name, at in pose.lying.items() if at.imag > scenery.HEIGHT / 2}
    for name, at in pose.lying.items():
        if name not in on_table:
            scenery.thing(pen, name, at)
    scenery.cupboard_door(pen, pose.door)

    swing = math.sin(pose.feet.real / 11 + pose.feet.imag / 6) * pose.stride
    hips = pose.feet - 48j * worker.height + 2j * abs(swing) + 5j * pose.bend
    neck = hips - 42j * worker.height + (5 + 12j) * pose.bend
    _legs(pen, worker, pose.feet, hips, swing)
    cv2.copyTo(scenery.room(), scenery.table_mask(), pen.picture)
    _trunk(pen, worker, hips, neck)
    _head(pen, worker, neck + pose.bend * (1 + 3j) - 13j, gaze=(pose.left + pose.right).real / 8)

    for name, at in pose.lying.items():
        if name in on_table:
            scenery.thing(pen, name, at)
    for side, hand, offset in ((-1, "left", pose.left), (1, "right", pose.right)):
        carried = [name for name, holder in pose.held.items() if holder == hand]
        at = pose.feet + offset + (0 if carried else 4 * side * swing)
        for index, name in enumerate(carried):
            scenery.thing(pen, name, at + 9 * (index - (len(carried) - 1) / 2))
        _arm(pen, worker, neck + 13 * side + 5j, at, side)
    return pen.picture


def _legs(pen: Pen, worker: Worker, feet: complex, hips: complex, swing: float) -> None:
    pen.oval(0x9C9589, feet + 2j, 20 + 4j)
    for side in (-1, 1):
        foot = feet + side * (7 + 8 * swing) - 3j * max(side * swing, 0)
        pen.line(worker.trousers, 10, hips + 6 * side, foot - 6j)
        pen.oval(0x26221F, foot + side, 7 + 3j)


def _trunk(pen: Pen, worker: Worker, hips: complex, neck: complex) -> None:
    if worker.long_hair:
        pen.oval(worker.hair, neck - 9j, 13 + 15j)
    pen.polygon(worker.shirt, neck - 13 + 1j, neck + 13 + 1j, hips + 12, hips - 12)
    pen.polygon(0xF3EFE6, neck - 6 + 12j, neck + 6 + 12j, hips + 10 + 2j, hips - 10 + 2j)
    pen.line(0xF3EFE6, 1, neck - 6 + 12j, neck - 4, neck + 4, neck + 6 + 12j)
    pen.line(worker.skin, 6, neck + 1j, neck - 5j)


def _head(pen: Pen, worker: Worker, centre: complex, gaze: float) -> None:
    pen.oval(worker.hair, centre - 2j, 11 + 11j)
    pen.oval(worker.skin, centre + 1j, 9 + 10j)
    pen.oval(worker.hair, centre - 4j, 10 + 7j, (180, 360))
    nose = centre + max(min(gaze, 3), -3)
    for side in (-1, 1):
        pen.oval(0x201A17, nose + 3.5 * side + 1j, 0.7 + 0.9j)
    pen.line(0x8A3F35, 1, nose - 2 + 6j, nose + 2 + 6j)


def _arm(pen: Pen, worker: Worker, shoulder: complex, hand: complex, side: int) -> None:
    half = (hand - shoulder) / 2
    slack = math.sqrt(max(_ARM_BONE**2 - abs(half) ** 2, 0))
    # An elbow mostly points away from the camera, so only part of its bend shows.
    elbow = shoulder + half + slack * (0.25 * side + 0.55j)
    pen.line(worker.shirt, 6, shoulder, elbow, elbow + (hand - elbow) * 0.8)
    pen.oval(worker.skin, hand, 3.5 + 3.5j)
