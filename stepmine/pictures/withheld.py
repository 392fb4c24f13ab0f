"""Why a picture is withheld, in words, and the card that takes its place."""

import textwrap
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np

from stepmine_eventlog.errors import InputError

Reason = Literal["switched_off", "expired", "forgotten", "unplaced"]

SENTENCES: dict[Reason, str] = {
    "switched_off": "No picture is shown, as report.clips is false in params.yaml.",
    "expired": "The pictures are older than report.keep_days allows.",
    "forgotten": "The pictures were erased with `stepmine forget`.",
    "unplaced": "Withheld: the camera has moved too far or its view is blocked, so private regions and "
    "other stations cannot be masked for sure.",
}
_LINE_LENGTH, _GREY = 34, (150, 150, 150)


class WithheldError(InputError):
    """No picture may be given."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(SENTENCES[reason])
        self.reason: Reason = reason


@lru_cache(8)
def card(reason: Reason, height: int, width: int) -> np.ndarray:
    """A black picture that says why it shows nothing."""
    picture, lines = np.zeros((height, width, 3), np.uint8), textwrap.wrap(SENTENCES[reason], _LINE_LENGTH)
    scale = min(width, height * 4 / 3) / 800
    for number, line in enumerate(lines):
        place = round(width / 2 - 270 * scale), round(height / 2 + (number + 1 - len(lines) / 2) * 44 * scale)
        cv2.putText(picture, line, place, cv2.FONT_HERSHEY_SIMPLEX, scale, _GREY, 1, cv2.LINE_AA)
    return picture
