"""Names go with the clips: this removes them from reports and runs that are past `report.keep_days`."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from stepmine.privacy.erasure import Erasure
from stepmine.privacy.report_files import Edits
from stepmine.privacy.stored import StoredFolder, folders_among
from stepmine.settings import Settings
from stepmine.storage.places import Location, StoredFile, locate
from stepmine.storage.retention import CLIPS, Place, is_past, remove_old_clips

logger = logging.getLogger(__name__)

REMOVED = ".names-removed"
"""An empty file that spares the next night from reading a report's files again."""


@dataclass
class NameRemover:
    """Removes all names from what it is given, and keeps count."""

    changed: set[Location] = field(default_factory=set)
    damaged: set[Location] = field(default_factory=set)

    def clear(self, folder: StoredFolder, settings: Settings) -> None:
        self.write(folder.report_edits(Erasure(settings, all_names=True)) | folder.run_edits())

    def write(self, edits: Edits) -> None:
        for file, content in edits.items():
            if content is not None:
                file.write_bytes(content)
                self.changed.add(file)
            elif file not in self.damaged:
                logger.warning("%s: it is damaged, and may still hold names. Delete it.", file)
                self.damaged.add(file)


def is_marked(marker: StoredFile | None, files: Iterable[StoredFile]) -> bool:
    """Whether none of these files was written since the names were removed."""
    return marker is not None and all(file.modified_s <= marker.modified_s for file in files)


def remove_expired(place: Place, settings: Settings) -> None:
    """Remove the clips and the names of the report in a folder, if it is past `report.keep_days`."""
    days = settings.report.keep_days
    remove_old_clips(locate(place) / CLIPS, days)
    for folder in folders_among(locate(place).files() if days else ()):
        is_due = folder.is_report and is_past(folder.made_s, days)
        if is_due and not is_marked(folder.files.get(REMOVED), folder.files.values()):
            NameRemover().clear(folder, settings)
            (folder.place / REMOVED).write_bytes(b"")
