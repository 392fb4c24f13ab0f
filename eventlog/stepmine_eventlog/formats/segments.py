"""What the files of all labelling tools come down to."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed, step_key
from stepmine_eventlog.settings import ReadSettings

STEPS_TIER = "steps"
_STEP_TIERS = {STEPS_TIER, "step", "activity", "activities", "action", "actions"}


class Segment(NamedTuple):
    """A labelled stretch of a video."""

    tier: str
    video: str
    activity: str
    start: float
    end: float
    person: str = ""
    station: str = ""


class Track(NamedTuple):
    """The steps of one video, or of one station in it, to be written out."""

    case_id: str
    video: str
    station: str
    segments: list[Segment]


def segment_rows(
    segments: Sequence[Segment], path: Path, settings: ReadSettings, unit: str = "s"
) -> pd.DataFrame:
    """The segments of the tiers that hold steps, as a table of text. `row` counts through the whole file."""
    named = [(row, segment) for row, segment in enumerate(segments, start=1) if segment.activity.strip()]
    tiers = _step_tiers((segment.tier for _, segment in named), path, settings)
    rows = [
        (row, one.video, one.activity, repr(one.start), repr(one.end), one.person, one.station)
        for row, one in named
        if one.tier in tiers
    ]
    columns = ["row", "video", "activity", f"start_{unit}", f"end_{unit}", "person", "station"]
    return pd.DataFrame(rows, columns=columns, dtype=object).astype({"row": "int64"})


def _step_tiers(used: Iterable[str], path: Path, settings: ReadSettings) -> set[str]:
    tiers = list(dict.fromkeys(used))
    wanted = {step_key(tier) for tier in settings.tiers} or _STEP_TIERS
    chosen = {tier for tier in tiers if step_key(tier) in wanted}
    if chosen or not tiers:
        return chosen
    if len(tiers) == 1 and not settings.tiers:
        return set(tiers)
    cause = f"no labels on {listed(settings.tiers)}" if settings.tiers else "labels on several tiers"
    raise InputError(
        f"{path}: it has {cause}, so it is not clear which are the steps. "
        f"Set read.tiers to those of {listed(tiers, most=30)} that hold them."
    )


def video_of(address: str) -> str:
    """The file that a tool's address for a video stands for.

    >>> video_of("file:///D:/Line%201/a.mp4"), video_of("https://example.org/b.mp4?token=1")
    ('D:/Line 1/a.mp4', 'b.mp4')
    """
    if not re.match(r"(file|https?):", address, re.IGNORECASE):
        return address
    # ELAN writes # and ? into file addresses as they are.
    path = address[5:] if address.lower().startswith("file:") else urlsplit(address).path.lstrip("/")
    return re.sub(r"^/+(?=[A-Za-z]:)|^/+(?=/)", "", unquote(path))
