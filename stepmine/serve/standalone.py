"""Runs the app on loopback, for whoever has its token."""

import getpass
import logging
import secrets
import socket
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

import uvicorn
from fastapi import HTTPException, Request

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.running.catching_up import follow_reviews
from stepmine.serve.app import create_app
from stepmine.serve.host import Host, UnknownVisitorError, Visitor
from stepmine.serve.reviewing.live_report import drawing
from stepmine.serve.work import work_of
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_eventlog.files.atomic import whole_file

logger = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
_LONGEST_NAME = 60


class Alone(Host):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.token = _lasting_token(work_of(self.deployment()) / "token")

    def deployment(self) -> Deployment:
        return Deployment.open(self._folder)

    async def admit(self, request: Request) -> Visitor:
        # Another site can point a name of its own at this machine, but cannot be called by these.
        if request.url.hostname not in (LOOPBACK, "localhost"):
            raise HTTPException(403, f"Open this app at {LOOPBACK} or localhost.")
        offered = (
            request.query_params.get("token", ""),
            request.headers.get("authorization", "").removeprefix("Bearer "),
            request.cookies.get(_cookie_name(request), ""),
        )
        if not any(map(self._is_token, offered)):
            raise UnknownVisitorError("Open the address that “stepmine serve” printed, with its token.")
        name = " ".join(unquote(request.cookies.get("stepmine-name", "")).split())[:_LONGEST_NAME]
        return Visitor(name or _account(), may_change=True)

    def cookie(self, request: Request) -> str | None:
        if not self._is_token(request.query_params.get("token", "")):
            return None
        return f"{_cookie_name(request)}={self.token}; Path=/; HttpOnly; SameSite=Lax"

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), self.token.encode())


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and each port may serve another project."""
    return f"stepmine-token-{request.url.port}"


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user id may have no name
        return "unnamed"


def _lasting_token(file: Path) -> str:
    """The same from one start to the next, so that an open page can save once the server is back."""
    if not file.exists() or not file.read_text():
        with whole_file(file) as draft:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(24))
    return file.read_text()


def _catch_up(host: Host) -> None:
    """Carry into the nights any review that was saved just before the last server stopped."""
    try:
        with drawing:
            for station in host.deployment().stations().values():
                follow_reviews(station, datetime.now(UTC))
    except (StepmineError, OSError) as error:
        logger.error("The nights could not be brought up to date with their reviews. %s", error)


def serve(folder: Path, port: int, announce: Callable[[str], None]) -> None:
    """Serve a project until the process is told to end. `announce` gets the address. Port 0 picks one."""
    host = Alone(folder)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError:
        raise InputError(f"Port {port} is in use or not allowed. Choose another with --port.") from None
    # A log of requests would hold the token.
    config = uvicorn.Config(
        create_app(host),
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={host.token}")
    threading.Thread(target=_catch_up, args=[host], daemon=True).start()
    uvicorn.Server(config).run([listener])
