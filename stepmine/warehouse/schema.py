"""The tables' columns. The units' own follow these."""

from collections import defaultdict
from collections.abc import Iterable

from stepmine.findings.tables import CASE_COLUMNS, DEVIATION_COLUMNS
from stepmine.privacy.columns import column_key
from stepmine.warehouse.layout import Table

TYPES = {
    **dict.fromkeys(("start_s", "end_s", "at_s", "until_s", "cycle_s"), "DOUBLE"),
    **dict.fromkeys(("confidence", "fitness", "p_deviates"), "DOUBLE"),
    **dict.fromkeys(("start_time", "end_time", "time"), "TIMESTAMPTZ"),
    "alignment_cost": "INTEGER",
    **dict.fromkeys(("corrected", "spot_check"), "BOOLEAN"),
    "day": "DATE",
    "local_time": "TIMESTAMP",
}
"""Every other column is text."""
SHARED = ("night", "day", "local_time", "shift", "station", "case_id", "verdict", "variant")
PRODUCED_BY = ("model", "model_revision", "reference", "reference_sha256")
HISTORY = (*PRODUCED_BY, "earlier_verdicts")
"""What judged a case, and as JSON what was said of it before."""
FOUND = ("found_as", "match", "found_in_all")
"""What `find` adds to a row."""
OWN: dict[Table, tuple[str, ...]] = {
    "cases": (
        *(name for name in CASE_COLUMNS if name not in SHARED),
        *("start_time", "end_time", "cycle_s", "report", *HISTORY),
    ),
    "deviations": (*DEVIATION_COLUMNS, "time"),
    "steps": ("activity", "start_s", "end_s", "confidence", "start_time", "end_time"),
    "units": ("reason", "start_time", "end_time", "report", "earlier_verdicts"),
}
RESERVED = {*SHARED, *FOUND, *(name for names in OWN.values() for name in names)}


def unclashed(column: str) -> str:
    """A unit's column may be named as one of the tables' own. DuckDB does not tell letter cases apart."""
    if column_key(column) == "variant":
        return "variant"
    return f"unit_{column}" if column.lower() in RESERVED else column


def spellings(columns: Iterable[str]) -> dict[str, list[str]]:
    """The units' columns, each under one name with all its spellings. Small letters are preferred.

    >>> spellings(["Serial", "verdict", "Work Order", "serial"])
    {'serial': ['serial', 'Serial'], 'Work Order': ['Work Order']}
    """
    alike = defaultdict(list)
    for name in dict.fromkeys(columns):
        if name not in RESERVED:
            alike[column_key(name) or name].append(name)
    ordered = (sorted(names, key=lambda name: (name != name.lower(), name)) for names in alike.values())
    return {names[0]: names for names in ordered}
