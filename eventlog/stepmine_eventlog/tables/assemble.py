"""From the rows that a reader found to steps in order."""

from collections import Counter
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from stepmine_eventlog.names import one_spelling, step_key, writable
from stepmine_eventlog.table import ATTRIBUTES, BLURS, IGNORE, NO_STEP, OTHER, CaseColumns, EventLog
from stepmine_eventlog.tables.lifecycle import join_lifecycles
from stepmine_eventlog.tables.row_locations import refuse_row
from stepmine_eventlog.tables.timed_rows import TextTable
from stepmine_eventlog.tables.values import one_a_case
from stepmine_eventlog.video_names import case_names

_COLUMNS = (
    *("case_id", "activity", "start_s", "end_s", "confidence", "video", "person", "resource"),
    *("start_time", "end_time", "station", "sha256", "reviewed", "decisions", "source", "row"),
    *BLURS,
)


def assemble(rows: pd.DataFrame, tables: Sequence[TextTable]) -> EventLog:
    """Put the tables' timed rows in order. A row with no activity is an empty case."""
    by_video = "case_id" not in rows
    key = rows["video" if by_video else "case_id"]
    if "station" in rows:
        rows["station"] = _as_most_often_typed(rows["station"])
    if by_video:
        rows["case_id"] = key.map(case_names(key.unique()))
        if "station" in rows and (at_station := rows["station"] != "").any():
            rows.loc[at_station, "case_id"] += " @ " + rows["station"][at_station]
    first: dict[str, str] = {}  # An accent may be typed as one character or as two.
    typed = rows["case_id"].unique()
    same = {case: first.setdefault(normalize("NFC", case), writable(case)) for case in typed}
    rows["case_id"] = rows["case_id"].map(same)
    refuse_row(rows, key == "", f"the {'video' if by_video else 'case'} is empty. Fill it in on every row.")
    spelling = one_spelling(rows["activity"].tolist())
    rows["activity"] = rows["activity"].map(spelling)
    codes, cases = pd.factorize(rows["case_id"])
    rows["case"] = codes
    case_columns = _case_columns(rows, cases.tolist())
    if NO_STEP in rows:
        rows = rows[~rows[NO_STEP].eq(True)]
    nameless = rows["activity"] == ""
    if nameless.any():
        alone = ~rows["case"].duplicated(keep=False)
        # A case without steps has no number where only steps have one, as a total has.
        of_steps = [name for name in rows if name.startswith(OTHER) and _own(name) not in case_columns]
        empty = rows[nameless]
        filled = empty[of_steps].map(lambda text: text[:1].isdigit()).any(axis=1)
        filled |= empty.filter(["order", "confidence"]).notna().any(axis=1)
        wrong = filled | ~alone[nameless]
        refuse_row(empty, wrong, "the activity is empty. Name the step, or remove the row.")
        rows = rows[~nameless]
    rows = rows[[name for name in rows if not name.startswith(OTHER)]]
    timed = rows["order"].notna()
    if not timed.all():
        wrong = ~timed & timed.groupby(rows["case"]).transform("any") & ~is_ignore(rows["activity"])
        complaint = '"{activity}" has no time, though other steps of "{case_id}" have. Fill it in.'
        refuse_row(rows, wrong, complaint)
    rows = _in_order(rows)
    if "lifecycle" in rows:
        rows = join_lifecycles(rows, {str(table.faults.source): table.faults for table in tables})
    events = rows[[column for column in _COLUMNS if column in rows]]
    return EventLog(events, tuple(cases.tolist()), case_columns, tuple(table.reading() for table in tables))


def _as_most_often_typed(names: pd.Series) -> pd.Series:
    chosen: dict[str, str] = {}
    common = Counter(names.tolist()).most_common()
    return names.map({name: chosen.setdefault(step_key(name), name) for name, _ in common})


def _own(name: str) -> str:
    return name.removeprefix(OTHER).removeprefix("case:")


def _case_columns(rows: pd.DataFrame, cases: list[str]) -> CaseColumns:
    """The attributes of traces, and the other columns in which no case has two values."""
    columns: dict[str, dict[str, str]] = {}
    for name in rows:
        if name.startswith(OTHER) and (values := one_a_case(rows[name], rows["case"].to_numpy())):
            columns.setdefault(_own(name), {cases[number]: value for number, value in values.items()})
    if ATTRIBUTES in rows:
        firsts = rows.drop_duplicates("case")
        for case, attributes in zip(firsts["case_id"].tolist(), firsts[ATTRIBUTES].tolist(), strict=True):
            for name, value in (attributes or {}).items():
                columns.setdefault(name, {})[case] = value
    return columns


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.take(np.lexsort((rows["order"].to_numpy(), rows["case"].to_numpy()))).reset_index(drop=True)


def is_ignore(activities: pd.Series) -> pd.Series:
    """Which rows mark time to leave out."""
    return activities.isin([name for name in activities.unique() if step_key(name) == IGNORE])
