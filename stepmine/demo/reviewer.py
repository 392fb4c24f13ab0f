"""A simulated reviewer, who knows what was drawn and works through a night's queue."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from stepmine.demo.plant_cases import Fault
from stepmine.findings.tables import read_written
from stepmine.nightly.store import Night
from stepmine.privacy.page import StoredPage
from stepmine.queue.table import QUEUE_TABLE
from stepmine.reviews.files import save_entries
from stepmine.reviews.statements import Statement, entries_of

_NAME = "Simulated reviewer"


def review_queue(night: Night, faults: Mapping[tuple[str, str], Fault]) -> None:
    """Save what the app would. `faults` go by the station and the unit's serial number."""
    queue = read_written(Path(str(night.report / QUEUE_TABLE)))
    for station, names in queue.groupby("station")["case_id"]:
        own = night.at_station(station)
        cases = StoredPage((own.report / "report.html").read_bytes()).data["cases"]
        spot_checks = set(queue.loc[queue["why"] == "spot_check", "case_id"])
        said = [
            statement
            for case in cases
            if case["id"] in set(names)
            for statement in _statements(
                case, faults.get((station, case.get("unit", {}).get("serial"))), case["id"] in spot_checks
            )
        ]
        save_entries(own.store.reviews / night.name, entries_of(said))


def _statements(case: dict[str, Any], fault: Fault | None, is_spot_check: bool) -> Iterator[Statement]:
    if case.get("entries"):  # the demo has run here before
        return
    place = {key: case[key] for key in ("parts", "station", "window")}
    meant = [{"kind": "confirm" if fault else "dismiss", "finding": found} for found in case["deviations"]]
    if is_spot_check:
        seen = {"kind": fault[0], "activity": fault[1], "at_s": sum(case["window"]) / 2} if fault else None
        meant.append({"kind": "inspected", "spot_check": True, "finding": None if meant else seen})
    for number, meaning in enumerate(meant):
        name = hashlib.sha256(f"{case['id']} {number}".encode()).hexdigest()[:32]
        yield Statement.model_validate({"id": name, "by": _NAME, "case": place, **meaning})
