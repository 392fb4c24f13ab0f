"""How a message points at a row of a file, and what becomes of the rows that are not read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed
from stepmine_eventlog.table import PassedOver


def place_of(source: Path | str) -> str:
    """How messages point into a file, but for the number.

    >>> place_of("labels.csv"), place_of("log.xes.gz")
    ('labels.csv, row', 'log.xes.gz, line')
    """
    ending = Path(str(source).lower().removesuffix(".gz")).suffix
    return f"{source}, " + {".xes": "line", ".eaf": "annotation", ".json": "segment"}.get(ending, "row")


def refuse_row(rows: pd.DataFrame, wrong: pd.Series | np.ndarray, complaint: str) -> None:
    """Refuse the first row that is wrong, if any is. The complaint may name the row's columns in braces."""
    if wrong.any():
        first = rows[np.asarray(wrong)].sort_values(["source", "row"]).iloc[0]
        others = int(wrong.sum()) - 1
        more = f" {others:,} more {'row has' if others == 1 else 'rows have'} this fault." if others else ""
        raise InputError(f"{place_of(first['source'])} {first['row']}: {complaint.format_map(first)}{more}")


class RowFaults:
    """One file's rows that are not read. A bad row refuses the file or, if `lenient`, is passed over."""

    def __init__(self, source: Path, lenient: bool = False) -> None:
        self.source, self._lenient = source, lenient
        self.first_fault: InputError | None = None
        self.rows: set[int] = set()
        self._by_reason: dict[tuple[str, bool], list[int]] = defaultdict(list)

    def pass_over(self, rows: Iterable[int], reason: str, *, is_fault: bool = False) -> None:
        """Each row keeps the first reason that it is given."""
        if new := set(rows) - self.rows:
            self.rows |= new
            self._by_reason[reason, is_fault] += new

    def refuse_rows(self, rows: Sequence[int], complaint: str, reason: str = "") -> None:
        """`reason` is the complaint as it is kept on record, if that differs."""
        error = InputError(f"{place_of(self.source)} {rows[0]}: {complaint}")
        if not self._lenient:
            raise error
        self.first_fault = self.first_fault or error
        self.pass_over(rows, reason or complaint, is_fault=True)

    def refuse(self, wrong: pd.Series, cells: pd.Series, complaint: str) -> None:
        """Refuse the cells that are wrong, if any are. In the complaint, {} stands for the cell."""
        if len(cells := cells[wrong.to_numpy()]):
            # A cell may hold a person's name, and the record lasts.
            reason = complaint.replace("{}", f'the cell under "{cells.name}"')
            self.refuse_rows(cells.index.tolist(), complaint.replace("{}", listed(cells.iloc[:1])), reason)

    def passed_over(self) -> tuple[PassedOver, ...]:
        found = [PassedOver(why, tuple(sorted(rows)), bad) for (why, bad), rows in self._by_reason.items()]
        return tuple(sorted(found, key=lambda one: one.rows[0]))
