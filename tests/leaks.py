"""For hunting leaks: what is private is painted in a colour that nothing else has."""

import cv2
import numpy as np

from benchmarks.disturbances import moved
from stepmine_ml.camera.pose import Pose

TELL_TALE = (255, 0, 255)


def painted(pictures, region):
    pictures = np.array(pictures)
    height, width = pictures.shape[1:3]
    down, across = (
        slice(round(low * side), round(high * side))
        for low, high, side in ((region.top, region.bottom, height), (region.left, region.right, width))
    )
    pictures[:, down, across] = TELL_TALE
    return pictures


def leaks(picture):
    """Whether the colour shows, in RGB or in BGR."""
    red, green, blue = np.moveaxis(np.asarray(picture, int), -1, 0)
    return bool((np.minimum(red, blue) - green > 130).any())


def is_withheld(picture):
    return np.median(picture) < 10


def filmed(pictures, poses):
    """As a camera in these poses shows them. No second copy of what is private comes into view."""
    shown = []
    for picture, pose in zip(pictures, poses, strict=True):
        plain = np.where((picture == TELL_TALE).all(axis=2, keepdims=True), 128, picture).astype(np.uint8)
        inside = moved(np.full_like(picture, 255), pose, cv2.BORDER_CONSTANT) == 255
        shown.append(np.where(inside, moved(picture, pose), moved(plain, pose)))
    return shown


def wandering(random, count, reach=1.0):
    """Poses of a camera that jumps, pans, shakes and comes back, by up to `reach` times a tenth."""

    def anywhere(chance):
        move = random.uniform(-1, 1, 4) * (0.12, 0.12, 8, 0.16) * (random.random(4) < 0.6)
        return move * reach * (random.random() < chance)

    moves, last = [], anywhere(0.5)
    while len(moves) < count:
        length, goal = random.integers(1, 15), anywhere(0.7)
        ways = [goal] * length, np.linspace(last, goal, length), goal + random.normal(0, 0.004, (length, 4))
        moves, last = [*moves, *ways[random.integers(3)]], goal
    return [Pose(right, down, turn, 1 + zoom) for right, down, turn, zoom in moves[:count]]
