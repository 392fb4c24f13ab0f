"""Puts the app together."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from stepmine.report.scripts import WEB
from stepmine.serve import cycles, home, months, nights, regions, reports, study
from stepmine.serve.guard import Guard
from stepmine.serve.host import Host
from stepmine.serve.jobs import routes as jobs
from stepmine.serve.labelling import routes as labelling
from stepmine.serve.pages import refusal
from stepmine.serve.playing.checked import checked_footage
from stepmine.serve.playing.routes import player_router
from stepmine.serve.queue import routes as queue
from stepmine.serve.reference import routes as reference
from stepmine.serve.reviewing import routes as reviewing
from stepmine.serve.steps import routes as steps
from stepmine_eventlog.errors import InputError, StepmineError

ROUTERS = [
    home.router,
    nights.router,
    months.router,
    labelling.router,
    steps.router,
    reference.router,
    regions.router,
    cycles.router,
    study.router,
    jobs.router,
    player_router("/api/play/{report}", checked_footage),
    reviewing.router,
    queue.router,
    reports.router,  # last, as it takes any address of two parts or more
]


def create_app(host: Host) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.host = host
    app.add_middleware(Guard, host=host)
    for kind in (HTTPException, RequestValidationError, StepmineError, OSError):
        app.add_exception_handler(kind, _explain)
    app.mount("/static", StaticFiles(directory=WEB))
    for router in ROUTERS:
        app.include_router(router)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(request, 422, f"{' > '.join(map(str, first['loc']))}: {first['msg']}.")
    if isinstance(error, OSError):
        return refusal(
            request, 500, f"{error.filename}: {error.strerror}. Check the path and its permissions."
        )
    return refusal(request, 400 if isinstance(error, InputError) else 500, str(error))
