"""Removes the clips and the names of the nights that are past `report.keep_days`."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from stepmine.nightly.planning.inputs import CORRECTIONS, UNITS
from stepmine.nightly.planning.units import rewrite_units
from stepmine.nightly.store import Night, Store
from stepmine.nightly.succession import settings_today
from stepmine.privacy.archives import archive_without_people
from stepmine.privacy.erasure import Erasure
from stepmine.privacy.expiry import REMOVED, NameRemover, is_marked
from stepmine.privacy.report_files import Edits
from stepmine.privacy.stored import folders_among
from stepmine.settings import Settings
from stepmine.storage.places import StoredFile
from stepmine.storage.retention import is_past, remove_old_clips
from stepmine_eventlog.errors import InputError


@dataclass(frozen=True)
class NightFiles:
    """What one station's night keeps besides its report: its inputs, its runs and its stages' files."""

    night: Night
    files: list[StoredFile]

    def _named(self, name: str) -> list[StoredFile]:
        return [file for file in self.files if file.location.name == name]

    @property
    def made_s(self) -> float:
        """When it was last run. Reviews write its other files anew."""
        return min(file.modified_s for file in self._named(self.night.plan_file.name) or self.files)

    @property
    def is_cleared(self) -> bool:
        return is_marked(next(iter(self._named(REMOVED)), None), self.files)

    def settings(self, plant: Settings) -> Settings:
        """Those that hold for it today."""
        with suppress(InputError):  # a former station's night whose plan is lost
            return settings_today(self.night, plant)
        return plant

    def archive_edits(self, settings: Settings) -> Edits:
        """Earlier releases archived whole exports. They may go once `rewrite_units` has taken the units."""
        edits: Edits = {}
        for file in self._named(self.night.inputs.name):
            before = file.location.read_bytes()
            try:
                if (after := archive_without_people(before, CORRECTIONS, UNITS, settings.read)) != before:
                    edits[file.location] = after
            except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError):
                edits[file.location] = None
        return edits

    def clear_inputs(self, erasure: Erasure, remover: NameRemover) -> None:
        """Erase from its copies of the units and of the corrections."""
        try:
            rewrite_units(self.night, erasure.of_units)
        except InputError:
            remover.write({self.night.inputs: None})
        else:
            remover.write(self.archive_edits(erasure.settings))

    def clear(self, settings: Settings, remover: NameRemover) -> None:
        """Remove its names, also from its report and from the plant's."""
        night, erasure = self.night, Erasure(settings, all_names=True)
        reports = (night.report, night.whole.report)
        published = [
            folder for folder in folders_among(night.whole.report.files()) if folder.place in reports
        ]
        # The stages' files come first, as a review builds the report from them.
        for folder in (*folders_among(self.files), *published):
            remover.clear(folder, settings)
        self.clear_inputs(erasure, remover)
        (night / REMOVED).write_bytes(b"")


def stored_runs(store: Store) -> Iterator[NightFiles]:
    """Each station's part of every night, former stations' too."""
    for own in store.of_all_stations():
        by_night = defaultdict(list)
        for file in own.runs.files():
            by_night[file.relative.partition("/")[0]].append(file)
        for name, files in by_night.items():
            night = Night(own, name)
            if any(file.location in (night.plan_file, night.inputs) for file in files):
                yield NightFiles(night, files)


def remove_expired(store: Store, plant: Settings) -> None:
    """For all stations of a storage, each by its own limit. `plant` has all of today's stations."""
    own_days, remover = {}, NameRemover()
    for stored in stored_runs(store):
        if stored.is_cleared:
            continue
        settings = stored.settings(plant)
        own_days[stored.night.store.station] = days = settings.report.keep_days
        if is_past(stored.made_s, days):
            stored.clear(settings, remover)
    own_days |= {name: plant.of_station(name).report.keep_days for name in plant.stations}
    remove_old_clips(store.reports, plant.report.keep_days, own_days)
