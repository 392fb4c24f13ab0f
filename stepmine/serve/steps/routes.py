"""The page that lists each step with its examples, and renames it."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from stepmine.serve.labelling.keys import StepKeys, step_names
from stepmine.serve.labelling.reading import LABELS, read_label_file
from stepmine.serve.pages import download, page
from stepmine.serve.steps.journal import Journal
from stepmine.serve.visit import Original
from stepmine_eventlog.names import step_key

router = APIRouter()


class Names(BaseModel):
    old: str
    new: str = Field(max_length=200)


@router.get("/steps")
def steps(request: Request, project: Original) -> HTMLResponse:
    file, examples = read_label_file(project), defaultdict(list)
    for name, rows in file.rows.items():
        for row in rows:
            examples[step_key(row.span.activity)].append([name, row.span.start_s, row.span.end_s])
    names = step_names(project, file)
    keys = StepKeys.read(project).given_to(names).steps
    given = [{"name": name, "key": keys.index(name), "examples": examples[step_key(name)]} for name in names]
    return page(request, "steps.html", given=given, renamings=Journal.read(project).renamings)


@router.get("/labels.csv")
def label_file(project: Original) -> Response:
    return download("labels.csv", (project.folder / LABELS).read_bytes())


@router.post("/api/steps/rename", status_code=204)
def rename(project: Original, names: Names) -> None:
    from stepmine.serve.steps.renaming import rename_step

    rename_step(project, names.old, names.new)


@router.post("/api/steps/undo", status_code=204)
def undo(project: Original, number: Annotated[int, Body(embed=True)]) -> None:
    """`number` counts the renamings that the page knew of, so that it never undoes a colleague's."""
    from stepmine.serve.steps.renaming import undo_renaming

    if number != len(Journal.read(project).renamings):
        raise HTTPException(409, "Someone has renamed a step, or undone that, meanwhile. Reload the page.")
    undo_renaming(project)
