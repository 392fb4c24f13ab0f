"""Nightly storage whose reports are written by hand, as small as the tables allow."""

import json
import os
import time

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from stepmine.serve.app import create_app
from stepmine.serve.standalone import Alone

MADE = {"model": "m1", "model_revision": None, "reference": "r.yaml", "reference_sha256": "a" * 64}


class Works:
    def __init__(self, folder):
        self.folder, self.storage = folder, folder / "nights"
        (self.storage / "published").mkdir(parents=True)
        (folder / "params.yaml").write_text("{}")

    def publish(self, night, booked=None, **stations):
        """Each station has cases as (name, verdict, start, columns). They last a minute."""
        for station, cases in stations.items():
            (out := self.storage / "reports" / night / station).mkdir(parents=True, exist_ok=True)
            rows = [
                {"case_id": name, "verdict": verdict, "reason": "Why.", "station": station} | columns
                for name, verdict, _, columns in cases
            ]
            steps = [(name, "a", 0, 60, *self.minute(start)) for name, _, start, _ in cases]
            faults = [(name, "missing", "b", 5) for name, verdict, *_ in cases if verdict == "deviates"]
            tables = {
                "cases": pd.DataFrame(rows),
                "steps": pd.DataFrame(
                    steps, columns=["case_id", "activity", "start_s", "end_s", "start_time", "end_time"]
                ),
                "deviations": pd.DataFrame(faults, columns=["case_id", "kind", "activity", "at_s"]),
            }
            if units := (booked or {}).get(station):
                times = (dict(zip(("start", "end"), self.minute(start), strict=True)) for start, _ in units)
                tables["unmatched-units"] = pd.DataFrame(
                    [when | {"station": station} | unit for when, (_, unit) in zip(times, units, strict=True)]
                )
            for name, table in tables.items():
                table.to_csv(out / f"{name}.csv", index=False)
            (out / "summary.json").write_text(json.dumps({"cases": len(cases), "produced_by": MADE}))
        ends = {station: {"outcome": {"videos": 1}} for station in stations}
        outcome = {
            "at": f"{night[:10]}T02:00:00Z",
            "scheduled": True,
            "stations": ends,
            "edition": time.time(),
        }
        (file := self.storage / f"published/{night}.json").write_text(json.dumps(outcome))
        for table in self.storage.glob(f"tables/*/*/{night}.parquet"):
            os.utime(table, (file.stat().st_mtime - 5,) * 2)

    @staticmethod
    def minute(start):
        return [(pd.Timestamp(f"2027-{start}Z") + pd.Timedelta(minutes=n)).isoformat() for n in (0, 1)]

    def page(self, **asked):
        host = Alone(self.folder)
        headers = {"Authorization": f"Bearer {host.token}"}
        answer = TestClient(create_app(host), "http://127.0.0.1:8765", headers=headers).get(
            "/months", params=asked
        )
        assert answer.status_code == 200, answer.text
        return answer.text


@pytest.fixture
def works(tmp_path):
    return Works(tmp_path / "works")
