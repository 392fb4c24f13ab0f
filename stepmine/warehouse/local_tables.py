"""The tables of a period as local files, each sound and up to date, whatever state the storage is in."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from stepmine.settings import Settings
from stepmine.storage.places import Location, UnreachableError
from stepmine.warehouse.database import connect, parquet_rows
from stepmine.warehouse.layout import Checksum, StoredNight, Table, TableIndex, stored_nights
from stepmine.warehouse.publish import BuiltNight, build, upload

logger = logging.getLogger(__name__)

_DOWNLOADS_AT_ONCE = 8


class LocalTables:
    """Only the files of nights that have a day of the period are fetched. They last as long as `stack`.

    Tables that must be built again are kept in a scratch folder. With `repair` they are also stored, where
    the storage allows it.
    """

    def __init__(
        self, storage: Location, settings: Settings, period: tuple[date, date], stack: ExitStack, repair: bool
    ) -> None:
        self._storage, self._settings, self._stack, self._repair = storage, settings, stack, repair
        self._scratch = Path(stack.enter_context(TemporaryDirectory(prefix="stepmine-")))
        self._built: dict[str, BuiltNight] = {}
        self._period, nights = period, stored_nights(storage)
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            due = list(pool.map(self._must_be_built, nights))
        self._build([night for night, is_due in zip(nights, due, strict=True) if is_due])
        self._nights = [night for night in nights if night.indexed and self._has_one_of(night.indexed.days)]

    def _has_one_of(self, days: Iterable[date]) -> bool:
        return any(self._period[0] <= day <= self._period[1] for day in days)

    def _must_be_built(self, night: StoredNight) -> bool:
        """A night that is behind can wait if it is known to lie outside the period."""
        if not night.is_behind(self._settings):
            return False
        if self._period == (date.min, date.max) or "cases" not in night.files or night.is_outdated:
            return True
        if night.indexed:
            return self._has_one_of(night.indexed.days)
        with night.files["cases"].location.reading() as path, connect({}) as database, suppress(duckdb.Error):
            found = parquet_rows(database, [path]).select("day::DATE").distinct().fetchall()
            # The units that were only booked are not among the cases, and may lie a day further out.
            near = [day + timedelta(days) for (day,) in found if day for days in (-1, 0, 1)]
            return not near or self._has_one_of(near)
        return True

    @property
    def gaps(self) -> list[str]:
        return [built.gap for built in self._built.values() if built.gap]

    def paths(self, table: Table) -> list[Path]:
        def fetched(night: StoredNight) -> Path | None:
            if night.indexed is None or table not in night.files:
                return None
            path = self._stack.enter_context(night.files[table].location.reading())
            return path if Checksum.of(path) == night.indexed.files[table] else None

        nights = [night for night in self._nights if night.name not in self._built]
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            paths = list(pool.map(fetched, nights))
        self._build([night for night, path in zip(nights, paths, strict=True) if path is None])
        return [*filter(None, paths), *(one.paths[table] for one in self._built.values() if one.paths)]

    def _build(self, nights: list[StoredNight]) -> None:
        built = [build(night, self._settings, self._scratch) for night in nights]
        self._built |= {one.name: one for one in built}
        for one in built:
            if one.gap:
                logger.warning(one.gap)
        if self._repair and (whole := [one for one in built if one.indexed and not one.gap]):
            try:
                indexed = {name: entry for one in whole for name, entry in upload(one, self._storage).items()}
                TableIndex.add(self._storage, indexed)
            except (OSError, UnreachableError) as error:
                logger.info("The tables that were built again could not be stored: %s", error)
