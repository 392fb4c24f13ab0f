"""The addresses that `web/player/player.js` calls, and those of a still and a clip."""

import struct
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from stepmine.serve.playing.gates import refusing_withheld
from stepmine.serve.playing.pictures import Footage, Picture
from stepmine.timestudy.shots import Shot
from stepmine_eventlog.errors import StepmineError
from stepmine_ml.video.container import MAX_HOURS

_Time = Annotated[float, Query(ge=0, le=MAX_HOURS * 3600 * 31)]


def player_router(path: str, find: Callable[..., Footage]) -> APIRouter:
    """Plays what the dependency `find` gives, which alone decides what may be shown."""
    router = APIRouter(prefix=path, dependencies=[Depends(refusing_withheld)])
    found = Depends(find)

    @router.get("")
    def about(footage: Annotated[Footage, found], at: _Time = 0) -> dict[str, float]:
        duration_s, period_s = footage.measure(at)
        return {"duration_s": duration_s, "period_s": period_s}

    @router.get("/still")
    def still(footage: Annotated[Footage, found], at: _Time = 0) -> Response:
        return Response(next(filter(None, footage.pictures(at, 1))).jpeg, media_type="image/jpeg")

    @router.get("/clip")
    def clip(footage: Annotated[Footage, found], at: _Time, until: _Time) -> Response:
        return Response(footage.clip(Shot("", at, until)), media_type="video/mp4")

    @router.get("/pictures")
    async def pictures(
        request: Request,
        footage: Annotated[Footage, found],
        at: _Time,
        fps: Annotated[float, Query(ge=0.1, le=1000)],
        count: Annotated[int, Query(ge=1, le=500)],
    ) -> StreamingResponse:
        """Each picture is its time as a double, its length as 32 bits, and its bytes."""
        decoded = footage.pictures(at, fps)
        first = await _next(decoded, request)  # a refusal needs its status before any picture has gone

        async def stream(picture: Picture | None) -> AsyncIterator[bytes]:
            for left in reversed(range(count)):
                if picture is None:
                    return
                yield struct.pack(">dI", round(picture.time_s, 4), len(picture.jpeg)) + picture.jpeg
                try:
                    picture = await _next(decoded, request) if left else None
                except (StepmineError, HTTPException):  # a later file of the recording is gone
                    return

        # Airflow would gzip the stream, and so hold pictures back.
        headers = {"Content-Encoding": "identity"}
        return StreamingResponse(stream(first), media_type="application/octet-stream", headers=headers)

    return router


async def _next(decoded: Iterator[Picture | None], request: Request) -> Picture | None:
    """The next picture, unless there is none or the player has moved on."""
    while not await request.is_disconnected():
        picture = await run_in_threadpool(next, decoded, False)
        if picture is not None:
            return picture if isinstance(picture, Picture) else None
    return None
