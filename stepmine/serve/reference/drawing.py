"""Draws a reference, and holds it against the station's labels and model."""

import base64
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pydantic import BaseModel

from stepmine.nightly.deployment import Deployment
from stepmine.serve.labelling.reading import read_label_file
from stepmine_conformance.reference.read import read_model
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import near_name
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import IGNORE
from stepmine_eventlog.write import write_table
from stepmine_ml.model import Model
from stepmine_ml.renaming import renamed_model


class NameQuestion(BaseModel):
    """A step of the reference that the model does not know, and the model's steps that it may stand for."""

    new: str
    candidates: list[str]


class Drawing(BaseModel):
    picture: str | None = None
    """A `data:` address."""
    lines: list[str] = []
    questions: list[NameQuestion] = []
    fault: str | None = None


def draw(project: Deployment, reference: Path) -> Drawing:
    from stepmine.api.references import draw_reference

    drawn = Drawing()
    with TemporaryDirectory(prefix="stepmine-") as name:
        picture, runs = Path(name, "picture.svg"), whole_runs(project, Path(name))
        try:
            lines = draw_reference(reference, picture, runs, ReadSettings(), project.settings.check.renames)
            next(lines)  # where the picture is
            drawn.picture = f"data:image/svg+xml;base64,{base64.b64encode(picture.read_bytes()).decode()}"
            drawn.lines = list(lines)
            drawn.questions = _questions(project, reference)
        except InputError as error:
            drawn.fault = str(error).replace(str(reference), reference.name)
    return drawn


def _questions(project: Deployment, reference: Path) -> list[NameQuestion]:
    from stepmine.checking.assessors.names import unmatched_names
    from stepmine.checking.references import References

    renames = project.settings.check.renames
    with suppress(InputError):  # there is no model yet
        steps = renamed_model(Model.open(project.model), renames).card.steps
        every = References.read(reference, project.variants(), renames).any
        unknown, spare = unmatched_names(read_model(reference, renames), every, steps)
        return [
            NameQuestion(new=new, candidates=sorted(spare, key=lambda old: old != nearest))
            for new in (unknown if spare else ())
            for nearest in [near_name(new, spare)]
        ]
    return []


def whole_runs(project: Deployment, folder: Path) -> list[Path]:
    """A file of the recordings that are labelled throughout. Part of a run would pass for a shortcut."""
    file, rows = read_label_file(project), []
    for name in file.rows:
        labels = file.labels(name)
        if labels and not labels.unlabelled and all(span.activity != IGNORE for span in labels.spans):
            rows += [(name, span.activity) for span in labels.spans]
    write_table(pd.DataFrame(rows, columns=["case_id", "activity"]), folder / "runs.csv")
    return [folder / "runs.csv"] if rows else []
