"""Where the tables lie in the nightly storage, and the index that says what each night's files should be."""

import hashlib
import re
import zlib
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel

from stepmine.privacy.columns import column_key, lasting_columns
from stepmine.settings import Settings
from stepmine.storage.places import Location, StoredFile
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.files.records import DamagedRecordError, Record

Table = Literal["deviations", "steps", "units", "cases"]
TABLES: tuple[Table, ...] = get_args(Table)
"""In the order of writing. `units` has the units that no case matches today."""
FORMAT = 1
_NIGHT = r"(\w[\w-]*)"


class Published(Record):
    """What the tables need of a night's outcome, in any of its formats."""

    format: int = 1
    at: datetime
    scheduled: bool
    stations: dict[str, dict[str, Any]] = {}


class Checksum(BaseModel, frozen=True):
    """Tells a table's file from a damaged one, or from another that has taken its name."""

    size: int
    crc32: int

    @classmethod
    def of(cls, path: Path) -> Self:
        content = path.read_bytes()
        return cls(size=len(content), crc32=zlib.crc32(content))


class IndexedNight(BaseModel, frozen=True):
    """What a night's tables were made from, and what they hold. A manual night has no files."""

    outcome_sha256: str | None
    """None where the tables are known to be older than the report."""
    days: tuple[date, ...] = ()
    files: dict[Table, Checksum] = {}
    kept: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    """The units' columns that the tables have, and those that they leave out."""


class TableIndex(Record):
    """Like the tables it is derived, so a night that it lacks or has wrong is only built again."""

    format: Literal[1] = 1
    nights: dict[str, IndexedNight] = {}

    @classmethod
    def read(cls, storage: Location) -> Self:
        try:
            return read_record(cls, _top(storage) / "index.json") or cls()
        except DamagedRecordError:
            return cls()

    @classmethod
    def add(cls, storage: Location, nights: dict[str, IndexedNight]) -> None:
        write_record(cls(nights=cls.read(storage).nights | nights), _top(storage) / "index.json")


def _top(storage: Location) -> Location:
    return storage / "tables" / f"v{FORMAT}"


def table_file(storage: Location, table: Table, night: str) -> Location:
    return _top(storage) / table / f"{night}.parquet"


def outcome_file(storage: Location, night: str) -> Location:
    return storage / "published" / f"{night}.json"


def sha256_of(outcome: bytes) -> str:
    return hashlib.sha256(outcome).hexdigest()[:16]


@dataclass(frozen=True)
class StoredNight:
    """What the listings and the index show of a night."""

    storage: Location
    name: str
    outcome: StoredFile | None
    files: dict[Table, StoredFile]
    indexed: IndexedNight | None

    @property
    def is_whole(self) -> bool:
        """Whether its files are there, at the sizes with which they were written."""
        sums = self.indexed.files if self.indexed else {}
        return all(table in self.files and self.files[table].size == sums[table].size for table in sums)

    def is_behind(self, settings: Settings) -> bool:
        """Whether its tables are not those that its report and these settings give."""
        if (indexed := self.indexed) is None:
            return True
        if not indexed.files:
            return False
        forgotten = {column_key(name) for name in settings.forgotten.columns}
        has_other_columns = forgotten.intersection(map(column_key, indexed.kept)) or (
            indexed.passed_over and lasting_columns(indexed.passed_over, settings)
        )
        return bool(has_other_columns) or self.is_outdated

    @property
    def is_outdated(self) -> bool:
        """Whether it was published again after its tables were written. A copy may have moved the times."""
        if self.outcome is None or (self.indexed and self.indexed.outcome_sha256 is None):
            return self.outcome is not None
        if "cases" in self.files and self.files["cases"].modified_s >= self.outcome.modified_s:
            return False
        published = sha256_of(self.outcome.location.read_bytes())
        return self.indexed is None or self.indexed.outcome_sha256 != published


def stored_nights(storage: Location) -> list[StoredNight]:
    """Each night that has an outcome or tables. Files under other names are passed over."""
    outcomes = {
        found[1]: file
        for file in (storage / "published").files()
        if (found := re.fullmatch(rf"{_NIGHT}\.json", file.relative))
    }
    listed = {file.relative: file for file in _top(storage).files()}
    with_tables = {found[1] for name in listed if (found := re.fullmatch(rf"cases/{_NIGHT}\.parquet", name))}
    index = TableIndex.read(storage).nights

    def stored(name: str) -> StoredNight:
        files = {table: listed[path] for table in TABLES if (path := f"{table}/{name}.parquet") in listed}
        return StoredNight(storage, name, outcomes.get(name), files, index.get(name))

    return [stored(name) for name in sorted({*outcomes, *with_tables})]
