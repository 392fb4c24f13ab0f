"""The one table that holds labels, recognised steps and logs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby

import pandas as pd

IGNORE = "ignore"
"""The activity that marks labelled time to leave out."""
OTHER = "other:"
"""While a table is read, this stands before the name of each column that has no role."""
NO_STEP = "no_step"
"""While a table is read, this column marks the rows that are passed over, but whose case counts."""
ATTRIBUTES = "attributes"
"""While XES is read, this column holds each event's trace attributes."""

CaseColumns = Mapping[str, Mapping[str, str]]
"""By a column's name, the text of each case that has one."""
BLURS = ("start_blur_s", "end_blur_s")
"""How much later than written a step's start and end may be: 60 for 08:05, and a day for a bare date.

A start or an end that the file leaves out has an infinite blur, and the step's other time stands in for it.
"""


@dataclass(frozen=True)
class PassedOver:
    """Rows of a file that were not read, all for one reason. The reason quotes none of their cells."""

    reason: str
    rows: tuple[int, ...]
    is_fault: bool = False
    """Whether they were meant as data, unlike a title or a total."""

    def __str__(self) -> str:
        """
        >>> print(PassedOver("a total", (5, 7, 8, 9)))
        rows 5, 7-9: a total
        """
        runs = ([row for _, row in run] for _, run in groupby(enumerate(self.rows), lambda at: at[1] - at[0]))
        numbers = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
        return f"row{'s' * (len(self.rows) > 1)} {numbers}: {self.reason}"


@dataclass(frozen=True)
class TableReading:
    """How one file was read, as the report keeps it."""

    source: str
    schema: str
    """Its columns and the notation of its times, in one line."""
    passed_over: tuple[PassedOver, ...] = ()

    def __str__(self) -> str:
        count = sum(len(one.rows) for one in self.passed_over)
        rows = f"; {count:,} {'row is' if count == 1 else 'rows are'} passed over" if count else ""
        return f"{self.source} is read with {self.schema}{rows}."

    def notes(self) -> list[str]:
        """A sentence for each fault that cost rows."""
        return [
            f"{self.source}: {len(one.rows):,} of its rows {'were' if one.rows[1:] else 'was'} left out, "
            f"{'first' if one.rows[1:] else 'namely'} row {one.rows[0]}: {one.reason}"
            for one in self.passed_over
            if one.is_fault
        ]


@dataclass(frozen=True)
class EventLog:
    """Steps of cases, one a row, with each case's rows in the order in which they started.

    `events` always has `case_id`, `activity`, `start_s` and `end_s` (NaN where the source has no
    times). It may have `confidence`, `video`, `person`, `resource`, `start_time` and `end_time`
    (clock time), the `BLURS`, and `source` and `row`, which say where a reader found the step.
    """

    events: pd.DataFrame
    cases: tuple[str, ...]
    """Every case, also those without a step."""
    case_columns: CaseColumns = field(default_factory=dict)
    """What the source says about whole cases, such as a serial number."""
    readings: tuple[TableReading, ...] = ()
    """How its files were read."""

    def traces(self) -> dict[str, tuple[str, ...]]:
        """Each case's step names, in order."""
        steps: dict[str, list[str]] = {case: [] for case in self.cases}
        for case, activity in zip(
            self.events["case_id"].tolist(), self.events["activity"].tolist(), strict=True
        ):
            steps[case].append(activity)
        return {case: tuple(trace) for case, trace in steps.items()}
