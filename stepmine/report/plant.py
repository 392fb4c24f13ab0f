"""The morning report of a plant: one page that leads with the station that needs attention."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stepmine.findings.tables import read_written
from stepmine.report.templating import render
from stepmine.report.wording import KINDS, VERDICTS
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.write import write_table

OUTPUTS = ("cases.csv", "deviations.csv", "summary.json", "report.html")
_MOST_FINDINGS = 3


@dataclass(frozen=True)
class StationReport:
    """What became of one station."""

    name: str
    folder: Path | None = None
    """Holds its `summary.json`, `cases.csv` and `deviations.csv`; None if it has no report."""
    link: str = ""
    """Its page, seen from the plant's."""
    failure: str | None = None
    """Why it has no report, for display only."""


@dataclass(frozen=True)
class _Station:
    report: StationReport
    cases: pd.DataFrame
    deviations: pd.DataFrame

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(self.cases["verdict"])

    @property
    def checked(self) -> int:
        return len(self.cases) - self.verdicts["unchecked"]

    @property
    def state(self) -> str:
        """The first that holds of: failed, silent, blind (no case could be checked), and each verdict."""
        if self.report.folder is None or self.cases.empty:
            return "silent" if self.report.folder else "failed"
        return next(v for v in VERDICTS if self.verdicts[v]) if self.checked else "blind"

    @property
    def urgency(self) -> tuple[int, float, str]:
        """Work that nobody checked comes first, then the largest share of the most pressing verdict."""
        rank = ["failed", "silent", "blind", *VERDICTS].index(self.state)
        return rank, -self.verdicts[self.state] / max(len(self.cases), 1), self.report.name

    @property
    def commonest(self) -> list[tuple[tuple[str, str], int]]:
        sure = self.deviations["case_id"].isin(self.cases.loc[self.cases["verdict"] == "deviates", "case_id"])
        once = self.deviations.loc[sure, ["case_id", "kind", "activity"]].drop_duplicates()
        return Counter(zip(once["kind"], once["activity"], strict=True)).most_common(_MOST_FINDINGS)


def write_plant_report(
    stations: Sequence[StationReport], out: Path, title: str, night: str, notice: str = ""
) -> Path:
    """Write the page, and all stations' tables as one, into `out`. Gives the page's path."""
    read = sorted(map(_read, stations), key=lambda station: station.urgency)
    verdicts = sum((station.verdicts for station in read), Counter())
    for name in ("cases", "deviations"):
        tables = [getattr(station, name).assign(station=station.report.name) for station in read]
        write_table(pd.concat(sorted(tables, key=lambda table: table.empty)), out / f"{name}.csv")
    summary = {
        "format": 1,
        "cases": verdicts.total(),
        "verdicts": {verdict: verdicts[verdict] for verdict in VERDICTS},
        "stations": {
            station.report.name: {
                "state": station.state,
                "verdicts": {verdict: station.verdicts[verdict] for verdict in VERDICTS},
                "failure": station.report.failure,
            }
            for station in read
        },
    }
    page = render(
        "plant.html",
        stations=read,
        total=verdicts,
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
    def table(name: str, columns: list[str]) -> pd.DataFrame:
        if report.folder is None:
            return pd.DataFrame(columns=columns)
        return read_written(report.folder / name)

    cases = table("cases.csv", ["case_id", "verdict"])
    return _Station(report, cases, table("deviations.csv", ["case_id", "kind", "activity"]))
