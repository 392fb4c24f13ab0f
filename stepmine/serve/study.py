"""The page of a time study: of a period of nights, or until there are any, of the stations' own reports."""

from datetime import date, timedelta
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from stepmine.checking.references import References
from stepmine.checking.results import Gathered, Judged
from stepmine.nightly.deployment import Deployment
from stepmine.serve.pages import download, page, root_of
from stepmine.serve.reports import OWN
from stepmine.serve.visit import Project
from stepmine.timestudy import sources
from stepmine.timestudy.shots import Shot
from stepmine.timestudy.study import Study
from stepmine.warehouse.nights import Nights
from stepmine_eventlog.errors import InputError

_USUAL_PERIOD = timedelta(days=30)

router = APIRouter(prefix="/study")


class Asked(BaseModel):
    since: date | None = None
    until: date | None = None
    takt: str = ""
    compare: str = ""

    def period(self, project: Deployment) -> tuple[date, date] | None:
        """A first visit shows the 30 days up to the latest night."""
        ends = (night.outcome() for night in project.store.published_nights())
        if (latest := next((end.at.date() for end in ends if end and end.scheduled), None)) is None:
            return None
        until = max(self.until or latest, date.min + _USUAL_PERIOD)
        since = self.since or until - _USUAL_PERIOD
        return min(since, until), max(since, until)

    def study(self, project: Deployment) -> Study:
        if period := self.period(project):
            timed = sources.of_nights(
                Nights(project.store.top, project.settings, *period, repair=True), project, None
            )
        else:
            timed = sources.joined(
                [_of_report(one) for one in project.stations().values() if Judged.path(one.report).exists()]
            )
        return Study(timed, self.takt or None, self.compare or None)


def _of_report(station: Deployment) -> sources.Timed:
    references = References.read(station.reference, station.variants(), station.settings.check.renames)
    gathered, judged = Gathered.load(station.report), Judged.load(station.report)
    return sources.of_check(gathered, judged, station.settings, None, references)


@router.get("/")
def study(request: Request, project: Project, asked: Annotated[Asked, Depends()]) -> HTMLResponse:
    def address(shot: Shot) -> str | None:
        station = shot.station if shot.station in project.settings.stations else ""
        query = urlencode(
            {"station": station, "case": shot.recording, "at": shot.start_s, "until": shot.end_s}
        )
        path = (
            f"{root_of(request)}/api/play/{shot.night or OWN}/{'still' if shot.is_still else 'clip'}?{query}"
        )
        return path if project.station(station).settings.report.clips else None

    try:
        content, fault = asked.study(project).content(address, f"?{request.url.query}"), ""
    except InputError as error:
        content, fault = None, str(error)
    return page(
        request, "study.html", content=content, fault=fault, asked=asked, period=asked.period(project)
    )


@router.get("/{name}.csv")
def table(project: Project, asked: Annotated[Asked, Depends()], name: str) -> Response:
    if name not in (tables := asked.study(project).tables()):
        raise HTTPException(404, "There is no such table.")
    return download(f"{name}.csv", tables[name])
