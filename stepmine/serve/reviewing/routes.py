"""The addresses that a report's page talks to."""

import re
import threading
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Body, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse
from markupsafe import Markup

from stepmine.reviews.conflicts import unseen_conflict
from stepmine.reviews.files import read_entries, save_entries
from stepmine.reviews.statements import Said, Statement, entries_of
from stepmine.serve.pages import root_of
from stepmine.serve.reports import PAGE, Report, Served
from stepmine.serve.reviewing.inputs import reviews_of
from stepmine.serve.reviewing.live_report import Follower
from stepmine.serve.visit import Author, Who
from stepmine.settings.layout import home_of
from stepmine.storage.places import StoredFile
from stepmine_eventlog.errors import InputError

MOST_ENTRIES = 10_000
_IDLE_S = 600
"""A report that nobody has had open for so long gives back its memory and its passing files."""
_HOOK = Markup(
    '<meta name="stepmine-review" content="{root}/api/reviews/{report}{outdated}" '
    'data-play="{root}/api/play/{report}" data-player="{root}/static/player/player.js" '
    'data-nights="{root}/nights" data-name="{name}"{flags}>'
)
_LINKS = Markup(
    "<style>#app-links {{ display: flex; flex-wrap: wrap; gap: 0 1.2rem; margin-top: 0.8rem }} "
    '@media print {{ #app-links {{ display: none }} }}</style><p id="app-links" class="note">{}</p>'
)
"""It has its own style, as the pages of earlier releases get it too."""
_CURRENT = b'<meta name="stepmine-page" content="2">'
"""A stored page without this cannot read today's data, and takes its player from the app."""
_PLAYER_STYLES = Markup('<link rel="stylesheet" href="{}/static/styles/player.css">')

router = APIRouter()
_followers: dict[str, Follower] = {}
_saving = threading.Lock()


def follower_of(served: Served) -> Follower:
    for folder, idle in list(_followers.items()):
        if time.monotonic() - idle.used_s > _IDLE_S:
            _followers.pop(folder, None)
            idle.close()
    return _followers.setdefault(str(served.folder), Follower(served))


@router.get("/{report}/report.html")
@router.get("/{report}/{station}/report.html")
@router.get("/{report}/stations/{station}/report.html")
def page(request: Request, served: Report, who: Who) -> HTMLResponse:
    """The page as it is stored, but told to save here."""
    head, title, rest = (served.folder / PAGE).read_bytes().partition(b"<title>")
    is_outdated = _CURRENT not in head
    hook = _HOOK.format(
        root=root_of(request),
        report=f"{served.name}?{urlencode({'station': served.project.name})}",
        outdated="&outdated=true" * is_outdated,
        name=who.name,
        flags=" data-may-change" * who.may_change
        + " data-signed-in" * (request.app.state.host.airflow_path is not None),
    )
    if is_outdated:
        head = re.sub(rb"(script|style)-src ", rb"\g<0>'self' ", head)
        hook += _PLAYER_STYLES.format(root_of(request))
    before, main, after = rest.partition(b"<main>")
    return HTMLResponse(
        head + hook.encode() + title + before + main + _links(request, served).encode() + after
    )


def _links(request: Request, served: Served) -> Markup:
    """Up to the plant, and across to its other stations and the app's pages."""
    root, night = root_of(request), served.night
    links = {f"{root}/{name.lower()}": name for name in ("Queue", "Nights", "Months")}
    if served.project.name and (layout := (night or served.project).layout).has_index:
        others = (name for name in layout.stations if name != served.project.name)
        reports = {
            f"{root}/{served.name}/{quote(name + '/' if night else home_of(name))}{PAGE}": name
            for name in others
            if (
                night.at_station(name).outcome_file
                if night
                else served.project.whole.station(name).report / PAGE
            ).exists()
        }
        links = {f"{root}/{served.name}/{PAGE}": "The plant", **reports, **links}
    return _LINKS.format(
        Markup(" ").join(Markup('<a href="{}">{}</a>').format(*link) for link in links.items())
    )


@router.post("/api/reviews/{report}", status_code=204)
def save(
    served: Report,
    author: Author,
    entries: Annotated[list[Said], Body(embed=True, max_length=MOST_ENTRIES)],
) -> None:
    """Save statements or entries under the server's clock and the visitor's name. A repeat counts once."""
    place, made = reviews_of(served), entries_of(entries)
    statements = [said for said in entries if isinstance(said, Statement)]
    videos = {entry.sha256 for entry in made} | {part.sha256 for s in statements for part in s.case.parts}
    with _saving:
        saved = read_entries(place, videos).entries if videos else []
        known, now = {entry.id for entry in saved}, datetime.now(UTC)
        for statement in (statement for statement in statements if statement.id not in known):
            if other := unseen_conflict(statement, saved):
                raise HTTPException(
                    409,
                    f"Not saved: {other.by or 'someone else'} has just reviewed the steps of this case. "
                    "Look at the case as it is now, and say it again if it still holds.",
                )
        save_entries(
            place,
            (
                entry.model_copy(update={"by": author, "at": now + timedelta(microseconds=number)})
                for number, entry in enumerate(made)
                if entry.id not in known
            ),
        )
    follower_of(served).publish_soon(served.project)


@router.get("/api/reviews/{report}")
def state(served: Report, tag: str = "", outdated: bool = False) -> JSONResponse:
    """The cases, unless the page has them by their `tag`, and how far the stored report has followed."""
    follower = follower_of(served)
    try:
        verdicts = follower.verdicts(served.project)
    except InputError as error:
        return JSONResponse({"delay": f"The verdicts follow with the next check. {error}"})
    is_publishing, stored = follower.is_publishing, (served.folder / PAGE).stat()
    published = None if is_publishing or stored is None else _version_of(stored)
    answer: dict[str, Any] = {
        "tag": verdicts.tag,
        "data": None if outdated or tag == verdicts.tag else verdicts.data,
        "published": published,
        "is_behind": not is_publishing
        and (published != verdicts.data["review_version"] or follower.was_interrupted),
        "delay": follower.trouble or ("Reload the page to see the new verdicts." if outdated else ""),
    }
    return JSONResponse(answer)


@lru_cache(maxsize=64)
def _version_of(page: StoredFile) -> str | None:
    found = re.search(rb'<aside id="save-bar" data-version="(\w+)"', page.location.read_bytes())
    return found[1].decode() if found else None
