"""The page on which the reference is drafted, edited and drawn."""

import base64
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse
from filelock import FileLock
from pydantic import BaseModel

from stepmine.nightly.deployment import Deployment
from stepmine.project.pipeline import TEMPLATES
from stepmine.serve.labelling.reading import read_label_file
from stepmine.serve.pages import page
from stepmine.serve.rewriting import rewrite
from stepmine.serve.visit import Station
from stepmine.serve.work import work_of
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import IGNORE
from stepmine_eventlog.write import write_table

_LEAVE_OUT = 0.2
"""As `stepmine draft` does: what no more than this share of runs did is taken for a mistake."""

router = APIRouter()


class Drawing(BaseModel):
    picture: str | None = None
    """A `data:` address."""
    lines: list[str] = []
    fault: str | None = None


class Text(BaseModel):
    text: str


class Change(Text):
    before: str
    """The text that the page started from."""


def own_reference(project: Deployment) -> Path | None:
    """The reference's file, unless it is still the example that a new project starts with."""
    path = _path(project)
    is_own = path.is_file() and path.read_bytes() != (TEMPLATES / "reference.yaml").read_bytes()
    return path if is_own else None


@router.get("/reference")
def reference(request: Request, project: Station) -> HTMLResponse:
    path = _path(project)
    text = _text(project) if _is_yaml(path) else None
    return page(request, "reference.html", file=project.settings.airflow.reference, text=text)


@router.get("/api/reference/draft")
def draft(project: Station) -> Text:
    from stepmine.api.references import draft_from_labels

    with TemporaryDirectory(prefix="stepmine-") as folder:
        if not (runs := _whole_runs(project, Path(folder))):
            raise InputError("A draft needs videos that are labelled from start to end. Finish some first.")
        return Text(text=draft_from_labels(runs, None, _LEAVE_OUT, False, ReadSettings()))


@router.get("/api/reference/drawing")
def drawing(project: Station) -> Drawing:
    path = own_reference(project)
    return _draw(project, path.read_bytes()) if path else Drawing()


@router.post("/api/reference/drawing")
def trial(project: Station, given: Text) -> Drawing:
    return _draw(project, given.text.encode(errors="replace"))


@router.post("/api/reference")
def save(project: Station, change: Change) -> Drawing:
    """The nights read this file, so only a reference that can be used is saved."""
    path, content = _path(project), change.text.encode(errors="replace")
    if not _is_yaml(path):
        raise InputError(f"{path}: only a YAML reference is edited here. Use the tool that made it.")
    if (drawn := _draw(project, content)).fault:
        raise InputError(drawn.fault)
    with FileLock(work_of(project) / "reference.lock"):
        if _text(project) not in (change.before, change.text):
            raise HTTPException(
                409, "The reference has changed meanwhile. Copy your text, and reload the page."
            )
        rewrite(path, content)
    return drawn


def _path(project: Deployment) -> Path:
    return project.folder / project.settings.airflow.reference


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _text(project: Deployment) -> str:
    path = own_reference(project)
    return path.read_text(encoding="utf-8-sig", errors="replace") if path else ""


def _draw(project: Deployment, content: bytes) -> Drawing:
    from stepmine.api.references import draw_reference

    drawn = Drawing()
    with TemporaryDirectory(prefix="stepmine-") as name:
        folder = Path(name)
        (copy := folder / _path(project).name).write_bytes(content)
        picture = folder / "picture.svg"
        try:
            lines = draw_reference(copy, picture, _whole_runs(project, folder), ReadSettings())
            next(lines)  # where the picture is
            drawn.picture = f"data:image/svg+xml;base64,{base64.b64encode(picture.read_bytes()).decode()}"
            drawn.lines = list(lines)
        except InputError as error:
            drawn.fault = str(error).replace(str(copy), copy.name)
    return drawn


def _whole_runs(project: Deployment, folder: Path) -> list[Path]:
    """A file of the recordings that are labelled throughout. Part of a run would pass for a shortcut."""
    file, rows = read_label_file(project), []
    for name in file.rows:
        labels = file.labels(name)
        if labels and not labels.unlabelled and all(span.activity != IGNORE for span in labels.spans):
            rows += [(name, span.activity) for span in labels.spans]
    write_table(pd.DataFrame(rows, columns=["case_id", "activity"]), folder / "runs.csv")
    return [folder / "runs.csv"] if rows else []
