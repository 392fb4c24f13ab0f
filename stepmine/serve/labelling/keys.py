"""Which key starts which step. A step keeps its key, whatever happens to the other steps."""

from collections.abc import Sequence
from typing import Literal

from stepmine.nightly.deployment import Deployment
from stepmine.serve.labelling.reading import LabelFile
from stepmine.serve.reference.files import own_reference
from stepmine.serve.work import work_of
from stepmine.storage.places import Location, locate
from stepmine.storage.records import read_record, write_record
from stepmine_conformance.reference.read import read_model
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_eventlog.names import step_key


class StepKeys(Record):
    """The step of each key, in the keys' order. A key that is free has an empty name."""

    remedy = "Delete it."

    format: Literal[1] = 1
    steps: list[str] = []

    @classmethod
    def read(cls, project: Deployment) -> "StepKeys":
        return read_record(cls, _file_of(project)) or cls()

    def write(self, project: Deployment) -> None:
        write_record(self, _file_of(project))

    def given_to(self, names: Sequence[str]) -> "StepKeys":
        """The keys of these steps. A new step takes the first free key, so a renamed one gets its own back.

        >>> StepKeys(steps=["Fetch", "Fti", "Wipe", "Gone"]).given_to(["WIPE", "Fit", "Fetch"]).steps
        ['Fetch', 'Fit', 'WIPE', '']
        """
        waiting = {step_key(name): name for name in names}
        kept = [waiting.pop(step_key(step), "") for step in self.steps]
        new = iter(waiting.values())
        return StepKeys(steps=[*(step or next(new, "") for step in kept), *new])


def step_names(project: Deployment, file: LabelFile) -> list[str]:
    """The reference's filmed steps, then the others in the order in which they were first labelled."""
    renames = project.settings.check.renames
    try:
        net = (reference := own_reference(project)) and read_model(reference, renames)
    except InputError:  # the reference's own page says what is wrong
        net = None
    filmed = [step for step in (*net.steps, *net.allow_anywhere) if step not in net.not_filmed] if net else []
    names: dict[str, str] = {}
    for name in dict.fromkeys((*filmed, *file.steps())):
        names.setdefault(step_key(name), name)
    return list(names.values())


def remember_keys(project: Deployment, file: LabelFile) -> None:
    stored = StepKeys.read(project)
    if (keys := stored.given_to(step_names(project, file))) != stored:
        keys.write(project)


def _file_of(project: Deployment) -> Location:
    return locate(work_of(project) / "keys.json")
