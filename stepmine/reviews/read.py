"""Finds what people said about the recordings of one check."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stepmine.recordings.matching import at_station
from stepmine.recordings.recording import Recording
from stepmine.reviews.corrections import Correction, Finder, read_corrections
from stepmine.reviews.entries import Entry, merged
from stepmine.reviews.files import read_entries
from stepmine.storage.places import Location, locate
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_eventlog.names import Renames, listed
from stepmine_eventlog.settings import ReadSettings

logger = logging.getLogger(__name__)


@dataclass
class Reviews:
    """Both tables go by the recording's name."""

    corrections: dict[str, Correction] = field(default_factory=dict)
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    """With those that were taken back and the corrections' decisions, the earliest first."""
    sources: set[Location] = field(default_factory=set)
    """The corrections files that were used, and the files or folders of the entries."""
    faults: list[str] = field(default_factory=list)
    """A message for each file or row that could not be used."""


def read_reviews(
    places: Iterable[Path | Location],
    recordings: Sequence[Recording],
    hashes: Mapping[str, str],
    settings: ReadSettings,
    timed: bool = True,
    renames: Renames = Renames(),
) -> Reviews:
    """The entries and corrections about recordings of one video each. `hashes` has what each is known by.

    A folder serves many nights and people, so what is about other videos is passed over, and what cannot be
    read costs only itself. A file that is named outright is refused if none of it can be used.
    """
    reviews, said = Reviews(), defaultdict[str, list[Entry]](list)
    of_hash = defaultdict(list)
    for recording in recordings:
        of_hash[hashes.get(recording.name)].append(recording)
    for place in map(locate, places):
        is_file, saved = place.exists(), read_entries(place, hashes.values())
        faults, others, used = list(saved.faults), [], set()
        for entry in saved.entries:
            about = at_station(of_hash.get(entry.sha256, []), entry.station or "")
            if len({recording.station for recording in about}) != 1:
                others.append(entry.video)
                continue
            used.add(place)
            for recording in about:
                said[recording.name].append(entry)
        finder = Finder(recordings, paths_move=is_file) if saved.others else Finder([], False)
        for correction in read_corrections(place, saved.others, settings, timed):
            try:
                if isinstance(correction, StepmineError):
                    raise correction
                if found := finder.find(correction):
                    reviews.corrections[found.name] = correction.fitted(found)
                    used.add(correction.source)
                else:
                    others.append(correction["video"])
            except StepmineError as error:
                faults.append(str(error))
        if is_file and faults and not used:
            raise InputError(faults[0])
        if is_file and others:
            logger.warning(
                f"{place}: passed over, as they are not in this check: {listed(dict.fromkeys(others))}."
            )
        reviews.sources |= used
        reviews.faults += faults
    for name, correction in reviews.corrections.items():
        by = correction.source.name
        said[name] += [
            decision.as_entry(name, hashes.get(name, name), by) for decision in correction.decisions
        ]
    reviews.entries = {
        name: [e.renamed(renames) for e in merged(entries)] for name, entries in said.items() if entries
    }
    return reviews


def faults_in(path: Path | Location, settings: ReadSettings) -> list[str]:
    """A message for each file or row of a corrections folder that cannot be read."""
    saved = read_entries(place := locate(path))
    found = read_corrections(place, saved.others, settings)
    return [*saved.faults, *(str(one) for one in found if isinstance(one, StepmineError))]
