"""The page of a period's figures, on which a unit is found too."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Any
from urllib.parse import urlencode

import pandas as pd
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from stepmine.findings.escapes import USUAL_CLAIM
from stepmine.report.wording import KINDS, VERDICTS, interval, percent
from stepmine.serve.pages import download, page
from stepmine.serve.visit import Project
from stepmine.warehouse import finding
from stepmine.warehouse.nights import FIGURES, GROUPS, Nights

_USUAL_PERIOD = timedelta(days=30)
_EARLIEST = date(1970, 1, 1)
_MOST_DEVIATIONS = 50

router = APIRouter()


@dataclass(frozen=True)
class _Asked:
    since: date
    until: date
    by: list[str]

    def nights(self, project: Project) -> Nights:
        return Nights(project.store.top, project.settings, self.since, self.until, repair=True)


def _asked(
    since: date | None = None, until: date | None = None, by: Annotated[list[str] | None, Query()] = None
) -> _Asked:
    """A first visit shows the last 30 days by station. Two days in the wrong order are swapped."""
    if early := [day for day in (since, until) if day and day < _EARLIEST]:
        raise HTTPException(400, f"No night is as early as {early[0]}. Give a day from {_EARLIEST.year} on.")
    groups = by or ([] if since else ["station"])
    until = until or max(date.today(), since or date.min)
    since = since or until - _USUAL_PERIOD
    return _Asked(min(since, until), max(since, until), groups)


@router.get("/months")
def months(
    request: Request,
    project: Project,
    asked: Annotated[_Asked, Depends(_asked)],
    find: str = "",
    claim: Annotated[float, Query(gt=0, lt=100)] = 100 * USUAL_CLAIM,
) -> HTMLResponse:
    """A unit is looked for in all nights. The `claim` is in percent."""
    nights = asked.nights(project)
    deviations, times = nights.commonest_deviations(asked.by), nights.cycle_times(asked.by)
    whole, escapes = (_rows(nights.escapes(by, claim / 100)) for by in ((), asked.by))
    found, caveats, gaps = [], [], nights.gaps
    if find.strip():
        every = Nights(project.store.top, project.settings, repair=True)
        rows = every.find(find)
        found = [_described(row, project) for row in rows.to_dict("records")]
        caveats, gaps = finding.caveats(rows, find), [*gaps, *every.gaps]
    return page(
        request,
        "months.html",
        asked=asked,
        query=urlencode(vars(asked), doseq=True),
        find=find,
        groups=GROUPS,
        found=found,
        caveats=caveats,
        gaps=list(dict.fromkeys(gaps)),
        deviations=_rows(deviations.head(_MOST_DEVIATIONS)),
        deviation_count=len(deviations),
        times=_rows(times),
        whole=whole[0] if whole else None,
        escapes=escapes if asked.by else [],
        claim=claim,
        interval=interval,
        kinds=KINDS,
        verdicts=VERDICTS,
        percent=percent,
    )


@router.get("/months/{name}.csv")
def figures(project: Project, asked: Annotated[_Asked, Depends(_asked)], name: str) -> Response:
    """One of the files that `stepmine summarize` writes."""
    if name not in FIGURES:
        raise HTTPException(404, "There is no such table.")
    return download(f"{name}-{asked.since}-{asked.until}.csv", FIGURES[name](asked.nights(project), asked.by))


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).fillna("").to_dict("records")


def _described(row: dict[str, Any], project: Project) -> dict[str, Any]:
    return row | {
        "page": row["report"].removeprefix(f"{project.store.reports}/"),
        "place": finding.place_in_report(row),
        "about": finding.about_unit(row),
        "marks": finding.marks(row),
        "history": finding.history(row),
    }
