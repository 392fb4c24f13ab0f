"""Corrections files: labels that replace all steps of the videos that they name, with decisions."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from stepmine.recordings.matching import Matcher, at_station
from stepmine.recordings.recording import Recording
from stepmine.recordings.videos import Video
from stepmine.reviews.entries import Entry, FindingKey
from stepmine.storage.places import Local, Location
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_eventlog.labels import SLACK_S, labels_by_video
from stepmine_eventlog.names import listed
from stepmine_eventlog.read import ENDINGS, ending_of
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import IGNORE
from stepmine_eventlog.tables.row_locations import place_of, refuse_row

UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
"""A corrections file has no time, and comes before every entry."""


class Decision(FindingKey, frozen=True):
    """One item of the column `decisions`."""

    decision: Literal["confirmed", "dismissed"]

    def as_entry(self, video: str, sha256: str, by: str) -> Entry:
        """Its id is the same at each reading, so that it can be taken back."""
        return Entry(
            id=hashlib.sha256(f"{by} {video} {self.model_dump_json()}".encode()).hexdigest()[:32],
            at=UNDATED,
            by=by,
            kind="confirm" if self.decision == "confirmed" else "dismiss",
            video=video,
            sha256=sha256,
            start_s=self.at_s,
            end_s=self.at_s,
            finding=FindingKey(kind=self.kind, activity=self.activity, at_s=self.at_s),
        )


@dataclass(frozen=True)
class Correction:
    """What one file says of one video at one station."""

    source: Location
    rows: pd.DataFrame
    decisions: list[Decision]

    def __getitem__(self, column: str) -> str:
        return self.rows[column].iloc[0] if column in self.rows else ""

    @property
    def is_watched(self) -> bool:
        """Whether every step was looked at. If not, only the edits and decisions are certain."""
        return "reviewed" not in self.rows or not (self.rows["reviewed"] == "no").any()

    def fitted(self, recording: Recording) -> "Correction":
        """The same with its times trimmed to the recording. A step that lies outside it is refused."""
        rows, duration_s = self.rows, recording.duration_s
        if duration_s is None:
            return self
        refuse_row(
            rows,
            (rows["activity"] != IGNORE) & ((rows["start_s"] < 0) | (rows["end_s"] > duration_s + SLACK_S)),
            '"{activity}" runs from {start_s} s to {end_s} s, outside its video of '
            f"{duration_s:.2f} s. Correct the time.",
        )
        times = {edge: rows[edge].clip(upper=duration_s) for edge in ("start_s", "end_s")}
        return replace(self, rows=rows.assign(**times))


def read_corrections(
    place: Location, files: Sequence[Location], settings: ReadSettings, timed: bool = True
) -> Iterator[Correction | StepmineError]:
    """What the files of a place say, video by video; or why that cannot be read. Notes are passed over."""
    for file in files:
        if file != place and ending_of(Path(file.name)) not in set(ENDINGS) - {".txt"}:
            continue
        try:
            with file.reading() as path:
                tables = labels_by_video(path, settings, timed=timed)
        except (StepmineError, OSError) as error:
            yield InputError(str(error) if isinstance(file, Local) else f"{file}: {error}")
            continue
        for table in tables:
            if isinstance(table, InputError):
                yield table
                continue
            for _, rows in table.groupby(
                [c for c in ("video", "station", "case_id") if c in table], sort=False
            ):
                try:
                    yield Correction(file, rows, _decisions(rows, file))
                except InputError as error:
                    yield error


def _decisions(rows: pd.DataFrame, file: Location) -> list[Decision]:
    decisions = []
    for row, text in zip(rows["row"], rows.get("decisions", ()), strict=False):
        try:
            decisions += _DECISIONS.validate_json(text or "[]")
        except ValidationError as error:
            raise InputError(
                f"{place_of(str(file))} {row}: the decisions cannot be read ({error.errors()[0]['msg']}). "
                "Correct or empty the cell."
            ) from None
    return decisions


_DECISIONS = TypeAdapter(list[Decision])


class Finder:
    """Tells which recording a correction is about."""

    def __init__(self, recordings: Sequence[Recording], paths_move: bool) -> None:
        self._matcher = Matcher((recording.video for recording in recordings), paths_move)
        self._named = {recording.name: recording for recording in recordings}
        self._of_video: dict[Video, list[Recording]] = defaultdict(list)
        for recording in recordings:
            self._of_video[recording.video].append(recording)

    def find(self, said: Correction) -> Recording | None:
        content, case = said["sha256"], self._named.get(said["video"])
        if case and (not content or case.video.sha256 in (None, content)):
            return case
        videos = self._matcher.fitting(said["video"], content)
        found = at_station([r for video in videos for r in self._of_video[video]], said["station"])
        found = [r for r in found if r.name == said["case_id"]] or found
        if len(found) > 1:
            raise InputError(
                f'{place_of(said["source"])} {said["row"]}: "{said["video"]}" could be any of the cases '
                f"{listed(r.name for r in found)}. Add a case_id column."
            )
        return found[0] if found else None
