"""The steps that a model found in videos which are still to be labelled. They are never labels."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from stepmine.nightly.deployment import Deployment
from stepmine.recordings.recording import Recording
from stepmine.recordings.run import Run
from stepmine.serve.work import work_of
from stepmine.storage.places import Location, locate
from stepmine.storage.records import read_record, write_record
from stepmine.training.aligning import CycleLabeller
from stepmine_eventlog.files.records import DamagedRecordError, Record


class Suggested(BaseModel, frozen=True):
    activity: str
    start_s: float
    end_s: float
    confidence: float


class Found(BaseModel, frozen=True):
    """What is suggested for one recording."""

    stamp: tuple[int, float] | None
    """The video's size and age then."""
    duration_s: float
    is_unlike: bool
    steps: list[Suggested]


class Suggestions(Record):
    format: Literal[1] = 1
    learnt_from: int = 0
    """How many recordings had labels then."""
    recordings: dict[str, Found] = {}

    @classmethod
    def read(cls, project: Deployment) -> "Suggestions":
        try:
            stored = read_record(cls, file_of(project)) or cls()
        except DamagedRecordError:  # they are simply made again
            return cls()
        if renames := project.settings.check.renames:
            for found in stored.recordings.values():
                found.steps[:] = (s.model_copy(update={"activity": renames(s.activity)}) for s in found.steps)
        return stored

    def write(self, project: Deployment) -> None:
        write_record(self, file_of(project))

    def of(self, recording: Recording) -> Found | None:
        found = self.recordings.get(recording.name)
        return found if found and found.stamp == _stamp(recording) else None


def found_in(run: Run, labeller: CycleLabeller | None) -> Iterator[tuple[str, Found]]:
    """With a `labeller` the steps follow its reference, and otherwise they are the recogniser's own."""
    card = run.model.card
    for one in run.manifest.recordings:
        if one.duration_s and (found := run.recognition(one.name)):
            rows = labeller.steps(found) if labeller else found.steps[:, :3].astype(int).tolist()
            suggested = [
                Suggested(
                    activity=card.steps[step - 1],
                    start_s=round(first / card.fps, 3),
                    end_s=round(min(stop / card.fps, one.duration_s), 3),
                    confidence=round(float(found.probabilities[first:stop, step].mean(dtype=float)), 3),
                )
                for first, stop, step in rows
                if first / card.fps < one.duration_s
            ]
            yield (
                one.name,
                Found(stamp=_stamp(one), duration_s=one.duration_s, is_unlike=one.is_unlike, steps=suggested),
            )


def file_of(project: Deployment) -> Location:
    return locate(work_of(project) / "suggestions.json")


def _stamp(recording: Recording) -> tuple[int, float] | None:
    file = recording.video.location.stat()
    return (file.size, file.modified_s) if file else None
