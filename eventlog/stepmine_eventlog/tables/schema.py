"""What a table means: its columns, and the notation of its times."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from stepmine_eventlog.names import listed
from stepmine_eventlog.settings import DateOrder
from stepmine_eventlog.tables.time_columns import Edges


@dataclass(frozen=True)
class TableSchema:
    """All that it takes to turn a table's text into times."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """By role, the names of the columns other than the times."""
    offsets: Edges = field(default_factory=dict)
    """The times that count from a start, each with its unit."""
    clock: Edges = field(default_factory=dict)
    decimal_mark: str = ""
    date_order: DateOrder | None = None
    time_zone: str = "UTC"
    dates_give: Literal["clock", "lengths", "order"] = "clock"
    """Where the dates fit several orders, only what those agree on is kept."""

    def names(self) -> set[str]:
        """The names of all columns that have a role."""
        times = (*self.offsets.values(), *self.clock.values())
        return {*self.columns.values(), *(name for one in times for name in (one.name, one.day))}

    def __str__(self) -> str:
        """The schema in the words of the settings."""
        named = list(self.columns.items())
        for edge, one in (*self.offsets.items(), *self.clock.items()):
            role = edge if one.edge != "time" or len(self.offsets | self.clock) > 1 else "time"
            named += [(role, one.name), ("date" if role == "time" else f"{role}_date", one.day)]
        parts = {
            "columns": "{" + ", ".join(f"{role}: {listed([name])}" for role, name in named if name) + "}",
            "time_unit": " and ".join(dict.fromkeys(one.unit for one in self.offsets.values())),
            "decimal_mark": f'"{self.decimal_mark}"' if self.decimal_mark else "",
            "date_order": self.date_order if self.dates_give == "clock" else "unknown (no dates are kept)",
            "time_zone": self.time_zone if self.clock else "",
        }
        line = ", ".join(f"{name} {value}" for name, value in parts.items() if value and value != "{}")
        untimed = "" if self.offsets or self.clock else "no times, in the order of its rows"
        return " and ".join(filter(None, (line, untimed)))
