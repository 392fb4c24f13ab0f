"""A label table as it was typed. A row that is not changed keeps every character."""

import csv
import io
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from stepmine_eventlog.read import read_sheet
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import roles_of
from stepmine_eventlog.tables.formulas import shield, unshield
from stepmine_eventlog.tables.step_tables import lacks

_BYTE_ORDER_MARK = "\ufeff"


class TypedTable:
    """Rows are numbered as in the readers' messages. Cells go by their column's position."""

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        sheet = read_sheet(path, settings, partial(lacks, settings=settings))
        text = path.read_bytes().decode(settings.encoding)
        self._settings, self._separator, self._header_row = settings, sheet.separator, sheet.header_row
        self._mark = _BYTE_ORDER_MARK * text.startswith(_BYTE_ORDER_MARK)
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        lines = io.StringIO(text.removeprefix(_BYTE_ORDER_MARK), newline="").readlines()
        reader = csv.reader(lines, delimiter=sheet.separator, skipinitialspace=True)
        self._texts: dict[int, str] = {}
        self._cells: dict[int, list[str]] = {}
        first = 0
        for number, cells in enumerate(reader, start=1):
            self._texts[number], first = "".join(lines[first : reader.line_num]), reader.line_num
            self._cells[number] = [unshield(cell.strip()) for cell in cells]
        self.header = tuple(self._cells[sheet.header_row])

    def column(self, *roles: str) -> int | None:
        """The best-named column of the first of these roles that the table has."""
        found = roles_of(self.header, self._settings)
        return next((found[role][0] for role in roles if role in found), None)

    def cells(self, row: int) -> dict[int, str]:
        """Those that are filled."""
        return {place: cell for place, cell in enumerate(self._cells[row]) if cell}

    def line(self, cells: Mapping[int, str], width: int) -> str:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self._separator, lineterminator=self._line_end)
        writer.writerow(shield(cells.get(place, "")) for place in range(width))
        return text.getvalue()

    def as_typed(self, row: int) -> str:
        text = self._texts[row]
        return text if text.endswith(("\n", "\r")) else text + self._line_end

    def content(
        self, header: Sequence[str], replaced: Mapping[int, str], added: str, after: int | None
    ) -> bytes:
        """The file with some rows replaced, and text added after a row, or else after the header."""
        texts = {row: self.as_typed(row) for row in self._texts} | dict(replaced)
        if tuple(header) != self.header:
            texts[self._header_row] = self.line(dict(enumerate(header)), len(header))
        texts[after or self._header_row] += added
        return (self._mark + "".join(texts.values())).encode(self._settings.encoding)
