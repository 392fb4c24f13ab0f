"""What each station of a report offers to the queue, with its reviews as they are now."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from fastapi import HTTPException

from stepmine.nightly.deployment import Deployment
from stepmine.privacy.page import StoredPage
from stepmine.queue.cases import QUEUE_CASES, QueueCases
from stepmine.serve.reports import PAGE, Served, find_report
from stepmine.serve.reviewing.inputs import reviews_of
from stepmine.serve.reviewing.routes import follower_of
from stepmine.settings.layout import home_of
from stepmine.storage.places import StoredFile
from stepmine_eventlog.errors import InputError


@dataclass(frozen=True)
class StationCases:
    """One station's cases, as the queue ranks them and as its page shows them."""

    served: Served
    offered: QueueCases
    data: dict[str, Any]
    delay: str = ""
    """Why the cases are as they were stored, without the latest reviews."""

    @property
    def name(self) -> str:
        return self.served.project.name

    @property
    def folder(self) -> str:
        """The address of its report's folder, from the app's root."""
        below = self.name if self.served.night else home_of(self.name)
        return f"{self.served.name}/{below}".rstrip("/")

    @cached_property
    def by_id(self) -> dict[str, dict[str, Any]]:
        return {case["id"]: case for case in self.data["cases"]}


def stations_of(project: Deployment, whole: Served) -> Iterator[StationCases]:
    """A station without a report is left out. The plant's page says why it has none."""
    for name in whole.night.plant.stations if whole.night else project.layout.stations:
        with suppress(HTTPException):
            if found := _cases_of(find_report(project, whole.name, name)):
                yield found


def _cases_of(served: Served) -> StationCases | None:
    """Following a report takes seconds to start, so one without reviews is read as it was stored."""
    offered, page, delay = (served.folder / QUEUE_CASES).stat(), (served.folder / PAGE).stat(), ""
    if offered is None or reviews_of(served).files():
        try:
            now = follower_of(served).verdicts(served.project)
            return StationCases(served, now.offered, now.data)
        except InputError as error:
            delay = f"Decisions are saved, and the verdicts follow with the next check. {error}"
    return StationCases(served, *_stored(offered, page), delay) if offered and page else None


@lru_cache(maxsize=16)
def _stored(offered: StoredFile, page: StoredFile) -> tuple[QueueCases, dict[str, Any]]:
    cases = QueueCases.parse(offered.location.read_bytes(), offered.location)
    return cases, StoredPage(page.location.read_bytes()).data
