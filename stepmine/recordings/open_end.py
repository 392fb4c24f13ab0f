"""What one check leaves to the next. Parsing a DAG imports this, so it loads nothing heavy."""

from datetime import timedelta

from pydantic import BaseModel

from stepmine.recordings.problems import Problem
from stepmine.recordings.videos import Video

LONGEST_GAP = timedelta(hours=1)
"""Up to this long between two of a camera's files, one may be missing. Beyond it, the camera was off."""


class OpenEnd(BaseModel, frozen=True):
    """Where the next check goes on with a camera's timeline."""

    videos: tuple[Video, ...]
    """The files that it needs again, in order."""
    station: str | None
    from_s: float
    """In the first of them. All before this is judged."""
    cases_named: int
    """How many cases are named after the first of them already."""
    placed_s: float | None = None
    """The Unix time at which the first of them starts, which the files before it may have settled."""
    start_problem: Problem | None = None
    """Why the start of the case that is open may not have been seen."""
