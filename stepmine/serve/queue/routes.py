"""The queue's page and its list. Decisions are saved where a report's page saves them."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from stepmine.nightly.publishing.overview import night_rows
from stepmine.serve.pages import page, root_of
from stepmine.serve.queue.playlist import playlist
from stepmine.serve.queue.stations import stations_of
from stepmine.serve.reports import OWN, Report, find_report
from stepmine.serve.visit import Project

router = APIRouter()


@router.get("/queue")
def latest(request: Request, project: Project) -> RedirectResponse:
    """That of the latest scheduled night, or else of the project's own report."""
    nights = (row.name for row in night_rows(project)[0] if row.outcome and row.scheduled)
    return RedirectResponse(f"{root_of(request)}/{find_report(project, next(nights, OWN)).name}/queue")


@router.get("/api/queue/{report}")
def listing(project: Project, report: str) -> JSONResponse:
    stations = {station.name: station for station in stations_of(project, find_report(project, report))}
    if not stations:
        raise HTTPException(404, "This report has no queue. Run its check again.")
    return JSONResponse(playlist(stations))


@router.get("/{report}/queue")
def player(request: Request, served: Report) -> HTMLResponse:
    return page(request, "queue.html", report=served.name, is_night=served.night is not None)


@router.get("/{report}/{station}/queue")
@router.get("/{report}/stations/{station}/queue")
def of_station(request: Request, served: Report) -> RedirectResponse:
    """A station's page leads to the plant's queue."""
    return RedirectResponse(f"{root_of(request)}/{served.name}/queue")
