"""The labelling pages, and what their scripts call."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Body, Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from stepmine.pictures.opening import length_of
from stepmine.recordings.recording import Recording
from stepmine.serve.labelling.backup import lost_labels
from stepmine.serve.labelling.edits import ChangedMeanwhileError, Edit, Labels
from stepmine.serve.labelling.keys import StepKeys
from stepmine.serve.labelling.progress import ENOUGH_TO_SUGGEST, Progress
from stepmine.serve.labelling.reading import VIDEOS, read_label_file, recordings_to_label
from stepmine.serve.labelling.saving import save, settle_lost, untouched
from stepmine.serve.pages import page
from stepmine.serve.playing.checked import training_footage
from stepmine.serve.playing.pictures import Footage
from stepmine.serve.playing.routes import player_router
from stepmine.serve.visit import Station


def _recording(project: Station, name: str) -> Recording:
    """A name is looked up among the project's videos, and never used as a path."""
    for recording in recordings_to_label(project):
        if recording.name == name:
            return recording
    raise HTTPException(404, f'There is no video "{name}" in {VIDEOS}.')


Chosen = Annotated[Recording, Depends(_recording)]


def _footage(project: Station, recording: Chosen) -> Footage:
    return training_footage(project, recording, recordings_to_label(project))


router = APIRouter()
router.include_router(player_router("/api/labels/play", _footage))


@router.get("/label")
def videos(request: Request, project: Station) -> HTMLResponse:
    places = {"folder": project.folder / VIDEOS, "to_check": project.settings.airflow.videos}
    progress = Progress(project)
    lost = lost_labels(project, progress.file)
    return page(request, "videos.html", progress=progress, lost=lost, enough=ENOUGH_TO_SUGGEST, **places)


@router.get("/label/next")
def go_on(request: Request, project: Station) -> RedirectResponse:
    """To the next video, unless something else is more worth doing."""
    progress, query = Progress(project), dict(request.query_params)
    if progress.next == "label" and not progress.videos[0].is_done:
        return RedirectResponse(f"video?{urlencode(query | {'name': progress.videos[0].recording.name})}")
    return RedirectResponse(f"../label?{urlencode(query)}".removesuffix("?"))


@router.get("/label/video")
def video(request: Request, project: Station, recording: Chosen) -> HTMLResponse:
    progress = Progress(project)
    found = progress.suggestions.of(recording)
    given: dict[str, Any] = {
        "name": recording.name,
        "steps": StepKeys.read(project).given_to([step.name for step in progress.steps]).steps,
        "suggested": [step.model_dump() for step in found.steps] if found else [],
        "suspects": [one.model_dump() for one in progress.suspects[recording.name]],
        "mayChange": request.state.visitor.may_change,
    }
    people = sorted({row.person for rows in progress.file.rows.values() for row in rows} - {""})
    return page(request, "video.html", given=given, lost=lost_labels(project, progress.file), people=people)


@router.get("/api/labels")
def labels(project: Station, recording: Chosen) -> Labels:
    return read_label_file(project).labels(recording.name) or untouched(_length_s(recording))


@router.post("/api/labels")
def change(project: Station, recording: Chosen, edit: Edit) -> Labels:
    try:
        return save(project, recording, edit.renamed(project.settings.check.renames), _length_s(recording))
    except ChangedMeanwhileError as error:
        raise HTTPException(409, str(error)) from None


@router.post("/api/labels/lost", status_code=204)
def answer_offer(project: Station, restore: Annotated[bool, Body(embed=True)]) -> None:
    for recording in lost_labels(project, read_label_file(project)):
        settle_lost(project, recording, restore, _length_s(recording))


def _length_s(recording: Recording) -> float:
    return length_of(recording.video.location)[0]
