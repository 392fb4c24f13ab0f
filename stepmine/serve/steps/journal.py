"""What each renaming changed, so that it can be undone."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from stepmine.nightly.deployment import Deployment
from stepmine.serve.labelling.reading import LABELS
from stepmine.serve.work import work_of
from stepmine.storage.places import Location, locate
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.files.records import Record

LabelPlace = tuple[str, float, float]
"""A label's recording, start and end."""


class Renaming(BaseModel, frozen=True):
    old: str
    new: str
    is_merge: bool
    """Whether another step had the new name already."""
    labels: list[LabelPlace]
    references: dict[str, tuple[str, str]]
    """By its path in the station's folder, the text of each file before and after."""
    renamed_before: dict[str, str]
    labels_changed_s: tuple[float, float]
    """When anything but names last changed in the label file, and when this renaming was done with it."""

    def __str__(self) -> str:
        return f'"{self.old}" was {"merged into" if self.is_merge else "renamed to"} "{self.new}".'


class Journal(Record):
    """The latest comes last."""

    remedy = "Delete it. The steps keep their names."

    format: Literal[1] = 1
    renamings: list[Renaming] = []

    @classmethod
    def read(cls, project: Deployment) -> Self:
        return read_record(cls, _file_of(project)) or cls()

    def write(self, project: Deployment) -> None:
        write_record(self, _file_of(project))

    def labelled_s(self, project: Deployment) -> float:
        """When anything but names last changed in the label file."""
        changed_s = touched_s(project)
        for renaming in reversed(self.renamings):
            if renaming.labels_changed_s[1] == changed_s:
                return renaming.labels_changed_s[0]
        return changed_s


def touched_s(project: Deployment) -> float:
    return path.stat().st_mtime if (path := project.folder / LABELS).exists() else 0.0


def was_only_renamed(project: Deployment, since: Path) -> bool:
    """Whether only names have changed in the labels since this file was written."""
    return Journal.read(project.original).labelled_s(project.original) <= since.stat().st_mtime


def _file_of(project: Deployment) -> Location:
    return locate(work_of(project) / "renamings.json")
