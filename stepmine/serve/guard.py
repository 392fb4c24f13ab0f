"""The one door to the app: every request, also for a page that does not exist, comes through here."""

from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stepmine.serve.host import Host, UnknownVisitorError, Visitor
from stepmine.serve.pages import refusal, sign_in_page

MOST_BYTES = 16_000_000
_READING = ("GET", "HEAD")
_HEADERS = {
    # No picture stays in a browser's cache past `report.keep_days`.
    "Cache-Control": "private, no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


class Guard:
    """Lets known visitors read, and lets those who may change things do so from the app's own pages."""

    def __init__(self, app: ASGIApp, host: Host) -> None:
        self._app, self._host = app, host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            if scope["type"] == "lifespan":
                await self._app(scope, receive, send)
            return
        request, answer, headers = Request(scope, receive), self._app, dict(_HEADERS)
        try:
            request.state.visitor = await self._admit(request)
            if request.method not in _READING:
                receive = await _with_sound_body(request)
            if cookie := self._host.cookie(request):
                headers["Set-Cookie"] = cookie
        except UnknownVisitorError as error:
            answer = sign_in_page(request, error)
        except HTTPException as error:
            answer = refusal(request, error.status_code, error.detail)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(headers)
            await send(message)

        await answer(scope, receive, send_with_headers)

    async def _admit(self, request: Request) -> Visitor:
        visitor = await self._host.admit(request)
        if request.method not in _READING:
            if _is_from_another_site(request):
                raise HTTPException(403, "Changes are taken only from this app's own pages.")
            if not visitor.may_change:
                raise HTTPException(403, "You may look but not change: that needs the right to edit the DAG.")
        return visitor


async def _with_sound_body(request: Request) -> Receive:
    """Read the body, which has to be small and to hold only real numbers and text, and give it out again."""
    too_large = HTTPException(413, f"A request may have at most {MOST_BYTES // 10**6} MB. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise too_large
        from_json(body or b"null", allow_inf_nan=False)
    except (ValueError, ClientDisconnect) as error:
        raise HTTPException(422, f"The request is not valid JSON: {error}.") from None
    waiting = [{"type": "http.request", "body": bytes(body)}]

    async def receive() -> Message:
        return waiting.pop() if waiting else await request.receive()

    return receive


def _is_from_another_site(request: Request) -> bool:
    """Browsers say where a request comes from; over plain HTTP only by `Origin`. Programs send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")
