"""Versioned records in a place."""

from typing import TypeVar

from stepmine.storage.places import Location
from stepmine_eventlog.files.records import Record

R = TypeVar("R", bound=Record)


def read_record(kind: type[R], place: Location) -> R | None:
    """The record at `place`, in today's format; None if none was written."""
    return kind.parse(place.read_bytes(), place) if place.exists() else None


def write_record(record: Record, place: Location, indent: int | None = None) -> None:
    """It appears whole or not at all. Files that people may open are indented."""
    place.write_bytes(record.model_dump_json(indent=indent).encode())
