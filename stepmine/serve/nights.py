"""The list of nights, and of the models that were trained for them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from stepmine.nightly.publishing.overview import night_rows, trainings
from stepmine.report.wording import VERDICTS
from stepmine.serve.pages import page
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
