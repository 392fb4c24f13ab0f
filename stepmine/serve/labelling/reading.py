"""Reads the project's label file as training does, and remembers where each label stands in it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.nightly.deployment import Deployment
from stepmine.recordings.matching import Matcher, at_station
from stepmine.recordings.recording import Recording, recordings_of
from stepmine.recordings.videos import Video, is_video, name_videos
from stepmine.serve.labelling.edits import Labels, LabelSpan, without
from stepmine.serve.labelling.typed import TypedTable
from stepmine.training.labelling import load_labels
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import Renames
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import IGNORE

VIDEOS, LABELS = "data/train", "data/labels.csv"
UNLABELLED = "unlabelled"
"""The column that tells an `ignore` row over time which nobody has looked at from one that is meant."""
_HEADER = "video,activity,start_s,end_s,person\n"


@dataclass(frozen=True)
class LabelRow:
    number: int
    span: LabelSpan
    is_unlabelled: bool
    person: str


@dataclass(frozen=True)
class LabelFile:
    table: TypedTable
    recordings: tuple[Recording, ...]
    rows: dict[str, list[LabelRow]]
    """By recording, for those that have any."""
    strays: dict[str, list[LabelRow]]
    """By the video's name as typed, the rows that fit no recording, or several."""

    def labels(self, name: str) -> Labels | None:
        """None for a recording that nobody has begun."""
        if not (rows := self.rows.get(name)):
            return None
        # A row of no length only says that a video without any step was looked at.
        marked = [r.span for r in rows if not r.is_unlabelled and r.span.key[1:] != (r.span.start_s, IGNORE)]
        unlabelled = [(r.span.start_s, r.span.end_s) for r in rows if r.is_unlabelled]
        return Labels(
            spans=tuple(sorted(marked, key=lambda span: span.key)),
            unlabelled=without(unlabelled, [(span.start_s, span.end_s) for span in marked]),
            person=rows[0].person,
        )

    def steps(self) -> list[str]:
        """Each labelled step's name, as often as it is labelled, in the file's order."""
        rows = sorted((row for rows in self.rows.values() for row in rows), key=lambda row: row.number)
        return [row.span.activity for row in rows if row.span.activity != IGNORE]


class _Lenient(Matcher):
    """A name that fits several videos costs only its own rows."""

    def find(self, typed: str, sha256: str = "") -> Video | None:
        found = self.fitting(typed, sha256)
        return found[0] if len(found) == 1 else None


def recordings_to_label(project: Deployment) -> tuple[Recording, ...]:
    addresses = [str(file.location) for file in project.locate(VIDEOS).files() if is_video(file.relative)]
    return tuple(recordings_of(name_videos(addresses), project.settings.camera))


def read_label_file(project: Deployment) -> LabelFile:
    path, settings = project.folder / LABELS, project.settings.read
    content = path.read_bytes() if path.exists() else b""
    return parse(content or _HEADER.encode(settings.encoding), project, recordings_to_label(project))


def parse(content: bytes, project: Deployment, recordings: tuple[Recording, ...]) -> LabelFile:
    """What the label file would say with this content."""
    renamed = tuple(project.settings.check.renamed_steps.items())
    return _parse(
        content, project.folder / LABELS, recordings, project.settings.read.model_dump_json(), renamed
    )


@lru_cache(4)
def _parse(
    content: bytes,
    path: Path,
    recordings: tuple[Recording, ...],
    read: str,
    renamed: tuple[tuple[str, str], ...],
) -> LabelFile:
    settings, renames = ReadSettings.model_validate_json(read), Renames(dict(renamed))
    with TemporaryDirectory(prefix="stepmine-") as folder:
        (copy := Path(folder, path.name)).write_bytes(content)
        try:
            table = TypedTable(copy, settings)
            found = load_labels(
                [copy], _Lenient(recording.video for recording in recordings), settings, quiet=True
            )
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(path))) from None
    of_video = defaultdict(list)
    for recording in recordings:
        of_video[recording.video.address].append(recording)
    own = {table.column(*roles) for roles in (("video", "case_id"), ("activity",), ("station",))}
    own |= {table.column(edge + unit) for edge in ("start", "end") for unit in ("_s", "", "_ms", "_frame")}
    rows, strays = defaultdict[str, list[LabelRow]](list), defaultdict[str, list[LabelRow]](list)
    other_columns = [(at, name) for at, name in enumerate(table.header) if at not in own]
    homes: dict[tuple[str, str], list[LabelRow]] = {}
    for label in found.astype(object).itertuples():
        cells = table.cells(label.row) if other_columns else {}
        others = {name: cells[at] for at, name in other_columns if at in cells}
        is_unlabelled = bool(others.pop(UNLABELLED, "")) and label.activity == IGNORE
        span = LabelSpan(
            activity=renames(label.activity), start_s=label.start_s, end_s=label.end_s, cells=others
        )
        if (place := (label.video, label.station)) not in homes:
            fitting = at_station(of_video.get(label.address, []), label.station)
            homes[place] = rows[fitting[0].name] if len(fitting) == 1 else strays[label.video]
        homes[place].append(LabelRow(label.row, span, is_unlabelled, label.person))
    return LabelFile(table, recordings, dict(rows), dict(strays))
