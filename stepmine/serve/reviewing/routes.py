"""The addresses that a report's page talks to."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Body, Request
from fastapi.responses import HTMLResponse, JSONResponse
from markupsafe import Markup

from stepmine.reviews.entries import Entry
from stepmine.reviews.files import read_entries, save_entries
from stepmine.serve.pages import root_of
from stepmine.serve.reports import PAGE, Report, Served
from stepmine.serve.reviewing.inputs import reviews_of
from stepmine.serve.reviewing.live_report import Follower
from stepmine.serve.visit import Author, Who
from stepmine.storage.places import StoredFile
from stepmine_eventlog.errors import InputError

MOST_ENTRIES = 10_000
_IDLE_S = 600
"""A report that nobody has had open for so long gives back its memory and its passing files."""
_HOOK = Markup(
    '<meta name="stepmine-review" content="{root}/api/reviews/{report}" data-play="{root}/api/play/{report}" '
    'data-player="{root}/static/player.js" data-name="{name}"{flags}>'
)

router = APIRouter()
_followers: dict[str, Follower] = {}


def _follower(served: Served) -> Follower:
    for folder, idle in list(_followers.items()):
        if time.monotonic() - idle.used_s > _IDLE_S:
            _followers.pop(folder, None)
            idle.close()
    return _followers.setdefault(str(served.folder), Follower(served))


@router.get("/{report}/report.html")
@router.get("/{report}/{station}/report.html")
@router.get("/{report}/stations/{station}/report.html")
def page(request: Request, served: Report, who: Who) -> HTMLResponse:
    """The page as it is stored, but told to save here and allowed to load the player."""
    station = served.project.folder.name if served.project.plant else ""
    hook = _HOOK.format(
        root=root_of(request),
        report=f"{served.name}?{urlencode({'station': station})}",
        name=who.name,
        flags=" data-may-change" * who.may_change
        + " data-signed-in" * (request.app.state.host.airflow_path is not None),
    )
    head, title, rest = (served.folder / PAGE).read_bytes().partition(b"<title>")
    head = re.sub(rb"(script|style)-src ", rb"\g<0>'self' ", head)
    return HTMLResponse(head + hook.encode() + title + rest)


@router.post("/api/reviews/{report}", status_code=204)
def save(
    served: Report,
    author: Author,
    entries: Annotated[list[Entry], Body(embed=True, max_length=MOST_ENTRIES)],
) -> None:
    """Save entries under the server's clock and the visitor's name. One that is sent again counts once."""
    place, now = reviews_of(served), datetime.now(UTC)
    saved = read_entries(place, [entry.sha256 for entry in entries]).sources if entries else {}
    save_entries(
        place,
        (
            entry.model_copy(update={"by": author, "at": now + timedelta(microseconds=number)})
            for number, entry in enumerate(entries)
            if entry.id not in saved
        ),
    )
    _follower(served).publish_soon(served.project)


@router.get("/api/reviews/{report}")
def state(served: Report, tag: str = "") -> JSONResponse:
    """The cases, unless the page has them by their `tag`, and how far the stored report has followed."""
    follower = _follower(served)
    try:
        verdicts = follower.verdicts(served.project)
    except InputError as error:
        return JSONResponse({"delay": f"The verdicts follow with the next check. {error}"})
    is_publishing, stored = follower.is_publishing, (served.folder / PAGE).stat()
    published = None if is_publishing or stored is None else _version_of(stored)
    answer: dict[str, Any] = {
        "tag": verdicts.tag,
        "data": None if tag == verdicts.tag else verdicts.data,
        "published": published,
        "is_behind": not is_publishing
        and (published != verdicts.data["review_version"] or follower.was_interrupted),
        "delay": follower.trouble,
    }
    return JSONResponse(answer)


@lru_cache(maxsize=64)
def _version_of(page: StoredFile) -> str | None:
    found = re.search(rb'<aside id="save-bar" data-version="(\w+)"', page.location.read_bytes())
    return found[1].decode() if found else None
