"""Every verdict that a night's report has published, so that none is replaced without trace."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel

from stepmine.storage.places import Location
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.files.records import Record

EDITIONS = "editions.json"
"""The file's name in the folder of a station's report."""
REFERENCES = "references"
"""The folder of the storage that has a folder for each `reference_sha256`, with that reference's files."""

Cause = Literal["run", "review", "units"]
"""A run of the night, people's reviews, or an export of units that came after the night."""


class PublishedCase(BaseModel, frozen=True):
    """What a report said of a case. It names no person."""

    verdict: str
    deviations: list[tuple[str, str]] = []
    """The kind and the step of each."""
    unit: dict[str, str] = {}
    """Those of its unit's columns that last."""


class Edition(BaseModel, frozen=True):
    """One publication of a report."""

    at: datetime
    cause: Cause
    version: str
    model: str | None
    model_revision: str | None
    reference: str
    reference_sha256: str
    cases: dict[str, PublishedCase | None] = {}
    """By name: all cases if the model or the reference is new, and otherwise those that changed.

    None stands for a case that the report no longer has.
    """


class Editions(Record):
    """A report's editions, the earliest first. They are added to, and never rewritten by a night."""

    format: Literal[1] = 1
    editions: list[Edition] = []

    @classmethod
    def read(cls, report: Location) -> Self:
        """A report that an earlier release wrote has none until it is published again."""
        return read_record(cls, report / EDITIONS) or cls()

    def write(self, report: Location) -> None:
        write_record(self, report / EDITIONS)

    def by_case(self) -> dict[str, list[tuple[Edition, PublishedCase | None]]]:
        """All that was said of each case, the earliest first. The last is what the report says now."""
        said: dict[str, list[tuple[Edition, PublishedCase | None]]] = {}
        for edition in self.editions:
            for name, case in edition.cases.items():
                said.setdefault(name, []).append((edition, case))
        return said

    def with_edition(self, edition: Edition, cases: Mapping[str, PublishedCase]) -> Self:
        """Add a publication that has these cases, unless it says nothing new."""
        now = {name: case for name, said in self.by_case().items() if (case := said[-1][1])}
        last = self.editions[-1] if self.editions else None
        is_judged_alike = last and (last.model, last.reference_sha256) == (
            edition.model,
            edition.reference_sha256,
        )
        changed: dict[str, PublishedCase | None] = dict.fromkeys(name for name in now if name not in cases)
        changed |= {
            name: case for name, case in cases.items() if not is_judged_alike or case != now.get(name)
        }
        if is_judged_alike and not changed:
            return self
        return type(self)(editions=[*self.editions, edition.model_copy(update={"cases": changed})])

    def with_columns(self, is_kept: Callable[[str], bool]) -> Self:
        """The same editions with only some of the units' columns."""

        def reduced(case: PublishedCase | None) -> PublishedCase | None:
            unit = {name: text for name, text in case.unit.items() if is_kept(name)} if case else {}
            return case and case.model_copy(update={"unit": unit})

        return type(self)(
            editions=[
                edition.model_copy(update={"cases": {n: reduced(case) for n, case in edition.cases.items()}})
                for edition in self.editions
            ]
        )
