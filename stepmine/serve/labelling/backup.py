"""A copy of the labels that were made in the app.

A spreadsheet that was open meanwhile saves its older content over the label file. The copy lets the app
offer the lost labels back.
"""

import hashlib
from collections.abc import Mapping
from typing import Literal

from stepmine.nightly.deployment import Deployment
from stepmine.recordings.recording import Recording
from stepmine.serve.labelling.edits import Edit, Labels, LabelSpan, SpanKey, Stretch, without
from stepmine.serve.labelling.reading import LabelFile
from stepmine.serve.work import work_of
from stepmine.storage.places import Location, locate
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.files.records import Record


class LabelBackup(Record):
    """What the app's edits have added to one recording's labels, and have not taken away again."""

    remedy = "Delete it."

    format: Literal[1] = 1
    spans: list[LabelSpan] = []
    seen: tuple[Stretch, ...] = ()

    @classmethod
    def read(cls, project: Deployment, recording: Recording) -> "LabelBackup":
        return read_record(cls, _file_of(project, recording)) or cls()

    def with_names(self, names: Mapping[SpanKey, str]) -> "LabelBackup":
        spans = [
            span.model_copy(update={"activity": names.get(span.key, span.activity)}) for span in self.spans
        ]
        return self.model_copy(update={"spans": spans})

    def write(self, project: Deployment, recording: Recording) -> None:
        write_record(self, _file_of(project, recording))

    def after(self, edit: Edit) -> "LabelBackup":
        kept = [span for span in self.spans if not _overlaps_any(span, [*edit.remove, *edit.add])]
        added = [span.model_copy(update={"cells": {}}) for span in edit.add]
        return LabelBackup(spans=[*kept, *added], seen=without([*self.seen, *edit.seen], edit.unseen))

    def missing_from(self, labels: Labels | None) -> list[LabelSpan]:
        there = {span.key for span in labels.spans} if labels else set()
        return [span for span in self.spans if span.key not in there]

    def restoring(self, labels: Labels | None) -> Edit:
        """The edit that brings the missing spans back, in the place of any that lie there now."""
        lost = self.missing_from(labels)
        in_the_way = [span for span in (labels.spans if labels else ()) if _overlaps_any(span, lost)]
        return Edit(remove=in_the_way, add=lost, seen=self.seen)


def lost_labels(project: Deployment, file: LabelFile) -> dict[Recording, int]:
    """How many labels of each recording were made in the app, and are no longer in the file."""
    lost = {r: LabelBackup.read(project, r).missing_from(file.labels(r.name)) for r in file.recordings}
    return {recording: len(spans) for recording, spans in lost.items() if spans}


def _overlaps_any(span: LabelSpan, others: list[LabelSpan]) -> bool:
    return any(other.start_s < span.end_s and span.start_s < other.end_s for other in others)


def _file_of(project: Deployment, recording: Recording) -> Location:
    """Named by the video's path in the project, since its name changes when a namesake is added."""
    path = recording.video.address.removeprefix(str(project.locate(".")))
    name = hashlib.sha256(f"{path} {recording.station}".encode(errors="replace")).hexdigest()[:32]
    return locate(work_of(project) / "labelled" / f"{name}.json")
