"""The page of a period's figures, on which a unit is found too."""

from datetime import date, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from stepmine.report.wording import KINDS, VERDICTS, percent
from stepmine.serve.pages import page
from stepmine.serve.visit import Project
from stepmine.warehouse.nights import GROUPS, Nights, about_unit

_USUAL_PERIOD = timedelta(days=30)
_MOST_DEVIATIONS = 50

router = APIRouter()


@router.get("/months")
def months(
    request: Request,
    project: Project,
    since: date | None = None,
    until: date | None = None,
    by: Annotated[list[str] | None, Query()] = None,
    find: str = "",
) -> HTMLResponse:
    """A first visit shows the last 30 days by station. A unit is looked for in all nights."""
    groups = by or ([] if since else ["station"])
    until = until or date.today()
    since = since or until - _USUAL_PERIOD
    storage = project.store.root
    nights = Nights(storage, project.settings, since, until)
    found = Nights(storage, project.settings).find(find).to_dict("records") if find.strip() else []
    return page(
        request,
        "months.html",
        asked={"since": since, "until": until, "by": groups, "find": find},
        groups=GROUPS,
        found=[
            (case, about_unit(case), case["report"].removeprefix(f"{project.store.reports}/"))
            for case in found
        ],
        deviations=nights.commonest_deviations(groups)
        .head(_MOST_DEVIATIONS)
        .astype(object)
        .fillna("")
        .to_dict("records"),
        times=nights.cycle_times(groups).astype(object).fillna("").to_dict("records"),
        kinds=KINDS,
        verdicts=VERDICTS,
        percent=percent,
    )
