"""The moments that a time study shows, and its folder on disk, in which they are clips."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from stepmine.findings.stretches import Stretch
from stepmine.pictures.gate import Gate
from stepmine.pictures.shown import SHOWN, ShownVideos
from stepmine.pictures.withheld import WithheldError
from stepmine.recordings.recording import Part, Recording
from stepmine.report.clips.cutting import Clip
from stepmine.report.clips.selection import parts_between, remove_other_clips, write_clips
from stepmine.storage.outputs import claim_folder
from stepmine.storage.places import locate
from stepmine.storage.records import write_record
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_files
from stepmine_eventlog.write import write_table

LONGEST_CLIP_S = 120
"""A longer stretch is played faster."""
_STILL_S = 0.2
_PAGES = ("report.html", "cycles.html", "study.html")


class Shot(NamedTuple):
    """A stretch of a recording, or one picture of it if it has no length."""

    recording: str
    start_s: float
    end_s: float
    station: str = ""
    night: str = ""

    @property
    def is_still(self) -> bool:
        return self.start_s == self.end_s

    @property
    def speed(self) -> int:
        return max(1, math.ceil((self.end_s - self.start_s) / LONGEST_CLIP_S))

    @property
    def stretch(self) -> Stretch:
        end_s = max(self.end_s, self.start_s + _STILL_S)
        return Stretch(self.start_s, end_s, (self.start_s + self.end_s) / 2, self.speed)


Filmed = Callable[[Shot], tuple[Recording, Gate] | None]
"""Gives a shot's recording and the gate for it, if its video may still be shown."""
Addresses = Callable[[Shot], str | None]
"""Gives the address of a shot's clip or still on a page."""


def clip_of(shot: Shot, recording: Recording, gate: Gate) -> Clip:
    """Raises `WithheldError` unless it may be shown."""
    stretch = shot.stretch
    parts = parts_between(recording, stretch.start_s, stretch.end_s)
    for part in parts:
        gate.admit(sha256=part.video.sha256)
    return Clip(recording.model_copy(update={"parts": parts}), stretch, gate, gate.private)


def write_folder(
    out: Path,
    name: str,
    page: Callable[[Addresses], str],
    tables: Mapping[str, pd.DataFrame],
    shots: Iterable[Shot],
    filmed: Filmed,
) -> Path:
    """Write a page of this name with its tables and clips, and give its path. Earlier clips are removed."""
    files = [*(f"{table}.csv" for table in tables), name]
    claim_folder(out, files, "a time study", is_ours=(out / SHOWN).is_file())
    # The folder `clips` would be shared with those.
    if others := [one for one in _PAGES if one != name and (out / one).exists()]:
        raise InputError(
            f"{out}: it holds {others[0]}, whose clips would be lost. Give --out another folder."
        )
    planned: dict[Shot, Clip | str] = {}
    for shot in shots:
        with suppress(WithheldError):
            if found := filmed(shot):
                planned[shot] = clip_of(shot, *found)
    clips = {shot: clip for shot, clip in write_clips(planned, out).items() if isinstance(clip, Clip)}
    shown = ShownVideos(
        recordings=[_alone(clip.recording, part) for clip in clips.values() for part in clip.parts],
        files={
            file: [part.video.sha256 or "" for part in clip.parts]
            for clip in clips.values()
            for file in (clip.address, clip.still)
        },
    )
    write_record(shown, locate(out / SHOWN))
    addresses = {shot: clip.still if shot.is_still else clip.address for shot, clip in clips.items()}
    with whole_files(out, files) as drafts:
        for table, rows in tables.items():
            write_table(rows, drafts[f"{table}.csv"])
        drafts[name].write_text(page(addresses.get), encoding="utf-8", errors="replace")
    remove_other_clips(out, clips)
    return out / name


def _alone(recording: Recording, part: Part) -> Recording:
    started_at = recording.started_at and recording.started_at + timedelta(seconds=part.offset_s)
    parts = (part.model_copy(update={"offset_s": 0.0}),)
    return recording.model_copy(update={"parts": parts, "started_at": started_at, "problems": ()})
