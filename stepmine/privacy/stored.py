"""Finds stepmine's reports and runs among a place's files, by the files that only they have."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass

import safetensors

from stepmine.privacy.erasure import Erasure
from stepmine.privacy.report_files import Edits, ReportFiles, holds_names
from stepmine.recordings.model_copy import without_people, without_thumbnails
from stepmine.recordings.run import FRAMES
from stepmine.storage.places import Location, StoredFile, locate
from stepmine.storage.retention import CLIPS
from stepmine_ml.model import CALIBRATION, CARD

GATHERED = "stages/log.json"
_OF_EVERY_REPORT = {"report.html", "summary.json", "cases.csv", "deviations.csv"}
_MADE_WITH_THE_REPORT = "discovered.pnml"


@dataclass(frozen=True)
class StoredFolder:
    """A folder with its files, and those of its `stages` and `clips`, by their paths below it."""

    place: Location
    files: dict[str, StoredFile]

    @property
    def is_report(self) -> bool:
        """Whether a check or a plant's report wrote it, or is writing it."""
        return GATHERED in self.files or self.files.keys() >= _OF_EVERY_REPORT

    @property
    def is_run(self) -> bool:
        return {FRAMES, CARD, CALIBRATION} <= self.files.keys()

    @property
    def made_s(self) -> float:
        """Of a report or a run. Reviews rewrite most files, so the oldest tells."""
        own = (
            f
            for name, f in self.files.items()
            if holds_names(name) or name in (_MADE_WITH_THE_REPORT, FRAMES)
        )
        return min(file.modified_s for file in own)

    def report_edits(self, erasure: Erasure, only: str | None = None) -> Edits:
        names = [name for name in self.files if only in (None, name)]
        return dict(ReportFiles(self.place, names).erased(erasure)) if self.is_report else {}

    def run_edits(self, forgotten: Container[str] = ()) -> Edits:
        """Its copy of the model loses the people's names, and the thumbnails of `forgotten` videos."""
        if not self.is_run:
            return {}
        files = self.place / CARD, self.place / CALIBRATION
        before = files[0].read_bytes(), files[1].read_bytes() if forgotten else b""
        try:
            card, calibration = without_thumbnails(*before, forgotten)
            after = without_people(card), calibration
        except (ValueError, LookupError, safetensors.SafetensorError):
            return {files[0]: None}
        return {file: new for file, old, new in zip(files, before, after, strict=True) if new != old}


def folders_among(files: Iterable[StoredFile]) -> list[StoredFolder]:
    folders: dict[str, dict[str, StoredFile]] = defaultdict(dict)
    for file in files:
        folder, _, name = str(file.location).replace("\\", "/").rpartition("/")
        folders[folder][name] = file
        above, _, own = folder.rpartition("/")
        if own in ("stages", CLIPS):
            folders[above][f"{own}/{name}"] = file
    return [StoredFolder(locate(folder), own) for folder, own in sorted(folders.items())]
