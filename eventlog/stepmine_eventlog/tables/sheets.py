"""A table as text, under the row that is its header. CSV and TSV files are read here."""

import csv
import gzip
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.files import limits
from stepmine_eventlog.names import listed
from stepmine_eventlog.tables.formulas import unshield
from stepmine_eventlog.tables.row_locations import RowFaults

HEADER_WITHIN_ROWS = 50
_SEPARATORS = ",;\t|"
_ROWS_AT_ONCE = 500
"""Few enough to be gone before the garbage collector looks at them."""
_FREE_CELLS = 5_000_000
"""So many may be left out at the ends of rows, however few are given."""
_FENCE = re.compile(r"\s*(?:```|~~~)[`~]*(?:csv|tsv|text|txt)?\s*")
"""Stands around a table that was copied from a chat, with the chat's own words outside."""

Lacks = Callable[[Sequence[str]], list[str]]
"""Says which columns a row lacks to be the header."""


class Column(NamedTuple):
    """A column's name as typed, and its cells as text by row number."""

    name: str
    cells: pd.Series


@dataclass(frozen=True)
class Sheet:
    """The columns that have a name, without the blank rows."""

    faults: RowFaults
    header_row: int
    columns: tuple[Column, ...]
    separator: str
    """Empty for a workbook or a DataFrame."""
    lone_rows: frozenset[int]
    """The rows that end after their first cell."""

    @property
    def path(self) -> Path:
        return self.faults.source

    def without(self, rows: pd.Index) -> "Sheet":
        """The sheet less the rows with these numbers."""
        if rows.empty:
            return self
        return replace(self, columns=tuple(Column(name, cells.drop(rows)) for name, cells in self.columns))


def read_text_table(faults: RowFaults, encoding: str, lacks: Lacks) -> Sheet:
    """A CSV or TSV file, gzipped or not."""
    path = faults.source
    limits.check_stream(path, (b"\n", b"\r"), limits.MAX_EVENTS + HEADER_WITHIN_ROWS)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            top = list(islice(_lines(file, path), HEADER_WITHIN_ROWS))
            guesses = {
                separator: top_rows(csv.reader(top, delimiter=separator, skipinitialspace=True))
                for separator in _SEPARATORS
            }
            separator = next((s for s, rows in guesses.items() if not all(map(lacks, rows))), None)
            if separator is None:
                raise no_header(path, [row for rows in guesses.values() for row in rows], lacks)
            file.seek(0)
            return sheet_of(_records(_lines(file, path), separator, faults), faults, lacks, separator)
    except UnicodeError:
        raise InputError(
            f'{path}: this is not {encoding} text. Save it as "CSV UTF-8", or name its encoding '
            "in the setting read.encoding (cp1252 or utf-16, say)."
        ) from None
    except csv.Error as error:
        raise InputError(f"{path}: this is not a readable table ({error}). Export it again.") from None


def _lines(file: IO[str], path: Path) -> Iterator[str]:
    longest = limits.MAX_LINE_LENGTH
    for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), start=1):
        if len(line) > longest:
            raise LimitError(
                f"{path}, line {number}: it is longer than {longest:,} characters, which is the limit. "
                "Give each step a line of its own."
            )
        yield line.removeprefix("\ufeff")


def _records(lines: Iterator[str], separator: str, faults: RowFaults) -> Iterator[list[str]]:
    """Each row's cells. A row with a stray quotation mark does not take the lines after it along."""
    taken: list[str] = []
    again: deque[str] = deque()

    def unread() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            taken.append(line)
            yield line

    row = 1
    while True:
        try:
            for cells in csv.reader(unread(), delimiter=separator, skipinitialspace=True, strict=True):
                yield cells
                taken.clear()
                row += 1
            return
        except csv.Error as error:
            faults.refuse_rows(
                [row],
                f"a quotation mark is misplaced or never closed ({error}). "
                "Put the whole cell in quotes, and double the quotes inside it.",
            )
        again.extendleft(reversed(taken[1:]))
        taken.clear()
        row += 1
        yield []


def top_rows(rows: Iterable[list[str]]) -> list[list[str]]:
    """The part of a table in which its header is looked for."""
    return [row[: limits.MAX_COLUMNS] for row in islice(rows, HEADER_WITHIN_ROWS)]


def no_header(path: Path, rows: Sequence[Sequence[str]], lacks: Lacks) -> InputError:
    """The refusal of a table in which none of `rows` is the header."""
    if not any(cell.strip() for row in rows for cell in row):
        return InputError(f"{path}: the file is empty. It needs a header, and rows under it.")
    best = max(rows, key=lambda row: (-len(lacks(row)), len(row)))
    return InputError(
        f"{path}: there is no column {' and no column '.join(lacks(best))}; the header seems to be "
        f"{listed(best)}. Add or rename the column, or give its name in the setting read.columns."
    )


def sheet_of(rows: Iterable[list[str]], faults: RowFaults, lacks: Lacks, separator: str) -> Sheet:
    """The table that starts at the first row that lacks nothing."""
    path, numbered = faults.source, enumerate(rows, start=1)
    fenced = outside = False
    for header_row, header in numbered:
        if not lacks(header[: limits.MAX_COLUMNS]):
            break
        fenced |= _FENCE.fullmatch("".join(header)) is not None
        faults.pass_over([header_row] * (not _is_layout("".join(header))), "text above the header.")
    else:
        raise faults.first_fault or no_header(path, [], lacks)
    parts = {place: [np.empty(0, object)] for place, name in enumerate(header) if name.strip()}
    width = max(parts) + 1
    numbers: list[int] = []
    batch: list[list[str]] = []
    lone = set()
    given = 0

    def store() -> None:
        if width > limits.MAX_COLUMNS or len(numbers) * width > limits.MAX_CELLS:
            raise LimitError(
                f"{path}: it has more than {limits.MAX_COLUMNS:,} columns or {limits.MAX_CELLS:,} cells, "
                "which is the limit. Remove the columns that are not needed."
            )
        if len(numbers) * width > _FREE_CELLS + 10 * given:
            raise LimitError(
                f"{path}: its rows have under a tenth of the header's {width:,} columns, which is the limit "
                "for so many rows. Remove the columns that are not needed."
            )
        for place, texts in enumerate(zip(*batch, strict=True)):
            if place in parts:
                plain = {text: unshield(text.strip()) for text in set(texts)}
                parts[place].append(np.fromiter(map(plain.__getitem__, texts), object, len(texts)))
        batch.clear()

    for number, cells in numbered:
        text = "".join(cells)
        if _FENCE.fullmatch(text):
            outside = fenced and not outside
            continue
        if _is_layout(text):
            continue
        if outside or cells == header:
            faults.pass_over([number], "text outside the table." if outside else "the header again.")
            continue
        if len(cells) == 1:
            lone.add(number)
        if len(cells) > len(header) and separator and "".join(cells[len(header) :]).strip():
            faults.refuse_rows(
                [number],
                f"it has {len(cells)} cells, but the header has {len(header)}. "
                "Put quotes around cells that hold the separator, such as numbers with a decimal comma.",
            )
            continue
        batch.append(cells if len(cells) == width else cells[:width] + [""] * (width - len(cells)))
        numbers.append(number)
        given += len(cells)
        if len(batch) == _ROWS_AT_ONCE:
            store()
    if len(numbers) > limits.MAX_EVENTS:
        raise limits.too_many_events(path)
    store()
    index = pd.Index(numbers, dtype="int64")
    names = {place: unshield(header[place].strip()) for place in parts}
    columns = tuple(
        Column(name, pd.Series(np.concatenate(parts.pop(place)), index, object, name))
        for place, name in names.items()
    )
    return Sheet(faults, header_row, columns, separator, frozenset(lone))


def _is_layout(text: str) -> bool:
    """Whether a row's cells, joined, are blank or a ruled line."""
    return not text.strip() or (not text.strip("-=:+_ ") and ("---" in text or "===" in text))
