"""Removes old clips, frames and names from any folders, whether they hold projects, nights or reports."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from stepmine.nightly.retention import stored_runs
from stepmine.nightly.store import Night, Store
from stepmine.privacy.expiry import NameRemover
from stepmine.privacy.stored import StoredFolder, folders_among
from stepmine.settings import Settings
from stepmine.storage.places import Location, StoredFile, locate
from stepmine.storage.retention import is_past, remove_old_clips, remove_old_frames
from stepmine.warehouse.publish import publish_tables
from stepmine_eventlog.errors import InputError

_IN_A_NIGHT = re.compile(r"(.*?)(?:/stations/[^/]+)?/runs/[\w-]+/plan\.json|(.*)/reports/[\w-]+/.*cases\.csv")


@dataclass(frozen=True)
class Tidied:
    clips: int
    frames: int
    with_names: int
    """The files from which names were removed."""
    damaged: int


def storages_among(files: Sequence[StoredFile]) -> list[Store]:
    """The nightly storages that these files lie in."""
    found = filter(None, (_IN_A_NIGHT.fullmatch(str(file.location).replace("\\", "/")) for file in files))
    tops = {(one[1] or one[2], bool(one[1])) for one in found if one[1] or one[2]}
    # Anyone may call a folder `reports`, so that alone makes no storage.
    ours = {top for top, has_plan in tops if has_plan or Store(locate(top)).published.files()}
    return [Store(locate(top)) for top in sorted(ours)]


def tidy(places: Sequence[Location], given: Settings | None, days: int | None) -> Tidied:
    """`days` takes the place of each station's `report.keep_days`."""
    plant, remover, clips, frames = given or Settings(), NameRemover(), 0, 0
    stations = {name: plant.of_station(name) for name in plant.stations}

    def kept_for(settings: Settings) -> int | None:
        return settings.report.keep_days if days is None else days

    for place in places:
        files, of_nights = place.files(), set[str]()
        clips += remove_old_clips(
            place, kept_for(plant), {name: kept_for(own) for name, own in stations.items()}
        )
        frames += remove_old_frames(place, kept_for(plant), below="")
        for store in storages_among(files):
            for stored in stored_runs(store):
                night, settings = stored.night, stored.settings(plant)
                of_nights |= {str(night.whole.report), str(night / "")}
                is_meant = place.holds(night.report / "report.html") or place.holds(night.plan_file)
                if is_meant and is_past(stored.made_s, kept_for(settings)):
                    stored.clear(settings if given else _with_its_columns(settings, night), remover)
            publish_tables(store.top, plant)  # those of 0.2.0 may hold names
        others = [f for f in folders_among(files) if (f.is_report or f.is_run) and not _lies_in(f, of_nights)]
        due = [f for f in others if is_past(f.made_s, kept_for(_of_station(f, stations, plant)))]
        # A plant's report has the rows of the stations' reports below it.
        covers = [
            f
            for f in others
            if f not in due and any(one.is_report and f.place.holds(one.place) for one in due)
        ]
        for folder in (*due, *covers):
            remover.clear(folder, plant)
    return Tidied(clips, frames, len(remover.changed), len(remover.damaged))


def _lies_in(folder: StoredFolder, places: set[str]) -> bool:
    address = str(folder.place)
    return any(address[: end.start()] in places for end in re.finditer(r"[/\\]|$", address))


def _of_station(folder: StoredFolder, stations: dict[str, Settings], plant: Settings) -> Settings:
    """A station's report is named after it, and its run lies in a folder that is."""
    names = str(folder.place).replace("\\", "/").split("/")[-2:]
    return next((stations[name] for name in reversed(names) if name in stations), plant)


def _with_its_columns(settings: Settings, night: Night) -> Settings:
    """Outside its project, only a night's own settings say which further columns name a unit."""
    with suppress(InputError):
        return settings.changed("report", unit_columns=night.plan.settings.report.unit_columns)
    return settings
