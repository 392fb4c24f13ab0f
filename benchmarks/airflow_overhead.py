"""What Airflow adds to a night: the DAG, beside the same commands run as many at a time without it.

PROJECT has a trained model, as `stepmine demo` leaves it. Its videos are linked again and again, so each
station recognises only a few, and the orchestration is what is left. Then `stepmine serve` shows that night.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path

import psutil
import yaml

from benchmarks import pages
from benchmarks.dag_runs import DagRun
from benchmarks.table import header, row
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.local_airflow import LocalAirflow, local_airflow
from stepmine.nightly.order import FIND, OF_EACH_BATCH, NightTask, after_batches
from stepmine.settings.project import HEADING


def make_project(source: Path, folder: Path, size: int, stations: int) -> Deployment:
    names = [f"station-{number}" for number in range(stations)] if stations > 1 else []
    far_off = (datetime.now(UTC).hour + 12) % 24
    params = {
        "airflow": {"videos": "cameras", "hour": far_off},
        "report": {"clips": False},
        "stations": {name: {"videos": f"stations/{name}/cameras"} for name in names},
    }
    (folder / "params.yaml").write_text(f"{HEADING}\n{yaml.safe_dump(params)}")
    originals = sorted(shutil.copytree(source / "data/videos", folder / "originals").iterdir())
    for own in [folder / "stations" / name for name in names] or [folder]:
        shutil.copytree(source / "model", own / "model")
        shutil.copyfile(source / "reference.yaml", own / "reference.yaml")
        (own / "cameras").mkdir()
        for number, video in zip(range(size // stations), cycle(originals)):
            (own / f"cameras/case-{number}{video.suffix}").hardlink_to(video)
    return Deployment.open(folder)


def without_airflow(deployment: Deployment) -> tuple[float, float]:
    """Wall and CPU seconds."""

    def stepmine(*arguments: str) -> str:
        command = [sys.executable, "-m", "stepmine", *arguments]
        return subprocess.run(
            command, cwd=deployment.folder, capture_output=True, text=True, check=True
        ).stdout

    def perform(task: NightTask, *options: str) -> None:
        stepmine(*task.arguments("bare", deployment.store.top), *options)

    def batch(number: int) -> None:
        for task in OF_EACH_BATCH:
            perform(task, f"--batch={number}")

    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with ThreadPoolExecutor(deployment.settings.airflow.parallel_tasks) as pool:
        list(pool.map(batch, range(int(stepmine("night", FIND.command, "bare")))))
        for step in after_batches(deployment.layout):
            list(pool.map(perform, step.tasks))
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def with_airflow(deployment: Deployment, size: int) -> tuple[float, float, int]:
    """Wall and CPU seconds from the trigger to the run's end, and the number of tasks."""
    with local_airflow(deployment, port=0) as airflow:
        began, used = time.time(), cpu_of(airflow)
        run = DagRun.trigger(airflow)
        if run.wait(limit_s=7200) != "success":
            sys.exit(f"The night of {size} videos failed.")
        cpu = cpu_of(airflow) - used
        ended = datetime.fromisoformat(airflow.call(run.path)["end_date"]).timestamp()
        outcome = deployment.store.night(run.night()).outcome()
        assert outcome and sum(outcome.verdicts.values()) == size
        return ended - began, cpu, len(run.tasks())


def cpu_of(airflow: LocalAirflow) -> float:
    """Of the services, their workers, and all the processes that those have waited for."""
    services = [psutil.Process(process.pid) for process in airflow.processes.values()]
    total = 0.0
    for process in (
        process for service in services for process in (service, *service.children(recursive=True))
    ):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def print_rows(source: Path, size: int, stations: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        deployment = make_project(source, Path(folder), size, stations)
        bare_s, bare_cpu_s = without_airflow(deployment)
        deployment.store.root.delete_folder()
        dag_s, dag_cpu_s, tasks = with_airflow(deployment, size)
        row(
            f"The nightly DAG: {size:,} videos of {stations} stations, in {tasks} tasks",
            f"its commands alone {bare_s:.0f} s ({bare_cpu_s:.0f} s of CPU)",
            f"{dag_s:.0f} s ({dag_cpu_s:.0f} s of CPU)",
            f"{dag_s / bare_s:.2f} of their time",
        )
        pages.print_rows(deployment)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("videos", type=int, nargs="*", default=[20, 2_000])
    parser.add_argument("--stations", type=int, default=20)
    given = parser.parse_args()
    header()
    for size in given.videos:
        print_rows(given.project, size, given.stations)
