"""Where the tables lie in the nightly storage, and which nights lack theirs."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, get_args

from stepmine.storage.places import Location
from stepmine.storage.records import read_record
from stepmine_eventlog.files.records import Record

Table = Literal["deviations", "steps", "cases"]
TABLES: tuple[Table, ...] = get_args(Table)
"""In the order of writing: a night has its tables once it has `cases`."""
FORMAT = 1


class Published(Record):
    """What the tables need of a night's outcome, in any of its formats."""

    format: int = 1
    at: datetime
    scheduled: bool


def table_folder(storage: Location, table: Table) -> Location:
    return storage / "tables" / f"v{FORMAT}" / table


def table_files(storage: Location, table: Table) -> dict[str, Location]:
    """By night."""
    files = (file for file in table_folder(storage, table).files() if not file.relative.startswith("."))
    return {file.relative.removesuffix(".parquet"): file.location for file in files}


def outcome_of(storage: Location, night: str) -> Published | None:
    return read_record(Published, storage / "published" / f"{night}.json")


def nights_behind(storage: Location) -> Iterator[tuple[str, Published]]:
    """The scheduled nights that were published after their tables were written, or have none."""
    written_s = {file.relative: file.modified_s for file in table_folder(storage, "cases").files()}
    for file in (storage / "published").files():
        night = file.relative.removesuffix(".json")
        behind = not night.startswith(".") and written_s.get(f"{night}.parquet", 0) < file.modified_s
        if behind and (outcome := outcome_of(storage, night)) and outcome.scheduled:
            yield night, outcome
