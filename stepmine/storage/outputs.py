"""stepmine replaces only what it wrote."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from stepmine.storage.places import Location, locate
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record

_WRITTEN = ".stepmine-wrote.json"


def claim_folder(folder: Path | Location, names: Iterable[str], what: str, is_ours: bool) -> None:
    """Refuse to write these files into a folder that has one of them, unless it `is_ours` as `what`."""
    place = locate(folder)
    if place.exists():
        raise InputError(f"{folder}: this is a file, and {what} is a folder. Give --out another name.")
    for name in () if is_ours else names:
        if (place / name).exists():
            raise InputError(
                f"{place / name}: this file would be replaced, and its folder is not {what} that stepmine "
                "wrote. Move the file, or give --out another folder."
            )


class _Written(Record):
    """The SHA-256 of the single files that commands wrote into a folder, by name."""

    remedy = "Delete it."

    format: Literal[1] = 1
    files: dict[str, str] = {}


@contextmanager
def own_file(target: Path) -> Iterator[Path]:
    """Give a path to write to. It replaces `target` only if that is still as stepmine wrote it."""
    place, listing = locate(target), locate(target.with_name(_WRITTEN))
    written = (read_record(_Written, listing) or _Written()).files
    with TemporaryDirectory(prefix="stepmine-") as folder:
        yield (draft := Path(folder, target.name))
        sha256 = locate(draft).sha256()
        if place.exists() and place.sha256() not in (sha256, written.get(target.name)):
            raise InputError(
                f"{target}: this file would be replaced, and stepmine did not write it or it was changed "
                "since. Remove it, or give --out another name."
            )
        place.upload(draft)
    write_record(_Written(files=written | {target.name: sha256}), listing)
