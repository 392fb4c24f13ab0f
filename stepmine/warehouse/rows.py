"""A night's rows, as text, from its published reports."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from stepmine.findings.tables import CASE_COLUMNS, read_written
from stepmine.privacy.columns import CANDIDATES, MATCH, lasting_columns, trusted_candidates
from stepmine.privacy.erasure import UNIT_TIMES
from stepmine.settings import Settings
from stepmine.storage.editions import EDITIONS, Editions
from stepmine.storage.places import Location
from stepmine.warehouse.history import CaseHistories, as_text
from stepmine.warehouse.layout import TABLES, Published, Table
from stepmine.warehouse.schema import OWN, PRODUCED_BY, SHARED, spellings, unclashed
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_eventlog.names import listed

_BOOKED = "This unit was booked, but no case matches it for sure, so its work was not checked."
_WITHDRAWN = "An earlier edition of this night had this case with this unit. Today's edition does not."
_TYPED = {
    "steps.csv": ("start_s", "end_s", "start_time"),
    "deviations.csv": ("at_s",),
    "unmatched-units.csv": ("start", "end"),
}
"""The columns that are computed with."""


class _Summary(Record):
    """What the tables need of `summary.json`."""

    format: int = 1
    cases: int | None = None
    produced_by: dict[str, Any] = {}


@dataclass
class NightRows:
    """All that goes into a night's tables."""

    settings: Settings
    parts: dict[Table, list[pd.DataFrame]] = field(default_factory=lambda: {table: [] for table in TABLES})
    kept: set[str] = field(default_factory=set)
    passed_over: set[str] = field(default_factory=set)
    """The units' columns that last, and the others."""
    faults: list[str] = field(default_factory=list)
    """A sentence for each report that could not be read."""

    def lasting(self, table: pd.DataFrame, own: Collection[str]) -> pd.DataFrame:
        """A table with its `own` columns and those of its units' that last, under names that do not clash."""
        others = [name for name in table if name not in own]
        kept = lasting_columns(others, self.settings)
        self.kept |= set(kept)
        self.passed_over |= set(others) - set(kept)
        renamed = {name: unclashed(name) for name in kept}
        return table.drop(columns=set(others) - set(kept)).rename(columns=renamed)

    def table(self, table: Table) -> pd.DataFrame:
        """With one column for all spellings of a unit's, and NA for an empty cell."""
        rows = pd.concat(
            [pd.DataFrame(columns=[*SHARED, *OWN[table]]), *self.parts[table]], ignore_index=True
        )
        rows = rows.astype("string").replace("", None)
        merged = {
            name: rows[alike].bfill(axis=1)[name] if alike[1:] else rows[name]
            for name, alike in spellings(rows).items()
        }
        return rows[[*SHARED, *OWN[table]]].join(pd.DataFrame(merged, rows.index))


def with_trusted_candidates(cases: pd.DataFrame, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """`tables` hold only the units' columns that last."""
    if CANDIDATES not in cases:
        return cases
    of_units = {
        text
        for table in tables
        for alike in spellings(table).values()
        for name in alike
        if name not in (MATCH, CANDIDATES)
        for text in table[name].unique()
    }
    texts = cases[CANDIDATES].fillna("")
    trusted = {text: text and trusted_candidates(text, of_units) for text in texts.unique()}
    return cases.assign(**{CANDIDATES: texts.map(trusted)})


def read_reports(storage: Location, night: str, outcome: Published, settings: Settings) -> NightRows:
    """A report that cannot be read costs only its own rows.

    A station that was renamed keeps its old report when its night is run again. A case there counts only if
    no station of the latest run has its video.
    """
    top, rows = PurePosixPath("reports", night), NightRows(settings)
    present = {top / file.relative for file in (storage / str(top)).files()}
    stations = [name for name, end in outcome.stations.items() if end.get("outcome")]
    former = sorted({path.parent for path in present if path.match("reports/*/*/steps.csv")})
    latest = [top / name for name in stations or ([] if outcome.stations or former else [""])]
    if not outcome.stations and former and top / "steps.csv" in present:
        latest = [top]
    judged: set[str] = set()
    for folder in dict.fromkeys([*latest, *former]):
        try:
            report = _Report(storage, folder, present, night, outcome, rows)
            tables = report.tables(replaced=set() if folder in latest else judged)
        except InputError as error:
            rows.faults.append(str(error))
            continue
        judged |= set(tables["cases"]["video"]) - {""} if folder in latest else set()
        for table in TABLES:
            rows.parts[table].append(tables[table])
    return rows


@dataclass(frozen=True)
class _Report:
    """One station's."""

    storage: Location
    folder: PurePosixPath
    present: Collection[PurePosixPath]
    night: str
    outcome: Published
    rows: NightRows

    def tables(self, replaced: Collection[str]) -> dict[Table, pd.DataFrame]:
        """Each row has what is known of its case. The cases of `replaced` videos count as withdrawn."""
        steps = self._read("steps.csv", "case_id", "activity").reindex(
            columns=["case_id", *OWN["steps"]], fill_value=""
        )
        steps = steps[steps["activity"] != ""]
        seconds = steps[["start_s", "end_s"]].replace("", None).astype(float).groupby(steps["case_id"])
        first, last = (
            steps.drop_duplicates("case_id", keep=k).set_index("case_id") for k in ("first", "last")
        )
        editions = Editions.read(self.storage / str(self.folder)) if self._has(EDITIONS) else Editions()
        histories, booked = CaseHistories(editions), self._booked()

        cases, summary = self._read("cases.csv", "case_id", "verdict"), self._summary()
        if summary.cases not in (None, cases["case_id"].nunique()) or not cases["case_id"].is_unique:
            raise self._damaged("cases.csv", "it does not have the cases that summary.json counts")
        cases = self.rows.lasting(cases, CASE_COLUMNS).set_index("case_id", drop=False)
        cases = with_trusted_candidates(cases, [cases, booked])
        made = {name: summary.produced_by.get(name) or "" for name in PRODUCED_BY}
        cases = cases.assign(start_time=first["start_time"], end_time=last["end_time"], **made)
        cases = self._placed(cases.assign(video=cases.get("video", "")).fillna(""))
        said = cases.filter(["case_id", "verdict", "machine_verdict", *PRODUCED_BY]).to_dict("records")
        cases["earlier_verdicts"] = [histories.earlier_verdicts(case) for case in said]
        cases["cycle_s"] = (seconds["end_s"].max() - seconds["start_s"].min()).round(3)
        cases = cases.reset_index(drop=True)

        is_replaced = cases["video"].isin(replaced)
        units = pd.concat([booked, self._withdrawn(histories), _as_withdrawn(cases[is_replaced])])
        cases = cases[~is_replaced]
        about = cases.drop(columns=list(OWN["cases"]), errors="ignore")

        deviations = self._read("deviations.csv", "case_id", "at_s")
        origin = pd.to_datetime(first["start_time"], utc=True, format="ISO8601")
        at_s = deviations["at_s"].replace("", None).astype(float)
        since = pd.to_timedelta(at_s - deviations["case_id"].map(seconds["start_s"].min()), unit="s")
        deviations["time"] = origin.reindex(deviations["case_id"]).array + since
        return {
            "cases": cases,
            "deviations": about.merge(deviations.filter(["case_id", *OWN["deviations"]]), on="case_id"),
            "steps": about.merge(steps, on="case_id"),
            "units": units,
        }

    def _has(self, name: str) -> bool:
        return self.folder / name in self.present

    def _damaged(self, name: str, cause: str) -> InputError:
        return InputError(
            f"{self.storage / str(self.folder / name)}: {cause}. Restore it, or run that night again."
        )

    def _read(self, name: str, *needed: str) -> pd.DataFrame:
        if not self._has(name):
            raise self._damaged(name, "it is missing")
        with (self.storage / str(self.folder / name)).reading() as path:
            table = read_written(path)
        if lacking := [column for column in needed if column not in table]:
            raise self._damaged(name, f"it has no column {listed(lacking)}")
        for column in _TYPED.get(name, ()):
            cells = table[column][table[column] != ""] if column in table else pd.Series([], dtype=str)
            try:
                pd.to_numeric(cells) if column.endswith("_s") else pd.to_datetime(
                    cells, utc=True, format="ISO8601"
                )
            except ValueError:
                raise self._damaged(name, f'its column "{column}" is damaged') from None
        return table

    def _summary(self) -> _Summary:
        file = self.storage / f"{self.folder}/summary.json"
        return _Summary.parse(file.read_bytes(), file) if self._has(file.name) else _Summary()

    def _placed(self, table: pd.DataFrame) -> pd.DataFrame:
        # ISO 8601 in the plant's own zone, so the text before the offset is the time on its clocks.
        local_time = table["start_time"].astype(str).str[:19]
        return table.assign(
            night=self.night,
            day=local_time.str[:10].replace("", self.outcome.at.date().isoformat()),
            local_time=local_time,
            report=f"{self.folder}/report.html",
        )

    def _booked(self) -> pd.DataFrame:
        name = "unmatched-units.csv"
        units = self._read(name, *UNIT_TIMES) if self._has(name) else pd.DataFrame(columns=UNIT_TIMES)
        units = self.rows.lasting(units, UNIT_TIMES).rename(
            columns={"start": "start_time", "end": "end_time"}
        )
        return self._placed(units).assign(verdict="unchecked", reason=_BOOKED)

    def _withdrawn(self, histories: CaseHistories) -> pd.DataFrame:
        own = ["case_id", "earlier_verdicts"]
        rows = [
            unit | dict(zip(own, (name, said), strict=True)) for name, unit, said in histories.withdrawn()
        ]
        table = self.rows.lasting(pd.DataFrame(rows) if rows else pd.DataFrame(columns=own), own)
        station = self.folder.name if self.folder.name != self.night else ""
        return self._placed(
            table.assign(start_time="", station=station, verdict="unchecked", reason=_WITHDRAWN)
        )


def _as_withdrawn(cases: pd.DataFrame) -> pd.DataFrame:
    earlier = [
        as_text(
            [
                *json.loads(case["earlier_verdicts"] or "[]"),
                {name: case[name] or None for name in ("verdict", *PRODUCED_BY)}
                | {"replaced_by": "run", "replaced_at": None},
            ]
        )
        for case in cases.to_dict("records")
    ]
    return cases.assign(earlier_verdicts=earlier, verdict="unchecked", reason=_WITHDRAWN)
