"""The page of a station's cycle times, which needs no labels."""

from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from stepmine.nightly.deployment import Deployment
from stepmine.serve.labelling.reading import VIDEOS, recordings_to_label
from stepmine.serve.pages import download, page, root_of
from stepmine.serve.playing.gates import training_gate
from stepmine.serve.playing.pictures import Footage
from stepmine.serve.playing.routes import player_router
from stepmine.serve.visit import Station
from stepmine.serve.work import cycles_file
from stepmine.storage.records import read_record
from stepmine.timestudy.cycles import Cycle, FoundInFootage
from stepmine.timestudy.shots import Shot


def _found(project: Deployment) -> FoundInFootage:
    if (found := read_record(FoundInFootage, cycles_file(project))) is None:
        raise HTTPException(404, "No cycles were looked for yet.")
    return found


def _footage(project: Station, name: str) -> Footage:
    if name not in (recordings := _found(project).recordings):
        raise HTTPException(404, "No cycle was found in such a video.")
    videos = list(dict.fromkeys(one.video.location for one in recordings.values()))
    return Footage(recordings[name], training_gate(project, videos))


router = APIRouter()
router.include_router(player_router("/api/cycles/play", _footage))


@router.get("/cycles")
def cycles(request: Request, project: Station) -> HTMLResponse:
    root, own = root_of(request), {"station": project.name} if project.name else {}
    to_label = {one.name for one in recordings_to_label(project)}

    def clip(shot: Shot) -> str | None:
        query = urlencode(own | {"name": shot.recording, "at": shot.start_s, "until": shot.end_s})
        return f"{root}/api/cycles/play/clip?{query}" if project.settings.report.clips else None

    def labelling(cycle: Cycle) -> str | None:
        query = urlencode(own | {"name": cycle.recording})
        return f"{root}/label/video?{query}#{cycle.start_s}" if cycle.recording in to_label else None

    found = read_record(FoundInFootage, cycles_file(project))
    content = found and found.content(clip, in_app=True, label_address=labelling, query=f"?{urlencode(own)}")
    return page(
        request,
        "cycles.html",
        content=content,
        folder=VIDEOS if to_label else project.settings.airflow.videos,
    )


@router.get("/cycles.csv")
def table(project: Station) -> Response:
    return download("cycles.csv", _found(project).table())
