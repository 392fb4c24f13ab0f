"""Makes a night's Parquet tables from its published reports."""

import logging
import re
from pathlib import PurePosixPath

import pandas as pd

from stepmine.findings.tables import CASE_COLUMNS, DEVIATION_COLUMNS, read_written
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.warehouse.database import connect, quoted
from stepmine.warehouse.layout import TABLES, Published, Table, nights_behind, outcome_of, table_folder
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import step_key

logger = logging.getLogger(__name__)

TYPES = {
    **dict.fromkeys(("start_s", "end_s", "at_s", "until_s", "cycle_s"), "DOUBLE"),
    **dict.fromkeys(("confidence", "fitness", "p_deviates"), "DOUBLE"),
    **dict.fromkeys(("start_time", "end_time", "time"), "TIMESTAMPTZ"),
    "alignment_cost": "INTEGER",
    "corrected": "BOOLEAN",
    "day": "DATE",
    "local_time": "TIMESTAMP",
}
"""Every other column is text."""
SHARED = ("night", "day", "local_time", "shift", "station", "case_id", "verdict", "variant")
OWN: dict[Table, tuple[str, ...]] = {
    "cases": (
        *(name for name in CASE_COLUMNS if name not in SHARED),
        "start_time",
        "end_time",
        "cycle_s",
        "report",
    ),
    "deviations": (*DEVIATION_COLUMNS, "time"),
    "steps": ("activity", "start_s", "end_s", "confidence", "start_time", "end_time"),
}
_RESERVED = {*SHARED, *(name for names in OWN.values() for name in names)}
_OF_PEOPLE = re.compile(
    r"person|worker|operator|employee|staff|assembler|inspector|technician|supervisor|subject|participant"
    r"|resource|user|login|badge|author|reviewer|e.?mail|(^|[\W_])by$|^(first|last|full|sur)?.?name$"
)


def publish_tables(storage: Location, settings: Settings, night: str | None = None) -> None:
    """Write the tables of a night that was just published or reviewed, and of any that lack theirs."""
    due = dict(nights_behind(storage))
    if night and (outcome := outcome_of(storage, night)) and outcome.scheduled:
        due[night] = outcome
    for name, outcome in due.items():
        write_tables(storage, name, outcome, settings, into=storage)


def write_tables(
    storage: Location, night: str, outcome: Published, settings: Settings, into: Location
) -> None:
    """A night whose report is damaged costs only its own rows."""
    files = (storage / "reports" / night).files()
    folders = [
        PurePosixPath("reports", night, f.relative).parent for f in files if f.location.name == "steps.csv"
    ]
    try:
        reports = [_read_report(storage, folder, night, outcome, settings) for folder in folders]
    except (InputError, KeyError) as error:
        logger.warning("The night %s is left out of the tables: %s", night, error)
        return
    with connect(settings.shifts) as database:
        for table in TABLES:
            frame = pd.concat(
                [pd.DataFrame(columns=[*SHARED, *OWN[table]]), *(one[table] for one in reports)]
            )
            database.register("frame", frame.astype("string").replace("", None))
            columns = {name: f"CAST({quoted(name)} AS {TYPES.get(name, 'VARCHAR')})" for name in frame}
            columns["shift"] = f"shift_at({columns['local_time']})"
            rows = database.sql(
                f"SELECT {', '.join(f'{sql} AS {quoted(n)}' for n, sql in columns.items())} FROM frame"
            )
            with (table_folder(into, table) / f"{night}.parquet").writing() as draft:
                rows.write_parquet(str(draft), compression="zstd", use_tmp_file=False)


def _read_report(
    storage: Location, folder: PurePosixPath, night: str, outcome: Published, settings: Settings
) -> dict[Table, pd.DataFrame]:
    """One station's tables as text, each row with what is known of its case."""

    def read(name: str) -> pd.DataFrame:
        with (storage / f"{folder}/{name}.csv").reading() as path:
            return read_written(path)

    cases, deviations = (
        read("cases").rename(columns=_unclashed).set_index("case_id", drop=False),
        read("deviations"),
    )
    steps = read("steps").reindex(columns=["case_id", *OWN["steps"]], fill_value="").query("activity != ''")
    seconds = steps[["start_s", "end_s"]].replace("", None).astype(float).groupby(steps["case_id"])
    first, last = (steps.drop_duplicates("case_id", keep=k).set_index("case_id") for k in ("first", "last"))
    cases = cases.assign(start_time=first["start_time"], end_time=last["end_time"]).fillna("")
    # ISO 8601 in the plant's own zone, so the text before the offset is the time on its clocks.
    local_time = cases["start_time"].str[:19]
    cases = cases.assign(
        night=night,
        day=local_time.str[:10].replace("", outcome.at.date().isoformat()),
        local_time=local_time,
        cycle_s=(seconds["end_s"].max() - seconds["start_s"].min()).round(3),
        report=f"{folder}/report.html",
    )
    people = {step_key(settings.read.columns.get(role, "")) for role in ("person", "resource")}
    units = [
        c
        for c in cases
        if c not in _RESERVED and step_key(c) not in people and not _OF_PEOPLE.search(c.lower())
    ]
    about = cases.reindex(columns=[*SHARED, *units]).reset_index(drop=True)

    origin = pd.to_datetime(first["start_time"], utc=True, format="ISO8601")
    since_s = deviations["at_s"].replace("", None).astype(float) - deviations["case_id"].map(
        seconds["start_s"].min()
    )
    deviations["time"] = origin.reindex(deviations["case_id"]).array + pd.to_timedelta(since_s, unit="s")
    return {
        "cases": cases.filter([*SHARED, *OWN["cases"], *units]).reset_index(drop=True),
        "deviations": about.merge(deviations.filter(["case_id", *OWN["deviations"]]), on="case_id"),
        "steps": about.merge(steps, on="case_id"),
    }


def _unclashed(column: str) -> str:
    """A unit's column may be named as one of the tables' own. DuckDB does not tell letter cases apart."""
    return (
        f"unit_{column}"
        if column.lower() in _RESERVED and column not in (*CASE_COLUMNS, "variant")
        else column
    )
