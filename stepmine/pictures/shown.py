"""Says which videos a folder's clips show, where no report does, so that `stepmine forget` finds them."""

from typing import Literal

from stepmine.recordings.recording import Recording
from stepmine_eventlog.files.records import Record

SHOWN = "pictures.json"


class ShownVideos(Record):
    remedy = "Delete it, and the folder `clips` beside it."

    format: Literal[1] = 1
    recordings: list[Recording] = []
    """Of one video each."""
    files: dict[str, list[str]] = {}
    """By its path in the folder, the hashes of the videos in each clip and still."""
