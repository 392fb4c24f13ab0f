"""The addresses of the reference's page."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse
from filelock import FileLock
from pydantic import BaseModel, Field

from stepmine.nightly.deployment import Deployment
from stepmine.serve.pages import page
from stepmine.serve.reference.drawing import Drawing, draw, whole_runs
from stepmine.serve.reference.files import as_file, is_yaml, own_reference, saved_text
from stepmine.serve.rewriting import rewrite
from stepmine.serve.visit import Original
from stepmine.serve.work import work_of
from stepmine_conformance.reference.outline import Outline, outline_of, rows_of_instruction, with_outline
from stepmine_conformance.reference.read import read_revisions
from stepmine_conformance.reference.texts import RevisionText, revisions_in, with_latest
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.limits import MAX_YAML_BYTES
from stepmine_eventlog.files.yaml_edits import with_value
from stepmine_eventlog.settings import ReadSettings

_LEAVE_OUT = 0.2
"""As `stepmine draft` does: what no more than this share of runs did is taken for a mistake."""
_Typed = Annotated[str, Field(max_length=MAX_YAML_BYTES)]

router = APIRouter()


class Text(BaseModel):
    """The latest revision, which is the one that the page edits."""

    text: _Typed


class Change(Text):
    before: str
    """The text that the page started from."""


class FormEdit(Text):
    outline: Outline | None = None
    instruction: _Typed = ""
    """Lines of a work instruction, to add as steps."""


class Edited(Drawing):
    """A text, as the form and the picture show it."""

    text: str
    outline: Outline | None
    saving: str = ""
    """What saving it would do to the revision that is saved now."""


@router.get("/reference")
def reference(request: Request, project: Original) -> HTMLResponse:
    latest, *earlier = revisions_in(saved_text(project)) if is_yaml(project.reference) else [None]
    file = project.settings.airflow.reference
    return page(request, "reference.html", file=file, text=latest and latest.text, earlier=earlier)


@router.get("/api/reference/draft")
def draft(project: Original) -> Text:
    from stepmine.api.references import draft_from_labels

    with TemporaryDirectory(prefix="stepmine-") as folder:
        if not (runs := whole_runs(project, Path(folder))):
            raise InputError("A draft needs videos that are labelled from start to end. Finish some first.")
        return Text(text=draft_from_labels(runs, None, _LEAVE_OUT, False, ReadSettings()))


@router.get("/api/reference/drawing")
def drawing(project: Original) -> Edited:
    text = revisions_in(saved_text(project))[0].text if is_yaml(project.reference) else ""
    drawn = draw(project, path) if (path := own_reference(project)) else Drawing()
    return Edited(**dict(drawn), text=text, outline=outline_of(text))


@router.post("/api/reference/drawing")
def trial(project: Original, given: FormEdit) -> Edited:
    text, outline = given.text, given.outline
    if outline is not None:
        rows = (*outline.rows, *rows_of_instruction(given.instruction))
        text = with_outline(text, outline.model_copy(update={"rows": rows}))
    return _shown(project, text)


@router.post("/api/reference/effect")
def effect(project: Original, given: Text) -> Any:
    """The last nights are judged as if the text had been in force, whatever its date."""
    from stepmine.serve.reference.effect import effect_of

    _usable(project, given.text)
    has_date = RevisionText.of(given.text).valid_from != RevisionText("").valid_from
    with as_file(project, with_value(given.text, ["valid_from"], None) if has_date else given.text) as copy:
        return effect_of(project, copy)


@router.post("/api/reference")
def save(project: Original, change: Change) -> Edited:
    """The nights read this file, so only a reference that can be used is saved."""
    _usable(project, change.text)
    with FileLock(work_of(project) / "reference.lock"):
        saved = saved_text(project)
        if revisions_in(saved)[0].text not in (change.before, change.text):
            raise HTTPException(
                409, "The reference has changed meanwhile. Copy your text, and reload the page."
            )
        rewrite(project.reference, whole := with_latest(saved, change.text).encode(), read_revisions)
    return _shown(project, revisions_in(whole.decode())[0].text)


def _usable(project: Deployment, text: str) -> None:
    if not is_yaml(project.reference):
        raise InputError(
            f"{project.reference}: only a YAML reference is edited here. Use the tool that made it."
        )
    if fault := _shown(project, text).fault:
        raise InputError(fault)


def _shown(project: Deployment, text: str) -> Edited:
    with as_file(project, text) as copy:
        drawn = draw(project, copy)
    saved, new = revisions_in(saved_text(project))[0], RevisionText.of(text)
    if new.follows(saved):
        saving = f"It holds from {new.valid_from:%Y-%m-%d %H:%M}. Earlier work keeps revision {saved.name}."
    else:
        saving = (
            "It replaces the saved revision. To keep that for earlier work, give a new revision and a date."
        )
    return Edited(**dict(drawn), text=text, outline=outline_of(text), saving=saving if saved.text else "")
