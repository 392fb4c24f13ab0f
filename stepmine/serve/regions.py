"""The page on which stations and private regions are drawn on a still picture."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse
from pydantic import AfterValidator, BaseModel, Field

from stepmine.nightly.deployment import Deployment
from stepmine.pictures.gate import Gate
from stepmine.pictures.homes import of_videos, usual_video
from stepmine.recordings.recording import recordings_of
from stepmine.recordings.videos import is_video, name_videos
from stepmine.serve.labelling.reading import VIDEOS
from stepmine.serve.pages import page
from stepmine.serve.params import Keys, change_settings, own_keys
from stepmine.serve.playing.checked import with_hash
from stepmine.serve.playing.pictures import Footage
from stepmine.serve.playing.routes import player_router
from stepmine.serve.visit import Station, Who
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed, tidy
from stepmine_ml.settings import Region


class Drawn(BaseModel):
    kind: Literal["blank", "stations"]
    name: Annotated[str, AfterValidator(tidy), Field(min_length=1, max_length=100)]
    region: Region | None
    """None removes it."""


def _in_the_picture(project: Deployment) -> list[Deployment]:
    """The stations that this one's camera films."""
    stations = project.whole.stations().values()
    return [one for one in stations if one.settings.airflow.videos == project.settings.airflow.videos]


def _regions(project: Deployment, kind: str) -> list[tuple[str, Region]]:
    pairs = (pair for one in _in_the_picture(project) for pair in getattr(one.settings.camera, kind).items())
    return list(dict.fromkeys(pairs))


def _whole_picture(project: Station, who: Who) -> Footage:
    """It shows more than any station's own picture does, so only those who may draw on it get it."""
    if not who.may_change:
        raise HTTPException(403, "The whole picture is shown only to those who may change its regions.")
    blank = {str(number): region for number, (_, region) in enumerate(_regions(project, "blank"))}
    settings = project.settings.changed("camera", blank=blank, stations={})
    shows = all(one.settings.report.clips for one in _in_the_picture(project))
    for place in (VIDEOS, project.settings.airflow.videos):
        videos = [file.location for file in project.locate(place).files() if is_video(file.relative)]
        if video := usual_video(videos):
            (recording,) = recordings_of(name_videos([str(video)]), settings.camera)
            gate = Gate(settings.changed("report", clips=shows), (of_videos(videos),))
            return Footage(with_hash(project, recording), gate)
    raise HTTPException(404, f"There is no video to draw on yet. Copy one into {project.folder / VIDEOS}.")


router = APIRouter()
router.include_router(player_router("/api/regions/play", _whole_picture))


@router.get("/regions")
def regions(request: Request, project: Station) -> HTMLResponse:
    drawn = [(kind, *pair) for kind in ("blank", "stations") for pair in _regions(project, kind)]
    return page(request, "regions.html", drawn=drawn, has_model=project.model.is_dir())


@router.post("/api/regions", status_code=204)
def change(project: Station, drawn: Drawn) -> None:
    """A private region holds for every station in the picture. None is ever replaced by a namesake."""
    value, stations = drawn.region and drawn.region.model_dump(), _in_the_picture(project)
    places: list[Keys]
    if drawn.kind == "blank":
        if value and any(
            name == drawn.name and old != drawn.region for name, old in _regions(project, "blank")
        ):
            raise HTTPException(
                409, f'A private region is called "{drawn.name}" already. Choose another name.'
            )
        if not value and project.name and drawn.name in project.whole.settings.camera.blank:
            stations = [*stations, project.whole]
        places = [own_keys(one, "camera", "blank", drawn.name) for one in stations]
    elif not project.name:
        places = [("camera", "stations", drawn.name)]
    elif drawn.name in (names := [one.name for one in stations]):
        places = [("stations", drawn.name, "region")]
    else:
        raise InputError(f"This camera films {listed(names)}. Add any other station to params.yaml first.")
    change_settings(project, dict.fromkeys(places, value))
