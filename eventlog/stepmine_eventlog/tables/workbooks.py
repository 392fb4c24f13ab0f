"""The sheet of an Excel workbook that holds a table."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.files import limits
from stepmine_eventlog.names import listed
from stepmine_eventlog.tables.row_locations import RowFaults
from stepmine_eventlog.tables.sheets import Lacks, Sheet, no_header, sheet_of, top_rows

MAX_ROWS = 1_048_576
"""Excel's own limit."""
MAX_FORMAT_TAGS = 200_000
"""openpyxl makes an object of each, at some 30,000 a second."""

_FORMATS = re.compile(r"(?:styles|workbook|Types\]|docProps/\w+|chartsheets/\w+|charts/\w+)\.xml$|\.rels$")
_DAMAGED = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError),
    *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError),
)


def read_workbook(faults: RowFaults, wanted: str | None, lacks: Lacks) -> Sheet:
    """The sheet named `wanted`, or else the one visible sheet that has a header."""
    import openpyxl

    path = faults.source
    with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            _check_parts(zipfile.ZipFile(file), path)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                return _table({sheet.title: sheet for sheet in book.worksheets}, faults, wanted, lacks)
        except _DAMAGED as error:
            raise InputError(
                f"{path}: this is not a readable Excel workbook ({error}). Save it again as .xlsx or CSV."
            ) from None


def _check_parts(archive: zipfile.ZipFile, path: Path) -> None:
    limits.check_unpacked(path, sum(part.file_size for part in archive.infolist()))
    tags = 0
    for part in archive.infolist():
        if part.filename.endswith("sharedStrings.xml"):
            limits.check_bytes(path, part.file_size, limits.MAX_DOCUMENT_BYTES)
        elif _FORMATS.search(part.filename):
            limits.check_bytes(path, part.file_size, limits.MAX_DOCUMENT_BYTES)
            tags += archive.read(part).count(b"<")
            if tags > MAX_FORMAT_TAGS:
                raise LimitError(
                    f"{path}: its styles and names take more than {MAX_FORMAT_TAGS:,} XML tags, which is the "
                    "limit. Save the sheet as CSV."
                )


def _table(sheets: dict[str, Any], faults: RowFaults, wanted: str | None, lacks: Lacks) -> Sheet:
    path = faults.source
    if wanted is not None and wanted not in sheets:
        raise InputError(f'{path}: there is no sheet "{wanted}". Set read.sheet to one of {listed(sheets)}.')
    tops = {
        title: top_rows(_rows(sheet, path))
        for title, sheet in sheets.items()
        if title == wanted or (wanted is None and sheet.sheet_state == "visible")
    }
    titles = [title for title, top in tops.items() if not all(map(lacks, top))]
    if not titles:
        raise no_header(path, [row for top in tops.values() for row in top], lacks)
    if len(titles) > 1:
        raise InputError(
            f"{path}: the sheets {listed(titles)} all hold such a table. "
            "Name one in the setting read.sheet, or put all the rows on one sheet."
        )
    width = next(len(row) for row in tops[titles[0]] if not lacks(row))
    return sheet_of(_rows(sheets[titles[0]], path, width), faults, lacks, separator="")


def _rows(sheet: Any, path: Path, width: int | None = None) -> Iterator[list[str]]:
    """Each row up to its last filled cell."""
    sheet.reset_dimensions()  # Some programs write a wrong size.
    blank = None
    for number, values in enumerate(sheet.iter_rows(max_col=width, values_only=True), start=1):
        if number > MAX_ROWS:
            raise LimitError(
                f'{path}: the sheet "{sheet.title}" goes past row {MAX_ROWS:,}, which is the limit. '
                "Save it again in Excel, or as CSV."
            )
        # openpyxl gives one and the same tuple for all the rows that the file leaves out.
        cells = [] if values is blank else [_shown(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        blank = blank if cells else values
        yield cells


def _shown(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    return "" if value is None else str(value)
