"""Fills the app's templates, and words its refusals. Every value is escaped."""

from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import jinja2
import pandas as pd
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from stepmine.report import wording
from stepmine.serve.host import UnknownVisitorError
from stepmine_eventlog.names import listed
from stepmine_eventlog.write import write_table

_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'"
)
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("stepmine.serve"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    counted=wording.counted, duration=wording.duration, listed=listed, thousands="{:,}".format
)


def root_of(request: Request) -> str:
    """Where the app's addresses start, without a final slash: empty alone, `/stepmine` in Airflow."""
    airflow_path = request.app.state.host.airflow_path
    return "" if airflow_path is None else f"{airflow_path}/stepmine"


def page(request: Request, template: str, **values: object) -> HTMLResponse:
    """A file of `templates/` that extends `page.html`. It may load scripts from `stepmine/web/` alone."""
    root, station = root_of(request), getattr(request.state, "station", "")

    def address(path: str, **query: str) -> str:
        """Keeps to the page's station."""
        query |= {"station": station} if station else {}
        return f"{root}/{path}?{urlencode(query)}".removesuffix("?")

    around = {
        "address": address,
        "station": station,
        "stations": getattr(request.state, "stations", []),
        "root": root,
        "airflow_path": request.app.state.host.airflow_path,
        "visitor": request.state.visitor,
    }
    content = _templates.get_template(template).render(around | values)
    return HTMLResponse(content, headers={"Content-Security-Policy": _POLICY})


def download(name: str, content: bytes | pd.DataFrame) -> Response:
    """A CSV file to save under this name."""
    if isinstance(content, pd.DataFrame):
        with TemporaryDirectory(prefix="stepmine-") as folder:
            write_table(content, path := Path(folder, "table.csv"))
            content = path.read_bytes()
    return Response(
        content, media_type="text/csv", headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )


def refusal(request: Request, status: int, message: str, login_url: str | None = None) -> Response:
    """A page for a person, and `{"detail": message}` for a script."""
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": message}, status)
    values = {"message": message, "login_url": login_url, "root": root_of(request), "status": status}
    return HTMLResponse(_templates.get_template("refusal.html").render(values), status)


def sign_in_page(request: Request, error: UnknownVisitorError) -> Response:
    """Leads to the login by a script, as a redirect would lose the `#case` part, which no server sees."""
    response = refusal(request, 401, str(error), error.login_url)
    if error.login_url:
        response.headers["Location"] = error.login_url
    return response
