"""The list of nights, and of the models that were trained for them."""

from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from stepmine.nightly.publishing.overview import night_rows, trainings
from stepmine.report.wording import VERDICTS
from stepmine.serve.pages import download, page
from stepmine.serve.reports import OWN, PAGE
from stepmine.serve.visit import Project

_NIGHTS_A_PAGE = 60
_TRAININGS_SHOWN = 10

router = APIRouter()


@router.get("/nights")
def nights(
    request: Request, project: Project, number: Annotated[int, Query(ge=0, alias="page")] = 0
) -> HTMLResponse:
    rows, more = night_rows(project, number * _NIGHTS_A_PAGE, _NIGHTS_A_PAGE)
    return page(
        request,
        "nights.html",
        rows=rows,
        more=more,
        verdicts=VERDICTS,
        number=number,
        zone=project.settings.airflow.time_zone,
        trainings=[] if number else trainings(project)[:_TRAININGS_SHOWN],
        has_own=(project.locate(OWN) / PAGE).exists(),
    )


@router.get("/nights.csv")
def table(project: Project) -> Response:
    """A row for each night and station."""
    rows = [
        {"night": night.name, "scheduled": night.scheduled, "station": station}
        | {verdict: own.outcome and own.outcome.verdicts.get(verdict, 0) for verdict in VERDICTS}
        | {"failure": own.failure and own.failure.cause}
        for night in night_rows(project, 0, len(project.store.ended_nights()))[0]
        for station, own in (night.stations or {"": night}).items()
    ]
    return download(
        "nights.csv",
        pd.DataFrame(rows, columns=["night", "scheduled", "station", *VERDICTS, "failure"], dtype=object),
    )
