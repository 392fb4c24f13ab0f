"""The part of a model that a run keeps: its card and calibration, without what would tell of a person."""

import hashlib
import json
from collections.abc import Container

import safetensors.numpy

from stepmine_ml.model import CALIBRATION

_THUMBNAILS_PER_VIDEO = 6
"""How many a stored model has of each training video, in the order of its card."""


def without_people(card: bytes) -> bytes:
    """A card in which a number stands for each person. A check needs only to tell them apart."""
    content = json.loads(card)
    videos = [video for video in (*content["videos"], *content.get("unlabelled", ())) if video["person"]]
    people = sorted({video["person"] for video in videos})
    numbers = {person: f"person {number:04}" for number, person in enumerate(people, start=1)}
    if all(person == number for person, number in numbers.items()):
        return card
    for video in videos:
        video["person"] = numbers[video["person"]]
    return json.dumps(content, indent=2).encode()


def without_thumbnails(card: bytes, calibration: bytes, forgotten: Container[str]) -> tuple[bytes, bytes]:
    """The same card and calibration, in which the thumbnails of forgotten training videos are black."""
    content = json.loads(card)
    is_forgotten = [video["sha256"] in forgotten for video in content.get("viewed") or content["videos"]]
    if not any(is_forgotten):
        return card, calibration
    arrays = safetensors.numpy.load(calibration)
    scene = arrays.pop("scene", None)
    # A very short video has fewer, and then it is not known whose each is.
    if (
        scene is not None
        and len(scene) == _THUMBNAILS_PER_VIDEO * len(is_forgotten)
        and not all(is_forgotten)
    ):
        arrays["scene"] = scene = scene.copy()
        scene.reshape(len(is_forgotten), -1)[is_forgotten] = 0
    calibration = safetensors.numpy.save(arrays)
    if content["files"][CALIBRATION] == (sha256 := hashlib.sha256(calibration).hexdigest()):
        return card, calibration
    content["files"][CALIBRATION] = sha256
    return json.dumps(content, indent=2).encode(), calibration
