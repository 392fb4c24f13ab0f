"""The time that a night of 3,600 cases at 6 stations takes to get its queue, and to open it in the app.

python -m benchmarks.review_queue
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stepmine.checking.results import load_findings
from stepmine.project.plant import check_station, report_plant
from stepmine.queue.cases import plant_queue, queue_cases
from stepmine.settings.project import HEADING, Project
from tests.simulated import film, write_simulated_run
from tests.visiting import client_of

STATIONS, CASES = [f"station-{number}" for number in range(6)], 600


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    yield
    print(f"  {what}: {time.perf_counter() - wall_s:.2f} s, with {time.process_time() - cpu_s:.2f} s of CPU")


def write_plant(folder: Path) -> Project:
    """Each station has the same simulated recognition of six steps, in which one case in 200 skips one."""
    stations = ", ".join(f"{name}: {{videos: {name}}}" for name in STATIONS)
    (folder / "params.yaml").write_text(f"{HEADING}\nreport: {{clips: false}}\nstations: {{{stations}}}")
    plant = Project.open(folder)
    first, *others = plant.stations().values()
    videos = {f"video-{n}": film("abcdef" if n % 200 else "abdef", n) for n in range(CASES)}
    write_simulated_run(first.folder / "run", videos, [film("abcdef", CASES + n) for n in range(25)])
    (first.folder / "reference.yaml").write_text("{name: Letters, steps: [a, b, c, d, e, f]}")
    (first.folder / "corrections").mkdir()
    check_station(plant, first.name)
    for other in others:
        shutil.copytree(first.folder, other.folder)
        shutil.copytree(first.report, other.report)
    return plant


def main(folder: Path) -> None:
    plant = write_plant(folder)
    findings = {name: load_findings(station.report) for name, station in plant.stations().items()}
    print(f"{len(STATIONS) * CASES:,} cases. The machine's load is {os.getloadavg()[0]:.1f}.")
    with timed("from the verdicts to the queue"):
        queue = plant_queue({name: queue_cases(own, plant.settings) for name, own in findings.items()})
    print(f"  it has {len(queue.items)} cases, and plays for {queue.seconds:.0f} s")
    with timed("the plant's page and tables"):
        report_plant(plant)
    app = client_of(folder)
    with timed("the app's first answer"):
        first, *_ = app.get("/api/queue/report").raise_for_status().json()["items"]
    statement = {"kind": "dismiss", "case": first["place"], "finding": first["findings"][0]}
    with timed("saving a decision"):
        app.post(
            f"/api/reviews/report?station={first['station']}", json={"entries": [statement]}
        ).raise_for_status()
    with timed("the list with that decision"):
        assert app.get("/api/queue/report").json()["items"][0]["is_settled"]
    while not app.get(f"/api/reviews/report?station={first['station']}").json()["published"]:
        time.sleep(0.5)  # the report is still being rewritten


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
