"""Entries in a folder or on S3. Each save is a new small file, so that nobody needs a lock."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from stepmine.reviews.entries import Entry, merged
from stepmine.reviews.statements import Said, entries_of
from stepmine.storage.places import Location, StoredFile
from stepmine.storage.records import write_record
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_eventlog.files.records import Record

_OF_ONE_VIDEO = re.compile(r"review-([0-9a-f]{16})-[\w-]+\.json")


class ReviewFile(Record):
    """One save, in the lowest format that holds it.

    Format 1 holds only entries. Format 2, which a page on disk saves, adds statements, and 3 inspections.
    """

    remedy = "Save it again, or delete it."

    format: Literal[1, 2, 3] = 3
    entries: list[Said]


@dataclass(frozen=True)
class Saved:
    """What a place holds."""

    entries: list[Entry]
    """With those that were taken back, the earliest first."""
    sources: dict[str, Location]
    """The file of each entry, by its id."""
    others: list[Location]
    """The files that are no saves."""
    faults: list[str]
    """A message for each save that cannot be read."""


def save_entries(place: Location, entries: Iterable[Entry]) -> None:
    """Add entries to a folder. Saving the same ones again changes nothing."""
    by_video = defaultdict(list)
    for entry in entries:
        by_video[_key(entry.sha256)].append(entry)
    for key, own in by_video.items():
        if not (file := place / f"review-{key}-{own[0].id}-{len(own)}.json").exists():
            has_inspection = any(entry.kind == "inspected" for entry in own)
            write_record(ReviewFile(format=3 if has_inspection else 1, entries=[*own]), file, indent=1)


def read_entries(place: Location, about: Collection[str] | None = None) -> Saved:
    """The entries in a file or folder. With `about`, files named for other videos' hashes are not fetched."""
    keys = None if about is None else {_key(sha256) for sha256 in about}
    entries: list[Entry] = []
    sources: dict[str, Location] = {}
    others, faults = [], []
    files = [one] if (one := place.stat()) else [file for file in place.files() if _is_visible(file)]
    parsed = _parsed_in(place)
    for changed in parsed.keys() - files:
        parsed.pop(changed, None)
    for file in files:
        named = _OF_ONE_VIDEO.fullmatch(file.relative.rpartition("/")[2])
        if named and keys is not None and named[1] not in keys:
            continue
        try:
            found = parsed[file] = parsed[file] if file in parsed else _entries_in(file)
        except (StepmineError, OSError) as error:
            faults.append(str(error))
            continue
        if found is None:
            others.append(file.location)
        entries += found or ()
        sources |= {entry.id: file.location for entry in found or ()}
    return Saved(merged(entries), sources, others, faults)


def _key(sha256: str) -> str:
    return (
        sha256[:16] if re.match("[0-9a-f]{16}", sha256) else hashlib.sha256(sha256.encode()).hexdigest()[:16]
    )


def _is_visible(file: StoredFile) -> bool:
    return not any(part.startswith((".", "~$")) for part in file.relative.split("/"))


@lru_cache(maxsize=32)
def _parsed_in(place: Location) -> dict[StoredFile, tuple[Entry, ...] | None]:
    """What was read from a place before, so that a large folder costs only its new files."""
    return {}


def _entries_in(file: StoredFile) -> tuple[Entry, ...] | None:
    """None for a file of another kind. People rename saves, so the content decides."""
    if not file.relative.lower().endswith(".json"):
        return None
    content = file.location.read_bytes()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.location}: it is damaged ({error}). {ReviewFile.remedy}") from None
    if not (isinstance(document, dict) and "entries" in document):
        return None
    return tuple(entries_of(ReviewFile.parse(content, file.location).entries))
