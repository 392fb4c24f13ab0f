"""The reports that the app serves: each published night's, and the project's own."""

import mimetypes
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.origin import ReportOrigin
from stepmine.nightly.store import Night
from stepmine.pictures.stored import StoredClips
from stepmine.serve.playing.gates import refusing_withheld
from stepmine.serve.visit import Project
from stepmine.settings.layout import home_of
from stepmine.storage.places import Location
from stepmine.storage.retention import CLIPS
from stepmine_eventlog.errors import InputError

OWN = "report"
"""The folder of the project's own report, and its name in addresses."""
PAGE = "report.html"

router = APIRouter(dependencies=[Depends(refusing_withheld)])


@dataclass(frozen=True)
class Served:
    """A report's folder."""

    name: str
    folder: Location
    night: Night | None
    """None for the project's own report."""
    project: Deployment
    """The station, or else the whole project."""


def find_report(project: Project, report: str, station: str = "") -> Served:
    missing = HTTPException(404, "There is no such page, or no report has been made there yet.")
    if report == OWN:
        folder = project.locate(f"{OWN}/{home_of(station)}".rstrip("/"))
        if station not in ("", *project.settings.stations) or not (folder / PAGE).exists():
            raise missing
        return Served(OWN, folder, None, project.station(station))
    try:
        own, night = project.of_report(report, station)
    except InputError:
        raise missing from None
    return Served(report, night.report, night, own)


Report = Annotated[Served, Depends(find_report)]
"""The report that a route's `{report}` names."""


@router.get("/{report}/{path:path}")
def report_file(project: Project, served: Report, path: str) -> FileResponse:
    parts = path.split("/")
    is_plain = not ("\\" in path or "\0" in path or any(part[:1] in ("", ".") for part in parts))
    file = (served.folder / path).stat() if is_plain else None
    if file is None:
        raise HTTPException(404, "This report has no such file.")
    kind, reading = mimetypes.guess_type(path)[0] or "application/octet-stream", file.location.reading()
    if CLIPS in parts[:-1] or kind.startswith(("video/", "image/jpeg")):
        # A station's report lies within the plant's, in a folder of the station's name.
        own = find_report(project, served.name, parts[-3]) if len(parts) > 2 else served
        origin = ReportOrigin(own.project, own.folder, own.night)
        reading = StoredClips(origin.gate(), own.folder, origin.stages).reading(file)
    # FileResponse answers range requests, which a browser needs to seek in a clip.
    download = ExitStack()
    return FileResponse(
        download.enter_context(reading), media_type=kind, background=BackgroundTask(download.close)
    )
