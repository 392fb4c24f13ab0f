"""The morning report of a plant: one page that leads with the station that needs attention."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from stepmine.findings.tables import news_in, read_written
from stepmine.queue.cases import QUEUE_CASES, QueueCases, plant_queue
from stepmine.queue.table import QUEUE_TABLE, queue_table
from stepmine.report.templating import render
from stepmine.report.wording import KINDS, VERDICTS
from stepmine.storage.places import locate
from stepmine.storage.records import read_record
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.write import write_table

OUTPUTS = ("cases.csv", "deviations.csv", QUEUE_TABLE, "summary.json", "report.html")
_UNMATCHED = "unmatched-units.csv"
_MOST_FINDINGS = 3
_STATES = {
    "failed": 0,
    "silent": 1,
    "blind": 2,  # no case could be checked
    "unfilmed": 3,
    "deviates": 3,
    "unsure": 4,
    "unchecked": 5,
    "unread": 6,  # an export of units could not be read
    "conforms": 7,
}
"""What may be said of a station, each with its rank."""


@dataclass(frozen=True)
class StationReport:
    """What became of one station."""

    name: str
    folder: Path | None = None
    """Holds its tables and its cases for the queue; None if it has no report."""
    link: str = ""
    """Its page, seen from the plant's."""
    failure: str | None = None
    """Why it has no report, for display only."""
    unreadable_exports: Sequence[str] = ()


@dataclass(frozen=True)
class _Station:
    report: StationReport
    cases: pd.DataFrame
    deviations: pd.DataFrame
    unmatched: pd.DataFrame
    """The units that it has no case for."""
    summary: Mapping[str, Any]

    @property
    def is_drifting(self) -> bool:
        return bool(self.summary.get("drift"))

    @property
    def news(self) -> list[str]:
        return news_in(self.summary)

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(self.cases["verdict"])

    @property
    def checked(self) -> int:
        return len(self.cases) - self.verdicts["unchecked"]

    @property
    def state(self) -> str:
        """The first of `_STATES` that holds. Of units without a case and deviating cases, the more count."""
        if self.report.folder is None or self.cases.empty:
            return "silent" if self.report.folder else "failed"
        if not self.checked:
            return "blind"
        if len(self.unmatched) > self.verdicts["deviates"]:
            return "unfilmed"
        verdict = next(verdict for verdict in VERDICTS if self.verdicts[verdict])
        return "unread" if verdict == "conforms" and self.report.unreadable_exports else verdict

    @property
    def urgency(self) -> tuple[int, bool, float, str]:
        """Stations that nobody checked come first, then the largest share of the most pressing trouble."""
        count = len(self.unmatched) if self.state == "unfilmed" else self.verdicts[self.state]
        share = count / max(len(self.cases) + len(self.unmatched), 1)
        return _STATES[self.state], not self.news, -share, self.report.name

    @property
    def commonest(self) -> list[tuple[tuple[str, str], int]]:
        """Each is the one that tells of the most cases which those before it do not."""
        sure = self.deviations["case_id"].isin(self.cases.loc[self.cases["verdict"] == "deviates", "case_id"])
        cases = self.deviations[sure].groupby(["kind", "activity"], sort=False)["case_id"].agg(set).to_dict()
        told: set[str] = set()
        chosen = []
        for _ in range(min(_MOST_FINDINGS, len(cases))):
            finding = max(cases, key=lambda finding: (len(cases[finding] - told), len(cases[finding])))
            chosen.append((finding, len(cases[finding])))
            told |= cases.pop(finding)
        return chosen


def write_plant_report(
    stations: Sequence[StationReport], out: Path, title: str, night: str, notice: str = ""
) -> Path:
    """Write the page, and all stations' tables as one, into `out`. Gives the page's path."""
    read = sorted(_with_own_units(list(map(_read, stations))), key=lambda station: station.urgency)
    verdicts = sum((station.verdicts for station in read), Counter())
    for name in ("cases", "deviations"):
        tables = [getattr(station, name).assign(station=station.report.name) for station in read]
        write_table(pd.concat(sorted(tables, key=lambda table: table.empty)), out / f"{name}.csv")
    offered = {
        one.name: read_record(QueueCases, locate(one.folder / QUEUE_CASES)) for one in stations if one.folder
    }
    queue = plant_queue({name: own for name, own in offered.items() if own})
    write_table(queue_table(queue), out / QUEUE_TABLE)
    summary = {
        "format": 1,
        "cases": verdicts.total(),
        "verdicts": {verdict: verdicts[verdict] for verdict in VERDICTS},
        "stations": {
            station.report.name: {
                "state": station.state,
                "verdicts": {verdict: station.verdicts[verdict] for verdict in VERDICTS},
                "failure": station.report.failure,
                "unfilmed_units": len(station.unmatched),
                "unreadable_exports": list(station.report.unreadable_exports),
                **{key: station.summary.get(key, []) for key in ("shared", "drift")},
            }
            for station in read
        },
    }
    page = render(
        "plant.html",
        stations=read,
        total=verdicts,
        queue=queue,
        links={station.name: station.link for station in stations},
        title=title,
        night=night,
        notice=notice,
        verdicts=VERDICTS,
        kinds=KINDS,
    )
    for name, text in (("summary.json", json.dumps(summary, indent=2) + "\n"), ("report.html", page)):
        with whole_file(out / name) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")
    return out / "report.html"


def _read(report: StationReport) -> _Station:
    def table(name: str, *columns: str) -> pd.DataFrame:
        if report.folder is None or (name == _UNMATCHED and not (report.folder / name).exists()):
            return pd.DataFrame(columns=columns)
        return read_written(report.folder / name)

    return _Station(
        report,
        table("cases.csv", "case_id", "verdict"),
        table("deviations.csv", "case_id", "kind", "activity"),
        table(_UNMATCHED, "start", "end", "station"),
        json.loads((report.folder / "summary.json").read_bytes()) if report.folder else {},
    )


def _with_own_units(stations: list[_Station]) -> list[_Station]:
    """A unit that names no station was filmed if any station has a case for it."""

    def times(units: pd.DataFrame) -> pd.Series:
        return units["start"] + units["end"]

    missed = [set(times(station.unmatched)) for station in stations if station.report.folder]
    by_all = set.intersection(*missed) if missed else set()
    return [
        replace(station, unmatched=units[(units["station"] != "") | times(units).isin(by_all)])
        for station in stations
        for units in [station.unmatched]
    ]
