"""What a check is asked to do."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from stepmine.checking.references import References
from stepmine.findings.norms import Basis
from stepmine.recordings.open_end import OpenEnd
from stepmine.settings import Settings
from stepmine.storage.places import Location, locate
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import Renames
from stepmine_eventlog.table import EventLog
from stepmine_eventlog.tables.dataframes import FRAME
from stepmine_eventlog.units.export import Units


@dataclass(frozen=True)
class Job:
    """The inputs of a check. Each stage uses those that it needs."""

    source: Path | EventLog
    """A run folder, a log's file, or a log."""
    reference: Path
    settings: Settings = field(default_factory=Settings)
    baseline_log: Path | None = None
    corrections: Path | None = None
    """A file of reviews or corrections, or a folder of them."""
    model_revision: str | None = None
    """The commit that the model was taken from, where the caller knows it."""
    scratch: Path | None = None
    """A passing folder that holds the inputs. The report names them without it."""
    notes: tuple[str, ...] = ()
    """Sentences that the caller adds to the report's notes."""
    remarks: Mapping[str, str] = field(default_factory=dict)
    """By a video's address, a sentence to add to the reason of each case that was filmed in it."""
    reviews: Location | None = None
    """A further folder of reviews, which need not exist yet."""
    units: Path | Units | None = None
    """A manufacturing system's export, a folder of them, or their rows."""
    variants: Path | None = None
    """A folder with a reference for each variant."""
    split_option: bool = False
    """Whether the caller asked for the split, whatever the settings say."""
    more_to_come: bool = False
    """Whether a later check takes the cameras' next files, so that a case that is still open can wait."""
    due_at: datetime | None = None
    """When a check that runs each day was due."""
    resumed: Sequence[OpenEnd] = ()
    """Where the check before left off. The run holds those videos again."""
    history: Path | Location | None = None
    """The earlier nights, whose cases set the thresholds."""
    night: str | None = None
    """This night's name there. Without one, it is found as for the report."""
    basis: Basis | None = None
    """What the night was first judged against, if it is judged again."""

    @cached_property
    def references(self) -> References:
        return References.read(self.reference, self.variants, self.renames)

    @cached_property
    def renames(self) -> Renames:
        return self.settings.check.renames

    @property
    def run_folder(self) -> Path | None:
        return self.source if isinstance(self.source, Path) and self.source.is_dir() else None

    def review_places(self) -> list[Location]:
        if self.corrections and not self.corrections.exists():
            raise InputError(f"{self.corrections}: there is no such file or folder. Check the path.")
        return [locate(place) for place in (self.corrections, self.reviews) if place]

    def shown(self, source: Path | Location | EventLog) -> str:
        """An input as the report names it."""
        return str(FRAME) if isinstance(source, EventLog) else self.without_scratch(str(source))

    def without_scratch(self, text: str) -> str:
        return text.replace(f"{self.scratch}{os.sep}", "") if self.scratch else text
