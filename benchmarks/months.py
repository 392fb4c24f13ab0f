"""A year of 20 stations: how long it takes to find a serial number, and to sum up and study a month.

python -m benchmarks.months

One night's tables are published from made-up reports. The other nights are copies with their own days and
serial numbers. Only July's have steps, which `study` alone reads.
"""

import json
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from benchmarks.commands import stepmine
from stepmine.settings import Settings
from stepmine.storage.places import locate
from stepmine.warehouse.layout import Checksum, TableIndex, table_file
from stepmine.warehouse.publish import publish_tables

STATIONS, CASES, STEPS, NIGHTS = 20, 685, 10, 365
FIRST = date(2026, 1, 1)
SHIFTS = {"early": "06:00-14:00", "late": "14:00-22:00", "night": "22:00-06:00"}


def write_report(folder: Path, station: str, random: np.random.Generator) -> None:
    folder.mkdir(parents=True)
    numbers = np.arange(CASES)
    cases = pd.DataFrame(
        {
            "case_id": [f"{station}_{FIRST:%Y%m%d}_{n // 3:06}#{n % 3 + 1}" for n in numbers],
            "verdict": random.choice(["conforms", "deviates", "unsure"], CASES, p=[0.85, 0.1, 0.05]),
            "reason": "The steps fit the reference.",
            "p_deviates": random.random(CASES),
            "station": station,
            "serial": [f"SN-{number:010}" for number in random.integers(10**10, size=CASES)],
            "work_order": [f"WO-{station}-{n // 50}" for n in numbers],
            "variant": random.choice(["small", "large", "export"], CASES),
        }
    )
    steps = (
        cases[["case_id"]].loc[numbers.repeat(STEPS)].assign(start_s=np.tile(np.arange(STEPS) * 10.0, CASES))
    )
    steps = steps.assign(
        activity=[f"step {n}" for n in range(STEPS)] * CASES,
        end_s=steps["start_s"] + random.uniform(4, 10, len(steps)),
    )
    for edge in ("start", "end"):
        clock = pd.Timestamp(FIRST) + pd.to_timedelta(steps.index * 120 + steps[f"{edge}_s"], unit="s")
        steps[f"{edge}_time"] = clock.dt.strftime("%Y-%m-%dT%H:%M:%S.000+00:00")
    deviations = cases.loc[cases["verdict"] != "conforms", ["case_id"]].assign(kind="missing", at_s=20.0)
    deviations["activity"] = [f"step {n}" for n in random.integers(STEPS, size=len(deviations))]
    for name, table in (("cases", cases), ("steps", steps), ("deviations", deviations)):
        table.to_csv(folder / f"{name}.csv", index=False)


def mark_published(storage: Path, day: date) -> str:
    (storage / "published").mkdir(exist_ok=True)
    outcome = {"format": 1, "at": f"{day}T02:00:00Z", "scheduled": True}
    (storage / f"published/{day}_0200.json").write_text(json.dumps(outcome))
    return f"{day}_0200"


def main(storage: Path) -> None:
    random, first = np.random.default_rng(0), mark_published(storage, FIRST)
    for number in range(STATIONS):
        write_report(storage / f"reports/{first}/station-{number}", f"station-{number}", random)
    started = time.perf_counter()
    publish_tables(locate(storage), Settings(shifts=SHIFTS))
    print(f"The tables of one night of {STATIONS * CASES:,} cases: {time.perf_counter() - started:.1f} s")

    place = locate(storage)
    indexed, copies = TableIndex.read(place).nights[first], {}
    for days in range(1, NIGHTS):
        night, files = mark_published(storage, day := FIRST + timedelta(days)), {}
        for table in ("steps",) * (day.month == 7) + ("deviations", "units", "cases"):
            path = Path(str(table_file(place, table, night)))
            serial = f"printf('SN-%010d', hash(serial, {days}) % 10000000000) AS serial," * (table != "units")
            clock = f"start_time + INTERVAL {days} DAY AS start_time," * (table in ("cases", "steps"))
            duckdb.sql(
                f"""SELECT * REPLACE ({serial} {clock} '{night}' AS night, day + {days} AS day,
                    case_id || '-{days}' AS case_id) FROM '{table_file(place, table, first)}'"""
            ).write_parquet(str(path), compression="zstd")
            files[table] = Checksum.of(path)
        copies[night] = indexed.model_copy(update={"days": (day,), "files": files})
    TableIndex.add(place, copies)
    folder = path.parent
    ((count, serial),) = duckdb.sql(f"SELECT count(*), median(serial) FROM '{folder}/*.parquet'").fetchall()

    print(f"| Among {count:,} cases | Seconds | CPU seconds | MB |\n|---|---|---|---|")
    month = ("--since", "2026-07-01", "--until", "2026-07-31", "--out")
    for what, command in (
        ("`find`, a whole serial number", ("find", serial, "--nights", storage)),
        ("`find`, a part of one", ("find", serial[-8:], "--nights", storage)),
        ("`summarize`, a month", ("summarize", *month, storage / "july", "--nights", storage)),
        ("`study`, a month", ("study", storage, *month, storage / "study")),
    ):
        done = stepmine(*command)
        assert any(words in done.output for words in (serial, "cycle-times", "Bottleneck"))
        print(f"| {what} | {done.wall_s:.1f} | {done.cpu_s:.1f} | {done.peak_mb:.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
