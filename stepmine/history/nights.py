"""The history folder: a small file of figures for each night, and below `scores/` its cases' scores."""

import hashlib
import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import Literal, TypeVar
from urllib.parse import quote, unquote

from stepmine.findings.norms import Basis, Reading
from stepmine.findings.reviewed import Tally
from stepmine.history.scores import NightScores
from stepmine.recordings.manifest import Manifest
from stepmine.storage.places import Location, StoredFile
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record

logger = logging.getLogger(__name__)

R = TypeVar("R", bound=Record)

SCORES = "scores"


class NightFigures(Record):
    """A night's figures. A figure is None where no case gave it."""

    format: Literal[1] = 1
    name: str
    source: str
    """A hash of the videos or the log, by which a night that is checked again is known."""
    model: str | None
    reference: str
    verdicts: dict[str, int]
    unlike: int = 0
    fitness: float | None = None
    ged_nar: float | None = None
    cycle_s: float | None = None
    confidence: float | None = None
    reviews: Tally = Tally()
    report: str | None = None
    """Its report's folder, seen from the history folder, so that old clips can be found and removed."""
    scores: str | None = None
    """The name of its file in the folder `scores`, if any case was weighed."""
    readings: tuple[Reading, ...] = ()

    @property
    def checked(self) -> int:
        return sum(self.verdicts.values()) - self.verdicts.get("unchecked", 0)

    @property
    def conforming(self) -> float | None:
        """The share of the checked cases that conform."""
        return self.verdicts.get("conforms", 0) / self.checked if self.checked else None

    @property
    def confirmed(self) -> float | None:
        return self.reviews.confirmed

    def changes_since(self, earlier: "NightFigures") -> list[str]:
        """Which of "model" and "reference" differ."""
        return [part for part in ("model", "reference") if getattr(self, part) != getattr(earlier, part)]


@dataclass(frozen=True)
class History:
    """One station's nights, here or on S3. A file that cannot be read costs only its own night."""

    place: Location

    def entries(self) -> list[StoredFile]:
        """The files of the nights' figures."""
        return [
            file
            for file in self.place.files()
            if file.relative.endswith(".json") and "/" not in file.relative and file.relative[0] != "."
        ]

    def nights(self) -> list[NightFigures]:
        """Every night, by name."""
        return _figures_in(self.entries())

    def before(self, name: str, most: int) -> list[NightFigures]:
        """The last few nights whose names sort before this one, the latest first."""
        files = {unquote(file.relative.removesuffix(".json")): file for file in self.entries()}
        return _figures_in(files[other] for other in sorted(n for n in files if n < name)[-most:])[::-1]

    def name_for(self, manifest: Manifest) -> str:
        return name_among(self.nights(), source_of(manifest))

    def scores(self, file_name: str) -> NightScores | None:
        return _sound(NightScores, self.place / SCORES / file_name)

    def basis_of(self, name: str) -> Basis | None:
        """What a night was judged against, if it is in the history."""
        night = _sound(NightFigures, self._entry(name))
        scores = self.scores(night.scores) if night and night.scores else None
        return scores.basis if scores else None

    def add(self, night: NightFigures, scores: NightScores | None = None) -> None:
        """Add a night, or replace the one of its name. Its figures come last, as they lead to its scores."""
        if scores:
            write_record(scores, self.place / SCORES / scores.file_name)
        entry = night.model_copy(update={"scores": scores.file_name if scores else None})
        write_record(entry, self._entry(night.name), indent=2)

    def _entry(self, name: str) -> Location:
        return self.place / f"{quote(name, safe='')}.json"


def source_of(manifest: Manifest) -> str:
    """The `source` of a night of videos."""
    return short_hash(json.dumps(sorted((r.name, r.video.sha256 or "") for r in manifest.recordings)))


def short_hash(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def name_among(known: list[NightFigures], source: str | None) -> str:
    """The night on which the same videos were checked before; else today, numbered if that is taken."""
    for night in reversed(known):
        if night.source == source:
            return night.name
    today, taken = date.today().isoformat(), {night.name for night in known}
    names = (today if number == 1 else f"{today}.{number:02}" for number in count(1))
    return next(name for name in names if name not in taken)


def _figures_in(files: Iterable[StoredFile]) -> list[NightFigures]:
    nights = (night for file in files if (night := _sound(NightFigures, file.location)))
    return sorted(nights, key=lambda night: night.name)


def _sound(kind: type[R], file: Location) -> R | None:
    try:
        return read_record(kind, file)
    except InputError as error:
        logger.warning(f"The history leaves out {error}")
        return None
